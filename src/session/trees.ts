import fs from "node:fs";
import { posix, resolve } from "node:path";
import { closest } from "fastest-levenshtein";
import type { Bytes } from "../base/bytes.js";
import { once } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import { assertNoGitMarkers } from "../manifest/git-markers.js";
import { type Manifest, parseManifest } from "../manifest/manifest.js";
import { Project, STATE } from "../manifest/project.js";
import { onDisk, type ProjectFiles, type QueueSource, readFrom } from "../manifest/queue-source.js";
import { findRecipe, hasRecipes, patchedRecipes, recipeNames, seenRecipe } from "../manifest/recipes/catalog.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { manifestOfRecipe, namesRecipe, parseRecipeManifest } from "../manifest/recipes/stand-in.js";
import { withSeries } from "../manifest/series.js";
import type { RecipeAt } from "../recipe/model.js";
import { tryRecipe } from "../recipe/recipes.js";
import { isInShard, shardOf } from "../report/shards.js";
import { sourceOf } from "../state/merging.js";
import type { Options } from "./options.js";

const readOnce = new WeakMap<Project, { names(): string[]; sound(): Manifest[] }>();

/**
 * For a command that goes through many trees and writes no manifest. Each tree looks at all the others, which are from
 * now on read only once. A tree's own manifest is still read when it is opened.
 */
export function readOthersOnce(project: Project): void {
  if (readOnce.has(project)) return;
  // The names may be listed before the lock is taken, and so before recovery has added a manifest.
  const sound = once(() => soundManifests(project, project.names()));
  readOnce.set(project, { names: once(() => project.names()), sound });
}

/** `listed` are the project's trees, from a caller that has them: listing them reads every manifest. */
export function loadManifest(project: Project, name: string, listed?: readonly string[]): Manifest {
  return readManifest(sourceOf(project, name), name, listed);
}

/** For a glance that changes nothing: a recipe is taken as it read when the trees were chosen. */
export function peekManifest(project: Project, name: string): Manifest {
  const seen = seenRecipe(project, name);
  return seen ? manifestOfRecipe(onDisk(project), name, seen) : loadManifest(project, name);
}

export function readManifest(from: QueueSource, name: string, listed?: readonly string[]): Manifest {
  const known = readOnce.get(from.project)?.names();
  const names = listed ?? (known?.includes(name) ? known : from.project.names());
  const [usual, short] = [`manifests/${name}.yaml`, `manifests/${name}.yml`];
  const read = (file: string): Bytes | undefined =>
    names.includes(name) || from.files.has(file) ? readFrom(from, file, LIMITS.manifestBytes) : undefined;
  const [first, twin] = [read(usual), read(short)];
  if (first !== undefined && twin !== undefined)
    throw new PatchqError("manifest-invalid", `${short} names the same tree`, {
      file: usual,
      hint: "delete or rename one of them",
    });
  const [file, source] = twin === undefined ? [usual, first] : [short, twin];
  assertNoGitMarkers(source, file, name);
  if (source !== undefined)
    return namesRecipe(source)
      ? parseRecipeManifest(from, name, file, source)
      : withListedPatches(from, parseManifest(name, file, source));
  const at = findRecipe(from, name);
  if (at) return manifestOfRecipe(from, name, tryRecipe(at, recipeFiles(from)));
  if (names.length === 0 && hasRecipes(from.project))
    throw new PatchqError("unknown-tree", `no recipe is named ${name}`, {
      hint: `did you mean ${closest(name, recipeNames(from.project))}? See the trees with: patchq list`,
    });
  const hint =
    names.length > 0
      ? `did you mean ${closest(name, [...names])}? The trees are: ${names.join(", ")}`
      : "add one with: patchq init NAME SOURCE";
  throw new PatchqError("unknown-tree", `there is no manifest ${from.project.manifestFile(name)}`, { hint });
}

function withListedPatches(from: QueueSource, manifest: Manifest): Manifest {
  const { series, file } = manifest;
  if (!series) return manifest;
  const source = readFrom(from, series, LIMITS.seriesBytes);
  assertNoGitMarkers(source, series, manifest.name);
  if (source !== undefined) return withSeries(manifest, series, source);
  const details = {
    file,
    line: manifest.lineOf("series"),
    hint: "for a queue with no patches yet, make an empty file of that name",
  };
  throw new PatchqError("series-invalid", `${series} does not exist`, details);
}

export function projectOf(options: Options): Project {
  const cwd = options.cwd ?? process.cwd();
  const [project, host] = [Project.find(cwd), Project.host(cwd)];
  if (project?.names().length) return project;
  // The last patch of a package of npm takes its recipe with it, and that can still be undone.
  const hadRecipes = [STATE, "package.json"].every((file) => host && fs.existsSync(host.path(file)));
  if (host && (hadRecipes || hasRecipes(host))) return host;
  if (project) return project;
  throw new PatchqError(
    "no-project",
    `no folder at or above ${resolve(cwd)} holds manifests/, and no recipe was found`,
    {
      hint: "start a project with: patchq init NAME SOURCE",
    },
  );
}

