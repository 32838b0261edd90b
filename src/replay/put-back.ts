// A merge judges each run of a patch's lines as a whole, and only at its old place. This asks the target's text instead:
// does any passage read as it would without the patch? That sees one line of a run, and code that has moved.

import { type Bytes, withoutSpace } from "../base/bytes.js";
import { addTo, memoize, once } from "../base/collections.js";
import { Lines } from "../base/lines.js";
import { type FileChange, type FileVersion, linesOf } from "../base/version.js";
import type { Surroundings } from "../merge/model.js";
import { otherPlaces } from "../merge/places.js";
import { hasWord, wordsOf } from "../merge/tokens.js";
import type { Range } from "../patch/model.js";
import { lineEdits } from "./changes.js";

/** How many lines on each side of a line help to tell it from its look-alikes. */
const CONTEXT = 2;
/** A passage is the patch's place, and not an idiom, if neither file has one of its ties more often than this. */
const RARE = 3;
/** A search starts from no line that a file has more often, which keeps it linear. */
const MOST_PLACES = 64;

/** One side of an edit with its context, as keys: the lines that have a word, without white space. */
interface Side {
  keys: Bytes[];
  /** The keys that the edit removes or adds. */
  edited: Range;
  /** The line above those, as it is written. It may name the function, which a copy may have under another name. */
  head?: Bytes;
}

type Sides = Record<"old" | "now", Side>;

/** The keys of a file that read as if a part of an edit had not been made. */
interface Passage extends Range {
  /** The old line, or the one after the gap. */
  at: number;
  /** Its lines that also stand in or around the edit in the patched file. */
  ties: Bytes[];
  /** The edit's new lines that it lacks. */
  cut: Bytes[];
}

interface PutBackSearch {
  target: FileVersion | undefined;
  /** The file after the queue's later backports. What one of those puts back is not lost. */
  result: FileVersion;
  /** Where code that left the file may have gone. */
  neighbours(): Promise<Surroundings["others"]>;
}

/** The first place at which upstream has undone a part of a change. `path` is missing for the change's own file. */
export async function findPutBack(
  change: FileChange,
  { target, result, neighbours }: PutBackSearch,
): Promise<{ path?: Bytes; line: number } | undefined> {
  const lines = change.before && change.after?.data !== target?.data ? lineEdits(change) : undefined;
  if (!lines) return undefined;
  const own = target ? listingOf(target) : new Listing(new Lines(""));
  const patched = once(() => new Listing(lines.b));
  const lineIn = (file: Listing, edit: Sides, earlier?: () => Listing): number | undefined => {
    const lacks = (run: Bytes[]): boolean => file.count(run) < (file === own ? patched().count(run) : 1);
    const isPutBack = ({ start, end, ties, cut }: Passage): boolean => {
      const keys = file.keys.slice(start, end);
      return (
        !listingOf(result).has(keys) &&
        !earlier?.().has(keys) &&
        !patched().has(keys) &&
        ties.some((key) => file.count([key]) <= RARE && patched().count([key]) <= RARE) &&
        lacks(nearest(edit.now)) &&
        2 * cut.filter((key) => lacks([key])).length >= cut.length
      );
    };
    for (const passages of [withOldLines, withoutNewLines])
      for (const passage of passages(file, edit)) if (isPutBack(passage)) return file.lines[passage.at];
    return undefined;
  };
  for (const { a, b } of lines.edits) {
    const edit = { old: sideOf(lines.a, a), now: sideOf(lines.b, b) };
    const line = lineIn(own, edit);
    if (line) return { line };
    // Another file has the place only if this one has lost a line around it.
    const { keys, edited } = edit.old;
    const left = nearest(edit.old).filter((key) => own.count([key]) === 0);
    if (![keys[edited.start - 1], keys[edited.end]].some((key) => key && left.includes(key))) continue;
    const others = await neighbours();
    const homes = new Set(left.flatMap((key) => otherPlaces(others).targets.find(key)).map((row) => row.listing.path));
    for (const other of others.filter(({ path }) => homes.has(path))) {
      const { base, upstream } = listingsOf(other);
      const line = lineIn(upstream, edit, base);
      if (line) return { path: other.path, line };
    }
  }
  return undefined;
}

/** Where a line that the edit removes stands again, beside the edit's context or one of its new lines. */
function* withOldLines(file: Listing, { old, now }: Sides): Generator<Passage> {
  const beside = new Set(nearest(now));
  for (let n = old.edited.start; n < old.edited.end; n++) {
    const key = old.keys[n] as Bytes;
    for (const at of beside.has(key) ? [] : file.placesOf(key)) {
      const [previous = "", next = ""] = [file.keys[at - 1], file.keys[at + 1]];
      const [isUnder, isOver] = [beside.has(previous) || file.isRenaming(at - 1, old.head), beside.has(next)];
      if (!isUnder && !isOver) continue;
      const ties = [...(isUnder ? [previous] : []), ...(isOver ? [next] : [])];
      const above = Math.max(file.agreement(at - 1, old.keys, n - 1, -1), Number(isUnder));
      const below = Math.max(file.agreement(at + 1, old.keys, n + 1, 1), Number(isOver));
      yield { start: at - above, end: at + 1 + below, at, ties, cut: [] };
    }
  }
}

