import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { groupBy, remembered, sure } from "../base/collections.js";
import { type FileChange, isText, sameVersion, type Version } from "../base/version.js";
import type { Range } from "../patch/model.js";
import { combine } from "./files.js";
import { type LineEdits, lineEdits } from "./step.js";

/** An edit that cannot be given to a patch. `over` is the later patch whose lines it changes. */
export interface Stray {
  path: string;
  line?: number;
  over?: number;
}

export interface Absorbed {
  /** Each patch's changes with its share of the edits in them. */
  queue: FileChange[][];
  strays: Stray[];
}

/** A patch's change to the file being edited, found by following renames from the top of the queue down. */
interface Layer {
  index: number;
  change: FileChange;
  lines?: LineEdits;
}

interface Splice {
  range: Range;
  lines: Bytes[];
}

const CONTEXT = 3;

/**
 * Shares out edits made at the top of a queue. Each goes to the newest patch that wrote its lines, and
 * is moved past the later patches by position. Merging it past them would conflict on every adjacent line.
 */
export function absorb(
  queue: readonly (readonly FileChange[])[],
  edits: readonly FileChange[],
  choice: { into?: number; unowned?: number },
): Absorbed {
  const byPath = groupBy(
    queue.flatMap((changes, index) => changes.map((change) => ({ index, change }))),
    (l) => l.change.path,
  );
  const vacated = groupBy(
    queue.flatMap((changes, index) => changes.map(({ oldPath }) => ({ index, oldPath }))),
    (l) => l.oldPath,
  );
  const result = queue.map((changes) => [...changes]);
  const strays: Stray[] = [];
  for (const edit of edits) {
    const layers = layersOf(edit.oldPath ?? edit.path, byPath);
    const isByLine =
      edit.oldPath === undefined && isText(edit.before) && isText(edit.after) && edit.before.mode === edit.after.mode;
    if (isByLine) {
      strays.push(...absorbLines(edit, layers, result, choice));
      continue;
    }
    // The name must be free from the receiving patch on.
    const users = [...(byPath.get(edit.path) ?? []), ...(vacated.get(edit.path) ?? [])].map((layer) => layer.index);
    const newest = users.reduce((a, b) => Math.max(a, b), layers[0]?.index ?? -1);
    const owner = choice.into ?? (newest >= 0 ? newest : choice.unowned);
    if (owner === undefined || owner < newest)
      strays.push({ path: toText(edit.path), over: newest >= 0 ? newest : undefined });
    else result[owner] = combine([sure(result[owner]), [edit]]);
  }
  return { queue: result, strays };
}

/** Newest first. */
function layersOf(path: Bytes, byPath: Map<Bytes, Layer[]>): Layer[] {
  const layers: Layer[] = [];
  for (let name = path, below = Number.POSITIVE_INFINITY; ; ) {
    const layer = byPath.get(name)?.findLast(({ index }) => index < below);
    if (!layer) return layers;
    layers.push(layer);
    if (!layer.change.before) return layers;
    [name, below] = [layer.change.oldPath ?? name, layer.index];
  }
}

function absorbLines(
  edit: FileChange,
  layers: Layer[],
  result: FileChange[][],
  choice: { into?: number; unowned?: number },
): Stray[] {
  for (const layer of layers) layer.lines = lineEdits(layer.change);
  const { b, edits } = sure(lineEdits(edit));
  const strays: Stray[] = [];
  /** For each version of the file, from the top down: the splices that it gets, and the patch that each is for. */
  const splices = new Map<number, (Splice & { owner: number })[]>();
  const split = edits.flatMap(({ a, b: made }): Splice[] => {
    const whole = { range: a, lines: b.slice(made.start, made.end) };
    if (a.end - a.start !== whole.lines.length) return [whole];
    // Lines replaced one for one may belong to neighbouring patches.
    const single = whole.lines.map((line, n) => ({
      range: { start: a.start + n, end: a.start + n + 1 },
      lines: [line],
    }));
    const owners = single.map(({ range }) => descend(range, layers).owner);
    return owners.includes(undefined) || new Set(owners).size === 1 ? [whole] : single;
  });
  for (const { range, lines } of split) {
    const { ranges, owner: writer, near } = descend(range, layers, choice.into);
    const owner = choice.into ?? writer ?? near ?? choice.unowned;
    if (owner === undefined || owner < (writer ?? -1)) {
      strays.push({ path: toText(edit.path), line: range.start + 1, over: writer });
      continue;
    }
    const depth = layers.filter((layer) => layer.index > owner).length;
    for (let level = 0; level <= depth; level++)
      remembered(splices, level, () => []).push({ range: sure(ranges[level]), lines, owner });
  }

  const versionAt = (level: number): Version | undefined =>
    level === 0 ? edit.before : layers[level - 1]?.change.before;
  const spliced = (level: number, upTo: number): Version | undefined => {
    const mine = splices.get(level)?.filter((splice) => splice.owner <= upTo) ?? [];
    const version = versionAt(level);
    return version && mine.length > 0 ? { mode: version.mode, data: applySplices(version.data, mine) } : version;
  };
  const owners = new Set(splices.get(0)?.map((splice) => splice.owner));
  for (const index of new Set([...layers.map((layer) => layer.index), ...owners])) {
    const level = layers.filter((layer) => layer.index > index).length;
    const own = layers.find((layer) => layer.index === index)?.change;
    const above = layers[level - 1]?.change;
    const path = above ? (above.oldPath ?? above.path) : edit.path;
    const change = { ...own, path, before: spliced(own ? level + 1 : level, index - 1), after: spliced(level, index) };
    const isVoid = change.oldPath === undefined && sameVersion(change.before, change.after);
    result[index] = [...sure(result[index]).filter((other) => other.path !== path), ...(isVoid ? [] : [change])];
  }
  return strays;
}

/**
 * Follows a range of lines down the queue until a patch wrote them, or inserted lines where these are inserted.
 * `near` is the newest patch that has them as context. With `into`, only a real overlap stops the descent.
 */
function descend(top: Range, layers: Layer[], into?: number): { ranges: Range[]; owner?: number; near?: number } {
  const ranges = [top];
  let near: number | undefined;
  let beside: number | undefined;
  for (const { index, lines, change } of layers) {
    const range = sure(ranges.at(-1));
    if (!lines || !change.before) return { ranges, owner: beside ?? index, near };
    let shift = 0;
    for (const { a, b } of lines.edits) {
      if (b.start < range.end && range.start < b.end) return { ranges, owner: beside ?? index, near };
      const gap = Math.max(b.start - range.end, range.start - b.end);
      if (gap === 0 && range.start === range.end && into === undefined) beside ??= index;
      if (gap < CONTEXT) near ??= index;
      if (b.end <= range.start) shift = a.end - b.end;
    }
    ranges.push({ start: range.start + shift, end: range.end + shift });
  }
  return { ranges, owner: beside, near };
}

function applySplices(data: Bytes, splices: readonly Splice[]): Bytes {
  const lines = splitLines(data);
  let [text, at] = ["", 0];
  for (const { range, lines: replacement } of splices) {
    text += lines.slice(at, range.start).join("") + replacement.join("");
    at = range.end;
  }
  return text + lines.slice(at).join("");
}
