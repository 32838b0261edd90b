// Puts another version or commit into a recipe.

import { type Bytes, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { Draft } from "./draft.js";
import type { Recipe, RecipeFiles } from "./model.js";
import { PLAIN_WORD, readRecipe } from "./recipes.js";
import { occurrences, type Place, placeIn, slice, spanOf, textOf, type Value, whereIs } from "./value.js";

/** What a recipe is to name. It takes the parts that it has a place for. */
export interface Target {
  version?: string;
  commit?: string;
  tag?: string;
  /** The commit's day, as 2024-12-31. */
  date?: string;
}

/** The recipe as it would read at a target, with its old checksums. That gives the new address and the patches' new names. */
export function recipeAt(recipe: Recipe, files: RecipeFiles, target: Target): Recipe {
  return bump(new Draft(files), recipe, target);
}

export function bump(draft: Draft, recipe: Recipe, target: Target): Recipe {
  const { origin, version, date, counter, scheme } = recipe;
  for (const text of Object.values(target))
    if (text !== undefined && !PLAIN_WORD.test(text))
      throw unwritable(recipe, `${text} holds characters that a build could take for code`);
  const writer = new Writer(draft);
  const [oldVersion, oldCommit] = [version && textOf(version), origin.commit && textOf(origin.commit)];
  const newVersion = oldVersion === oldCommit ? target.commit : target.version;
  const isNewVersion = oldVersion !== undefined && newVersion !== undefined && newVersion !== oldVersion;
  if (isNewVersion && (newVersion.includes("/") || recipe.format.versions?.test(newVersion) === false))
    throw unwritable(recipe, `${recipe.format.name} does not take ${newVersion} as a version`, version);

  const mentions = [origin.address, origin.tag, ...(recipe.mentions ?? [])];
  if (origin.commit && oldCommit && target.commit) {
    writer.assign(origin.commit, target.commit);
    writer.respell(mentions, oldCommit, target.commit);
  }
  if (date && target.date) writer.assign(date, target.date);
  if (version && isNewVersion) {
    writer.assign(version, newVersion);
    writer.respell(mentions, oldVersion, newVersion);
    if (scheme) draft.replace(scheme.place, scheme.of(newVersion));
    for (const path of recipe.versionedFiles ?? []) {
      const moved = withVersion(recipe, path, newVersion);
      if (draft.read(moved) !== undefined)
        throw new PatchqError("exists", `${path} must become ${moved}, which exists already`);
      draft.move(path, moved);
    }
  }
  const [file, namesakes] = [draft.pathOf(recipe.file), recipe.namesakes?.map((path) => draft.pathOf(path))];
  const read = (): Recipe => readRecipe({ ...recipe, file, namesakes }, draft);
  let bumped = read();
  const revision = target.tag ?? (origin.commit ? undefined : target.commit);
  if (origin.tag && revision && textOf(bumped.origin.tag ?? []) !== revision && !sharesPlace(origin.tag, version)) {
    writer.overwrite(origin.tag, revision);
    writer.respell(mentions, textOf(origin.tag), revision);
    bumped = read();
  }
  requireTarget(recipe, bumped, target);

  const isNewRelease = isNewVersion || (date && target.date && target.date !== textOf(date));
  if (counter && isNewRelease) {
    if (typeof counter.reset === "string") writer.assign(counter.value, counter.reset);
    else draft.replace(counter.reset, "");
  }
  return bumped;
}

function requireTarget(old: Recipe, bumped: Recipe, { version, commit, tag }: Target): void {
  const { origin } = bumped;
  const spelled = (value: Value | undefined): string | undefined => value && textOf(value);
  const named = spelled(origin.commit ?? origin.tag);
  if (commit && named !== commit && named !== tag)
    throw unwritable(
      old,
      `the recipe makes its tag from its version, and so cannot name ${tag ?? commit}`,
      old.origin.tag,
    );
  if (commit && tag && origin.commit && origin.tag && spelled(origin.tag) !== tag)
    throw unwritable(old, `the recipe would name the tag ${spelled(origin.tag)}, and not ${tag}`, old.origin.tag);
  if (commit && !tag && origin.commit && origin.tag && named !== spelled(old.origin.commit))
    throw unwritable(old, `the recipe names a tag too, and ${commit} has none`, old.origin.tag);
  if (!commit && version && spelled(bumped.version) !== version)
    throw unwritable(old, `the version is put together in a way that cannot give ${version}`, old.version);
  if (
    !commit &&
    origin.address &&
    version !== spelled(old.version) &&
    spelled(origin.address) === spelled(old.origin.address)
  )
    throw unwritable(old, "the archive's address does not hold the version", old.origin.address);
  const moved = old.others?.find((other, index) => textOf(other) !== spelled(bumped.others?.[index]));
  if (moved) throw unwritable(old, `a second source changes with the version: ${toText(textOf(moved))}`, moved);
}

export function unwritable({ file }: Recipe, reason: string, at?: Value | Place, hint?: string): PatchqError {
  return new PatchqError("recipe-unwritable", reason, {
    file,
    ...whereIs(at),
    hint: hint ?? "make this change in the recipe yourself",
  });
}

/** The path of one of `versionedFiles`, or of its folder, at another version. */
export function withVersion({ version = [], versionedFolders = [] }: Recipe, path: string, to: string): string {
  const from = textOf(version);
  const at = (versionedFolders.find((folder) => path.startsWith(`${folder}/`)) ?? path).lastIndexOf(from);
  return at < 0 ? path : path.slice(0, at) + to + path.slice(at + from.length);
}

/** With no name, the recipe takes its commit from any branch or tag. */
export function setBranch(draft: Draft, { origin: { branchOption = [] } }: Recipe, name: string | undefined): void {
  const [own, ...more] = slice(branchOption, "branch=".length);
  const whole = spanOf(branchOption);
  if (name && own?.place && more.length === 0) draft.replace(own.place, name);
  else if (whole) draft.replace(whole, name ? `branch=${name}` : "nobranch=1");
}

function overlap(a: Place, b: Place): boolean {
  return a.source.path === b.source.path && a.start < b.end && b.start < a.end;
}

function sharesPlace(value: Value, other: Value | undefined): boolean {
  return value.some(({ place }) => !place || other?.some((piece) => piece.place && overlap(piece.place, place)));
}

/** Writes each place once, although several values may be made from it. */
class Writer {
  private readonly done: Place[] = [];

  constructor(private readonly draft: Draft) {}

  /** A value in several pieces, such as `$(MAJOR).3`, is divided after the same number of dots as before. */
  assign(value: Value, text: Bytes): void {
    const tokens = (part: Bytes): Bytes[] => part.match(/[._-]|[^._-]+/g) ?? [];
    const rest = tokens(text);
    for (const [index, piece] of value.entries()) {
      const part = rest.splice(0, index === value.length - 1 ? rest.length : tokens(piece.text).length).join("");
      if (piece.place) this.put(piece.place, part);
    }
  }

  overwrite(value: Value, text: Bytes): void {
    const place = value.length === 1 ? value[0]?.place : undefined;
    if (place) this.draft.replace(place, text);
    if (place) this.done.push(place);
  }

  /** Also where the dots of a version are written as _ or -. */
  respell(values: readonly (Value | undefined)[], from: Bytes, to: Bytes): void {
    const spellings = from.includes(".") ? [".", "_", "-"] : ["."];
    for (const { text, place } of values.flatMap((value) => value ?? []))
      for (const dot of spellings) {
        const word = from.replaceAll(".", dot);
        for (const at of place ? occurrences(text, word) : [])
          if (place)
            this.put(placeIn(place.source, place.start + at, place.start + at + word.length), to.replaceAll(".", dot));
      }
  }

  private put(place: Place, text: Bytes): void {
    if (this.done.some((other) => overlap(place, other))) return;
    this.done.push(place);
    this.draft.replace(place, text);
  }
}
