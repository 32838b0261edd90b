import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { listPaths } from "../base/paths.js";
import type { TreeState } from "./model.js";
import type { TreeReader } from "./tree-reader.js";

/** A file that the user's git does not track may be absent because a clone never had it, or through `git clean`. */
export async function withAbsentFiles(reader: TreeReader, found: TreeState, recorded: TreeState): Promise<TreeState> {
  const { context, workingCopy, changedBy } = reader;
  const absent = found.edits.filter(({ after }) => !after).map(({ path }) => path);
  const user = absent.length > 0 && changedBy !== "me" ? await reader.userFiles() : undefined;
  const untracked = absent.filter((path) => user && !user.tracks(path));
  if (!user || untracked.length === 0) return found;

  // `git clean` spares no file of the kind that it deletes, so one that is still there shows that a person chose.
  const written = await workingCopy.worktree.diff(undefined, required(found.head));
  const { plain, ignored } = await user.untracked();
  const survives = (kind: Set<Bytes>): boolean => written.some(({ path }) => kind.has(path));
  const [hasPlain, hasIgnored] = [survives(plain), survives(ignored)];
  const missing: Bytes[] = [];
  for (const path of untracked) {
    const isChosen = hasPlain === hasIgnored ? hasPlain : (await user.ignores(path)) === hasIgnored;
    if (!isChosen) missing.push(path);
  }
  if (missing.length === 0) return found;

  const state = await reader.from(
    found,
    missing.map((path) => ({ path })),
  );
  const cause = "git does not track them, so `git clean` may have deleted them";
  context.warn(
    "files-missing",
    `${context.manifest.tree} lacks ${listPaths(missing)}, which git does not track; that is not taken as an edit`,
  );
  // With no record, patchq never wrote them here.
  const isCertain = recorded.hasNoRecord || changedBy === "git";
  return isCertain ? state : { ...state, doubt: found.doubt ?? { paths: missing, cause, isSeparable: true } };
}
