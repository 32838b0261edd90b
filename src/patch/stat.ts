import { type Bytes, isBinary, splitLines } from "../base/bytes.js";
import { Lines } from "../base/lines.js";
import { count } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { diffLines } from "./diff.js";
import { quotePath } from "./path.js";
import { isStatLine } from "./read-hunks.js";
import { contentOf, sortChanges } from "./write.js";

const WIDTH = 72;
const SUMMARY = /^ (?:(?:create|delete) mode \d|mode change \d|(?:rename|copy|rewrite) [^\n]*\(\d+%\))/;

/** A diffstat in the form that `git format-patch` gives it. */
export function writeStat(changes: readonly FileChange[]): Bytes {
  const rows = sortChanges(changes).map(measure);
  const widest = (size: (row: Row) => number): number => rows.reduce((most, row) => Math.max(most, size(row)), 0);
  const most = widest((row) => row.added + row.removed);
  const nameWidth = widest((row) => row.name.length);
  const numberWidth = widest((row) => (row.binary ? "Bin" : `${most}`).length);
  const barWidth = Math.max(WIDTH - nameWidth - numberWidth - 6, 6);
  const scale = (lines: number): number =>
    most <= barWidth || lines === 0 ? lines : 1 + Math.floor((lines * (barWidth - 1)) / most);
  const lines = rows.map(({ name, added, removed, binary }) => {
    const bar = binary ?? "+".repeat(scale(added)) + "-".repeat(scale(removed));
    const total = (binary ? "Bin" : `${added + removed}`).padStart(numberWidth);
    return ` ${name.padEnd(nameWidth)} | ${total}${bar && ` ${bar}`}\n`;
  });
  const sum = (side: "added" | "removed"): number => rows.reduce((total, row) => total + row[side], 0);
  const totals = [`${count(rows.length, "file")} changed`];
  if (sum("added") > 0) totals.push(`${count(sum("added"), "insertion")}(+)`);
  if (sum("removed") > 0) totals.push(`${count(sum("removed"), "deletion")}(-)`);
  return `${lines.join("")} ${totals.join(", ")}\n${rows.map((row) => row.summary).join("")}`;
}

/** The header with its diffstat made true for `changes`; undefined if it has none. */
export function withStat(header: Bytes, changes: readonly FileChange[]): Bytes | undefined {
  const lines = splitLines(header);
  const stat = findStat(lines);
  return stat && lines.slice(0, stat.start).join("") + writeStat(changes) + lines.slice(stat.end).join("");
}

/** The diffstat that closes a header. One that has prose or a `---` below it is part of the message. */
export function findStat(lines: readonly Bytes[]): { start: number; end: number } | undefined {
  const end = lines.findLastIndex((line) => /[^ \t\r\n]/.test(line)) + 1;
  let start = end;
  while (start > 0 && (isStatLine(lines[start - 1] ?? "") || SUMMARY.test(lines[start - 1] ?? ""))) start--;
  return lines.slice(start, end).some(isStatLine) ? { start, end } : undefined;
}

interface Row {
  name: Bytes;
  added: number;
  removed: number;
  binary?: string;
  summary: Bytes;
}

function measure({ path, oldPath, before, after }: FileChange): Row {
  const name = oldPath === undefined ? quotePath(path) : `${quotePath(oldPath)} => ${quotePath(path)}`;
  let summary = "";
  if (!before || !after) summary = ` ${after ? "create" : "delete"} mode ${(after ?? before)?.mode} ${name}\n`;
  else if (before.mode !== after.mode) summary = ` mode change ${before.mode} => ${after.mode} ${name}\n`;
  const [oldText, newText] = [contentOf(before), contentOf(after)];
  const row: Row = { name, added: 0, removed: 0, summary };
  if (isBinary(oldText) || isBinary(newText)) return { ...row, binary: `${oldText.length} -> ${newText.length} bytes` };
  for (const { a, b } of diffLines(new Lines(oldText), new Lines(newText), { readable: true })) {
    row.removed += a.end - a.start;
    row.added += b.end - b.start;
  }
  return row;
}
