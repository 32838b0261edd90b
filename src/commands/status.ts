import fs from "node:fs";
import { toText } from "../base/bytes.js";
import { withProgress } from "../base/progress.js";
import type { Project } from "../manifest/project.js";
import type { ManyOptions } from "../session/access.js";
import { plainlyMeant, readStamp } from "../state/stamp.js";
import type { StatusStamp, TreeStatus } from "./tree-status.js";

export type { TreeStatus };

export interface Status {
  version: 1;
  /** The project's root, absolute. */
  root: string;
  trees: TreeStatus[];
}

/** What is applied, edited, stale or paused, and what a build system needs to know. */
export async function status(options: ManyOptions = {}): Promise<Status> {
  const isPlain = !options.variant && !options.recipes && !options.shard;
  const { project, names } = (isPlain ? plainlyMeant(options) : undefined) ?? (await meant(options));
  const trees: TreeStatus[] = [];
  for (const name of withProgress(options.progress, `Looking at ${names.length} trees`, names)) {
    const known = options.variant ? undefined : await stampedStatus(project, name);
    // Loaded only for a tree that may have changed.
    trees.push(known ?? (await (await import("./tree-status.js")).treeStatus(project, name, options)));
  }
  return { version: 1, root: project.root, trees };
}

async function meant(options: ManyOptions): Promise<{ project: Project; names: string[] }> {
  const { chooseTrees, projectOf } = await import("../session/trees.js");
  const project = projectOf(options);
  const names = chooseTrees(project, options.names, options);
  if (options.names?.length || names.length === 1) return { project, names };
  // A distribution has a thousand recipes, and a look at each would download its source.
  const { recipeTree } = await import("../manifest/recipes/stand-in.js");
  const manifests = new Set(project.names());
  const isInUse = (name: string): boolean => manifests.has(name) || fs.existsSync(project.path(recipeTree(name)));
  return { project, names: names.filter(isInUse) };
}

async function stampedStatus(project: Project, name: string): Promise<TreeStatus | undefined> {
  const stamp = await readStamp<StatusStamp>(project, name, "status");
  if (!stamp?.askGit) return stamp?.status;
  const { workingCopyOf } = await import("../working-copy/modes.js");
  return { ...stamp.status, untracked: (await workingCopyOf(project, stamp.askGit).untracked()).map(toText) };
}
