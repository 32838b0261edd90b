import type { Bytes } from "../base/bytes.js";
import { diffLines } from "../patch/diff.js";
import type { Region } from "./model.js";
import { livesOn } from "./places.js";
import { size, within } from "./ranges.js";
import { hasWord, lineKeys, overlap, take, tally, tokenTexts, wordsOf } from "./tokens.js";

/**
 * Whether the patch's side of a conflict has an edit with no counterpart on upstream's side. Two forms of one change
 * differ too, but there upstream has something of its own for whatever the patch has. `elsewhere` are upstream's other edits.
 */
export function doesMore({ kind, base, upstream, patch }: Region, elsewhere: Region[]): boolean {
  if (kind !== "conflict") return false;
  const changesIn = (partsOf: (line: Bytes) => Bytes[]): Record<"byPatch" | "byUpstream", Bytes[]> => {
    const old = base.flatMap(partsOf);
    return { byPatch: changeOf(old, patch.flatMap(partsOf)), byUpstream: changeOf(old, upstream.flatMap(partsOf)) };
  };
  const lines = changesIn((line) => lineKeys([line]));
  const removed = lines.byPatch.filter((step) => step.startsWith("-"));
  if (overlap(removed, lines.byUpstream) < removed.length) return true;

  // With no word in common, upstream's commit solves the problem in its own way, and the patch is no copy of it.
  const words = changesIn(wordsOf);
  if (overlap(words.byPatch, words.byUpstream) === 0) return false;

  const [found, own] = [lineKeys(upstream), lineKeys(patch)];
  // Where upstream has moved the lines that the patch rewrites, its form of them is not here to compare with.
  const hasMoved = (line: Bytes): boolean => !hasWord(line) || livesOn([line], { regions: elsewhere, others: [] });
  if (own.length <= removed.length && base.every(hasMoved)) return false;

  const known = new Set([...lineKeys(base), ...found]);
  const hasExtraLine = diffLines(found, own).some(
    ({ a, b }) => within(own, b).filter((key) => !known.has(key)).length > size(a),
  );
  if (hasExtraLine) return true;
  const tokens = changesIn(tokenTexts);
  return tokens.byPatch.length > tokens.byUpstream.length;
}

/** The items that go and come between two lists, in any order, each after its sign. */
function changeOf(from: readonly Bytes[], to: readonly Bytes[]): Bytes[] {
  const surplus = (items: readonly Bytes[], others: Map<Bytes, number>, sign: string): Bytes[] =>
    items.flatMap((item) => (take(others, item) ? [] : sign + item));
  return [...surplus(from, tally(to), "-"), ...surplus(to, tally(from), "+")];
}
