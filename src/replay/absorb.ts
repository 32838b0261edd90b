import { type Bytes, toText } from "../base/bytes.js";
import { addTo, countWhile, groupBy, required } from "../base/collections.js";
import type { Lines } from "../base/lines.js";
import { foldersAbove } from "../base/paths.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion } from "../base/version.js";
import type { Range } from "../patch/model.js";
import { type LineEdits, lineEdits } from "./changes.js";
import { combine, pathsOf } from "./files.js";

/** An edit that cannot be given to a patch. `over` is the later patch whose lines it changes. */
export interface Stray {
  path: string;
  line?: number;
  over?: number;
}

interface Absorbed {
  /** Each patch's changes with the edits that it absorbed. */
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

/** Places in the queue: `into` takes every edit, and `unowned` those that no patch has a claim to. */
interface Choice {
  into?: number;
  unowned?: number;
}

const CONTEXT = 3;

/**
 * Absorbs edits made at the top of a queue. Each goes to the newest patch that wrote its lines, and
 * is moved past the later patches by position. Merging it past them would conflict on every adjacent line.
 */
export function absorb(
  queue: readonly (readonly FileChange[])[],
  edits: readonly FileChange[],
  choice: Choice,
): Absorbed {
  const byPath = groupBy(
    queue.flatMap((changes, index) => changes.map((change) => ({ index, change }))),
    (layer) => layer.change.path,
  );
  const patches = queue.map((changes) => new Map(changes.map((change) => [change.path, change])));
  const wholeFiles: FileChange[] = [];
  const strays = edits.flatMap((edit) => {
    const { path, oldPath = path, before, after } = edit;
    if (!isText(before) || !isText(after)) {
      wholeFiles.push(edit);
      return [];
    }
    const edited = { mode: before.mode, data: after.data };
    if (oldPath !== path || before.mode !== after.mode) wholeFiles.push({ ...edit, before: edited });
    return absorbLines({ path: oldPath, before, after: edited }, layersOf(oldPath, byPath), patches, choice);
  });
  const rest = absorbFiles(
    patches.map((changes) => [...changes.values()]),
    wholeFiles,
    choice,
  );
  return { queue: rest.queue, strays: [...strays, ...rest.strays] };
}

/** Whatever is not a change of lines goes to the newest patch that uses the name, or a name that would be in its way. */
function absorbFiles(queue: FileChange[][], edits: readonly FileChange[], choice: Choice): Absorbed {
  const [asFile, asFolder] = [new Map<Bytes, number>(), new Map<Bytes, number>()];
  const use = (path: Bytes, index: number): void => {
    asFile.set(path, index);
    for (const folder of foldersAbove(path)) asFolder.set(folder, Math.max(index, asFolder.get(folder) ?? 0));
  };
  for (const [index, changes] of queue.entries()) for (const path of pathsOf(changes)) use(path, index);

  const absorbed = queue.map((): FileChange[] => []);
  const strays: Stray[] = [];
  // Deletions and renames come first, since they free names for the others.
  const turn = ({ oldPath, after }: FileChange): number => (!after ? 0 : oldPath !== undefined ? 1 : 2);
  for (const edit of edits.toSorted((a, b) => turn(a) - turn(b))) {
    const { path, oldPath = path } = edit;
    const users = [asFolder.get(path), ...[oldPath, path, ...foldersAbove(path)].map((name) => asFile.get(name))];
    const newest = users.reduce((a, b) => (a === undefined || (b ?? 0) > a ? b : a));
    const owner = choice.into ?? newest ?? choice.unowned;
    if (owner === undefined || owner < (newest ?? 0)) {
      strays.push({ path: toText(path), over: newest });
      continue;
    }
    absorbed[owner]?.push(edit);
    if (oldPath !== path || !edit.after) use(oldPath, owner);
  }
  return {
    queue: absorbed.map((own, n) => (own.length > 0 ? combine([required(queue[n]), own]) : required(queue[n]))),
    strays,
  };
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

function absorbLines(edit: FileChange, layers: Layer[], patches: Map<Bytes, FileChange>[], choice: Choice): Stray[] {
  if (sameVersion(edit.before, edit.after)) return [];
  for (const layer of layers) layer.lines = lineEdits(layer.change);
  const { b, edits } = required(lineEdits(edit));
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
    const owners = single.map((splice) => descend(splice, layers).owner);
    return owners.includes(undefined) || new Set(owners).size === 1 ? [whole] : single;
  });
  for (const { range, lines } of split) {
    const { ranges, owner: writer, near } = descend({ range, lines }, layers, choice.into);
    const owner = choice.into ?? writer ?? near ?? choice.unowned;
    if (owner === undefined || owner < (writer ?? -1)) {
      strays.push({ path: toText(edit.path), line: range.start + 1, over: writer });
      continue;
    }
    const depth = layers.filter((layer) => layer.index > owner).length;
    for (let level = 0; level <= depth; level++)
      addTo(splices, level, { range: required(ranges[level]), lines, owner });
  }

