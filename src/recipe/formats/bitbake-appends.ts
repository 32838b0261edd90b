// The .bbappend files that a project has for one of its own recipes.

import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Outdated, RecipeAt, RecipeFiles } from "../model.js";
import { exists, open, refuse, startOf } from "../reading.js";
import { unread } from "../value.js";

/** Whether a layer is in use is not written in the project, so an append that changes the source or the queue is refused. */
export function appendsOf(
  { file, package: name, namesakes = [] }: RecipeAt,
  files: RecipeFiles,
  patches: readonly string[],
): { appends: string[]; outdated(): Outdated[] } {
  const folder = posix.dirname(file);
  const beside = files.list(folder).flatMap((one) => (one.split(/_|\.bb/)[0] === name ? posix.join(folder, one) : []));
  const all = [...new Set([file, ...beside, ...namesakes])].filter((path) => exists(files, path));
  const [recipes, others] = [
    all.filter((path) => path.endsWith(".bb")),
    all.filter((path) => path.endsWith(".bbappend")),
  ];
  const appends = others.filter((append) => addsTo(append, file));
  for (const source of appends.flatMap((path) => open(files, path) ?? [])) {
    refuse(source, CHANGES_SOURCE, "this file changes the recipe's source or patches, where its layer is in use");
    const folders = [name, "files", posix.parse(file).name.replace("_", "-")];
    const own = folders
      .flatMap((one) => patches.map((path) => posix.join(source.path, "..", one, posix.basename(path))))
      .find((path) => !patches.includes(path) && source.text.includes("FILESEXTRAPATHS") && exists(files, path));
    if (own) throw unread(startOf(source), `${own} takes the place of the recipe's patch, where this layer is in use`);
  }
  // BitBake stops at an append that has no recipe.
  const outdated = (): Outdated[] =>
    others
      .filter((append) => !recipes.some((recipe) => addsTo(append, recipe)))
      .map((append) => {
        const renamed = posix.join(append, "..", `${posix.basename(file)}append`);
        return { file: append, command: `git mv ${shellWord(append)} ${shellWord(renamed)}` };
      });
  return { appends, outdated };
}

const CHANGES_SOURCE =
  /^[^#\n]*(?:\.(?:patch|diff)\b|\bapply=[yt1])|^(?:SRCREV|PV|S|SRC_URI)[ \t]*:?=|^(?:SRCREV|PV|S):/m;

/** A `%` in the name stands for any ending. */
function addsTo(append: string, recipe: string): boolean {
  const [start = "", rest] = posix.parse(append).name.split("%");
  const { name } = posix.parse(recipe);
  return rest === undefined ? name === start : name.startsWith(start);
}
