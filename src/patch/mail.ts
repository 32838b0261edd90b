import { type Bytes, fromBuffer, splitLines, toBuffer, toText } from "../base/bytes.js";

export const BYTE_ORDER_MARK = "\xef\xbb\xbf";
const DEEPEST_PART = 8;

/** One header field. `raw` is all of its lines, and `value` is unfolded. */
export interface Field {
  name: string;
  value: Bytes;
  raw: Bytes;
}

interface Mail {
  /** The `From <id> <date>` line, or nothing. */
  envelope: Bytes;
  fields: Field[];
  /** All that follows the fields, the blank line included. */
  rest: Bytes;
}

/** The mails of an mbox, which join to give it back. Anything else is one element. */
export function splitMbox(source: Bytes): Bytes[] {
  const mails: Bytes[] = [];
  let start = 0;
  if (isEnvelope(withoutMark(source.slice(0, 1000)))) {
    for (const match of source.matchAll(/\n(From [^\n]*\n)(?=[\w-]+:)/g)) {
      if (!isEnvelope(match[1] ?? "")) continue;
      mails.push(source.slice(start, match.index + 1));
      start = match.index + 1;
    }
  }
  return [...mails, source.slice(start)];
}

/** The line that starts a mail in an mbox. A sentence that starts with "From" has no such date. */
export function isEnvelope(line: Bytes): boolean {
  return /^From [^ \n]+ +[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d/.test(line);
}

export function withoutMark(source: Bytes): Bytes {
  return source.startsWith(BYTE_ORDER_MARK) ? source.slice(BYTE_ORDER_MARK.length) : source;
}

export function readMail(source: Bytes): Mail {
  const lineEnd = (from: number): number => source.indexOf("\n", from) + 1 || source.length;
  const envelope = /^From [^:\n]/.test(source) && (isEnvelope(source) || /^From [0-9a-f]{7}/.test(source));
  const start = envelope ? lineEnd(0) : 0;
  const fields: Field[] = [];
  const name = /([A-Za-z][\w-]*):(?!\/\/)/y;
  let at = start;
  for (;;) {
    name.lastIndex = at;
    const match = name.exec(source);
    if (!match) break;
    let end = lineEnd(at);
    while (source[end] === " " || source[end] === "\t") end = lineEnd(end);
    const raw = source.slice(at, end);
    const value = splitLines(raw.slice(match[0].length)).map(trimSpace).filter(Boolean).join(" ");
    fields.push({ name: (match[1] ?? "").toLowerCase(), value, raw });
    at = end;
  }
  return { envelope: source.slice(0, start), fields, rest: source.slice(at) };
}

export function fieldValue(fields: readonly Field[], name: string): Bytes | undefined {
  return fields.find((field) => field.name === name)?.value;
}

/** The same mail with its body decoded and its MIME parts joined, and its header saying so. */
export function decodeMail(source: Bytes): Bytes {
  const mail = readMail(withoutMark(source));
  const body = decodeBody(mail, 0);
  if (body === undefined) return source;
  const head = mail.fields.map(({ name, value, raw }) => {
    if (name === "content-transfer-encoding") return "Content-Transfer-Encoding: 8bit\n";
    return name === "content-type" && /^multipart/i.test(value) ? "Content-Type: text/plain\n" : raw;
  });
  return `${(mail.envelope + head.join("")).replaceAll("\r\n", "\n")}\n${body}`;
}

/** Undefined when the body is plain already. */
function decodeBody({ fields, rest }: Mail, depth: number): Bytes | undefined {
  const boundary = /^multipart\/.*?boundary=(?:"([^"]+)"|([^ ;"]+))/i.exec(fieldValue(fields, "content-type") ?? "");
  if (boundary && depth < DEEPEST_PART) return joinParts(rest, `--${boundary[1] ?? boundary[2]}`, depth);
  const encoding = fieldValue(fields, "content-transfer-encoding")?.toLowerCase();
  if (encoding !== "base64" && encoding !== "quoted-printable") return undefined;
  // A mail's own line ends are CRLF in transit; a CR that belongs to the content is encoded.
  const body = rest.replaceAll("\r\n", "\n").replace(/^\n/, "");
  // Tools that decode a mail often leave the field behind. Encoded text has no bare "=", and base64 has no spaces.
  if (encoding === "base64") return /^(?:diff |--- |@@ )/m.test(body) ? undefined : decodeBase64(body);
  if (!body.includes("=3D") && /=(?![0-9A-F]{2}|[ \t]*(?:\n|$))/.test(body)) return undefined;
  return decodeHex(body.replace(/=[ \t]*\n/g, ""));
}

function joinParts(body: Bytes, boundary: Bytes, depth: number): Bytes | undefined {
  const parts: Bytes[][] = [];
  for (const line of splitLines(body)) {
    const isBoundary = line.startsWith(boundary) && /^(?:--)?[ \t\r\n]*$/.test(line.slice(boundary.length));
    if (isBoundary) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  if (parts.length === 0) return undefined;
  return parts
    .map((lines) => readMail(lines.join("")))
    .filter(
      ({ fields }) => !/^text\/html|^application\/(?:pgp|pkcs7)-sig/i.test(fieldValue(fields, "content-type") ?? ""),
    )
    .map((part) => decodeBody(part, depth + 1) ?? part.rest.replace(/^\r?\n/, ""))
    .map((text) => (text === "" || text.endsWith("\n") ? text : `${text}\n`))
    .join("");
}

/** A field's value as text, with its RFC 2047 words decoded. */
export function decodeWords(value: Bytes): string {
  let text = "";
  let run: { charset: string; bytes: Bytes } | undefined;
  let at = 0;
  const flush = (): string => (run ? decodeCharset(run.bytes, run.charset) : "");
  for (const match of value.matchAll(/=\?([\w.:-]+)(?:\*[\w-]+)?\?([bq])\?([^?]*)\?=/gi)) {
    const [word, charset = "", encoding = "", data = ""] = match;
    const between = value.slice(at, match.index);
    const adjacent = run !== undefined && trimSpace(between) === "";
    // Some mailers split one character across two words, so neighbours are decoded together.
    if (!run || !adjacent || run.charset !== charset) {
      text += flush() + (adjacent ? "" : toText(between));
      run = { charset, bytes: "" };
    }
    run.bytes += encoding.toLowerCase() === "b" ? decodeBase64(data) : decodeHex(data.replaceAll("_", " "));
    at = match.index + word.length;
  }
  return text + flush() + toText(value.slice(at));
}

/** Mail may name any charset; one that is unknown is read as UTF-8. */
export function decodeCharset(bytes: Bytes, charset: string): string {
  try {
    return new TextDecoder(charset, { ignoreBOM: true }).decode(toBuffer(bytes));
  } catch {
    return toText(bytes);
  }
}

/** `trim` for bytes: ASCII white space only. */
export function trimSpace(bytes: Bytes): Bytes {
  return trimSpaceEnd(bytes.replace(/^[ \t\r\n]+/, ""));
}

export function trimSpaceEnd(bytes: Bytes): Bytes {
  let end = bytes.length;
  while (end > 0 && " \t\r\n".includes(bytes.charAt(end - 1))) end--;
  return bytes.slice(0, end);
}

function decodeBase64(data: Bytes): Bytes {
  return fromBuffer(Buffer.from(data, "base64"));
}

function decodeHex(data: Bytes): Bytes {
  return data.replace(/=([0-9A-F]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
