import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { Conflicts } from "../conflicts/conflicts.js";
import { assertUnchanged } from "../queue/inputs.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { readPlan } from "../state/plan.js";
import { runPlan } from "./run-plan.js";

/** Pauses again at the same patch, now with a resolver's proposals. */
export async function askAgain(session: Session, conflicts: Conflicts): Promise<TreeReport> {
  const { pause } = conflicts;
  assertUnchanged(session, pause.inputs);
  const work = await session.workingCopy.editsFrom(pause.position.content, conflicts.paths());
  const plan = required(readPlan(session.project, session.manifest));
  if (work.length > 0 || conflicts.isDropped()) {
    const hint = `open them again with: patchq resolve ${session.word} --take open\nor give --resolver with --continue, for the patches after this one`;
    throw new PatchqError(
      "usage",
      "the paused patch already has answers, which the resolver's proposals would replace",
      { hint },
    );
  }
  if (pause.kind === "verify") return pause.report;
  // Nothing may be written here, so the plan must stop at this patch even if every conflict gets a proposal.
  const entry = required(plan.todo[pause.entry]);
  entry.acceptProposals = false;
  entry.accept = undefined;
  return runPlan(session, plan, {
    start: async () => ({ origin: pause.origin, now: pause.position }),
    reviewFrom: pause.index,
  });
}
