import { posix } from "node:path";
import { fromText, toText } from "../base/bytes.js";
import { pathMatcher } from "../base/globs.js";
import { redact } from "../base/text.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import type { HeldRecipe } from "../manifest/manifest.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { areLeftOver, buildArchive, wrongArchiveSums } from "../queue/recipe/archive.js";
import { otherBranch } from "../queue/recipe/branch.js";
import { outdatedProblem } from "../queue/recipe/write.js";
import { outdatedIn, wrongSums } from "../recipe/edit.js";
import type { Outdated } from "../recipe/model.js";
import { PATCH_NAME } from "../recipe/reading.js";
import { otherUserOf } from "../recipe/recipes.js";
import { whereIs } from "../recipe/value.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { Finding } from "./finding.js";

/** What would stop a recipe's own build. `applies`: the queue applies to the files that patchq reads. */
export async function checkRecipe(session: Session, applies: boolean): Promise<Finding[]> {
  const { manifest, word } = session;
  const { recipe } = manifest;
  if (!recipe) return [];
  const refresh = `write the right one with: patchq refresh ${word}`;
  const problems: Finding[] = [
    ...[...outdatedIn(recipe, recipe.files), ...(await outdatedTree(session, recipe))].map((record) =>
      outdatedProblem(record, "this has not followed the recipe"),
    ),
    ...wrongSums(recipe, recipe.files).map(
      ({ patch = "", value }): Finding => ({
        code: "checksum-mismatch",
        message: `this is not the checksum of ${patch}`,
        faults: [{ patch: posix.relative(manifest.folder, patch) }],
        ...whereIs(value),
        hint: refresh,
      }),
    ),
  ];
  const branch = await otherBranch(session.upstream, recipe, manifest.pin);
  if (branch)
    problems.push({
      code: "pin-mismatch",
      message: `the commit is not on the branch ${toText(recipe.origin.branch ?? "")}, so the build refuses it`,
      ...whereIs(recipe.origin.branchOption),
      hint: `write: ${branch.name ? `branch=${branch.name}` : "nobranch=1"}`,
    });
  const archive = await buildArchive(session, recipe);
  if (!archive) return problems;
  const wrong = wrongArchiveSums(recipe, archive.checksums);
  const hint =
    wrong.length > 0 && (await areLeftOver(session, wrong))
      ? refresh
      : "find out what changed before you pin the new checksum";
  for (const { value } of wrong)
    problems.push({
      code: "checksum-mismatch",
      message: `this is not the checksum of ${redact(archive.url)}`,
      faults: [{ what: "the archive" }],
      ...whereIs(value),
      hint,
    });
  const failing =
    applies &&
    !session.recordedBase &&
    manifest.pin.kind === "git" &&
    (await archive.firstFailing(await session.wholeQueue()));
  if (failing)
    problems.push({
      code: "does-not-apply",
      message: `this patch applies to the repository's files, but not to those in ${redact(archive.url)}`,
      file: failing.location,
      faults: [{ patch: failing.file, what: "the archive" }],
    });
  return problems;
}

/** A record that names the git tree of a folder as it no longer is. One that is being changed too cannot be judged until both are committed. */
async function outdatedTree({ project }: Session, recipe: HeldRecipe): Promise<Outdated[]> {
  const record = recipe.hashedIn?.(recipe.files);
  const host = record?.tree && (await Host.of(project));
  if (!record?.tree || !host) return [];
  const { folder, id } = record.tree;
  if (await host.hasChanges([folder])) return (await host.hasChanges([record.file])) ? [] : [record];
  return (await new HostHistory(host).folderId("HEAD", folder)) === id ? [] : [record];
}

/** The patch files beside a recipe's own that neither it nor a recipe next to it names. */
export function strayPatches({ manifest, source }: Session, recipe: HeldRecipe): Problem[] {
  // One folder holds the patches of all of a project's packages.
  if (recipe.origin.npm) return [];
  const { ignore = [], folder } = manifest;
  const { home = folder, patches, texts } = recipe;
  const files = recipeFiles(source);
  const isIgnored = pathMatcher(ignore);
  const isNamed = (name: string): boolean => [...texts.values()].some((text) => text.includes(fromText(name)));
  return files
    .list(home)
    .filter((name) => PATCH_NAME.test(name) && !isNamed(name))
    .map((name) => posix.join(home, name))
    .filter(
      (path) =>
        !patches.some((patch) => patch.path === path) &&
        !isIgnored(fromText(posix.relative(folder, path))) &&
        !otherUserOf(recipe, path, files),
    )
    .map((file) => ({
      code: "unlisted-patch",
      message: "this patch file is not in the queue, so it is not applied",
      file,
      hint: `list it in ${recipe.file}, or delete it`,
    }));
}
