import { type Bytes, LONGEST_NEEDLE, withoutSpace } from "../base/bytes.js";
import { getOrCreate, once } from "../base/collections.js";
import type { Lines } from "../base/lines.js";
import { type FileChange, type FileVersion, isText, linesOf, sameVersion } from "../base/version.js";
import { doesMore } from "../merge/does-more.js";
import type { Region } from "../merge/model.js";
import { livesOn } from "../merge/places.js";
import { within } from "../merge/ranges.js";
import { mergeLines, sameLines } from "../merge/three-way.js";
import { hasWord, lineKeys, longestWord, tally, wordsOf } from "../merge/tokens.js";
import { newWords } from "../merge/windows.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";
import { addedLines, type LineEdits, lineEdits, removedLines } from "./changes.js";
import { changedText } from "./patch-id.js";
import type { Outline } from "./timeline.js";

const CONTEXT = 3;
/** How far from a change's lines a test of it looks. */
const REACH = 2 * CONTEXT;

/** A version has all of a change, has its lines as they were before it, or has something else. */
export type Presence = "in" | "out" | "altered";

/** A change, merged onto one version. */
interface Comparison {
  regions: Region[];
  /** The regions that the change edits. */
  edited: Region[];
  /** Whether one of those is as it was before the change. */
  isUndone(region: Region): boolean;
}

/** Asks of versions of one file whether they have a change in them. Each test is a merge, so a look-alike place never counts. */
export class ChangeProbe {
  private readonly lines: LineEdits | undefined;
  /** The longest added word. A version without it cannot contain the change, which saves nearly every merge. */
  private readonly needle: Bytes;
  /** The start of the longest added line, which tells more where white space counts. */
  private readonly exactNeedle: Bytes;
  private readonly changed = once(() => (this.lines ? changedText(this.lines) : []));
  private last?: { version: FileVersion; comparison: Comparison };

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

  presenceIn(version: FileVersion | undefined): Presence {
    return this.isContainedIn(version) ? "in" : this.isOutOf(version) ? "out" : "altered";
  }

  /** The lines of a version on which the change's presence depends: around its edits, and where its new lines have moved. */
  placesIn(version: FileVersion | undefined): Range[] {
    const { lines } = this;
    if (!lines || lines.edits.length === 0 || !isText(version)) return [{ start: 0, end: Number.POSITIVE_INFINITY }];
    const { regions, edited } = this.compare(version);
    const missing = new Set(
      edited.flatMap(({ kind, patch }) => (kind === "patch" ? patch.filter(hasWord) : [])).map(withoutSpace),
    );
    const copies = regions.filter(
      (region) =>
        missing.size > 0 &&
        region.kind === "upstream" &&
        region.upstream.some((line) => missing.has(withoutSpace(line))),
    );
    return [...edited, ...copies].map(({ start, upstream }) => ({
      start: start.upstream - REACH,
      end: start.upstream + upstream.length + REACH,
    }));
  }

  /** Whether a commit removes and adds the same lines at the same place: byte for byte, or only apart from white space. */
  likenessTo(before: FileVersion | undefined, after: FileVersion | undefined): "same" | "respaced" | undefined {
    const { lines, change } = this;
    if (!lines) return sameVersion(before, change.before) && sameVersion(after, change.after) ? "same" : undefined;
    const made = this.mayContain(after) ? lineEdits({ before, after }) : undefined;
    if (!made) return undefined;
    const [wanted, found] = [this.changed(), changedText(made)];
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
    const { edited, isUndone } = this.compare(version);
    return !edited.some(isUndone) ? "none" : edited.every(isUndone) ? "all" : "part";
  }

  /** Whether `undoneIn` is `all`. One edit that stands is enough to tell. */
  isOutOf(version: FileVersion | undefined): boolean {
    if (!this.lines || this.lines.edits.length === 0) return sameVersion(version, this.change.before);
    const { edited, isUndone } = this.compare(version);
    return edited.length > 0 && edited.every(({ kind }) => kind !== "both") && edited.every(isUndone);
  }

  /** Where a version has lines that the change brought into the file. While one of them stays, the change is not out. */
  ownLinesIn(version: FileVersion | undefined): number[] {
    return this.compare(version).edited.flatMap(({ kind, base, upstream, start }) => {
      const old = new Set(base);
      return kind === "both"
        ? upstream.flatMap((line, n) => (hasWord(line) && !old.has(line) ? start.upstream + n : []))
        : [];
    });
  }

  /** The old lines of each edit that a commit makes only in part, or leaves alone wherever the code has gone. */
  editsLeftAlone(before: FileVersion | undefined, after: FileVersion | undefined): Range[] {
    const { lines } = this;
    const made = lineEdits({ before, after });
    if (!lines || !made) return [];
    const keysOf = (edited: LineEdits): Bytes[] => lineKeys([...removedLines(edited), ...addedLines(edited)]);
    const changed = new Set(keysOf(made));
    const textOf = ({ start, upstream }: Region): Bytes => `${start.base} ${upstream.join("")}`;
    const earlier = new Set(this.compare(before).edited.map(textOf));
    const { edited, regions } = this.compare(after);
    const elsewhere = regions.filter(({ kind }) => kind === "upstream");
    const rangeOf = ({ start, base }: Region): Range => ({ start: start.base, end: start.base + base.length });
    const isLeftAlone = (region: Region): boolean => {
      const { start, end } = rangeOf(region);
      const edits = lines.edits.filter(({ a }) => start <= a.start && a.end <= end);
      return earlier.has(textOf(region)) && !keysOf({ ...lines, edits }).some((key) => changed.has(key));
    };
    return edited.filter((region) => isLeftAlone(region) || doesMore(region, elsewhere)).map(rangeOf);
  }

