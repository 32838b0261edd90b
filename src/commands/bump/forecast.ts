import { required } from "../../base/collections.js";
import { needsPerson } from "../../base/status.js";
import type { CommitNode } from "../../cache/history.js";
import type { Pin } from "../../manifest/pin.js";
import { pinName } from "../../manifest/pin.js";
import type { Tree } from "../../objects/tree.js";
import { patchPaths } from "../../patch/apply.js";
import type { PatchResult } from "../../replay/model.js";
import { rememberedHunks } from "../../report/cost.js";
import type { ReleaseReport } from "../../report/schema.js";
import type { Start } from "../../sequencer/model.js";
import { replayPlan, resultsOf } from "../../sequencer/replay-plan.js";
import type { Session } from "../../session/session.js";
import type { Release, Revision } from "../../upstream/source.js";

/** What a rebase would make of every patch, of any variant. A trial does not look for gone names. */
export async function forecast(session: Session, start: Start, isTrial = true): Promise<PatchResult[]> {
  const plan = { ...start.plan, target: start.target.pin };
  return resultsOf(await replayPlan(session, { ...start, plan }, { dryRun: true, isTrial }));
}

/** Tries the releases on the way to the target. The newest goes first, because what is learnt about its history serves the others. */
export async function* tryReleases(
  session: Session,
  start: Start,
  releases: readonly Release[],
): AsyncGenerator<[ReleaseReport, Pin]> {
  const { upstream } = session;
  const fetched = new Set((await upstream.between(start.base, start.target)).map(({ id }) => id));
  const outcomeAt = await trials(session, start);
  for (const release of releases.toReversed()) {
    const pin = await release.pin();
    if (!pin) continue;
    const revision = await (fetched.has(pin.id) ? upstream.ancestor(pin) : upstream.target(pin));
    yield [{ ref: release.name, commit: revision.commit.id, ...(await outcomeAt(revision)) }, pin];
  }
}

/** The newest of `releases` that needs no person. The target is known to need one. */
export async function newestClear(
  session: Session,
  start: Start,
  releases: readonly Release[],
): Promise<{ name: string; pin: Pin } | undefined> {
  const earlier = releases.filter(({ name }) => name !== pinName(start.target.pin));
  for await (const [{ ref, needsPerson }, pin] of tryReleases(session, start, earlier))
    if (!needsPerson) return { name: ref, pin };
  return undefined;
}

/** Tries one target after another. Most leave the queue's files alone, and get the result of the replay before. */
async function trials(session: Session, { plan, base }: Start): Promise<(target: Revision) => Promise<Outcome>> {
  const paths = new Set((await session.wholeQueue()).flatMap(({ patch }) => patchPaths(patch)));
  let last: { tree: Tree; past: string; outcome: Outcome } | undefined;
  return async (target) => {
    const commits = await session.upstream.history(base, target)(paths);
    const past = JSON.stringify([target.tree.id === base.tree.id, commits.map((one) => [one.id, one.mergeMessage])]);
    if (last?.past !== past || !(await last.tree.answersLike(target.tree))) {
      const tree = target.tree.watched();
      last = { tree, past, outcome: outcomeOf(await forecast(session, { plan, base, target: { ...target, tree } })) };
    }
    return last.outcome;
  };
}

/** This many commits below the target are tried one by one. Older ones are bisected. */
const TRIED_IN_TURN = 16;

/**
 * The last commit that needs no person, among the first parents from `target`, which needs one, back to the pin. A later
 * commit can end a conflict, so bisection may stop at an earlier one that is clear and whose successor is not.
 */
export async function lastClearCommit(
  session: Session,
  start: Start,
  ahead: readonly CommitNode[],
): Promise<Pin | undefined> {
  const { target } = start;
  const nodes = new Map(ahead.map((node) => [node.id, node]));
  const parentOf = (id: string): CommitNode | undefined => nodes.get(nodes.get(id)?.parents[0] ?? "");
  // A pin that came in through a merge is not an ancestor of the older first parents.
  const sincePin = new Set([session.manifest.pin.id]);
  for (const { id, parents } of ahead) if (parents.some((parent) => sincePin.has(parent))) sincePin.add(id);
  const line: Pin[] = [];
  for (let node = parentOf(target.commit.id); node && sincePin.has(node.id); node = parentOf(node.id))
    line.push({ ...target.pin, id: node.id });
  const outcomeAt = await trials(session, start);
  let [blocked, clear] = [-1, line.length];
  while (clear - blocked > 1) {
    const at = blocked + 1 < TRIED_IN_TURN ? blocked + 1 : (blocked + clear) >> 1;
    if ((await outcomeAt(await session.upstream.ancestor(required(line[at])))).needsPerson) blocked = at;
    else clear = at;
  }
  return line[clear];
}

type Outcome = Omit<ReleaseReport, "ref" | "commit">;

function outcomeOf(results: readonly PatchResult[]): Outcome {
  return {
    patches: results.map(({ applied, status, sweeps }) => ({
      file: applied.file,
      status,
      newSites: sweeps.reduce((sum, sweep) => sum + sweep.sites.length, 0),
    })),
    remembered: rememberedHunks(results.flatMap(({ hunks }) => hunks)) || undefined,
    needsPerson: needsPersonAt(results),
  };
}

export function needsPersonAt(results: readonly PatchResult[]): boolean {
  return results.some(
    ({ status, sweeps }) => needsPerson(status) || sweeps.some(({ extended, sites }) => !extended && sites.length > 0),
  );
}
