import { type Bytes, splitLines } from "../base/bytes.js";
import { diffLines } from "../patch/diff.js";
import { ended, lineEndOf } from "./markers.js";
import type { LineRegion } from "./model.js";

/** One line of either side of a conflict, which the result takes or not. */
export interface LineChoice {
  text: Bytes;
  /** Which side has it. `result` is a line of the present answer that neither has. */
  side: "upstream" | "patch" | "both" | "result";
  /** The base has it, so the side that lacks it removed it. */
  isOld: boolean;
  isTaken: boolean;
}

/** The lines of both sides in one list, the common ones once. Those of `answer` are taken, or else upstream's. */
export function lineChoices({ base, upstream, patch }: LineRegion, answer?: Bytes): LineChoice[] {
  const linesOf = (side: "upstream" | "patch", texts: Bytes[]): LineChoice[] => {
    const lines = texts.map((text) => ({ text, side, isOld: true, isTaken: side === "upstream" }));
    for (const { b } of diffLines(base, texts)) for (const line of lines.slice(b.start, b.end)) line.isOld = false;
    return lines;
  };
  const both = union(linesOf("upstream", upstream), linesOf("patch", patch), (line) => ({ ...line, side: "both" }));
  if (answer === undefined) return both;
  return union(
    both.map((line) => ({ ...line, isTaken: false })),
    splitLines(answer).map((text) => ({ text, side: "result", isOld: false, isTaken: true })),
    (line) => ({ ...line, isTaken: true }),
  );
}

/** Whether the patch added this line, or removed it. */
export function isPatchChange({ side, isOld }: LineChoice): boolean {
  return side === (isOld ? "upstream" : "patch");
}

/** The taken lines. One that ended its file gets a line end like its neighbours' if another follows it. */
export function chosenText(lines: readonly LineChoice[], above: readonly Bytes[] = []): Bytes {
  const taken = lines.filter(({ isTaken }) => isTaken);
  const eol = lineEndOf([...lines.map(({ text }) => text), ...above]);
  return taken.map(({ text }, index) => (index < taken.length - 1 ? ended(text, eol) : text)).join("");
}

function union(first: LineChoice[], second: LineChoice[], common: (line: LineChoice) => LineChoice): LineChoice[] {
  const texts = (lines: LineChoice[]): Bytes[] => lines.map(({ text }) => text);
  let at = 0;
  const lines = diffLines(texts(first), texts(second), { readable: true }).flatMap(({ a, b }) => {
    const same = first.slice(at, a.start).map(common);
    at = a.end;
    return [...same, ...first.slice(a.start, a.end), ...second.slice(b.start, b.end)];
  });
  return lines.concat(first.slice(at).map(common));
}
