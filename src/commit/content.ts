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
import type { FileWrite } from "../state/file-write.js";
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

/** The queue as an operation `found` it and as it `left` it, and the paths that it has `written`. */
export interface Operation {
  found: Session;
  left: Session;
  written: string[];
}

/** The tree's last operation or, for a dry run, one that would make the `unwritten` changes. */
export async function operationOn(project: Project, name: string, unwritten?: FileWrite[]): Promise<Operation> {
  const onDisk = await open({ project, name }, new Map());
  const writes = new Map((unwritten ?? newestEntryOf(project, name)?.files)?.map((write) => [write.path, write]));
  for (const file of [...queueFiles(onDisk), ...referringFiles(onDisk)]) {
    const write = writes.get(linkTarget(project, file) ?? file);
    if (write) writes.set(file, write);
  }
  const at = (end: "before" | "after"): Promise<Session> =>
    open(onDisk, new Map([...writes].map(([path, write]) => [path, write[end]?.data])));
  return { found: await at("before"), left: unwritten ? await at("after") : onDisk, written: [...writes.keys()] };
}

function open({ project, name }: Pick<Session, "project" | "name">, files: ProjectFiles): Promise<Session> {
  return Session.open(project, name, { offline: true, variant: [] }, [], files);
}

/** Of the queue on either side of an operation. */
export async function draftOf(state: Session, { found, written }: Operation, history: HostHistory): Promise<Draft> {
  const alone = await referencesAlone(state, found, history);
  const session = alone.size > 0 ? await open(state, new Map([...state.source.files, ...alone])) : state;
  return { session, files: [...(await filesOfQueue(session, history)), ...referringFiles(session), ...written] };
}

/** The commit `after` an operation, from its draft, and for `earlier` changes to some files, one `before` it. */
export async function commitsOf(
  operation: Operation,
  draft: Draft,
  history: HostHistory,
): Promise<{ earlier: string[]; before?: QueueCommit; after: QueueCommit }> {
  const { found, left } = operation;
  const commitOf = async (one: Draft): Promise<QueueCommit> => ({ ...(await contentOf(one, history)), ...one });
  const changedIn = async (state: Session): Promise<string[]> => [
    ...(await uncommitted(state, history, await filesOfQueue(state, history))).keys(),
  ];
  const changed = await changedIn(found);
  // The operation may have taken them back, as when a commit was undone and is made again.
  const earlier = changed.length > 0 && (await changedIn(left)).length > 0 ? changed : [];
  const before = earlier.length > 0 ? draftOf(found, operation, history).then(commitOf).catch(ignoring()) : undefined;
  return { earlier, before: await before, after: await commitOf(draft) };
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
