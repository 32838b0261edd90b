import { resolve } from "node:path";
import { fromText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { isUrl } from "../../manifest/location.js";
import type { Manifest } from "../../manifest/manifest.js";
import type { Project } from "../../manifest/project.js";
import { onDisk } from "../../manifest/queue-source.js";
import { recipeFiles } from "../../manifest/recipes/files.js";
import { parseRecipeManifest } from "../../manifest/recipes/stand-in.js";
import { yamlScalar } from "../../manifest/yaml-scalar.js";
import { recipesIn } from "../../recipe/recipes.js";
import type { InitOptions } from "./options.js";

/** For `init NAME RECIPE`: the manifest that names it. Nothing, if the source is not a recipe's file. */
export function manifestForRecipe(project: Project, options: InitOptions & { cwd: string }): Manifest | undefined {
  const { name, track, cwd, source } = options;
  const files = recipeFiles(onDisk(project));
  const path = isUrl(source) ? undefined : project.relative(resolve(cwd, source));
  if (!path || recipesIn(path, files).length === 0 || files.read(path) === undefined) return undefined;
  const tree = options.tree === undefined ? undefined : (project.relative(resolve(cwd, options.tree)) ?? options.tree);
  const own = (
    [
      "ref",
      "patches",
      "fork",
      "branch",
      "fromDir",
      "sha256",
      "mode",
      "subdir",
      "include",
      "exclude",
      "keep",
      "submodules",
    ] as const
  ).find((key) => options[key] !== undefined);
  if (own)
    throw new PatchqError(
      "usage",
      "the recipe says what the source and the patches are, so only --track and --tree go with it",
    );
  const lines = [
    `recipe: ${yamlScalar(path)}`,
    ...(track ? ["upstream:", `  track: ${yamlScalar(track)}`] : []),
    ...(tree ? [`tree: ${yamlScalar(tree)}`] : []),
  ];
  return parseRecipeManifest(onDisk(project), name, project.manifestFile(name), fromText(`${lines.join("\n")}\n`));
}
