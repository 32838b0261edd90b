import { type Bytes, withoutSpace } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { Lines } from "../base/lines.js";
import { bodyOf, linesIn } from "./hunk-body.js";
import { imageOf } from "./image.js";
import { endingOf, indentOf } from "./indentation.js";
import { lookAlikes, type Rival } from "./look-alikes.js";
import type { Hunk, Section } from "./model.js";
import { type Placed, Placer, type Unplaced } from "./place.js";

type Result = Placed | Unplaced;

/** As git compares with `--ignore-whitespace`: line ends do not count, and a run of white space equals any other. */
export function collapseSpace(text: Bytes): Bytes {
  return text.replace(/[ \t\r]+\n?/g, (run) => (run.endsWith("\n") ? (/[ \t]/.test(run) ? " \n" : "\n") : " "));
}

/** Places hunks with white space ignored. `exact` are their places without that, and are kept where they agree. */
export function placeIgnoringSpace(
  section: Section,
  lines: Lines,
  fuzz: number,
  exact: Result[],
): { results: Result[]; rivals?: Map<Placed, Rival> } {
  const hunks = section.hunks.map((hunk) => ({
    ...hunk,
    heading: hunk.heading && collapseSpace(hunk.heading),
    body: bodyOf(linesIn(hunk).map(({ sign, text }) => ({ sign, text: collapseSpace(text) }))),
  }));
  const placer = new Placer(new Lines(collapseSpace(lines.data)));
  const loose = placer.placeAll({ ...section, hunks, crlf: false }, fuzz);
  const allPlaced = (results: Result[]): boolean => results.every(({ kind }) => kind === "placed");
  if (allPlaced(exact) && !allPlaced(loose)) return { results: exact };
  const looseRivals = lookAlikes(
    placer.search,
    loose.filter((result) => result.kind === "placed"),
  );
  const rivals = new Map<Placed, Rival>();
  const results = loose.map((result, index): Result => {
    const strict = required(exact[index]);
    const { hunk } = strict;
    if (result.kind !== "placed") return { ...result, hunk, image: imageOf(hunk) };
    const agrees = strict.kind === "placed" && strict.start === result.start && strict.fuzz === result.fuzz;
    const placed = agrees ? strict : withFileSpace(result, hunk, lines);
    const rival = looseRivals.get(result);
    if (rival) rivals.set(placed, rival);
    return placed;
  });
  return { results, rivals };
}

/** Context keeps the file's bytes. An added line ends as the file's line beside it, if the hunk has that end wrong. */
function withFileSpace(placed: Placed, hunk: Hunk, lines: Lines): Placed {
  const { image, start } = placed;
  const before = lines.slice(start, start + image.before.length);
  const rows = linesIn(hunk).slice(imageOf(hunk).leading - image.leading);
  const expected = rows.filter(({ sign }) => sign !== "+").map(({ text }) => text);
  const after: Bytes[] = [];
  let seen = 0;
  for (const { sign, text } of rows) {
    if (after.length === image.after.length) break;
    if (sign === "+") {
      const beside = Math.max(seen - 1, 0);
      const ending = endingOf(before[beside] ?? "");
      after.push(ending && ending !== endingOf(expected[beside] ?? "") ? text.replace(/\r?\n$/, ending) : text);
      continue;
    }
    const line = required(before[seen++]);
    if (sign === " ") after.push(text.endsWith("\n") ? line : line.replace(/\r?\n$/, ""));
  }
  const ignoresSpace = before.some((line, index) => line !== expected[index]);
  const isMisaligned =
    rows.some(({ sign, text }) => sign === "+" && depthOf(text) !== "") &&
    before.some((line, index) => depthOf(line) !== depthOf(expected[index] ?? line));
  return { ...placed, hunk, image: { ...image, before, after }, portable: false, ignoresSpace, isMisaligned };
}

/** A blank line has none. */
/** The white space of a blank line is no indentation. */
function depthOf(line: Bytes): Bytes {
  return withoutSpace(line) === "" ? "" : indentOf(line);
}
