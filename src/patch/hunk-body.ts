// A hunk's lines stay in the text of the patch. An object for each would take more memory than the text itself.
import { type Bytes, fromBuffer, Joiner, toBuffer } from "../base/bytes.js";
import type { Hunk, HunkLine } from "./model.js";

type Body = Pick<Hunk, "body">;
type Sign = HunkLine["sign"];

export function bodyOf(lines: readonly HunkLine[]): Bytes {
  return lines.map(({ sign, text }) => (text.endsWith("\n") ? sign + text : `${sign}${text}\n\\\n`)).join("");
}

export function linesIn(hunk: Body): HunkLine[] {
  const lines: HunkLine[] = [];
  forEachLine(hunk, (sign, start, end) => lines.push({ sign, text: hunk.body.slice(start, end) }));
  return lines;
}

/** Each line's sign, in one string. */
export function signsOf(hunk: Body): string {
  const signs = new Joiner();
  forEachLine(hunk, (sign) => signs.add(sign));
  return signs.join();
}

/** The text that a hunk expects or leaves. */
export function sideText(hunk: Body, side: "before" | "after"): Bytes {
  const [text, other] = [toBuffer(hunk.body), side === "before" ? "+" : "-"];
  let length = 0;
  forEachLine(hunk, (sign, start, end) => {
    if (sign === other) return;
    text.copyWithin(length, start, end);
    length += end - start;
  });
  return fromBuffer(text.subarray(0, length));
}

/** Whether `sideText(hunk, "after")` would give this text. */
export function leaves(hunk: Body, text: Bytes): boolean {
  let [at, agrees] = [0, true];
  forEachLine(hunk, (sign, start, end) => {
    if (sign === "-") return;
    agrees &&= text.slice(at, at + end - start) === hunk.body.slice(start, end);
    at += end - start;
  });
  return agrees && at === text.length;
}

/** The removed and added lines, each after its sign. */
export function changedText(hunk: Body): Bytes {
  const runs: Bytes[] = [];
  let [from, to] = [0, 0];
  forEachLine(hunk, (sign, start, end) => {
    if (sign === " ") return;
    if (start - 1 > to) {
      runs.push(hunk.body.slice(from, to));
      from = start - 1;
    }
    to = end;
  });
  return runs.join("") + hunk.body.slice(from, to);
}

export function hasSign({ body }: Body, sign: Sign): boolean {
  return body.startsWith(sign) || body.includes(`\n${sign}`);
}

/** `start` and `end` are those of the line's text in the body. */
export function forEachLine({ body }: Body, visit: (sign: Sign, start: number, end: number) => unknown): void {
  for (let at = 0; at < body.length; ) {
    const end = body.indexOf("\n", at) + 1;
    const isOpen = body[end] === "\\";
    visit(body[at] as Sign, at + 1, isOpen ? end - 1 : end);
    at = isOpen ? body.indexOf("\n", end) + 1 || body.length : end;
  }
}
