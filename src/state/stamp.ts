// A stamp is an answer that holds for as long as some files are unchanged, so that a command with nothing to do parses
// no YAML and replays no patch. It is a cache: losing it only costs time.
import fs from "node:fs";
import { isAbsolute } from "node:path";
import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { JOURNAL, Project } from "../manifest/project.js";
import { ifPossible, pathIn, writeAtomic } from "../system/files.js";

const VERSION = 2;
const FILES = { apply: "stamp", queue: "queue-stamp", status: "status-stamp" };

export type StampKind = keyof typeof FILES;

/** A path is absolute or from the project's root. With a slash at its end, it stands for the names in a folder. */
export type Witness = [path: Bytes, signature: string];

export interface Stamp<T> {
  /** The first is the manifest. */
  witnesses: Witness[];
  /** A tree with too many files to list. Git compares it with its index, and may suspect only witnesses. */
  large?: { gitDir: string; folder: string };
  value: T;
}

/** The trees that a command is about, where that is clear without parsing a manifest. */
export function plainlyMeant({
  cwd = process.cwd(),
  names = [],
}: {
  cwd?: string;
  names?: readonly string[];
}): { project: Project; names: string[] } | undefined {
  const project = Project.find(cwd);
  const all = project?.names() ?? [];
  if (!project || all.length === 0 || names.some((name) => !all.includes(name))) return undefined;
  if (names.length > 0) return { project, names: [...new Set(names)] };
  return all.length === 1 || project.relative(cwd) === "" ? { project, names: all } : undefined;
}

export function signatures(project: Project, paths: readonly Bytes[]): Witness[] {
  return paths.map((path) => [path, signatureOf(project, path)]);
}

export function writeStamp<T>(project: Project, name: string, kind: StampKind, stamp: Stamp<T>): void {
  const data = fromText(JSON.stringify({ version: VERSION, ...stamp }));
  ifPossible(() => writeAtomic(project.path(project.stateFile(name, FILES[kind])), data));
}

/** A stamp's answer, if nothing that it depends on has changed. */
export async function readStamp<T>(project: Project, name: string, kind: StampKind): Promise<T | undefined> {
  try {
    const text = fs.readFileSync(project.path(project.stateFile(name, FILES[kind])), "utf8");
    const { version, witnesses, large, value } = JSON.parse(text) as Stamp<T> & { version: number };
    const isBusy = [JOURNAL, project.stateFile(name, "pause")].some((file) => fs.existsSync(project.path(file)));
    // The manifest's inode and time show that the stamp was made here, and did not come with a clone.
    const isOwn = version === VERSION && witnesses[0]?.[0] === fromText(project.manifestFile(name));
    if (isBusy || !isOwn || witnesses.some(([path, seen]) => signatureOf(project, path) !== seen)) return undefined;
    if (!large) return value;
    const known = new Set(witnesses.map(([path]) => path));
    return (await suspectsIn(project, large)).every((path) => known.has(path)) ? value : undefined;
  } catch {
    // The command then does its work, and reports any fault that is real.
    return undefined;
  }
}

/** The files of a tree whose size or times are not those in its index, by path from the project's root. */
export async function suspectsIn(
  project: Project,
  { gitDir, folder }: NonNullable<Stamp<unknown>["large"]>,
): Promise<Bytes[]> {
  const { Worktree } = await import("../git/worktree.js");
  const args = ["diff-files", "-z", "--name-only", "--ignore-submodules=all"];
  const worktree = new Worktree(project.path(gitDir), project.path(folder));
  const paths = (await worktree.git(args, { config: ["core.preloadIndex=true"] })).split("\0").slice(0, -1);
  return paths.map((path) => `${fromText(folder)}/${path}`);
}

/** Whether none of these files was written after a time, as far as the clock of their file system can tell. */
export function areOlder(project: Project, paths: readonly Bytes[], time: number): boolean {
  return paths.every((path) => {
    const changed = changeTime(project, path) ?? 0;
    // Some file systems count in steps of two seconds, and the others in ticks of the kernel.
    return changed + (changed % 1000 === 0 ? 2000 : 10) < time;
  });
}

/** Whether one of these files is missing, or was written after a time. */
export function anyWrittenSince(project: Project, paths: readonly Bytes[], start: number): boolean {
  return paths.some((path) => {
    const changed = changeTime(project, path);
    return changed === undefined || start < changed;
  });
}

function changeTime(project: Project, path: Bytes): number | undefined {
  return ifPossible(() => fs.lstatSync(fullPath(project, path), { throwIfNoEntry: false }))?.ctimeMs;
}

/** Changes whenever a file is written or replaced. Empty for a missing file. */
export function statSignature(stat: fs.Stats | undefined): string {
  return stat ? `${stat.size} ${stat.mtimeMs} ${stat.ctimeMs} ${stat.ino}` : "";
}

function signatureOf(project: Project, path: Bytes): string {
  const full = fullPath(project, path);
  try {
    const stat = fs.lstatSync(full, { throwIfNoEntry: false });
    if (stat?.isDirectory() && !path.endsWith("/")) return "folder";
    return stat?.isSymbolicLink()
      ? `${statSignature(stat)} ${statSignature(fs.statSync(full, { throwIfNoEntry: false }))}`
      : statSignature(stat);
  } catch {
    return "";
  }
}

function fullPath({ root }: Project, path: Bytes): string | Buffer {
  return isAbsolute(path) ? toBuffer(path) : pathIn(root, path);
}
