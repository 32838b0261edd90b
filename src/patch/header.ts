import { isDeepStrictEqual } from "node:util";
import { type Bytes, fromText } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import { mailDate } from "./date.js";
import { describePatch, MESSAGE_FIELD, NOBODY, oneLine, patchTag, withoutBlankEnds } from "./describe.js";
import { decodeWords, fieldValue, readMail, splitMbox } from "./mail.js";
import { escapeBody, splitHeader } from "./message.js";
import type { Description } from "./model.js";
import { writeStat } from "./stat.js";

/** Zeros, as with `git format-patch --zero-commit`: a real id would change with every rebase. */
const ENVELOPE = `From ${"0".repeat(40)} Mon Sep 17 00:00:00 2001\n`;
const UTF8_FIELDS = "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n";
const WRITTEN_FIELD = /^(?:from|author|date|subject|mime-version|content-type|content-transfer-encoding)$/;
const LINE_WIDTH = 78;
const WORD_WIDTH = 48;

/** A mail header as `git format-patch` writes it, through the `---` and, if there are `changes`, their diffstat. */
export function writeHeader(description: Description, changes?: FileChange[]): Bytes {
  return `${ENVELOPE}${writeMail(description, "[PATCH] ", "")}---\n${changes ? `${writeStat(changes)}\n` : ""}`;
}

/** The header with a new message. Its style, other fields and diffstat stay, as far as they can hold the message. */
export function redescribe(header: Bytes, description: Description): Bytes {
  const says = (candidate: Bytes): boolean => isDeepStrictEqual(normal(describePatch(candidate)), normal(description));
  if (says(header)) return header;
  const cover = splitMbox(header).slice(0, -1).join("");
  const { message, tail } = splitHeader(header);
  const { envelope, fields } = readMail(message);
  const separated = tail.startsWith("---") ? tail : `---\n${tail}`;
  const subject = fieldValue(fields, "subject");
  if (subject !== undefined) {
    const others = fields.filter(({ name }) => !WRITTEN_FIELD.test(name) && !MESSAGE_FIELD.test(name));
    const mail = writeMail(description, patchTag(decodeWords(subject)), others.map((field) => field.raw).join(""));
    if (says(envelope + mail + separated)) return cover + envelope + mail + separated;
  } else if (message !== "" || description.subject === "") {
    const text = fieldValue(fields, "description") === undefined ? writeText(description) : writeDep3(description);
    if (says(text + tail)) return text + tail;
  }
  return cover + ENVELOPE + writeMail(description, "[PATCH] ", "") + separated;
}

function normal({ subject, body, author, date }: Description): unknown[] {
  return [oneLine(subject), withoutBlankEnds(body), author?.name, author?.email, date];
}

function writeMail({ subject, body, author = NOBODY, date }: Description, tag: string, others: Bytes): Bytes {
  const text = fromText(escapeBody(withoutBlankEnds(body)));
  return [
    `From: ${writeName(oneLine(author.name))} <${fromText(oneLine(author.email))}>\n`,
    date === undefined ? "" : `Date: ${mailDate(date)}\n`,
    writeSubject(`Subject: ${fromText(tag)}`, oneLine(subject)),
    /[\x80-\xff]/.test(text) ? UTF8_FIELDS : "",
    `${others}\n${text && `${text}\n`}`,
  ].join("");
}

function writeText({ subject, body }: Description): Bytes {
  return fromText(`${escapeBody([oneLine(subject), withoutBlankEnds(body)].filter(Boolean).join("\n\n"))}\n\n`);
}

/** Fields that close the body go back to being fields. */
function writeDep3({ subject, body, author }: Description): Bytes {
  const paragraphs = escapeBody(withoutBlankEnds(body)).split("\n\n");
  const last = readMail(paragraphs.at(-1) ?? "");
  const fields = last.fields.length > 0 && last.rest === "" ? `${paragraphs.pop()}\n` : "";
  const long = paragraphs.join("\n\n");
  const indented = long === "" ? [] : long.split("\n").map((line) => ` ${line || "."}\n`);
  const credit = author ? `Author: ${oneLine(author.name)} <${oneLine(author.email)}>\n` : "";
  return fromText(`Description: ${oneLine(subject)}\n${indented.join("")}${credit}${fields}\n`);
}

function writeName(name: string): Bytes {
  if (needsEncoding(name)) return encodeWords(name);
  return /[()<>[\]:;@,."\\]/.test(name) ? `"${name.replace(/["\\]/g, "\\$&")}"` : name;
}

function writeSubject(start: Bytes, subject: string): Bytes {
  if (needsEncoding(subject)) return `${start}${encodeWords(subject)}\n`;
  // Only at a lone space, because unfolding gives back exactly one.
  const [first = "", ...words] = subject.split(/(?<=[^ ]) (?=[^ ])/);
  const lines = [(start + first).trimEnd()];
  for (const word of words) {
    if (`${lines.at(-1)} ${word}`.length > LINE_WIDTH) lines.push(` ${word}`);
    else lines.push(`${lines.pop()} ${word}`);
  }
  return `${lines.join("\n")}\n`;
}

function needsEncoding(text: string): boolean {
  return /[^ -~]|=\?/.test(text);
}

/** RFC 2047 words, each of whole characters. */
function encodeWords(text: string): Bytes {
  const words = [""];
  for (const character of text) {
    const code = /[A-Za-z0-9!*+/-]/.test(character)
      ? character
      : Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "=$&");
    words.push(`${words.at(-1)}${code}`.length > WORD_WIDTH ? code : `${words.pop()}${code}`);
  }
  return words.map((word) => `=?UTF-8?q?${word}?=`).join("\n ");
}
