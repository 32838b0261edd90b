// Finds the recipes of the host repository by their paths. A command on one tree reads no other tree's recipe.

import fs from "node:fs";
import { posix } from "node:path";
import { execaSync } from "execa";
import type { Bytes } from "../../base/bytes.js";
import { addTo, getOrCreate } from "../../base/collections.js";
import { PatchqError, toPatchqError } from "../../base/error.js";
import { foldersAbove, isWithin } from "../../base/paths.js";
import { unpatchedDependency } from "../../recipe/formats/patch-package.js";
import type { RecipeAt, RecipeFiles } from "../../recipe/model.js";
import { PATCH_NAME } from "../../recipe/reading.js";
import { type Attempt, recipesIn, tryRecipe } from "../../recipe/recipes.js";
import { gitProgram } from "../../system/programs.js";
import { type Project, STATE } from "../project.js";
import { onDisk, type QueueSource } from "../queue-source.js";
import { recipeFiles } from "./files.js";

interface Catalog {
  /** In the order of their paths. A file that only has a recipe's name, such as any Makefile, is still among them. */
  byName: Map<string, RecipeAt[]>;
  /** The folders that have a patch somewhere below them. */
  patched: Set<string>;
  /** Each recipe that `patchedRecipes` gave, as it read then. */
  seen: Map<string, Attempt>;
}

const catalogs = new WeakMap<Project, Catalog>();

