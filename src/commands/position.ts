import { PatchqError } from "../base/error.js";
import type { Shaping } from "../sequencer/reshape.js";

/** A place in the queue. At most one of these may be given. */
export interface Position {
  before?: string;
  after?: string;
  first?: boolean;
  last?: boolean;
}

/** The index in the todo list that a position names. Nothing if none is given. */
export function indexAt({ before, after, first, last }: Position, { placeAfter }: Shaping): number | undefined {
  const given = [before, after, first, last].filter((value) => value !== undefined && value !== false);
  if (given.length > 1) throw new PatchqError("usage", "give only one of --before, --after, --first and --last");
  if (given.length === 0) return undefined;
  return first ? 0 : before === undefined ? placeAfter(after) : placeAfter(before) - 1;
}
