import { type Bytes, LONGEST_NEEDLE, withoutSpace } from "../base/bytes.js";
import type { Lines } from "../base/lines.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion } from "../base/version.js";
import type { Region } from "../merge/model.js";
import { livesOn } from "../merge/places.js";
import { within } from "../merge/ranges.js";
import { mergeLines, sameLines } from "../merge/three-way.js";
import { hasWord, longestWord, tally, wordsOf } from "../merge/tokens.js";
import { newWords } from "../merge/windows.js";
import { diffLines } from "../patch/diff.js";
import { addedLines, type LineEdits, lineEdits, removedLines } from "./changes.js";
import { changedText } from "./patch-id.js";

const CONTEXT = 3;

/** Asks of versions of one file whether they have a change in them. Each test is a merge, so a look-alike place never counts. */
export class ChangeProbe {
  private readonly lines: LineEdits | undefined;
  /** The longest added word. A version without it cannot contain the change, which saves nearly every merge. */
  private readonly needle: Bytes;
  /** The start of the longest added line, which tells more where white space counts. */
  private readonly exactNeedle: Bytes;

  constructor(readonly change: FileChange) {
    this.lines = change.before && change.after ? lineEdits(change) : undefined;
    const added = this.lines ? addedLines(this.lines) : [];
    this.needle = longestWord(added.join(""));
    this.exactNeedle = added.reduce((a, b) => (b.length > a.length ? b : a), "").slice(0, LONGEST_NEEDLE);
  }

  /** Whether the version has every hunk's result, with its context where upstream edited beside it. */
  isInContextIn(version: FileVersion | undefined): boolean {
    return this.contains(version, hasResult);
  }

  /** Whether the version has every changed line at its place, whatever upstream did to the lines around. */
  isContainedIn(version: FileVersion | undefined): boolean {
    return this.contains(version, (region, patched, found) => hasEdits(region) || hasResult(region, patched, found));
  }

  /** Whether a commit removes and adds the same lines at the same place: byte for byte, or only apart from white space. */
  likenessTo(before: FileVersion | undefined, after: FileVersion | undefined): "same" | "respaced" | undefined {
    const { lines, change } = this;
    if (!lines) return sameVersion(before, change.before) && sameVersion(after, change.after) ? "same" : undefined;
    const made = this.mayContain(after) ? lineEdits({ before, after }) : undefined;
    if (!made) return undefined;
    const [wanted, found] = [changedText(lines), changedText(made)];
    const [removed, added] = wanted.map(withoutSpace);
    // Without its white space such a change is empty, and would match any other of its kind.
    if (removed === added) return this.isInContextIn(after) && !this.isInContextIn(before) ? "same" : undefined;
    if (!sameLines(wanted.map(withoutSpace), found.map(withoutSpace))) return undefined;
    const bare = (text: Lines): Bytes[] => text.slice().map(withoutSpace);
    const isSamePlace = mergeLines(bare(lines.a), bare(made.b), bare(lines.b)).every(
      (region) => region.kind !== "patch" || [...region.base, ...region.patch].join("") === "",
    );
    if (!isSamePlace) return undefined;
    return sameLines(wanted, found) ? "same" : "respaced";
  }

  /** How much of the change is missing from a version in which its own lines are as they were before. */
  undoneIn(version: FileVersion | undefined): "all" | "part" | "none" {
    const { lines, change } = this;
    if (!lines || lines.edits.length === 0) return sameVersion(version, change.before) ? "all" : "none";
    const { undone, edited } = this.compare(version);
    return undone.length === 0 ? "none" : undone.length === edited.length ? "all" : "part";
  }

  /** The regions that the change edits in a version, and those of them that are as they were before it. */
  private compare(version: FileVersion | undefined): Record<"regions" | "edited" | "undone", Region[]> {
    const { lines } = this;
    if (!lines || !isText(version)) return { regions: [], edited: [], undone: [] };
    const found = linesOf(version);
    const regions = mergeLines(lines.a, found, lines.b);
    const newUpstream = new Set(
      regions.flatMap(({ kind, upstream }) => (kind === "same" || kind === "patch" ? [] : upstream)).map(withoutSpace),
    );
    const edited = regions.filter((region) => region.kind !== "same" && region.kind !== "upstream");
    const undone = edited.filter((region) => {
      if (region.kind === "conflict") return isBackBesideOtherEdits(region) || hasOldWordsBack(region);
      const added = region.patch.map(withoutSpace).filter(Boolean);
      const hasSubstance = added.length > 0 || withoutSpace(region.base.join("")) !== "";
      const hasMoved = added.length > 0 && added.every((line) => newUpstream.has(line));
      return region.kind === "patch" && hasSubstance && !hasMoved;
    });
    return { regions, edited, undone };
  }

  /** Whether a version has the old form of some edit again, with no trace of the new one. */
  isPartlyLostIn(version: FileVersion | undefined): boolean {
    const { regions, undone, edited } = this.compare(version);
    // An insertion may have gone elsewhere in the file, and been reworded on the way.
    const isRewritten = ({ base, patch }: Region): boolean => {
      const added = base.length === 0 ? patch.filter(hasWord) : [];
      return 2 * added.filter((line) => livesOn([line], { regions, others: [] })).length > added.length;
    };
    const isLost = undone.some((region) => region.kind === "patch" && !isRewritten(region));
    return (
      isLost ||
      edited.some((region) => region.kind === "conflict" && hasOnlyOldWords(region)) ||
      this.undoneIn(version) === "all"
    );
  }

