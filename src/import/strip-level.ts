import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { foldersAbove, isWithin, listPaths } from "../base/paths.js";
import { applyPatch, patchPaths } from "../patch/apply.js";
import { hasSign } from "../patch/hunk-body.js";
import type { ApplyOptions, ApplyResult, Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import type { Files } from "../replay/files.js";

const DEEPER_LEVELS = [2, 3, 4, 5, 6];

export interface Fit {
  patch: Patch;
  strip: number;
  applied: ApplyResult;
  rejected: number;
  /** How many hunks name a file that the tree lacks. */
  missing: number;
  /** The patch only adds files, and nothing in it shows where their paths begin. */
  isGuess?: boolean;
}

export interface FitOptions extends ApplyOptions {
  /** The patch's name in errors. */
  file: string;
  /** The level, if a series states it. */
  strip?: number;
  /** The level to take where several would do: that of the rest of the queue. */
  usual?: number;
  /** The vendored folder of upstream, with which the paths of upstream's own patches begin. */
  subdir?: Bytes;
  /** Where the paths of its neighbours begin: see `rootsOf`. */
  roots?: Roots;
  mayBeBlank?: boolean;
}

/** Strip levels, by the folders that they take off after the first. That one is `a`, `b` or a copy's name. */
type Roots = ReadonlyMap<Bytes, number>;

/** The strip level at which a patch applies or, failing that, comes nearest. Throws if the file is no clean patch at any. */
export async function bestFit(source: Bytes, files: Files, options: FitOptions): Promise<Fit> {
  const { file, strip, usual } = options;
  const at = async (level: number): Promise<Fit> => {
    const patch = parsePatch(source, { file, strip: level, mayBeBlank: options.mayBeBlank });
    await files.load(patchPaths(patch));
    const applied = applyPatch(patch, files.read, options);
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
      // A path that leaves the tree must not be made harmless by stripping more of it.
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
function onlyAdds({ sections }: Patch): boolean {
  return sections.every(
    ({ oldPath, kind, hunks }) =>
      oldPath === undefined ||
      (kind === "plain" &&
        hunks.every((hunk) => !hasSign(hunk, " ") && !hasSign(hunk, "-")) &&
        hunks.length === 1 &&
        hunks[0]?.oldStart === 0),
  );
}

/** The patches whose files exist at their level, which shows the level to be right. */
export function certainFits(tried: readonly PromiseSettledResult<Fit>[]): Fit[] {
  const fits = tried.flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
  return fits.filter(({ patch, missing }) => missing === 0 && !onlyAdds(patch));
}

export function rootsOf(neighbours: readonly Pick<Fit, "patch" | "strip">[]): Roots {
  return new Map(
    neighbours.flatMap(({ patch, strip }) =>
      patch.sections.flatMap(({ prefix }): [Bytes, number][] => (prefix ? [[rootOf(prefix), strip]] : [])),
    ),
  );
}

function rootOf(prefix: Bytes): Bytes {
  return prefix.replace(/^[^/]*\/+/, "");
}

async function placeAdditions(
  first: Fit,
  at: (level: number) => Promise<Fit>,
  files: Files,
  { hasPrefix, usual, subdir, roots = new Map() }: FitOptions & { hasPrefix: boolean },
): Promise<Fit> {
  const paths = patchPaths(first.patch);
  if (paths.length === 0) return at(1);
  for (const level of [...new Set(roots.values())].filter((each) => each > 1).sort((a, b) => b - a)) {
    const fit = await at(level).catch(unlessParseFault);
    if (fit?.patch.sections.every(({ prefix = "" }) => roots.get(rootOf(prefix)) === level)) return fit;
  }
  const isFolder = async (path: Bytes | undefined): Promise<boolean> =>
    path !== undefined && path !== "" && Boolean(await files.tree.folder(path));
  const tops = [...new Set(paths.map((path) => foldersAbove(path)[0]))];
  const hasKnownFolder = tops.includes(undefined) || (await Promise.all(tops.map(isFolder))).includes(true);
  if (hasPrefix) {
    const isFromTop = subdir && paths.every((path) => isWithin(path, subdir) && path !== subdir);
    if (isFromTop && !(await isFolder(subdir))) {
      return { ...(await at(first.strip + subdir.split("/").length)), isGuess: true };
    }
    // One folder that upstream lacks may be a new one, or the path to the tree in the project that made the patch.
    return { ...first, isGuess: !hasKnownFolder && tops.length === 1 && usual !== 1 && !roots.has("") };
  }
  if (first.strip !== 0) {
    const stripsOwnFolder = await isFolder(first.patch.sections[0]?.prefix?.split("/")[0]);
    return { ...first, isGuess: first.strip > 1 || stripsOwnFolder };
  }
  if (usual === 0 || tops.includes(undefined)) return first;
  const namesTwoCopies = first.patch.sections.some(
    ({ names }) => names && foldersAbove(names[0])[0] !== foldersAbove(names[1])[0],
  );
  return { ...(hasKnownFolder && !namesTwoCopies ? first : await at(1)), isGuess: true };
}

function unlessParseFault(thrown: unknown): undefined {
  if (thrown instanceof PatchqError && PARSE_FAULTS.has(thrown.code)) return undefined;
  throw thrown;
}

/** Says where a guessed level put a patch's files. */
export function guessNote({ applied, strip }: Fit): { message: string; hint: string } {
  return {
    message: `the patch only adds files, so its strip level is a guess: ${strip}, which gives ${listPaths(applied.changes.map(({ path }) => path))}`,
    hint: "if the files belong elsewhere, set the patch's `strip` in the manifest",
  };
}
