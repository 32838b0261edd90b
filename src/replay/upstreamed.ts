import { groupBy, sure } from "../base/collections.js";
import type { FileChange, Version } from "../base/version.js";
import type { Files } from "./files.js";
import { ChangeProbe } from "./held.js";
import type { Step, Verdict } from "./model.js";
import type { UpstreamCommit } from "./source.js";
import type { Timeline, Touch } from "./timeline.js";

interface Taking {
  touch: Touch;
  probe: ChangeProbe;
  isSame: boolean;
}

/** Asks upstream's history about every step at once, so that their reads share rounds. */
export async function findUpstreamed(
  steps: readonly Step[],
  timeline: Timeline,
  target: Files,
): Promise<(Verdict | undefined)[]> {
  const bySubject = groupBy(steps, (step) => plainSubject(step.description.subject));
  const verdicts = await Promise.all(
    steps.map(async (step): Promise<Verdict | undefined> => {
      if (!step.cites || step.decision?.kind === "files" || step.changes.length === 0) return undefined;
      const subject = plainSubject(step.description.subject);
      return judge(step, timeline, target, bySubject.get(subject)?.length === 1);
    }),
  );
  // A revert that a later patch of the queue also makes leaves the queue and upstream in agreement.
  const takenAt = new Map(
    verdicts.flatMap((verdict, index) => (verdict?.status === "upstreamed" ? [[verdict.commit?.id, index]] : [])),
  );
  return verdicts.map((verdict, index) => {
    const isOwnRevert = verdict?.revert && (takenAt.get(verdict.revert.id) ?? -1) > index;
    return isOwnRevert ? verdict.unreverted : verdict;
  });
}

async function judge(
  step: Step,
  timeline: Timeline,
  target: Files,
  hasOwnSubject: boolean,
): Promise<Verdict | undefined> {
  const touches = step.changes.flatMap((change) => timeline.of(change.path, change.oldPath));
  if (touches.length === 0) return undefined;
  const commits = [...new Set(touches.sort((a, b) => a.order - b.order).map((touch) => touch.commit))];
  const unlessReverted = async (verdict: Verdict, takings: Taking[]): Promise<Verdict> => {
    const undoing = await findRevert(takings, commits, timeline, target);
    const note = `upstream took this patch and later ${undoing?.revert ? "reverted it" : "lost it in a merge"}, in whole or in part`;
    return undoing
      ? { status: "conflict", method: "reverted", note, commit: verdict.commit, ...undoing, unreverted: verdict }
      : verdict;
  };

  const takings = await takenByContent(step.changes, timeline);
  if (takings) {
    const { commit } = takings.reduce((a, b) => (b.touch.order > a.touch.order ? b : a)).touch;
    const isSame = takings.every((taking) => taking.isSame && taking.touch.commit === commit);
    const note = isSame ? "an upstream commit makes the same change" : "an upstream commit holds every hunk's result";
    return unlessReverted({ status: "upstreamed", method: isSame ? "patch-id" : "content", note, commit }, takings);
  }

  const subject = plainSubject(step.description.subject);
  const named = subject ? commits.findLast((commit) => plainSubject(commit.subject) === subject) : undefined;
  const cited = commits.findLast((commit) => step.cites?.some((id) => commit.id.startsWith(id)));
  const commit = named ?? cited;
  if (!commit) return undefined;
  const own = touches.filter((touch) => touch.commit === commit);
  const versions = await timeline.read(own);
  const made = own.map((touch, n) => ({
    touch,
    probe: new ChangeProbe({ path: touch.path, ...versions[n] }),
    isSame: false,
  }));
  if (!named)
    return unlessReverted(
      { status: "proposed", method: "cited", note: "the patch cites a commit that upstream now has", commit },
      made,
    );
  // Two patches of one subject cannot both be that commit.
  const status = hasOwnSubject ? "upstreamed" : "proposed";
  return unlessReverted(
    { status, method: "subject", note: "an upstream commit has this patch's subject and touches its files", commit },
    made,
  );
}

/** The commit that takes each file's change. The file with the shortest history goes first, and most patches end there. */
async function takenByContent(changes: readonly FileChange[], timeline: Timeline): Promise<Taking[] | undefined> {
  const histories = changes
    .map((change) => ({ change, touches: timeline.of(change.path) }))
    .sort((a, b) => a.touches.length - b.touches.length);
  const find = async ({ change, touches }: (typeof histories)[number]): Promise<Taking | undefined> => {
    if (touches.length === 0 || !timeline.agreesOnFate(change)) return undefined;
    const probe = new ChangeProbe(change);
    for await (const { touch, before, after } of timeline.walk(touches)) {
      const isSame = probe.isMadeBy(before, after);
      if (isSame || (probe.isHeldBy(after) && !probe.isHeldBy(before))) return { touch, probe, isSame };
    }
    return undefined;
  };
  const first = await find(sure(histories[0]));
  const takings = first ? [first, ...(await Promise.all(histories.slice(1).map(find)))] : [undefined];
  return takings.every((taking) => taking !== undefined) ? takings : undefined;
}

/** Something, if the change is out again at the target: with the commit that took it out, unless a merge did. */
async function findRevert(
  takings: Taking[],
  commits: UpstreamCommit[],
  timeline: Timeline,
  target: Files,
): Promise<{ revert?: UpstreamCommit } | undefined> {
  const atTarget = ({ touch }: Taking): Version | undefined => target.upstream(timeline.finalPath(touch.path));
  if (takings.every((taking) => taking.probe.isHeldBy(atTarget(taking)))) return undefined;
  // Later work often puts a line or two back as it was, so a part counts only if a commit did nothing else to the file.
  const isAllOut = takings.every((taking) => taking.probe.undoneIn(atTarget(taking)) === "all");
  for (const taking of takings) {
    const { probe } = taking;
    if (probe.undoneIn(atTarget(taking)) === "none") continue;
    const later = timeline.of(taking.touch.path).filter((touch) => touch.order > taking.touch.order);
    let revert: UpstreamCommit | undefined;
    for await (const { touch, before, after } of timeline.walk(later)) {
      const takesOut = isAllOut
        ? probe.undoneIn(after) === "all" && probe.undoneIn(before) !== "all"
        : probe.isOnlyUndoneBy(before, after);
      if (takesOut) revert = touch.commit;
    }
    if (revert || isAllOut || later.length === 0) return { revert };
  }
  const taken = [...new Set(takings.map((taking) => taking.touch.commit))];
  const undoes = (later: UpstreamCommit, commit: UpstreamCommit): boolean =>
    later.body.includes(`reverts commit ${commit.id}`) || later.subject === `Revert "${commit.subject}"`;
  const revert = commits.findLast((later) => taken.some((commit) => undoes(later, commit)));
  const afterwards = revert ? commits.slice(commits.indexOf(revert) + 1) : [];
  const isBack = afterwards.some(
    (later) => undoes(later, sure(revert)) || taken.some((c) => c.subject === later.subject),
  );
  return revert && !isBack ? { revert } : undefined;
}

/** A subject without its case, leading `[tags]` and final stop. */
function plainSubject(subject: string): string {
  return subject
    .replace(/^(\s*\[[^\]]*\])+/, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/\.$/, "")
    .toLowerCase();
}
