import { type Bytes, toText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { isWithin } from "../../base/paths.js";
import { type FileChange, sameVersion } from "../../base/version.js";
import { readCommit } from "../../git/reader.js";
import { Tree } from "../../objects/tree.js";
import { Files, pathsOf, vacatedBy } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import type { Session } from "../../session/session.js";
import type { PatchCommit } from "../../tree/snapshot.js";
import type { Revision } from "../../upstream/source.js";
import { revisionName } from "../../upstream/upstream.js";
import { type Mount, mountsOf } from "../../upstream/vendored-part.js";

/**
 * Patches on the vendored part of a revision, as patches on all of it, or on the commit `start` that it was made from. A file that upstream does not have in the same
 * state, such as one in a submodule, is a problem.
 */
export async function onWholeUpstream(
  { upstream, manifest }: Session,
  vendored: Revision,
  inTree: readonly PatchCommit[],
  start = vendored.commit.id,
): Promise<{ target: Revision; patches: PatchCommit[]; problems: Problem[] }> {
  const { reader } = upstream.cache;
  const commit = await readCommit(reader, start);
  const tree = new Tree(reader, commit.tree);
  const mounts = mountsOf(vendored.pin, manifest).toSorted((a, b) => b.to.length - a.to.length);
  const moved = ({ path, oldPath, ...versions }: FileChange): FileChange => ({
    ...versions,
    path: upstreamPath(mounts, path),
    oldPath: oldPath && upstreamPath(mounts, oldPath),
  });
  const patches = inTree.map((patch) => ({ ...patch, changes: patch.changes.map(moved) }));

  const files = new Files(tree);
  await files.load(patches.flatMap(({ changes }) => pathsOf(changes)));
  const problems: Problem[] = [];
  for (const { file, changes } of patches) {
    const leaving = vacatedBy(changes);
    for (const change of changes) {
      const { path, oldPath, before, after } = change;
      const isFree = files.obstacles(path, leaving).length === 0 && (oldPath === undefined || !files.read(path));
      if (!sameVersion(files.read(oldPath ?? path), before) || (after && !isFree))
        problems.push({
          code: "not-upstreams-file",
          message: `${file} changes ${toText(path)}, which upstream's own repository does not have like that at ${revisionName(vendored)}`,
          hint: "a file of a submodule, or one that is made for the archive, cannot be sent there; move it to a patch of its own with patchq split",
        });
      files.apply([change]);
    }
  }
  return { target: { ...vendored, commit, root: start, tree }, patches, problems };
}

/** `mounts` are innermost first, and the last is the top of the tree. */
function upstreamPath(mounts: readonly Mount[], path: Bytes): Bytes {
  const { from, to } = required(mounts.find((mount) => isWithin(path, mount.to)));
  return [from, path.slice(to ? to.length + 1 : 0)].filter(Boolean).join("/");
}
