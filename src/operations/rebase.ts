import { pinName } from "../project/pin.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { Report, TreeReport } from "../report/schema.js";
import type { Plan } from "../state/plan.js";
import { reading } from "./access.js";
import { approach } from "./approach.js";
import { operate } from "./conclude.js";
import { inspectTree } from "./inspect.js";
import { itemsOf, judgementReport } from "./judge.js";
import { type Run, runPlan } from "./run-plan.js";
import type { Options, Session } from "./session.js";
import { originOf, requireNoWork } from "./tree-move.js";
import { chooseTree, projectOf } from "./trees.js";

/** What every operation that carries a queue takes. */
export interface CarryOptions extends Options {
  name?: string;
  acceptProposals?: boolean;
  extendSweeps?: boolean;
  /** Pause at new sweep sites too, so that a person can review them. */
  reviewSweeps?: boolean;
  /** Run the manifest's `verify` on the result before it is written. */
  verify?: boolean;
  /** Record the result in the host repository. */
  commit?: boolean;
  dryRun?: boolean;
  /** Write the queue even if the audit finds lost or undone lines that nobody decided. */
  acceptLosses?: boolean;
  /** Go over edits, commits and stray files in the tree, saving them first. */
  force?: boolean;
}

export interface RebaseOptions extends CarryOptions {
  /** A tag, branch, commit or archive; by default, where `track` is. */
  to?: string;
}

/** Moves the pin and carries the queue over. */
export async function rebase(options: RebaseOptions = {}): Promise<Report> {
  return carrying("rebase", options, async (session) => {
    const {
      manifest,
      upstream: { source },
    } = session;
    const name = pinName(manifest.pin);
    if (options.to === undefined && !manifest.track && name) {
      const hint = `say where to go: patchq rebase ${session.word} --to ${source.versionWord}`;
      throw new PatchqError("usage", `${session.name} is pinned to ${name}, and has no \`track\``, {
        file: manifest.file,
        hint,
      });
    }
    const to = options.to === undefined ? [] : ["--to", shellWord(options.to)];
    const typed = ["rebase", session.word, ...to, ...flagsOf(options)].join(" ");
    const start = options.dryRun ? undefined : cleanStart(session, options, typed);
    const laid = await approach(session, options.to);
    if (laid.failsAtBase) return judgementReport(session, laid, "failed");
    const target = laid.target.pin;
    const repeat = [`--to ${shellWord(source.lastingName(target, options.to))}`];
    const plan = planFor("rebase", options, {
      base: laid.base.pin,
      target,
      items: itemsOf(session, laid.outcomes),
      repeat,
    });
    return runPlan(session, plan, runFor(options, start));
  });
}

/** Runs an operation that needs no pause to be open. A dry run takes no lock and writes nothing. */
export async function carrying(
  command: string,
  options: CarryOptions,
  work: (session: Session) => Promise<TreeReport>,
): Promise<Report> {
  const unpaused = (session: Session): Promise<TreeReport> => {
    session.assertNotPaused();
    return work(session);
  };
  if (!options.dryRun) return operate(options.name, options, { command, commit: options.commit }, unpaused);
  const project = projectOf(options);
  return {
    version: 1,
    command,
    trees: [await reading(project, chooseTree(project, options.name, options), options, unpaused)],
  };
}

/** Begins looking at the tree now, so that on a large one this overlaps the replay. The tree must hold no work. */
export function cleanStart(session: Session, { force }: CarryOptions, command: string): Run["start"] {
  const looking = inspectTree(session);
  looking.catch(() => undefined);
  let started: ReturnType<Run["start"]> | undefined;
  return () => {
    started ??= looking.then(async (state) => {
      await requireNoWork(session, state, force, command);
      const origin = await originOf(session, state);
      return { origin, now: origin.position };
    });
    return started;
  };
}

export function planFor(command: string, options: CarryOptions, fields: Omit<Plan, "command">): Plan {
  const { acceptProposals, extendSweeps, verify, commit, acceptLosses } = options;
  return {
    command,
    acceptLosses,
    verify,
    commit,
    ...fields,
    repeat: [...(fields.repeat ?? []), ...flagsOf(options)],
    items: fields.items.map((item) => ({ ...item, acceptProposals, extendSweeps })),
  };
}

/** The options that a hint must repeat, for the command to do what was asked. */
function flagsOf({ acceptProposals, extendSweeps, verify, commit }: CarryOptions): string[] {
  const flags = {
    "--accept-proposals": acceptProposals,
    "--extend-sweeps": extendSweeps,
    "--verify": verify,
    "--commit": commit,
  };
  return Object.entries(flags).flatMap(([flag, isGiven]) => (isGiven ? [flag] : []));
}

export function runFor({ dryRun, force, reviewSweeps }: CarryOptions, start: Run["start"] | undefined): Run {
  return { start: start ?? (async () => ({ origin: {} })), dryRun, force, reviewFrom: reviewSweeps ? 0 : undefined };
}
