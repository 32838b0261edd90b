import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { gitDate, readDate } from "./date.js";
import { decodeCharset, decodeWords, type Field, fieldValue, readMail, trimSpace, trimSpaceEnd } from "./mail.js";
import { splitHeader, unescapeBody } from "./message.js";
import type { Description } from "./model.js";

/** `git am` refuses a mail that has no sender, so one with no author is given this. It reads back as none. */
export const NOBODY = { name: "patchq", email: "patchq@invalid" };
/** DEP-3 fields and trailers that belong to the message even when they stand among a mail's own fields. */
export const MESSAGE_FIELD =
  /^(?:origin|bug.*|forwarded|.*-by|last-update.*|applied-upstream|upstream.*|description|cve|sweep)$/;

const LONGEST_AUTHOR = 2000;

/** What a patch's header says: a mail, the output of `git show`, an hg export, DEP-3 fields or free text. */
export function describePatch(header: Bytes): Description {
  const message = withoutBlankEnds(splitHeader(header).message);
  // Sweep headers that were put at the top of a file belong to whatever message follows, and are not its subject.
  const sweeps = /^(?:Sweep: .*(?:->|\xe2\x86\x92).*(?:\n[ \t]+\S.*)*(?:\n+|$))*/i.exec(message)?.[0] ?? "";
  const description = withAnyAuthor(describeMessage(message.slice(sweeps.length)), message);
  return sweeps ? { ...description, body: paragraphs(description.body, toText(sweeps)) } : description;
}

/** A note may stand between the top and the field that names the author. */
function withAnyAuthor(description: Description, message: Bytes): Description {
  const author = description.author ? undefined : /^(?:author:|from:(?=.*@)).*/im.exec(message)?.[0];
  if (!author) return description;
  const { fields } = readMail(`${author}\n${/^date:.*/im.exec(message)?.[0] ?? ""}\n`);
  return { ...credit(description, fields), ...description };
}

function describeMessage(message: Bytes): Description {
  if (/^commit [0-9a-f]{7}[^\n]*\n(?:Merge|Author):/.test(message)) return describeCommit(message);
  if (message.startsWith("# HG changeset patch")) return describeChangeset(message);
  const { fields } = readMail(message);
  if (fieldValue(fields, "subject") !== undefined) return describeMail(message);
  if (fieldValue(fields, "description") !== undefined) return describeDep3(message);
  // Notes are often put above a mail that was taken from elsewhere.
  const mail = message.search(/^From [0-9a-f]{40} /m);
  if (mail > 0 && fieldValue(readMail(message.slice(mail)).fields, "subject") !== undefined) {
    const inner = describeMail(message.slice(mail));
    return { ...inner, body: paragraphs(inner.body, toText(message.slice(0, mail))) };
  }
  // The same goes for a status line above DEP-3 fields or a subject.
  const below = fields.length > 0 ? withoutBlankEnds(readMail(message).rest) : "";
  const isStatus = fields.every((field) => MESSAGE_FIELD.test(field.name));
  if (isStatus && readMail(below).fields.some(({ name }) => name === "subject" || name === "description")) {
    const inner = describeMessage(below);
    return { ...inner, body: paragraphs(inner.body, toText(fields.map((field) => field.raw).join(""))) };
  }
  const credits = fields.filter((field) => /^(?:from|author|date)$/.test(field.name));
  const own = authorOf(fields) && credits.length === fields.length ? readMail(message).rest : message;
  return credit(describeText(own), own === message ? [] : fields);
}

/** The field that says where a patch stands with upstream, as "Name: value". */
export function upstreamStatus(header: Bytes): string | undefined {
  const { message, tail } = splitHeader(header);
  for (const name of ["Upstream-Status", "Upstream", "Forwarded"]) {
    const field = new RegExp(`^(?:# ?| {4})?${name.replace("-", "[- ]")}:([^\\n]*(?:\\n[ \\t]+https?:[^\\n]*)?)`, "im");
    const value = field.exec(message + tail)?.[1];
    if (value !== undefined && trimSpace(value) !== "") return `${name}: ${oneLine(toText(value))}`;
  }
  return undefined;
}

function describeMail(message: Bytes): Description {
  const outer = readMail(message);
  const inner = readMail(withoutBlankEnds(outer.rest));
  // As in `git am`, fields at the top of the body describe a patch that someone else sent.
  const overrides =
    inner.fields.length > 0 && inner.fields.every((field) => /^(?:from|date|subject)$/.test(field.name));
  const fields = overrides ? [...inner.fields, ...outer.fields] : outer.fields;
  const charset = /charset="?([\w.:-]+)/i.exec(fieldValue(fields, "content-type") ?? "")?.[1] ?? "utf-8";
  const text = decodeCharset(overrides ? inner.rest : outer.rest, /ascii/i.test(charset) ? "utf-8" : charset);
  const kept = outer.fields.filter((field) => MESSAGE_FIELD.test(field.name));
  const subject = oneLine(decodeWords(fieldValue(fields, "subject") ?? ""));
  const body = paragraphs(unescapeBody(withoutBlankEnds(text)), toText(kept.map((field) => field.raw).join("")));
  return credit({ subject: trimSpace(subject.slice(patchTag(subject).length)), body }, fields);
}

