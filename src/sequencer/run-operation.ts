import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { userEnvironment } from "../git/run.js";
import { Host } from "../host/host.js";
import type { Project } from "../manifest/project.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTree, loadManifest, projectOf } from "../session/trees.js";
import { readPause } from "../state/pause.js";
import { type Plan, readPlan } from "../state/plan.js";
import { lendingTerminal } from "../system/terminal.js";
import { runUserCommand } from "../system/user-command.js";
import { VERIFYING } from "../tree/apply-tree.js";
import { commitToHost, warnIfUncommitted } from "./host-commit.js";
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
  let report = await writing(project, tree, options, async (session) => {
    const paused = wanted.command ? undefined : readPlan(project, session.manifest);
    command = paused?.command ?? command;
    commit ||= paused?.commit;
    if (commit && !(await Host.of(project)))
      throw new PatchqError("usage", "--commit needs the project to be in a git repository");
    return work(session);
  });
  if (report.outcome === "paused" && readPause(project, tree)?.kind === "verify") {
    const failure = await lendingTerminal(() => verify(project, tree));
    const { warnings } = report;
    report = failure ? { ...report, problems: [failure] } : await writing(project, tree, options, completeVerified);
    if (!failure) report.warnings.unshift(...warnings);
  }
  const result: Report = { version: 1, command, trees: [report] };
  if (commit && report.outcome === "done") await commitToHost(project, result, report);
  if (commit && report.outcome === "unchanged") await warnIfUncommitted(project, report);
  return result;
}

async function verify(project: Project, name: string): Promise<Problem | undefined> {
  const manifest = loadManifest(project, name);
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
