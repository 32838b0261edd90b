import { type Bytes, splitLines } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { isText } from "../base/version.js";
import type { Proposal, Region, Relocation, Surroundings, Sweep } from "../merge/model.js";
import { propose } from "../merge/propose.js";
import { mayHaveMoved } from "../merge/rules/moved.js";
import { isOnlySwept } from "../merge/rules/sweep.js";
import { regionLines } from "../merge/three-way.js";
import { lineKeys, take, tally } from "../merge/tokens.js";
import { type Accepting, accepts } from "./accept.js";
import type { Bump } from "./bump.js";
import { addedLines, lineEdits } from "./changes.js";
import type { Files } from "./files.js";
import type { AutoResolution } from "./hunk-results.js";
import { conflictKey, MergeBuffer } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { FileConflict, LineConflict, RecordedResolutions } from "./model.js";
import { keptSearch, keyOf, mergeName } from "./verdicts.js";

interface ResolveContext {
  files: Files;
  bump: Bump;
  sweeps: Sweep[];
  recorded?: RecordedResolutions;
  accepting: Accepting;
}

/** `accepted` are the conflicts that a person would have been asked about, had their proposals not been accepted. */
type Resolved = AutoResolution & { accepted: Set<LineConflict | FileConflict> };

/** Writes a patch's merges to the buffer, and resolves the conflicts that have a recorded resolution or an accepted proposal. */
export async function autoResolve(
  merges: readonly FileMerge[],
  buffer: MergeBuffer,
  context: ResolveContext,
): Promise<Resolved> {
  const conflicts: Resolved["conflicts"] = new Map();
  for (const { path, regions = [], writes } of merges) {
    for (const region of writes.at(-1)?.version ? regions.filter(({ kind }) => kind === "conflict") : []) {
      const { base, upstream, patch, start } = region;
      conflicts.set(region, { kind: "lines", path, line: start.upstream + 1, base, upstream, patch });
    }
  }
  await Promise.all(merges.map((merge) => addProposals(merge, conflicts, context)));
  const all = [...conflicts.values(), ...merges.flatMap(({ conflict }) => conflict ?? [])];
  const moving = all.filter(({ proposal }) => proposal?.relocations?.length);
  for (const conflict of moving) {
    if (conflict.proposal?.relocations?.some((edit) => removesOwnLines(edit, merges))) conflict.proposal = undefined;
  }
  // One edit can take away another's place. A trial of them all withdraws the same ones, whichever are then accepted.
  const trial = { ...context, accepting: { acceptProposals: true } };
  if (moving.length > 0) resolveIn(new MergeBuffer(context.files), merges, conflicts, trial);
  return resolveIn(buffer, merges, conflicts, context);
}

/** The same resolution as it would be with no proposal accepted. */
export function unaccepted({ conflicts, methods, accepted }: Resolved): AutoResolution {
  return { conflicts, methods: new Map([...methods].filter(([conflict]) => !accepted.has(conflict))) };
}

function resolveIn(
  buffer: MergeBuffer,
  merges: readonly FileMerge[],
  conflicts: Resolved["conflicts"],
  context: ResolveContext,
): Resolved {
  const resolved: Resolved = { conflicts, methods: new Map(), accepted: new Set() };
  buffer.write(merges.flatMap((merge) => merge.writes));
  for (const merge of merges) bufferConflicts(merge, buffer, conflicts);
  for (const merge of merges) {
    const resolutions = new Map<LineConflict, Bytes>();
    for (const conflict of merge.regions?.flatMap((region) => conflicts.get(region) ?? []) ?? []) {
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
  conflicts: Resolved["conflicts"],
): void {
  const mode = writes.at(-1)?.version?.mode;
  if (!mode || !regions?.some((region) => region.kind === "conflict")) return;
  const pieces = regions.map((region) => conflicts.get(region) ?? regionLines(region).join(""));
  buffer.writePieces(path, mode, pieces);
}

async function addProposals(
  merge: FileMerge,
  conflicts: Resolved["conflicts"],
  { bump, files, sweeps }: ResolveContext,
): Promise<void> {
  const { path, change, conflict } = merge;
  const nameOf = memoize((regions: Region[]) =>
    keyOf([mergeName(merge, regions), sweeps.map(({ from, to, paths }) => [from, to, paths])]),
  );
  const ask = async (region: Region, regions: Region[]): Promise<Proposal | undefined> => {
    const search = async (): Promise<Proposal | undefined> => {
      const others: Surroundings["others"] = mayHaveMoved(region) ? await bump.neighbours(merge.source) : [];
      return propose(region, { path, regions, sweeps, others });
    };
    const proposal =
      region.proposal ?? (await keptSearch(bump, () => ["proposal", nameOf(regions), region.start], search));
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

/**
 * Whether an edit mostly removes lines that the patch adds to the same file. The patch then moves them as upstream did,
 * and its deletion must not follow them to where it wants them.
 */
function removesOwnLines({ path, find, replace }: Relocation, merges: readonly FileMerge[]): boolean {
  const kept = tally(lineKeys(splitLines(replace)));
  const removed = lineKeys(splitLines(find)).filter((key) => !take(kept, key));
  const edits = merges.flatMap((merge) => (merge.path === path && lineEdits(merge.change)) || []);
  const added = new Set(lineKeys(edits.flatMap(addedLines)));
  return 2 * removed.filter((key) => added.has(key)).length > removed.length;
}

/** Withdraws a proposal whose edit has nowhere to go, and otherwise makes its edits elsewhere if it is accepted. */
function accept(
  conflict: LineConflict | FileConflict,
  buffer: MergeBuffer,
  { methods, accepted }: Resolved,
  { accepting }: ResolveContext,
): boolean {
  const isWanted =
    conflict.proposal !== undefined &&
    (conflict.proposal.isDeclared === true || accepts(accepting, conflict.proposal.method));
  if (!buffer.relocate(conflict.proposal?.relocations ?? [], isWanted)) conflict.proposal = undefined;
  if (!conflict.proposal || !isWanted) return false;
  methods.set(conflict, conflict.proposal.method);
  if (!conflict.proposal.isDeclared) accepted.add(conflict);
  return true;
}
