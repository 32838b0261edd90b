// A recipe as the manifest that it stands in for.

import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../../base/bytes.js";
import { isChecksum } from "../../base/checksum.js";
import { required } from "../../base/collections.js";
import { tidyPath } from "../../base/paths.js";
import { urlFault } from "../../cache/remote.js";
import { unsafeReason } from "../../patch/path.js";
import { recipeAt } from "../../recipe/bump.js";
import type { Recipe, RecipeAt } from "../../recipe/model.js";
import { type Attempt, recipesIn, tryRecipe } from "../../recipe/recipes.js";
import { occurrences, textOf, unread, whereIs } from "../../recipe/value.js";
import { assertNoGitMarkers } from "../git-markers.js";
import { checkRules, type Manifest } from "../manifest.js";
import { type Pin, sourceOf, VERSION_PLACEHOLDER } from "../pin.js";
import type { QueueSource } from "../queue-source.js";
import { recipeManifestSchema } from "../schema.js";
import { keysAt, typed } from "../typed.js";
import { upstreamSettings } from "../upstream-schema.js";
import { YamlFile } from "../yaml-file.js";
import { inProject, treeName } from "./catalog.js";
import { recipeFiles } from "./files.js";

/** The id of a pin that the recipe names only by a tag or a version. `settlePin` asks upstream for it. */
export const OPEN_ID = "0".repeat(64);

export function manifestOfRecipe(source: QueueSource, name: string, { recipe, texts, error }: Attempt): Manifest {
  for (const [path, text] of texts) assertNoGitMarkers(text, path, name);
  if (!recipe) throw error;
  const { file, folder, origin, format, whitespace } = recipe;
  const odd = recipe.patches.find(({ path }) => unsafeReason(fromText(path)));
  if (odd) throw unread(odd.place, `${odd.path} ${unsafeReason(fromText(odd.path))}`);
  const files = recipeFiles(source);
  const pin = pinOfRecipe(recipe);
  const pinLine = whereIs(origin.commit ?? origin.tag ?? origin.address ?? recipe.version);
  return {
    ...upstreamSettings({ repo: origin.repo && toText(origin.repo), submodules: origin.submodules }),
    ...{ name, file, source: required(texts.get(file) ?? files.read(file)), pin, folder, whitespace },
    ...{ tree: recipeTree(name), mode: "checkout", keep: [], fuzz: format.fuzzIn?.(files) ?? recipe.fuzz },
    patches: recipe.patches.map(({ path, strip, when }) => ({
      file: posix.relative(folder, path),
      strip: strip === 1 ? undefined : strip,
      when: when && [...when],
    })),
    recipe: { ...recipe, texts, files, pinAt: (version) => archivePin(recipeAt(recipe, files, { version })) },
    lineOf: () => (pinLine.file === file && pinLine.line) || 1,
    placeOfPatch: (index) => ({ file, line: 1, ...whereIs(recipe.patches[index]?.place) }),
  };
}

export function recipeTree(name: string): string {
  return `vendor/${name}`;
}

/** An archive that a forge makes is read through its repository. */
function pinOfRecipe(recipe: Recipe): Pin {
  const { origin, subdir } = recipe;
  const version = recipe.version && toText(textOf(recipe.version));
  if (subdir && unsafeReason(fromText(subdir)))
    throw unread(undefined, `the patches are applied outside the source, in ${subdir}`);
  if (origin.npm)
    return { kind: "package", ...sourceOf(`pkg:npm/${origin.npm.replace(/^@/, "%40")}`), id: OPEN_ID, version };
  if (!origin.repo || !(origin.commit ?? origin.tag)) return archivePin(recipe);
  const source = toText(origin.repo);
  const fault = urlFault(source);
  if (fault) throw unread(origin.commit ?? origin.tag, fault);
  const id = origin.commit ? textOf(origin.commit).toLowerCase() : OPEN_ID;
  return { kind: "git", ...sourceOf(source), id, ref: origin.tag && toText(textOf(origin.tag)), subdir };
}

