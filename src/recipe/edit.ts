import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { bump, setBranch, type Target, unwritable, withVersion } from "./bump.js";
import { digestOf } from "./digest.js";
import { Draft } from "./draft.js";
import { editListing } from "./listing.js";
import type { NextPatch, Outdated, Recipe, RecipeFiles, Sum } from "./model.js";
import { readRecipe } from "./recipes.js";
import { textOf, whereIs } from "./value.js";

export interface RecipeChange {
  target?: Target;
  /** The target's archive in hex, by the names in `algorithmsOf`. */
  checksums?: Readonly<Record<string, string | undefined>>;
  /** Where the target is not on the recipe's branch: one that has it, if any. */
  branch?: { name?: string };
  patches: readonly NextPatch[];
  /** Patch files that leave the queue and stay on disk. */
  spared?: readonly string[];
}

export interface EditedRecipe {
  /** The recipe's own files that change, without the patches. No bytes means that the file is deleted. */
  files: Map<string, Bytes | undefined>;
  /** As it reads now. A recipe that is nothing but its patches goes with the last of them. */
  recipe?: Recipe;
  outdated: Outdated[];
}

/** Changes only the bytes that must change. The result is read back, and refused unless it gives that pin and those patches. */
export function editRecipe(
  recipe: Recipe,
  files: RecipeFiles,
  { target, checksums, branch, patches, spared = [] }: RecipeChange,
): EditedRecipe {
  const odd =
    recipe.listings.length > 0 &&
    patches.find(({ path, was }) => path !== was && !PLAIN_NAME.test(posix.relative(recipe.folder, path)));
  if (odd)
    throw unwritable(
      recipe,
      `a recipe cannot safely list the name ${odd.path}`,
      undefined,
      "choose a name of letters, digits and . _ + -",
    );
  const draft = new Draft(files);
  const bumped = target ? bump(draft, recipe, target) : recipe;
  if (branch) setBranch(draft, recipe, branch.name);
  const contents = new Map(patches.map(({ was, data }) => [was, data]));
  for (const sum of recipe.sums) {
    const data = sum.patch === undefined ? undefined : contents.get(sum.patch);
    if (data !== undefined) setSum(draft, sum, digestOf(sum.algorithm, data));
    if (sum.patch !== undefined || !(target ?? checksums)) continue;
    const [name] = sum.fileName ?? [];
    const isSameFile = !name || name.text === bumped.origin.fileName;
    if (name?.place && !isSameFile) draft.replace(name.place, required(bumped.origin.fileName));
    if (!sum.madeBy) setSum(draft, sum, required(checksums?.[sum.algorithm]));
    else if (revisionOf(bumped) !== revisionOf(recipe) || !isSameFile)
      setSum(draft, sum, "0".repeat(textOf(sum.value).length));
  }
  const asked = new Map(recipe.patches.map(({ path }, index) => [path, bumped.patches[index]?.path ?? path]));
  const renamed = (path: string): string =>
    asked.get(path) ??
    (recipe.versionedFolders?.includes(path.slice(0, -1))
      ? withVersion(recipe, path, textOf(bumped.version ?? []))
      : path);
  for (const listing of recipe.listings) editListing(draft, listing, recipe.patches, patches, renamed);

  const patchFiles = [...asked].flat().concat(patches.map(({ path }) => path));
  for (const path of patchFiles) if (!spared.includes(path)) draft.write(path, undefined);
  for (const { path, data } of patches) draft.write(path, data);
  const changes = draft.changes();
  for (const path of patchFiles) changes.delete(path);
  const isGone = patches.length === 0 && !recipe.format.namesIn(bumped.file, draft).includes(bumped.package);
  const result = isGone ? undefined : readBack(recipe, bumped, draft, patches);
  if (branch && result?.origin.branch !== branch.name)
    throw unwritable(recipe, `the new commit is not on the branch ${bumped.origin.branch}`, recipe.origin.branchOption);
  return { files: changes, recipe: result, outdated: outdatedIn(result ?? bumped, draft) };
}

const PLAIN_NAME = /^[\w@][\w.+@/-]*$/;

function readBack(recipe: Recipe, bumped: Recipe, draft: Draft, patches: readonly NextPatch[]): Recipe {
  let result: Recipe;
  try {
    result = readRecipe(bumped, draft);
  } catch (thrown) {
    if (!(thrown instanceof PatchqError)) throw thrown;
    throw unwritable(recipe, `the edited recipe could not be read back: ${thrown.message}`);
  }
  const key = ({ path, strip = 1, when }: Omit<NextPatch, "data">): string => `${path} ${strip} ${when ?? ""}`;
  const [wanted, got] = [patches.map(key), result.patches.map(key)];
  const at = [...wanted, ""].findIndex((one, index) => one !== (got[index] ?? ""));
  if (at >= 0) {
    const name = posix.basename(required(patches[at] ?? result.patches[at]).path);
    const reason = recipe.listings.length === 0 ? "goes by the files' names, and would not" : "cannot be made to";
    throw unwritable(
      recipe,
      `${recipe.format.name} ${reason} apply ${name} as the queue has it`,
      recipe.patches[at]?.place,
    );
  }
  if (
    revisionOf(result) !== revisionOf(bumped) ||
    (patches.length > 0 && result.subdir !== recipe.subdir) ||
    wrongSums(result, draft).length > 0
  )
    throw unwritable(recipe, "the edited recipe would name another source or a wrong checksum");
  return result;
}

function revisionOf({ origin: { address, commit, tag }, version, others = [] }: Recipe): string {
  return [address, commit, tag, version, ...others].map((value = []) => textOf(value)).join(" ");
}

function setSum(draft: Draft, { value }: Sum, hex: string): void {
  const place = value.length === 1 ? value[0]?.place : undefined;
  const old = textOf(value);
  if (old.toLowerCase() === hex) return;
  if (!place) throw new PatchqError("recipe-unwritable", "this checksum is put together from parts", whereIs(value));
  draft.replace(place, /[A-F]/.test(old) ? hex.toUpperCase() : hex);
}

/** The checksums of the archive that a bump needs. */
export function algorithmsOf({ sums }: Recipe): string[] {
  return [
    ...new Set(sums.flatMap(({ algorithm, patch, madeBy }) => (patch === undefined && !madeBy ? [algorithm] : []))),
  ];
}

/** The checksums that are not those of their patch files. */
export function wrongSums({ sums }: Recipe, files: RecipeFiles): Sum[] {
  return sums.filter(({ patch, algorithm, value }) => {
    const data = patch === undefined ? undefined : files.read(patch);
    return data !== undefined && digestOf(algorithm, data) !== textOf(value).toLowerCase();
  });
}

/** What the build's own tools have yet to bring up to date. A bump leaves zeros for a checksum that only the build can make. */
export function outdatedIn({ sums, outdated, file }: Recipe, files: RecipeFiles): Outdated[] {
  const unmade = sums.flatMap(({ madeBy, value }) =>
    madeBy && /^0+$/.test(textOf(value)) ? [{ file, ...whereIs(value), command: madeBy }] : [],
  );
  return [...unmade, ...(outdated?.(files) ?? [])];
}
