import { required } from "../../base/collections.js";
import { hasCode, PatchqError } from "../../base/error.js";
import { shellWord } from "../../base/text.js";
import { Host } from "../../host/host.js";
import type { Pin } from "../../manifest/pin.js";
import { pinName } from "../../manifest/pin.js";
import type { Project } from "../../manifest/project.js";
import { isGlob } from "../../manifest/upstream-schema.js";
import { queueReport, unchangedReport } from "../../queue/queue-report.js";
import type { Report, TreeReport } from "../../report/schema.js";
import { abort } from "../../sequencer/abort.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { changeQueue, cleanRun, flagsOf, keepingAll, planFor } from "../../sequencer/change-queue.js";
import type { Start } from "../../sequencer/model.js";
import { runPlan } from "../../sequencer/run-plan.js";
import { inTurn, writingOne } from "../../session/access.js";
import type { Session } from "../../session/session.js";
import { allTrees, projectOf } from "../../session/trees.js";
import { logNumbers, readLogEntry } from "../../state/log.js";
import { withProjectLock } from "../../transaction/lock.js";
import { undo } from "../undo.js";
import { forecast, lastClearCommit, needsPersonAt, newestClear } from "./forecast.js";
import { prepareRebase } from "./prepare.js";
import { finishUnattended, unattended } from "./unattended.js";

export interface RebaseOptions extends ChangeOptions {
  /** A tag, branch, commit, version or archive; by default, where `track` is. */
  to?: string;
  /** Go only as far as the newest release, or on a branch the last commit, that needs no person. */
  safe?: boolean;
  /** Rebase every tree that needs no person, with a commit in the host for each. */
  all?: boolean;
}

/** Moves the pin and rebases the queue onto it. */
export async function rebase(options: RebaseOptions = {}): Promise<Report> {
  if (!options.all) return rebaseTree(options);
  if (options.name !== undefined || options.to !== undefined)
    throw new PatchqError("usage", "--all takes no tree's name and no --to");
  const project = projectOf(options);
  const trees = await inTurn(project, allTrees(project, options), (name) => rebaseUnattended(project, name, options));
  return { version: 1, command: "rebase", trees };
}

async function rebaseUnattended(project: Project, name: string, options: RebaseOptions): Promise<TreeReport> {
  const earlier = options.dryRun ? undefined : await finishUnattended(project, name, options);
  const report = await rebaseIfClear(project, { ...options, name });
  const isIdle = report.outcome === "unchanged" || report.outcome === "judged";
  const outcome = earlier?.isCommitted && isIdle ? "done" : report.outcome;
  return { ...report, outcome, warnings: [...(earlier?.warnings ?? []), ...report.warnings] };
}

/** Leaves the tree as it is, and reports why, where a person would be needed. */
async function rebaseIfClear(project: Project, options: RebaseOptions & { name: string }): Promise<TreeReport> {
  const commit = options.dryRun && (await Host.of(project)) !== undefined;
  const forecast = required((await rebaseTree({ ...options, dryRun: true, commit })).trees[0]);
  const hasSites = forecast.patches.some(({ sweeps }) =>
    sweeps.some(({ extended, newSites }) => !extended && newSites.length > 0),
  );
  if (hasSites) return { ...forecast, outcome: "failed" };
  if (options.dryRun || forecast.outcome !== "judged" || forecast.from?.commit === forecast.to?.commit) return forecast;
  return unattended(project, options.name, options, async () => {
    const done = await rebaseTree({ ...options, commit: true, reviewSweeps: false }).then(
      ({ trees }) => required(trees[0]),
      (thrown) => takeBack(project, forecast, options, thrown),
    );
    if (done.outcome !== "paused") return done;
    // `verify` failed, or upstream moved in between.
    await writingOne(options.name, options, abort);
    return { ...done, outcome: "failed", next: undefined };
  });
}

/** A bump that would fail `check`, as for a new licence, needs a person too. */
async function takeBack(
  project: Project,
  forecast: TreeReport,
  options: RebaseOptions,
  thrown: unknown,
): Promise<TreeReport> {
  if (!hasCode(thrown, "check-failed")) throw thrown;
  await withProjectLock(project, async () => {
    if (readLogEntry(project, logNumbers(project)[0] ?? 0)?.tree !== forecast.name) throw thrown;
    await undo({ ...options, force: false });
  });
  const problem = {
    code: thrown.code,
    message: required(thrown.message.split("\n")[1]),
    hint: `rebase this tree by itself: patchq rebase ${shellWord(forecast.name)}`,
  };
  return { ...forecast, outcome: "failed", problems: [...forecast.problems, problem], next: undefined };
}

/** Nothing, if every newer state needs a person. */
async function newestSafe(session: Session, start: Start): Promise<Pin | undefined> {
  const { upstream, manifest } = session;
  const { target } = start;
  if (!needsPersonAt(await forecast(session, start))) return target.pin;
  const ahead = await upstream.between(await upstream.revision(manifest.pin), target);
  if (target.pin.kind === "git" && target.pin.ref === undefined && !isGlob(manifest.track ?? ""))
    return lastClearCommit(session, start, ahead);
  const releases = (await upstream.source.releases(target, new Set(ahead.map(({ id }) => id)))) ?? [];
  return (await newestClear(session, start, releases))?.pin;
}

function rebaseTree(options: RebaseOptions): Promise<Report> {
  return changeQueue("rebase", options, async (session) => {
    const {
      manifest,
      upstream: { source },
    } = session;
    const stays = (message: string): Promise<TreeReport> => {
      session.warn("not-rebased", message);
      return unchangedReport(session);
    };
    if (options.all && source.needsTarget) return stays(`${session.name} has no \`track\`, so it stays where it is`);
    if (options.to === undefined && source.needsTarget) {
      const hint = `say where to go: patchq rebase ${session.word} --to ${source.versionWord}`;
      throw new PatchqError("usage", `${session.name} is pinned to ${pinName(manifest.pin)}, and has no \`track\``, {
        file: manifest.file,
        hint,
      });
    }
    const to = options.to === undefined ? [] : ["--to", shellWord(options.to)];
    const typed = ["rebase", session.word, ...to, ...flagsOf(options)].join(" ");
    const run = cleanRun(session, options, typed);
    const atBase = await prepareRebase(session, options.to);
    if (atBase.failsAtBase) return queueReport(session, atBase, "failed");
    const plan = planFor(session, "rebase", options, keepingAll(session, atBase));
    const target = options.safe ? await newestSafe(session, { ...atBase, plan }) : plan.target;
    if (!target) return stays(`every newer version of ${session.name} needs a person, so the pin stays`);
    const repeat = [`--to ${shellWord(source.lastingName(target, options.to))}`, ...(plan.repeat ?? [])];
    return runPlan(session, { ...plan, target, repeat }, run);
  });
}
