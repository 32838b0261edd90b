// Stages and commits a queue and its tree in the host. Paths are bytes, and relative to the project.
import fs from "node:fs";
import { type Bytes, fromText, type Text, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { folded } from "../base/names.js";
import type { Mode } from "../base/version.js";
import { unfinishedOperation } from "../git/repository.js";
import type { GitOptions } from "../git/run.js";
import type { Problem } from "../report/schema.js";
import { remove } from "../system/files.js";
import { type Host, literal } from "./host.js";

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

/** Commits what `stage` staged, and leaves whatever else is staged alone. */
export async function commitStaged(host: Host, { paths, exact }: HostPaths, messageFile: string): Promise<void> {
  if (!exact) return commit(host, [`--file=${messageFile}`, ...FROM_INPUT], { input: pathspecs(paths) });
  // `git commit -- PATHS` reads modes and spellings from the last commit where the disk cannot tell them, even if
  // others are staged. So they are committed from a copy of the index that has no other change.
  const operation = unfinishedOperation(host.gitDir);
  // The commit would conclude it, without its other files.
  if (operation === "merge" || operation === "cherry-pick")
    throw new PatchqError("git-failed", `a git ${operation} is unfinished in the host`);
  const env = { GIT_INDEX_FILE: `${messageFile}-index` };
  try {
    fs.copyFileSync(host.indexFile, env.GIT_INDEX_FILE);
    await host.git(["reset", "--quiet", ...FROM_INPUT], { env, input: `:/\0${pathspecs([], paths)}` });
    await commit(host, [`--file=${messageFile}`], { env });
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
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

async function commit(host: Host, flags: string[], options: GitOptions): Promise<void> {
  const args = ["commit", "--cleanup=whitespace", ...flags];
  try {
    await host.git(args, { ...options, runsHooks: true });
  } catch (thrown) {
    // A hook's refusal and "nothing to commit" have one exit code. A dry run tells them apart, since it runs no hook.
    const status = await host.git([...args, "--dry-run", "--porcelain", "--no-branch"], { ...options, allow: [1] });
    if (/^[^ ?]/m.test(status)) throw thrown;
  }
}

function pathspecs(paths: readonly Bytes[], less: readonly Bytes[] = []): Bytes {
  return [...paths.map(literal), ...less.map((path) => `:(literal,exclude)${path}`), ""].join("\0");
}

/** A name that is not UTF-8 has only one spelling. */
function composed(path: Bytes): Bytes {
  const text = toText(path);
  return fromText(text) === path ? fromText(text.normalize()) : path;
}