function catalogOf(project: Project): Catalog {
  const known = catalogs.get(project);
  if (known) return known;
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
  // Outside a repository git fails, and there are no recipes.
  const { stdout } = execaSync(gitProgram(), args, { cwd: project.root, reject: false, maxBuffer: 1 << 30 });
  const trees = project.names().map((name) => project.declaredFolders(name).tree);
  const files = recipeFiles(onDisk(project));
  const catalog: Catalog = { byName: new Map(), patched: new Set(), seen: new Map() };
  for (const path of stdout.split("\0").sort()) {
    if (/(^|\/)node_modules\//.test(path) || trees.some((tree) => isWithin(path, tree))) continue;
    if (PATCH_NAME.test(path) || /(^|\/)patches\//.test(path))
      for (const folder of [".", ...foldersAbove(path)]) catalog.patched.add(folder);
    for (const at of ifReadable(() => recipesIn(path, files)) ?? []) addTo(catalog.byName, treeName(at), at);
  }
  catalogs.set(project, catalog);
  return catalog;
}

/** A tree's name is also that of its folder, so a scoped package is spelled as patch-package spells it. */
export function treeName(at: RecipeAt): string {
  return at.package.replace("/", "+");
}

function isRecipe({ format, file, package: name }: RecipeAt, files: RecipeFiles): boolean {
  return (
    ifReadable(
      () =>
        files.read(file) !== undefined &&
        format.namesIn(file, files).includes(name) &&
        format.isOwn?.(file, files) !== false,
    ) ?? true
  );
}

/** A file that is too large or may not be read stops no other tree. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (thrown) {
    if (toPatchqError(thrown).code === "bug") throw thrown;
    return undefined;
  }
}

/** The recipe of a tree. Recipes that share a name are told apart as `NAME@1`, `NAME@2`, in the order of their paths. */
export function findRecipe(source: QueueSource, name: string): RecipeAt | undefined {
  const [, stem = name, number] = /^(.+)@(\d+)$/.exec(name) ?? [];
  const files = recipeFiles(source);
  const given = [...source.files.keys()]
    .flatMap((path) => recipesIn(path, files))
    .filter((at) => treeName(at) === stem);
  const listed = (): RecipeAt[] => catalogOf(source.project).byName.get(stem) ?? [];
  // A bump may have renamed the file since the list was made.
  if (
    source.files.size === 0 &&
    catalogs.has(source.project) &&
    listed().some(({ file }) => !fs.existsSync(source.project.path(file)))
  )
    catalogs.delete(source.project);
  const all = [...listed().filter(({ file }) => !source.files.has(file)), ...given].sort((a, b) =>
    a.file < b.file ? -1 : 1,
  );
  const found = sameName(all, files);
  if (number) return found[Number(number) - 1];
  // Where patchq has never written, no patch can have been dropped.
  const isKnown = (): boolean => fs.existsSync(source.project.path(STATE));
  if (found.length <= 1) return found[0] ?? (isKnown() ? unpatchedDependency(name, files) : undefined);
  const hint = `name one of: ${found.map(({ file }, index) => `${name}@${index + 1} (${file})`).join(", ")}`;
  throw new PatchqError("unknown-tree", `${found.length} recipes are named ${name}`, { hint });
}

/** A .bbappend beside its own recipe is no second recipe. */
function sameName(all: readonly RecipeAt[], files: RecipeFiles): RecipeAt[] {
  const found = all.filter((at) => isRecipe(at, files));
  const whole = found.filter(({ file }) => !file.endsWith(".bbappend"));
  return (whole.length > 0 ? whole : found).map((at) => withNamesakes(at, found));
}

function withNamesakes(at: RecipeAt, all: readonly RecipeAt[]): RecipeAt {
  return {
    ...at,
    namesakes: all.flatMap(({ format, file }) => (format === at.format && file !== at.file ? file : [])),
  };
}

/** A recipe that a manifest names by its path. Only BitBake's can be changed from elsewhere, so only they need the catalog. */
export function inProject(project: Project, at: RecipeAt): RecipeAt {
  return at.file.endsWith(".bb") ? withNamesakes(at, catalogOf(project).byName.get(treeName(at)) ?? []) : at;
}

/** The trees of the recipes that have patches or, where they cannot be read, may have. `isWanted` spares reading the others. */
export function patchedRecipes(
  project: Project,
  isWanted: (name: string, at: RecipeAt) => boolean = () => true,
): string[] {
  const { byName, patched, seen } = catalogOf(project);
  const disk = recipeFiles(onDisk(project));
  const texts = new Map<string, Bytes | undefined>();
  const files: RecipeFiles = { ...disk, read: (path) => getOrCreate(texts, path, () => disk.read(path)) };
  const isNear = ({ file }: RecipeAt): boolean =>
    patched.has(posix.dirname(file)) || patched.has(posix.join(file, "../../SOURCES"));
  const names: string[] = [];
  for (const [stem, all] of byName) {
    const found = all.some(isNear) ? sameName(all, files) : [];
    for (const [index, at] of found.entries()) {
      const name = found.length > 1 ? `${stem}@${index + 1}` : stem;
      const attempt = isNear(at) && isWanted(name, at) && tryRecipe(at, files);
      if (!attempt || !hasPatches(attempt, files)) continue;
      seen.set(name, attempt);
      names.push(name);
    }
  }
  return names.sort();
}

function hasPatches({ at, recipe, texts }: Attempt, files: RecipeFiles): boolean {
  if (recipe) return recipe.patches.length > 0;
  if ([...texts.values()].some((text) => /\.(patch|diff)\b/.test(text))) return true;
  const folder = posix.dirname(at.file);
  return [folder, posix.join(folder, "patches")].some((one) => files.list(one).some((name) => PATCH_NAME.test(name)));
}

/** A recipe as it read when the trees were chosen. What changes a tree reads it again. */
export function seenRecipe(project: Project, name: string): Attempt | undefined {
  return catalogs.get(project)?.seen.get(name);
}

export function hasRecipes(project: Project): boolean {
  const files = recipeFiles(onDisk(project));
  return [...catalogOf(project).byName.values()].some((all) => all.some((at) => isRecipe(at, files)));
}

/** Every name that a recipe may have, with patches or without. */
export function recipeNames(project: Project): string[] {
  return [...catalogOf(project).byName.keys()];
}
