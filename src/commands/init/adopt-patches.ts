import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, fromText } from "../../base/bytes.js";
import { groupBy } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { listPaths } from "../../base/paths.js";
import { shellWord } from "../../base/text.js";
import type { SeriesEntry } from "../../import/series.js";
import { bestFit, type Fit, type FitOptions, guessNote, rootsOf, telling } from "../../import/strip-level.js";
import { type Manifest, overlaps } from "../../manifest/manifest.js";
import { LISTINGS, queueInFolder } from "../../manifest/patch-folder.js";
import { parseBase } from "../../manifest/pin.js";
import type { Project } from "../../manifest/project.js";
import { unpackPatch } from "../../manifest/unpack-patch.js";
import type { Tree } from "../../objects/tree.js";
import { Files } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import { leftBehind } from "../../session/near-patches.js";
import { ifExists, readLimited } from "../../system/files.js";
import type { Upstream } from "../../upstream/upstream.js";
import type { Adopted } from "./adopted.js";

type Found = SeriesEntry & { shown: string; source: Bytes; unpacked?: Bytes };
type Fitted = Found & { fit: Fit };

/**
 * A folder of patches, or the series file in one. Files keep their names and bytes; strip levels and fuzz are
 * found by trying. `taken` are the patch folders of the project's other trees.
 */
export async function adoptPatches(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  { path, taken }: { path: string; taken: readonly string[] },
): Promise<Adopted> {
  const folder = folderAt(path);
  const shown = (file: string): string => project.relative(join(folder, file)) ?? join(folder, file);
  const { entries, listing } = queueInFolder(folder);
  const found = entries.map((entry): Found => {
    const source = readLimited(join(folder, entry.file), LIMITS.patchBytes, shown(entry.file));
    if (source !== undefined) return { ...entry, shown: shown(entry.file), source };
    throw new PatchqError("patch-missing", `${entry.file} is listed, and does not exist`, {
      file: shown(listing ?? ""),
    });
  });
  for (const patch of found) patch.unpacked = await unpackPatch(patch.source, patch.shown);
  const recorded = readLimited(join(folder, ".base"), LIMITS.manifestBytes, shown(".base"));
  const base = recorded === undefined || found.length === 0 ? undefined : parseBase(recorded, shown(".base"));
  const { tree } = await upstream.revision(base ?? manifest.pin);
  const subdir = manifest.pin.subdir && fromText(manifest.pin.subdir);
  const { fitted, fuzz, fuzzed } = await leastFuzz(tree, found, { subdir, usual: listing ? 1 : undefined });

  const inside = project.relative(folder);
  const stays = inside && !overlaps(inside, manifest.tree) && !taken.includes(inside) ? inside : undefined;
  const warnings: Problem[] = fitted
    .filter(({ fit }) => fit.isGuess)
    .map(({ fit, shown: file }) => ({ code: "strip-guessed", message: guessNote(fit), file }));
  if (!stays) warnings.push(...(await leftBehind({ folder, entries, shown })));
  if (found.length === 0) warnings.push({ code: "no-patches", message: `${folder} holds no patches` });
  if (fuzz > 0) {
    const hint = `make the context exact with: patchq export ${shellWord(manifest.name)} --in-place`;
    warnings.push({ code: "fuzz", message: `\`fuzz: ${fuzz}\` is set, for ${listPaths(fuzzed.map(fromText))}`, hint });
  }
  if (stays && listing) {
    const message = `the manifest now holds the order, and ${stays}/${listing} will not be kept up to date`;
    warnings.push({ code: "series-retired", message });
  }
  const patches = fitted.map(({ file, source, unpacked, fit: { strip } }) => ({
    entry: { file, strip: strip === 1 ? undefined : strip },
    source,
    unpacked,
  }));
  return { patches, folder: stays, fuzz, base, warnings };
}

function folderAt(path: string): string {
  const stat = ifExists(() => fs.statSync(path));
  if (!stat) throw new PatchqError("patch-missing", `${path} does not exist`);
  if (stat.isDirectory()) return path;
  if (LISTINGS.includes(basename(path))) return dirname(path);
  const hint = `run init without it, and then: patchq import ${shellWord(path)}`;
  throw new PatchqError("usage", `--patches takes a folder or a series file, and ${path} is neither`, { hint });
}

type Hints = Pick<FitOptions, "usual" | "subdir">;

/** The queue at the least fuzz that lets the most patches apply, and the patches that need it. */
async function leastFuzz(
  tree: Tree,
  found: readonly Found[],
  hints: Hints,
): Promise<{ fitted: Fitted[]; fuzz: number; fuzzed: string[] }> {
  // Trying all on bare upstream at once downloads their files in one round, rather than in one round a patch.
  const alone = await Promise.allSettled(
    found.map(({ source, unpacked, shown, strip }) =>
      bestFit(unpacked ?? source, new Files(tree), { ...hints, file: shown, fuzz: 0, strip }),
    ),
  );
  const sure = telling(alone);
  const usual = hints.usual ?? commonestLevel(sure);
  const roots = rootsOf(sure);
  const attempt = async (fuzz: number): Promise<Fitted[]> => {
    const files = new Files(tree);
    const fitted: Fitted[] = [];
    for (const patch of found) {
      const fit = await bestFit(patch.unpacked ?? patch.source, files, {
        ...hints,
        usual,
        roots,
        file: patch.shown,
        fuzz,
        strip: patch.strip,
      });
      files.apply(fit.applied.changes);
      fitted.push({ ...patch, fit });
    }
    return fitted;
  };
  const failing = (fitted: Fitted[]): Set<string> =>
    new Set(fitted.filter(({ fit }) => fit.rejected > 0).map(({ file }) => file));
  const exact = await attempt(0);
  let best = { fitted: exact, fuzz: 0 };
  for (const fuzz of [1, 2]) {
    if (failing(best.fitted).size === 0) break;
    const fitted = await attempt(fuzz);
    if (failing(fitted).size < failing(best.fitted).size) best = { fitted, fuzz };
  }
  const left = failing(best.fitted);
  return { ...best, fuzzed: [...failing(exact)].filter((file) => !left.has(file)) };
}

/** A `patch` loop gives all its patches one level, so those that show theirs speak for the rest. */
function commonestLevel(fits: readonly Fit[]): number | undefined {
  const levels = [...groupBy(fits, ({ strip }) => strip)];
  return levels.sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}
