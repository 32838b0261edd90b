import { sure } from "../base/collections.js";
import { findPatch } from "../manifest/queue.js";
import { NOBODY } from "../patch/describe.js";
import { redescribe } from "../patch/header.js";
import type { Report, TreeReport } from "../report/schema.js";
import { credited, Namer, splitMessage } from "../session/naming.js";
import { isSettled, itemsOf, judgementReport, lay } from "../session/replay-queue.js";
import type { Session } from "../session/session.js";
import { requireFresh } from "../session/staleness.js";
import type { Item, Plan } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import type { CarryOptions } from "./change-queue.js";
import { carrying, cleanStart, planFor, runFor } from "./change-queue.js";
import { acceptRepairs } from "./resume.js";
import { runPlan } from "./run-plan.js";

export interface Shaping {
  session: Session;
  base: Revision;
  items: Item[];
  namer: Namer;
  find(patch: string): Item;
  /** The index just after a patch; with none named, the end. */
  placeAfter(patch: string | undefined): number;
}

type Shape = Pick<Plan, "items" | "subject" | "extras" | "keepsTree">;

/** Changes the list of patches at an unchanged pin. `change` may instead give a report, and then nothing is written. */
export function reshape(
  command: string,
  options: CarryOptions,
  change: (shaping: Shaping) => Promise<Shape | TreeReport>,
): Promise<Report> {
  return carrying(command, options, async (session) => {
    const { manifest } = session;
    requireFresh(session);
    const base = await session.upstream.revision(manifest.pin);
    const laid = await lay(session, base);
    const items = itemsOf(session, laid);
    const namer = Namer.of(session);
    // Dropping is a way to mend a queue, so it need not apply beforehand.
    if (!isSettled(laid) && command !== "drop")
      return judgementReport(session, { base, target: base, outcomes: laid, failsAtBase: true }, "failed");
    const find = (patch: string): Item => findPatch(items, patch, session.name);
    const placeAfter = (patch?: string): number =>
      patch === undefined ? items.length : items.indexOf(find(patch)) + 1;
    const shape = await change({ session, base, items, namer, find, placeAfter });
    if ("outcome" in shape) return shape;
    const plan = planFor(command, options, {
      base: base.pin,
      target: base.pin,
      isRepair: !isSettled(laid),
      ...shape,
    });
    const start = options.dryRun ? undefined : cleanStart(session, options, `apply ${session.word}`);
    return acceptRepairs(session, plan, await runPlan(session, plan, runFor(options, start)), options.force);
  });
}

export async function reword(session: Session, item: Item, message: string | undefined): Promise<void> {
  if (message === undefined) return;
  const description = { ...item.description, ...splitMessage(message) };
  const header = (await session.queue()).find(({ file }) => file === item.listed?.file)?.patch.header ?? "";
  // A header that can do without an author stays without: the patch may be someone else's.
  const needsAuthor = redescribe(header, description).includes(`<${NOBODY.email}>`);
  item.description = needsAuthor ? sure((await credited(session.project, [description]))[0]) : description;
  item.isReworded = true;
}
