import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { Report } from "../report/schema.js";
import type { CarryOptions } from "../sequencer/change-queue.js";
import { reshape, reword } from "../sequencer/reshape.js";
import type { Item } from "../state/plan.js";

/** Folds patches into the first one named. One patch alone is folded into the patch before it. */
export function squash(options: CarryOptions & { patches: string[]; message?: string }): Promise<Report> {
  return reshape("squash", options, async ({ items, find, session }) => {
    const named = [...new Set(options.patches.map(find))];
    const members = options.patches.length === 1 ? [items[items.indexOf(sure(named[0])) - 1], ...named] : named;
    const [kept] = members;
    if (!kept || members.length < 2)
      throw new PatchqError("usage", "name two patches, or one that has a patch before it");
    const inOrder = items.filter((item) => members.includes(item));
    const first = sure(inOrder[0]);
    const said = inOrder
      .filter((item) => item !== kept)
      .flatMap(({ description }) => [description.subject, description.body]);
    const message = [kept.description.subject, kept.description.body, ...said].filter(Boolean).join("\n\n");
    // The patch that stays takes the earliest place, empty at first, so that the changes join it in their order.
    const host: Item = { ...kept, changes: [], hunks: [], was: kept.changes };
    await reword(session, host, options.message ?? (said.some(Boolean) ? message : undefined));
    const folded = inOrder.map((item): Item => ({ ...item, action: "fixup", into: kept.file }));
    return {
      items: items.flatMap((item) => (item === first ? [host, ...folded] : members.includes(item) ? [] : [item])),
      subject: `${inOrder.flatMap((item) => (item === kept ? [] : item.file)).join(", ")} into ${kept.file}`,
      keepsTree: true,
    };
  });
}
