import { isDeepStrictEqual } from "node:util";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import {
  declaredSweeps,
  readSweep,
  sweepHeaders,
  withoutSweepHeaders,
  withSweepHeaders,
} from "../merge/sweep-header.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape, reword } from "../sequencer/reshape.js";
import type { TodoEntry } from "../state/plan.js";

export interface SquashOptions extends ChangeOptions {
  patches: string[];
  message?: string;
}

/** Squashes patches into the first one named. One patch alone is squashed into the patch before it. */
export function squash(options: SquashOptions): Promise<Report> {
  return reshape("squash", options, async ({ todo, find, session }) => {
    const named = [...new Set(options.patches.map(find))];
    const members = options.patches.length === 1 ? [todo[todo.indexOf(required(named[0])) - 1], ...named] : named;
    const [kept] = members;
    if (!kept || members.length < 2)
      throw new PatchqError("usage", "name two patches, or one that has a patch before it");
    if (new Set(members.map((member) => member?.listed?.when?.toSorted().join())).size > 1)
      throw new PatchqError("usage", "these patches belong to different variants", {
        hint: "give them the same `when` first",
      });
    const inOrder = todo.filter((entry) => members.includes(entry));
    const first = required(inOrder[0]);
    const otherMessages = inOrder
      .filter((entry) => entry !== kept)
      .flatMap(({ description }) => [description.subject, description.body]);
    const message = [kept.description.subject, kept.description.body, ...otherMessages].filter(Boolean).join("\n\n");
    // The kept patch starts empty, at the earliest place. Every change is then a fixup of it, in queue order.
    const target: TodoEntry = { ...kept, changes: [], hunks: [], was: kept.changes };
    await reword(session, target, options.message ?? (otherMessages.some(Boolean) ? message : undefined));
    keepSweeps(target, inOrder, options.message !== undefined);
    const fixups = inOrder.map((entry): TodoEntry => ({ ...entry, action: "fixup", into: kept.file }));
    return {
      todo: todo.flatMap((entry) => (entry === first ? [target, ...fixups] : members.includes(entry) ? [] : [entry])),
      subject: `${inOrder.flatMap((entry) => (entry === kept ? [] : entry.file)).join(", ")} into ${kept.file}`,
    };
  });
}

/** The patches' sweeps stay declared, in the order in which they were made, unless a new message declares its own. */
function keepSweeps(target: TodoEntry, inOrder: readonly TodoEntry[], isNewMessage: boolean): void {
  const headers = inOrder.flatMap(({ description }) => sweepHeaders(description).filter(readSweep));
  const own = declaredSweeps(target.description);
  if (isNewMessage ? own.length > 0 : isDeepStrictEqual(own, headers.map(readSweep))) return;
  if (headers.length === 0) return;
  const plain = withoutSweepHeaders(target.description, () => true);
  Object.assign(target, { description: withSweepHeaders(plain, headers), isReworded: true });
}
