import { type Bytes, splitLines } from "../base/bytes.js";
import { isText } from "../base/version.js";
import type { Proposal, Region, Surroundings, Sweep } from "../merge/model.js";
import { propose } from "../merge/propose.js";
import { mayHaveMoved } from "../merge/rules/moved.js";
import { isOnlySwept } from "../merge/rules/sweep.js";
import { regionLines } from "../merge/three-way.js";
import type { Bump } from "./bump.js";
import type { Files } from "./files.js";
import type { AutoResolution } from "./hunk-results.js";
import { conflictKey, type MergeBuffer } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { FileConflict, LineConflict, RecordedResolutions } from "./model.js";

interface ResolveContext {
  files: Files;
  bump: Bump;
  sweeps: Sweep[];
  recorded?: RecordedResolutions;
  acceptProposals?: boolean;
}

/** Writes a patch's merges to the buffer, and resolves the conflicts that have a recorded resolution or an accepted proposal. */
export async function autoResolve(
  merges: readonly FileMerge[],
  buffer: MergeBuffer,
  context: ResolveContext,
): Promise<AutoResolution> {
  const resolved: AutoResolution = { conflicts: new Map(), methods: new Map() };
  buffer.write(merges.flatMap((merge) => merge.writes));
  for (const merge of merges) bufferConflicts(merge, buffer, resolved);
  await Promise.all(merges.map((merge) => addProposals(merge, resolved, context)));

  for (const merge of merges) {
    const resolutions = new Map<LineConflict, Bytes>();
    for (const conflict of merge.regions?.flatMap((region) => resolved.conflicts.get(region) ?? []) ?? []) {
      const recorded = context.recorded?.conflict(conflictKey(conflict));
      if (recorded !== undefined) {
        resolutions.set(conflict, recorded);
        resolved.methods.set(conflict, "remembered");
      } else if (accept(conflict, buffer, resolved, context))
        resolutions.set(conflict, conflict.proposal?.lines.join("") ?? "");
    }
    if (resolutions.size > 0) buffer.resolve(merge.path, resolutions);
    if (merge.conflict && accept(merge.conflict, buffer, resolved, context))
      buffer.write(merge.conflict.proposal?.choice?.writes ?? []);
  }
  return resolved;
}

function bufferConflicts(
  { path, regions, writes }: FileMerge,
  buffer: MergeBuffer,
  { conflicts }: AutoResolution,
): void {
  const mode = writes.at(-1)?.version?.mode;
  if (!mode || !regions?.some((region) => region.kind === "conflict")) return;
  const pieces = regions.map((region) => {
    if (region.kind !== "conflict") return regionLines(region).join("");
    const { base, upstream, patch } = region;
    const conflict: LineConflict = { kind: "lines", path, line: region.start.upstream + 1, base, upstream, patch };
    conflicts.set(region, conflict);
    return conflict;
  });
  buffer.writePieces(path, mode, pieces);
}

async function addProposals(
  merge: FileMerge,
  { conflicts }: AutoResolution,
  { bump, files, sweeps }: ResolveContext,
): Promise<void> {
  const { path, change, conflict } = merge;
  const ask = async (region: Region, regions: Region[]): Promise<Proposal | undefined> => {
    const others: Surroundings["others"] = mayHaveMoved(region) ? await bump.neighbours(merge.source) : [];
    const proposal = region.proposal ?? propose(region, { path, regions, sweeps, others });
    await files.load(proposal?.relocations?.map((relocation) => relocation.path) ?? []);
    return proposal;
  };
  const asking = (merge.regions ?? []).map(async (region, _, regions) => {
    const open = conflicts.get(region);
    if (open) open.proposal = await ask(region, regions);
  });
  await Promise.all(asking);
  if (
    conflict &&
    !conflict.proposal &&
    !merge.upstream &&
    change.oldPath === undefined &&
    isText(change.before) &&
    isText(change.after)
  ) {
    const [base, patch] = [splitLines(change.before.data), splitLines(change.after.data)];
    const whole: Region = { kind: "conflict", base, upstream: [], patch, start: { base: 0, upstream: 0, patch: 0 } };
    const proposal = await ask(whole, [whole]);
    // A deleted file alone is no reason to drop the change.
    if (proposal?.method === "moved") conflict.proposal = { method: "moved", relocations: proposal.relocations };
    // If the code went elsewhere, the search for new sites finds it there.
    else if (isOnlySwept(whole, sweeps)) conflict.proposal = { method: "sweep", choice: conflict.upstream };
  }
}

/** Withdraws a proposal whose edit has nowhere to go, and otherwise makes its edits elsewhere if proposals are accepted. */
function accept(
  conflict: LineConflict | FileConflict,
  buffer: MergeBuffer,
  { methods }: AutoResolution,
  context: ResolveContext,
): boolean {
  const relocations = conflict.proposal?.relocations ?? [];
  if (!buffer.relocate(relocations, context.acceptProposals === true)) conflict.proposal = undefined;
  if (!conflict.proposal || !context.acceptProposals) return false;
  methods.set(conflict, conflict.proposal.method);
  return true;
}