  /** Several questions about one version share its merge. Only the last is kept, since it holds the whole file. */
  private compare(version: FileVersion | undefined): Comparison {
    const { lines } = this;
    if (!lines || !isText(version)) return { regions: [], edited: [], isUndone: () => false };
    if (this.last?.version !== version)
      this.last = { version, comparison: comparisonOf(mergeLines(lines.a, linesOf(version), lines.b)) };
    return this.last.comparison;
  }

  /** Whether a version has the old form of some edit again, with no trace of the new one. */
  isPartlyLostIn(version: FileVersion | undefined): boolean {
    return this.isOutOf(version) || this.lostEdits(version).length > 0;
  }

  /** Whether `other` has lost each edit that `version` has lost. To edit its lines, or those beside them, is not enough. */
  isLostAlsoIn(version: FileVersion | undefined, other: FileVersion | undefined): boolean {
    if (!this.lines || this.lines.edits.length === 0) return this.isOutOf(other);
    if (!isText(other)) return true;
    const alsoLost = this.lostEdits(other);
    const meets = (a: Region, b: Region): boolean =>
      a.start.base <= b.start.base + b.base.length && b.start.base <= a.start.base + a.base.length;
    return this.lostEdits(version).every((lost) => alsoLost.some((region) => meets(region, lost)));
  }

  private lostEdits(version: FileVersion | undefined): Region[] {
    const { regions, isUndone, edited } = this.compare(version);
    // An insertion may have gone elsewhere in the file, and been reworded on the way.
    const isRewritten = ({ base, patch }: Region): boolean => {
      const added = base.length === 0 ? patch.filter(hasWord) : [];
      return 2 * added.filter((line) => livesOn([line], { regions, others: [] })).length > added.length;
    };
    if (this.isOutOf(version)) return edited;
    return edited.filter((region) =>
      region.kind === "conflict"
        ? hasOnlyOldWords(region)
        : region.kind === "patch" && isUndone(region) && !isRewritten(region),
    );
  }

  /** False if a commit's outline is enough to show that `isOnlyUndoneBy` is. */
  mayBeOnlyUndoneBy(outline: Outline | undefined): boolean {
    if (!outline || !this.lines) return true;
    const [removed = "", added = ""] = this.changed();
    return added.includes(outline.removed) && removed.includes(outline.added);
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
    return this.compare(version).edited.every(
      (region) => region.kind !== "patch" && (region.kind !== "conflict" || isInConflict(region, lines.b, found)),
    );
  }

  private mayContain(version: FileVersion | undefined): version is FileVersion {
    const { before, after } = this.change;
    const hasMode = before?.mode === after?.mode || version?.mode === after?.mode;
    return isText(version) && hasMode && version.data.includes(this.needle);
  }
}

function comparisonOf(regions: Region[]): Comparison {
  const newUpstream = once(
    () =>
      new Set(
        regions
          .filter(({ kind }) => kind !== "same" && kind !== "patch")
          .flatMap(({ upstream }) => upstream.map(withoutSpace)),
      ),
  );
  const isUndone = (region: Region): boolean => {
    if (region.kind === "conflict") return isBackBesideOtherEdits(region) || hasOldWordsBack(region);
    if (region.kind !== "patch") return false;
    const added = region.patch.map(withoutSpace).filter(Boolean);
    if (added.length === 0) return withoutSpace(region.base.join("")) !== "";
    return !added.every((line) => newUpstream().has(line));
  };
  const answers = new Map<Region, boolean>();
  return {
    regions,
    edited: regions.filter(({ kind }) => kind !== "same" && kind !== "upstream"),
    isUndone: (region) => getOrCreate(answers, region, () => isUndone(region)),
  };
}

/** Whether the patch's side of a conflict, with its context, stands at the conflict's place upstream. */
function hasResult({ start, patch, upstream }: Region, patched: Lines, found: Lines): boolean {
  const around = (text: Lines, from: number, length: number, margin: number): Bytes =>
    `\n${text.text(Math.max(0, from - margin), from + length + margin)}`;
  const isAtEdge = start.patch === 0 || start.patch + patch.length === patched.length;
  // At an end of the file there is no context on one side to show that removed lines are gone.
  if (isAtEdge) return false;
  return around(found, start.upstream, upstream.length, REACH).includes(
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
  const removed = base.length > 0 ? newWords(patch, base) : [];
  const text = removed.length > 0 ? upstream.join("") : "";
  if (removed.length === 0 || !removed.every((word) => text.includes(word))) return false;
  const found = new Set(wordsOf(text));
  return removed.every((word) => found.has(word)) && !newWords(base, patch).some((word) => found.has(word));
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
