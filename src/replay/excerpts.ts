import { once, required } from "../base/collections.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { hasSign, sideText } from "../patch/hunk-body.js";
import type { Patch, Placement, Section } from "../patch/model.js";

/** Keyed by the changes and not kept in the applied patch, so that a patch whose changes are replaced cannot keep old excerpts. */
const excerpts = new WeakMap<FileChange[], () => FileChange[]>();

/** The hunks that replace lines, each as a small file, or else the whole files. Sweeps are found far sooner in hunks. */
export function excerptsOf(changes: FileChange[]): FileChange[] {
  return excerpts.get(changes)?.() ?? changes;
}

/** Records the hunks of the patch file that gave these changes. */
export function recordExcerpts(changes: FileChange[], { sections }: Patch, placements: readonly Placement[]): void {
  excerpts.set(
    changes,
    once(() => replacingHunks(sections, placements)),
  );
}

function replacingHunks(sections: readonly Section[], placements: readonly Placement[]): FileChange[] {
  const pathAt = new Map(placements.map(({ patchLine, path }) => [patchLine, path]));
  return sections.flatMap(({ hunks }) =>
    hunks
      .filter((hunk) => hasSign(hunk, "-") && hasSign(hunk, "+"))
      .map((hunk) => {
        const side = (name: "before" | "after"): FileVersion => ({ mode: "100644", data: sideText(hunk, name) });
        return { path: required(pathAt.get(hunk.line)), before: side("before"), after: side("after") };
      }),
  );
}
