import { worstStatus } from "../base/status.js";
import type { Commit, History } from "../objects/model.js";
import type { Tree } from "../objects/tree.js";
import { blameConflicts } from "./blame.js";
import { UnsettledLines } from "./blocked.js";
import { Bump } from "./bump.js";
import { Files, pathsOf } from "./files.js";
import type { Memory, Outcome, Step } from "./model.js";
import { Names } from "./names.js";
import { carryStep } from "./rebase-patch.js";
import { scopeSweeps } from "./sweep-scope.js";
import { Timeline } from "./timeline.js";
import { findUpstreamed } from "./upstreamed.js";

interface Crossing {
  base: Tree;
  target: Tree;
  /** Missing when the pin stays, and for archives. */
  history?: History;
  /** Blamed for a conflict that history does not explain. */
  targetCommit?: Commit;
  memory?: Memory;
}

/** Merges steps, one after another, onto a target. A conflict never ends the judging. */
export async function carry(
  steps: readonly Step[],
  { base, target, history, targetCommit, memory }: Crossing,
): Promise<Outcome[]> {
  // All that can be foreseen is asked for before the first merge, so that it shares a few rounds.
  const bump = new Bump(base, target);
  const files = new Files(target);
  const paths = steps.flatMap((step) => pathsOf(step.changes));
  const moves = await bump.moves(paths);
  const names = new Names(files, moves);
  const known = new Set(paths.flatMap((path) => [path, moves.files.get(path) ?? names.rehome(path)]));
  const decided = steps.flatMap(({ decision }) => (decision?.kind === "files" ? decision.writes : []));
  const [commits, sweeps] = await Promise.all([
    history?.(known) ?? [],
    base.id === target.id ? [] : scopeSweeps(steps, bump),
    files.load([...known, ...decided.map((write) => write.path)]),
  ]);
  const timeline = new Timeline(commits, moves.files, target.reader);
  const [verdicts] = await Promise.all([
    findUpstreamed(steps, timeline, files),
    files.load(sweeps.flat().flatMap((sweep) => sweep.scope)),
  ]);

  const unsettled = new UnsettledLines();
  const outcomes: Outcome[] = [];
  for (const [index, step] of steps.entries()) {
    const outcome = await carryStep(step, verdicts[index], sweeps[index] ?? [], { files, names, bump, memory });
    // What history shows to be upstream, or a person dropped, is gone whatever becomes of the patches under it.
    unsettled.judge(step, outcome.verdict?.status === "upstreamed" || step.decision ? [] : outcome.hunks);
    const status = worstStatus(outcome.hunks.map((hunk) => hunk.status));
    files.apply(outcome.changes);
    names.note(step.changes);
    outcomes.push({ ...outcome, status, dropped: outcome.dropped && status !== "blocked" });
  }
  await blameConflicts(outcomes, timeline, targetCommit);
  return outcomes;
}
