import { posix } from "node:path";
import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";

export interface SeriesEntry {
  /** Relative to the folder of the series file. It may begin with `../`. */
  file: string;
  strip?: number;
}

/** Reads a quilt `series` or Electron's `.patches`, which is the same list without options. */
export function parseSeries(text: Bytes, file: string): SeriesEntry[] {
  if (text.length > LIMITS.seriesBytes) {
    throw new PatchqError("too-large", `A series file may hold ${formatSize(LIMITS.seriesBytes)} at most.`, { file });
  }
  const entries: SeriesEntry[] = [];
  const listedAt = new Map<string, number>();
  for (const [index, row] of toText(text)
    .split(/\r\n|\r|\n/)
    .entries()) {
    const line = index + 1;
    const refuse = (reason: string): never => {
      throw new PatchqError("series-invalid", reason, { file, line });
    };
    if (row.includes("\0")) refuse("The series file holds a NUL byte. Save it as UTF-8 text.");
    const [name, ...options] = wordsBeforeComment(row, refuse);
    if (name === undefined) continue;
    const entry = { file: relativeName(name, refuse), ...readOptions(options, refuse) };
    const earlier = listedAt.get(entry.file);
    if (earlier !== undefined) refuse(`${entry.file} is already listed on line ${earlier}.`);
    listedAt.set(entry.file, line);
    entries.push(entry);
  }
  return entries;
}

type Refuse = (reason: string) => never;

function wordsBeforeComment(row: string, refuse: Refuse): string[] {
  // In text, `\s` also covers a byte order mark and a non-breaking space.
  const words = row.split(/\s+/).filter(Boolean);
  const comment = words.findIndex((word) => word.startsWith("#"));
  const kept = comment < 0 ? words : words.slice(0, comment);
  // Mercurial and guilt write a guard as a comment of one word after the name; SUSE writes it before.
  const isGuard = /^(#[+-]\w\S*( |$))+(#|$)/.test(words.slice(comment).join(" "));
  const trailing = comment > 0 && isGuard ? words[comment] : undefined;
  const leading = kept.length > 1 && /^[+-]/.test(kept[0] ?? "") ? kept[0] : undefined;
  const guard = leading ?? trailing;
  if (guard) refuse(`${guard} is a guard, and a queue has no conditional patches. Remove the guard or the line.`);
  return kept;
}

function relativeName(name: string, refuse: Refuse): string {
  if (/^([/\\]|[A-Za-z]:)/.test(name)) refuse(`${name} is outside the folder of patches.`);
  const path = posix.normalize(name.replaceAll("\\", "/")).replace(/\/$/, "");
  if (/(^|\/)\.\.?$/.test(path)) refuse(`${name} is not the name of a patch file.`);
  return path;
}

function readOptions(options: string[], refuse: Refuse): { strip?: number } {
  let strip: number | undefined;
  for (let index = 0; index < options.length; index++) {
    const option = options[index] ?? "";
    if (option === "-R" || option === "--reverse") {
      refuse(`${option} applies the patch in reverse. Reverse the patch file itself and remove the option.`);
    }
    if (!option.startsWith("-p")) refuse(`${option} is not understood: only -pN may follow the name of a patch.`);
    const level = option.slice(2) || (options[++index] ?? "");
    if (!/^(\d{1,3}|ab)$/.test(level)) refuse("-p needs a strip level, as in -p1.");
    if (strip !== undefined) refuse("The strip level is given twice.");
    // `-p ab` is quilt's name for a/ and b/ prefixes.
    strip = level === "ab" ? 1 : Number(level);
  }
  return strip === undefined ? {} : { strip };
}
