// A checkout's index shows the open conflicts as git would, for `git status`, `git mergetool` and editors' merge views.
// The files on disk stay the only record of the answers.
import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { type FileVersion, isRegular, versionId } from "../base/version.js";
import { rowsIn } from "../git/listing.js";
import { writeBlob } from "../git/loose.js";
import { treeOf } from "../git/reader.js";
import type { Worktree } from "../git/worktree.js";
import type { Conflicts } from "./conflicts.js";
import { pathsInDispute } from "./file-conflict.js";

/** Git's stages 1, 2 and 3. */
const SIDES = ["base", "upstream", "patch"] as const;

/**
 * Gives three stages to each file with an open conflict, and takes them from the others. What a person has staged stays.
 * The stages differ only in the open conflicts, so a tool that merges them afresh keeps the answers so far.
 */
export async function syncStages(conflicts: Conflicts): Promise<void> {
  const { session, pause } = conflicts;
  const { worktree, isQueueOfCommits } = session.workingCopy;
  if (!isQueueOfCommits || pause.conflictedFiles.length + pause.fileConflicts.length === 0) return;
  const wanted = stagesOf(conflicts);
  const unmerged = groupBy(rowsIn(await worktree.git(["ls-files", "-z", "--unmerged"])), ({ path }) => path);
  const rowsFor = (path: Bytes): string[] =>
    (wanted.get(path) ?? []).flatMap((one, n) => (one ? `${one.mode} ${versionId(one)} ${n + 1}` : []));
  const paths = [...new Set([...wanted.keys(), ...conflicts.paths()])].filter(
    (path) => rowsFor(path).join() !== (unmerged.get(path) ?? []).map(({ fields }) => fields.join(" ")).join(),
  );
  if (paths.length === 0) return;

  const { head, content } = pause.position;
  const [before, paused] = await Promise.all(
    [head, content].map(async (id) => (await treeOf(worktree.reader, id)).entries(paths)),
  );
  const staged = new Set((await worktree.indexAgainst(content))?.map(({ path }) => path));
  const input = paths.flatMap((path, n) => {
    const entry = paused?.[n];
    // Where the disk keeps no modes, a new mode is known only from stage 0.
    const keepsMode = entry?.mode === (before?.[n]?.mode ?? "100644");
    if (!entry || !keepsMode || (staged.has(path) && !unmerged.has(path))) return [];
    for (const version of wanted.get(path) ?? []) if (version) writeBlob(worktree.gitDir, version.data);
    const rows = wanted.has(path) ? rowsFor(path) : [`${entry.mode} ${entry.id} 0`];
    return [`0 ${"0".repeat(40)}`, ...rows].map((row) => `${row}\t${path}\0`);
  });
  if (input.length > 0)
    await worktree.git(["update-index", "-z", "--index-info"], { input: input.join(""), writes: true });
}

/**
 * The files that were marked as resolved, as `git add` and `git mergetool` do. `git reset` and `git stash` forget that,
 * but `git stash push PATH` does not. So a file that is in a stash of the paused commit, `head`, does not count.
 */
export async function markedResolved(worktree: Worktree, head: string): Promise<Set<Bytes>> {
  const marked = rowsIn(await worktree.git(["ls-files", "-z", "--resolve-undo"])).map(({ path }) => path);
  const last = marked.length > 0 ? await worktree.git(["for-each-ref", "--format=%(parent)", "refs/stash"]) : "";
  const stashed = last.startsWith(head)
    ? await worktree.git(["diff-tree", "-r", "-z", "--name-only", head, "refs/stash"])
    : "";
  const isStashed = new Set(stashed.split("\0"));
  return new Set(marked.filter((path) => !isStashed.has(path)));
}

/** A dispute over names, modes or kinds of file has no three versions at one path. */
function stagesOf(conflicts: Conflicts): Map<Bytes, (FileVersion | undefined)[]> {
  const stages = new Map<Bytes, (FileVersion | undefined)[]>();
  const modes = new Map(conflicts.pause.conflictedFiles.map(({ path, mode }) => [path, mode]));
  for (const { conflict } of conflicts.isDropped() ? [] : conflicts.blocking()) {
    if (conflict.kind === "question" || stages.has(conflict.path)) continue;
    const { path } = conflict;
    const versions = SIDES.map((side) =>
      conflict.kind === "file"
        ? conflict.versions[side]
        : { mode: modes.get(path) ?? "100644", data: conflicts.side(path, side) },
    );
    const present = versions.filter((version) => version !== undefined);
    const isPlain = present.every((version) => isRegular(version) && version.mode === present[0]?.mode);
    if (isPlain && present.length > 1 && (conflict.kind !== "file" || pathsInDispute(conflict).length === 1))
      stages.set(path, versions);
  }
  return stages;
}
