import { type Bytes, squeezed } from "../base/bytes.js";
import { Lines } from "../base/lines.js";
import { diffLines } from "../patch/diff.js";
import type { Edit, Range } from "../patch/model.js";
import { hasWord, substance, take, tally } from "./tokens.js";

interface Sides {
  base: Bytes;
  patch: Bytes;
  upstream: Bytes;
}

/** How many lines of the base may lie between the patch's edit and upstream's. */
export const NEAR = 20;
/** With fewer letters than this, two sides can add the same thing by chance, unless it is all that they add there. */
const MEANINGFUL = 16;

/** Whether upstream seems to have made the whole patch in its own way: the same new lines, at about the same places. */
export function addedLinesTurnUp(files: Sides[]): boolean {
  let letters = 0;
  for (const file of files) {
    const found = lettersTurningUp(file);
    if (found === undefined) return false;
    letters += found;
  }
  return letters >= MEANINGFUL;
}

/** The substance of the lines that the patch adds to one file, or undefined if upstream lacks any part of its change. */
function lettersTurningUp(file: Sides): number | undefined {
  if (file.base === file.patch) return 0;
  if (file.base === file.upstream) return undefined;
  const [base, patch, upstream] = [bareLines(file.base), bareLines(file.patch), bareLines(file.upstream)];
  const keys = (lines: Lines, { start, end }: Range): Bytes[] =>
    lines.slice(start, end).map((line) => line.slice(0, -"\n".length));
  const byUpstream = diffLines(base, upstream).map((edit) => {
    const added = keys(upstream, edit.b);
    return { ...edit, unclaimed: tally(added), text: added.join("") };
  });
  const gone = new Uint8Array(base.length);
  for (const { a } of byUpstream) gone.fill(1, a.start, a.end);

  let letters = 0;
  let first = 0;
  for (const { a, b } of diffLines(base, patch)) {
    if (keys(base, a).some((key, index) => hasWord(key) && !gone[a.start + index])) return undefined;
    while (first < byUpstream.length && (byUpstream[first] as Edit).a.end < a.start - NEAR) first++;
    let last = first;
    while (last < byUpstream.length && (byUpstream[last] as Edit).a.start <= a.end + NEAR) last++;
    const near = byUpstream.slice(first, last);
    const added = keys(patch, b);
    const text = added.join("");
    // A diff may pair braces differently on the two sides, so they count only when they are all that is added.
    const telling = added.filter((key) => (hasWord(text) ? hasWord(key) : key !== ""));
    const lineByLine = telling.every((key) => near.some((edit) => take(edit.unclaimed, key)));
    const rewrapped = (): boolean => near.some((edit) => edit.text === text);
    if (near.length === 0 || !(lineByLine || rewrapped())) return undefined;
    const isTwin = hasWord(text) && near.some((edit) => edit.text === text);
    letters += isTwin ? MEANINGFUL : substance(text, MEANINGFUL);
  }
  return letters;
}

/** The lines with no white space but a newline, which the last one gets too. */
function bareLines(data: Bytes): Lines {
  return new Lines(squeezed(data === "" || data.endsWith("\n") ? data : `${data}\n`, "\n"));
}
