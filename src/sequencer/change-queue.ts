import { samePlace } from "../manifest/pin.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { type Accepting, acceptNames } from "../replay/accept.js";
import type { Report, TreeReport } from "../report/schema.js";
import { reading } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTree, projectOf } from "../session/trees.js";
import type { Plan, PlanFields, PlanKind } from "../state/plan.js";
import { requireNoWork, startingPointOf } from "../tree/checkout.js";
import { inspectTree } from "../tree/inspect.js";
import type { RunOptions } from "./model.js";
import { runOperation } from "./run-operation.js";

/** What every operation that changes a queue takes. */
export interface ChangeOptions extends Options, Accepting {
  name?: string;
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
  /** Overwrite edits, commits and stray files in the tree, saving them first. */
  force?: boolean;
}

/** Runs an operation that needs no pause to be open. A dry run takes no lock and writes nothing. */
export async function changeQueue(
  command: string,
  options: ChangeOptions,
  work: (session: Session) => Promise<TreeReport>,
): Promise<Report> {
  const unpaused = async (session: Session): Promise<TreeReport> => {
    session.assertNotPaused();
    await findRecipeBase(session);
    return work(session);
  };
  if (!options.dryRun) return runOperation(options.name, options, { command, commit: options.commit }, unpaused);
  const project = projectOf(options);
  return {
    version: 1,
    command,
    trees: [await reading(project, chooseTree(project, options.name, options), options, unpaused)],
  };
}

/** Begins looking at the tree now, so that on a large one this overlaps the replay. The tree must hold no work. */
export function cleanStart(session: Session, { force }: ChangeOptions, command: string): RunOptions["start"] {
  const looking = inspectTree(session);
  looking.catch(() => undefined);
  let started: ReturnType<RunOptions["start"]> | undefined;
  return () => {
    started ??= looking.then(async (state) => {
      await requireNoWork(session, state, force, command);
      const origin = await startingPointOf(session, state);
      return { origin, now: origin.position };
    });
    return started;
  };
}

export function planFor(
  session: Session,
  command: string,
  options: ChangeOptions,
  fields: Omit<PlanFields, "command" | "variants">,
  kind: PlanKind = { kind: "rebase" },
): Plan {
  const { acceptProposals, extendSweeps, verify, commit, acceptLosses } = options;
  const given = acceptNames(options.accept);
  // The manifest speaks of upstream's changes to the listed patches, and not of a person's edits or a new order.
  const accept = given ?? (samePlace(fields.base, fields.target) ? undefined : session.manifest.accept);
  return {
    ...{
      command,
      acceptProposals,
      accept,
      extendSweeps,
      acceptLosses,
      verify,
      commit,
      variants: session.variants,
    },
    ...fields,
    ...kind,
    repeat: [...(fields.repeat ?? []), ...flagsOf(options)],
    todo: fields.todo.map((entry) => ({
      ...entry,
      acceptProposals,
      accept: entry.action === "pick" ? accept : given,
      extendSweeps,
    })),
  };
}

/** The options that a hint must repeat, for the command to do what was asked. */
export function flagsOf({ acceptProposals, accept, extendSweeps, verify, commit }: ChangeOptions): string[] {
  const flags = {
    "--accept-proposals": acceptProposals,
    [`--accept ${acceptNames(accept)?.join(",")}`]: accept?.length,
    "--extend-sweeps": extendSweeps,
    "--verify": verify,
    "--commit": commit,
  };
  return Object.entries(flags).flatMap(([flag, isGiven]) => (isGiven ? [flag] : []));
}

export function runFor(
  { dryRun, force, reviewSweeps }: ChangeOptions,
  start: RunOptions["start"] | undefined,
): RunOptions {
  return { start: start ?? (async () => ({ origin: {} })), dryRun, force, reviewFrom: reviewSweeps ? 0 : undefined };
}