  /** Whether a commit takes some of the change out of the file, and does nothing else to it. */
  isOnlyUndoneBy(before: FileVersion | undefined, after: FileVersion | undefined): boolean {
    const { lines, change } = this;
    if (!lines || lines.edits.length === 0)
      return sameVersion(before, change.after) && sameVersion(after, change.before);
    const made = lineEdits({ before, after });
    const isAmong = (some: Bytes[], all: Bytes[]): boolean => {
      const known = new Set(all);
      return some.every((line) => known.has(line) || withoutSpace(line) === "");
    };
    const isReverse =
      made && isAmong(removedLines(made), addedLines(lines)) && isAmong(addedLines(made), removedLines(lines));
    return isReverse === true && this.undoneIn(after) !== "none";
  }

  private contains(version: FileVersion | undefined, isInConflict: typeof hasResult): boolean {
    const { lines } = this;
    if (!lines) return sameVersion(version, this.change.after);
    if (!this.mayContain(version) || !version.data.includes(this.exactNeedle)) return false;
    const found = linesOf(version);
    return mergeLines(lines.a, found, lines.b).every(
      (region) => region.kind !== "patch" && (region.kind !== "conflict" || isInConflict(region, lines.b, found)),
    );
  }

  private mayContain(version: FileVersion | undefined): version is FileVersion {
    const { before, after } = this.change;
    const hasMode = before?.mode === after?.mode || version?.mode === after?.mode;
    return isText(version) && hasMode && version.data.includes(this.needle);
  }
}

/** Whether the patch's side of a conflict, with its context, stands at the conflict's place upstream. */
function hasResult({ start, patch, upstream }: Region, patched: Lines, found: Lines): boolean {
  const around = (text: Lines, from: number, length: number, margin: number): Bytes =>
    `\n${text.text(Math.max(0, from - margin), from + length + margin)}`;
  const isAtEdge = start.patch === 0 || start.patch + patch.length === patched.length;
  // At an end of the file there is no context on one side to show that removed lines are gone.
  if (isAtEdge) return false;
  return around(found, start.upstream, upstream.length, 2 * CONTEXT).includes(
    around(patched, start.patch, patch.length, CONTEXT),
  );
}

/** Whether upstream's side of a conflict has each run of lines that the patch adds, in order, and none that it removes. */
function hasEdits({ base, upstream, patch }: Region): boolean {
  const [inBase, inUpstream, inPatch] = [tally(base), tally(upstream), tally(patch)];
  const surplus = (line: Bytes): number => (inUpstream.get(line) ?? 0) - (inPatch.get(line) ?? 0);
  const text = `\n${upstream.join("")}`;
  let from = 0;
  return diffLines(base, patch).every(({ a, b }) => {
    const [removed, added] = [within(base, a), within(patch, b)];
    if (removed.some((line) => hasWord(line) && surplus(line) > 0)) return false;
    // A line that upstream rewrote is gone too, but it is not deleted.
    if (added.length === 0) return upstream.length <= patch.length;
    // A copy of a line that was there before does not show that another was added.
    if (added.some((line) => inBase.has(line) && hasWord(line) && surplus(line) < 0)) return false;
    const run = added.join("");
    const at = text.indexOf(`\n${run}`, from);
    from = at + run.length;
    return at >= 0;
  });
}

/** Upstream's lines have all the words that the change removes and none that it adds: it was backed out and edited at once. */
function hasOldWordsBack({ base, upstream, patch }: Region): boolean {
  const found = new Set(wordsOf(upstream.join("")));
  const [removed, added] = [newWords(patch, base), newWords(base, patch)];
  return removed.length > 0 && removed.every((word) => found.has(word)) && !added.some((word) => found.has(word));
}

/** Upstream has the lines that the change removes and none that it adds, so the conflict comes only from their neighbours. */
function isBackBesideOtherEdits(region: Region): boolean {
  const bare = (lines: Bytes[]): Set<Bytes> => new Set(lines.map(withoutSpace).filter(Boolean));
  const [base, upstream, patch] = [bare(region.base), bare(region.upstream), bare(region.patch)];
  const removed = [...base].filter((line) => !patch.has(line));
  const added = [...patch].filter((line) => !base.has(line));
  // An insertion removes nothing, so it is told from a rewritten one by there being no room for it.
  const isBack =
    removed.length > 0 ? removed.every((line) => upstream.has(line)) : added.length > 0 && upstream.size === base.size;
  return isBack && !added.some((line) => upstream.has(line));
}

/** Upstream's lines keep most words of the old ones and have none that the change adds, so they are no rewrite of it. */
function hasOnlyOldWords({ base, upstream, patch }: Region): boolean {
  const found = new Set(wordsOf(upstream.join("")));
  const [old, added] = [wordsOf(base.join("")), newWords(base, patch)];
  const removed = newWords(patch, base);
  if (added.length + removed.length === 0 || added.some((word) => found.has(word))) return false;
  if (removed.length > 0) return removed.every((word) => found.has(word));
  return 2 * old.filter((word) => found.has(word)).length >= old.length;
}