/** Where lines that the edit adds are gone, and nothing stands between the lines that stood around them. */
function* withoutNewLines(file: Listing, { old, now }: Sides): Generator<Passage> {
  const { keys, edited, head } = now;
  const growth = keys.length - old.keys.length;
  const passed = new Map<Bytes, number>();
  for (let n = edited.start; n <= edited.end && growth > 0; n++) {
    for (const at of file.placesOf(keys[n] ?? "")) {
      const isUnderHead = n === edited.end && file.isRenaming(at - 1, head);
      const last = isUnderHead ? edited.start - 1 : passed.get(file.keys[at - 1] ?? "");
      if (last === undefined || file.keys[at - 1] === keys[n - 1]) continue;
      // To delete a line that the patch only rewrites puts nothing back.
      if (n - last - 1 > growth) continue;
      const [above, below] = [file.agreement(at - 2, keys, last - 1, -1), file.agreement(at, keys, n, 1)];
      const ties = file.keys.slice(at - 1, isUnderHead ? at : at + 1);
      yield { start: at - 1 - above, end: at + below, at, ties, cut: keys.slice(last + 1, n) };
    }
    if (n > 0) passed.set(keys[n - 1] as Bytes, n - 1);
  }
}

/** The edited keys, and one more on each side. */
function nearest({ keys, edited }: Side): Bytes[] {
  return keys.slice(Math.max(edited.start - 1, 0), edited.end + 1);
}

function sideOf(lines: Lines, { start, end }: Range): Side {
  const context = (from: number, step: number): Bytes[] => {
    const found: Bytes[] = [];
    for (let n = from; n >= 0 && n < lines.length && found.length < CONTEXT; n += step)
      if (hasWord(lines.at(n) as Bytes)) found.push(lines.at(n) as Bytes);
    return found;
  };
  const [above, own] = [context(start - 1, -1).reverse(), lines.slice(start, end).filter(hasWord)];
  return {
    keys: [...above, ...own, ...context(end, 1)].map(withoutSpace),
    edited: { start: above.length, end: above.length + own.length },
    head: above.at(-1),
  };
}

const listingOf = memoize((version: FileVersion) => new Listing(linesOf(version)));
const listingsOf = memoize(({ base, upstream }: Surroundings["others"][number]) => ({
  base: once(() => new Listing(new Lines(base))),
  upstream: new Listing(new Lines(upstream)),
}));

/** A file as keys. */
class Listing {
  readonly keys: Bytes[] = [];
  /** Each key's line, from 1. */
  readonly lines: number[] = [];
  private readonly places = new Map<Bytes, number[]>();
  private readonly unwrapped = once(() => this.keys.join(""));

  constructor(private readonly text: Lines) {
    for (const [n, line] of text.slice().entries()) {
      if (!hasWord(line)) continue;
      const key = withoutSpace(line);
      addTo(this.places, key, this.keys.push(key) - 1);
      this.lines.push(n + 1);
    }
  }

  placesOf(key: Bytes): number[] {
    const places = this.places.get(key) ?? [];
    return places.length > MOST_PLACES ? [] : places;
  }

  count(run: readonly Bytes[]): number {
    const starts = this.places.get(run[0] ?? "") ?? [];
    if (run.length === 1) return starts.length;
    return starts.filter((at) => run.every((key, n) => this.keys[at + n] === key)).length;
  }

  /** However its lines are broken: a formatter that breaks them as they were puts nothing back. */
  has(run: readonly Bytes[]): boolean {
    return this.count(run) > 0 || this.unwrapped().includes(run.join(""));
  }

  /** How many keys in a row agree with some others, upwards or downwards. */
  agreement(at: number, keys: readonly Bytes[], n: number, step: number): number {
    let same = 0;
    while (same < CONTEXT && keys[n + same * step] && keys[n + same * step] === this.keys[at + same * step]) same++;
    return same;
  }

  /** Whether a line that the file lacks stands here, and only here, with one word changed. */
  isRenaming(at: number, line: Bytes | undefined): boolean {
    if (line === undefined || this.count(this.keys.slice(at, at + 1)) !== 1 || this.count([withoutSpace(line)]) > 0)
      return false;
    const [was, is] = [wordsOf(line), wordsOf(this.text.at((this.lines[at] as number) - 1) as Bytes)];
    return was.length > 1 && was.length === is.length && was.filter((word, n) => word !== is[n]).length === 1;
  }
}
