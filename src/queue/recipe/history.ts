import { posix } from "node:path";
import { type Bytes, toText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { Host } from "../../host/host.js";
import { HostHistory } from "../../host/host-history.js";
import type { Manifest } from "../../manifest/manifest.js";
import type { Project } from "../../manifest/project.js";
import type { ProjectFiles } from "../../manifest/queue-source.js";
import { recipeFiles } from "../../manifest/recipes/files.js";
import { manifestOfRecipe } from "../../manifest/recipes/stand-in.js";
import type { Recipe, RecipeAt, RecipeFiles } from "../../recipe/model.js";
import { recipesIn, tryRecipe } from "../../recipe/recipes.js";
import { textOf } from "../../recipe/value.js";
import type { Session } from "../../session/session.js";

/** The files of a recipe and its patches as a commit of the host has them. The recipe's file may have had another name. */
export async function recipeAtCommit(
  project: Project,
  history: HostHistory,
  commit: string,
  now: RecipeAt,
): Promise<{ at?: RecipeAt; files: ProjectFiles }> {
  const loaded = new Map<string, Bytes | undefined>();
  const listed = new Set<string>();
  const [disk, files] = [recipeFiles({ project, files: new Map() }), recipeFiles({ project, files: loaded })];
  const home = posix.dirname(now.file);
  // A reader asks for files as it goes, so it runs until it has asked for nothing new.
  for (;;) {
    const [paths, folders] = [new Set<string>(), new Set<string>()];
    const watched: RecipeFiles = {
      read: (path) => (loaded.has(path) ? files.read(path) : void paths.add(path)),
      list(folder) {
        if (listed.has(folder)) return files.list(folder);
        folders.add(folder);
        return [];
      },
    };
    const found = watched.list(home).flatMap((name) => recipesIn(posix.join(home, name), watched));
    const same = found.filter((one) => one.format === now.format && one.package === now.package);
    const at = same.find(({ file }) => file === now.file) ?? same.find(({ file }) => disk.read(file) === undefined);
    for (const { path } of (at && tryRecipe(at, watched).recipe?.patches) ?? []) watched.read(path);
    if (paths.size + folders.size === 0) return { at, files: loaded };
    for (const folder of folders) {
      listed.add(folder);
      const names = folder.startsWith("..") ? [] : await history.namesIn(commit, folder === "." ? "" : folder);
      for (const name of [...names.map(toText), ...disk.list(folder)]) paths.add(posix.join(folder, name));
    }
    const read = await history.read(
      commit,
      [...paths].filter((path) => !path.startsWith("..")),
    );
    for (const path of paths) loaded.set(path, read.get(path));
  }
}

/** The paths of a recipe's own files and patches in the host's last commit. */
export async function committedPaths(project: Project, history: HostHistory, now: RecipeAt): Promise<string[]> {
  if (!(await history.find("HEAD"))) return [];
  const { at, files } = await recipeAtCommit(project, history, "HEAD", now);
  const { texts, recipe } = at ? tryRecipe(at, recipeFiles({ project, files })) : {};
  return [
    ...(texts?.keys() ?? []),
    ...(recipe?.versionedFiles ?? []),
    ...(recipe?.patches ?? []).map(({ path }) => path),
  ];
}

const MOST_COMMITS = 20;

/** The tree as the host had it before its recipe last named another source. */
export async function earlierRecipe({ project, manifest }: Session): Promise<Manifest | undefined> {
  const { recipe, name } = manifest;
  const host = recipe && (await Host.of(project));
  if (!recipe || !host) return undefined;
  const history = new HostHistory(host);
  const paths = recipe.versionedFiles?.includes(recipe.file) ? [posix.dirname(recipe.file)] : [...recipe.texts.keys()];
  for (const commit of await history.touching([...paths, recipe.folder], MOST_COMMITS)) {
    const { at, files } = await recipeAtCommit(project, history, commit, recipe);
    try {
      const earlier = at && manifestOfRecipe({ project, files }, name, tryRecipe(at, recipeFiles({ project, files })));
      if (earlier?.recipe && sourceIn(earlier.recipe) !== sourceIn(recipe)) return earlier;
    } catch (thrown) {
      if (!(thrown instanceof PatchqError)) throw thrown;
    }
  }
  return undefined;
}

function sourceIn({ origin: { address, commit, tag, npm }, version }: Recipe): string {
  return textOf(address ?? commit ?? tag ?? (npm ? version : undefined) ?? []);
}