/** Whether a word names a tree: a manifest's, or a recipe's. */
export function isTreeName(word: string, options: Options): boolean {
  const project = projectOf(options);
  if (project.names().includes(word)) return true;
  try {
    return findRecipe(onDisk(project), word) !== undefined;
  } catch {
    // Several recipes have the name, which opening the tree says.
    return true;
  }
}

/** Every tree: the manifests', and the recipes' where there is no manifest or `recipes` asks for them. */
export function allTrees(
  project: Project,
  options: Options,
  isWanted: (name: string, at?: RecipeAt) => boolean = () => true,
): string[] {
  const names = project.names();
  if (names.length > 0 && !options.recipes) return names.filter((name) => isWanted(name));
  const named = new Set(
    soundManifests(project, names).map(({ recipe }) => recipe && `${recipe.file} ${recipe.package}`),
  );
  const isOwn = (name: string, at: RecipeAt): boolean =>
    !names.includes(name) && !named.has(`${at.file} ${at.package}`);
  return [
    ...names.filter((name) => isWanted(name)),
    ...patchedRecipes(project, (name, at) => isOwn(name, at) && isWanted(name, at)),
  ];
}

/** The recipes that a folder is about: those below it, or else the nearest above it, or the one whose tree it is in. */
function recipesAround(project: Project, here: string): string[] {
  const [, tree] = /^vendor\/([^/]+)/.exec(here) ?? [];
  if (tree && isTreeName(tree, { cwd: project.root })) return [tree];
  for (const folder of [here, ...foldersAbove(here).reverse()]) {
    const isHere = ({ file }: RecipeAt): boolean =>
      folder === here ? isWithin(file, here) : posix.dirname(file) === folder;
    const found = patchedRecipes(project, (_, at) => isHere(at));
    if (found.length > 0) return found;
  }
  return [];
}

/** The named trees; with no names, the tree that the current folder is in, or else all. */
export function chooseTrees(
  project: Project,
  names: readonly string[] | undefined,
  options: Options & { shard?: string },
): string[] {
  const shard = shardOf(options);
  const isWanted = (name: string): boolean => !shard || isInShard(name, shard);
  if (names && names.length > 0) return [...new Set(names)].filter(isWanted);
  const manifests = project.names();
  const here = project.relative(resolve(options.cwd ?? "."));
  const around = here && manifests.length > 1 ? treeHolding(project, here) : undefined;
  const near = around ? [around.name] : here && manifests.length === 0 ? recipesAround(project, here) : [];
  if (near.length > 0 && !options.recipes) return near.filter(isWanted);
  const all = allTrees(project, options, isWanted);
  if (all.length > 0 || shard) return all;
  if (hasRecipes(project))
    throw new PatchqError("unknown-tree", "no recipe has patches", {
      hint: "name a package to start on: patchq apply NAME",
    });
  throw new PatchqError("unknown-tree", "manifests/ has no file with an `upstream` key", {
    hint: "add a tree with: patchq init NAME SOURCE",
  });
}

/** The manifest whose tree or patch folder holds a path of the project; of several, the innermost. */
export function treeHolding(project: Project, path: string): Manifest | undefined {
  const holders = soundManifests(project).flatMap((manifest) =>
    [manifest.tree, manifest.folder].filter((place) => isWithin(path, place)).map((place) => ({ manifest, place })),
  );
  return holders.sort((a, b) => b.place.length - a.place.length)[0]?.manifest;
}

/** A broken manifest is left out, and reported when its own tree is asked for. `files` stand in for the disk's. */
export function soundManifests(project: Project, given?: string[], files?: ProjectFiles): Manifest[] {
  const known = given || files?.size ? undefined : readOnce.get(project);
  if (known) return known.sound();
  const names = given ?? project.names();
  return names.flatMap((name) => {
    try {
      return [files?.size ? readManifest({ project, files }, name, names) : loadManifest(project, name, names)];
    } catch {
      return [];
    }
  });
}

const MOST_NAMED = 30;

export function chooseTree(project: Project, name: string | undefined, options: Options): string {
  const [first = "", ...more] = chooseTrees(project, name === undefined ? [] : [name], options);
  if (more.length === 0) return first;
  throw new PatchqError("unknown-tree", "this command works on one tree at a time", {
    hint:
      more.length < MOST_NAMED ? `name one of: ${[first, ...more].join(", ")}` : "name one; see them with: patchq list",
  });
}
