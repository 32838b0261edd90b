import { type FileVersion, isEntryOf } from "../base/version.js";
import type { UpstreamCommit } from "../objects/model.js";
import type { ChangeProbe } from "./change-probe.js";
import type { Files } from "./files.js";
import { effectsOn, oneSurvives } from "./follow-change.js";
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

/** The way of one file's change from the commit that made it to a target that lacks it. */
interface Trail {
  probe: ChangeProbe;
  later: Touch[];
  atTarget: FileVersion | undefined;
  /** No merge had a say in the file. */
  isUnbroken: boolean;
  /** The commits that may do nothing but take some of the change out. */
  suspects: Touch[];
  /** False if following it cannot give a `whole`. */
  mayLoseAll: boolean;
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
  const lacking = takings
    .map((taking) => ({ ...taking, atTarget: target.upstream(timeline.finalPath(taking.touch.path)) }))
    .filter(({ probe, atTarget }) => !probe.isContainedIn(atTarget));
  if (lacking.length === 0) return undefined;
  const trails = await Promise.all(lacking.map((taking) => trailOf(taking, taking.atTarget, timeline)));
  // Later work often puts a line or two back as it was, so that alone is no revert: every file must be out, or `part`.
  let isWhole = lacking.length === takings.length && trails.every(({ mayLoseAll }) => mayLoseAll);
  const found: Sequel = {};
  for (const trail of trails) {
    if (!isWhole && found.part) break;
    const rest: Trail | undefined = isWhole ? trail : await fromFirstLoss(trail, timeline);
    if (!rest) continue;
    const { whole, part } = await follow(rest, timeline);
    isWhole &&= whole !== undefined;
    found.whole ??= whole;
    found.part ??= part;
  }
  const undoing = isWhole ? found.whole : found.part;
  if (undoing) return undoing;
  const taken = [...new Set(takings.map((taking) => taking.touch.commit))];
  const revert = commits.findLast((later) => taken.some((commit) => saysItReverts(later, commit)));
  return revert && { revert };
}

export function saysItReverts(later: UpstreamCommit, commit: UpstreamCommit): boolean {
  return later.body.includes(`reverts commit ${commit.id}`) || later.subject === `Revert "${commit.subject}"`;
}

async function trailOf(
  { touch: taken, probe }: Taking,
  atTarget: FileVersion | undefined,
  timeline: Timeline,
): Promise<Trail> {
  const since = timeline.of(taken.path).filter((touch) => touch.order >= taken.order);
  // Of a rename's two halves, the deletion goes first.
  const later = since
    .filter((touch) => touch.order > taken.order)
    .sort((a, b) => a.order - b.order || Number(Boolean(a.after)) - Number(Boolean(b.after)));
  const isUnbroken = timeline.isUnbroken(since, atTarget);
  const outlines = await timeline.outlines(later);
  const suspects = later.filter((_, n) => probe.mayBeOnlyUndoneBy(outlines[n]));
  const made = isEntryOf(taken.after, probe.change.after) ? probe.change.after : await timeline.version(taken.after);
  const stays = isUnbroken && oneSurvives(probe.ownLinesIn(made), outlines);
  return { probe, later, atTarget, isUnbroken, suspects, mayLoseAll: !stays || probe.isOutOf(atTarget) };
}

/** What is left of a trail from the first commit that may give a `part`, if one may. */
async function fromFirstLoss(trail: Trail, timeline: Timeline): Promise<Trail | undefined> {
  const { probe, later, isUnbroken, suspects } = trail;
  if (!isUnbroken) return trail;
  for await (const { touch, before, after } of timeline.walk(suspects))
    if (probe.isOnlyUndoneBy(before, after)) return { ...trail, later: later.slice(later.indexOf(touch)) };
  return undefined;
}

/**
 * Each commit is compared with its own parent, so one on a branch that never had the change says nothing. Merges are
 * not in the timeline: if one had a say in the file and no commit altered the change, the merge did.
 */
async function follow(trail: Trail, timeline: Timeline, isThorough = false): Promise<Sequel> {
  const { probe, later, atTarget, isUnbroken } = trail;
  let sequel: Sequel | undefined;
  let last: Touch | undefined;
  for await (const { touch, was, is, isOnlyUndoing } of effectsOn(probe, later, timeline, isThorough)) {
    if (is === "in" && was !== "in") sequel = undefined;
    if (is === "in" || (was !== "in" && !sequel && !isUnbroken)) continue;
    sequel ??= {};
    if (was !== is) last = touch;
    const isMoving = !touch.after && timeline.finalPath(touch.path) !== touch.path;
    if (isMoving || was === "out") continue;
    if (is === "out") sequel.whole = { revert: touch.commit };
    if (isOnlyUndoing) sequel.part = { revert: touch.commit };
  }
  if (sequel && (sequel.whole || !probe.isOutOf(atTarget))) return sequel;
  // Edits far from a change can still make a diff read its lines in another way.
  if (!isThorough) return follow(trail, timeline, true);
  if (!isUnbroken) return sequel ? { ...sequel, whole: {} } : { whole: {}, part: {} };
  return { ...sequel, whole: last && { revert: last.commit } };
}
