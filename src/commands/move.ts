import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { CarryOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import type { Item } from "../state/plan.js";

export interface MoveOptions extends CarryOptions {
  patch: string;
  before?: string;
  after?: string;
  first?: boolean;
  last?: boolean;
}

export function move(options: MoveOptions): Promise<Report> {
  return reshape("move", options, async ({ items, find, placeAfter }) => {
    const { before, after, first, last } = options;
    if ([before, after, first, last].filter((given) => given !== undefined && given !== false).length !== 1) {
      throw new PatchqError("usage", "say where the patch goes, with one of --before, --after, --first and --last");
    }
    const item = find(options.patch);
    const at = first ? 0 : before === undefined ? placeAfter(after) : items.indexOf(find(before));
    const others = (part: Item[]): Item[] => part.filter((other) => other !== item);
    return {
      items: [...others(items.slice(0, at)), item, ...others(items.slice(at))],
      subject: item.file,
      keepsTree: true,
    };
  });
}
