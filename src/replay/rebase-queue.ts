import { once, required } from "../base/collections.js";
import { type Progress, withProgress } from "../base/progress.js";
import { needsPerson, worstStatus } from "../base/status.js";
import type { Commit, History } from "../objects/model.js";
import type { Tree } from "../objects/tree.js";
import { blameConflicts } from "./blame.js";
import { BlockedLines } from "./blocked.js";
import { Bump } from "./bump.js";
import { findDeclared, NONE_DECLARED } from "./declared-sweeps.js";
import { Files, pathsOf } from "./files.js";
import { followSweeps } from "./follow-sweeps.js";
import type { AppliedPatch, PatchResult, RecordedResolutions, Resolver } from "./model.js";
import { Names } from "./names.js";
import { rebasePatch } from "./rebase-patch.js";
import { scopeSweeps } from "./sweep-scope.js";
import { withHeaders } from "./sweep-sites.js";
import { Timeline } from "./timeline.js";
import { findUpstreamed } from "./upstreamed.js";
import type { Verdicts } from "./verdict-model.js";
import { keptDrop } from "./verdicts.js";

interface RebaseInputs {
  base: Tree;
  target: Tree;
  /** Missing when the pin stays, and for archives. */
  history?: History;
  /** Blamed for a conflict that history does not explain. */
  targetCommit?: Commit;
  recorded?: RecordedResolutions;
  resolver?: Resolver;
  verdicts?: Verdicts;
  progress?: Progress;
}

/** Merges patches, one after another, onto a target. Those after a conflict still get a result. */
export async function rebaseQueue(
  given: readonly AppliedPatch[],
  { base, target, history, targetCommit, recorded, resolver, verdicts, progress }: RebaseInputs,
): Promise<PatchResult[]> {
  // All that can be foreseen is asked for before the first merge, so that it shares a few rounds.
  const bump = new Bump(base, target, verdicts);
  const files = new Files(target);
  const paths = given.flatMap((applied) => pathsOf(applied.changes));
  const moves = await bump.moves(paths);
  const descriptions = await Promise.all(given.map((applied) => followSweeps(applied, bump, moves)));
  const patches = given.map((applied, n) => (descriptions[n] ? { ...applied, description: descriptions[n] } : applied));
  const names = new Names(files, moves);
  const known = new Set(paths.flatMap((path) => [path, moves.files.get(path) ?? names.rehome(path)]));
  const resolved = patches.flatMap(({ resolution }) => (resolution?.kind === "files" ? resolution.writes : []));
  const [commits, declared] = await Promise.all([
    history?.(known) ?? [],
    // While the pin stays, the result changes only on request.
    Promise.all(
      patches.map((applied) =>
        base.id !== target.id || applied.extendSweeps ? findDeclared(applied, target) : NONE_DECLARED,
      ),
    ),
    files.load([...known, ...resolved.map((write) => write.path)]),
  ]);
  const timeline = new Timeline(commits, moves.files, target.reader);
  const [matches] = await Promise.all([
    findUpstreamed(patches, { timeline, files, bump, progress }),
    files.load(declared.flatMap(({ paths }) => paths)),
  ]);
  const sweeps = patches.map((_, index) =>
    once(async () => {
      const found = base.id === target.id ? [] : await scopeSweeps(patches, index, bump);
      await files.load(found.flatMap(({ scope }) => scope));
      return found;
    }),
  );
  // Those of a patch that upstream took are needed only if something speaks against dropping it.
  await Promise.all(sweeps.flatMap((find, index) => (matches[index]?.status === "upstreamed" ? [] : find())));

  const blocked = new BlockedLines();
  const context = { files, names, bump, timeline, blocked, recorded, resolver };
  const results: PatchResult[] = [];
  for (const [index, applied] of withProgress(progress, "Merging the patches", [...patches.entries()])) {
    // Once upstream has taken a patch that writes a sweep's old text, upstream's uses of that text are no sites.
    const isOver = matches[index]?.status === "upstreamed" && declared[index]?.sparing.size;
    const own = { inferred: required(sweeps[index]), declared: (!isOver && declared[index]) || NONE_DECLARED };
    const rebase = (): ReturnType<typeof rebasePatch> => rebasePatch(applied, matches[index], own, context);
    // Whether a patch with a declared sweep is dropped depends on files that it does not name.
    const result = await (own.declared.sweeps.length > 0
      ? rebase()
      : keptDrop(applied, matches[index], context, rebase));
    if (result.sweeps.length > 0) result.sweeps = await withHeaders(result, await own.inferred());
    // What history shows to be upstream, or a person dropped, is gone whatever becomes of the patches under it.
    blocked.update(applied, result.match?.status === "upstreamed" || applied.resolution ? [] : result.hunks);
    const status = worstStatus(result.hunks.map((hunk) => hunk.status));
    // While it is open whether upstream has a patch, all of it is an open conflict, and is left as upstream has it.
    const made = matches[index] && needsPerson(status) ? [] : result.changes;
    files.apply(made);
    names.note(applied, made);
    results.push({
      ...result,
      status,
      dropped: result.dropped && status !== "blocked",
      description: descriptions[index],
    });
  }
  await blameConflicts(results, timeline, targetCommit, verdicts);
  return results;
}
