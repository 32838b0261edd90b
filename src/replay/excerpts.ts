import { required } from "../base/collections.js";
import type { FileChange, FileVersion } from "../base/version.js";
import type { Patch, Placement } from "../patch/model.js";

/** Keyed by the changes and not kept in the applied patch, so that a patch whose changes are replaced cannot keep old excerpts. */
const excerpts = new WeakMap<FileChange[], FileChange[]>();

/** The hunks that replace lines, each as a small file, or else the whole files. Sweeps are found far sooner in hunks. */
export function excerptsOf(changes: FileChange[]): FileChange[] {
  return excerpts.get(changes) ?? changes;
}

/** Records the hunks of the patch file that gave these changes. */
export function recordExcerpts(changes: FileChange[], { sections }: Patch, placements: readonly Placement[]): void {
  const pathAt = new Map(placements.map(({ patchLine, path }) => [patchLine, path]));
  const replacing = sections.flatMap(({ hunks }) =>
    hunks.flatMap(({ line, lines }) => {
      const without = (other: string): FileVersion => ({
        mode: "100644",
        data: lines.map(({ sign, text }) => (sign === other ? "" : text)).join(""),
      });
      const replaces = lines.some(({ sign }) => sign === "-") && lines.some(({ sign }) => sign === "+");
      return replaces ? [{ path: required(pathAt.get(line)), before: without("+"), after: without("-") }] : [];
    }),
  );
  excerpts.set(changes, replacing);
}
