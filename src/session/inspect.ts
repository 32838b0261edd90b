import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import type { Applied } from "../state/snapshot.js";
import type { InspectOptions, TreeState } from "../working-copy/model.js";
import { isSettled, judgeAtPin, lay } from "./replay-queue.js";
import type { Session } from "./session.js";
import { buildSnapshot, layersOf } from "./snapshot.js";

/** How the tree differs from what patchq, or the user's git, last wrote there. */
export function inspectTree(session: Session, options: InspectOptions = {}): Promise<TreeState> {
  return session.vendored.inspect(session, () => queueSnapshots(session), options);
}

async function queueSnapshots(session: Session): Promise<Applied[]> {
  const { base, target, outcomes } = await judgeAtPin(session);
  const candidates = [{ revision: target, outcomes }];
  if (base !== target) candidates.push({ revision: base, outcomes: await lay(session, base) });
  const snapshots: Applied[] = [];
  for (const candidate of candidates.filter((one) => isSettled(one.outcomes)))
    snapshots.push(await buildSnapshot(session, candidate.revision, await layersOf(session, candidate.outcomes)));
  return snapshots;
}

/** Refuses to take edits from a tree that can be read in two ways. `command` is what the person ran. */
export function requireNoDoubt({ manifest, word }: Session, { doubt }: TreeState, command: string): void {
  if (!doubt) return;
  const ways = [
    `if you changed them, and the patches should follow: patchq ${command} --changed-by me`,
    doubt.isSeparable
      ? `if git did, and the patches are right: patchq ${command} --changed-by git`
      : `if the patches are right, save these files and write the tree again: patchq apply ${word} --force`,
  ];
  const message = `it is not clear who changed ${listPaths(doubt.paths)} in ${manifest.tree}: ${doubt.cause}`;
  throw new PatchqError("tree-ambiguous", message, { hint: ways.join("\n") });
}
