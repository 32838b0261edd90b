import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import type { TodoEntry } from "../state/plan.js";

export interface MoveOptions extends ChangeOptions {
  patch: string;
  before?: string;
  after?: string;
  first?: boolean;
  last?: boolean;
}

export function move(options: MoveOptions): Promise<Report> {
  return reshape("move", options, async ({ todo, find, placeAfter }) => {
    const { before, after, first, last } = options;
    if ([before, after, first, last].filter((given) => given !== undefined && given !== false).length !== 1) {
      throw new PatchqError("usage", "give exactly one of --before, --after, --first and --last");
    }
    const entry = find(options.patch);
    const at = first ? 0 : before === undefined ? placeAfter(after) : todo.indexOf(find(before));
    const others = (part: TodoEntry[]): TodoEntry[] => part.filter((other) => other !== entry);
    return {
      todo: [...others(todo.slice(0, at)), entry, ...others(todo.slice(at))],
      subject: entry.file,
      keepsTree: true,
    };
  });
}
