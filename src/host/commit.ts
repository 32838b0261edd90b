// Stages and commits a queue and its tree in the host. Paths are bytes, and relative to the project.

import fs from "node:fs";
import { posix } from "node:path";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { folded } from "../base/names.js";
import { isWithin } from "../base/paths.js";
import type { FileVersion, Mode } from "../base/version.js";
import { pathsIn } from "../git/listing.js";
import { unfinishedOperation } from "../git/repository.js";
import type { TreeEntry } from "../objects/model.js";
import type { Problem } from "../report/schema.js";
import { remove } from "../system/files.js";
import { type Host, literal } from "./host.js";
import { translateIds } from "./host-ids.js";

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

/** Stages these versions in place of what is on disk. Nothing stands for no file. */
export async function stageVersions(host: Host, versions: ReadonlyMap<Bytes, FileVersion | undefined>): Promise<void> {
  const store = async (input: Bytes): Promise<string> =>
    (await host.git(["hash-object", "-w", "--no-filters", "--stdin"], { input })).trim();
  const [removals, entries]: [Bytes[], Bytes[]] = [[], []];
  for (const [path, version] of versions) {
    if (!version) removals.push(`${path}\0`);
    else if (version.mode !== "160000")
      entries.push(`${version.mode} ${await store(version.data)}\t${fromText(host.prefix)}${path}\0`);
  }
  if (removals.length > 0)
    await host.git(["update-index", "--force-remove", "-z", "--stdin"], { input: removals.join("") });
  if (entries.length > 0)
    await host.git(["update-index", "--replace", "-z", "--index-info"], { input: entries.join("") });
}

/**
 * Commits what is staged at `paths`, less the `kept` files, and leaves whatever else is staged alone. `approve` sees the
 * host with the index of that commit first. Gives those of the paths that a hook changed in the commit.
 */
export async function commitStaged(
  host: Host,
  { paths, kept }: { paths: readonly Bytes[]; kept: readonly Bytes[] },
  messageFile: string,
  approve: (draft: Host) => Promise<void>,
): Promise<Bytes[]> {
  const operation = unfinishedOperation(host.gitDir);
  // The commit would conclude it, without its other files.
  if (operation === "merge" || operation === "cherry-pick")
    throw new PatchqError("git-failed", `a git ${operation} is unfinished in the host`);
  // `git commit -- PATHS` would read the disk again, so the commit is made from a copy of the index.
  const draft = host.withIndex(`patchq-index-${process.pid}`);
  try {
    fs.copyFileSync(host.indexFile, draft.indexFile);
    for (const input of [`:/\0${pathspecs([], paths)}`, pathspecs(kept)].filter(Boolean))
      await draft.git(["reset", "--quiet", "--no-refresh", ...FROM_INPUT], { input });
    await approve(draft);
    if ((await stagedPaths(draft)).length === 0) return [];
    const tree = (await draft.git(["write-tree"])).trim();
    await draft.git(["commit", "--cleanup=whitespace", `--file=${messageFile}`], { runsHooks: true });
    const altered = await differingPaths(host, ["diff-tree", "-r", tree, "HEAD"]);
    return altered.filter((path) => !kept.includes(path) && paths.some((place) => isWithin(path, place)));
  } finally {
    remove(draft.indexFile);
  }
}

/** Where the index differs from the last commit. */
export function stagedPaths(host: Host): Promise<Bytes[]> {
  return differingPaths(host, ["diff", "--cached", "--no-relative"]);
}

/** What the index has below a folder, with SHA-1 ids. */
export async function stagedEntries(host: Host, folder: Text): Promise<Map<Bytes, TreeEntry>> {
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
