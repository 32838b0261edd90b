import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { shortId } from "../../base/text.js";
import type { CommitNode } from "../../git/history.js";
import { readCommits } from "../../git/reader.js";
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

/** The first of upstream's commits, or of the patches, with which the manifest's `verify` fails. */
export function bisect(options: BisectOptions = {}): Promise<Bisection> {
  return Trials.run(options, async (trials, paused) => {
    const { upstream, name, warnings, manifest } = trials.session;
    const named = options.to === undefined ? paused?.target : await upstream.source.resolve(options.to, options.cwd);
    const target = await upstream.target(
      named ?? (options.patches ? undefined : await upstream.source.newest()) ?? manifest.pin,
    );
    const found = await (options.patches ? amongPatches : amongCommits)(trials, target);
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
  const {
    base,
    session: { upstream, word },
  } = trials;
  const commits = new Map((await upstream.between(base, target)).map((commit) => [commit.id, commit]));
  if (!commits.has(target.commit.id))
    throw new PatchqError("usage", `upstream has no commits from the pin to ${revisionName(target)} to search`, {
      hint: `search the patches with: patchq bisect ${word} --patches`,
    });
  const tryAt = async (revision: Revision, left: number): Promise<Trial> =>
    trials.try(
      `${shortId(revision.commit.id)} ${revision.commit.subject}`,
      revision,
      await trials.replay(revision),
      left,
    );
  const tryId = async (id: string, left: number): Promise<Trial["result"]> =>
    (await tryAt(await upstream.target({ ...target.pin, id, ref: undefined }), left)).result;
  const steps = Math.ceil(Math.log2(commits.size));
  const ends = await checkEnds(
    () => tryAt(target, steps + 1),
    () => tryAt(base, steps),
    revisionName(target),
    "the pin",
  );
  if (ends) return ends;

  // Along first parents, and then into the branch that a bad merge brought.
  let suspects = [target.commit.id];
  for (let tip: string | undefined = target.commit.id; tip; ) {
    const line = firstParents(commits, tip);
    suspects = (await firstBad(line.length, (index, left) => tryId(required(line[index]), left))).map((index) =>
      required(line[index]),
    );
    const [mainline, side] = suspects.length === 1 ? (commits.get(required(suspects[0]))?.parents ?? []) : [];
    forgetAncestors(commits, mainline);
    tip = side && commits.has(side) && (await tryId(side, 1)) === "bad" ? side : undefined;
  }
  return (await readCommits(upstream.cache.reader, suspects)).map((commit) => ({ commit: commitReport(commit) }));
}

async function amongPatches(trials: Trials, target: Revision): Promise<Found> {
  const all = await trials.replay(target);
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
