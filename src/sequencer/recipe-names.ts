import { posix } from "node:path";
import { required } from "../base/collections.js";
import { Numbering, sortsBetween } from "../manifest/names/numbering.js";
import { renumberedPackageNames } from "../manifest/names/package-names.js";
import { recipeAt } from "../recipe/bump.js";
import type { Session } from "../session/session.js";
import type { Plan } from "../state/plan.js";
import { isOtherPin, targetFor } from "../upstream/recipe-pin.js";
import { kindOf } from "./kinds.js";

/**
 * A plan with the file names that a recipe's build needs: the new version in a name that holds it, new patches in the folder
 * that is searched, and numbers in the queue's order where the build goes by names. A target that the recipe cannot name is
 * refused here, before anyone works on conflicts.
 */
export function namedForRecipe(session: Session, plan: Plan): Plan {
  const { manifest } = session;
  const { recipe, folder } = manifest;
  if (!recipe) return plan;
  const [, pin] = kindOf(plan).pins(session, plan);
  const bumped = isOtherPin(manifest, pin) ? recipeAt(recipe, recipe.files, targetFor(manifest, pin)) : recipe;
  const asked = new Map(
    manifest.patches.map(({ file }, index) => [file, posix.relative(folder, required(bumped.patches[index]).path)]),
  );
  const home = posix.relative(folder, bumped.home ?? folder);
  const staying = plan.todo.filter(({ action }) => action === "pick" || action === "add");
  let names = staying.map(({ file, listed }) =>
    file === listed?.file ? (asked.get(file) ?? file) : file.includes("/") ? file : posix.join(home, file),
  );
  const isSorted =
    recipe.listings.length > 0 ||
    names.every(
      (name, index) =>
        sortsBetween(names[index - 1], name, undefined) ||
        (/\d\.patch$/.test(names[index - 1] ?? "") && recipe.origin.npm),
    );
  if (!isSorted && plan.command !== "rename")
    names =
      renumberedPackageNames(names) ??
      new Numbering(names.map((name) => posix.basename(name))).renumbered().map((name) => posix.join(home, name));
  const renamed = new Map(staying.map(({ file }, index) => [file, required(names[index])]));
  return {
    ...plan,
    todo: plan.todo.map((entry) =>
      entry.action === "fixup"
        ? { ...entry, into: renamed.get(entry.into ?? "") ?? entry.into }
        : { ...entry, file: entry.action === "drop" ? entry.file : required(renamed.get(entry.file)) },
    ),
  };
}
