import { type Bytes, splitLines } from "../base/bytes.js";
import type { LineList } from "../base/lines.js";
import { type FileVersion, isText, linesOf, sameVersion } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";
import type { FileConflict } from "../replay/model.js";
import type { Cost } from "../report/cost.js";
import type { Entry, LineRegion } from "./model.js";

/**
 * What an entry's answer gives up, or what another answer would. Undefined where a line count would mislead: a
 * proposal that joins or moves the changes keeps both with neither's lines, and a sweep site gives up nothing.
 */
export function costOf({ conflict, state, text }: Entry, answer = state): Cost | undefined {
  if (conflict.kind === "question" || conflict.kind === "site" || answer === "open") return undefined;
  if (conflict.kind === "file")
    return answer === "upstream" || answer === "patch" ? fileCost(conflict, answer) : undefined;
  if (answer === "edited") return lineCost(conflict, splitLines(text ?? ""));
  if (answer === "upstream") return lineCost(conflict, conflict.upstream);
  if (answer === "both" || answer === "both-patch-first") return { lost: 0, undone: 0 };
  const { proposal } = conflict;
  // A rejected hunk's patch side is its proposal, where it has one.
  if (answer === "patch")
    return conflict.kind === "misfit" && proposal ? undefined : { ...lineCost(conflict, conflict.patch), lost: 0 };
  const isUpstreamAlone = proposal?.method === "deleted" && !proposal.relocations;
  return isUpstreamAlone ? lineCost(conflict, proposal.lines) : undefined;
}

function lineCost({ base, upstream, patch, replacement = patch }: LineRegion, result: Bytes[]): Cost {
  return { lost: missingFrom(result, base, replacement), undone: missingFrom(result, base, upstream) };
}

function fileCost({ versions, upstream, patch }: FileConflict, side: "upstream" | "patch"): Cost {
  const lines = (version?: FileVersion): LineList => linesOf(isText(version) ? version : undefined);
  const missing = (result: FileVersion | undefined, change: FileVersion | undefined): number =>
    [result, versions.base, change].every((version) => !version || isText(version))
      ? missingFrom(lines(result), lines(versions.base), lines(change))
      : 0;
  // Besides the conflicted file, upstream's choice writes the files that the patch's choice would delete.
  const present = upstream.writes.filter(({ version }) => version);
  const own = versions.upstream ? present[0] : present.find(({ version }) => sameVersion(version, versions.patch));
  if (side === "upstream") {
    const lost = missing(own?.version, versions.patch);
    return { lost, undone: 0, overruled: lost === 0 ? "patch" : undefined };
  }
  const undone = present
    .filter((write) => write !== own)
    .reduce(
      (sum, { version }) => sum + lines(version).length,
      missing(patch.writes.findLast(({ version }) => version)?.version, versions.upstream),
    );
  return { lost: 0, undone, overruled: undone === 0 ? "upstream" : undefined };
}

/** The lines that one side added and the result lacks, and those that it removed and the result has. */
function missingFrom(result: LineList, base: LineList, side: LineList): number {
  const change = diffLines(base, side);
  const [removed, added] = [change.map(({ a }) => a), change.map(({ b }) => b)];
  const goneFrom = (lines: LineList): Range[] => diffLines(lines, result).map(({ a }) => a);
  return overlap(added, goneFrom(side)) + overlap(removed, removed) - overlap(removed, goneFrom(base));
}

/** How many lines two sorted lists of ranges share. */
function overlap(first: readonly Range[], second: readonly Range[]): number {
  let [shared, i, j] = [0, 0, 0];
  for (let [a, b] = [first[0], second[0]]; a && b; [a, b] = [first[i], second[j]]) {
    shared += Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));
    if (a.end < b.end) i++;
    else j++;
  }
  return shared;
}
