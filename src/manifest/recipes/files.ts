import fs from "node:fs";
import { posix } from "node:path";
import { LIMITS } from "../../base/limits.js";
import type { RecipeFiles } from "../../recipe/model.js";
import { PATCH_NAME } from "../../recipe/reading.js";
import { ifExists, readBytes, requireSize } from "../../system/files.js";
import { type QueueSource, readFrom } from "../queue-source.js";

/** What a reader may see of a project: its files, and nothing outside it. */
export function recipeFiles(source: QueueSource): RecipeFiles {
  const { project, files } = source;
  const isOutside = (path: string): boolean => path.startsWith("/") || path.split("/").includes("..");
  return {
    read(path) {
      if (isOutside(path)) return undefined;
      const limit = PATCH_NAME.test(path) || /lock\b[^/]*$/.test(path) ? LIMITS.patchBytes : LIMITS.manifestBytes;
      if (files.has(path)) return readFrom(source, path, limit);
      const stat = ifExists(() => fs.statSync(project.path(path), { throwIfNoEntry: false }));
      if (!stat?.isFile()) return undefined;
      requireSize(stat.size, limit, path);
      return readBytes(project.path(path));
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
