import { eastAsianWidth } from "get-east-asian-width";
import type { Tone } from "../report/document.js";

export type Paint = (text: string, tone?: Tone | "reverse") => string;

const STYLES: Record<Tone | "reverse", [number, number]> = {
  conflict: [31, 39],
  blocked: [35, 39],
  proposed: [33, 39],
  merged: [36, 39],
  clean: [32, 39],
  upstreamed: [34, 39],
  strong: [1, 22],
  faint: [2, 22],
  reverse: [7, 27],
};

export function painter(color = false): Paint {
  return (text, tone) => (color && tone && text ? `\x1b[${STYLES[tone][0]}m${text}\x1b[${STYLES[tone][1]}m` : text);
}

/** CI runners obey `::` at the start of a log line, and `##[` and its like anywhere in one. */
export function inert(line: string): string {
  return line.replace(/^(\s*)::/, "$1\\::").replace(/(##(?:vso|teamcity)?)\[/gi, "$1\\[");
}

export function pad(text: string, columns: number): string {
  return text + " ".repeat(Math.max(0, columns - widthOf(text)));
}

// string-width knows emoji sequences too, but loading it would slow every `apply`.
function widthOf(text: string): number {
  let width = 0;
  for (const character of text) {
    if (!/[\p{Mn}\p{Me}\p{Cf}]/u.test(character)) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

/** Breaks a line into pieces that fit a column, losing nothing. */
export function fold(text: string, columns: number): string[] {
  const pieces: string[] = [];
  let [piece, used] = ["", 0];
  for (const character of text) {
    const width = widthOf(character);
    if (used + width > columns) {
      pieces.push(piece);
      [piece, used] = ["", 0];
    }
    piece += character;
    used += width;
  }
  return [...pieces, piece];
}
