import { blobId, isText } from "../base/version.js";
import { readCommits } from "../git/reader.js";
import { revParse } from "../git/repository.js";
import type { TreeDiff } from "../git/worktree.js";
import { mergeText } from "../merge/three-way.js";
import type { EntryChange } from "../objects/model.js";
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

  const treesOf = async (...ids: string[]): Promise<Tree[]> =>
    (await readCommits(worktree.reader, ids)).map(({ tree }) => new Tree(worktree.reader, tree));
  const notIn = async (trees: Tree[], files: EntryChange[]): Promise<EntryChange[]> => {
    const known = await Promise.all(trees.map((tree) => tree.entries(files.map(({ path }) => path))));
    return files.filter(({ after }, n) => known.every((entries) => entries[n]?.id !== after?.id));
  };
  const trees = await treesOf(from.content, from.head);
  const strange = await notIn(trees, odd);
  const paused = strange.length > 0 && (await revParse(worktree.gitDir, "refs/patchq/paused"));
  const unknown = paused ? await notIn(await treesOf(paused), strange) : strange;
  const paths = unknown.map(({ path }) => path);
  const [staged, [onDisk, inHead]] = await Promise.all([
    readVersions(
      repository.reader,
      unknown.map(({ after }) => after),
    ),
    Promise.all(trees.map((tree) => tree.versions(paths))),
  ]);
  return paths.flatMap((path, n) => {
    const [version, disk, head] = [staged[n], onDisk?.[n], inHead?.[n]];
    const isOnDisk =
      isText(version) && isText(disk) && mergeText(head?.data ?? "", disk.data, version.data) === disk.data;
    return isOnDisk ? [] : [{ path, version }];
  });
}
