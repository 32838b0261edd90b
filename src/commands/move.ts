import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import type { TodoEntry } from "../state/plan.js";
import { indexAt, type Position } from "./position.js";

export interface MoveOptions extends ChangeOptions, Position {
  patch: string;
}

export function move(options: MoveOptions): Promise<Report> {
  return reshape("move", options, async (shaping) => {
    const { todo, find } = shaping;
    const at = indexAt(options, shaping);
    if (at === undefined) throw new PatchqError("usage", "give one of --before, --after, --first and --last");
    const entry = find(options.patch);
    const others = (part: TodoEntry[]): TodoEntry[] => part.filter((other) => other !== entry);
    return {
      todo: [...others(todo.slice(0, at)), entry, ...others(todo.slice(at))],
      subject: entry.file,
    };
  });
}
