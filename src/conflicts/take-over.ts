import type { Bytes } from "../base/bytes.js";
import { treeOf } from "../git/reader.js";
import type { Write } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Answer, Pause } from "../state/pause.js";
import type { Position } from "../state/snapshot.js";
import { Folder } from "../system/folder.js";
import { ADDED, WRITTEN } from "./choice-keys.js";

/**
 * The answer that puts in the files and choices that another clone has at the same pause. It is made while the tree is
 * still at `now`, so that it can be recorded with the pause. Untracked files in its way are saved.
 */
export async function handedAnswer(
  session: Session,
  { pause, now }: { pause: Pause; now: Position | undefined },
  files: readonly Write[],
  choices: Record<string, string>,
): Promise<Answer> {
  const { reader, folder } = session.workingCopy.worktree;

  const paths = files.map(({ path }) => path);
  const paused = await treeOf(reader, pause.position.content);
  const [known, versions] = [await paused.entries(paths), await paused.versions(paths)];
  const old = now ? await (await treeOf(reader, now.content)).entries(paths) : [];
  const disk = new Folder(folder);
  const inTheWay = paths.filter((path, n) => !known[n] && !old[n] && disk.stat(path));
  session.saveInTheWay(disk, inTheWay);
  const isHanded = new Set<Bytes>(paths);
  const own = Object.entries(choices).filter(
    ([key]) => /^-?\d+$/.test(key) || (key.startsWith(WRITTEN) && isHanded.has(key.slice(WRITTEN.length))),
  );
  const notes = files.flatMap(({ path, version }, n) => (version && !known[n] ? [[ADDED + path, ""]] : []));
  return {
    // The pause leaves a file as it is on disk if both commits have it alike.
    files: files.map(({ path, version }, n) => ({
      path,
      before: known[n]?.id === old[n]?.id ? disk.read(path) : versions[n],
      after: version,
    })),
    choices: Object.fromEntries([...own, ...notes]),
  };
}