  const versionAt = (level: number): FileVersion | undefined =>
    level === 0 ? edit.before : layers[level - 1]?.change.before;
  const spliced = (level: number, upTo: number): FileVersion | undefined => {
    const mine = splices.get(level)?.filter((splice) => splice.owner <= upTo) ?? [];
    const version = versionAt(level);
    if (!version || mine.length === 0) return version;
    // All the splices make the edited file of the top one, and a second copy of it may be large.
    const isAll = level === 0 && mine.length === split.length;
    return isAll ? edit.after : { mode: version.mode, data: applySplices(linesOf(version), mine) };
  };
  const owners = new Set(splices.get(0)?.map((splice) => splice.owner));
  for (const index of new Set([...layers.map((layer) => layer.index), ...owners])) {
    const level = layers.filter((layer) => layer.index > index).length;
    const own = layers.find((layer) => layer.index === index)?.change;
    const above = layers[level - 1]?.change;
    const path = above ? (above.oldPath ?? above.path) : edit.path;
    const change = { ...own, path, before: spliced(own ? level + 1 : level, index - 1), after: spliced(level, index) };
    if (change.oldPath === undefined && sameVersion(change.before, change.after)) patches[index]?.delete(path);
    else patches[index]?.set(path, change);
  }
  return strays;
}

/**
 * Follows a range of lines down the queue until a patch wrote them, or inserted lines where these are inserted.
 * `near` is the newest patch that has them as context. With `into`, only a real overlap stops the descent.
 */
function descend(top: Splice, layers: Layer[], into?: number): { ranges: Range[]; owner?: number; near?: number } {
  const ranges = [top.range];
  let near: number | undefined;
  let beside: number | undefined;
  for (const { index, lines, change } of layers) {
    const range = required(ranges.at(-1));
    if (!lines || !change.before) return { ranges, owner: beside ?? index, near };
    const next = countWhile(lines.edits, ({ b }) => b.end <= range.start);
    const [above, below] = [lines.edits[next - 1], lines.edits[next]];
    const shift = above ? above.a.end - above.b.end : 0;
    const lower = { start: range.start + shift, end: range.end + shift };
    if ((below && below.b.start < range.end) || joinsLines(lines.a, lower, top.lines))
      return { ranges, owner: beside ?? index, near };
    const gap = Math.min(above ? range.start - above.b.end : CONTEXT, below ? below.b.start - range.end : CONTEXT);
    if (gap === 0 && range.start === range.end && into === undefined) beside ??= index;
    if (gap < CONTEXT) near ??= index;
    ranges.push(lower);
  }
  return { ranges, owner: beside, near };
}

/** Whether a line with no newline would end up before another, as it can under a patch that changes a file's end. */
function joinsLines(file: Lines, { start, end }: Range, lines: readonly Bytes[]): boolean {
  const isOpen = (line: Bytes | undefined): boolean => line !== undefined && !line.endsWith("\n");
  return (lines.length > 0 && start > 0 && isOpen(file.at(start - 1))) || (isOpen(lines.at(-1)) && end < file.length);
}

function applySplices(lines: Lines, splices: readonly Splice[]): Bytes {
  let [text, at] = ["", 0];
  for (const { range, lines: replacement } of splices) {
    text += lines.text(at, range.start) + replacement.join("");
    at = range.end;
  }
  return text + lines.text(at);
}