/** The start of a subject that only says it is a patch: "[PATCH v2 1/3] ", and a mailing list's tag before that. */
export function patchTag(subject: string): string {
  return /^(?:\[[^\]]{0,80}\] ?){0,3}?\[[^\]]{0,80}\b(?:PATCH|RFC)[^\]]{0,80}\] ?/i.exec(subject)?.[0] ?? "";
}

function describeDep3(message: Bytes): Description {
  const { fields, rest } = readMail(message);
  const description = fields.find((field) => field.name === "description");
  const long = (description?.raw ?? "").slice("description:".length).replace(/^[ \t](?:\.$)?/gm, "");
  const { subject, body } = describeText(long);
  const author = fields.find((field) => field.name === "from") ?? fields.find((field) => field.name === "author");
  const others = fields.filter((field) => field !== description && field !== author).map((field) => field.raw);
  return credit({ subject, body: paragraphs(body, toText(rest), toText(others.join(""))) }, fields);
}

function describeCommit(message: Bytes): Description {
  const { fields, rest } = readMail(message.slice(message.indexOf("\n") + 1));
  const text = toText(withoutBlankEnds(rest.replace(/^ {4}/gm, "")));
  const end = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
  return credit({ subject: oneLine(text.slice(0, end)), body: withoutBlankEnds(text.slice(end)) }, fields);
}

function describeChangeset(message: Bytes): Description {
  const lines = splitLines(message);
  const end = lines.findIndex((line) => !line.startsWith("# "));
  const description = describeText(end < 0 ? "" : lines.slice(end).join(""));
  const author = readAuthor(/^# User (.*)/m.exec(message)?.[1] ?? "");
  // Mercurial counts its zone in seconds west.
  const [, seconds, west] = /^# Date (\d{1,11}) (-?\d{1,6})/m.exec(message) ?? [];
  const date = seconds && gitDate(Number(seconds), -Number(west) / 60);
  return { ...description, ...(author && { author }), ...(date && { date }) };
}

function describeText(message: Bytes): Description {
  const isComment = splitLines(message).every((line) => /^(?:#|\n)/.test(line));
  const text = unescapeBody(toText(withoutBlankEnds(isComment ? message.replace(/^#+ ?/gm, "") : message)));
  const end = text.includes("\n") ? text.indexOf("\n") : text.length;
  return { subject: oneLine(text.slice(0, end)), body: withoutBlankEnds(text.slice(end)) };
}

function credit(description: Description, fields: readonly Field[]): Description {
  const author = authorOf(fields);
  const date = readDate(fieldValue(fields, "date") ?? fieldValue(fields, "authordate") ?? "");
  return { ...description, ...(author && { author }), ...(date && { date }) };
}

function authorOf(fields: readonly Field[]): Description["author"] {
  return readAuthor(fieldValue(fields, "from") ?? fieldValue(fields, "author") ?? "");
}

function readAuthor(value: Bytes): Description["author"] {
  if (value.length > LONGEST_AUTHOR) return undefined;
  const [open, close] = [value.lastIndexOf("<"), value.lastIndexOf(">")];
  const commented = /^([^ ]+(?:@| at )[^ ]+)(?: \((.*)\))?$/.exec(value);
  let [name, email] = [value, ""];
  if (open >= 0 && close > open) {
    const first = value.startsWith('"') ? open : value.indexOf("<");
    [name, email] = [trimSpace(value.slice(0, first)), value.slice(first + 1, value.indexOf(">", first))];
  } else if (commented) [name, email] = [commented[2] ?? "", commented[1]?.replace(" at ", "@") ?? ""];
  if (/^".*"$/.test(name)) name = name.slice(1, -1).replace(/\\(.)/g, "$1");
  // Git's identity lines cannot hold angle brackets.
  const clean = (text: string): string => oneLine(text.replace(/[<>]/g, ""));
  const author = { name: clean(decodeWords(name)) || clean(toText(email)), email: clean(toText(email)) };
  return author.name === "" || author.email === NOBODY.email ? undefined : author;
}

export function oneLine(text: string): string {
  return trimSpace(text.replace(/[ \t\r\n\0]+/g, (space) => (/[\r\n\0]/.test(space) ? " " : space)));
}

/** Drops blank lines at both ends, and keeps the first line's indent. */
export function withoutBlankEnds(text: string): string {
  const first = text.search(/[^ \t\r\n]/);
  return first < 0 ? "" : trimSpaceEnd(text.slice(text.lastIndexOf("\n", first) + 1));
}

function paragraphs(...texts: string[]): string {
  return texts.map(withoutBlankEnds).filter(Boolean).join("\n\n");
}
