import type { Bytes } from "../base/bytes.js";
import { toText } from "../base/bytes.js";
import { findPatch } from "../manifest/queue.js";
import type { Patch } from "../patch/model.js";
import { readingOne } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { PatchSummary } from "./list.js";
import { lineCounts, summaryOf } from "./list.js";

export interface ShowOptions extends Options {
  name?: string;
  patch: string;
}

export interface ShownPatch extends PatchSummary {
  tree: string;
  source: Bytes;
  hunks: HunkSummary[];
}

/** A change that has no lines, such as a rename or a binary file, counts as one hunk. */
export interface HunkSummary {
  /** Its place in the patch file, from 1, as `split` takes it. */
  number: number;
  path: string;
  /** The line of the old file at which the patch says that it starts, from 1. */
  line?: number;
  added: number;
  removed: number;
  /** The first changed line that is not blank, with its sign. */
  firstChange?: string;
}

/** One patch, with its bytes. */
export function show(options: ShowOptions): Promise<ShownPatch> {
  return readingOne(options.name, options, async (session) => {
    const queue = await session.wholeQueue();
    const found = findPatch(queue, options.patch, session.name);
    return {
      ...summaryOf(found, queue.indexOf(found)),
      tree: session.name,
      source: found.patch.unpacked ?? found.patch.source,
      hunks: hunkSummaries(found.patch),
    };
  });
}

function hunkSummaries({ sections }: Patch): HunkSummary[] {
  const hunks = sections.flatMap(({ newPath, oldPath, hunks }): Omit<HunkSummary, "number">[] => {
    const path = toText(newPath ?? oldPath ?? "");
    if (hunks.length === 0) return [{ path, added: 0, removed: 0 }];
    return hunks.map((hunk) => {
      const [, sign, text] = /(?:^|\n)([-+])[ \t\r\f\v]*([^ \t\r\n\f\v][^\n]*)/.exec(hunk.body) ?? [];
      return { path, line: hunk.oldStart + 1, ...lineCounts([hunk]), firstChange: text && sign + toText(text).trim() };
    });
  });
  return hunks.map((hunk, index) => ({ number: index + 1, ...hunk }));
}
