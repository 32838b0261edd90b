import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { foldersAbove, isWithin, listPaths } from "../base/paths.js";
import { applyPatch, patchPaths } from "../patch/apply.js";
import type { AppliedPatch, Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import type { Files } from "../replay/files.js";

const DEEPER_LEVELS = [2, 3, 4, 5, 6];

export interface Fit {
  patch: Patch;
  strip: number;
  applied: AppliedPatch;
  rejected: number;
  /** How many hunks name a file that the tree lacks. */
  missing: number;
  /** The patch only adds files, and nothing in it shows where their paths begin. */
  isGuess?: boolean;
}

export interface FitOptions {
  /** The patch's name in errors. */
  file: string;
  fuzz: number;
  /** The level, if a series states it. */
  strip?: number;
  /** The level to take where several would do: that of the rest of the queue. */
  usual?: number;
  /** The vendored folder of upstream, with which the paths of upstream's own patches begin. */
  subdir?: Bytes;
}

/** The strip level at which a patch applies or, failing that, comes nearest. Throws if the file is no clean patch at any. */
export async function bestFit(source: Bytes, files: Files, options: FitOptions): Promise<Fit> {
  const { file, fuzz, strip, usual } = options;
  const at = async (level: number): Promise<Fit> => {
    const patch = parsePatch(source, { file, strip: level });
    await files.load(patchPaths(patch));
    const applied = applyPatch(patch, files.read, { fuzz });
    const rejections = applied.hunks.flatMap((hunk) => hunk.rejection ?? []);
    const missing = rejections.filter(({ kind }) => kind === "missing-file").length;
    return { patch, strip: level, applied, rejected: rejections.length, missing };
  };
  if (strip !== undefined) return at(strip);
  const hasPrefix = /^(diff --git "?a\/|\+\+\+ "?b\/)/m.test(source);
  // Without git's prefixes, src/Makefile is more likely itself than the Makefile at the top.
  const likely = hasPrefix ? [1, 0] : [...new Set([usual ?? 0, 0, 1])];
  const fits: Fit[] = [];
  let failure: PatchqError | undefined;
  for (const level of new Set([...likely, ...DEEPER_LEVELS])) {
    // Where the files exist the level is right, even if the hunks fail: a look-alike further up must not take them.
    if (fits.some((fit) => fit.missing === 0) && (hasPrefix || !likely.includes(level))) break;
    try {
      const fit = await at(level);
      if (onlyAdds(fit.patch)) return await placeAdditions(fit, at, files, { ...options, hasPrefix });
      if (fit.rejected === 0) return fit;
      fits.push(fit);
    } catch (thrown) {
      if (!(thrown instanceof PatchqError) || !PARSE_FAULTS.has(thrown.code)) throw thrown;
      // A path that escapes must not be made harmless by stripping more of it.
      if (thrown.code === "unsafe-path" && level > 0 && fits.length === 0) throw thrown;
      failure = level === 1 ? thrown : (failure ?? thrown);
    }
  }
  const [best] = fits.sort((a, b) => a.missing - b.missing || Number(b.strip === 1) - Number(a.strip === 1));
  if (best) return best;
  throw failure;
}

const PARSE_FAULTS = new Set(["patch-malformed", "not-a-patch", "unsafe-path"]);

/** Such a patch applies at any level. A plain diff may mark a new file by an empty old side alone. */
export function onlyAdds({ sections }: Patch): boolean {
  return sections.every(
    ({ oldPath, kind, hunks }) =>
      oldPath === undefined ||
      (kind === "plain" &&
        hunks.every(({ lines }) => lines.every(({ sign }) => sign === "+")) &&
        hunks.length === 1 &&
        hunks[0]?.oldStart === 0),
  );
}

async function placeAdditions(
  first: Fit,
  at: (level: number) => Promise<Fit>,
  files: Files,
  { hasPrefix, usual, subdir }: FitOptions & { hasPrefix: boolean },
): Promise<Fit> {
  const paths = patchPaths(first.patch);
  if (paths.length === 0) return at(1);
  if (hasPrefix) {
    const isFromTop = subdir && paths.every((path) => isWithin(path, subdir) && path !== subdir);
    if (!isFromTop || (await files.tree.folder(subdir))) return first;
    return { ...(await at(first.strip + subdir.split("/").length)), isGuess: true };
  }
  if (first.strip !== 0 || usual === 0) return first;
  const tops = [...new Set(paths.map((path) => foldersAbove(path)[0]))];
  if (tops.includes(undefined)) return first;
  const folders = await Promise.all(tops.map((top) => files.tree.folder(top ?? "")));
  const namesTwoCopies = first.patch.sections.some(
    ({ oldPath, newPath }) => oldPath && newPath && foldersAbove(oldPath)[0] !== foldersAbove(newPath)[0],
  );
  if (namesTwoCopies) return at(1);
  return { ...(folders.some(Boolean) ? first : await at(1)), isGuess: true };
}

/** Says where a guessed level put a patch's files. */
export function guessNote({ applied, strip }: Fit): string {
  return `the patch only adds files, so its strip level is a guess: ${strip}, which gives ${listPaths(applied.changes.map(({ path }) => path))}`;
}
