import { basename, join } from "node:path";
import { type Bytes, fromText, withoutSpace } from "../../base/bytes.js";
import { groupBy } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { listPaths } from "../../base/paths.js";
import { type Progress, withProgress } from "../../base/progress.js";
import { shellWord } from "../../base/text.js";
import type { SeriesEntry } from "../../import/series.js";
import { bestFit, certainFits, type Fit, type FitOptions, guessNote, rootsOf } from "../../import/strip-level.js";
import { type Manifest, overlaps } from "../../manifest/manifest.js";
import { parseBase } from "../../manifest/pin.js";
import type { Project } from "../../manifest/project.js";
import { unpackPatch } from "../../manifest/unpack-patch.js";
import type { Tree } from "../../objects/tree.js";
import type { ApplyOptions, Placement } from "../../patch/model.js";
import { leftBehind } from "../../queue/related/near-patches.js";
import { Files } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import { readLimited } from "../../system/files.js";
import type { Upstream } from "../../upstream/upstream.js";
import type { Adopted } from "./adopted.js";
import { findPatches } from "./find-patches.js";

type Found = SeriesEntry & { shown: string; source: Bytes; unpacked?: Bytes };
type Fitted = Found & { fit: Fit };

/**
 * Adopts existing patch files, with their names and bytes. Strip levels, fuzz and whether to ignore white space are
 * found by trying. `taken` are the patch folders of the project's other trees.
 */
export async function adoptPatches(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  { paths, taken, progress }: { paths: readonly string[]; taken: readonly string[]; progress?: Progress },
): Promise<Adopted> {
  const { folder, entries, listing, isChosen } = findPatches(paths);
  const shown = (file: string): string => project.relative(join(folder, file)) ?? join(folder, file);
  const found = entries.map((entry): Found => {
    const source = readLimited(join(folder, entry.file), LIMITS.patchBytes, shown(entry.file));
    if (source !== undefined) return { ...entry, shown: shown(entry.file), source };
    throw new PatchqError("patch-missing", `${entry.file} is listed, and does not exist`, {
      file: shown(listing ?? ""),
    });
  });
  for (const patch of found) patch.unpacked = await unpackPatch(patch.source, patch.shown);
  const inside = project.relative(folder);
  // Files that were chosen from another tree's folder stay there. Its `.base` is that tree's.
  const isShared = isChosen && taken.includes(inside ?? "");
  const recorded = isShared ? undefined : readLimited(join(folder, ".base"), LIMITS.manifestBytes, shown(".base"));
  const base = recorded === undefined || found.length === 0 ? undefined : parseBase(recorded, shown(".base"));
  const { tree } = await upstream.revision(base ?? manifest.pin);
  const subdir = manifest.pin.subdir && fromText(manifest.pin.subdir);
  const { fitted, tolerance } = await leastTolerance(tree, found, progress, {
    subdir,
    usual: listing ? 1 : undefined,
    mayBeBlank: listing !== undefined,
  });
  const { fuzz = 0, whitespace } = tolerance;

  const isInTree = inside?.startsWith(`${manifest.tree}/`) && manifest.mode === "files";
  const stays =
    inside && (isInTree || !overlaps(inside, manifest.tree)) && (isShared || !taken.includes(inside))
      ? inside
      : undefined;
  const isListed = fitted.every(({ strip = 1, fit }) => strip === fit.strip);
  const series = stays && listing && isListed ? `${stays}/${listing}` : undefined;
  const warnings: Problem[] = fitted
    .filter(({ fit }) => fit.isGuess)
    .map(({ fit, shown: file }) => ({ code: "strip-guessed", ...guessNote(fit), file }));
  if (!stays && !isChosen) warnings.push(...(await leftBehind({ folder, entries, shown })));
  if (found.length === 0) warnings.push({ code: "no-patches", message: `${folder} holds no patches` });
  const needing = (test: (hunk: Placement) => boolean): string =>
    listPaths(fitted.filter(({ fit }) => fit.applied.hunks.some(test)).map(({ file }) => fromText(file)));
  const hint = `make the context exact with: patchq export ${shellWord(manifest.name)} --in-place`;
  if (fuzz > 0) {
    const message = `\`fuzz: ${fuzz}\` is set, for ${needing((hunk) => hunk.fuzz > 0)}`;
    warnings.push({ code: "fuzz", message, hint });
  }
  if (whitespace) {
    const message = `\`whitespace: ignore\` is set, for ${needing(({ ignoresSpace }) => ignoresSpace === true)}`;
    warnings.push({ code: "whitespace", message, hint });
  }
  if (stays && listing && !series) {
    const message = `${stays}/${listing} lacks the strip levels that the patches need, so the manifest holds the list and that file is not kept up to date`;
    warnings.push({ code: "series-retired", message });
  }
  // Copies of files from several folders need not repeat those folders.
  const isFlattened = isChosen && !stays && new Set(found.map(({ file }) => basename(file))).size === found.length;
  const nameOf = (file: string): string =>
    isFlattened ? basename(file) : stays ? file : file.replace(/^(\.\.\/)+/, "");
  // Only a series file can list a blank patch.
  const kept = fitted.filter(({ source }) => series || withoutSpace(source) !== "");
  const patches = kept.map(({ file, source, unpacked, fit: { strip } }) => ({
    entry: { file: nameOf(file), strip: strip === 1 ? undefined : strip },
    source,
    unpacked,
  }));
  const needsBase = !base && fitted.some(({ fit }) => fit.applied.hunks.some(({ guess }) => guess?.needsBase));
  return { patches, folder: stays, series, fuzz, whitespace, base, needsBase, warnings };
}

