import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { applyPatch, patchPaths } from "../patch/apply.js";
import type { AppliedPatch, Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import type { Files } from "../replay/files.js";

/** The usual level first, since a patch that only adds files applies at any. */
const STRIP_LEVELS = [1, 0, 2, 3, 4, 5, 6];

export interface Fit {
  patch: Patch;
  strip: number;
  applied: AppliedPatch;
  rejected: number;
}

/** The strip level at which a patch applies or, failing that, comes nearest. Throws if the file is no clean patch at any. */
export async function bestFit(source: Bytes, file: string, files: Files, fuzz: number, strip?: number): Promise<Fit> {
  let best: (Fit & { missing: number }) | undefined;
  let failure: unknown;
  for (const level of strip === undefined ? STRIP_LEVELS : [strip]) {
    let patch: Patch;
    try {
      patch = parsePatch(source, { file, strip: level });
    } catch (thrown) {
      if (!(thrown instanceof PatchqError) || thrown.code === "too-large") throw thrown;
      failure ??= thrown;
      // A path that escapes must not be made harmless by stripping more of it.
      if (thrown.code === "unsafe-path" && level > 0 && !best) throw thrown;
      continue;
    }
    await files.load(patchPaths(patch));
    const applied = applyPatch(patch, files.read, { fuzz });
    const rejections = applied.hunks.flatMap((hunk) => hunk.rejection ?? []);
    const fit = {
      patch,
      strip: level,
      applied,
      rejected: rejections.length,
      missing: rejections.filter(({ kind }) => kind === "missing-file").length,
    };
    // Where the files exist the level is right, even if the hunks fail: a look-alike file elsewhere must not take them.
    if (fit.missing === 0) return fit;
    if (!best || fit.missing < best.missing) best = fit;
  }
  if (best) return best;
  throw failure;
}
