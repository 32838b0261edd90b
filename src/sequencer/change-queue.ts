import { once } from "../base/collections.js";
import { samePlace } from "../manifest/pin.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { type QueueResult, todoOf } from "../queue/replay-queue.js";
import { type Accepting, acceptNames } from "../replay/accept.js";
import type { Report, TreeReport } from "../report/schema.js";
import { readingOne } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import type { Plan, PlanFields, PlanKind, TodoEntry } from "../state/plan.js";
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
  return { version: 1, command, trees: [await readingOne(options.name, options, unpaused)] };
}

/** A run on a tree that must hold no work. The look at it begins now, so that on a large one this overlaps the replay. */
export function cleanRun(session: Session, options: ChangeOptions, command: string): RunOptions {
  if (options.dryRun) return runFrom(options);
  const looking = inspectTree(session);
  looking.catch(() => undefined);
  return runFrom(options, async () => {
    await requireNoWork(session, await looking, options.force, command);
    return startingPointOf(session, await looking);
  });
}

export function runFrom(
  { dryRun, force, reviewSweeps }: ChangeOptions,
  origin: RunOptions["origin"] = async () => ({}),
): RunOptions {
  return { origin: once(origin), dryRun, force, reviewFrom: reviewSweeps ? 0 : undefined };
}

/** The pins and entries of a plan that keeps every patch. */
export function keepingAll(
  session: Session,
  queue: QueueResult,
): Pick<Plan, "base" | "target"> & { todo: TodoEntry[] } {
  return { base: queue.base.pin, target: queue.target.pin, todo: todoOf(session, queue) };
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
    ...{ command, acceptProposals, accept, extendSweeps, acceptLosses, verify, commit, variants: session.variants },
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
