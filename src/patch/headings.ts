import { Lines } from "../base/lines.js";
import type { FileChange } from "../base/version.js";
import type { Patch } from "./model.js";
import { findHeading } from "./write.js";

/**
 * Whether a patch was written with function names after `@@`. Nothing, if no hunk has a function above it in the files
 * of `changes`, because then both ways give the same bytes.
 */
export function showsHeadings({ sections }: Patch, changes: readonly FileChange[]): boolean | undefined {
  if (sections.some(({ hunks }) => hunks.some(({ heading }) => heading))) return true;
  const before = new Map(changes.map((change) => [change.oldPath ?? change.path, change.before]));
  const omitsOne = sections.some(({ oldPath = "", newPath = "", hunks }) => {
    const lines = new Lines((before.get(oldPath) ?? before.get(newPath))?.data ?? "");
    return findHeading(lines, 0, Math.min(hunks.at(-1)?.oldStart ?? 0, lines.length)) !== undefined;
  });
  return omitsOne ? false : undefined;
}
