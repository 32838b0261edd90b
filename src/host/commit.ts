// Stages and commits a queue and its tree in the host. Paths are bytes, and relative to the project.

import fs from "node:fs";
import { join, posix } from "node:path";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { folded } from "../base/names.js";
import { isWithin, listPaths } from "../base/paths.js";
import type { FileVersion, Mode } from "../base/version.js";
import { pathsIn } from "../git/listing.js";
import { unfinishedOperation } from "../git/repository.js";
import type { TreeEntry } from "../objects/model.js";
import { breachesOfCommit } from "../promise/commit.js";
import type { Write } from "../replay/model.js";
import type { Problem } from "../report/schema.js";
import { ifExists, remove } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { type Host, literal } from "./host.js";
import { translateIds } from "./host-ids.js";
import { type SubmoduleEntry, stageEntry } from "./submodule-entry.js";
import { onlyInHostIndex, unchangedFiles } from "./user-files.js";

/** What to add in the host. */
export interface HostPaths {
  paths: Bytes[];
  /** Files to add though the host ignores them. */
  forced: Bytes[];
  /** Files and folders below `paths` to leave out. */
  strays: Bytes[];
  /** Only where the host's git cannot read modes or spellings from the disk. */
  exact?: ExactFiles;
}

/** The name and mode that each file must have in the host, by path from a folder. */
export interface ExactFiles {
  folder: Text;
  modes: ReadonlyMap<Bytes, Mode>;
  /** Whether names that differ in case are one file. Otherwise the host may have a file of its own by such a name. */
  foldsCase: boolean;
}

const FROM_INPUT = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/** Stages files. If that corrects the index, it withdraws the `warnings` that asked a person to. */
export async function stage(host: Host, files: HostPaths, warnings: Problem[]): Promise<void> {
  const { paths, forced, strays, exact } = files;
  if (paths.length > 0) await host.git(["add", "--all", ...FROM_INPUT], { input: pathspecs(paths, strays) });
  if (forced.length > 0) await host.git(["add", "--force", ...FROM_INPUT], { input: pathspecs(forced) });
  if (!exact) return;
  await correctIndex(host, exact);
  warnings.splice(0, warnings.length, ...warnings.filter(({ code }) => code !== "host-misses"));
}

/** A queue and its tree, to be committed whatever else is on disk. */
export interface CommitContent {
  /** The files that are committed as the disk has them. */
  own: Bytes[];
  instead: Versions;
  tree: HostPaths;
  /** The host's own files in the tree, which stay as the last commit has them. */
  kept: Bytes[];
  /** What the tree's gitlink needs in .gitmodules. */
  entry?: SubmoduleEntry;
  /** In `files` mode, what the tree's folder must hold, and where the disk has something else. `isKept` gets paths from there. */
  vendored?: { folder: Text; isKept(path: Bytes): boolean; files: ReadonlyMap<Bytes, TreeEntry>; instead: Versions };
}

/** What is committed in place of what is on disk. Nothing stands for no file. */
type Versions = Map<Bytes, FileVersion | undefined>;

export async function stageContent(host: Host, content: CommitContent, warnings: Problem[]): Promise<void> {
  const { own, instead, tree, kept, vendored } = content;
  if (content.entry) await stageEntry(host, content.entry);
  await stage(host, { paths: own, forced: [], strays: [] }, warnings);
  await stage(host, { ...tree, strays: [...tree.strays, ...kept] }, warnings);
  const [removals, entries]: [Bytes[], Bytes[]] = [[], []];
  const ids = await storeUnconverted(host, vendored?.instead ?? new Map());
  for (const [path, version] of [...instead, ...(vendored?.instead ?? [])]) {
    if (!version) {
      removals.push(`${path}\0`);
      continue;
    }
    const { mode, data: input } = version;
    const hash = ["hash-object", "-w", "--stdin", `--path=${toText(path)}`];
    const id = mode === "160000" ? input : (ids.get(path) ?? (await host.git(hash, { input })).trim());
    entries.push(`${mode} ${id}\t${fromText(host.prefix)}${path}\0`);
  }
  if (removals.length > 0)
    await host.git(["update-index", "--force-remove", "-z", "--stdin"], { input: removals.join("") });
  if (entries.length > 0)
    await host.git(["update-index", "--replace", "-z", "--index-info"], { input: entries.join("") });
}

