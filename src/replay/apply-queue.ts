import { type Bytes, toText } from "../base/bytes.js";
import { memoize, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { worstStatus } from "../base/status.js";
import { nextTurn } from "../base/turn.js";
import type { FileChange } from "../base/version.js";
import type { Tree } from "../objects/tree.js";
import { type ApplyOptions, applyPatch, patchPaths } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import type { Patch, Placement, Rejection } from "../patch/model.js";
import { BlockedRejects } from "./blocked.js";
import { citationsIn } from "./citations.js";
import { recordExcerpts } from "./excerpts.js";
import { Files, renamesOf, vacatedBy } from "./files.js";
import type { AppliedPatch, HunkResult, PatchResult, Resolution } from "./model.js";
import { rejectsOf } from "./rejects.js";

export interface QueuedPatch {
  file: string;
  /** Where the patch is kept, for messages. */
  location: string;
  patch: Patch;
  resolution?: Resolution;
}

/** Applies patch files, by their context, to the commit that they were written on. */
export async function applyQueue(
  base: Tree,
  queue: readonly QueuedPatch[],
  options: ApplyOptions,
): Promise<PatchResult[]> {
  const files = new Files(base);
  const resolved = queue.flatMap(({ resolution }) => (resolution?.kind === "files" ? resolution.writes : []));
  await files.load([...queue.flatMap(({ patch }) => patchPaths(patch)), ...resolved.map((write) => write.path)]);
  const blocked = new BlockedRejects();
  const results: PatchResult[] = [];
  for (const queued of queue) {
    await nextTurn();
    const result = applyListed(queued, files, options);
    blocked.update(queued.file, result.hunks);
    files.apply(result.changes);
    results.push({ ...result, status: worstStatus(result.hunks.map((hunk) => hunk.status)) });
  }
  return results;
}

const saidBy = memoize(({ header }: Patch) => ({ description: describePatch(header), cites: citationsIn(header) }));

function applyListed(
  { file, location, patch, resolution }: QueuedPatch,
  files: Files,
  options: ApplyOptions,
): PatchResult {
  const applied = applyPatch(patch, files.read, options);
  const { changes, hunks } = rejectObstructed(applied.changes, applied.hunks, files, location);
  recordExcerpts(changes, patch, hunks);
  const appliedPatch: AppliedPatch = { file, ...saidBy(patch), changes, hunks, resolution };
  const allHunks = hunks.map((placement): HunkResult => {
    const hunk = { placement, path: placement.path, line: (placement.range?.start ?? 0) + 1, conflicts: [] };
    if (placement.rejection && resolution) return { ...hunk, status: "merged", method: "resolved" };
    if (placement.rejection) return { ...hunk, status: "conflict", note: placement.rejection.reason };
    return placement.fuzz > 0 ? { ...hunk, status: "merged", method: "fuzz" } : { ...hunk, status: "clean" };
  });
  const result: PatchResult = {
    applied: appliedPatch,
    status: "clean",
    changes,
    dropped: false,
    hunks: allHunks,
    conflictedFiles: [],
    fileConflicts: [],
    sweeps: [],
  };
  if (resolution) {
    const chosen = resolution.kind === "files" ? files.changesBy(resolution.writes, renamesOf(changes)) : [];
    return { ...result, changes: chosen, dropped: chosen.length === 0 };
  }
  return { ...result, ...rejectsOf({ changes, hunks }, files.read) };
}

/** A new file cannot go where a folder is, or below a file. Below a symlink it would land outside the tree. */
function rejectObstructed(
  changes: FileChange[],
  hunks: Placement[],
  files: Files,
  location: string,
): { changes: FileChange[]; hunks: Placement[] } {
  const made = changes.filter((change) => change.after && (!change.before || change.oldPath !== undefined));
  if (made.length === 0) return { changes, hunks };
  const after = new Files(files.tree);
  after.apply(made);
  const leaving = vacatedBy(changes);
  const own = new Map(made.map((change) => [change.path, change.after]));
  const reasons = new Map<Bytes, string>();
  for (const { path } of made) {
    const [obstacle] = [...files.obstacles(path, leaving), ...after.obstacles(path, leaving).filter((p) => own.has(p))];
    if (obstacle === undefined) continue;
    if (path.startsWith(`${obstacle}/`) && (own.get(obstacle) ?? files.read(obstacle))?.mode === "120000") {
      const line = hunks.find((hunk) => hunk.path === path)?.patchLine;
      const message = `${toText(path)} would be written through the symlink ${toText(obstacle)}`;
      throw new PatchqError("unsafe-path", message, { file: location, line });
    }
    reasons.set(path, `${toText(path)} cannot be made, because ${toText(obstacle)} is in its way`);
  }
  const rejection = (reason: string): Rejection => ({
    kind: "whole-file",
    reason,
    expected: [],
    replacement: [],
    found: [],
  });
  return {
    changes: changes.filter((change) => !reasons.has(change.path)),
    hunks: hunks.map((hunk) =>
      reasons.has(hunk.path) ? { ...hunk, rejection: rejection(required(reasons.get(hunk.path))) } : hunk,
    ),
  };
}
