import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { PatchqError } from "../../base/error.js";
import { needsPerson } from "../../base/status.js";
import { userEnvironment } from "../../git/run.js";
import { samePlace } from "../../manifest/pin.js";
import { rebaseOnto } from "../../queue/rebase-onto.js";
import type { QueueResult } from "../../queue/replay-queue.js";
import { applyQueueAt, todoOf } from "../../queue/replay-queue.js";
import type { WithAnswers } from "../../queue/resolver.js";
import { type Accepting, acceptNames } from "../../replay/accept.js";
import type { PatchResult } from "../../replay/model.js";
import { readingOne } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import type { Session } from "../../session/session.js";
import type { Plan, TodoEntry } from "../../state/plan.js";
import { firstPass, readPlan } from "../../state/plan.js";
import { ifPossible, remove } from "../../system/files.js";
import { runUserCommand } from "../../system/user-command.js";
import { requireApart, writeBuildFolder } from "../../tree/build-folder.js";
import type { Revision } from "../../upstream/source.js";

/** As for `git bisect run`: the command cannot tell. */
const EXIT_SKIP = 125;

export interface TrialOptions extends Options, Accepting {
  name?: string;
  /** A tag, branch, commit or archive. */
  to?: string;
  extendSweeps?: boolean;
  /** Build in this folder and keep it, so that the next run can use its output. By default a temporary one is used. */
  into?: string;
}

