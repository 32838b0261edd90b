import fs from "node:fs";
import { resolve } from "node:path";
import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import { count, shellWord } from "../base/text.js";
import { isText, linesOf } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Edit, Range } from "../patch/model.js";
import { needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import { lineEdits } from "../replay/changes.js";
import { Files } from "../replay/files.js";
import { reading } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { chooseTrees, projectOf, treeHolding } from "../session/trees.js";
import { Folder } from "../system/folder.js";
import { pathInTree } from "../tree/edits.js";
import { type Listing, type PatchSummary, summaryOf } from "./list.js";

export interface Authors extends Listing {
  /** The line that was asked about, from 1. */
  line?: number;
  /** The file on disk has that line, but the queue's result does not. */
  edited?: boolean;
}

export interface WhichOptions extends Options {
  path: string;
}

/**
 * The patches that touch a file, or anything in a folder, under any name that the queue gives it. For `FILE:LINE`,
 * those that wrote that line or one that it replaced.
 */
export async function which(options: WhichOptions): Promise<Authors> {
  const whole = await lookUp(options, options.path);
  // A column may follow, as in a compiler's message.
  const [, file, digits] = /^(.+?):(\d+)(?::\d+)?:?$/s.exec(options.path) ?? [];
  const isOwnName = whole.some(({ isThere }) => isThere);
  const [typed, line] = file === undefined || isOwnName ? [options.path] : [file, Number(digits)];
  const found = line === undefined ? whole : await lookUp(options, typed, line);
  const isInHost = line === undefined && fs.existsSync(resolve(options.cwd ?? ".", typed));
  if (!isInHost && !found.some(({ isThere }) => isThere)) {
    const trees = found.map(({ name }) => name).join(" or ");
    throw new PatchqError(
      "usage",
      `there is no ${line === undefined ? "file or folder" : "file"} ${typed} in ${trees}`,
      {
        hint: "give a path from this folder or from the top of the tree; see the patched files with: patchq list --json",
      },
    );
  }
  const edited = found.some((tree) => tree.edited) || undefined;
  return { version: 1, trees: found.map(({ name, patches }) => ({ name, patches })), line, edited };
}

interface Found {
  patches: PatchSummary[];
  /** A patch, the tree on disk or upstream has the path. */
  isThere: boolean;
  edited?: boolean;
}

async function lookUp(options: Options, typed: string, line?: number): Promise<(Found & { name: string })[]> {
  const project = projectOf(options);
  const inside = project.relative(resolve(options.cwd ?? ".", typed));
  const holder = inside ? treeHolding(project, inside) : undefined;
  const found: (Found & { name: string })[] = [];
  const search = async (session: Session): Promise<Found> => {
    // The root, or any other folder around the tree, means the whole tree.
    const isAround = !holder && inside !== undefined && isWithin(session.manifest.tree, inside);
    const path = isAround ? "" : pathInTree(session, typed);
    const patches = touching((await session.wholeQueue()).map(summaryOf), toText(path));
    if (line !== undefined) return writersOf(session, patches, path, line);
    return { patches, isThere: patches.length > 0 || path === "" || diskOf(session).stat(path) !== undefined };
  };
  for (const name of chooseTrees(project, holder && [holder.name], options))
    found.push({ name, ...(await reading(project, name, options, search)) });
  // Last, because upstream may have to be fetched.
  for (const tree of line === undefined ? found : []) {
    if (found.some(({ isThere }) => isThere)) break;
    tree.isThere = await reading(project, tree.name, options, (session) => upstreamHas(session, typed));
  }
  return found;
}

async function upstreamHas(session: Session, typed: string): Promise<boolean> {
  const { tree } = await session.upstream.revision(session.manifest.pin);
  const path = pathInTree(session, typed);
  return ((await tree.entry(path)) ?? (await tree.folder(path))) !== undefined;
}

function touching(patches: PatchSummary[], wanted: string): PatchSummary[] {
  const names = new Set([wanted]);
  const renames = patches.flatMap((patch) => patch.files).filter(({ oldPath }) => oldPath !== undefined);
  for (const { path, oldPath = "" } of renames.toReversed()) if (names.has(path)) names.add(oldPath);
  for (const { path, oldPath = "" } of renames) if (names.has(oldPath)) names.add(path);
  const matches = (path?: string): boolean =>
    path !== undefined && ["", ...foldersAbove(path), path].some((name) => names.has(name));
  return patches
    .map((patch) => ({ ...patch, files: patch.files.filter(({ path, oldPath }) => matches(path) || matches(oldPath)) }))
    .filter((patch) => patch.files.length > 0);
}

/** Follows a line from the file on disk, or else from the queue's result, back through the patches. */
async function writersOf(session: Session, candidates: PatchSummary[], path: Bytes, line: number): Promise<Found> {
  const { target, results, failsAtBase } = await replayAtPin(session);
  if (!needsNoPerson(results)) {
    const hint = `repair it with: patchq ${failsAtBase ? "resolve" : "refresh"} ${session.word}`;
    throw new PatchqError("unresolved", `the queue of ${session.name} does not apply, so its lines cannot be traced`, {
      hint,
    });
  }
  const files = new Files(target.tree);
  await files.load([path]);
  for (const { changes } of results) files.apply(changes);
  const result = path === "" ? undefined : files.read(path);
  const seen = (path === "" ? undefined : diskOf(session).read(path)) ?? result;
  if (!seen) return { patches: [], isThere: false };
  const length = isText(seen) ? linesOf(seen).length : undefined;
  if (length === undefined || line < 1 || line > length) {
    const why = length === undefined ? "is not a text file" : `has ${count(length, "line")}`;
    throw new PatchqError("usage", `there is no line ${line}: ${toText(path)} ${why}`, {
      hint: `ask about the whole file with: patchq which ${shellWord(`${session.manifest.tree}/${toText(path)}`)}`,
    });
  }
  const onDisk = traceBack({ start: line - 1, end: line }, diffLines(linesOf(result), linesOf(seen)));
  let [range, name] = [onDisk.range, path];
  const writers = new Set<string>();
  for (const { applied, changes } of results.toReversed()) {
    const change = changes.find((one) => one.path === name);
    if (!change || range.start === range.end) continue;
    const earlier = traceBack(range, lineEdits(change)?.edits ?? [{ a: { start: 0, end: 0 }, b: range }]);
    if (earlier.isWritten) writers.add(applied.file);
    [range, name] = [earlier.range, change.oldPath ?? name];
  }
  const all = (await session.wholeQueue()).map(summaryOf);
  const patches = all.flatMap((patch) =>
    writers.has(patch.file) ? [candidates.find(({ file }) => file === patch.file) ?? patch] : [],
  );
  return { patches, isThere: true, edited: onDisk.isWritten };
}

/** Where some lines were before edits, and whether the edits wrote any of them. */
function traceBack({ start, end }: Range, edits: readonly Edit[]): { range: Range; isWritten: boolean } {
  const before = (line: number): Range => {
    const { a, b } = edits.findLast((edit) => edit.b.start <= line) ?? {
      a: { start: 0, end: 0 },
      b: { start: 0, end: 0 },
    };
    // If an edit keeps the number of lines, each new line replaces the old line at the same position.
    const isPaired = line >= b.end || a.end - a.start === b.end - b.start;
    return isPaired ? { start: line + a.end - b.end, end: line + a.end - b.end + 1 } : a;
  };
  return {
    range: { start: before(start).start, end: before(end - 1).end },
    isWritten: edits.some(({ b }) => Math.max(b.start, start) < Math.min(b.end, end)),
  };
}

function diskOf({ workingCopy }: Session): Folder {
  return new Folder(workingCopy.worktree.folder);
}
