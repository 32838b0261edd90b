import { required } from "../base/collections.js";
import { readCommits } from "../git/reader.js";
import { Tree } from "../objects/tree.js";
import type { Write } from "../replay/model.js";
import { saveFromDisk } from "../state/saved.js";
import { writeAnswer } from "./answer.js";
import { ADDED, WRITTEN } from "./choice-keys.js";
import type { Conflicts } from "./conflicts.js";

/** Puts in the files and choices that another clone has at the same pause. Untracked files in their way are saved. */
export async function takeOver(
  conflicts: Conflicts,
  files: readonly Write[],
  choices: Record<string, string>,
): Promise<void> {
  const { project, name, warnings, workingCopy } = conflicts.session;
  const { reader } = workingCopy.worktree;
  const [paused] = await readCommits(reader, [conflicts.pause.position.content]);
  const known = await new Tree(reader, required(paused).tree).entries(files.map(({ path }) => path));
  const added = files.filter((_, index) => !known[index]);
  const disk = conflicts.disk();
  const inTheWay = added.flatMap(({ path }) => (disk.stat(path) ? [path] : []));
  warnings.push(...saveFromDisk(project, name, "the files that were in the way are", disk, inTheWay));
  const paths = new Set(files.map(({ path }) => path));
  const own = Object.entries(choices).filter(
    ([key]) => /^\d+$/.test(key) || (key.startsWith(WRITTEN) && paths.has(key.slice(WRITTEN.length))),
  );
  const notes = added.flatMap(({ path, version }) => (version ? [[ADDED + path, ""]] : []));
  const writes = new Map(files.map(({ path, version }) => [path, version]));
  writeAnswer(conflicts.session, writes, Object.fromEntries([...own, ...notes]));
}
