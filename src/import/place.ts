import { type Bytes, splitLines } from "../base/bytes.js";
import { addTo } from "../base/collections.js";
import type { Fragment } from "./fragment.js";

/** Somewhere in a file that a fragment could belong. */
export interface Place {
  path: Bytes;
  /** The lines here are the fragment's result: the tree has the change already. */
  there: boolean;
  /** The line of the file for each of the fragment's context and removed lines, from 0. */
  at: number[];
  /** From the first of those lines to the one after the last. For a bare insertion, both are where it goes. */
  start: number;
  end: number;
  /** The lines could as well go on the other side of a blank line. */
  isBlankGuessed?: boolean;
}

/** One fragment's place, or the reason why it has none. */
export type PlaceResult<P extends Place = Place> = { fragment: Fragment } & (
  | { place: P; reason?: undefined }
  | { place?: undefined; reason: string }
);

export const NO_PLACE = "its lines are not in the file";
export const SEVERAL_PLACES = "it fits more than one place equally well";

/** A line that a file holds more often than this is no help in finding a place, and makes the search quadratic. */
export const MAX_OCCURRENCES = 200;

/** The key of every line, in one pass over the file. */
export function keysOf(data: Bytes): Bytes[] {
  return data.replace(/[ \t\r\f\v]+|\xc2\xa0/g, "").split("\n");
}

/** A file's lines, indexed for comparing without white space. */
export class FileLines {
  readonly lines: Bytes[];
  readonly keys: Bytes[];
  /** The numbers of the lines that are not blank. */
  readonly solid: number[] = [];
  /** For each line, and for the end of the file, how many non-blank lines lie above. */
  readonly rank: number[] = [];
  private readonly positions = new Map<Bytes, number[]>();

  constructor(
    readonly path: Bytes,
    data: Bytes,
  ) {
    this.lines = splitLines(data);
    this.keys = keysOf(data).slice(0, this.lines.length);
    for (const [line, key] of this.keys.entries()) {
      this.rank.push(this.solid.length);
      if (key !== "") this.solid.push(line);
      addTo(this.positions, key, line);
    }
    this.rank.push(this.solid.length);
  }

  find(key: Bytes): readonly number[] {
    return this.positions.get(key) ?? [];
  }

  solidKey(rank: number): Bytes {
    return this.keys[this.solid[rank] ?? -1] ?? "";
  }

  /** The index of the key that the file holds least often. */
  rarest(keys: Bytes[]): number {
    let best = 0;
    for (const [index, key] of keys.entries()) {
      if (this.find(key).length < this.find(keys[best] ?? "").length) best = index;
    }
    return best;
  }
}
