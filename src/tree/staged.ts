import { blobId, isText } from "../base/version.js";
import { readCommits } from "../git/reader.js";
import { revParse } from "../git/repository.js";
import type { TreeDiff } from "../git/worktree.js";
import { mergeText } from "../merge/three-way.js";
import { readVersions, Tree } from "../objects/tree.js";
import type { Write } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Checkout } from "../working-copy/model.js";

/** The staged files whose change is no longer on disk. It does not show as an edit, and a checkout resets the index. */
export async function onlyStaged({ workingCopy }: Session, { from }: Checkout, diff: TreeDiff): Promise<Write[]> {
  const { worktree } = workingCopy;
  const repository = workingCopy.ownRepository();
  if (!repository || !from) return [];
  const ownHead = repository === worktree ? undefined : await revParse(repository.gitDir, "HEAD");
  const rows = repository === worktree ? diff.index : ownHead && (await repository.indexAgainst(ownHead));
  const leaving = new Map(diff.files.map(({ path, before }) => [path, before?.id]));
  // `git add --intent-to-add` stages an empty file.
  const odd = (rows || []).filter(
    ({ path, after }) => after && after.mode !== "160000" && after.id !== leaving.get(path) && after.id !== blobId(""),
  );
  if (odd.length === 0) return [];

  const paused = (await revParse(worktree.gitDir, "refs/patchq/paused")) ?? from.head;
  const commits = await readCommits(worktree.reader, [from.content, from.head, paused]);
  const trees = commits.map(({ tree }) => new Tree(worktree.reader, tree));
  const known = await Promise.all(trees.map((tree) => tree.entries(odd.map(({ path }) => path))));
  const unknown = odd.filter(({ after }, n) => known.every((entries) => entries[n]?.id !== after?.id));
  const paths = unknown.map(({ path }) => path);
  const [staged, [onDisk, inHead]] = await Promise.all([
    readVersions(
      repository.reader,
      unknown.map(({ after }) => after),
    ),
    Promise.all(trees.slice(0, 2).map((tree) => tree.versions(paths))),
  ]);
  return paths.flatMap((path, n) => {
    const [version, disk, head] = [staged[n], onDisk?.[n], inHead?.[n]];
    const isOnDisk =
      isText(version) && isText(disk) && mergeText(head?.data ?? "", disk.data, version.data) === disk.data;
    return isOnDisk ? [] : [{ path, version }];
  });
}
