import { getOrCreate } from "../base/collections.js";
import type { FileVersion } from "../base/version.js";
import type { TreeEntry, UpstreamCommit } from "../objects/model.js";
import type { ChangeProbe } from "./change-probe.js";
import type { Files } from "./files.js";
import type { Timeline, Touch } from "./timeline.js";

/** One file's change, and the commit in which upstream made it. */
export interface Taking {
  touch: Touch;
  probe: ChangeProbe;
}

/** How a change left upstream again. With no `revert`, it was lost in a merge. */
export interface Undoing {
  revert?: UpstreamCommit;
}

/** What became of one file's change after upstream made it. */
interface Sequel {
  /** All of it was taken out, perhaps among other edits. */
  whole?: Undoing;
  /** Some of it was taken out, by a merge or by a commit that did nothing else to the file. */
  part?: Undoing;
}

/**
 * Whether upstream took a change out again, even if it has edited those lines since. `commits` are all that touch
 * the change's files, oldest first.
 */
export async function findRevert(
  takings: readonly Taking[],
  commits: readonly UpstreamCommit[],
  timeline: Timeline,
  target: Files,
): Promise<Undoing | undefined> {
  const atTarget = ({ touch }: Taking): FileVersion | undefined => target.upstream(timeline.finalPath(touch.path));
  const isThere = takings.map((taking) => taking.probe.isContainedIn(atTarget(taking)));
  if (isThere.every(Boolean)) return undefined;
  const sequels = await Promise.all(
    takings.map((taking, n): Sequel | Promise<Sequel> =>
      isThere[n] ? {} : follow(taking, atTarget(taking), timeline),
    ),
  );
  // Later work often puts a line or two back as it was, so that alone is no revert.
  const undoing = sequels.every(({ whole }) => whole) ? sequels[0]?.whole : sequels.find(({ part }) => part)?.part;
  if (undoing) return undoing;
  const taken = [...new Set(takings.map((taking) => taking.touch.commit))];
  const revert = commits.findLast((later) => taken.some((commit) => saysItReverts(later, commit)));
  return revert && { revert };
}

export function saysItReverts(later: UpstreamCommit, commit: UpstreamCommit): boolean {
  return later.body.includes(`reverts commit ${commit.id}`) || later.subject === `Revert "${commit.subject}"`;
}

/**
 * Follows a change that the target lacks. Each commit is compared with its own parent, so one on a branch that never had
 * the change says nothing. Merges are not in the timeline: if no commit altered the change, a merge did.
 */
async function follow(
  { touch: taken, probe }: Taking,
  target: FileVersion | undefined,
  timeline: Timeline,
): Promise<Sequel> {
  const states = new Map<string | undefined, "in" | "out" | "altered">();
  const stateOf = (entry: TreeEntry | undefined, version: FileVersion | undefined): string =>
    getOrCreate(states, entry && entry.mode + entry.id, () =>
      probe.isContainedIn(version) ? "in" : probe.undoneIn(version) === "all" ? "out" : "altered",
    );
  // Of a rename's two halves, the deletion goes first.
  const later = timeline
    .of(taken.path)
    .filter((touch) => touch.order > taken.order)
    .sort((a, b) => a.order - b.order || Number(Boolean(a.after)) - Number(Boolean(b.after)));
  let sequel: Sequel | undefined;
  for await (const { touch, before, after } of timeline.walk(later)) {
    const [was, is] = [stateOf(touch.before, before), stateOf(touch.after, after)];
    if (is === "in" && was !== "in") sequel = undefined;
    if (is === "in" || (was !== "in" && !sequel)) continue;
    sequel ??= {};
    const isMoving = !after && timeline.finalPath(touch.path) !== touch.path;
    if (isMoving || was === "out") continue;
    if (is === "out") sequel.whole = { revert: touch.commit };
    if (probe.isOnlyUndoneBy(before, after)) sequel.part = { revert: touch.commit };
  }
  if (!sequel) return { whole: {}, part: {} };
  return { ...sequel, whole: sequel.whole ?? (probe.undoneIn(target) === "all" ? {} : undefined) };
}
