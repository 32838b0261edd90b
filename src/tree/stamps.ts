// What the stamps of `apply` and `status` depend on.

import fs from "node:fs";
import { resolve } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { folderOf, foldersAbove } from "../base/paths.js";
import { allInOrder } from "../base/turn.js";
import { Host } from "../host/host.js";
import { headFiles, patchLocation, queueFiles } from "../manifest/queue.js";
import { staleness } from "../queue/staleness.js";
import type { Problem, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { anyWrittenSince, type Stamp, signatures, suspectsIn, writeStamp } from "../state/stamp.js";
import { ifExists, readBytes } from "../system/files.js";

/** With a larger index (about 5,000 files), starting git is quicker than looking at each file from here. */
const SMALL_INDEX_BYTES = 400_000;

/** Warnings about the queue's files, which hold for as long as a stamp does. */
const LASTING = new Set(["stale", "patch-blemish", "diff-skipped", "place-guessed", "file-guessed", "stray-files"]);

/** What a replay of the queue gave. */
export interface QueueStamp {
  treeId: string;
  warnings: Problem[];
  /** The tree's snapshot record is that of this queue, with no variant. */
  isRecorded: boolean;
}

export interface TreeWitnesses extends Pick<Stamp<unknown>, "large"> {
  paths: Bytes[];
  /** Those that hold the tree's files. None for a large tree. */
  folders: Bytes[];
}

/** Notes the queue's files before `apply` reads them, and gives what stamps its result. A file that someone writes in between leaves no stamp. */
export function beginStamp(
  session: Session,
): ((report: TreeReport & { treeId: string }, hasMoved: boolean) => Promise<void>) | undefined {
  const { project, name, workingCopy } = session;
  const start = Date.now();
  const inputs = signatures(project, queueWitnesses(session) ?? []);
  // These were read before their signatures were taken.
  const isAsRead = [...headFiles(session)].every(([path, data]) => readBytes(project.path(path)) === data);
  if (inputs.length === 0 || !isAsRead || session.variants.length > 0) return undefined;
  return async (report, hasMoved) => {
    if (report.warnings.some(({ code }) => code === "lfs-pointers")) return;
    const warnings = report.warnings.filter(isLasting);
    // Times do not tell a checkout's writes from a person's, so the next `apply` makes this stamp.
    if (!hasMoved) {
      const { paths, large } = await treeWitnesses(session);
      const witnesses = [...inputs, ...signatures(project, [...paths, ...(await hostWitnesses(session))])];
      const folder = `${fromText(workingCopy.place.folder)}/`;
      const files = paths.filter((path) => path.startsWith(folder) && !path.startsWith(`${folder}.git/`));
      if (!anyWrittenSince(project, files, start))
        writeStamp(project, name, "apply", { witnesses, large, value: { ...report, warnings } });
    }
    if (warnings.length < report.warnings.length || staleness(session).length > 0) return;
    writeStamp<QueueStamp>(project, name, "queue", {
      witnesses: [...inputs, ...signatures(project, [fromText(workingCopy.snapshotFile)])],
      value: { treeId: report.treeId, warnings, isRecorded: true },
    });
  };
}

export function isLasting({ code }: Problem): boolean {
  return LASTING.has(code);
}

/** The files that say what the queue is. Nothing for a recipe, since a new file in its folder can change its queue. */
export function queueWitnesses(session: Session): Bytes[] | undefined {
  const { manifest, name } = session;
  if (manifest.recipe) return undefined;
  const rivals = [`manifests/${name}.yml`, patchLocation(manifest, `.${name}.base`)];
  return [...new Set([...queueFiles(session), ...rivals])].map(fromText);
}

/** The files whose change would make the tree something other than it is now. */
export async function treeWitnesses({ workingCopy, manifest, project }: Session): Promise<TreeWitnesses> {
  const { gitDir, folder } = workingCopy.place;
  const own = workingCopy.ownRepository()?.gitDir;
  const repositories = new Set([project.path(gitDir), own ?? project.path(gitDir)]);
  const places = [manifest.tree, workingCopy.snapshotFile, ...[...repositories].flatMap(stateOf)].map(fromText);
  const prefix = `${fromText(folder)}/`;
  const inTree = (path: Bytes): Bytes => prefix + path;
  if ((ifExists(() => fs.statSync(project.path(`${gitDir}/index`)).size) ?? 0) >= SMALL_INDEX_BYTES) {
    const large = { gitDir, folder };
    const [suspects, unwatched] = await allInOrder([suspectsIn(project, large), workingCopy.worktree.unwatched()]);
    return { paths: [...places, ...suspects, ...unwatched.map(({ path }) => inTree(path))], folders: [], large };
  }
  const files = await workingCopy.worktree.tracked();
  const folders = [
    "",
    ...[...new Set([...new Set(files.map(folderOf))].flatMap((path) => (path ? foldersAbove(`${path}/`) : [])))].map(
      (path) => `${path}/`,
    ),
  ];
  return { paths: [...places, ...files.map(inTree)], folders: folders.map(inTree) };
}

/** What the host has staged can be an edit, or a submodule's pin. */
export async function hostWitnesses({ project, workingCopy }: Session): Promise<Bytes[]> {
  const host = workingCopy.isQueueOfCommits ? undefined : await Host.of(project);
  return (host ? [host.indexFile, ...stateOf(host.gitDir)] : [project.path(".git")]).map(fromText);
}

/** The files that change when a repository's HEAD, index or settings do. */
function stateOf(gitDir: string): string[] {
  const inGitDir = (file: string): string => toText(readBytes(resolve(gitDir, file)) ?? "").trim();
  const common = resolve(gitDir, inGitDir("commondir"));
  const branch = /^ref: (.*)/.exec(inGitDir("HEAD"))?.[1] ?? "HEAD";
  return [
    ...["HEAD", "index", "reftable/tables.list"].map((file) => resolve(gitDir, file)),
    ...["config", "packed-refs", "reftable/tables.list", branch].map((file) => resolve(common, file)),
  ];
}
