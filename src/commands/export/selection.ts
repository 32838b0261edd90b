// Which patches an export holds, and what they go on.

import { audit, lineCounts } from "../../audit/audit.js";
import { toText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { shellWord } from "../../base/text.js";
import { findPatch, patchLocation } from "../../manifest/queue.js";
import { queueReport } from "../../queue/queue-report.js";
import { rebaseOnto } from "../../queue/rebase-onto.js";
import { applyQueueAt, needsNoPerson, type QueueResult, replayAtPin } from "../../queue/replay-queue.js";
import { type Dependency, extractPatches } from "../../replay/commute.js";
import { pathsOf } from "../../replay/files.js";
import type { PatchResult } from "../../replay/model.js";
import { costWords } from "../../report/cost.js";
import type { Problem, TreeReport } from "../../report/schema.js";
import type { Session } from "../../session/session.js";
import { type PatchCommit, patchCommitsOf } from "../../tree/snapshot.js";
import type { Revision } from "../../upstream/source.js";
import { revisionName } from "../../upstream/upstream.js";
import { prepareRebase } from "../bump/prepare.js";
import { onWholeUpstream } from "./upstream-paths.js";

export interface Selection {
  report: TreeReport;
  /** Missing if the report has a finding. */
  content?: { target: Revision; patches: PatchCommit[] };
}

export interface SelectOptions {
  /** Only these patches, in the queue's order. */
  patches?: string[];
  /** The version of upstream that they are to apply on; the pin by default. */
  onto?: string;
}

/** The whole queue on the pin, with the tree's paths. */
export async function selectAll(session: Session): Promise<Selection> {
  const atPin = await replayAtPin(session);
  if (!needsNoPerson(atPin.results)) return { report: await queueReport(session, atPin, "failed") };
  const patches = await patchCommitsOf(session, atPin.results);
  return { report: await queueReport(session, atPin, "done"), content: { target: atPin.target, patches } };
}

/**
 * Some patches on a version of upstream, with upstream's paths. The patches before them are rebased too and left out
 * afterwards, so that one which upstream has taken since is no dependency.
 */
export async function selectForUpstream(
  session: Session,
  options: SelectOptions,
  isBranch: boolean,
): Promise<Selection> {
  const chosen = await chosenPatches(session, options.patches);
  const isChosen = ({ applied }: PatchResult): boolean => chosen.has(applied.file);
  const { base, target, results: all } = await startOn(session, options.onto);
  const atBase = all.slice(0, all.findLastIndex(isChosen) + 1);
  if (!needsNoPerson(atBase))
    return { report: await queueReport(session, { base, target, results: atBase, failsAtBase: true }, "failed") };

  const results = await rebaseOnto(
    session,
    atBase.map(({ applied }) => applied),
    base,
    target,
    false,
  );
  const own = results.filter(isChosen);
  const report = await queueReport(session, { base, target, results: own, failsAtBase: false }, "done");
  const failed = (problems: Problem[], next?: string): Selection => ({
    report: { ...report, outcome: "failed", problems, next },
  });
  const commits = await patchCommitsOf(session, results);
  const { patches, dependencies } = extractPatches(commits, chosen);
  const problems = dependencyProblems(session, [...blockers(own, chosen), ...dependencies], chosen, options);
  if (!needsNoPerson(own)) {
    const to =
      options.onto === undefined ? `refresh ${session.word}` : `rebase ${session.word} --to ${shellWord(options.onto)}`;
    return failed(
      problems,
      `nothing was exported; resolve this first, on a branch of your project, with: patchq ${to}`,
    );
  }
  if (problems.length === 0) problems.push(...(await auditProblems(session, { base, target, results }, chosen)));
  if (problems.length > 0) return failed(problems);

  for (const { applied } of own.filter(({ dropped }) => dropped))
    session.warn("already-upstream", `${applied.file} is left out, because ${revisionName(target)} has its change`);
  if (patches.every(({ changes }) => changes.length === 0))
    return failed([{ code: "nothing-to-export", message: `no change is left to make on ${revisionName(target)}` }]);
  warnOfSharedFiles(session, commits, chosen);
  // A branch for a pull request must share history with upstream, which an archive does not have.
  const start = isBranch ? await session.upstream.source.origin?.(target.pin) : undefined;
  const content = await onWholeUpstream(session, target, patches, start);
  return content.problems.length > 0 ? failed(content.problems) : { report, content };
}

async function chosenPatches(session: Session, names: readonly string[] = []): Promise<Set<string>> {
  const active = new Set((await session.queue()).map(({ file }) => file));
  const whole = await session.wholeQueue();
  const files = names.map((name) => {
    const { file, entry } = findPatch(whole, name, session.name);
    if (active.has(file)) return file;
    const hint = `add: --variant ${entry.when?.[0]}`;
    throw new PatchqError("usage", `${file} is applied only with a variant`, { hint });
  });
  return files.length > 0 ? new Set(files) : active;
}

/** The queue where it was written, and the target. */
async function startOn(session: Session, onto: string | undefined): Promise<QueueResult> {
  if (onto !== undefined) return prepareRebase(session, onto);
  return { ...(await applyQueueAt(session)), target: await session.upstream.revision(session.manifest.pin) };
}

/** The patches that were not chosen, and whose conflicts a chosen patch lies on. */
function blockers(results: readonly PatchResult[], chosen: ReadonlySet<string>): Dependency[] {
  return results.flatMap(({ applied, hunks }) =>
    hunks.flatMap(({ blockedBy }) =>
      blockedBy && !chosen.has(blockedBy) ? { file: blockedBy, neededBy: applied.file } : [],
    ),
  );
}

function dependencyProblems(
  session: Session,
  dependencies: readonly Dependency[],
  chosen: ReadonlySet<string>,
  { onto }: SelectOptions,
): Problem[] {
  const { manifest, word } = session;
  const neededBy = new Map(dependencies.map(({ file, neededBy }) => [file, neededBy]));
  const files = manifest.patches.map(({ file }) => file).filter((file) => chosen.has(file) || neededBy.has(file));
  const flags = [
    ...files.flatMap((file) => ["--patch", file]),
    ...(onto === undefined ? [] : ["--onto", onto]),
    ...session.variants.flatMap((variant) => ["--variant", variant]),
  ];
  const hint = `export them together with: patchq export ${word} ${flags.map(shellWord).join(" ")}`;
  return files
    .filter((file) => neededBy.has(file))
    .map((file, index, all) => ({
      code: "depends-on-patch",
      message: `${neededBy.get(file)} depends on ${file}, which is not in the export`,
      file: patchLocation(manifest, file),
      hint: index === all.length - 1 ? hint : undefined,
    }));
}

/** Nobody resolves anything in an export, so no lost or undone line has a reason. */
async function auditProblems(
  { upstream, manifest, word }: Session,
  { base, target, results }: Omit<QueueResult, "failsAtBase">,
  chosen: ReadonlySet<string>,
): Promise<Problem[]> {
  const entries = results.map(({ applied, changes, hunks }) => ({
    old: applied.changes,
    now: changes,
    moved: new Map(hunks.flatMap(({ path, placement }) => (path === placement.path ? [] : [[placement.path, path]]))),
  }));
  const costs = await audit(entries, { base: base.tree, target: target.tree, history: upstream.history(base, target) });
  return results.flatMap(({ applied: { file } }, index) => {
    const { lost, undone } = required(costs[index]);
    const [first] = [...lost, ...undone];
    if (!first || !chosen.has(file)) return [];
    return {
      code: "audit-failed",
      message: `${file} ${costWords(lineCounts({ lost, undone }))}, such as: ${first.sign}${toText(first.line.slice(0, 100)).trimEnd()}`,
      file: patchLocation(manifest, file),
      hint: `see them all with: patchq rebase ${word} --dry-run --to ${shellWord(revisionName(target))}`,
    };
  });
}

/** Lines cannot show that a patch calls what another defines, but it is likeliest within one file. */
function warnOfSharedFiles(session: Session, queue: readonly PatchCommit[], chosen: ReadonlySet<string>): void {
  const laterPaths = new Set<string>();
  const sharing: string[] = [];
  for (const { file, changes } of queue.toReversed()) {
    if (chosen.has(file)) for (const path of pathsOf(changes)) laterPaths.add(path);
    else if (pathsOf(changes).some((path) => laterPaths.has(path))) sharing.unshift(file);
  }
  if (sharing.length === 0) return;
  const message = `earlier patches that change other lines of the same files are left out: ${sharing.join(", ")}`;
  session.warn("shares-files", message, { hint: "the export applies without them; check that it also builds" });
}
