import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { printable } from "../base/text.js";
import { blobId, type FileVersion, linesOf, type Mode, sameVersion, versionId } from "../base/version.js";
import { applyDelta } from "./binary.js";
import { leaves, sideText } from "./hunk-body.js";
import { imageOf, withCrlf } from "./image.js";
import { indentationMatters } from "./indentation.js";
import { lookAlikes, type Rival } from "./look-alikes.js";
import type { ApplyOptions, Edit, Guess, Placement, Rejection, Section } from "./model.js";
import { Nearest } from "./nearest.js";
import { coreOf, isUnambiguous, type Placed, Placer } from "./place.js";
import { collapseSpace, placeIgnoringSpace } from "./whitespace.js";
import { contentOf } from "./write.js";

/** What one section makes of one file. */
export interface Effect {
  /** Null for no file. Missing when the section is rejected as a whole. */
  after?: FileVersion | null;
  placements: Placement[];
  /** In order, for a file that was changed by hunks. */
  edits?: Edit[];
  /** `git apply` and GNU `patch` both take the section with exact context. */
  portable: boolean;
  /** Those tools are sure to choose the same places. A function, because finding out costs a search. */
  unambiguous: () => boolean;
}

const KINDS: Record<Mode, string> = { 100644: "file", 100755: "file", 120000: "symlink", 160000: "submodule" };

/** Applies a section to `before`, which is missing only when the section creates the file. */
export function applySection(
  section: Section,
  path: Bytes,
  before: FileVersion | undefined,
  options: ApplyOptions,
): Effect {
  const hasContent = section.hunks.length > 0 || section.binary !== undefined;
  const expected = section.oldMode ?? (section.kind === "plain" && hasContent ? "100644" : before?.mode);
  if (before && expected && KINDS[expected] !== KINDS[before.mode]) {
    const reason = `The patch expects a ${KINDS[expected]}, but this is a ${KINDS[before.mode]}.`;
    return rejectSection(section, path, "whole-file", reason, before);
  }
  if (before && section.newPath === undefined) {
    if (isDeletedVersion(section, before)) return wholeFile(section, path, null);
    const loosely = (more: Partial<Placement>): Effect => {
      const effect = wholeFile(section, path, null);
      return { ...effect, placements: effect.placements.map((each) => ({ ...each, ignoresSpace: true, ...more })) };
    };
    if (options.whitespace === "ignore" && isSameApartFrom(collapseSpace, section, before)) return loosely({});
    // The file goes either way, and holds no line that the patch does not know.
    if (options.deletesAnyLineEnds && isSameApartFrom((text) => text.replaceAll("\r\n", "\n"), section, before))
      return loosely({ hasOtherLineEnds: true });
    return rejectSection(section, path, "whole-file", "The file differs from the one that the patch deletes.", before);
  }
  if (before && !hasContent)
    return wholeFile(section, path, { mode: section.newMode ?? before.mode, data: before.data });
  if (before && !section.binary && KINDS[before.mode] === "file") return keptHunks(section, path, before, options);

  const after = wantedVersion(section, before, options.likely?.(path));
  if (after && (!before || isOldVersion(section, before))) return wholeFile(section, path, after);
  const noun = section.binary ? "binary file" : KINDS[before?.mode ?? section.newMode ?? "100644"];
  let reason = `The ${noun} differs from the one that the patch was made for.`;
  if (before && (sameVersion(before, after) || (section.binary && hasId(before, section.newId) === true))) {
    reason = "The patch's result is already there.";
  } else if (!before || isOldVersion(section, before)) reason = `The patch's data for this ${noun} is damaged.`;
  return rejectSection(section, path, "whole-file", reason, before);
}

const lastExact = new WeakMap<Section, { path: Bytes; before: FileVersion; effect: Effect }>();

/**
 * One command applies a patch several times: at the base, to see if its file is still right, and to check the result.
 * Hunks that all fit exactly and beyond doubt do so under any options. Their result is the same object each time, so
 * the next patch finds its own file too, and the queues of a merge share their files.
 */
