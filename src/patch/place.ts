import type { Lines } from "../base/lines.js";
import { signsOf } from "./hunk-body.js";
import { type Image, imageOf, withCrlf, withoutContext } from "./image.js";
import type { Hunk, Range, Section } from "./model.js";
import { LineSearch } from "./search.js";

/** A hunk's place in a file. `image` is what matched there: it lacks any context that fuzz ignored. */
export interface Placed {
  kind: "placed";
  hunk: Hunk;
  image: Image;
  start: number;
  fuzz: number;
  /** `git apply` and GNU `patch` both accept the hunk here, with exact context. */
  portable: boolean;
  /** `image` has the file's white space, which differs from the hunk's. */
  ignoresSpace?: boolean;
  /** The hunk adds indented lines, and its other lines are indented in another way than the file's. */
  isMisaligned?: boolean;
}

export interface Unplaced {
  kind: "mismatch" | "ambiguous";
  hunk: Hunk;
  image: Image;
  /** The nearest of the places that are equally good. */
  start?: number;
}

const [CONTEXT, CHANGED] = [1, 2];
/** How many passes over the file may go to matches that other hunks have taken. */
const SEARCH_PASSES = 64;

/** Places a section's hunks in one file. All positions are in the file as it was before any of them. */
export class Placer {
  readonly search: LineSearch;
  /** Line n is at 2n + 1 and the gap before it at 2n, so that an insertion takes up room too. */
  private readonly taken: Uint8Array;
  private budget: number;

  constructor(private readonly lines: Lines) {
    this.search = new LineSearch(lines);
    this.taken = new Uint8Array(2 * lines.length + 1);
    this.budget = SEARCH_PASSES * lines.length + 1_000_000;
  }

  /** Exact matches are placed first, so that fuzz never takes the place of one. */
  placeAll(section: Section, fuzz: number): (Placed | Unplaced)[] {
    const exact = section.hunks.map((hunk) => this.tryEndings(section, hunk, (image) => this.placeExact(hunk, image)));
    const hasMoved = exact.some((result) => result.kind === "placed" && result.start !== result.hunk.oldStart);
    return exact.map((result) => {
      // A hunk that expects no lines has only its number to go by, and its neighbours show the numbers to be stale.
      if (hasMoved && result.kind === "placed" && result.image.before.length === 0)
        return { ...result, kind: "ambiguous" };
      let best = result;
      for (let level = 1; level <= fuzz && best.kind === "mismatch"; level++) {
        best = this.tryEndings(section, result.hunk, (image) => this.placeFuzzy(result.hunk, image, level));
      }
      return best;
    });
  }

  /** A section that was saved with CRLF may be meant for either ending. The file's own is tried first. */
  private tryEndings(section: Section, hunk: Hunk, place: (image: Image) => Placed | Unplaced): Placed | Unplaced {
    const image = this.withFileEnd(imageOf(hunk));
    if (!section.crlf) return this.take(place(image));
    const nearby = this.lines.at(Math.max(Math.min(hunk.oldStart, this.lines.length - 2), 0));
    const [likely, other] = nearby?.endsWith("\r\n") ? [withCrlf(image), image] : [image, withCrlf(image)];
    const first = place(likely);
    const second = first.kind === "mismatch" ? place(other) : first;
    return this.take(second.kind === "mismatch" ? first : second);
  }

  /** Git lets a last context line that is said to have no newline match one that has, and then takes the newline off. */
  private withFileEnd(image: Image): Image {
    const [expected = "", actual] = [image.before.at(-1), this.lines.at(-1)];
    if (image.trailing === 0 || expected.endsWith("\n")) return image;
    if (actual !== `${expected}\n` && actual !== `${expected}\r\n`) return image;
    return { ...image, before: image.before.with(-1, actual), trailing: 0 };
  }

  private placeExact(hunk: Hunk, image: Image): Placed | Unplaced {
    const { leading, trailing, before } = image;
    const end = this.lines.length - before.length;
    const placed = (start: number, portable: boolean): Placed => ({
      kind: "placed",
      hunk,
      image,
      start,
      fuzz: 0,
      portable: portable && (trailing > 0 || !signsOf(hunk).endsWith(" ")),
    });
    const fits = (start: number, over: number): boolean =>
      this.search.matchesAt(before, start) && this.isFree(image, start, over);

    // With no context at all (diff -U0), the line number is the only evidence.
    if (leading === 0 && trailing === 0) {
      if (fits(hunk.oldStart, CONTEXT)) return placed(hunk.oldStart, before.length === this.lines.length);
      return before.length === 0 ? { kind: "mismatch", hunk, image } : this.placeUnique(hunk, image, image, 0);
    }
    // Git anchors a hunk to the start if it is said to be there, and to the end if no context follows it.
    const [atStart, atEnd] = [hunk.oldStart === 0, trailing === 0];
    if (atStart || atEnd) {
      const start = atEnd ? end : 0;
      if ((!atStart || start === 0) && fits(start, CONTEXT)) return placed(start, trailing >= leading || start === end);
      // GNU patch does not anchor it there unless the context is shorter on that side.
      if (leading < trailing) return { kind: "mismatch", hunk, image };
      if (atEnd) return fits(end, CONTEXT) ? placed(end, false) : { kind: "mismatch", hunk, image };
      return this.placeUnique(hunk, image, image, 0);
    }
    const [start] = this.freePlaces(image, hunk.oldStart, 0, 1);
    if (start !== undefined) return placed(start, trailing >= leading || start === end);
    // Hunks that were split by hand share context, which GNU patch allows and git does not.
    return this.placeUnique(hunk, image, image, 0);
  }

