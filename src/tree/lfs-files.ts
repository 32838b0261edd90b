// Gives a tree the content of upstream's Git LFS files in place of their pointers, as a clone would.
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { pointerText } from "../base/lfs.js";
import { listPaths } from "../base/paths.js";
import { blobId } from "../base/version.js";
import { leaveToLfs } from "../git/repository.js";
import type { EntryChange } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import type { Write } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Position } from "../state/snapshot.js";
import { Folder } from "../system/folder.js";
import { findProgram } from "../system/programs.js";
import {
  afterWrites,
  fetchLfsFiles,
  type LfsFile,
  type LfsFiles,
  lfsContent,
  lfsFilesOf,
  wantsPointers,
} from "../upstream/lfs.js";

/** What the queue writes. It is asked for only if upstream uses LFS. */
type Writes = () => Promise<Write[]>;

/** Refuses to write a pointer that the host would commit, since it could not push it without the content. */
export async function requireLfsContent(
  session: Session,
  { root, content }: Position,
  changes: readonly EntryChange[],
): Promise<void> {
  if (session.manifest.mode !== "files" || changes.length === 0) return;
  const written = new Map(changes.map(({ path, after }) => [path, after?.id]));
  const { lacking, cause } = await fetched(
    session,
    root,
    () => writesIn(session, root, content),
    (file) => written.get(file.path) === blobId(pointerText(file)),
  );
  if (lacking.length === 0) return;
  const message = `the host would commit only a Git LFS pointer for ${listPaths(lacking)}, because ${cause}`;
  throw new PatchqError("fetch-failed", message, { hint: wayOn(session) });
}

/** A build would take a pointer for the file, so `apply` fails unless pointers are wanted. The next `apply` fills them in. */
export function requireFilled({ warnings }: Session): void {
  const left = warnings.find(({ code }) => code === "lfs-pointers");
  if (!left || wantsPointers()) return;
  const hint = `${left.hint}\nto accept the pointers, set GIT_LFS_SKIP_SMUDGE=1`;
  throw new PatchqError("fetch-failed", left.message, { hint });
}

/** Whether upstream has rules for Git LFS. The first answer for a commit walks its whole tree. */
export async function usesLfs({ upstream }: Session, root: string): Promise<boolean> {
  const { rules, files } = await lfsFilesOf(upstream, root, upstream.loaded(root));
  return rules !== undefined || files.length > 0;
}

/** `content` is the commit that the tree has; by default, the applied queue. */
export async function fillTree(session: Session, root: string, content?: string): Promise<void> {
  const { workingCopy } = session;
  const writes: Writes = () => writesIn(session, root, content ?? workingCopy.snapshot()?.head ?? root);
  const filled = await fillFolder(session, root, writes, workingCopy.worktree.folder);
  const own = filled.length > 0 ? workingCopy.ownRepository() : undefined;
  if (own) {
    leaveToLfs(own.gitDir, filled);
    await own.forgetTimes(filled);
  }
}

/** Fills in the pointers of a folder that has `root` with `writes`, and gives their paths. It warns of those that are left. */
export async function fillFolder(session: Session, root: string, writes: Writes, folder: string): Promise<Bytes[]> {
  const disk = new Folder(folder);
  const isPointer = (file: LfsFile): boolean => {
    const text = pointerText(file);
    return (
      disk.regularMode(file.path) !== undefined &&
      disk.stat(file.path)?.size === text.length &&
      disk.read(file.path)?.data === text
    );
  };
  const { files, lacking, cause } = await fetched(session, root, writes, isPointer);
  const filled = files.flatMap((file) => {
    // A download can take minutes, in which someone may have saved the file.
    const content = isPointer(file) && lfsContent(session.upstream, file);
    if (content) disk.fill(file.path, content, file.sha256);
    return content ? [file.path] : [];
  });
  if (lacking.length > 0) {
    const message = `there is only a Git LFS pointer for ${listPaths(lacking)}, because ${cause}`;
    session.warn("lfs-pointers", message, { hint: wayOn(session) });
  }
  return filled;
}

async function fetched(
  { upstream }: Session,
  root: string,
  writes: Writes,
  isWanted: (file: LfsFile) => boolean,
): Promise<LfsFiles & { lacking: Bytes[]; cause?: string }> {
  const all = await afterWrites(await lfsFilesOf(upstream, root, upstream.loaded(root)), writes);
  const files = all.files.filter(isWanted);
  if (all.isGuess)
    return {
      files: [],
      cause: "upstream's .gitattributes could not be fetched",
      lacking: files.map(({ path }) => path),
    };
  const cause = await fetchLfsFiles(upstream, { ...all, files });
  return { files, cause, lacking: files.flatMap((file) => (lfsContent(upstream, file) ? [] : [file.path])) };
}

async function writesIn({ workingCopy: { worktree } }: Session, root: string, content: string): Promise<Write[]> {
  const changes = await worktree.diff(root, content);
  const versions = await readVersions(
    worktree.reader,
    changes.map(({ after }) => after),
  );
  return changes.map(({ path }, index) => ({ path, version: versions[index] }));
}

function wayOn({ manifest }: Session): string {
  const exclude = manifest.mode === "submodule" ? "" : `, or leave the files out with \`exclude\` in ${manifest.file}`;
  const install = findProgram("git-lfs") ? "" : "install git-lfs and ";
  return `${install}run the command again where it can reach upstream${exclude}`;
}
