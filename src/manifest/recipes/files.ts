import fs from "node:fs";
import { posix } from "node:path";
import { LIMITS } from "../../base/limits.js";
import type { RecipeFiles } from "../../recipe/model.js";
import { PATCH_NAME } from "../../recipe/reading.js";
import { ifExists } from "../../system/files.js";
import { type QueueSource, readFrom } from "../queue-source.js";

/** What a reader may see of a project: its files, and nothing outside it. */
export function recipeFiles(source: QueueSource): RecipeFiles {
  const { project, files } = source;
  const isOutside = (path: string): boolean => path.startsWith("/") || path.split("/").includes("..");
  return {
    read(path) {
      if (isOutside(path)) return undefined;
      if (!files.has(path) && !ifExists(() => fs.statSync(project.path(path), { throwIfNoEntry: false }))?.isFile())
        return undefined;
      return readFrom(source, path, PATCH_NAME.test(path) ? LIMITS.patchBytes : LIMITS.manifestBytes);
    },
    list(folder) {
      if (isOutside(folder)) return [];
      const entries =
        fs.existsSync(project.path(folder)) &&
        ifExists(() => fs.readdirSync(project.path(folder), { withFileTypes: true }));
      const names = new Set((entries || []).flatMap((entry) => (entry.isDirectory() ? [] : entry.name)));
      for (const [path, data] of files)
        if (posix.dirname(path) === folder) names[data === undefined ? "delete" : "add"](posix.basename(path));
      return [...names].sort();
    },
  };
}
