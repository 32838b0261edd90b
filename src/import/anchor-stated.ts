import { trimSpaceEnd } from "../patch/mail.js";
import { type Fragment, image, keyOf, type Line, type Stated } from "./fragment.js";
import { type FileLines, MAX_OCCURRENCES, NO_PLACE, type Place, type PlaceResult, SEVERAL_PLACES } from "./place.js";

interface StatedHints {
  /** A blob id shows that this is the very file that the page was made from, so its line numbers hold. */
  sameFile: boolean;
  collapsed: boolean;
}

interface Match extends Place {
  /** How far this is from the line that the header states. */
  offset: number;
}

/** Places hunks that have headers. All of a hunk's context must be there. */
export function anchorStated(fragments: Fragment[], file: FileLines, hints: StatedHints): PlaceResult[] {
  const found = fragments.map((fragment) => matches(fragment, file, hints));
  const certain = found.map((places) => (places.length === 1 ? places[0]?.offset : undefined));
  const above = runPausable(certain);
  const below = runPausable(certain.toReversed()).reverse();
  return fragments.map((fragment, index) => {
    if (fragment.damage) return { fragment, reason: fragment.damage };
    const places = found[index] ?? [];
    if (places.length === 0) return { fragment, reason: NO_PLACE };
    // Among look-alikes, a line number counts only if the hunks on both sides have moved just as far.
    const offsets = [above[index] ?? below[index] ?? 0, below[index] ?? above[index] ?? 0];
    const [place, rival] = places.filter((match) => offsets.every((offset) => offset === match.offset));
    return place && !rival ? { fragment, place } : { fragment, reason: SEVERAL_PLACES };
  });
}

/** Each gap is filled with the last value before it. */
function runPausable(values: (number | undefined)[]): (number | undefined)[] {
  let last: number | undefined;
  return values.map((value) => {
    last = value ?? last;
    return last;
  });
}

function matches(fragment: Fragment, file: FileLines, hints: StatedHints): Match[] {
  const { frame, lines } = fragment;
  if (frame.kind !== "stated" || fragment.damage) return [];
  const [oldLines, newLines] = [image(lines, "old"), image(lines, "new")];
  const match = (start: number, there: boolean): Match => {
    const at = (there ? newLines : oldLines).map((_, index) => start + index);
    const offset = start - (there ? frame.newStart : frame.oldStart);
    return { path: file.path, there, at, start, end: start + at.length, offset };
  };
  const oldKeys = oldLines.map((line) => keyOf(line.text));
  const stated = frame.oldStart <= file.lines.length && holds(file, frame.oldStart, oldKeys);
  if (stated && (hints.sameFile || file.lines.length === 0)) return [match(frame.oldStart, false)];

  const all = [
    ...starts(oldLines, fragment, frame.oldStart, file).map((start) => match(start, false)),
    ...starts(newLines, fragment, frame.newStart, file).map((start) => match(start, true)),
  ];
  const exact = hints.collapsed ? [] : all.filter((place) => sameText(file, place, place.there ? newLines : oldLines));
  const best = exact.length > 0 ? exact : all;
  // A change of white space alone matches before and after. Applying it again does no harm.
  const onlySpace = oldLines.length === newLines.length && newLines.every((line, i) => keyOf(line.text) === oldKeys[i]);
  return onlySpace && best.some((place) => !place.there) ? best.filter((place) => !place.there) : best;
}

function starts(wanted: Line[], fragment: Fragment, stated: number, file: FileLines): number[] {
  if (wanted.length === 0) return [];
  const keys = wanted.map((line) => keyOf(line.text));
  const lastStart = file.lines.length - keys.length;
  const edge = fileEdge(fragment.lines, fragment.frame as Stated);
  if (edge) {
    const start = edge === "end" ? lastStart : 0;
    return holds(file, start, keys) && (edge !== "both" || lastStart === 0) ? [start] : [];
  }
  const rarest = file.rarest(keys);
  const seen = file.find(keys[rarest] ?? "");
  if (seen.length <= MAX_OCCURRENCES) return seen.map((line) => line - rarest).filter((at) => holds(file, at, keys));
  // Too many to try. The stated line is listed twice, so that it is not mistaken for the only place.
  return holds(file, stated, keys) ? [stated, stated] : [];
}

/** As in git, a hunk with context on one side only lies at an edge of the file. */
function fileEdge(lines: Line[], frame: Stated): "start" | "end" | "both" | undefined {
  const leading = lines[0]?.sign === " ";
  const trailing = lines.at(-1)?.sign === " " || frame.trimmed;
  if (leading) return trailing ? undefined : "end";
  if (frame.oldStart > 0) return undefined;
  if (trailing) return "start";
  return lines.some((line) => line.sign === " ") ? "both" : undefined;
}

function holds(file: FileLines, start: number, keys: string[]): boolean {
  return start >= 0 && keys.every((key, index) => file.keys[start + index] === key);
}

function sameText(file: FileLines, place: Place, wanted: Line[]): boolean {
  return wanted.every((line, index) => trimSpaceEnd(line.text) === trimSpaceEnd(file.lines[place.start + index] ?? ""));
}
