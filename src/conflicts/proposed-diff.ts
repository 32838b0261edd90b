import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { type FileChange, isText } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import { writeDiff } from "../patch/write.js";
import type { Conflicts } from "./conflicts.js";
import { writesFor } from "./file-conflict.js";
import type { Entry } from "./model.js";

const MOST_LINES = 400;

/** What an entry's proposal changes in upstream's lines, in every file that it writes. It is to read, not to apply. */
export function proposedDiff(conflicts: Conflicts, entry: Entry): string | undefined {
  const { conflict } = entry;
  if (conflict.kind === "question" || !conflict.proposal) return undefined;
  const moved = (conflict.proposal.relocations ?? []).map(({ path, find, replace }) => {
    const data = conflicts.disk().read(path)?.data ?? "";
    const at = data.includes(find) ? data.indexOf(find) : data.indexOf(replace);
    return oneHunk(path, splitLines(data.slice(0, Math.max(at, 0))).length + 1, splitLines(find), splitLines(replace));
  });
  if (conflict.kind !== "file")
    return [
      oneHunk(conflict.path, conflicts.lineOf(entry) ?? 1, conflict.upstream, conflict.proposal.lines),
      ...moved,
    ].join("");
  const [before, after] = (["upstream", "proposal"] as const).map(
    (choice) => new Map(writesFor(conflict, choice).map(({ path, version }) => [path, version])),
  );
  const changes = [...(after ?? [])].map(([path, version]) => ({ path, before: before?.get(path), after: version }));
  return [shownDiff(changes), ...moved].join("");
}

/** Changes to whole files as a diff, without binary data, and cut short if it is long. */
export function shownDiff(changes: readonly FileChange[]): string {
  const isShown = ({ before, after }: FileChange): boolean => [before, after].every((one) => !one || isText(one));
  const lines = splitLines(writeDiff(changes.filter(isShown)));
  const rest = lines.length > MOST_LINES ? `[${lines.length - MOST_LINES} more lines]\n` : "";
  return toText(lines.slice(0, MOST_LINES).join("")) + rest;
}

function oneHunk(path: Bytes, line: number, before: Bytes[], after: Bytes[]): string {
  const edits = diffLines(before, after);
  if (edits.length === 0) return "";
  const marked = (sign: string, lines: Bytes[]): Bytes =>
    lines.map((text) => sign + text.replace(/\n?$/, "\n")).join("");
  let [at, body] = [0, ""];
  for (const { a, b } of edits) {
    body += marked(" ", before.slice(at, a.start));
    body += marked("-", before.slice(a.start, a.end)) + marked("+", after.slice(b.start, b.end));
    at = a.end;
  }
  const head = `--- a/${path}\n+++ b/${path}\n@@ -${line},${before.length} +${line},${after.length} @@\n`;
  return toText(head + body + marked(" ", before.slice(at)));
}