function keptHunks(section: Section, path: Bytes, before: FileVersion, options: ApplyOptions): Effect {
  if (options.whitespace === "ignore") return applyHunks(section, path, before, options);
  const last = lastExact.get(section);
  if (last?.path === path && sameVersion(last.before, before)) return last.effect;
  const effect = applyHunks(section, path, before, options);
  const isExact = effect.placements.every(({ fuzz, guess, rejection }) => fuzz === 0 && !guess && !rejection);
  if (isExact) lastExact.set(section, { path, before, effect });
  return effect;
}

function applyHunks(
  section: Section,
  path: Bytes,
  before: FileVersion,
  { fuzz = 0, whitespace, refuses }: ApplyOptions,
): Effect {
  const lines = linesOf(before);
  const placer = new Placer(lines);
  const exact = placer.placeAll(section, fuzz);
  const loose = whitespace === "ignore" ? placeIgnoringSpace(section, lines, fuzz, exact) : undefined;
  const results = loose?.results ?? exact;
  const found = results.filter((result) => result.kind === "placed");
  const rivals = loose?.rivals ?? lookAlikes(placer.search, found);
  // The index line can prove that the stated lines are those of this very file.
  const isUnmoved = found.every(({ start, hunk }) => start === hunk.oldStart);
  if (rivals.size > 0 && isUnmoved && hasId(before, section.oldId)) rivals.clear();
  const guesses = new Map(found.map((place) => [place, guessFor(path, before, place, rivals.get(place))]));
  const isRefused = (guess: Guess | undefined): guess is Guess =>
    guess !== undefined && refuses?.(guess, path) === true;
  const places = found.filter((place) => !isRefused(guesses.get(place)));
  const ordered = places
    .map((place) => ({ place, core: coreOf(place.image, place.start) }))
    .sort((a, b) => a.core.start - b.core.start || a.core.end - b.core.end);

  const pieces: Bytes[] = [];
  const edits: Edit[] = [];
  let [done, growth] = [0, 0];
  for (const { place, core } of ordered) {
    const { after, leading, trailing } = place.image;
    const added = after.slice(leading, after.length - trailing);
    pieces.push(lines.text(done, core.start), added.join(""));
    edits.push({ a: core, b: { start: core.start + growth, end: core.start + growth + added.length } });
    growth += added.length - (core.end - core.start);
    done = core.end;
  }
  pieces.push(lines.text(done));

  let nearest: Nearest | undefined;
  const placements = results.map((result): Placement => {
    const guess = result.kind === "placed" ? guesses.get(result) : undefined;
    const common = { path, patchLine: result.hunk.line, ...(guess && { guess }) };
    if (result.kind === "placed" && !isRefused(guess))
      return { ...common, ...extentOf(result, lines.length), ...(result.ignoresSpace && { ignoresSpace: true }) };
    nearest ??= new Nearest(
      placer.search,
      edits.map((edit) => edit.a),
    );
    const failure = nearest.explain(result.kind === "placed" ? { ...result, kind: "ambiguous" } : result);
    if (guess) failure.rejection.reason = reasonOf(guess);
    return { ...common, fuzz: 0, ...failure };
  });
  return {
    after: { mode: section.newMode ?? before.mode, data: pieces.join("") },
    placements,
    edits,
    portable: places.every((place, at) => place.portable && place === ordered[at]?.place),
    unambiguous: () => isUnambiguous(placer.search, places),
  };
}

function guessFor(
  path: Bytes,
  { data }: FileVersion,
  { start, isMisaligned }: Placed,
  rival: Rival | undefined,
): Guess | undefined {
  const hasWrongDepth = isMisaligned && indentationMatters(path, data);
  if (!rival && !hasWrongDepth) return undefined;
  const name = printable(toText(path));
  if (rival && !(rival.isOnStatedLine && hasWrongDepth)) {
    const message = `this hunk fits ${name} both at line ${start + 1} and at line ${rival.start + 1}`;
    return { code: "place-guessed", message, needsBase: rival.isOnStatedLine };
  }
  const message = `this hunk is not indented as ${name} is, so the lines that it adds may land in the wrong block`;
  return { code: "whitespace-ignored", message };
}