  private placeFuzzy(hunk: Hunk, image: Image, level: number): Placed | Unplaced {
    // As in GNU patch, the side with more context loses lines first. Trimmed lines were guessed, so they must match.
    const most = Math.max(image.leading, image.trailing);
    const top = Math.max(level - (most - image.leading), 0);
    const bottom = hunk.trimmed > 0 ? 0 : Math.max(level - (most - image.trailing), 0);
    const loose = withoutContext(image, top, bottom);
    const mismatch: Unplaced = { kind: "mismatch", hunk, image };
    if (loose.before.length === 0) return mismatch;
    const result = this.placeUnique(hunk, image, loose, level);
    if (result.kind !== "placed") return result;
    // Loose context also fits beside lines that are already there, and would add them a second time.
    const { after } = loose;
    const isThere = [result.start, result.start + loose.before.length - after.length].some(
      (start) => after.length > loose.before.length && this.search.matchesAt(after, start),
    );
    return isThere ? mismatch : result;
  }

  private placeUnique(hunk: Hunk, whole: Image, image: Image, fuzz: number): Placed | Unplaced {
    const skipped = whole.leading - image.leading;
    const [start, other] = this.freePlaces(image, hunk.oldStart + skipped, CONTEXT, 2);
    if (other !== undefined || this.budget < 0) {
      return { kind: "ambiguous", hunk, image: whole, start: Math.max((start ?? hunk.oldStart) - skipped, 0) };
    }
    if (start === undefined) return { kind: "mismatch", hunk, image: whole };
    return { kind: "placed", hunk, image, start, fuzz, portable: false };
  }

  private freePlaces(image: Image, near: number, over: number, wanted: number): number[] {
    const starts: number[] = [];
    for (const start of this.search.find(image.before, near)) {
      if (this.isFree(image, start, over)) starts.push(start);
      else this.budget -= image.before.length;
      if (starts.length === wanted || this.budget < 0) break;
    }
    return starts;
  }

  /** Whether the hunk can go at `start`, overlapping other hunks no more than `over` allows. */
  private isFree(image: Image, start: number, over: number): boolean {
    const end = start + image.before.length;
    // Lines must never be joined: only a file's last line may lack its newline.
    if (image.after.at(-1)?.endsWith("\n") === false && end < this.lines.length) return false;
    if (start > 0 && this.lines.at(start - 1)?.endsWith("\n") === false) return false;
    const [all, core] = [cells({ start, end }), cells(coreOf(image, start))];
    for (let cell = Math.min(all.start, core.start); cell < Math.max(all.end, core.end); cell++) {
      if ((this.taken[cell] ?? 0) > over) return false;
    }
    return true;
  }

  private take(result: Placed | Unplaced): Placed | Unplaced {
    if (result.kind !== "placed") return result;
    const { image, start } = result;
    const [all, core] = [cells({ start, end: start + image.before.length }), cells(coreOf(image, start))];
    this.taken.fill(CONTEXT, all.start, all.end).fill(CHANGED, core.start, core.end);
    return result;
  }
}

export function coreOf(image: Image, start: number): Range {
  return { start: start + image.leading, end: start + image.before.length - image.trailing };
}

function cells({ start, end }: Range): Range {
  return start === end ? { start: 2 * start, end: 2 * start + 1 } : { start: 2 * start + 1, end: 2 * end };
}

/** Whether git and GNU patch, which start their searches at different lines, are both sure to choose these places. */
export function isUnambiguous(search: LineSearch, places: readonly Placed[]): boolean {
  let [growth, offset] = [0, 0];
  return places.every(({ hunk, image, start }) => {
    const guesses = [hunk.newStart - growth, hunk.oldStart + offset];
    growth += image.after.length - image.before.length;
    offset = start - hunk.oldStart;
    if (guesses.every((guess) => guess === start)) return true;
    if (offset === 0) return guesses.every((guess) => search.find(image.before, guess).next().value === start);
    return search.isOnlyAt(image.before, start);
  });
}
