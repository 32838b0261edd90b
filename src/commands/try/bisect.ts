import { required } from "../../base/collections.js";
import { hasCode, PatchqError } from "../../base/error.js";
import { shortId } from "../../base/text.js";
import type { CommitNode } from "../../cache/history.js";
import { readCommit, readCommits } from "../../git/reader.js";
import { commitReport } from "../../report/outcomes.js";
import type { CommitReport, Problem } from "../../report/schema.js";
import type { Revision } from "../../upstream/source.js";
import { revisionName } from "../../upstream/upstream.js";
import { firstBad } from "./search.js";
import type { Trial, TrialOptions } from "./trials.js";
import { Trials } from "./trials.js";

export interface BisectOptions extends TrialOptions {
  /** Search the patches instead of upstream's commits. */
  patches?: boolean;
}

export interface Culprit {
  commit?: CommitReport;
  /** For an archive or a package, whose commits cannot be built. */
  release?: string;
  patch?: string;
}

export interface Bisection {
  version: 1;
  command: "bisect";
  trees: {
    name: string;
    /** `failed`: `verify` fails. */
    outcome: "judged" | "failed";
    /** The first with which it fails. */
    culprit?: Culprit;
    /** Instead of `culprit`, where skipped trials leave several, oldest first. */
    candidates?: Culprit[];
    /** Why nothing is named. */
    note?: string;
    steps: Trial[];
    warnings: Problem[];
  }[];
}

type Found = Culprit[] | { note: string; fails: boolean };

/** The first of upstream's commits or releases, or of the patches, with which the manifest's `verify` fails. */
export function bisect(options: BisectOptions = {}): Promise<Bisection> {
  return Trials.run(options, async (trials) => {
    const { upstream, name, warnings, manifest } = trials.session;
    const named =
      options.to === undefined ? trials.paused?.target : await upstream.source.resolve(options.to, options.cwd);
    const target = await upstream.target(
      named ?? (options.patches ? undefined : await upstream.source.newest()) ?? manifest.pin,
    );
    const search = options.patches ? amongPatches : upstream.source.history ? amongCommits : amongReleases;
    const found = await trials.confirming(() => search(trials, target));
    const result = Array.isArray(found)
      ? found.length === 1
        ? { culprit: found[0] }
        : { candidates: found }
      : { note: found.note };
    const outcome = Array.isArray(found) || found.fails ? "failed" : "judged";
    return { version: 1, command: "bisect", trees: [{ name, outcome, ...result, steps: trials.done, warnings }] };
  });
}

async function amongCommits(trials: Trials, target: Revision): Promise<Found> {
  const { base } = trials;
  const { upstream } = trials.session;
  const commits = new Map((await upstream.between(base, target)).map((commit) => [commit.id, commit]));
  if (!commits.has(target.commit.id))
    throw nothingToSearch(trials, `upstream has no commits from the pin to ${revisionName(target)} to search`);
  const tried = new Map<string, Trial>();
  const tryId = async (id: string, left: number): Promise<Trial> => {
    const known = [target, base].find(({ commit }) => commit.id === id);
    const load = async (): Promise<Revision> => known ?? upstream.target({ ...target.pin, id, ref: undefined });
    const { subject } = await readCommit(upstream.cache.reader, id);
    const trial = tried.get(id) ?? (await tryRevision(trials, `${shortId(id)} ${subject}`, load, left));
    tried.set(id, trial);
    return trial;
  };
  const steps = Math.ceil(Math.log2(commits.size));
  const ends = await checkEnds(
    () => tryId(target.commit.id, steps + 1),
    () => tryId(base.commit.id, steps),
    revisionName(target),
    "the pin",
  );
  if (ends) return ends;

  // Along first parents, and then into the branch that a bad merge brought.
  let suspects: string[] = [];
  for (let tip: string | undefined = target.commit.id; tip; ) {
    const line = firstParents(commits, tip);
    const indices = await firstBad(
      line.length,
      async (index, left) => (await tryId(required(line[index]), left)).result,
    );
    const found = indices.map((index) => required(line[index]));
    // The search takes the commit before a line to be good, but that is the pin only if the line starts there.
    const start = indices[0] === 0 ? commits.get(required(line[0]))?.parents[0] : undefined;
    const atStart = start && (await tryId(start, 1)).result;
    const isBranch = suspects.length > 0;
    if (atStart === "bad" && isBranch) break;
    if (start && atStart === "bad")
      return { note: `verify fails with ${shortId(start)} too, an older commit than the pin`, fails: true };
    suspects = start && atStart === "skipped" && !isBranch ? [start, ...found] : found;
    const [mainline, ...sides] = suspects.length === 1 ? (commits.get(required(suspects[0]))?.parents ?? []) : [];
    forgetAncestors(commits, mainline);
    tip = undefined;
    for (const side of sides) if (!tip && commits.has(side) && (await tryId(side, 1)).result === "bad") tip = side;
  }
  return (await readCommits(upstream.cache.reader, suspects)).map((commit) => ({ commit: commitReport(commit) }));
}

