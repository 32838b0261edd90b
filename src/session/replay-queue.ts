import { sure } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { samePlace, withTrueName } from "../manifest/pin.js";
import { patchLocation, type QueueFile } from "../manifest/queue.js";
import { upstreamStatus } from "../patch/describe.js";
import type { Hunk, Patch } from "../patch/model.js";
import { layQueue } from "../replay/apply-queue.js";
import type { Outcome, Step } from "../replay/model.js";
import { carry } from "../replay/rebase-queue.js";
import { patchReport } from "../report/outcomes.js";
import type { PatchReport, TreeReport } from "../report/schema.js";
import type { Item } from "../state/plan.js";
import { Resolutions } from "../state/resolutions.js";
import type { Revision } from "../upstream/source.js";
import { warnOfPatch } from "./patch-warnings.js";
import { pinReport, type Session } from "./session.js";

/** Lays the queue on a revision by its context. */
export async function lay(session: Session, base: Revision, queue?: readonly QueueFile[]): Promise<Outcome[]> {
  const patches = queue ?? (await session.queue());
  for (const { patch, location } of patches) session.upstream.assertVendors(patch, location);
  const outcomes = await layQueue(base.tree, patches, session.manifest.fuzz);
  // Other revisions are tried in the search for a base, and what is guessed there may never be used.
  const isBase = samePlace(base.pin, session.base);
  for (const [index, { patch, location }] of patches.entries()) {
    warnOfPatch(session, location, patch, (isBase && outcomes[index]?.step.hunks) || [], session.hasBase);
  }
  return outcomes;
}

export function isSettled(outcomes: readonly Outcome[]): boolean {
  return outcomes.every((outcome) => !needsPerson(outcome.status));
}

/** The listed patches as a plan that keeps them all. */
export function itemsOf({ manifest }: Session, laid: readonly Outcome[]): Item[] {
  const entries = new Map(manifest.patches.map((entry) => [entry.file, entry]));
  return laid.map(({ step }) => ({ ...step, action: "pick", listed: sure(entries.get(step.file)) }));
}

/** Merges steps from a base onto a target. `apply` and `check` go without memory, so that every machine agrees. */
export function carryOver(
  session: Session,
  steps: readonly Step[],
  base: Revision,
  target: Revision,
  remembers: boolean,
): Promise<Outcome[]> {
  const isBump = base.commit.id !== target.commit.id && session.upstream.hasHistory(base, target);
  return carry(steps, {
    base: base.tree,
    target: target.tree,
    history: isBump ? session.upstream.history(base, target) : undefined,
    targetCommit: isBump ? target.commit : undefined,
    memory: remembers ? new Resolutions(session.project, session.name) : undefined,
  });
}

export interface Judgement {
  base: Revision;
  target: Revision;
  outcomes: Outcome[];
  /** The queue fails where it was written, so the outcomes say nothing about the target. */
  failsAtBase: boolean;
}

/** The queue at the manifest's pin: laid on its base and, if the pin has left that, merged from there. */
export async function judgeAtPin(session: Session, pin?: Revision): Promise<Judgement> {
  const { upstream, manifest } = session;
  const target = pin ?? (await upstream.revision(withTrueName(manifest.pin, session.recordedBase)));
  const isStale = !samePlace(session.base, manifest.pin) && manifest.patches.length > 0;
  const base = isStale ? await upstream.revision(session.base) : target;
  const laid = await lay(session, base);
  const failsAtBase = !isSettled(laid);
  const outcomes =
    failsAtBase || !isStale ? laid : await carryOver(session, itemsOf(session, laid), base, target, false);
  return { base, target, outcomes, failsAtBase };
}

export async function judgementReport(
  session: Session,
  { base, target, outcomes, failsAtBase }: Judgement,
  outcome: TreeReport["outcome"],
): Promise<TreeReport> {
  const elsewhere = samePlace(base.pin, session.manifest.pin)
    ? ""
    : `; if the patches were written on the pin, say so with: patchq refresh ${session.word} --from ${session.manifest.pin.id}`;
  return session.report(outcome, {
    from: pinReport(base),
    to: pinReport(failsAtBase ? base : target),
    patches: await patchReports(session, outcomes),
    next: failsAtBase
      ? `the queue fails where it was written; mend it with: patchq resolve ${session.word}${elsewhere}`
      : undefined,
  });
}

export async function patchReports(session: Session, outcomes: readonly Outcome[]): Promise<PatchReport[]> {
  const { manifest } = session;
  const queue = new Map((await session.queue()).map((queued) => [queued.file, queued]));
  return outcomes.map((outcome) => {
    const { file, listed, action }: Step & Partial<Item> = outcome.step;
    const [origin, joins] = [listed?.file ?? file, action === "fixup"];
    const queued = joins ? undefined : queue.get(origin);

    const borrowed = queue.get(origin)?.entry.from ? true : undefined;
    const inTree = joins && !queue.has(origin) ? true : undefined;
    return patchReport(outcome, {
      location: inTree ? manifest.tree : borrowed ? manifest.file : patchLocation(manifest, joins ? origin : file),
      borrowed,
      inTree,
      upstreamStatus: queued && upstreamStatus(queued.patch.header),
      hunkTexts: queued && hunkTexts(queued.patch),
    });
  });
}

function hunkTexts({ sections }: Patch): string[] {
  const changed = ({ lines }: Hunk): string =>
    lines.map(({ sign, text }) => (sign === " " ? "" : sign + text)).join("");
  return sections.flatMap(({ hunks }) => (hunks.length === 0 ? [""] : hunks.map(changed)));
}
