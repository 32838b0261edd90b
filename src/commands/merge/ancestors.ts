import { PatchqError } from "../../base/error.js";
import { shellWord, shortId } from "../../base/text.js";
import { openAtRevision, type QueueAtRevision } from "../../queue/at-revision.js";
import { planFor } from "../../sequencer/change-queue.js";
import { checkReplay, failureOf } from "../../sequencer/check-replay.js";
import { compose } from "../../sequencer/compose.js";
import { replayPlan } from "../../sequencer/replay-plan.js";
import { Session } from "../../session/session.js";
import { NoResolutions } from "../../state/resolutions.js";
import { Disk } from "./disk.js";
import { mergedFiles } from "./files.js";
import { type Merging, mergePlan } from "./plan.js";
import { mergeQueues } from "./queues.js";
import { mergedPin, requirePreference, sidesOf } from "./sides.js";

export interface Ancestor extends QueueAtRevision {
  /** No commit has this queue. It is the merge of several, of which `commit` is the first. */
  isVirtual?: boolean;
}

/**
 * The queue that both sides started from. After a criss-cross there are several, and each lacks something that both
 * sides had. So they are merged first, in memory, as git does.
 */
export async function ancestorOf(merging: Merging, name: string, commits: string[]): Promise<Ancestor | undefined> {
  const opened = await Promise.all(commits.map((commit) => openAtRevision(merging.project, name, commit, merging)));
  const [first, second, third] = opened
    .filter((queue) => queue !== undefined)
    .filter((queue, index, all) => all.findIndex((other) => isSameQueue(queue, other)) === index);
  if (!first || !second) return first;
  const merged = third ? undefined : await mergedInMemory(merging, name, first, second).catch(unlessAmbiguous);
  if (merged) return merged;
  const message = `nothing was written, because the two commits have several common ancestors, whose queues conflict: ${commits.map(shortId).join(", ")}`;
  const hint = `give up git's merge, and merge those commits on a branch of their own\nthen start again, and name that branch: patchq merge ${shellWord(name)} --ancestor BRANCH`;
  throw new PatchqError("merge-ambiguous", message, { hint });
}

export function isSameQueue(a?: QueueAtRevision, b?: QueueAtRevision): boolean {
  if (!a || !b) return a === b;
  const references = [a, b].flatMap(({ session }) => session.manifest.references?.map(({ file }) => file) ?? []);
  const files = [...a.queue.files.keys(), ...b.queue.files.keys(), ...references];
  return files.every((file) => a.session.source.files.get(file) === b.session.source.files.get(file));
}

async function mergedInMemory(
  merging: Merging,
  name: string,
  current: QueueAtRevision,
  incoming: QueueAtRevision,
): Promise<Ancestor | undefined> {
  const { project, history, commits } = merging;
  const ancestor = await ancestorOf(merging, name, await history.mergeBases(current.commit, incoming.commit));
  if (!ancestor) return undefined;
  const sides = await sidesOf({ ancestor, current, incoming });
  const pin = await mergedPin(sides);
  const target = await current.session.upstream.target(pin);
  const queue = await mergeQueues(sides, target);
  requirePreference(sides);
  const { files } = await mergedFiles({ sides, queue, pin, disk: new Disk(undefined, history, commits) });
  const options = { ...merging.options, variant: [], resolver: undefined };
  // An answer that this clone remembers is one side's. In the ancestor, it would let the other side's win unasked.
  const resolutions = new NoResolutions(project, name);
  const session = (await Session.open(project, name, options, [], files)).with({ resolutions });
  const { fields, kind } = await mergePlan(sides, queue, target);
  const plan = planFor(session, "merge", {}, fields, kind);
  const replay = await replayPlan(session, { plan, base: queue.other.base, target }, { dryRun: true });
  if (await failureOf(session, replay)) return undefined;
  await checkReplay(session, replay);
  const merged = await Session.open(project, name, options, [], (await compose(session, replay)).after);
  return { commit: current.commit, session: merged, queue: await merged.readQueue(), isVirtual: true };
}

function unlessAmbiguous(thrown: unknown): undefined {
  const codes = ["merge-ambiguous", "audit-failed", "variant-conflict", "edit-unowned"];
  if (thrown instanceof PatchqError && codes.includes(thrown.code)) return undefined;
  throw thrown;
}
