import type { Bytes } from "../base/bytes.js";
import { addTo } from "../base/collections.js";
import { hasCode, PatchqError } from "../base/error.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import { type AppliedSection, applyPatch, applySections } from "./apply.js";
import { assemble } from "./assemble.js";
import { type Dialect, gitDialect, isForPatchPackage, isGit, needsGit } from "./dialect.js";
import type { ApplyOptions, Patch, ReadFile, Section } from "./model.js";
import { type Pack, packLike } from "./packing.js";
import { parsePatch } from "./parse.js";
import { withStat } from "./stat.js";

const MOST_FUZZ = 2;
/** patch-package and pnpm look no further than this from a hunk's stated line. */
const NPM_REACH = 20;

export interface RewriteOptions {
  strip: number;
  /** The dialect of the patches around it, for whatever the original does not show. */
  usual?: () => Dialect;
  /** The file is, before and after the patch, exactly as when the original was last applied. */
  undisturbed: (path: Bytes) => boolean;
  whitespace?: ApplyOptions["whitespace"];
  /** Upstream is a package on npm, whose patches those tools apply. */
  isForNpm?: boolean;
  header?: Bytes;
  /** The name that the file is to have, if that may be a new one. */
  file?: string;
  /** Needed for a patch that is compressed with anything but gzip. */
  pack?: Pack;
}

/** A patch file that makes `changes` to the files of `read`, and keeps as many of the original's bytes as it can. */
export function rewritePatch(original: Patch, changes: FileChange[], read: ReadFile, options: RewriteOptions): Bytes {
  const { strip, undisturbed, whitespace, isForNpm = false, header = original.header } = options;
  const { applied: results, changes: made } = applySections(original, read, {
    fuzz: MOST_FUZZ,
    whitespace,
    deletesAnyLineEnds: true,
  });
  const wrong = differingPaths(made, changes, read);
  const isRight = ({ paths, placements }: AppliedSection): boolean =>
    !paths.some((path) => wrong.has(path)) && placements.every((placement) => !placement.rejection);
  const isStillValid = (result: AppliedSection): boolean =>
    result.paths.every(undisturbed) || (isExact(result, isForNpm) && result.unambiguous());

  const valid = new Set(results.filter((result) => isRight(result) && isStillValid(result)));
  if (header === original.header && wrong.size === 0 && valid.size === results.length) {
    return packLike(original, undefined, options);
  }

  const isKept = (result: AppliedSection): boolean =>
    valid.has(result) && isExact(result, isForNpm) && result.portable && !result.section.repaired;
  const stale = spread(
    [...wrong, ...results.filter((result) => !isKept(result)).flatMap((result) => result.paths)],
    [...results.map((result) => result.paths), ...changes.map(changePaths)],
  );
  const kept = results.filter(({ paths }) => !paths.some((path) => stale.has(path))).map(({ section }) => section);
  const fresh = changes.filter((change) => stale.has(change.path));

  const usual = options.usual?.() ?? gitDialect(strip);
  const attempt = (keep: Section[], write: FileChange[]): Bytes | undefined => {
    const text = assemble(original, header, new Set(keep), write, usual);
    return makes(text, changes, read, strip) ? text : undefined;
  };
  const mixesKinds = fresh.some(needsGit) && kept.some((section) => !isGit(original, section));
  const text = (mixesKinds ? undefined : attempt(kept, fresh)) ?? attempt([], changes);
  if (text !== undefined) return packLike(original, text, options);
  throw new PatchqError("bug", "The rewritten patch does not give the intended files.", { file: original.file });
}

/** The same message above a diff that is regenerated in full. */
export function regeneratePatch(
  original: Patch,
  changes: FileChange[],
  options: Pick<RewriteOptions, "strip" | "usual" | "pack">,
): Bytes {
  const header = withStat(original.header, changes) ?? original.header;
  const text = assemble(original, header, new Set(), changes, options.usual?.() ?? gitDialect(options.strip));
  return packLike(original, checked(text, changes, options.strip, original.file), options);
}

/** A patch's new text, once it is known to give `changes` when it is read back. */
export function checked(text: Bytes, changes: readonly FileChange[], strip: number, file: string): Bytes {
  const before = new Map(changes.map((change) => [change.oldPath ?? change.path, change.before]));
  if (changes.length === 0 || makes(text, changes, (path) => before.get(path), strip)) return text;
  throw new PatchqError("bug", "The new patch does not give the intended files.", { file });
}

function isExact({ placements, section: { prefix, hunks } }: AppliedSection, isForNpm: boolean): boolean {
  const reach = isForNpm || isForPatchPackage(prefix) ? NPM_REACH : Number.POSITIVE_INFINITY;
  return placements.every(
    ({ fuzz, ignoresSpace, guess, range }, at) =>
      fuzz === 0 &&
      !ignoresSpace &&
      (!guess || guess.needsBase) &&
      Math.abs((range?.start ?? 0) - (hunks[at]?.oldStart ?? 0)) <= reach,
  );
}

function makes(text: Bytes, changes: readonly FileChange[], read: ReadFile, strip: number): boolean {
  try {
    const patch = parsePatch(text, { file: "", strip });
    const wanted = resultOf(changes);
    const applied = applyPatch(patch, read, { likely: (path) => wanted.get(path) });
    return applied.hunks.every((hunk) => !hunk.rejection) && differingPaths(applied.changes, changes, read).size === 0;
  } catch (error) {
    if (hasCode(error, "patch-malformed")) return false;
    throw error;
  }
}

/** The paths at which two sets of changes leave different files. A rename equals a deletion and a creation. */
function differingPaths(one: readonly FileChange[], other: readonly FileChange[], read: ReadFile): Set<Bytes> {
  const [a, b] = [resultOf(one), resultOf(other)];
  const at = (result: typeof a, path: Bytes): FileVersion | undefined =>
    result.has(path) ? result.get(path) : read(path);
  return new Set([...a.keys(), ...b.keys()].filter((path) => !sameVersion(at(a, path), at(b, path))));
}

function resultOf(changes: readonly FileChange[]): Map<Bytes, FileVersion | undefined> {
  const result = new Map<Bytes, FileVersion | undefined>();
  for (const { oldPath } of changes) if (oldPath !== undefined) result.set(oldPath, undefined);
  for (const { path, after } of changes) result.set(path, after);
  return result;
}

function changePaths({ path, oldPath }: FileChange): Bytes[] {
  return oldPath === undefined ? [path] : [oldPath, path];
}

/** `paths`, and every path tied to one of them: the two ends of a rename are rewritten together. */
function spread(paths: readonly Bytes[], ties: readonly Bytes[][]): Set<Bytes> {
  const neighbours = new Map<Bytes, Bytes[][]>();
  for (const tie of ties) for (const path of tie) addTo(neighbours, path, tie);
  const reached = new Set(paths);
  for (const path of reached) for (const other of neighbours.get(path)?.flat() ?? []) reached.add(other);
  return reached;
}
