import { type Bytes, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { mapWithProgress, type Progress } from "../base/progress.js";
import { type FileChange, type FileVersion, isEntryOf, isText } from "../base/version.js";
import type { UpstreamCommit } from "../objects/model.js";
import type { Bump } from "./bump.js";
import { ChangeProbe } from "./change-probe.js";
import { isCited, plainSubject } from "./citations.js";
import type { Files } from "./files.js";
import type { AppliedPatch, UpstreamMatch } from "./model.js";
import { findPutBack } from "./put-back.js";
import { findRevert, saysItReverts, type Taking } from "./reverts.js";
import type { Timeline } from "./timeline.js";
import { contentOf, keptMatch, keptSearch } from "./verdicts.js";

/** How a commit has one file's change: it makes just that, it contains the result, or it differs in white space. */
interface Match extends Taking {
  kind: "same" | "contained" | "respaced";
}

/** What became of a change's file: at the target, where it has this path, and after the queue's later backports. */
interface Fate {
  change: FileChange;
  path: Bytes;
  target?: FileVersion;
  result?: FileVersion;
}

/** Asks upstream's history about every patch at once, so that their reads share rounds. */
export async function findUpstreamed(
  patches: readonly AppliedPatch[],
  context: { timeline: Timeline; files: Files; bump: Bump; progress?: Progress },
): Promise<(UpstreamMatch | undefined)[]> {
  const matches = await mapWithProgress(
    context.progress,
    "Looking for the patches in upstream's history",
    patches,
    async (applied): Promise<UpstreamMatch | undefined> => {
      if (!applied.cites || applied.resolution?.kind === "files" || applied.changes.length === 0) return undefined;
      return keptMatch(applied, context, () => matchOf(applied, context.timeline, context.files));
    },
  );
  // A revert that a later patch of the queue also makes leaves the queue and upstream in agreement.
  const takenAt = new Map(
    matches.flatMap((match, index) => (match?.status === "upstreamed" ? [[match.commit?.id, index]] : [])),
  );
  const results = resultsOf(patches, (index) => matches[index]?.status === "upstreamed");
  const judged = matches.map(async (found, index): Promise<UpstreamMatch | undefined> => {
    const isOwnRevert = found?.revert && (takenAt.get(found.revert.id) ?? -1) > index;
    if (!found || (found.status === "conflict" && !isOwnRevert)) return found;
    const fates = required(patches[index]).changes.map((change): Fate => {
      const path = context.timeline.finalPath(change.path);
      return { change, path, target: context.files.upstream(path), result: results.get(change) };
    });
    const taken = found.unreverted ?? found;
    // The queue's own revert says nothing about lines that another commit put back.
    const lost = fates.filter(({ change }) => found.lostIn?.includes(change.path));
    const isAgreed = (await Promise.all(lost.map((fate) => isLostInQueue(fate, context.bump)))).every(Boolean);
    const match = isAgreed ? taken : found;
    const place = match.status === "conflict" ? undefined : await placePutBack(fates, context.bump);
    if (!place) return match;
    if (taken.status !== "upstreamed") return { ...match, partial: true };
    const note = `upstream took this patch, but ${place} now reads as it would without it`;
    return {
      ...taken,
      status: "proposed",
      method: "reworked",
      note,
      unreverted: taken,
      partial: true,
      isPutBack: true,
    };
  });
  return Promise.all(judged);
}

/** Whether later patches take out all that the target has lost of a change. */
async function isLostInQueue(fate: Fate, bump: Bump): Promise<boolean> {
  const { change, target, result } = fate;
  if (result === change.after) return false;
  return keptSearch(
    bump,
    () => ["also lost", nameOf([fate])],
    async () => new ChangeProbe(change).isLostAlsoIn(target, result),
  );
}

/** Whatever history says, a patch is in question while the target reads somewhere as it would without it. */
function placePutBack(fates: readonly Fate[], bump: Bump): Promise<string | undefined> {
  const search = async (): Promise<string | undefined> => {
    for (const { change, path, target, result } of fates) {
      if (!isText(result) || (target && !isText(target))) continue;
      const place = await findPutBack(change, { target, result, neighbours: () => bump.neighbours(path) });
      if (place) return `${toText(place.path ?? path)}:${place.line}`;
    }
    return undefined;
  };
  return keptSearch(bump, () => ["put back", nameOf(fates)], search);
}

function nameOf(fates: readonly Fate[]): string {
  return contentOf(
    fates.flatMap(({ change, path, target, result }) => [change, { path, before: target, after: result }]),
  );
}

/** Each change's file after the last patch to it that upstream took. */
function resultsOf(
  patches: readonly AppliedPatch[],
  isTaken: (index: number) => boolean,
): Map<FileChange, FileVersion | undefined> {
  const later = new Map<Bytes, FileVersion | undefined>();
  const results = new Map<FileChange, FileVersion | undefined>();
  for (const [index, { changes }] of [...patches.entries()].reverse()) {
    for (const change of changes) results.set(change, later.has(change.path) ? later.get(change.path) : change.after);
    for (const change of isTaken(index) ? changes : []) later.set(change.oldPath ?? change.path, results.get(change));
  }
  return results;
}

/** Only content proves a match. A subject or a citation says which commit to look at, and otherwise makes a proposal. */
async function matchOf(applied: AppliedPatch, timeline: Timeline, target: Files): Promise<UpstreamMatch | undefined> {
  const touches = applied.changes.flatMap((change) => timeline.of(change.path, change.oldPath));
  if (touches.length === 0) return undefined;
  const commits = [...new Set(touches.sort((a, b) => a.order - b.order).map((touch) => touch.commit))];
  const unlessReverted = async (match: UpstreamMatch, takings: Taking[]): Promise<UpstreamMatch> => {
    const undoing = await findRevert(takings, commits, timeline, target);
    const isLost = ({ touch, probe }: Taking): boolean =>
      probe.isPartlyLostIn(target.upstream(timeline.finalPath(touch.path)));
    const lostIn = match.status === "upstreamed" ? takings.filter(isLost).map(({ probe }) => probe.change.path) : [];
    if (!undoing) {
      if (lostIn.length === 0) return match;
      const note = "upstream took this patch and changed those lines again later";
      return { status: "proposed", method: "reworked", note, commit: match.commit, unreverted: match, lostIn };
    }
    const again = undoing.revert && secondAttempt(takings, undoing.revert, commits);
    if (again) {
      const note = "upstream took this patch, reverted it, and took it again in another form";
      return { status: "proposed", method: "subject", note, commit: again };
    }
    const note = `upstream took this patch and later ${undoing.revert ? "reverted it" : "lost it in a merge"}, in whole or in part`;
    return {
      status: "conflict",
      method: "reverted",
      note,
      commit: match.commit,
      ...undoing,
      unreverted: match,
      lostIn,
    };
  };

  const subject = plainSubject(applied.description.subject);
  const named = subject ? commits.filter((commit) => plainSubject(commit.subject) === subject) : [];
  const cited = commits.filter((commit) => isCited(commit, applied.cites ?? []));
  const matches = await takenByContent(applied.changes, timeline, new Set([...named, ...cited]));
  if (matches) return unlessReverted(contentMatch(matches), matches);

  const commit = named.at(-1) ?? cited.at(-1);
  if (!commit) return undefined;
  const own = touches.filter((touch) => touch.commit === commit);
  const versions = await timeline.read(own);
  const made = own.map((touch, n) => ({ touch, probe: new ChangeProbe({ path: touch.path, ...versions[n] }) }));
  const reason: Pick<UpstreamMatch, "method" | "note"> =
    named.length > 0
      ? { method: "subject", note: "an upstream commit has this patch's subject and touches its files" }
      : { method: "cited", note: "the patch cites a commit or a pull request that upstream now has" };
  const untouched = await untouchedBy(new Set([...named, ...cited]), applied.changes, timeline);
  return unlessReverted({ status: "proposed", ...reason, commit, untouched }, made);
}

/** Where these commits change nothing, they cannot be another form of the patch, whatever their messages say. */
async function untouchedBy(
  commits: ReadonlySet<UpstreamCommit>,
  changes: readonly FileChange[],
  timeline: Timeline,
): Promise<UpstreamMatch["untouched"]> {
  const found = changes.map(async (change) => {
    const touches = timeline.of(change.path, change.oldPath).filter(({ commit }) => commits.has(commit));
    const [first, last] = [touches.find(({ before }) => before), touches.findLast(({ after }) => after)];
    const [before, after] = await Promise.all([first?.before, last?.after].map((entry) => timeline.version(entry)));
    const whole = { start: 0, end: Number.MAX_SAFE_INTEGER };
    const ranges = touches.length === 0 ? [whole] : new ChangeProbe(change).editsLeftAlone(before, after);
    return ranges.map((range) => ({ path: change.path, ...range }));
  });
  return (await Promise.all(found)).flat();
}

function contentMatch(matches: readonly Match[]): UpstreamMatch {
  const { commit } = matches.reduce((a, b) => (b.touch.order > a.touch.order ? b : a)).touch;
  if (matches.some(({ kind }) => kind === "respaced")) {
    const note = "an upstream commit makes this change with other indentation or white space";
    return { status: "proposed", method: "nearby", note, commit };
  }
  return matches.every(({ kind, touch }) => kind === "same" && touch.commit === commit)
    ? { status: "upstreamed", method: "patch-id", note: "an upstream commit makes the same change", commit }
    : { status: "upstreamed", method: "content", note: "an upstream commit holds every hunk's result", commit };
}

/**
 * The commit that takes each file's change. The file with the shortest history goes first, and most patches end there.
 * In a commit that the patch names, the changed lines are enough; in any other, their context must be there too.
 */
async function takenByContent(
  changes: readonly FileChange[],
  timeline: Timeline,
  named: ReadonlySet<UpstreamCommit>,
): Promise<Match[] | undefined> {
  if (!timeline.agreesOnRenames(changes)) return undefined;
  const histories = changes
    .map((change) => ({ change, touches: timeline.of(change.path) }))
    .sort((a, b) => a.touches.length - b.touches.length);
  const find = async ({ change, touches }: (typeof histories)[number]): Promise<Match | undefined> => {
    if (touches.length === 0) return undefined;
    const probe = new ChangeProbe(change);
    // A backport is mostly made on the very file that upstream's commit was, and then the ids alone show it.
    const twin = touches.find(
      ({ before, after }) => isEntryOf(before, change.before) && isEntryOf(after, change.after),
    );
    if (twin) return { touch: twin, probe, kind: "same" };
    let respaced: Match | undefined;
    for await (const { touch, before, after } of timeline.walk(touches)) {
      const likeness = probe.likenessTo(before, after);
      if (likeness === "same") return { touch, probe, kind: "same" };
      const isContained = named.has(touch.commit) && probe.isContainedIn(after) && !probe.isContainedIn(before);
      if (isContained || (probe.isInContextIn(after) && !probe.isInContextIn(before)))
        return { touch, probe, kind: "contained" };
      // It is upstream's form of the change that a later commit may revert.
      if (likeness) respaced ??= { touch, probe: new ChangeProbe({ path: touch.path, before, after }), kind: likeness };
    }
    return respaced;
  };
  const first = await find(required(histories[0]));
  const matches = first ? [first, ...(await Promise.all(histories.slice(1).map(find)))] : [undefined];
  return matches.every((match) => match !== undefined) ? matches : undefined;
}

/** A commit after the revert that says it brings the change back. */
function secondAttempt(
  takings: readonly Taking[],
  revert: UpstreamCommit,
  commits: readonly UpstreamCommit[],
): UpstreamCommit | undefined {
  const subjects = new Set(takings.map(({ touch }) => plainSubject(touch.commit.subject)));
  if (subjects.has(plainSubject(revert.subject))) return undefined;
  return commits
    .slice(commits.indexOf(revert) + 1)
    .findLast((later) => saysItReverts(later, revert) || subjects.has(plainSubject(later.subject)));
}
