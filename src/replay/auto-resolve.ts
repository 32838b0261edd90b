import { type Bytes, splitLines } from "../base/bytes.js";
import { isText } from "../base/version.js";
import type { Proposal, Region, Surroundings, Sweep } from "../merge/model.js";
import { propose } from "../merge/propose.js";
import { mayHaveMoved } from "../merge/rules/moved.js";
import { regionLines } from "../merge/three-way.js";
import type { Bump } from "./bump.js";
import type { Files } from "./files.js";
import type { Settlement } from "./hunk-results.js";
import { conflictKey, type Workbench } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { FileConflict, LineConflict, Memory } from "./model.js";

interface Means {
  files: Files;
  bump: Bump;
  sweeps: Sweep[];
  memory?: Memory;
  acceptProposals?: boolean;
}

/** Puts a step's merges on the workbench, and settles the conflicts that memory or accepted proposals can. */
export async function settle(merges: readonly FileMerge[], bench: Workbench, means: Means): Promise<Settlement> {
  const settlement: Settlement = { conflicts: new Map(), settled: new Map() };
  bench.write(merges.flatMap((merge) => merge.writes));
  for (const merge of merges) draftConflicts(merge, bench, settlement);
  await Promise.all(merges.map((merge) => addProposals(merge, settlement, means)));

  for (const merge of merges) {
    const answers = new Map<LineConflict, Bytes>();
    for (const conflict of merge.regions?.flatMap((region) => settlement.conflicts.get(region) ?? []) ?? []) {
      const answer = means.memory?.conflict(conflictKey(conflict));
      if (answer !== undefined) {
        answers.set(conflict, answer);
        settlement.settled.set(conflict, "remembered");
      } else if (accept(conflict, bench, settlement, means))
        answers.set(conflict, conflict.proposal?.lines.join("") ?? "");
    }
    if (answers.size > 0) bench.settle(merge.path, answers);
    if (merge.conflict && accept(merge.conflict, bench, settlement, means))
      bench.write(merge.conflict.proposal?.choice?.writes ?? []);
  }
  return settlement;
}

function draftConflicts({ path, regions, writes }: FileMerge, bench: Workbench, { conflicts }: Settlement): void {
  const mode = writes.at(-1)?.version?.mode;
  if (!mode || !regions?.some((region) => region.kind === "conflict")) return;
  const pieces = regions.map((region) => {
    if (region.kind !== "conflict") return regionLines(region).join("");
    const { base, upstream, patch } = region;
    const conflict: LineConflict = { kind: "lines", path, line: region.start.upstream + 1, base, upstream, patch };
    conflicts.set(region, conflict);
    return conflict;
  });
  bench.writePieces(path, mode, pieces);
}

async function addProposals(
  merge: FileMerge,
  { conflicts }: Settlement,
  { bump, files, sweeps }: Means,
): Promise<void> {
  const { path, change, conflict } = merge;
  const ask = async (region: Region, regions: Region[]): Promise<Proposal | undefined> => {
    const others: Surroundings["others"] = mayHaveMoved(region) ? await bump.neighbours(merge.source) : [];
    const proposal = propose(region, { path, regions, sweeps, others });
    await files.load(proposal?.relocations?.map((relocation) => relocation.path) ?? []);
    return proposal;
  };
  const asking = (merge.regions ?? []).map(async (region, _, regions) => {
    const open = conflicts.get(region);
    if (open) open.proposal = region.proposal ?? (await ask(region, regions));
  });
  await Promise.all(asking);
  if (conflict && !merge.upstream && change.oldPath === undefined && isText(change.before) && isText(change.after)) {
    const [base, patch] = [splitLines(change.before.data), splitLines(change.after.data)];
    const whole: Region = { kind: "conflict", base, upstream: [], patch, start: { base: 0, upstream: 0, patch: 0 } };
    const proposal = await ask(whole, [whole]);
    // That the file is gone is never, by itself, a reason to let the patch go.
    if (proposal?.method === "moved") conflict.proposal = { method: "moved", relocations: proposal.relocations };
  }
}

/** Withdraws a proposal whose edit has nowhere to go, and otherwise makes its edits elsewhere if proposals are accepted. */
function accept(
  conflict: LineConflict | FileConflict,
  bench: Workbench,
  { settled }: Settlement,
  means: Means,
): boolean {
  const relocations = conflict.proposal?.relocations ?? [];
  if (!bench.relocate(relocations, means.acceptProposals === true)) conflict.proposal = undefined;
  if (!conflict.proposal || !means.acceptProposals) return false;
  settled.set(conflict, conflict.proposal.method);
  return true;
}
