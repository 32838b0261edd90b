import { blobId, isRegular } from "../base/version.js";
import { readCommits } from "../git/reader.js";
import { readRef } from "../git/repository.js";
import type { Route } from "../git/worktree.js";
import type { Move } from "../project/move.js";
import type { Write } from "../replay/model.js";
import { readVersions, Tree } from "../replay/tree.js";
import type { Session } from "./session.js";

/**
 * The files that a person staged and then put back or deleted on disk. They do not show as edits, and a move resets
 * the index. Where the file on disk has edits, those are the newer work.
 */
export async function onlyStaged({ vendored }: Session, { mode, from }: Move, route: Route): Promise<Write[]> {
  const { worktree } = vendored;
  const repository = mode === "checkout" ? worktree : vendored.submodule();
  if (!repository || !from) return [];
  const ownHead = repository === worktree ? undefined : readRef(repository.gitDir, "HEAD");
  const rows = repository === worktree ? route.index : ownHead && (await repository.indexAgainst(ownHead));
  const leaving = new Map(route.files.map(({ path, before }) => [path, before?.id]));
  // `git add --intent-to-add` stages an empty file.
  const odd = (rows || []).filter(
    ({ path, after }) => isRegular(after) && after.id !== leaving.get(path) && after.id !== blobId(""),
  );
  if (odd.length === 0) return [];

  const paused = readRef(worktree.gitDir, "refs/patchq/paused") ?? from.head;
  const commits = await readCommits(worktree.reader, [from.content, from.head, paused]);
  const paths = odd.map(({ path }) => path);
  const [onDisk, ...written] = await Promise.all(
    commits.map(({ tree }) => new Tree(worktree.reader, tree).entries(paths)),
  );
  const lost = odd.filter(
    ({ after }, n) => onDisk?.[n]?.id === written[0]?.[n]?.id && written.every((ids) => ids[n]?.id !== after?.id),
  );
  const versions = await readVersions(
    repository.reader,
    lost.map(({ after }) => after),
  );
  return lost.map(({ path }, n) => ({ path, version: versions[n] }));
}