type TriedQueue = Pick<QueueResult, "target" | "results">;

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
  /** The last state that passed and the last that failed. A search ends between them. */
  private readonly last = new Map<Trial["result"], { subject: string; queue: TriedQueue }>();
  private keepsOutput = true;

  private constructor(
    readonly session: Session,
    readonly base: Revision,
    /** The queue as it applies to its base. */
    readonly todo: TodoEntry[],
    readonly paused: Plan | undefined,
    private readonly into: string | undefined,
    private readonly home = fs.mkdtempSync(join(tmpdir(), "patchq-trials-")),
  ) {
    this.folder = into ?? join(home, "tree");
  }

  /** Runs `work` on the tree that is meant. Nothing in the project is written, and no lock is held meanwhile. */
  static async run<T>(options: TrialOptions, work: (trials: Trials) => Promise<T>): Promise<T> {
    return readingOne(options.name, options, async (session) => {
      const { manifest, word } = session;
      if (!manifest.verify)
        throw new PatchqError("usage", "this needs a `verify` command in the manifest", { file: manifest.file });
      const into = options.into === undefined ? undefined : resolve(options.cwd ?? ".", options.into);
      if (into) requireApart(session, into);
      const plan = readPlan(session.project, manifest);
      const variants = options.variant || !plan ? session.variants : plan.variants;
      // A plan for other variants is about another queue.
      const paused = plan && { ...plan, todo: variants.join() === plan.variants.join() ? firstPass(plan) : [] };
      const atBase = await applyQueueAt(session, undefined, variants);
      if (atBase.failsAtBase)
        throw new PatchqError("usage", "the queue fails where it was written", {
          hint: `repair it with: patchq resolve ${word}`,
        });
      const todo = todoOf(session, atBase).map((entry) =>
        withOptions(
          { ...entry, accept: session.manifest.accept },
          options,
          plan && firstPass(plan).find(({ file }) => file === entry.file),
        ),
      );
      const trials = new Trials(session, atBase.base, todo, paused, into);
      const tidy = (): void => {
        for (const part of trials.done.some(({ log }) => log) ? ["tree", "clean"] : [""])
          ifPossible(() => remove(join(trials.home, part)));
      };
      // An interrupt ends the process at once.
      process.on("exit", tidy);
      try {
        return await work(trials);
      } finally {
        process.off("exit", tidy);
        options.progress?.();
        tidy();
      }
    });
  }

  /** Conflicts get the answers that are remembered. */
  replay(target: Revision, todo: readonly TodoEntry[] = this.todo): Promise<PatchResult[]> {
    return rebaseOnto(this.session, todo, this.base, target, true);
  }

  /**
   * As `replay`, with what was decided during a pause. At the pause's target, that is its whole plan. Elsewhere, a patch
   * that was dropped stays for as long as it merges, because upstream may not yet have what replaced it.
   */
  async replayAsPaused(target: Revision): Promise<PatchResult[]> {
    const { session, paused } = this;
    if (paused && paused.todo.length > 0 && samePlace(paused.target, target.pin)) {
      const todo = paused.todo.map((entry) => withOptions(entry, session.options, entry));
      return rebaseOnto(session, todo, await session.upstream.revision(paused.base), target, true);
    }
    const drops = new Set(paused?.todo.flatMap(({ file, resolution }) => (resolution?.kind === "drop" ? [file] : [])));
    for (let { todo } = this; ; ) {
      const results = await this.replay(target, todo);
      const open = results.find(({ status }) => needsPerson(status))?.applied.file;
      if (open === undefined || !drops.has(open)) return results;
      todo = todo.filter(({ file }) => file !== open);
    }
  }

  /** Tries some patches on a revision. `left` is about how many trials are still to come. */
  async try(subject: string, target: Revision, results: PatchResult[], left: number): Promise<Trial> {
    const open = results.find(({ status }) => needsPerson(status));
    if (open) return this.skip(subject, `${open.applied.file} conflicts`);
    const queue = { target, results };
    if (!this.keepsOutput) return this.inEmptyFolder(subject, queue, left);
    const trial = this.note({ subject, ...(await this.verify(subject, queue, left)) });
    if (trial.result !== "skipped") this.last.set(trial.result, { subject, queue });
    return trial;
  }

  /** Runs a search, and tries its two ends again in an empty folder. If old output misled it, it is run again with none. */
  async confirming<T>(search: () => Promise<T>): Promise<T> {
    const found = await search();
    if (this.into === undefined && this.done.length === 1) return found;
    for (const [result, { subject, queue }] of this.last) {
      if ((await this.inEmptyFolder(subject, queue, 1)).result === result) continue;
      this.keepsOutput = false;
      return search();
    }
    return found;
  }

  /** As `try`, and a pass is confirmed in an empty folder: a build may keep its output for a file that is gone. */
  async tryClean(subject: string, target: Revision, results: PatchResult[], left: number): Promise<Trial> {
    const trial = await this.try(subject, target, results, left);
    return trial.result === "good" ? this.inEmptyFolder(subject, { target, results }, left) : trial;
  }

  private async inEmptyFolder(subject: string, queue: TriedQueue, left: number): Promise<Trial> {
    const [again, folder] = [`${subject}, in a clean build`, join(this.home, "clean")];
    try {
      return this.note({ subject: again, ...(await this.verify(again, queue, left, folder)) });
    } finally {
      ifPossible(() => remove(folder));
    }
  }

  skip(subject: string, reason: string): Trial {
    return this.note({ subject, result: "skipped", reason });
  }

  private note(trial: Trial): Trial {
    const { subject, result, reason } = trial;
    this.done.push(trial);
    this.session.options.progress?.(`${subject}: ${result}${reason ? ` (${reason})` : ""}`, undefined, "step");
    return trial;
  }

  private async verify(
    subject: string,
    queue: TriedQueue,
    left: number,
    folder = this.folder,
  ): Promise<Omit<Trial, "subject">> {
    const { session, home, done } = this;
    session.options.progress?.(`Trying ${subject}`, done.length / (done.length + left + 1));
    await writeBuildFolder(session, queue, folder, this.into ? "save" : "discard");
    const log = join(home, `${String(done.length + 1).padStart(3, "0")}.log`);
    const descriptor = fs.openSync(log, "w");
    const env = { ...userEnvironment(), PATCHQ_ROOT: session.project.root, GIT_CEILING_DIRECTORIES: dirname(folder) };
    const options = { cwd: folder, env, output: [descriptor, descriptor] } as const;
    const ran = await runUserCommand(session.manifest.verify ?? "", options).finally(() => fs.closeSync(descriptor));
    if (ran.exitCode === EXIT_SKIP) return { result: "skipped", reason: `verify exited with ${EXIT_SKIP}`, log };
    return { result: ran.exitCode === 0 ? "good" : "bad", log };
  }
}

/** The entry with the flags of this command and those of the paused one, and with what a resolver said there. */
function withOptions(
  entry: TodoEntry,
  options: TrialOptions,
  planned?: TodoEntry & WithAnswers,
): TodoEntry & WithAnswers {
  return {
    ...entry,
    acceptProposals: options.acceptProposals || planned?.acceptProposals,
    accept: acceptNames(options.accept) ?? planned?.accept ?? entry.accept,
    extendSweeps: options.extendSweeps || planned?.extendSweeps,
    resolverAnswers: planned?.resolverAnswers,
  };
}
