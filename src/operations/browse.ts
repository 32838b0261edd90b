import { resolve } from "node:path";
import { type Bytes, toText } from "../base/bytes.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import { describePatch, upstreamStatus } from "../patch/describe.js";
import type { Section } from "../patch/model.js";
import { findPatch, type QueueFile } from "../project/queue.js";
import { type ManyOptions, reading } from "./access.js";
import { pathInTree } from "./edits.js";
import type { Options, Session } from "./session.js";
import { chooseTree, chooseTrees, projectOf, treeHolding } from "./trees.js";

export interface PatchSummary {
  file: string;
  /** Relative to the root. Missing for a patch that is read through `from`. */
  path?: string;
  /** Its place in the queue, from 1. */
  number: number;
  subject: string;
  author?: string;
  upstreamStatus?: string;
  files: { path: string; oldPath?: string; added: number; removed: number }[];
}

export interface Listing {
  version: 1;
  trees: { name: string; patches: PatchSummary[] }[];
}

/** Each tree's queue, from the patch files alone. */
export function list(options: ManyOptions = {}): Promise<Listing> {
  return listing(options, options.names, async (session) => (await session.queue()).map(summaryOf));
}

/** The patches that touch a file, or anything in a folder, under any name that the queue gives it. */
export function which(options: Options & { path: string }): Promise<Listing> {
  const project = projectOf(options);
  const inside = project.relative(resolve(options.cwd ?? ".", options.path));
  const holder = inside ? treeHolding(project, inside) : undefined;
  return listing(options, holder && [holder.name], async (session) => {
    const patches = (await session.queue()).map(summaryOf);
    // The root, or any other folder around the tree, stands for all of it.
    const isAround = !holder && inside !== undefined && isWithin(session.manifest.tree, inside);
    const names = new Set([isAround ? "" : toText(pathInTree(session, options.path))]);
    const renames = patches.flatMap((patch) => patch.files).filter(({ oldPath }) => oldPath !== undefined);
    for (const { path, oldPath = "" } of renames.toReversed()) if (names.has(path)) names.add(oldPath);
    for (const { path, oldPath = "" } of renames) if (names.has(oldPath)) names.add(path);
    const isMeant = (path?: string): boolean =>
      path !== undefined && ["", ...foldersAbove(path), path].some((name) => names.has(name));
    return patches
      .map((patch) => ({
        ...patch,
        files: patch.files.filter(({ path, oldPath }) => isMeant(path) || isMeant(oldPath)),
      }))
      .filter((patch) => patch.files.length > 0);
  });
}

/** One patch, with its bytes. */
export function show(
  options: Options & { name?: string; patch: string },
): Promise<PatchSummary & { tree: string; source: Bytes }> {
  const project = projectOf(options);
  return reading(project, chooseTree(project, options.name, options), options, async (session) => {
    const queue = await session.queue();
    const found = findPatch(queue, options.patch, session.name);
    return { ...summaryOf(found, queue.indexOf(found)), tree: session.name, source: found.patch.source };
  });
}

async function listing(
  options: Options,
  names: string[] | undefined,
  patchesOf: (session: Session) => Promise<PatchSummary[]>,
): Promise<Listing> {
  const project = projectOf(options);
  const trees: Listing["trees"] = [];
  for (const name of chooseTrees(project, names, options))
    trees.push({ name, patches: await reading(project, name, options, patchesOf) });
  return { version: 1, trees };
}

function summaryOf({ file, location, entry, patch }: QueueFile, index: number): PatchSummary {
  const { subject, author } = describePatch(patch.header);
  const lines = ({ hunks }: Section, wanted: string): number =>
    hunks.reduce((sum, hunk) => sum + hunk.lines.filter(({ sign }) => sign === wanted).length, 0);
  const files = patch.sections.map((section) => ({
    path: toText(section.newPath ?? section.oldPath ?? ""),
    oldPath: section.kind === "rename" ? toText(section.oldPath ?? "") : undefined,
    added: lines(section, "+"),
    removed: lines(section, "-"),
  }));
  return {
    file,
    path: entry.from ? undefined : location,
    number: index + 1,
    subject,
    author: author?.name,
    upstreamStatus: upstreamStatus(patch.header),
    files,
  };
}
