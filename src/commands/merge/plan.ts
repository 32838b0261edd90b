import type { HostHistory } from "../../host/host-history.js";
import type { Project } from "../../manifest/project.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import type { MergeFields, PlanFields } from "../../state/plan.js";
import type { Revision } from "../../upstream/source.js";
import type { CommitOptions, MergeCommits } from "./commits.js";
import { promiseOf } from "./promise.js";
import type { MergedQueue } from "./queues.js";
import type { SideName, Sides } from "./sides.js";
import { patchedTrees } from "./trees.js";

export interface MergeOptions extends Omit<ChangeOptions, "name">, CommitOptions {
  names?: string[];
  /** The merged pin, for when the two sides moved it apart. */
  to?: string;
  /** The side that wins where both changed a name, a message or the order, or one dropped what the other changed. */
  prefer?: SideName;
}

export interface Merging {
  project: Project;
  history: HostHistory;
  commits: MergeCommits;
  options: MergeOptions;
}

/** The plan that replays a merged list. */
export async function mergePlan(
  sides: Sides,
  queue: MergedQueue,
  target: Revision,
): Promise<{ fields: Pick<PlanFields, "base" | "target" | "todo">; kind: MergeFields }> {
  const todo = queue.patches.flatMap(({ entry, todo }) => todo.map((one) => ({ ...one, when: entry.when })));
  const [trees, promise] = [await patchedTrees(sides, target, queue), await promiseOf(sides, target, queue)];
  return { fields: { base: queue.other.base.pin, target: target.pin, todo }, kind: { kind: "merge", trees, promise } };
}
