// The order in which a transaction reaches the disk: what its journal refers to, the journal, the change, and then the
// journal's end. A power cut at any point then leaves what a kill would, but for files that the journal writes again.
import { join } from "node:path";
import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import type { TreeDiff } from "../git/worktree.js";
import { type Project, STATE } from "../manifest/project.js";
import type { FileWrite } from "../state/file-write.js";
import { listFolder } from "../system/files.js";
import { flush, writeAndFlush, writtenSince } from "../system/flush.js";
import type { WorkingCopy } from "../working-copy/working-copy.js";

/** File systems round times down, some to two seconds. */
const ROUNDING_MS = 2000;

/** Flushes the commits that a journal will name. */
export function flushCommits(workingCopy: WorkingCopy): Promise<void> {
  const repositories = repositoriesOf(workingCopy);
  const above = withFolders(workingCopy.project, [fromText(workingCopy.place.gitDir)]);
  return flush([...repositories.flatMap(writtenByThisRun), ...above], repositories);
}

/** Flushes the saved copies of what is about to be overwritten. */
export function flushSaved(project: Project): Promise<void> {
  return flush(writtenByThisRun(project.path(`${STATE}/saved`)), [project.root]);
}

export function flushJournalFolder(project: Project): Promise<void> {
  return flush([project.path(STATE)]);
}

/** Makes a transaction's change with `write`, and flushes all of it. */
export function writeDurably(
  project: Project,
  files: readonly FileWrite[],
  moved: { workingCopy: WorkingCopy; diff: TreeDiff } | undefined,
  write: (onIdle: () => void) => Promise<void>,
): Promise<void> {
  const start = Date.now();
  const { workingCopy, diff } = moved ?? {};
  const paths = (): (string | Buffer)[] => {
    const folder = fromText(workingCopy?.place.folder ?? "");
    const changed = [
      ...files.map(({ path }) => fromText(path)),
      ...(diff?.files ?? []).map(({ path }) => `${folder}/${path}`),
    ];
    const repositories = repositoriesOf(workingCopy);
    // The objects of patchq's commits were flushed before the journal.
    const inGit = repositories
      .flatMap((gitDir) => listFolder(gitDir).map((name) => join(gitDir, name)))
      .filter((path) => path !== join(workingCopy?.worktree.gitDir ?? "", "objects"))
      .flatMap((path) => writtenSince(path, start - ROUNDING_MS));
    return [...withFolders(project, changed), ...repositories, ...inGit];
  };
  const places = (): string[] => [
    project.root,
    ...repositoriesOf(workingCopy),
    ...(workingCopy ? [workingCopy.worktree.folder] : []),
  ];
  return writeAndFlush(write, { count: files.length + (diff?.files.length ?? 0), paths, places });
}

function writtenByThisRun(folder: string): string[] {
  return writtenSince(folder, performance.timeOrigin - ROUNDING_MS);
}

function repositoriesOf(workingCopy: WorkingCopy | undefined): string[] {
  return [...new Set([workingCopy?.worktree, workingCopy?.ownRepository()].flatMap((one) => one?.gitDir ?? []))];
}

function withFolders({ root }: Project, paths: readonly Bytes[]): Buffer[] {
  const all = new Set(["", ...paths.flatMap((path) => [...foldersAbove(path), path])]);
  return [...all].map((path) => toBuffer(`${fromText(root)}/${path}`));
}
