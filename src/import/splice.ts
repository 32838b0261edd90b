import type { Bytes } from "../base/bytes.js";
import { type Fragment, image, keyOf, type Line } from "./fragment.js";
import { Indenter, type Sample } from "./indent.js";
import type { FileLines, Place, PlaceResult } from "./place.js";

interface Spliced {
  data: Bytes;
  inferred: boolean;
  /** The placements, with fragments that want the same lines turned into leftovers. */
  placements: PlaceResult[];
}

/** Lines `removed` go, and `added` follow the last of them, or stand before line `start` if there are none. */
interface Edit {
  fragment: Fragment;
  start: number;
  end: number;
  removed: number[];
  added: Line[];
  /** Whether the page's line endings are the file's wherever the two can be compared. */
  endingsAgree: boolean;
}

/** Applies the placed changes. Every line that stays is the file's own; only added lines come from the page. */
export function splice(file: FileLines, placements: PlaceResult[], collapsed: boolean): Spliced {
  const placed = placements.flatMap(({ fragment, place }) => (place && !place.there ? [{ fragment, place }] : []));
  const edits = placed
    .flatMap(({ fragment, place }) => editsOf(fragment, place, file))
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const clashing = clashes(edits);
  const samples = placed.flatMap(({ fragment, place }) => samplesOf(fragment, place, file));
  const indenter = new Indenter(file.lines, samples, collapsed);

  const output: Bytes[] = [];
  let next = 0;
  const copyUpTo = (line: number): void => {
    while (next < line) output.push(file.lines[next++] ?? "");
  };
  for (const edit of edits.filter(({ fragment }) => !clashing.has(fragment))) {
    for (const line of edit.removed) {
      copyUpTo(line);
      next++;
    }
    copyUpTo(edit.end);
    const usual = usualEnding(file, edit.start);
    if (edit.added.length > 0 && output.at(-1)?.endsWith("\n") === false) output[output.length - 1] += usual;
    const replaced = edit.removed.map((line) => file.lines[line] ?? "");
    const texts = indenter.restore(edit.added, replaced, output, edit.end);
    for (const [index, text] of texts.entries()) output.push(text + endingOf(edit, index, file, usual));
  }
  copyUpTo(file.lines.length);
  return {
    data: output.join(""),
    inferred: indenter.inferred,
    placements: placements.map(({ fragment, ...rest }) =>
      clashing.has(fragment) ? { fragment, reason: "another change wants the same lines" } : { fragment, ...rest },
    ),
  };
}

function editsOf(fragment: Fragment, place: Place, file: FileLines): Edit[] {
  const endingsAgree = image(fragment.lines, "old").every(
    ({ ending }, index) => ending === "" || ending === /\r?\n$/.exec(file.lines[place.at[index] ?? 0] ?? "")?.[0],
  );
  const edits: Edit[] = [];
  let edit: Edit | undefined;
  let [cursor, index] = [place.start, 0];
  for (const line of fragment.lines) {
    if (line.sign === " ") {
      edit = undefined;
    } else if (!edit) {
      edit = { fragment, start: cursor, end: cursor, removed: [], added: [], endingsAgree };
      edits.push(edit);
    }
    if (line.sign === "+") edit?.added.push(line);
    else cursor = (place.at[index++] ?? 0) + 1;
    if (line.sign === "-") edit?.removed.push(cursor - 1);
    if (edit) edit.end = cursor;
  }
  return edits;
}

function clashes(edits: Edit[]): Set<Fragment> {
  const clashing = new Set<Fragment>();
  let furthest: Edit | undefined;
  for (const edit of edits) {
    const sameSpot = edit.start === furthest?.start && edit.end === furthest.end;
    if (furthest && (edit.start < furthest.end || sameSpot)) clashing.add(edit.fragment).add(furthest.fragment);
    if (edit.end >= (furthest?.end ?? 0)) furthest = edit;
  }
  return clashing;
}

/** Lines that are both on the page and in the file show what the page did to indentation. */
function samplesOf({ lines, frame }: Fragment, place: Place, file: FileLines): Sample[] {
  const samples = image(lines, "old").map(({ sign, text }, index) => ({
    shown: text,
    real: file.lines[place.at[index] ?? 0] ?? "",
    changed: sign === "-",
  }));
  if (frame.kind === "loose") {
    const solidLine = (rank: number): Bytes => file.lines[file.solid[rank] ?? -1] ?? "";
    const above = { shown: frame.old.before[0] ?? "", real: solidLine((file.rank[place.start] ?? 0) - 1) };
    const below = { shown: frame.old.after[0] ?? "", real: solidLine(file.rank[place.end] ?? 0) };
    samples.push({ ...above, changed: false }, { ...below, changed: false });
  }
  return samples.filter(({ shown, real }) => keyOf(real) !== "" && keyOf(shown) === keyOf(real));
}

function usualEnding(file: FileLines, line: number): Bytes {
  const near = [line, line - 1, line - 2].map((index) => file.lines[index]).find((text) => text?.endsWith("\n"));
  return near?.endsWith("\r\n") ? "\r\n" : "\n";
}

function endingOf(edit: Edit, index: number, file: FileLines, usual: Bytes): Bytes {
  const { ending } = edit.added[index] as Line;
  const endsFile = edit.end === file.lines.length && index === edit.added.length - 1;
  if (ending === "") return endsFile ? "" : usual;
  if (ending && edit.endingsAgree) return ending;
  if (!endsFile || edit.fragment.lines.some((line) => line.ending === "")) return usual;
  // The page does not say whether the file should end in a newline. A last line that is removed only to be
  // added again has gained one; otherwise the file stays as it was.
  const last = file.lines.at(-1) ?? "\n";
  const readded = keyOf(edit.added[index]?.text ?? "") === keyOf(last);
  return last.endsWith("\n") || readded ? usual : "";
}
