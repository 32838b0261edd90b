import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { commitEarlier, commitToHost } from "../commit/commit.js";
import { userEnvironment } from "../git/run.js";
import { Host } from "../host/host.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Project } from "../manifest/project.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { reading, writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTree, projectOf } from "../session/trees.js";
import { type Plan, readPlan } from "../state/plan.js";
import { lendingTerminal } from "../system/terminal.js";
import { runUserCommand } from "../system/user-command.js";
import { VERIFYING } from "../tree/apply-tree.js";
import { completeVerified } from "./resume.js";

/** With no command, it is the paused operation that goes on. */
type OperationOptions = Partial<Pick<Plan, "command" | "commit">>;

/**
 * Runs an operation that changes a queue, and then what must happen outside the lock: `verify`, whose
 * build may itself call patchq, and the host's commit, whose hooks may.
 */
export async function runOperation(
  name: string | undefined,
  options: Options,
  wanted: OperationOptions,
  work: (session: Session) => Promise<TreeReport>,
): Promise<Report> {
  const project = projectOf(options);
  const tree = chooseTree(project, name, options);
  let { command = "resolve", commit } = wanted;
  const first = await writing(project, tree, options, async (session) => {
    const paused = wanted.command ? undefined : readPlan(project, session.manifest);
    command = paused?.command ?? command;
    commit ||= paused?.commit;
    if (commit && !(await Host.of(project)))
      throw new PatchqError("usage", "--commit needs the project to be in a git repository");
    return work(session);
  });
  const report = await verified(project, options, first);
  if (commit && report.outcome === "done") await commitToHost(project, report);
  if (commit && report.outcome === "unchanged") await commitEarlier(project, report);
  return { version: 1, command, trees: [report] };
}

/** If an operation waits for `verify`, runs that, and completes the operation if it passes. */
export async function verified(project: Project, options: Options, report: TreeReport): Promise<TreeReport> {
  if (report.outcome !== "paused" || report.pausedAt !== undefined) return report;
  // During a merge, the manifest on disk is as git left it.
  const manifest = await reading(project, report.name, options, async (session) => session.manifest);
  const failure = await lendingTerminal(() => verify(project, manifest));
  if (failure) return { ...report, problems: [failure] };
  const completed = await writing(project, report.name, options, completeVerified);
  completed.warnings.unshift(...report.warnings);
  return completed;
}

async function verify(project: Project, manifest: Manifest): Promise<Problem | undefined> {
  const { name } = manifest;
  const cwd = project.path(manifest.tree);
  const env = { ...userEnvironment(), [VERIFYING]: cwd, PATCHQ_ROOT: project.root };
  // Its output goes to stderr, which leaves stdout to the report.
  const result = await runUserCommand(manifest.verify ?? "", { cwd, env, output: [2, 2] });
  if (result.exitCode === 0) return undefined;
  const message = `\`${manifest.verify}\` failed (${result.signal ?? `exit ${result.exitCode}`}), so nothing was written`;
  return {
    code: "verify-failed",
    message,
    file: manifest.file,
    line: manifest.lineOf("verify"),
    hint: `find the cause with: patchq bisect ${shellWord(name)}\nor, among the patches: patchq bisect ${shellWord(name)} --patches`,
  };
}
