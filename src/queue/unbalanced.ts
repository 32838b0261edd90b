import { type Bytes, fromText, toText } from "../base/bytes.js";
import { type FileChange, isText } from "../base/version.js";
import { findImbalance } from "../merge/balance.js";
import type { PatchResult } from "../replay/model.js";

import type { HunkReport, Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** For the patches that were merged with no person. A person's answer is checked when it is given. */
export function warnIfUnbalanced(session: Session, results: readonly PatchResult[]): void {
  for (const { status, applied, hunks, changes } of results) {
    if (status !== "merged" || applied.resolution) continue;
    const moves = hunks.map(({ placement, path }) => ({ path: toText(placement.path), newPath: toText(path) }));
    const check = balanceCheck(applied.changes, moves, session.manifest.tree);
    const hint = `look at the result of ${applied.file}`;
    for (const problem of changes.flatMap((change) => check(change) ?? [])) session.warnings.push({ ...problem, hint });
  }
}

/**
 * Makes the check for one patch's result, file by file. `written` is the patch's change on its base, `hunks` say where
 * upstream moved its files, and `folder` is the tree. The check takes a file's change on the target.
 */
export function balanceCheck(
  written: readonly FileChange[],
  hunks: readonly Pick<HunkReport, "path" | "newPath">[],
  folder: string,
): (change: FileChange) => Problem | undefined {
  const moved = new Map(hunks.map(({ path, newPath = path }) => [fromText(path), fromText(newPath)]));
  const byPath = new Map<Bytes, FileChange>(written.map((change) => [moved.get(change.path) ?? change.path, change]));
  return ({ path, before, after }) => {
    if (!isText(after)) return undefined;
    const upstream = before?.data ?? "";
    const own = byPath.get(path);
    const [base, patch] = own ? [own.before?.data ?? "", own.after?.data ?? ""] : [upstream, upstream];
    const found = findImbalance(path, { base, upstream, patch, result: after.data });
    if (!found) return undefined;
    const message = `\`${found.token}\` has no partner in the result`;
    return { code: "unbalanced", message, file: `${folder}/${toText(path)}`, line: found.line };
  };
}
