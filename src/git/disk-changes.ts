// Finds the edits in a worktree. Git names the suspects, and their bytes decide.
import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { folded } from "../base/names.js";
import { baseName } from "../base/paths.js";
import { allInOrder } from "../base/turn.js";
import { versionId } from "../base/version.js";
import type { EntryChange } from "../objects/model.js";
import { Tree } from "../objects/tree.js";
import { Folder } from "../system/folder.js";
import { parseRawDiff } from "./changes.js";
import { readCommits } from "./reader.js";
import type { DiskChange, Worktree } from "./worktree.js";

/** More files than this with a new timestamp were probably copied, not edited, so git looks at them once for all. */
const MOST_SUSPECTS = 500;

/** How the tracked and staged files on disk, and the `named` ones, differ from a commit. */
export async function changesFrom(
  worktree: Worktree,
  commit: string,
  named: readonly Bytes[] = [],
): Promise<DiskChange[]> {
  const suspects = await suspectsOf(worktree, commit);
  const disk = new Folder(worktree.folder);
  const listed = new Map(suspects.map((change) => [change.path, change]));
  const extra = [...new Set(named)].filter((path) => !listed.has(path));
  const isAnyNew = extra.length > 0 || suspects.some(({ before }) => !before);
  const tracked = new Set(isAnyNew ? await worktree.tracked() : []);
  const unknown = extra.filter((path) => !tracked.has(path));
  const staged = suspects.flatMap(({ path, before }) => (before ? [] : [path]));
  const old = [...new Set([...tracked, ...listed.keys()])].filter(
    (path) => !listed.has(path) || listed.get(path)?.before,
  );
  const absent = new Set([
    ...otherSpellings(disk, old, [...unknown, ...staged], new Set(unknown)),
    // The host may still track a paused patch's new file under its old spelling.
    ...otherSpellings(disk, staged, unknown, new Set(unknown)),
  ]);
  // Git finds the file under its old name too, and so may not suspect that name.
  const unlisted = [...absent].filter((path) => tracked.has(path) && !listed.has(path));
  const renamed = await entriesAt(worktree, commit, unlisted);
  const changes = suspects.flatMap(({ path, before, after: seen }) => {
    const found = absent.has(path) ? undefined : (disk.asPointer(path, before?.id) ?? disk.read(path));
    // Git's idea of the mode allows for file systems that keep no executable bit or symlinks.
    const after = found && { mode: seen && seen.mode !== "160000" ? seen.mode : found.mode, data: found.data };
    return before?.mode === after?.mode && before?.id === (after && versionId(after)) ? [] : [{ path, before, after }];
  });
  const added = unknown.filter((path) => !absent.has(path)).map((path) => ({ path, after: disk.read(path) }));
  return [...changes, ...renamed, ...added.filter((change) => change.after)];
}

/** The tracked and staged files that may differ from a commit. */
async function suspectsOf(worktree: Worktree, commit: string): Promise<EntryChange[]> {
  const args = ["diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=all", commit, "--"];
  const askGit = async (): Promise<EntryChange[]> => [...parseRawDiff(await worktree.git(args))];
  const [first, flagged] = await allInOrder([askGit(), worktree.unwatched()]);
  const disk = new Folder(worktree.folder);
  const unwatched = flagged.flatMap(({ path, mayBeAbsent }) => (mayBeAbsent && !disk.stat(path) ? [] : [path]));
  const isMany = first.length > MOST_SUSPECTS;
  if (isMany) await worktree.git(["update-index", "-q", "--refresh"], { allow: [1, 128], writes: true });
  const byGit = isMany ? await askGit() : first;
  const listed = new Set(byGit.map(({ path }) => path));
  const others = await entriesAt(
    worktree,
    commit,
    unwatched.filter((path) => !listed.has(path)),
  );
  // For these git gives the index's mode, not the disk's.
  const unseen = new Set(unwatched);
  return [
    ...byGit.map((change) => (unseen.has(change.path) ? { ...change, after: undefined } : change)),
    ...others.filter(({ before }) => before?.mode !== "160000"),
  ];
}

async function entriesAt(
  { reader }: Worktree,
  commit: string,
  paths: readonly Bytes[],
): Promise<Pick<EntryChange, "path" | "before">[]> {
  const [start] = paths.length > 0 ? await readCommits(reader, [commit]) : [];
  const entries = start ? await new Tree(reader, start.tree).entries(paths) : [];
  return paths.map((path, index) => ({ path, before: entries[index] }));
}

/**
 * Where two names are one file, the names under which a file only seems to be there: of an `old` name and a `fresh` one,
 * that which the disk does not spell. A folder keeps its spelling for as long as any file is in it, so a name that is
 * `unstaged` does not rename one.
 */
function otherSpellings(
  disk: Folder,
  old: readonly Bytes[],
  fresh: readonly Bytes[],
  unstaged: ReadonlySet<Bytes>,
): Set<Bytes> {
  const byFold = groupBy(fresh, folded);
  const absent = new Set<Bytes>();
  for (const path of byFold.size > 0 ? old : []) {
    for (const twin of byFold.get(folded(path)) ?? []) {
      const spelled = disk.spelling(path);
      if (spelled !== disk.spelling(twin)) continue;
      const isRenamed = unstaged.has(twin)
        ? baseName(spelled) === baseName(twin) && baseName(twin) !== baseName(path)
        : spelled === twin;
      absent.add(isRenamed ? path : twin);
    }
  }
  return absent;
}
