import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import { dropEntry } from "../state/plan.js";

export function drop(options: ChangeOptions & { patches: string[] }): Promise<Report> {
  return reshape("drop", options, async ({ todo, find }) => {
    const dropped = options.patches.map(find);
    return {
      todo: todo.map((entry) => (dropped.includes(entry) ? dropEntry(entry) : entry)),
      subject: dropped.map(({ file }) => file).join(", "),
    };
  });
}
