import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { apkbuild } from "./formats/apkbuild.js";
import { bitbake } from "./formats/bitbake.js";
import { buildroot } from "./formats/buildroot.js";
import { meson } from "./formats/meson.js";
import { openwrt } from "./formats/openwrt.js";
import { patchPackage } from "./formats/patch-package.js";
import { pkgbuild } from "./formats/pkgbuild.js";
import { pnpm } from "./formats/pnpm.js";
import { rpm } from "./formats/rpm.js";
import { vcpkg } from "./formats/vcpkg.js";
import { yarn } from "./formats/yarn.js";
import type { Format, Recipe, RecipeAt, RecipeFiles } from "./model.js";
import { known, occurrences, textOf, unread, withBudget } from "./value.js";

/** Nothing in it has a meaning to make, a shell, CMake, rpm or BitBake. */
export const PLAIN_WORD = /^\w[\w.+/@~-]*$/;

export const FORMATS: readonly Format[] = [
  vcpkg,
  buildroot,
  openwrt,
  bitbake,
  rpm,
  apkbuild,
  pkgbuild,
  meson,
  patchPackage,
  pnpm,
  yarn,
];

/** The recipes that a file holds. */
export function recipesIn(file: string, files: RecipeFiles): RecipeAt[] {
  return FORMATS.flatMap((format) => format.namesIn(file, files).map((name) => ({ format, file, package: name })));
}

export function readRecipe({ format, file, package: name, namesakes }: RecipeAt, files: RecipeFiles): Recipe {
  const at = { format, file, package: name, namesakes };
  try {
    return checked({ ...at, ...withBudget(() => format.read(at, files)) });
  } catch (thrown) {
    if (thrown instanceof PatchqError) thrown.details.file ??= file;
    throw thrown;
  }
}

function checked(recipe: Recipe): Recipe {
  const { version, origin, others = [], patches, sums } = recipe;
  for (const value of [version, origin.tag, origin.commit, ...sums.map((sum) => sum.value)]) if (value) known(value);
  const spelled = textOf(version ?? []);
  const second = others.find((other) => spelled.length > 2 && occurrences(textOf(other), spelled).length > 0);
  if (second) throw unread(second, `a second source changes with the version: ${toText(textOf(second))}`);
  const odd = [version, origin.tag].find((value) => value && !PLAIN_WORD.test(textOf(value)));
  if (odd) throw unread(odd, `${toText(textOf(odd))} is no plain version or tag`);
  const seen = new Set<string>();
  const twice = patches.find(({ path }) => seen.size === seen.add(path).size);
  if (twice) throw unread(twice.place, `${posix.basename(twice.path)} is listed twice`);
  return recipe;
}

/** A recipe or the reason why it cannot be read, with the files that were read for it. */
export interface Attempt {
  at: RecipeAt;
  texts: Map<string, Bytes>;
  recipe?: Recipe;
  error?: PatchqError;
}

export function tryRecipe(at: RecipeAt, files: RecipeFiles): Attempt {
  const texts = new Map<string, string>();
  const read = (path: string): string | undefined => {
    const text = files.read(path);
    if (text !== undefined) texts.set(path, text);
    return text;
  };
  try {
    return { at, texts, recipe: readRecipe(at, { read, list: (folder) => files.list(folder) }) };
  } catch (thrown) {
    return { at, texts, error: toPatchqError(thrown) };
  }
}

/** Another recipe in the same folder that uses a file too: a patch, or a file that it includes. */
export function otherUserOf(recipe: Recipe, path: string, files: RecipeFiles): string | undefined {
  if (recipe.origin.npm) return undefined;
  const folder = posix.dirname(recipe.file);
  const siblings = files.list(folder).flatMap((name) => recipesIn(posix.join(folder, name), files));
  const name = fromText(posix.basename(path));
  return siblings.find((sibling) => {
    if (sibling.file === recipe.file || recipe.versionedFiles?.includes(sibling.file)) return false;
    const { texts, recipe: other } = tryRecipe(sibling, files);
    return (
      texts.has(path) ||
      (other
        ? other.patches.some((patch) => patch.path === path)
        : [...texts.values()].some((text) => text.includes(name)))
    );
  })?.file;
}