/** The recipe's archive itself, by the strongest checksum that it has. */
export function archivePin({ origin, sums, subdir, ...recipe }: Recipe): Pin {
  const address: string = toText(textOf(required(origin.address)));
  const version: string | undefined = recipe.version && textOf(recipe.version);
  const own = sums.filter(
    ({ patch, madeBy, fileName }) =>
      patch === undefined && !madeBy && (!fileName || textOf(fileName) === origin.fileName),
  );
  const [hex] = (["sha512", "sha256"] as const).flatMap((algorithm) =>
    own.flatMap((sum) =>
      sum.algorithm === algorithm && isChecksum(textOf(sum.value).toLowerCase(), algorithm) ? textOf(sum.value) : [],
    ),
  );
  const id = (hex ?? origin.checksum)?.toLowerCase() ?? OPEN_ID;
  // PyPI's folders cannot be listed, and its index has the same files.
  const project = /^https:\/\/files\.pythonhosted\.org\/packages\/source\/.\/([\w.-]+)\//.exec(address)?.[1];
  if (project && version) return { kind: "package", ...sourceOf(`pkg:pypi/${project}`), id, version, subdir };
  const host = /^\w+:\/\/[^/]*/.exec(address)?.[0].length ?? 0;
  const source = occurrences(address, version ?? "")
    .filter((at) => at >= host)
    .reduceRight(
      (text, at) => text.slice(0, at) + VERSION_PLACEHOLDER + text.slice(at + (version ?? "").length),
      address,
    );
  return { kind: "archive", ...sourceOf(source), id, version, subdir };
}

export function namesRecipe(manifest: Bytes): boolean {
  return /^(?:\xEF\xBB\xBF)?(?:\{ *)?["']?recipe["']? *:/m.test(manifest);
}

/** A manifest that holds `recipe: PATH` and settings. The pin and the list are the recipe's. */
export function parseRecipeManifest(from: QueueSource, name: string, file: string, source: Bytes): Manifest {
  const yaml = new YamlFile(source, file);
  const fields = yaml.check(typed(yaml.value(), recipeManifestSchema), recipeManifestSchema, keysAt);
  const { version: _, recipe: path, upstream = {}, references, ...settings } = fields;
  const at = recipeIn(from, tidyPath(path), name);
  if (typeof at === "string") throw yaml.error(["recipe"], at);
  const own = manifestOfRecipe(from, name, tryRecipe(at, recipeFiles(from)));
  const manifest: Manifest = {
    ...{ ...own, ...settings, ...upstream, file, source },
    tree: tidyPath(settings.tree ?? own.tree),
    references: references?.map((reference) => ({ ...reference, file: tidyPath(reference.file) })),
    pin: own.pin.kind === "git" && upstream.repo ? { ...own.pin, ...sourceOf(upstream.repo) } : own.pin,
    lineOf: (...keys) => yaml.lineOf(keys),
  };
  checkRules({ ...manifest, folder: manifest.folder === "." ? own.file : manifest.folder }, yaml);
  return manifest;
}

/** The recipe in a file, or why there is none. Of a file with several, such as package.json, it is the one named as the tree. */
export function recipeIn(from: QueueSource, path: string, name: string): RecipeAt | string {
  const files = recipeFiles(from);
  if (files.read(path) === undefined) return `${path} does not exist`;
  const found = recipesIn(path, files).filter(({ format }) => format.isOwn?.(path, files) !== false);
  const [only, ...more] = found.length > 1 ? found.filter((at) => treeName(at) === name) : found;
  if (only && more.length === 0) return inProject(from.project, only);
  return found.length > 0
    ? `${path} patches ${found.map(treeName).join(", ")}; name the tree as one of them`
    : `${path} is no recipe that patchq reads`;
}
