import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { PatchqError } from "../../base/error.js";
import { needsPerson } from "../../base/status.js";
import { userEnvironment } from "../../git/run.js";
import type { PatchResult } from "../../replay/model.js";
import { reading } from "../../session/access.js";
import { requireApart, writeBuildFolder } from "../../session/build-folder.js";
import type { Options } from "../../session/options.js";
import type { QueueResult } from "../../session/replay-queue.js";
import { applyQueueAt, needsNoPerson, rebaseOnto, todoOf } from "../../session/replay-queue.js";
import type { Session } from "../../session/session.js";
import { chooseTree, projectOf } from "../../session/trees.js";
import type { Plan, TodoEntry } from "../../state/plan.js";
import { readPlan } from "../../state/plan.js";
import { remove } from "../../system/files.js";
import { shellCommand } from "../../system/programs.js";
import type { Revision } from "../../upstream/source.js";

/** As for `git bisect run`: the command cannot tell. */
const EXIT_SKIP = 125;

export interface TrialOptions extends Options {
  name?: string;
  /** A tag, branch, commit or archive. */
  to?: string;
  acceptProposals?: boolean;
  extendSweeps?: boolean;
  /** Build in this folder and keep it, so that the next run can use its output. By default a temporary one is used. */
  into?: string;
}

/** One state of the tree that was tried. */
export interface Trial {
  /** What was tried, in words. */
  subject: string;
  result: "good" | "bad" | "skipped";
  /** Why it was skipped. */
  reason?: string;
  /** The file that holds the command's output. */
  log?: string;
}

/** Runs the manifest's `verify` on one state after another, in one folder that keeps the build's output. */
export class Trials {
  readonly done: Trial[] = [];
  private readonly folder: string;

  private constructor(
    readonly session: Session,
    readonly base: Revision,
    /** The queue as it applies to its base. */
    readonly todo: TodoEntry[],
    private readonly into: string | undefined,
    private readonly home = fs.mkdtempSync(join(tmpdir(), "patchq-trials-")),
  ) {
    this.folder = into ?? join(home, "tree");
  }

  /** Runs `work` on the tree that is meant. Nothing in the project is written, and no lock is held meanwhile. */
  static async run<T>(
    options: TrialOptions,
    work: (trials: Trials, paused: Plan | undefined) => Promise<T>,
  ): Promise<T> {
    const project = projectOf(options);
    return reading(project, chooseTree(project, options.name, options), options, async (session) => {
      const { manifest, upstream, word } = session;
      if (!manifest.verify)
        throw new PatchqError("usage", "this needs a `verify` command in the manifest", { file: manifest.file });
      const into = options.into === undefined ? undefined : resolve(options.cwd ?? ".", options.into);
      if (into) requireApart(session, into);
      const base = await upstream.revision(session.base);
      const atBase = await applyQueueAt(session, base);
      if (!needsNoPerson(atBase))
        throw new PatchqError("usage", "the queue fails where it was written", {
          hint: `repair it with: patchq resolve ${word}`,
        });
      // During a pause, what was chosen so far holds here too. Answers to conflicts come from the recorded resolutions.
      const paused = readPlan(project, manifest);
      const todo = todoOf(session, atBase).flatMap((entry) => {
        const planned = paused?.todo.find(({ file }) => file === entry.file);
        const acceptProposals = options.acceptProposals || planned?.acceptProposals;
        const extendSweeps = options.extendSweeps || planned?.extendSweeps;
        return planned?.resolution?.kind === "drop" ? [] : [{ ...entry, acceptProposals, extendSweeps }];
      });
      const trials = new Trials(session, base, todo, into);
      try {
        return await work(trials, paused);
      } finally {
        options.progress?.();
        remove(trials.done.some(({ log }) => log) ? join(trials.home, "tree") : trials.home);
      }
    });
  }

  replay(target: Revision, todo: readonly TodoEntry[] = this.todo): Promise<PatchResult[]> {
    return rebaseOnto(this.session, todo, this.base, target, true);
  }

  /** Tries some patches on a revision. `left` is about how many trials are still to come. */
  async try(subject: string, target: Revision, results: PatchResult[], left: number): Promise<Trial> {
    const open = results.find(({ status }) => needsPerson(status));
    const trial = open
      ? { result: "skipped" as const, reason: `${open.applied.file} conflicts` }
      : await this.verify(subject, { target, results }, left);
    this.done.push({ subject, ...trial });
    const { result, reason } = trial;
    this.session.options.progress?.(`${subject}: ${result}${reason ? ` (${reason})` : ""}`, undefined, "step");
    return { subject, ...trial };
  }

  private async verify(
    subject: string,
    queue: Pick<QueueResult, "target" | "results">,
    left: number,
  ): Promise<Omit<Trial, "subject">> {
    const { session, folder, home, done } = this;
    session.options.progress?.(`Trying ${subject}`, done.length / (done.length + left + 1));
    await writeBuildFolder(session, queue, folder, this.into ? "save" : "discard");
    const log = join(home, `${String(done.length + 1).padStart(3, "0")}.log`);
    const descriptor = fs.openSync(log, "w");
    const env = { ...userEnvironment(), PATCHQ_ROOT: session.project.root, GIT_CEILING_DIRECTORIES: dirname(folder) };
    const ran = await execa(...shellCommand(session.manifest.verify ?? ""), {
      ...{ cwd: folder, env, extendEnv: false, reject: false },
      stdio: ["ignore", descriptor as 1, descriptor as 1],
    }).finally(() => fs.closeSync(descriptor));
    if (ran.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
    if (ran.exitCode === EXIT_SKIP) return { result: "skipped", reason: `verify exited with ${EXIT_SKIP}`, log };
    return { result: ran.failed ? "bad" : "good", log };
  }
}