/** A guess as the reason for a rejection. */
export function reasonOf({ message }: Guess): string {
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

function extentOf({ hunk, image, start, fuzz }: Placed, length: number): Pick<Placement, "range" | "core" | "fuzz"> {
  const core = coreOf(image, start);
  const { leading, trailing } = fuzz > 0 ? imageOf(hunk) : image;
  return {
    range: { start: Math.max(core.start - leading, 0), end: Math.min(core.end + trailing, length) },
    core,
    fuzz,
  };
}

function wholeFile(section: Section, path: Bytes, after: FileVersion | null): Effect {
  const patchLines = section.hunks.length > 0 ? section.hunks.map((hunk) => hunk.line) : [section.line];
  const placements = patchLines.map((patchLine) => ({ path, patchLine, fuzz: 0 }));
  return { after, placements, portable: true, unambiguous: () => true };
}

/** Rejects every hunk of a section. `present` is the file that stands in the way, if one does. */
export function rejectSection(
  section: Section,
  path: Bytes,
  kind: Rejection["kind"],
  reason: string,
  present: FileVersion | undefined,
  wanted = section.newPath === undefined ? null : wantedVersion(section, present),
): Effect {
  const found = present && !section.binary && section.hunks.length < 2 ? splitLines(contentOf(present)) : [];
  const placements = wholeFile(section, path, null).placements.map((placement, at) => {
    const hunk = section.hunks[at];
    const { before = [], after = [] } = hunk ? imageOf(hunk) : {};
    const rejection: Rejection = { kind, reason, expected: before, replacement: after, found };
    return { ...placement, rejection: wanted === undefined ? rejection : { ...rejection, wanted } };
  });
  return { placements, portable: false, unambiguous: () => false };
}

/** The version that a section leaves, if it spells out all of it. */
export function wantedVersion(
  section: Section,
  before: FileVersion | undefined,
  likely?: FileVersion,
): FileVersion | undefined {
  const created = section.oldPath === undefined;
  const mode = section.newMode ?? (created || !before ? (section.oldMode ?? "100644") : before.mode);
  if (section.binary) {
    const { kind, data } = section.binary;
    const result = kind === "literal" ? data : applyDelta(before?.data ?? "", data);
    const version = result === undefined ? undefined : { mode, data: result };
    return version && hasId(version, section.newId) !== false ? version : undefined;
  }
  if (!created && (KINDS[mode] === "file" || section.hunks.length !== 1)) return undefined;
  const [hunk, second] = section.hunks;
  const isLikely = likely && hunk && !second && !section.crlf && leaves(hunk, likely.data);
  const [data = "", crlf] = isLikely ? [likely.data] : resultsOf(section);
  if (mode === "160000") {
    const id = /^Subproject commit ([0-9a-f]{40}|[0-9a-f]{64})(?:-dirty)?\n?$/.exec(data)?.[1];
    return id === undefined ? undefined : { mode, data: id };
  }
  // Only the index line can still say that a new file in a patch saved with CRLF had CRLF of its own.
  return { mode, data: crlf !== undefined && section.newId && blobId(crlf).startsWith(section.newId) ? crlf : data };
}

function isOldVersion(section: Section, version: FileVersion): boolean {
  if (section.binary) return hasId(version, section.oldId) !== false;
  return sideOf(section, "before").includes(contentOf(version));
}

function isDeletedVersion(section: Section, version: FileVersion): boolean {
  if (section.hunks.length > 0) return isOldVersion(section, version);
  return hasId(version, section.oldId) ?? (section.binary !== undefined || version.data === "");
}

function isSameApartFrom(normal: (text: Bytes) => Bytes, section: Section, version: FileVersion): boolean {
  const isText = section.hunks.length > 0 && KINDS[version.mode] === "file";
  return isText && sideOf(section, "before").map(normal).includes(normal(version.data));
}

/** A refresh applies a section more than once, and the file may be as large as the patch. */
const resultsOf = memoize((section: Section) => sideOf(section, "after"));

/** One side of a whole-file section, and for a section saved with CRLF the other reading of it too. */
function sideOf(section: Section, side: "before" | "after"): Bytes[] {
  const text = section.hunks.map((hunk) => sideText(hunk, side)).join("");
  if (!section.crlf) return [text];
  return [text, section.hunks.map((hunk) => withCrlf(imageOf(hunk))[side].join("")).join("")];
}

/** Undefined when the patch gives no SHA-1 to compare with. */
function hasId(version: FileVersion, id: string | undefined): boolean | undefined {
  return id === undefined || id.length > 40 ? undefined : versionId(version).startsWith(id);
}
