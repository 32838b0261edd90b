import crc32 from "crc-32";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { type Bytes, fromBuffer, fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { fileMode, type Member } from "./member.js";

const UNIX_HOSTS = new Set([3, 19]);
const TYPE = { mask: 0o170000, file: 0o100000, symlink: 0o120000, folder: 0o040000 };

/** `onCounted` learns the number of members before any is read, and may throw to stop. */
export async function* readZip(file: string, onCounted: (entries: number) => void): AsyncIterable<Member> {
  const zip = await yauzl.openPromise(file, { decodeStrings: false });
  try {
    onCounted(zip.entryCount);
    for await (const entry of zip.eachEntry()) yield toMember(zip, entry);
  } finally {
    zip.close();
  }
}

function toMember(zip: ZipFile, entry: Entry): Member {
  if (entry.isEncrypted()) throw new PatchqError("archive-invalid", "it is locked with a password.");
  const fromUnix = UNIX_HOSTS.has(entry.versionMadeBy >> 8);
  const name = fromUnix ? fromBuffer(entry.fileNameRaw) : windowsName(entry);
  const permissions = fromUnix ? entry.externalFileAttributes >>> 16 : 0;
  const type = permissions & TYPE.mask || TYPE.file;
  if (name.endsWith("/") || type === TYPE.folder) return { name, kind: "folder" };
  if (type !== TYPE.file && type !== TYPE.symlink) return { name, kind: "special" };
  const mode = type === TYPE.symlink ? "120000" : fileMode(permissions);
  return { name, kind: "file", mode, size: entry.uncompressedSize, content: checkedContent(zip, entry) };
}

/** As UTF-8, with forward slashes. */
function windowsName(entry: Entry): Bytes {
  return fromText(yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false));
}

/** yauzl checks an entry's size, but not its checksum. */
async function* checkedContent(zip: ZipFile, entry: Entry): AsyncIterable<Buffer> {
  let checksum = 0;
  for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
    checksum = crc32.buf(chunk, checksum);
    yield chunk;
  }
  if (checksum >>> 0 !== entry.crc32) throw new Error("a file does not match its checksum");
}
