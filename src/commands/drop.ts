import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import { dropEntry } from "../state/plan.js";

export interface DropOptions extends ChangeOptions {
  patches: string[];
}

export function drop(options: DropOptions): Promise<Report> {
  return reshape("drop", options, async ({ todo, find }) => {
    const dropped = options.patches.map(find);
    return {
      todo: todo.map((entry) => (dropped.includes(entry) ? dropEntry(entry) : entry)),
      subject: dropped.map(({ file }) => file).join(", "),
    };
  });
}
