import { type Bytes, splitLines, withoutSpace } from "../../base/bytes.js";
import { memoize } from "../../base/collections.js";
import { indentOf } from "../../patch/indentation.js";
import { ALIKE } from "../align.js";
import type { Region, Sweep } from "../model.js";
import { applySweep, sweepSites } from "../sweeps.js";
import { overlap, resemblance, wordsOf } from "../tokens.js";
import { credit, type Rule } from "./rule.js";

const MOST_COMPARISONS = 10_000;
/** A line is still the swept line if it has this share of the words that the sweep leaves alone. */
const KEPT = 0.75;

/** A replacement that the patch makes throughout the file is made in upstream's lines too. */
export const sweep: Rule = (conflict, around, next) => {
  const sweeps = around.sweeps.filter((each) => madeHere(each, conflict) && thoroughIn(around.regions)(each));
  if (sweeps.length === 0 || sweeps.some((each) => replacedOtherwise(each, conflict))) return next(conflict);
  const swept = (lines: Bytes[]): Bytes[] =>
    splitLines(sweeps.reduce((data, each) => applySweep(each, data), lines.join("")));
  const base = swept(conflict.base);
  const upstream = swept(conflict.upstream);
  if (withoutSpace(base.join("")) === withoutSpace(conflict.patch.join("")) && sameIndent(base, conflict.patch)) {
    return { method: "sweep", lines: upstream };
  }
  return credit("sweep", next({ ...conflict, base, upstream })) ?? next(conflict);
};

/** Whether the patch's side is nothing but its sweeps, made in the base. */
export function isOnlySwept({ base, patch }: Region, sweeps: readonly Sweep[]): boolean {
  const swept = sweeps.reduce((data, each) => applySweep(each, data), base.join(""));
  return swept !== base.join("") && withoutSpace(swept) === withoutSpace(patch.join(""));
}

function madeHere(sweep: Sweep, { base, patch }: Region): boolean {
  const before = base.join("");
  const after = patch.join("");
  if (sweepSites(sweep, before).length === 0 || sweepSites(sweep, after).length > 0) return false;
  return withoutSpace(after).includes(withoutSpace(sweep.to));
}

/** A patch that left some occurrences in the file chose among them, and its choice cannot be guessed. */
const thoroughIn = memoize((regions: Region[]) => {
  const patched = regions.map((region) => region.patch.join("")).join("");
  return memoize((sweep: Sweep) => sweepSites(sweep, patched).length === 0);
});

/** Upstream kept a swept line but put something of its own where the patch puts `to`. */
function replacedOtherwise(sweep: Sweep, { base, upstream }: Region): boolean {
  const sites = sweepSites(sweep, base.join(""));
  const remaining = new Set(sweepSites(sweep, upstream.join("")));
  if (remaining.size >= sites.length) return false;
  const old = new Set(base);
  const to = withoutSpace(sweep.to);
  const others = upstream
    .filter((line, index) => !remaining.has(index) && !old.has(line) && !(to && withoutSpace(line).includes(to)))
    .map(wordsOf);
  if (sites.length * others.length > MOST_COMPARISONS) return true;
  const sweptLines = sites.map((site) => wordsOf(base[site] as Bytes));
  const replaced = new Set(wordsOf(sweep.from));
  return sweptLines.some((line) => {
    const rest = line.filter((word) => !replaced.has(word));
    return others.some((other) => resemblance(line, other) >= ALIKE && overlap(rest, other) >= KEPT * rest.length);
  });
}

/** A longer name makes a formatter wrap a statement anew, but never moves its start. */
function sameIndent(a: Bytes[], b: Bytes[]): boolean {
  return indentOf(a[0] ?? "") === indentOf(b[0] ?? "");
}
