import { posix } from "node:path";
import { type Bytes, fromText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { redact } from "../../base/text.js";
import { isUnreachable } from "../../cache/remote.js";
import type { NextEntry } from "../../manifest/list-edit.js";
import type { HeldRecipe } from "../../manifest/manifest.js";
import type { Pin } from "../../manifest/pin.js";
import { patchLocation, type QueueFile } from "../../manifest/queue.js";
import type { ProjectFiles } from "../../manifest/queue-source.js";
import { unpackPatch } from "../../manifest/unpack-patch.js";
import { parsePatch } from "../../patch/parse.js";
import { recipeAt, type Target, unwritable } from "../../recipe/bump.js";
import { editRecipe } from "../../recipe/edit.js";
import type { NextPatch, Outdated, Recipe } from "../../recipe/model.js";
import { otherUserOf } from "../../recipe/recipes.js";
import { placeIn, textOf, whereIs } from "../../recipe/value.js";
import type { Problem } from "../../report/schema.js";
import type { Session } from "../../session/session.js";
import { isOtherPin, targetFor } from "../../upstream/recipe-pin.js";
import { areLeftOver, type BuildArchive, buildArchive, wrongArchiveSums } from "./archive.js";
import { otherBranch } from "./branch.js";

/** A recipe's own files with another pin and queue. `patchFiles` are the patch files that change. */
export async function nextRecipeFiles(
  session: Session,
  pin: Pin,
  entries: readonly NextEntry[],
  patchFiles: ProjectFiles,
): Promise<Map<string, Bytes | undefined>> {
  const { manifest, upstream } = session;
  const recipe = required(manifest.recipe);
  const patches = entries.map(({ entry: { file, strip, when }, was }): NextPatch => {
    const path = patchLocation(manifest, file);
    return {
      path,
      was: was && patchLocation(manifest, was),
      strip,
      when,
      data: required(patchFiles.get(path) ?? recipe.files.read(path)),
    };
  });
  const target = isOtherPin(manifest, pin)
    ? targetFor(manifest, pin, (await upstream.revision(pin)).commit.committed)
    : undefined;
  const named = target ? recipeAt(recipe, recipe.files, target) : recipe;
  const archive = await checkedArchive(session, recipe, named, pin);
  const failing = pin.kind === "git" && (await archive?.firstFailing(await parsed(entries, patches)));
  if (archive && failing)
    throw unwritable(
      recipe,
      `${failing.file} applies to the repository's files, but not to those in ${redact(archive.url)}`,
      undefined,
      "upstream's .gitattributes may leave files out of its archives, or change them",
    );
  const spared = recipe.patches.flatMap(({ path }) => (patchFiles.has(path) ? [] : path));
  const branch = target && (await otherBranch(upstream, named, pin));
  const edited = editRecipe(recipe, recipe.files, { target, checksums: archive?.checksums, branch, patches, spared });

  for (const [path, text] of edited.files) {
    // A recipe that includes this one is built from the same source, and follows it for as long as it finds it.
    const other = (path !== recipe.file || text === undefined) && otherUserOf(recipe, path, recipe.files);
    if (other)
      throw new PatchqError("exists", `${path} must be rewritten, and ${other} uses it too`, {
        hint: "make this change in the recipes yourself",
      });
  }
  const isChanged = edited.files.size > 0 || [...patchFiles].some(([path, data]) => data !== recipe.files.read(path));
  const hashed = isChanged && edited.outdated.length === 0 && edited.recipe?.hashedIn?.(recipe.files);
  for (const record of hashed ? [hashed] : edited.outdated)
    session.warnOnce(outdatedProblem(record, "this must follow the recipe"));
  if (edited.recipe) warnOfRest(session, recipe, edited.recipe, edited.files, target);
  const moved = edited.recipe?.file ?? recipe.file;
  if (manifest.file !== recipe.file && moved !== recipe.file) {
    const [from, to] = [fromText(posix.basename(recipe.file)), fromText(posix.basename(moved))];
    edited.files.set(
      manifest.file,
      manifest.source.replaceAll(from, () => to),
    );
  }
  return edited.files;
}

/** A checksum that the recipe has for the same address is replaced only where it was left over from an earlier one. */
async function checkedArchive(
  session: Session,
  recipe: HeldRecipe,
  named: Recipe,
  pin: Pin,
): Promise<BuildArchive | undefined> {
  const isBump = named !== recipe;
  const archive = await buildArchive(session, named).catch((thrown) =>
    !isBump && isUnreachable(thrown) ? undefined : Promise.reject(thrown),
  );
  if (!archive) return undefined;
  const [wrong, ...more] =
    textOf(named.origin.address ?? []) === textOf(recipe.origin.address ?? [])
      ? wrongArchiveSums(recipe, archive.checksums)
      : [];
  const isOtherFile = isBump && pin.kind !== "git" && !Object.values(archive.checksums).includes(pin.id);
  if (isOtherFile || (wrong && !(await areLeftOver(session, [wrong, ...more]))))
    throw new PatchqError("checksum-mismatch", `${redact(archive.url)} does not have the expected checksum`, {
      ...whereIs(wrong?.value),
      hint: "if upstream really replaced the archive, find out what changed before you pin the new checksum",
    });
  return archive;
}

function parsed(entries: readonly NextEntry[], patches: readonly NextPatch[]): Promise<QueueFile[]> {
  return Promise.all(
    patches.map(async ({ path, data, strip }, index) => {
      const { entry } = required(entries[index]);
      return {
        entry,
        file: entry.file,
        location: path,
        patch: parsePatch(data, { file: path, strip, unpacked: await unpackPatch(data, path) }),
      };
    }),
  );
}

/** What a maintainer would also do, and patchq cannot. */
function warnOfRest(
  session: Session,
  before: HeldRecipe,
  after: Recipe,
  files: ProjectFiles,
  target: Target | undefined,
): void {
  const version = textOf(after.version ?? []);
  if (target && version && version === textOf(before.version ?? []) && !after.date)
    session.warnOnce({
      code: "version-kept",
      message: `the version stays ${version}, because nothing says which version the new commit has`,
      file: after.file,
      ...whereIs(after.version),
    });
  const names = new Set(after.patches.map(({ path }) => posix.basename(path)));
  const gone = before.patches.map(({ path }) => posix.basename(path)).filter((name) => !names.has(name));
  for (const [path, text] of new Map([...before.texts, ...files]))
    for (const name of text && /\.(mk|bb|inc|spec|cmake)$|(Makefile|BUILD)$/.test(path) ? gone : []) {
      const at = text?.search(new RegExp(`(?<![\\w.+-])${fromText(name).replace(/\W/g, "\\$&")}`)) ?? -1;
      if (text && at >= 0)
        session.warnOnce({
          code: "patch-still-named",
          message: `${name} has left the queue or has a new name, and this line still names it`,
          ...whereIs(placeIn({ path, text }, at, at)),
        });
    }
}

export function outdatedProblem({ file, line, command, first }: Outdated, message: string): Problem {
  return { code: "record-outdated", message, file, line, hint: `${first ? `${first}, and ` : ""}run: ${command}` };
}
