import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";

/** Code points that HFS+ skips when it compares names. */
const HFS_IGNORED = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
/** NTFS drops trailing dots and spaces, reads `:` as the start of a stream's name, and has the short name GIT~1. */
const DOT_GIT = /^(?:\.git|git~1)[. ]*(?::|$)/i;
/** Nearly every path is made of such names, and none of them can mean anything else. */
const PLAIN = /^\w[\w.+-]*(?:\/\w[\w.+-]*)*$/;

/** Why a path may not be written in a tree, as words that follow the path: "is absolute". */
export function unsafeReason(path: Bytes): string | undefined {
  if (path === "") return "is empty";
  if (path.includes("\0")) return "holds a NUL byte";
  if (/^(?:[/\\]|[A-Za-z]:[/\\])/.test(path)) return "is absolute";
  if (PLAIN.test(path)) return undefined;
  const components = path.split("/");
  if (components.includes("")) return "has an empty component";
  if (components.includes(".")) return 'has a "." component';
  for (const component of path.split(/[/\\]/)) {
    if (component === "..") return 'has a ".." component, which can leave the tree';
    if (DOT_GIT.test(toText(component).replace(HFS_IGNORED, ""))) return "enters .git";
  }
  return undefined;
}

export function assertSafe(path: Bytes): void {
  const reason = unsafeReason(path);
  if (reason) throw new PatchqError("unsafe-path", `refusing to write ${toText(path)}: it ${reason}`);
}

const ESCAPED = '\x07\b\t\n\v\f\r"\\';
const LETTERS = 'abtnvfr"\\';

/** Git's C quoting. A path that needs none comes back as it is. */
export function quotePath(path: Bytes): Bytes {
  const escaped = path.replace(/[^ !#-[\]-~]/g, (byte) => {
    return `\\${LETTERS[ESCAPED.indexOf(byte)] ?? byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  });
  return escaped === path ? path : `"${escaped}"`;
}

/** The inverse of `quotePath`. Anything but one well-formed quoted string comes back as it is. */
export function unquotePath(written: Bytes): Bytes {
  if (quotedLength(written) !== written.length) return written;
  return written.slice(1, -1).replace(/\\([0-3][0-7]{2}|[abtnvfr"\\])/g, (_, code: string) => {
    return ESCAPED[LETTERS.indexOf(code)] ?? String.fromCharCode(Number.parseInt(code, 8));
  });
}

/** The length of the quoted string that `text` starts with, or 0. */
export function quotedLength(text: Bytes): number {
  if (!text.startsWith('"')) return 0;
  for (let at = 1; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (text[at] === '"') return at + 1;
  }
  return 0;
}
