import fs from "node:fs";
import { execa } from "execa";
import { fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { printable, shortId } from "../base/text.js";
import { Host } from "../git/host.js";
import { userEnvironment } from "../git/run.js";
import { type Plan, readPause, readPlan } from "../project/plan.js";
import type { Project } from "../project/project.js";
import type { Report, TreeReport } from "../report/schema.js";
import { renderText } from "../report/text.js";
import { writeAtomic } from "../system/files.js";
import { writing } from "./access.js";
import { VERIFYING } from "./apply-tree.js";
import { completeVerified } from "./resume.js";
import { type Options, Session } from "./session.js";
import { chooseTree, loadManifest, projectOf } from "./trees.js";

/** With no command, it is the paused operation that goes on. */
type Wishes = Partial<Pick<Plan, "command" | "commit">>;

/**
 * Runs an operation that changes a queue, and then what must happen outside the lock: `verify`, whose
 * build may itself call patchq, and the host's commit, whose hooks may.
 */
export async function operate(
  name: string | undefined,
  options: Options,
  wishes: Wishes,
  work: (session: Session) => Promise<TreeReport>,
): Promise<Report> {
  const project = projectOf(options);
  const tree = chooseTree(project, name, options);
  let { command = "resolve", commit } = wishes;
  let report = await writing(project, tree, options, async (session) => {
    const paused = wishes.command ? undefined : readPlan(project, tree);
    command = paused?.command ?? command;
    commit ||= paused?.commit;
    if (commit && !(await Host.find(project.root)))
      throw new PatchqError("usage", "--commit needs the project to be in a git repository");
    return work(session);
  });
  if (report.outcome === "paused" && readPause(project, tree)?.index === report.patches.length) {
    const failure = await verify(project, tree);
    const { warnings } = report;
    report = failure ? { ...report, problems: [failure] } : await writing(project, tree, options, completeVerified);
    if (!failure) report.warnings.unshift(...warnings);
  }
  const result: Report = { version: 1, command, trees: [report] };
  if (commit && report.outcome === "done") await commitToHost(project, result, report);
  return result;
}

async function verify(project: Project, name: string): Promise<TreeReport["problems"][number] | undefined> {
  const manifest = loadManifest(project, name);
  const cwd = project.path(manifest.tree);
  const env = { ...userEnvironment(), [VERIFYING]: cwd, PATCHQ_ROOT: project.root };
  // Its output goes to stderr, which leaves stdout to the report.
  const result = await execa(manifest.verify ?? "", {
    shell: true,
    cwd,
    env,
    extendEnv: false,
    stdio: ["ignore", 2, 2],
    reject: false,
  });
  if (result.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
  if (!result.failed) return undefined;
  const message = `\`${manifest.verify}\` failed (${result.signal ?? `exit ${result.exitCode}`}), so nothing was written`;
  return { code: "verify-failed", message, file: manifest.file, line: manifest.lineOf("verify") };
}

async function commitToHost(project: Project, report: Report, { name, from, to }: TreeReport): Promise<void> {
  const { manifest, vendored } = await Session.open(project, name, {});
  const host = await Host.find(project.root);
  // The manifest may have lost a patch in an earlier command too, and the commit must agree with it.
  const tracked = (await host?.tracked(manifest.folder))?.map((file) => `${manifest.folder}/${file}`) ?? [];
  const gone = tracked.filter((path) => !fs.existsSync(project.path(path)));
  const queue = manifest.patches.flatMap(({ file, from }) => (from ? [] : [`${manifest.folder}/${file}`]));
  const paths = [
    manifest.file,
    `${manifest.folder}/.base`,
    ...queue,
    ...gone,
    ...(manifest.mode === "checkout" ? [] : [manifest.tree]),
  ];
  const ignored = new Set(manifest.mode === "files" ? await host?.ignored(manifest.tree) : []);
  const inTree = ignored.size > 0 ? await vendored.worktree.list(["--cached"]) : [];
  const forced = inTree.map((path) => `${manifest.tree}/${toText(path)}`).filter((path) => ignored.has(path));
  const untracked = manifest.mode === "files" ? await vendored.untracked() : [];
  const strays = untracked.map((path) => `${manifest.tree}/${toText(path)}`);
  const label = (pin: TreeReport["to"]): string => pin?.ref ?? shortId(pin?.commit ?? "");
  const subject =
    from?.commit === to?.commit
      ? `Refresh the patches of ${name}`
      : `Update ${name} from ${label(from)} to ${label(to)}`;
  const scratch = (file: string): string => project.path(project.stateFile(name, file));
  writeAtomic(scratch("commit-message"), fromText(`${printable(subject)}\n\n${renderText(report, { width: 76 })}`));
  try {
    await host?.commit(paths, forced, strays, scratch("commit-message"), scratch("commit-paths"));
  } catch (thrown) {
    const hint = `commit it yourself with: git commit -F ${project.stateFile(name, "commit-message")}`;
    throw new PatchqError(
      "git-failed",
      `the ${report.command} is done, but was not committed\n${(thrown as Error).message}`,
      { hint },
    );
  }
}
