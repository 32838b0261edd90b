// Finds and rewrites the lines that name the queue's patches.

import { type Bytes, fromText, withoutSpace } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { type ListLines, type ListRow, withComments } from "../list-edit.js";
import type { PatchEntry } from "../schema.js";
import { newline } from "../yaml-splice.js";
import { literal, Places } from "./text.js";

/** A run of lines, one for each patch. It may start and end in the middle of a line, as after `PATCHES` or before `)`. */
export interface PatchRun {
  line: number;
  start: number;
  end: number;
  /** Each `body` is what follows the patch's text on its line: a comment, or nothing. */
  items: ListLines[];
}

const COMMENT = /[ \t]*(?:(?:#|\/\/).*)?(?=[\r\n]|$)/y;
const COMMENT_LINES = /\r?\n((?:[ \t]*(?:(?:#|\/\/)[^\r\n]*)?\r?\n)*)/y;
/** What may follow the last patch on its line: the list's end, or CMake's next keyword. Anything else belongs to that patch. */
const LIST_END = /[ \t]*[)\]}]|[ \t]+[A-Z][A-Z_]+\s/y;

/** Each place where the text stands once for each of these patches, in order. Comments may stand beside and between. */
export function findRuns(data: Bytes, text: string, patches: readonly PatchEntry[]): PatchRun[] {
  const lines = patches.map(({ file }) => lineFor(text, file));
  // The first line may lack its indentation, because something else stands before it.
  const first = required(lines[0]).replace(/^[ \t]+/, "");
  const runs: PatchRun[] = [];
  const places = new Places(data);
  lines[0] = first;
  // No patch is listed twice, so the search goes on from where the last try ended.
  for (let at = 0, start = data.indexOf(first); start >= 0; start = data.indexOf(first, Math.max(at, start + 1))) {
    if (/[\w./-]/.test(data.charAt(start - 1)) || places.isInComment(start)) continue;
    const items: ListLines[] = [];
    let comments = "";
    at = start;
    for (const [index, line] of lines.entries()) {
      if (!data.startsWith(line, at) || (/\w$/.test(line) && /[\w.-]/.test(data[at + line.length] ?? ""))) break;
      at += line.length;
      const body = matchAt(COMMENT, data, at)?.[0];
      items.push({ comments, body: body ?? "" });
      at += body?.length ?? 0;
      if (index === lines.length - 1 && (body !== undefined || matchAt(LIST_END, data, at)))
        runs.push({ line: places.lineAt(start), start, end: at, items });
      const gap = matchAt(COMMENT_LINES, data, at);
      if (!gap) break;
      [at, comments] = [at + gap[0].length, gap[1] ?? ""];
    }
  }
  return runs;
}

/** The file with a run rewritten for other patches. Comments stay with their patch. */
export function withRun(data: Bytes, text: string, { start, end, items }: PatchRun, rows: readonly ListRow[]): Bytes {
  const eol = newline(data);
  const [lineStart, rest] = [data.lastIndexOf("\n", start) + 1, data.slice(end)];
  const isAtLineStart = withoutSpace(data.slice(lineStart, start)) === "";
  const written = withComments(
    items,
    rows,
    ({ entry, old }) => lineFor(text, entry.file) + (items[old?.index ?? -1]?.body ?? "") + eol,
  );
  const head = data.slice(0, isAtLineStart ? lineStart : start);
  const body = isAtLineStart ? written : written.replace(/^[ \t]+/, "");
  // What closed the last line, such as a bracket, must not end up inside a comment.
  const endsInComment = /#|\/\//.test(body.split("\n").at(-2) ?? "") && !/^\r?\n|^$/.test(rest);
  if (body === "") return head + (isAtLineStart ? rest.replace(/^\r?\n/, "") : rest);
  return head + (endsInComment ? body : body.slice(0, -eol.length)) + rest;
}

export function lineFor(text: string, file: string): Bytes {
  return fromText(text.trimEnd().replaceAll("{patch}", () => file));
}

/** The patch files that the same list names in the same way, before and after a run. */
export function neighboursOf(data: Bytes, text: string, { start, end }: PatchRun): string[] {
  const [head = "", tail = ""] = text.trim().split("{patch}").map(literal);
  const pattern = new RegExp(`^[ \\t]*${head}([\\w./+-]+\\.(?:patch|diff))${tail}`);
  const names: string[] = [];
  /** Says whether the list goes on past this line. */
  const take = (line: Bytes): boolean => {
    const name = pattern.exec(line)?.[1];
    if (name) names.push(name);
    return name !== undefined || /^[ \t]*(#|\/\/)/.test(line);
  };
  for (let at = data.lastIndexOf("\n", start); at > 0; ) {
    const above = data.lastIndexOf("\n", at - 1);
    at = take(data.slice(above + 1, at)) ? above : -1;
  }
  for (let at = data.indexOf("\n", end); at >= 0; ) {
    const below = data.indexOf("\n", at + 1);
    at = take(data.slice(at + 1, below < 0 ? undefined : below)) ? below : -1;
  }
  return names;
}

function matchAt(pattern: RegExp, data: Bytes, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(data);
}
