import { type Bytes, toText } from "../base/bytes.js";
import { type FileChange, type FileVersion, isRegular, type Mode, sameVersion } from "../base/version.js";
import type { Region } from "../merge/model.js";
import { mergeParts } from "../merge/pick.js";
import type { Bump } from "./bump.js";
import type { Files } from "./files.js";
import type { FileChoice, FileConflict, Write } from "./model.js";
import type { Names } from "./names.js";
import type { Timeline } from "./timeline.js";
import { keptDiff } from "./verdicts.js";

/** One file's change, merged onto upstream's version of that file. */
export interface FileMerge {
  change: FileChange;
  /** Where the file is at the target, and where the merge puts it. */
  source: Bytes;
  path: Bytes;
  upstream?: FileVersion;
  /** The result, with open conflicts as upstream has them. */
  writes: Write[];
  /** Present when the file had to be merged line by line. */
  regions?: Region[];
  conflict?: FileConflict;
}

const MODE_NAMES: Record<Mode, string> = {
  "100644": "a plain file",
  "100755": "an executable file",
  "120000": "a symlink",
  "160000": "a submodule",
};

/** `leaving` are the paths that the same patch deletes or renames away. */
export function mergeFile(
  change: FileChange,
  { files, names, timeline, bump }: { files: Files; names: Names; timeline: Timeline; bump: Bump },
  leaving: ReadonlySet<Bytes>,
): FileMerge {
  const { before, after, oldPath } = change;
  const source = before ? names.locate(oldPath ?? change.path) : change.path;
  const path = oldPath === undefined ? source : change.path;
  const upstream = !before && leaving.has(source) ? undefined : files.read(source);
  const merge: FileMerge = { change, source, path, upstream, writes: [] };
  const conflict = (note: string, forUpstream: FileChoice, forPatch: FileChoice): FileMerge => {
    const versions = { base: before, upstream, patch: after };
    const conflict: FileConflict = { kind: "file", path, note, upstream: forUpstream, patch: forPatch, versions };
    return { ...merge, conflict };
  };
  const choice = (label: string, version: FileVersion | undefined, at = path): FileChoice => ({
    label,
    writes: [
      ...[source, path].filter((other) => other !== at).map((other) => ({ path: other })),
      { path: at, version },
    ],
  });
  const asItIs = (label: string): FileChoice => ({
    label,
    writes: [...new Set([source, path])].map((at) => ({ path: at, version: files.read(at) })),
  });

  if (!after) {
    if (!upstream || (sameVersion(before, upstream) && source === change.path)) return { ...merge, writes: [{ path }] };
    const action = source === change.path ? "changed it" : `moved it to ${toText(source)}`;
    return conflict(
      `the patch deletes this file, and upstream ${action}`,
      asItIs("keep upstream's file"),
      choice("delete it", undefined),
    );
  }
  if (before && !upstream) {
    const note = `${names.whyMissing(source)}, and the patch ${oldPath === undefined ? "changes" : "renames"} it`;
    const inTheWay = files.obstacles(path, leaving);
    const back = choice(
      `bring back the patched file${inTheWay[0] ? `, in place of ${toText(inTheWay[0])}` : ""}`,
      after,
    );
    const writes = [...inTheWay.map((obstacle) => ({ path: obstacle })), ...back.writes];
    return conflict(note, asItIs("leave it deleted"), { ...back, writes });
  }

  const { version, regions, dispute } = mergeVersions(before, upstream, after, bump);
  merge.regions = regions;
  const isNewPlace = !upstream || path !== source;
  const occupants = path !== source && files.read(path) && !leaving.has(path) ? [path] : [];
  const obstacles = isNewPlace ? [...occupants, ...files.obstacles(path, leaving)] : [];
  if (obstacles.length > 0) {
    const replace = choice("put the patch's file there instead", regions ? after : version);
    replace.writes.unshift(...obstacles.map((obstacle) => ({ path: obstacle })));
    const note = `the patch puts a file here, and upstream's ${toText(obstacles[0] ?? "")} is in the way`;
    return { ...conflict(note, asItIs("keep what upstream has"), replace), regions: undefined };
  }
  const hasOpenLines = regions?.some((region) => region.kind === "conflict");
  if (oldPath !== undefined && source !== oldPath && source !== path) {
    const note = `upstream renamed ${toText(oldPath)} to ${toText(source)}, and the patch renames it to ${toText(path)}`;
    const [kept, taken] = dispute || hasOpenLines ? [upstream, after] : [version, version];
    const whose = kept === taken ? "name" : "name and content";
    return {
      ...conflict(note, choice(`upstream's ${whose}`, kept, source), choice(`the patch's ${whose}`, taken)),
      regions: undefined,
    };
  }
  if (dispute || (upstream && hasOpenLines && !before && upstream.mode !== after.mode)) {
    const note = dispute ?? "upstream and the patch both add this file, with different content and modes";
    return {
      ...conflict(note, choice("take upstream's file", upstream), choice("take the patch's file", after)),
      regions: undefined,
    };
  }
  const isGuess = source !== (oldPath ?? change.path) && timeline.isRenameInDoubt(oldPath ?? change.path);
  if (isGuess && !hasOpenLines && !sameVersion(version, upstream)) {
    const note = `upstream deleted ${toText(oldPath ?? change.path)}, and added the similar ${toText(source)} in another commit`;
    const follow = choice(`make the change in ${toText(path)}`, version);
    return { ...proposing(conflict(note, asItIs("leave the change out"), follow), follow), regions: undefined };
  }
  const home = before || upstream ? path : names.rehome(path);
  if (home !== path && !files.read(home)) {
    const moved = choice(`add it as ${toText(home)}`, after, home);
    const stays = { label: "add it where the patch says", writes: [{ path: home }, { path, version: after }] };
    return proposing(conflict("the patch adds this file to a folder that upstream moved", moved, stays), moved);
  }
  return { ...merge, writes: choice("", version).writes };
}

function proposing(merge: FileMerge, choice: FileChoice): FileMerge {
  return { ...merge, conflict: merge.conflict && { ...merge.conflict, proposal: { method: "moved", choice } } };
}

function mergeVersions(
  base: FileVersion | undefined,
  upstream: FileVersion | undefined,
  patch: FileVersion,
  bump: Bump,
): { version: FileVersion; regions?: Region[]; dispute?: string } {
  if (!upstream || sameVersion(base, upstream) || sameVersion(upstream, patch)) return { version: patch };
  const { mode, data, regions } = mergeParts(base, upstream, patch, () => keptDiff(bump, base, upstream));
  if (!mode || isRegular(upstream) !== isRegular(patch) || (!isRegular(patch) && upstream.mode !== patch.mode)) {
    return {
      version: upstream,
      dispute: `upstream has this as ${MODE_NAMES[upstream.mode]}, and the patch as ${MODE_NAMES[patch.mode]}`,
    };
  }
  if (data !== undefined) return { version: { mode, data }, regions };
  const kind = isRegular(patch) ? "binary file" : MODE_NAMES[patch.mode].slice("a ".length);
  return {
    version: upstream,
    dispute: `upstream and the patch both ${base ? "change" : "add"} this ${kind}, differently`,
  };
}