/** The ids of upstream's files, stored byte for byte. A bump may change thousands, so one git reads them all. */
async function storeUnconverted(host: Host, versions: Versions): Promise<Map<Bytes, string | undefined>> {
  const files = [...versions].flatMap(([path, version]) => (version ? { path, data: version.data } : []));
  if (files.length === 0) return new Map();
  const folder = fs.mkdtempSync(join(host.gitDir, "patchq-"));
  try {
    for (const [n, { data }] of files.entries()) fs.writeFileSync(join(folder, `${n}`), data, "latin1");
    const input = files.map((_, n) => fromText(`${join(folder, `${n}`)}\n`)).join("");
    const ids = (await host.git(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input })).split("\n");
    return new Map(files.map(({ path }, n) => [path, ids[n]]));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** What staging `content` would overwrite in the index, and is neither committed nor on disk. */
export async function onlyStaged(host: Host, content: CommitContent): Promise<Write[]> {
  return (await onlyInHostIndex(host, placesOf(content))).filter(({ path }) => !content.kept.includes(path));
}

/**
 * Commits what is staged of `content`, and leaves whatever else is staged alone. `prepare` sees the host with the index
 * of that commit first. Gives those of the files that a hook changed in the commit.
 */
export async function commitStaged(
  host: Host,
  content: CommitContent,
  message: Bytes,
  prepare?: (draft: Host) => Promise<void>,
): Promise<Bytes[]> {
  const [paths, { kept }] = [placesOf(content), content];
  const operation = unfinishedOperation(host.gitDir);
  // The commit would conclude it, without its other files.
  if (operation === "merge" || operation === "cherry-pick")
    throw new PatchqError("git-failed", `a git ${operation} is unfinished in the host`);
  // `git commit -- PATHS` would read the disk again, so the commit is made from a copy of the index.
  const draft = host.withIndex(`patchq-index-${process.pid}`);
  const messageFile = `${draft.indexFile}-message`;
  try {
    ifExists(() => fs.copyFileSync(host.indexFile, draft.indexFile));
    for (const input of [`:/\0${pathspecs([], paths)}`, pathspecs(kept)].filter(Boolean))
      await draft.git(["reset", "--quiet", "--no-refresh", ...FROM_INPUT], { input });
    if (content.entry) await stageEntry(draft, content.entry);
    await prepare?.(draft);
    const changed = await stagedPaths(draft);
    await requireContent(draft, content, changed);
    if (changed.length === 0) return [];
    const tree = (await draft.git(["write-tree"])).trim();
    fs.writeFileSync(messageFile, message, "latin1");
    await draft.git(["commit", "--cleanup=whitespace", `--file=${messageFile}`], { runsHooks: true });
    const altered = await differingPaths(host, ["diff-tree", "-r", tree, "HEAD"]);
    return altered.filter((path) => !kept.includes(path) && paths.some((place) => isWithin(path, place)));
  } finally {
    remove(draft.indexFile);
    remove(messageFile);
  }
}

function placesOf({ own, instead, tree }: CommitContent): Bytes[] {
  return [...own, ...instead.keys(), ...tree.paths];
}

/** Git may stage something else than it was told to, as for a file that it does not watch. */
async function requireContent(draft: Host, content: CommitContent, changed: Bytes[]): Promise<void> {
  const { own, instead, entry, vendored } = content;
  const [folder, named] = [fromText(vendored?.folder ?? ""), new Set([...own, ...instead.keys()])];
  if (entry) named.add(fromText(entry.file));
  const isVendored = (path: Bytes): boolean =>
    !!vendored && isWithin(path, folder) && !vendored.isKept(path.slice(folder.length + 1));
  const staged = vendored ? await stagedEntries(draft, vendored.folder) : [];
  const [files, wanted] = [new Map([...staged].filter(([path]) => isVendored(path))), vendored?.files ?? new Map()];
  // A host may convert what it commits, as with Git LFS. Such a file is right if git takes it for the right one on disk.
  const differing = [...files].filter(([path, { id }]) => id !== wanted.get(path)?.id);
  const asOnDisk = differing.length > 0 ? await unchangedFiles(draft, toText(folder)) : undefined;
  const disk = new Folder(draft.root);
  for (const [path, { mode }] of differing) {
    const found = asOnDisk?.has(path.slice(folder.length + 1)) && disk.identify(path, wanted.get(path)?.id);
    if (found) files.set(path, { mode, id: found.id });
  }
  const isOwn = (path: Bytes): boolean =>
    named.has(path) || isVendored(path) || own.some((place) => isWithin(path, place));
  const breaches = breachesOfCommit({ changed, files }, { isOwn, files: wanted });
  if (breaches.length > 0)
    throw new PatchqError("git-failed", `git would not commit ${listPaths(breaches)} as the queue has it`);
}

/** Where the index differs from the last commit. */
function stagedPaths(host: Host): Promise<Bytes[]> {
  return differingPaths(host, ["diff", "--cached", "--no-relative"]);
}

/** What the index has below a folder, with SHA-1 ids. */
async function stagedEntries(host: Host, folder: Text): Promise<Map<Bytes, TreeEntry>> {
  const index = await host.index(folder);
  const ids = new Map(index.map(({ path, id }) => [path, id]));
  await translateIds(host, ids);
  return new Map(index.map(({ path, mode, id }) => [`${fromText(folder)}/${path}`, { mode, id: ids.get(path) ?? id }]));
}

async function differingPaths(host: Host, command: string[]): Promise<Bytes[]> {
  const output = await host.git([...command, "-z", "--name-only", "--no-renames", "--ignore-submodules=none"]);
  return pathsIn(output).map((path) => posix.relative(`/${fromText(host.prefix)}`, `/${path}`));
}

/** Gives the files that are in the index their names and modes. Their staged contents stay. */
export async function correctIndex(host: Host, { folder, modes, foldsCase }: ExactFiles): Promise<void> {
  const keyOf = foldsCase ? folded : composed;
  const spellings = new Map([...modes.keys()].map((path) => [keyOf(path), path]));
  const start = fromText(`${host.prefix}${folder}/`);
  const [removals, entries]: [Bytes[], Bytes[]] = [[], []];
  for (const { tag, mode, id, path: old } of await host.index(folder)) {
    const twin = modes.has(old) ? old : spellings.get(keyOf(old));
    // M is a file with a conflict.
    if (twin === undefined || tag.toUpperCase() === "M") continue;
    // Git on macOS composes every name that it is given.
    const path = composed(twin) === composed(old) ? old : twin;
    if (path === old && modes.get(twin) === mode) continue;
    removals.push(`0 ${"0".repeat(id.length)}\t${start}${old}\0`);
    entries.push(`${modes.get(twin)} ${id}\t${start}${path}\0`);
  }
  const input = [...removals, ...entries].join("");
  if (input) await host.git(["update-index", "-z", "--index-info"], { input });
}

function pathspecs(paths: readonly Bytes[], less: readonly Bytes[] = []): Bytes {
  return [...paths.map(literal), ...less.map((path) => `:(literal,exclude)${path}`), ""].join("\0");
}

/** A name that is not UTF-8 has only one spelling. */
function composed(path: Bytes): Bytes {
  const text = toText(path);
  return fromText(text) === path ? fromText(text.normalize()) : path;
}
