// What `--commit` puts in a commit of the host: a queue, whatever else is on disk.

import fs from "node:fs";
import { isAbsolute, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { ignoring } from "../base/error.js";
import type { CommitContent } from "../host/commit.js";
import type { HostHistory } from "../host/host-history.js";
import { entryToCommit } from "../host/submodule-entry.js";
import { isUrl, locate } from "../manifest/location.js";
import type { Project } from "../manifest/project.js";
import { queueFiles } from "../manifest/queue.js";
import type { ProjectFiles } from "../manifest/queue-source.js";
import { readVersions } from "../objects/tree.js";
import { openAtRevision } from "../queue/at-revision.js";
import { committedPaths } from "../queue/recipe/history.js";
import { attributesFile } from "../queue/related/line-ends.js";
import { rewrittenReferences } from "../queue/related/references.js";
import { linkTarget } from "../session/links.js";
import { Session } from "../session/session.js";
import { isForeignPatch } from "../session/shared-folder.js";
import { newestEntryOf } from "../state/log.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { queueSnapshot } from "../tree/way-back.js";

/** A queue as a commit will have it, and the files that the commit takes from it. */
export interface Draft {
  session: Session;
  files: string[];
}

export type QueueCommit = CommitContent & Draft;

/** The queue as the tree's last operation `found` it, the commit `after` it and, for `earlier` changes to some files, one `before` it. */
export async function commitsOf(
  project: Project,
  name: string,
  history: HostHistory,
): Promise<{ earlier: string[]; found: Session; before?: QueueCommit; after: QueueCommit }> {
  const open = (files: ProjectFiles): Promise<Session> =>
    Session.open(project, name, { offline: true, variant: [] }, [], files);
  const now = await open(new Map());
  const found = new Map(newestEntryOf(project, name)?.files.map(({ path, before }) => [path, before?.data]));
  for (const file of [...queueFiles(now), ...referringFiles(now)]) {
    const target = linkTarget(project, file) ?? file;
    if (found.has(target)) found.set(file, found.get(target));
  }
  const then = await open(found);
  const commitOf = async (state: Session): Promise<QueueCommit> => {
    const draft = await draftOf(state.source.files, then, [...found.keys()], history);
    return { ...(await contentOf(draft, history)), ...draft };
  };
  const changedIn = async (state: Session): Promise<string[]> => [
    ...(await uncommitted(state, history, await filesOfQueue(state, history))).keys(),
  ];
  const changed = await changedIn(then);
  // The operation may have taken them back, as when a commit was undone and is made again.
  const earlier = changed.length > 0 && (await changedIn(now)).length > 0 ? changed : [];
  return {
    earlier,
    found: then,
    before: earlier.length > 0 ? await commitOf(then).catch(ignoring()) : undefined,
    after: await commitOf(now),
  };
}

/** Of the queue that has these `files` in place of the disk's. An operation has `written` some, and `found` another queue. */
export async function draftOf(
  files: ProjectFiles,
  found: Session,
  written: readonly string[],
  history: HostHistory,
): Promise<Draft> {
  const open = (given: ProjectFiles): Promise<Session> =>
    Session.open(found.project, found.name, { ...found.options, variant: [] }, [], given);
  const state = await open(files);
  const alone = await referencesAlone(state, found, history);
  const session = alone.size > 0 ? await open(new Map([...files, ...alone])) : state;
  return { session, files: [...(await filesOfQueue(session, history)), ...referringFiles(session), ...written] };
}

/** A relative path stays one, from the host's top, since other clones lack this one's folders. Git wants it to start with a dot. */
function submoduleUrl({ project, manifest }: Session, prefix: string): string {
  const { source } = manifest.pin;
  if (isUrl(source) || isAbsolute(source) || source.startsWith("~/")) return locate(project, source);
  return posix.join(prefix, source).replace(/^(?!\.\.\/)/, "./");
}

async function contentOf({ session, files: named }: Draft, history: HostHistory): Promise<CommitContent> {
  const { project, manifest, workingCopy, source } = session;
  const isThere = (path: string): boolean => fs.existsSync(project.path(path));
  const [disk, folder] = [new Folder(project.root), fromText(manifest.tree)];
  const content: CommitContent = { own: [], instead: new Map(), tree: await workingCopy.hostPaths(), kept: [] };
  for (const file of new Set([...named, ...[attributesFile(session)].filter(isThere)])) {
    const [path, data] = [fromText(linkTarget(project, file) ?? file), source.files.get(file)];
    if (path !== fromText(file)) content.own.push(fromText(file));
    if (isThere(file) && !source.files.has(file)) content.own.push(path);
    else content.instead.set(path, data === undefined ? data : { mode: disk.regularMode(path) ?? "100644", data });
  }
  if (manifest.mode === "submodule") {
    content.instead.set(folder, { mode: "160000", data: manifest.pin.id });
    content.entry = await entryToCommit(history.host, manifest.tree, submoduleUrl(session, history.host.prefix));
    if (content.entry?.movedFrom) content.instead.set(fromText(content.entry.movedFrom), undefined);
  }
  // The disk may have a variant, a person's edits, or what `verify` wrote.
  const snapshot = manifest.mode === "files" ? await queueSnapshot(session, []) : undefined;
  if (!snapshot) return content;
  const { worktree, isKept } = workingCopy;
  const edits = (await workingCopy.editsFrom(snapshot.head)).filter(({ before }) => before?.mode !== "160000");
  const versions = await readVersions(
    worktree.reader,
    edits.map(({ before }) => before),
  );
  const files = (await worktree.diff(undefined, snapshot.head)).flatMap(({ path, after }) =>
    after && !isKept(path) ? [[`${folder}/${path}`, after] as const] : [],
  );
  const flags = ["--cached", "--others", "--exclude-standard"];
  const listed = manifest.keep.length > 0 ? await history.host.list(flags, [manifest.tree]) : [];
  const isHosts = (path: Bytes): boolean => !content.own.includes(path) && !content.instead.has(path);
  return {
    ...content,
    kept: listed.filter((path) => isKept(path.slice(folder.length + 1)) && isHosts(path)),
    vendored: {
      folder: manifest.tree,
      isKept,
      files: new Map(files),
      instead: new Map(edits.map(({ path }, n) => [`${folder}/${path}`, versions[n]])),
    },
  };
}

/** The queue's files, and those that it has lost since the last commit. A recipe's folder may hold other things. */
async function filesOfQueue(session: Session, history: HostHistory): Promise<string[]> {
  const { project, manifest } = session;
  const [isForeign, flags] = [
    isForeignPatch(project, manifest),
    (await history.find("HEAD")) ? ["--with-tree=HEAD"] : [],
  ];
  const known = manifest.recipe
    ? await committedPaths(project, history, manifest.recipe)
    : (await history.host.list(flags, [manifest.folder])).map(toText);
  const isLost = (file: string): boolean =>
    !fs.lstatSync(project.path(file), { throwIfNoEntry: false }) && !isForeign(posix.relative(manifest.folder, file));
  return [...new Set([...queueFiles(session), ...known.filter(isLost)])];
}

/** Those of some files in which the session differs from the last commit, with what that has. Line ends may be converted. */
async function uncommitted({ project, source }: Session, history: HostHistory, files: string[]): Promise<ProjectFiles> {
  return new Map(
    [...(await history.read("HEAD", files))].filter(([file, committed]) => {
      const data = source.files.has(file) ? source.files.get(file) : readBytes(project.path(file));
      return committed !== data && committed !== data?.replaceAll("\r\n", "\n");
    }),
  );
}

/** Each referring file that had other edits `before` the operation, as the last commit has it with only its references changed. */
async function referencesAlone(session: Session, before: Session, history: HostHistory): Promise<ProjectFiles> {
  const { project, manifest, name, options } = session;
  const edited = await uncommitted(before, history, referringFiles(session));
  const then = edited.size > 0 && (await openAtRevision(project, name, "HEAD", { history, options }))?.session;
  if (!then) return new Map();
  const old = new Set(then.manifest.patches.map(({ file }) => file));
  const next = manifest.patches.map((entry) => ({ entry, was: old.has(entry.file) ? entry.file : undefined }));
  const rewritten = await rewrittenReferences(then, then.base, manifest.pin, next);
  const inFile = (one: Session, file: string): unknown => one.manifest.references?.filter((each) => each.file === file);
  // A reference that is itself new came with edits that the commit needs.
  const known = [...edited].filter(
    ([file, data]) => data && isDeepStrictEqual(inFile(session, file), inFile(then, file)),
  );
  return new Map(known.map(([file, data]) => [file, rewritten.get(file) ?? data]));
}

function referringFiles({ manifest }: Session): string[] {
  return [...new Set(manifest.references?.map(({ file }) => file))];
}
