import type { Bytes } from "../base/bytes.js";
import type { Mode } from "../base/version.js";
import { trimSpaceEnd } from "../patch/mail.js";
import { unquotePath } from "../patch/path.js";
import type { Section } from "./fragment.js";

export interface HunkHeader {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
}

/** Starts count from 0. */
export function readHunkHeader(row: Bytes): HunkHeader | undefined {
  const match = /^[ \t]?@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@/.exec(row);
  if (!match) return undefined;
  const oldCount = Number(match[2] ?? 1);
  const newCount = Number(match[4] ?? 1);
  const start = (stated: string | undefined, count: number): number =>
    Math.max(Number(stated) - (count > 0 ? 1 : 0), 0);
  return { oldStart: start(match[1], oldCount), oldCount, newStart: start(match[3], newCount), newCount };
}

/** The index of the first row after `index` that is not empty. */
export function nextFilled(rows: Bytes[], index: number): number {
  let next = index + 1;
  while (rows[next] === "") next++;
  return next;
}

export function startsFileHeader(rows: Bytes[], index: number): boolean {
  const row = rows[index] ?? "";
  if (row.startsWith("diff --git ")) return true;
  if (!row.startsWith("--- ")) return false;
  const second = nextFilled(rows, index);
  if (!rows[second]?.startsWith("+++ ")) return false;
  // Otherwise these could be a removed line that starts with "-- " and an added one that starts with "++ ".
  return /^--- "?(a\/|\/dev\/null)/.test(row) || readHunkHeader(rows[nextFilled(rows, second)] ?? "") !== undefined;
}

/** Reads the header that starts at `index`. The section's `lastRow` is the header's last. */
export function readFileHeader(rows: Bytes[], index: number): Section {
  const section: Section = { firstRow: index + 1, lastRow: index + 1, names: [], fragments: [] };
  let at = index;
  if (rows[at]?.startsWith("diff --git ")) {
    section.names = gitNames(trimSpaceEnd(rows[at]?.slice(11) ?? ""));
    for (at = nextFilled(rows, at); readExtendedHeader(rows[at] ?? "", section); at = nextFilled(rows, at)) {
      section.lastRow = at + 1;
    }
  }
  const second = nextFilled(rows, at);
  if (rows[at]?.startsWith("--- ") && rows[second]?.startsWith("+++ ")) {
    readNamePair(rows[at]?.slice(4) ?? "", rows[second]?.slice(4) ?? "", section);
    section.lastRow = second + 1;
  }
  return section;
}

/** Gitweb decorates these rows, as in `index 69717e8..cf77785 100644 (file)`, so none is matched to its end. */
function readExtendedHeader(row: Bytes, section: Section): boolean {
  const ids = /^index ([0-9a-f]{4,40})\.\.([0-9a-f]{4,40})\b/.exec(row);
  const mode = /^(new file|new|deleted file|old) mode (\d{6})/.exec(row);
  const move = /^(rename|copy) (from|to) /.exec(row);
  if (ids) section.ids = { before: ids[1] ?? "", after: ids[2] ?? "" };
  if (mode?.[1] === "new file") section.action = "create";
  if (mode?.[1] === "deleted file") section.action = "delete";
  if (mode?.[1]?.startsWith("new")) section.mode = toMode(mode[2] ?? "");
  if (move) {
    const name = unquotePath(trimSpaceEnd(row.slice(move[0].length)));
    section.action = move[1] === "copy" ? "copy" : "rename";
    if (move[2] === "from") section.names = [name];
    else section.newName = name;
  }
  const binary = /^(GIT binary patch|Binary files )/.test(row);
  if (binary) section.binary = true;
  return Boolean(ids ?? mode ?? move) || binary || /^((dis)?similarity )?index /.test(row);
}

function toMode(octal: string): Mode {
  if (octal === "120000" || octal === "160000") return octal;
  return Number.parseInt(octal, 8) & 0o100 ? "100755" : "100644";
}

/** Names may hold spaces, but except in a rename both are the same, so the middle of the row divides them. */
function gitNames(pair: Bytes): Bytes[] {
  const middle = pair.length >> 1;
  return pair[middle] === " "
    ? withoutPrefixes(unquotePath(pair.slice(0, middle)), unquotePath(pair.slice(middle + 1)))
    : [];
}

function readNamePair(oldField: Bytes, newField: Bytes, section: Section): void {
  if (section.newName !== undefined) return;
  // `diff -N` dates a missing file at the epoch.
  const missing = (field: Bytes): boolean => /^\/dev\/null\b|[ \t](1970-01-01|1969-12-31) \d\d:\d\d:00/.test(field);
  if (missing(oldField)) section.action = "create";
  else if (missing(newField)) section.action = "delete";
  if (section.names.length > 0) return;
  const [oldName = "", newName = ""] = [oldField, newField].map((field) =>
    unquotePath(trimSpaceEnd(field.split(/\t| \d{4}-\d\d-\d\d \d\d:/, 1)[0] ?? "")),
  );
  if (oldName === "/dev/null") section.names = [newName.replace(/^b\//, "")];
  else if (newName === "/dev/null") section.names = [oldName.replace(/^a\//, "")];
  else section.names = withoutPrefixes(oldName, newName);
}

/** `a/x` and `b/x` name `x`. `x.orig` and `x` may name either. */
function withoutPrefixes(oldName: Bytes, newName: Bytes): Bytes[] {
  if (oldName === newName) return [newName];
  const [oldRest = "", newRest = ""] = [oldName, newName].map((name) => name.slice(name.indexOf("/") + 1));
  return oldRest === newRest ? [newRest] : [newName, oldName];
}
