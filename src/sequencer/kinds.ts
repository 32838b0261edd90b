import { required } from "../base/collections.js";
import { type Pin, samePlace } from "../manifest/pin.js";
import { onDisk } from "../manifest/queue-source.js";
import type { MergePromise } from "../promise/merge.js";
import { changedInput } from "../queue/inputs.js";
import { rebaseOnto } from "../queue/rebase-onto.js";
import { applyQueueAt, todoOf } from "../queue/replay-queue.js";
import { combine, inverse, writesOf } from "../replay/files.js";
import type { HunkResult, PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import type { LogEntry } from "../state/log.js";
import type { Pause } from "../state/pause.js";
import { firstPass, type Plan } from "../state/plan.js";
import type { StartingPoint } from "../state/snapshot.js";
import { revisionName } from "../upstream/upstream.js";
import { absorbFixups } from "./fixups.js";
import { finishMerge, refuseMergeCommit, releaseVendoredFiles } from "./merge-result.js";
import { fixupsFromTrees } from "./merge-trees.js";
import type { Picked, Start } from "./model.js";

type FirstPass<P> = Picked & { plan: P };

/** All in which one kind of plan differs from the others. */
interface Kind<P> {
  /** The first pass. `isSettled` tells whether results need nobody. */
  replay(session: Session, start: Start<P>, isSettled: (results: PatchResult[]) => boolean): Promise<FirstPass<P>>;
  /** The queue fails at its base. So other variants are left alone, and proposals are made only at a pause. */
  isFailing?: boolean;
  /** A patch may use a name that the target has lost. */
  findsGoneNames: boolean;
  /** Says why `--commit` cannot be given. */
  refuseCommit?(): never;
  /** What conflict markers call the base and upstream, at one entry. */
  labels(start: Start, index: number): [base: string, upstream: string];
  /** The pin that references may name now, and the one that they and the manifest get. */
  pins(session: Session, plan: P): [Pin, Pin];
  /** What the result is held to besides the audit: the old result with the `asked` changes, or a merge's promise. */
  promised(plan: P): { asked?: Plan["todo"]; merged?: MergePromise };
  /** The plan as it can be replayed, after edits from a pause were added. */
  withEdits?(session: Session, plan: P): Promise<P>;
  /** What follows a pause. */
  paused?(session: Session): Promise<void>;
  /** What an abort goes back to, whether the queue is still the one of that tree, and what the report then says. */
  aborted(session: Session, plan: P, pause: Pause): { origin: StartingPoint; isAsFound: boolean; next?: string };
  log(start: Start<P>): Pick<LogEntry, "summary" | "merged">;
  /** What follows the write, and what the report then says. */
  finish?(session: Session, plan: P, written: readonly FileWrite[]): Promise<Partial<TreeReport>>;
}

const AS_KNOWN = "as the patch knew it";

const rebase = {
  async replay<P extends Plan>(session: Session, { plan, base, target }: Start<P>): Promise<FirstPass<P>> {
    const todo = firstPass(plan);
    const results = await rebaseOnto(session, todo, base, target, true);
    return { plan, todo, results: samePlace(base.pin, target.pin) ? results.map(atSamePin) : results };
  },
  findsGoneNames: true,
  labels({ base, target }, index): [string, string] {
    if (base.root !== target.root) return [revisionName(base), revisionName(target)];
    return [AS_KNOWN, `${revisionName(target)}${index > 0 ? " and the earlier patches" : ""}`];
  },
  pins: (_, { base, target }): [Pin, Pin] => [base, target],
  promised: ({ base, target, todo }) => (samePlace(base, target) ? { asked: todo } : {}),
  aborted: ({ source }, _, { origin, inputs }) => ({
    origin,
    isAsFound: !!origin.position && !changedInput(source, inputs),
  }),
  log: ({ plan, base, target }) => ({
    summary: samePlace(base.pin, target.pin)
      ? subjectOf(plan)
      : `${plan.command} from ${revisionName(base)} to ${revisionName(target)}`,
  }),
} satisfies Kind<Plan>;

const KINDS: { [K in Plan["kind"]]: Kind<Plan & { kind: K }> } = {
  rebase,
  repair: {
    ...rebase,
    replay: async (session, { plan }) => ({ plan, ...(await repaired(session, plan)) }),
    isFailing: true,
    findsGoneNames: false,
    labels: (start, index) => ["expected", rebase.labels(start, index)[1]],
    // A repair happens on the base, and must not take an edited pin back there.
    pins: ({ manifest }) => [manifest.pin, manifest.pin],
    promised: () => ({}),
    withEdits: foldIntoRepair,
    finish: async ({ manifest, word }, { base }) =>
      samePlace(base, manifest.pin)
        ? {}
        : { next: `rebase the repaired queue to the pin with: patchq refresh ${word}` },
  },
  merge: {
    ...rebase,
    async replay(session, start, isSettled) {
      const first = await rebase.replay(session, start);
      if (start.plan.trees.length === 0 || !isSettled(first.results)) return first;
      const fixups = await fixupsFromTrees(session, start, first);
      const plan = { ...start.plan, trees: [], todo: [...start.plan.todo, ...fixups] };
      return fixups.length > 0 ? rebase.replay(session, { ...start, plan }) : { ...first, plan };
    },
    findsGoneNames: false,
    refuseCommit: refuseMergeCommit,
    labels: () => [AS_KNOWN, "the queue as merged so far"],
    log: ({ plan }) => ({ summary: subjectOf(plan), merged: plan.merged }),
    promised: ({ promise }) => ({ merged: promise }),
    paused: releaseVendoredFiles,
    aborted({ project, workingCopy, word }, { replaces }, { origin }) {
      const isAsFound = !changedInput(onDisk(project), replaces);
      // Git's merge wrote to the vendored files. Once git has given that up, its markers must not come back.
      const found = isAsFound || workingCopy.isQueueOfCommits ? undefined : origin.position;
      const next = `${isAsFound ? "" : "if git's merge goes on, "}the queues are still to be merged: patchq merge ${word}`;
      return { origin: found ? { ...origin, position: { ...found, content: found.head } } : origin, isAsFound, next };
    },
    finish: finishMerge,
  },
};

export function kindOf(plan: Plan): Kind<Plan> {
  return KINDS[plan.kind];
}

function subjectOf({ command, subject }: Plan): string {
  return subject ? `${command} ${subject}` : command;
}

/** While the pin stays, a change that is there already is not one that upstream took. */
function atSamePin(result: PatchResult): PatchResult {
  const hunks = result.hunks.map(
    (hunk): HunkResult => (hunk.status === "upstreamed" ? { ...hunk, status: "merged", method: "redundant" } : hunk),
  );
  return { ...result, hunks, status: result.status === "upstreamed" ? "merged" : result.status };
}

async function repaired(session: Session, { base, todo, variants }: Plan): Promise<Picked> {
  const atBase = await applyQueueAt(session, await session.upstream.revision(base), variants, todo);
  return { todo: todoOf(session, atBase), results: atBase.results };
}

/** A repair applies the patch files again and cannot hold a fixup, so edits become part of each patch's resolution. */
async function foldIntoRepair<P extends Plan>(session: Session, plan: P): Promise<P> {
  const edits = plan.todo.at(-1);
  if (edits?.action !== "fixup") return plan;
  const { todo, results } = await repaired(session, plan);
  const edited = { ...required(results[0]), changes: edits.changes };
  const members = absorbFixups(session, plan, { todo: [...todo, edits], results: [...results, edited] });
  const folded = members.map(({ changes, result }, index) => {
    const entry = required(plan.todo[index]);
    if (combine([inverse(result.changes), changes]).length === 0) return entry;
    return { ...entry, resolution: { kind: "files", writes: writesOf(changes) } };
  });
  return { ...plan, todo: folded };
}
