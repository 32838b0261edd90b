import type { Report } from "../report/schema.js";
import type { CarryOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import { dropEntry } from "../state/plan.js";

export function drop(options: CarryOptions & { patches: string[] }): Promise<Report> {
  return reshape("drop", options, async ({ items, find }) => {
    const dropped = options.patches.map(find);
    return {
      items: items.map((item) => (dropped.includes(item) ? dropEntry(item) : item)),
      subject: dropped.map(({ file }) => file).join(", "),
    };
  });
}
