import type { Bytes } from "../base/bytes.js";
import { fromText, toText, withoutSpace } from "../base/bytes.js";
import { required } from "../base/collections.js";
import type { ListLines, ListRow } from "./list-edit.js";
import { withComments } from "./list-edit.js";
import type { PatchEntry } from "./schema.js";
import { PLACEHOLDER } from "./schema.js";
import { newline } from "./yaml-splice.js";

// Finding and rewriting, in a file of the project's own build, the text that names the pin or the queue.

export type ReferenceValues = Partial<Record<string, string>>;

/** One place where a reference's text stands, with each placeholder's value there. */
export interface Occurrence {
  line: number;
  fields: { name: string; value: string; start: number; end: number }[];
}

export function placeholdersOf(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name]) => required(name));
}

/** Where the text stands with any of the `known` values in each placeholder; with no `known`, with any value at all. */
export function findOccurrences(data: Bytes, text: string, known?: readonly ReferenceValues[]): Occurrence[] {
  const names = placeholdersOf(text);
  const valuesOf = (name: string): string =>
    known
      ? known
          .flatMap((values) => (values[name] ? [literal(values[name])] : []))
          .sort((a, b) => b.length - a.length)
          .join("|") || "(?!)"
      : "[\\w.+~@%=:/-]{1,2048}";
  const parts = text.split(PLACEHOLDER).map((part, n) => (n % 2 ? `(${valuesOf(part)})` : literal(part)));
  // At an end of the text, 1.2 must not match a part of 11.2 or 1.2.3.
  const [before, after] = [parts[0] === "" ? "(?<![\\w.])" : "", parts.at(-1) === "" ? "(?![\\w]|[.+-]\\w)" : ""];
  const lines = new LineCounter(data);
  return [...data.matchAll(new RegExp(before + parts.join("") + after, "gd"))].map((match) => ({
    line: lines.at(match.index),
    fields: names.map((name, n) => {
      const [start, end] = required(match.indices?.[n + 1]);
      return { name, value: toText(data.slice(start, end)), start, end };
    }),
  }));
}

export function withValues(data: Bytes, occurrences: readonly Occurrence[], values: ReferenceValues): Bytes {
  let [text, at] = ["", 0];
  for (const { name, start, end } of occurrences.flatMap(({ fields }) => fields)) {
    text += data.slice(at, start) + fromText(required(values[name]));
    at = end;
  }
  return text + data.slice(at);
}

/** A run of lines, one for each patch. It may start and end in the middle of a line, as after `PATCHES` or before `)`. */
export interface PatchRun {
  start: number;
  end: number;
  /** Each `body` is what follows the patch's text on its line: a comment, or nothing. */
  items: ListLines[];
  /** Patch files that the same list names in the same way, before and after the run. */
  neighbours: string[];
}

const COMMENT = /[ \t]*(?:(?:#|\/\/)[^\r\n]*)?(?=\r?\n|$)/y;
const COMMENT_LINES = /\r?\n((?:[ \t]*(?:(?:#|\/\/)[^\r\n]*)?\r?\n)*)/y;
/** What may follow the last patch on its line: the list's end, or CMake's next keyword. Anything else belongs to that patch. */
const LIST_END = /[ \t]*[)\]}]|[ \t]+[A-Z][A-Z_]+\s/y;

/** Each place where the text stands once for each of these patches, in order. Comments may stand beside and between. */
export function findRuns(data: Bytes, text: string, patches: readonly PatchEntry[]): PatchRun[] {
  const lines = patches.map(({ file }) => lineFor(text, file));
  // The first line may lack its indentation, because something else stands before it.
  const first = required(lines[0]).replace(/^[ \t]+/, "");
  const runs: PatchRun[] = [];
  for (let start = data.indexOf(first); start >= 0; start = data.indexOf(first, start + 1)) {
    const lead = data.slice(data.lastIndexOf("\n", start) + 1, start);
    if (/[\w./-]$/.test(lead) || /(^|[ \t])(#|\/\/)/.test(lead)) continue;
    const items: ListLines[] = [];
    let [at, comments] = [start, ""];
    for (const [index, line] of [first, ...lines.slice(1)].entries()) {
      if (!data.startsWith(line, at) || (/\w$/.test(line) && /[\w.-]/.test(data[at + line.length] ?? ""))) break;
      at += line.length;
      const body = matchAt(COMMENT, data, at)?.[0];
      items.push({ comments, body: body ?? "" });
      at += body?.length ?? 0;
      if (index === lines.length - 1 && (body !== undefined || matchAt(LIST_END, data, at)))
        runs.push({ start, end: at, items, neighbours: neighboursOf(data, text, start, at) });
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
  const endsInComment = /(#|\/\/)[^\r\n]*\r?\n$/.test(body) && !/^\r?\n|^$/.test(rest);
  if (body === "") return head + (isAtLineStart ? rest.replace(/^\r?\n/, "") : rest);
  return head + (endsInComment ? body : body.slice(0, -eol.length)) + rest;
}

export function lineFor(text: string, file: string): Bytes {
  return fromText(text.trimEnd().replaceAll("{patch}", () => file));
}

function neighboursOf(data: Bytes, text: string, start: number, end: number): string[] {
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

/** Text as a pattern over bytes. A line may end in either way. */
function literal(text: string): string {
  return fromText(text)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replaceAll("\n", "\\r?\\n");
}

/** Line numbers for offsets that only grow. */
export class LineCounter {
  private offset = 0;
  private line = 1;

  constructor(private readonly data: Bytes) {}

  at(offset: number): number {
    this.line += this.data.slice(this.offset, offset).split("\n").length - 1;
    this.offset = offset;
    return this.line;
  }
}
