import { required } from "../base/collections.js";
import { credited, Namer, splitMessage } from "../manifest/names/naming.js";
import { findActivePatch } from "../manifest/queue.js";
import { NOBODY } from "../patch/describe.js";
import { redescribe } from "../patch/header.js";
import { queueReport } from "../queue/queue-report.js";
import { applyQueueAt, todoOf } from "../queue/replay-queue.js";
import { requireFresh, requireTrueName } from "../queue/staleness.js";
import type { Report, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { Plan, TodoEntry } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import { type ChangeOptions, changeQueue, cleanRun, planFor } from "./change-queue.js";
import { acceptRepairs } from "./resume.js";
import { runPlan } from "./run-plan.js";

export interface Shaping {
  session: Session;
  base: Revision;
  todo: TodoEntry[];
  namer: Namer;
  find(patch: string): TodoEntry;
  /** The index just after a patch; with none named, the end. */
  placeAfter(patch: string | undefined): number;
}

type Shape = Pick<Plan, "todo" | "subject" | "extras" | "when">;

/** Changes the list of patches at an unchanged pin. `change` may instead give a report, and then nothing is written. */
export function reshape(
  command: string,
  options: ChangeOptions,
  change: (shaping: Shaping) => Promise<Shape | TreeReport>,
): Promise<Report> {
  return changeQueue(command, options, async (session) => {
    const { manifest } = session;
    requireFresh(session);
    await requireTrueName(session);
    const base = await session.upstream.revision(manifest.pin);
    const atBase = await applyQueueAt(session, base);
    const todo = todoOf(session, atBase);
    const namer = Namer.of(session);
    // Dropping is a way to repair a queue, so it need not apply beforehand.
    if (atBase.failsAtBase && command !== "drop") return queueReport(session, atBase, "failed");
    const find = (patch: string): TodoEntry => findActivePatch(session.manifest, session.variants, todo, patch);
    const placeAfter = (patch?: string): number => (patch === undefined ? todo.length : todo.indexOf(find(patch)) + 1);
    const shape = await change({ session, base, todo, namer, find, placeAfter });
    if ("outcome" in shape) return shape;
    const kind = atBase.failsAtBase ? "repair" : "rebase";
    const when = options.variant?.length ? [...options.variant] : undefined;
    const plan = planFor(session, command, options, { base: base.pin, target: base.pin, when, ...shape }, { kind });
    const report = await runPlan(session, plan, cleanRun(session, options, `apply ${session.word}`));
    return acceptRepairs(session, plan, report, options.force);
  });
}

export async function reword(session: Session, entry: TodoEntry, message: string | undefined): Promise<void> {
  if (message === undefined) return;
  const description = { ...entry.description, ...splitMessage(message) };
  const header = (await session.listed()).get(entry.listed?.file ?? "")?.patch.header ?? "";
  // A header that can do without an author stays without: the patch may be someone else's.
  const needsAuthor = redescribe(header, description).includes(`<${NOBODY.email}>`);
  entry.description = needsAuthor ? required((await credited(session.project, [description]))[0]) : description;
  entry.isReworded = true;
}
