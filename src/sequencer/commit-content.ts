// What `--commit` puts in the host's commit. Paths are bytes, and relative to the project.

import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import type { FileVersion } from "../base/version.js";
import type { HostPaths } from "../host/commit.js";
import type { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import { queueFiles } from "../manifest/queue.js";
import type { TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import { openAtRevision } from "../queue/at-revision.js";
import { committedPaths } from "../queue/recipe/history.js";
import { attributesFile } from "../queue/related/line-ends.js";
import { checkReferences, rewrittenReferences } from "../queue/related/references.js";
import { linkTarget } from "../session/links.js";
import type { Session } from "../session/session.js";
import { isForeignPatch } from "../session/shared-folder.js";
import type { FileWrite } from "../state/file-write.js";
import { readBytes } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { queueSnapshot } from "../tree/way-back.js";

export interface CommitContent {
  /** The queue's files and the references. */
  own: Bytes[];
  /** Those that the queue has lost, in this command or an earlier one. */
  gone: Bytes[];
  tree: HostPaths;
  /** The host's own files in the tree, which stay as the last commit has them. */
  kept: Bytes[];
  /** What is committed in place of what is on disk. Nothing stands for no file. */
  instead: Map<Bytes, FileVersion | undefined>;
  /** In `files` mode, the pin plus the queue with no variant. */
  vendored?: Map<Bytes, TreeEntry>;
}

/** `written` is what the operation wrote. */
export async function commitContent(
  session: Session,
  host: Host,
  written: readonly FileWrite[],
): Promise<CommitContent> {
  const { manifest, workingCopy } = session;
  const { own, gone } = await ownFiles(session, host, written);
  const instead = await referencesAlone(session, host, written);
  const tree = await workingCopy.hostPaths();
  if (manifest.mode !== "files") return { own, gone, tree, kept: [], instead };
  const folder = `${fromText(manifest.tree)}/`;
  const flags = ["--cached", "--others", "--exclude-standard"];
  const listed = manifest.keep.length > 0 ? await host.list(flags, [manifest.tree]) : [];
  const kept = listed.filter(
    (path) => workingCopy.isKept(path.slice(folder.length)) && !own.includes(path) && !gone.includes(path),
  );
  // The disk may have a variant, a person's edits, or what `verify` wrote.
  const head = await plainHead(session);
  const edits = await workingCopy.editsFrom(head);
  const versions = await readVersions(
    workingCopy.worktree.reader,
    edits.map(({ before }) => before),
  );
  for (const [index, { path }] of edits.entries()) instead.set(folder + path, versions[index]);
  const files = await workingCopy.worktree.diff(undefined, head);
  const vendored = new Map(
    files.flatMap(({ path, after }) => (after && !workingCopy.isKept(path) ? [[folder + path, after]] : [])),
  );
  return { own, gone, tree, kept, instead, vendored };
}

/** The whole queue is the operation's input, so the commit has it as it is, with whatever earlier commands left uncommitted. */
async function ownFiles(
  session: Session,
  host: Host,
  written: readonly FileWrite[],
): Promise<Pick<CommitContent, "own" | "gone">> {
  const { project, manifest } = session;
  const isThere = (path: string): boolean => fs.existsSync(project.path(path));
  const named = [...queueFiles(session), ...(manifest.references ?? []).map(({ file }) => file)];
  const targets = named.flatMap((path) => linkTarget(project, path) ?? []);
  const others = [...[attributesFile(session)].filter(isThere), ...written.map(({ path }) => path)];
  const history = new HostHistory(host);
  // A recipe's folder may hold other things.
  if (manifest.recipe)
    others.push(...(await committedPaths(project, history, manifest.recipe)).filter((path) => !isThere(path)));
  const hasList = !manifest.recipe && (await history.find("HEAD"));
  const committed = hasList ? [...(await history.files("HEAD", manifest.folder)).keys()] : [];
  const staged = manifest.recipe ? [] : await host.tracked(manifest.folder);
  const [isForeign, folder] = [isForeignPatch(project, manifest), new Folder(project.path(manifest.folder))];
  const lost = [...committed, ...staged]
    .filter((file) => !folder.stat(file) && !isForeign(toText(file)))
    .map((file) => `${fromText(manifest.folder)}/${file}`);
  return {
    own: [...new Set([...named, ...targets, ...others.filter(isThere)])].map(fromText),
    gone: [...new Set([...lost, ...others.filter((path) => !isThere(path)).map(fromText)])],
  };
}

/** The queue's files that differed from the last commit before the operation. Of a tree that is new there, none. */
export async function changedEarlier(
  session: Session,
  host: Host,
  written: readonly FileWrite[],
  gone: readonly Bytes[],
): Promise<Bytes[]> {
  const files = [...new Set([...queueFiles(session), ...gone.map(toText)])];
  const committed = await new HostHistory(host).read("HEAD", files);
  if (committed.get(session.manifest.file) === undefined) return [];
  return files.filter((file) => !wasAsCommitted(session, written, file, committed.get(file))).map(fromText);
}

/** Git has only the name of a symlink's target, so such a file passes. */
function wasAsCommitted(
  { project }: Session,
  written: readonly FileWrite[],
  file: string,
  committed: Bytes | undefined,
): boolean {
  if (linkTarget(project, file) !== undefined) return true;
  const write = written.find(({ path }) => path === file);
  const before = write ? write.before?.data : readBytes(project.path(file));
  return isCommittedAs(before, committed);
}

/** The host may convert line ends. */
function isCommittedAs(data: Bytes | undefined, committed: Bytes | undefined): boolean {
  return committed === data || committed === data?.replaceAll("\r\n", "\n");
}

/** Each referring file that has other edits too, as the last commit has it with only its references brought up to date. */
async function referencesAlone(
  session: Session,
  host: Host,
  written: readonly FileWrite[],
): Promise<CommitContent["instead"]> {
  const { project, manifest, name, options } = session;
  const { references = [] } = manifest;
  const history = new HostHistory(host);
  const commit = references.length > 0 ? await history.find("HEAD") : undefined;
  const committed = commit ? await history.read(commit, [...new Set(references.map(({ file }) => file))]) : [];
  const real = (file: string): string => linkTarget(project, file) ?? file;
  const edited = [...committed].filter(([file, data]) => {
    const before = written.find(({ path }) => path === real(file))?.before?.data ?? readBytes(project.path(file));
    return data !== undefined && !isCommittedAs(before, data);
  });
  const then = commit && edited.length > 0 && (await openAtRevision(project, name, commit, { history, options }));
  if (!then) return new Map();
  const { manifest: old, base } = then.session;
  const next = manifest.patches.map((entry) => ({
    entry,
    was: old.patches.find(({ file }) => file === entry.file)?.file,
  }));
  const rewritten = await rewrittenReferences(then.session, base, manifest.pin, next);
  const inFile = (file: string, all = references): unknown[] => all.filter((reference) => reference.file === file);
  // A reference that is itself new came with edits that the commit needs.
  const files = new Map(
    edited.flatMap(([file, data = ""]) =>
      isDeepStrictEqual(inFile(file), inFile(file, old.references ?? [])) ? [[file, rewritten.get(file) ?? data]] : [],
    ),
  );
  const { upstream, word } = session;
  const problems = await checkReferences({ manifest, source: { project, files }, upstream, word, warnOnce() {} });
  const problem = problems.find(({ file = "" }) => files.has(file));
  if (problem)
    throw new PatchqError(
      "reference-mismatch",
      `${problem.file} has other edits, and without them: ${problem.message}`,
    );
  const disk = new Folder(project.root);
  return new Map(
    [...files].map(([file, data]) => [
      fromText(real(file)),
      { mode: disk.regularMode(fromText(real(file))) ?? "100644", data },
    ]),
  );
}

/** The tree's commit for the whole queue with no variant. */
async function plainHead(session: Session): Promise<string> {
  const record = session.workingCopy.snapshot();
  const snapshot = record && !record.variants && !record.editing ? record : await queueSnapshot(session, []);
  if (snapshot) return snapshot.head;
  throw new PatchqError("git-failed", "the queue does not apply with no variant");
}
