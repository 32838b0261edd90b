import { type Bytes, splitLines } from "../base/bytes.js";
import { isText } from "../base/version.js";
import { applySweeps } from "../merge/sweeps.js";
import { accepts } from "../replay/accept.js";
import { sweptPaths } from "../replay/beyond-sweeps.js";
import { editedRegions } from "../replay/decisions.js";
import { combine, inverse } from "../replay/files.js";
import type { Decision, PatchResult } from "../replay/model.js";

/** The regions in which a person decided what a patch does: by an answer, an accepted proposal, a sweep or a drop. */
export function decisionsIn(result: PatchResult): Decision[] {
  const { applied, changes, decided, sweeps, followed = [] } = result;
  const rejected = applied.hunks.flatMap(({ path, rejection }): Decision[] => {
    if (!rejection) return [];
    const isInLines = rejection.kind === "mismatch" || rejection.kind === "ambiguous";
    return [{ path, lines: isInLines ? [...rejection.expected, ...rejection.replacement] : undefined }];
  });
  const ofDrop = isGivenUp(result) ? editedRegions(applied.changes) : [];
  // A repair applies the patch by context, so its answer is all that differs from the hunks that fit.
  const isRepair = !decided && applied.resolution?.kind === "files";
  const answers = isRepair ? editedRegions(combine([inverse(applied.changes), changes])) : (decided ?? []);
  const regions = [...(applied.resolution ? rejected : []), ...ofDrop, ...answers];
  const all = [...followed, ...sweeps];
  if (all.length === 0) return regions;
  // The audit sees a region's lines with some of the sweeps made.
  const choices = all.length === 1 ? [all] : [...all.map((sweep) => [sweep]), followed, sweeps, all];
  const withSwept = (lines: readonly Bytes[]): Bytes[] => [
    ...lines,
    ...choices.flatMap((some) => splitLines(applySweeps(some, lines.join("")))),
  ];
  // An extended sweep decides the lines that it changes, and no others in their files.
  const extended = sweptPaths(result);
  const moved = new Map(result.hunks.map(({ placement, path }) => [placement.path, path]));
  const old = applied.changes.map((change) => ({ ...change, path: moved.get(change.path) ?? change.path }));
  const sites = [...old, ...changes].flatMap(({ path, before, after }) =>
    (extended.has(path) ? [before, after].filter(isText) : []).flatMap((file) =>
      choices.flatMap((some) =>
        editedRegions([{ path, before: file, after: { ...file, data: applySweeps(some, file.data) } }]),
      ),
    ),
  );
  return [...sites, ...regions].map(({ path, lines }) => ({ path, lines: lines && withSwept(lines) }));
}

/** Whether a person dropped the patch, or agreed that upstream has it. */
function isGivenUp({ applied, match, dropped }: PatchResult): boolean {
  if (applied.resolution) return applied.resolution.kind === "drop";
  const isProposal = match !== undefined && match.method !== "patch-id" && match.method !== "content";
  return dropped && isProposal && accepts(applied, match.method);
}
