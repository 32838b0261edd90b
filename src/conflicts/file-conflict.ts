import { type Bytes, toText } from "../base/bytes.js";
import { printable } from "../base/text.js";
import { type KeptModes, sameVersion, trueMode, versionId } from "../base/version.js";
import type { FileConflict, Write } from "../replay/model.js";
import type { Folder } from "../system/folder.js";
import type { Choice } from "./regions.js";

/** A whole-file conflict's state on disk. `shown` has the id of what the pause put at each path. */
export function fileState(
  conflict: FileConflict,
  chosen: Choice | undefined,
  shown: ReadonlyMap<Bytes, string | undefined>,
  disk: Folder,
): Choice | "edited" {
  // A gitlink is a folder on disk, with nothing in it to compare.
  const holds = (path: Bytes, id: string | undefined): boolean => {
    const version = id === undefined && disk.spelling(path) !== path ? undefined : disk.read(path);
    return version ? versionId(version) === id : id === undefined || disk.stat(path)?.isDirectory() === true;
  };
  const written = new Map(chosen && writesFor(conflict, chosen).map(({ path, version }) => [path, version]));
  if (chosen && [...written].every(([path, version]) => holds(path, version && versionId(version)))) return chosen;
  return pathsInDispute(conflict).every((path) => holds(path, shown.get(path))) ? "open" : "edited";
}

/** Whether a whole-file change that merged is on disk, or was left out. */
export function mergedFileState(
  change: FileConflict,
  chosen: Choice | undefined,
  disk: Folder,
): "upstream" | "patch" | "edited" {
  let kept: KeptModes | undefined;
  const isOnDisk = ({ path, version }: Write): boolean => {
    // After a rename by case, the old name finds the new file.
    const found = version || disk.spelling(path) === path ? disk.read(path) : undefined;
    if (!found || !version || found.data !== version.data || found.mode === version.mode)
      return sameVersion(found, version);
    kept ??= disk.keptModes();
    return trueMode(found.mode, version.mode, kept) === version.mode;
  };
  // Where the disk keeps no modes, it may fit both sides.
  const sides = chosen === "upstream" ? (["upstream", "patch"] as const) : (["patch", "upstream"] as const);
  return sides.find((side) => change[side].writes.every(isOnDisk)) ?? "edited";
}

/** What a choice writes for a whole-file conflict, whatever was chosen before. */
export function writesFor(conflict: FileConflict, choice: Choice): Write[] {
  const { upstream, patch, proposal } = conflict;
  const taken = choice === "patch" ? patch : (choice === "proposal" && proposal?.choice) || upstream;
  return [...upstream.writes, ...(choice === "open" ? orphanOf(conflict) : taken.writes)];
}

/** As in git, a patched file that upstream deleted stays on disk, so that its edits can be seen. */
export function orphanOf({ versions, patch }: FileConflict): Write[] {
  return versions.base && !versions.upstream && patch.writes.length === 1 ? patch.writes : [];
}

/** One complete command for each side. `--take upstream|patch` would be a pipe if it were pasted. */
export function choiceHints(word: string, number: number, { path, upstream, patch }: FileConflict): string[] {
  const sides = patch.writes.length > 0 ? { upstream, patch } : { upstream };
  return Object.entries(sides).map(
    ([side, { label }]) =>
      `for ${printable(`${toText(path)}, ${label}`)}: patchq resolve ${word} --at ${number} --take ${side}`,
  );
}

export function pathsInDispute({ path, upstream, patch }: FileConflict): Bytes[] {
  return [...new Set([path, ...[...upstream.writes, ...patch.writes].map((write) => write.path)])];
}

export function isOverGitlink({ versions }: FileConflict): boolean {
  return Object.values(versions).some((version) => version?.mode === "160000");
}