async function amongReleases(trials: Trials, target: Revision): Promise<Found> {
  const { upstream } = trials.session;
  const releases = (await upstream.source.releases(target, new Set())) ?? [];
  if (releases.length === 0)
    throw nothingToSearch(
      trials,
      `no releases from the pin to ${revisionName(target)} are known, so none can be searched`,
    );
  const steps = Math.ceil(Math.log2(releases.length));
  const ends = await checkEnds(
    () => tryRevision(trials, revisionName(target), async () => target, steps + 1),
    () => tryRevision(trials, revisionName(trials.base), async () => trials.base, steps),
    revisionName(target),
    "the pin",
  );
  if (ends) return ends;
  const isPinUntried = trials.done.at(-1)?.result === "skipped";
  const indices = await firstBad(releases.length, async (index, left) => {
    const { name, pin } = required(releases[index]);
    const found = await pin();
    if (!found) return trials.skip(name, "it has no archive").result;
    return (await tryRevision(trials, name, () => upstream.target(found), left)).result;
  });
  const names = indices.map((index) => required(releases[index]).name);
  return [...(isPinUntried && indices[0] === 0 ? [revisionName(trials.base)] : []), ...names].map((release) => ({
    release,
  }));
}

/** A revision that lacks what the manifest vendors, such as its `subdir`, is skipped. */
async function tryRevision(
  trials: Trials,
  subject: string,
  load: () => Promise<Revision>,
  left: number,
): Promise<Trial> {
  let revision: Revision;
  try {
    revision = await load();
  } catch (thrown) {
    if (!hasCode(thrown, "unknown-ref", "manifest-invalid")) throw thrown;
    return trials.skip(subject, thrown.message);
  }
  return trials.try(subject, revision, await trials.replayAsPaused(revision), left);
}

function nothingToSearch({ session }: Trials, message: string): PatchqError {
  return new PatchqError("usage", message, {
    hint: `search the patches with: patchq bisect ${session.word} --patches`,
  });
}

async function amongPatches(trials: Trials, target: Revision): Promise<Found> {
  const all = await trials.replayAsPaused(target);
  const results = all.filter(({ dropped }) => !dropped);
  const tryFirst = (count: number, left: number): Promise<Trial> =>
    trials.try(
      count === 0 ? "no patches" : `up to ${results[count - 1]?.applied.file}`,
      target,
      results.slice(0, count),
      left,
    );
  const steps = Math.ceil(Math.log2(results.length + 1));
  const ends = await checkEnds(
    () => tryFirst(results.length, steps + 1),
    () => tryFirst(0, steps),
    "the whole queue",
    "upstream alone",
  );
  if (ends) return ends;
  const suspects = await firstBad(results.length, async (index, left) => (await tryFirst(index + 1, left)).result);
  return suspects.map((index) => ({ patch: results[index]?.applied.file }));
}

/** A search means something only if its end fails and its start does not. */
async function checkEnds(
  tryEnd: () => Promise<Trial>,
  tryStart: () => Promise<Trial>,
  end: string,
  start: string,
): Promise<Found | undefined> {
  const last = await tryEnd();
  if (last.result === "good") return { note: `verify passes with ${end}`, fails: false };
  if (last.result === "skipped") {
    const hint = last.log
      ? `see ${last.log}`
      : "add --accept-proposals, or answer the conflicts in patchq rebase --verify, and bisect while that is paused";
    throw new PatchqError("usage", `${end} cannot be tried: ${last.reason}`, { hint });
  }
  return (await tryStart()).result === "bad" ? { note: `verify fails with ${start} too`, fails: true } : undefined;
}

/** Oldest first. */
function firstParents(commits: ReadonlyMap<string, CommitNode>, tip: string): string[] {
  const line: string[] = [];
  for (let commit = commits.get(tip); commit; commit = commits.get(commit.parents[0] ?? "")) line.push(commit.id);
  return line.reverse();
}

function forgetAncestors(commits: Map<string, CommitNode>, good: string | undefined): void {
  for (const queue = good ? [good] : []; queue.length > 0; ) {
    const id = required(queue.pop());
    queue.push(...(commits.get(id)?.parents ?? []));
    commits.delete(id);
  }
}