type Hints = Pick<FitOptions, "usual" | "subdir" | "mayBeBlank">;

/** Safest first. Ignoring white space still compares every line of context, and fuzz does not. */
const TOLERANCES: ApplyOptions[] = [
  { whitespace: "ignore" },
  { fuzz: 1 },
  { fuzz: 2 },
  { fuzz: 1, whitespace: "ignore" },
  { fuzz: 2, whitespace: "ignore" },
];

/** The queue with the strictest options that let the most patches apply. */
async function leastTolerance(
  tree: Tree,
  found: readonly Found[],
  progress: Progress | undefined,
  hints: Hints,
): Promise<{ fitted: Fitted[]; tolerance: ApplyOptions }> {
  // Trying all on bare upstream at once downloads their files in one round, rather than in one round a patch.
  const alone = await Promise.allSettled(
    found.map(({ source, unpacked, shown, strip }) =>
      bestFit(unpacked ?? source, new Files(tree), { ...hints, file: shown, fuzz: 0, strip }),
    ),
  );
  const sure = certainFits(alone);
  const usual = hints.usual ?? commonestLevel(sure);
  const roots = rootsOf(sure);
  const attempt = async (tolerance: ApplyOptions): Promise<Fitted[]> => {
    const files = new Files(tree);
    const fitted: Fitted[] = [];
    for (const patch of withProgress(progress, "Trying the patches", found)) {
      const fit = await bestFit(patch.unpacked ?? patch.source, files, {
        ...hints,
        usual,
        roots,
        file: patch.shown,
        ...tolerance,
        strip: patch.strip,
      });
      files.apply(fit.applied.changes);
      fitted.push({ ...patch, fit });
    }
    return fitted;
  };
  const failing = (fitted: Fitted[]): Set<string> =>
    new Set(fitted.filter(({ fit }) => fit.rejected > 0).map(({ file }) => file));
  const exact = await attempt({});
  let best: { fitted: Fitted[]; tolerance: ApplyOptions } = { fitted: exact, tolerance: {} };
  for (const tolerance of TOLERANCES) {
    if (failing(best.fitted).size === 0) break;
    const fitted = await attempt(tolerance);
    if (failing(fitted).size < failing(best.fitted).size) best = { fitted, tolerance };
  }
  return best;
}

/** A `patch` loop gives all its patches one level, so the patches whose level is certain decide for the rest. */
function commonestLevel(fits: readonly Fit[]): number | undefined {
  const levels = [...groupBy(fits, ({ strip }) => strip)];
  return levels.sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}
