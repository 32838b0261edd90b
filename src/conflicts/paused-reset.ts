import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { allInOrder } from "../base/turn.js";
import type { FileVersion } from "../base/version.js";
import { sameVersion, versionId } from "../base/version.js";
import { treeOf } from "../git/reader.js";
import type { DiskChange } from "../git/worktree.js";
import { readVersions } from "../objects/tree.js";
import { writesOf } from "../replay/files.js";
import { readChoices } from "../state/pause.js";
import type { ChangedBy } from "../working-copy/model.js";
import { containsChange } from "../working-copy/tree-reader.js";
import { userFilesOf } from "../working-copy/user-git.js";
import { writeAnswer } from "./answer.js";
import type { Conflicts } from "./conflicts.js";
import { markedResolved } from "./index-stages.js";
import type { Entry } from "./model.js";
import { CHOICES } from "./regions.js";

/**
 * `git stash`, `git checkout` or `git reset` during a pause puts files back as they were. That is no answer: taken as one,
 * it would drop the patch or make it undo the bump. Refuses such a tree or, if git is said to have done it, restores it.
 */
export async function requireNoReset(conflicts: Conflicts, changedBy: ChangedBy | undefined): Promise<void> {
  if (changedBy === "me") return;
  const { session } = conflicts;
  const reset = await resetFiles(conflicts);
  if (reset.length === 0) return;
  if (changedBy === "git") return restore(conflicts, reset);
  const { manifest, word } = session;
  const message = `git seems to have put ${listPaths(reset.map(({ path }) => path))} in ${manifest.tree} back, during the pause`;
  const ways = [
    "after git stash, bring your work back with: git stash pop",
    `or restore the files, with the answers that you chose: patchq resolve ${word} --changed-by git`,
    `if you put them back on purpose: patchq resolve ${word} --continue --changed-by me`,
    `give up with: patchq resolve ${word} --abort`,
  ];
  throw new PatchqError("unresolved", message, { hint: ways.join("\n") });
}

async function resetFiles(conflicts: Conflicts): Promise<DiskChange[]> {
  const { session, pause } = conflicts;
  const { workingCopy } = session;
  const work = await workingCopy.editsFrom(pause.position.content, conflicts.paths());
  const leftOut = conflicts.withHunksLeftOut();
  const unexplained = work.filter(({ path }) => !leftOut.has(path) && !isAsChosen(conflicts, path));
  if (unexplained.length === 0) return [];
  const paths = unexplained.map(({ path }) => path);
  const versionsAt = async (commit: string | undefined): Promise<(FileVersion | undefined)[] | undefined> =>
    commit ? (await treeOf(workingCopy.worktree.reader, commit)).versions(paths) : undefined;
  const { origin, position } = pause;
  const [before, head, paused] = await allInOrder([
    versionsAt(origin.position?.content),
    versionsAt(position.head),
    versionsAt(position.content),
  ]);
  const user = await userFilesOf(workingCopy);
  const touched = user ? await user.touched(paths) : new Set(await workingCopy.worktree.list(["--modified"]));
  const disputed = new Set(conflicts.paths());
  const resolved = workingCopy.isQueueOfCommits ? await markedResolved(workingCopy.worktree, position.head) : undefined;
  return unexplained.filter(({ path, after }, n) => {
    // Upstream's side, taken in a merge tool, may be the committed file.
    if (resolved?.has(path) && (conflicts.isIntact(path) || pause.fileConflicts.some((one) => one.path === path)))
      return false;
    // With the patch's side in every conflict, what is left of the operation's change to the file is not in dispute.
    const pieces = pause.conflictedFiles.find((conflicted) => conflicted.path === path)?.pieces;
    const data = pieces?.map((piece) => (typeof piece === "string" ? piece : piece.patch.join(""))).join("");
    const undisputed = data !== undefined && after ? { mode: after.mode, data } : paused?.[n];
    const isKnown = before !== undefined && (pieces !== undefined || !disputed.has(path));
    const isAsBefore = isKnown && !sameVersion(undisputed, before[n]) && containsChange(after, undisputed, before[n]);
    const id = after && versionId(after);
    const isCommitted = user
      ? id === user.committed.get(path) && (id !== undefined || !disputed.has(path))
      : sameVersion(after, head?.[n]);
    return isAsBefore || (isCommitted && !touched.has(path) && after?.data !== paused?.[n]?.data);
  });
}

async function restore(conflicts: Conflicts, reset: readonly DiskChange[]): Promise<void> {
  const { session } = conflicts;
  const versions = await readVersions(
    session.workingCopy.worktree.reader,
    reset.map(({ before }) => before),
  );
  const writes = new Map(reset.map(({ path }, n) => [path, versions[n]]));
  session.save("the files as git and you left them are", writesOf(reset));
  const choices = readChoices(session.project, session.name);
  const isRestored = (entry: Entry): boolean => conflicts.pathsOf(entry).some((path) => writes.has(path));
  await conflicts.loadMerged();
  const entries = [...conflicts.entries, ...conflicts.merged].filter(isRestored);
  writeAnswer(session, writes, { ...choices, ...Object.fromEntries(entries.map(({ number }) => [number, "open"])) });
  conflicts.sync();
  conflicts.restore(
    entries.flatMap(({ number }) => CHOICES.flatMap((state) => (state === choices[number] ? [{ number, state }] : []))),
  );
  session.warn("restored", `restored ${listPaths([...writes.keys()])} as the pause had them`);
}

/** Whether a file is what the answers given through patchq make it. */
function isAsChosen(conflicts: Conflicts, path: Bytes): boolean {
  const choices = readChoices(conflicts.session.project, conflicts.session.name);
  const entries = conflicts.entries.filter((entry) => conflicts.pathsOf(entry).includes(path));
  const answered = entries.filter(({ number, state }) => state !== "open" && state === choices[number]);
  const hasDraft = conflicts.pause.conflictedFiles.some((conflicted) => conflicted.path === path);
  const isMovedInto = answered.some(({ conflict }) => conflict.kind !== "question" && conflict.path !== path);
  return answered.length > 0 && (!hasDraft || conflicts.isIntact(path) || isMovedInto);
}
