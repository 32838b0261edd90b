import { type Bytes, fromText } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import { printable } from "../base/text.js";
import type { Pause } from "../state/pause.js";
import type { LineRegion, RegionFile } from "./model.js";

/** A file as a pause leaves it on disk. */
export function withMarkers(conflicted: Pick<RegionFile, "pieces">, labels: Pause["labels"]): Bytes {
  return conflicted.pieces.map((piece) => (typeof piece === "string" ? piece : openText(piece, labels))).join("");
}

/** What stands for a conflict that nobody has answered: diff3 markers, or the lines of a sweep site or a merged hunk. */
export function openText({ kind, base, upstream, patch }: LineRegion, labels: Pause["labels"]): Bytes {
  if (kind === "site") return upstream.join("");
  if (kind === "merged") return patch.join("");
  const eol = (upstream[0] ?? base[0] ?? patch[0])?.endsWith("\r\n") ? "\r\n" : "\n";
  const markers = markersOf(labels);
  const side = (lines: Bytes[]): Bytes => ended(lines.join(""), eol);
  return `${markers.upstream}${eol}${side(upstream)}${markers.base}${eol}${side(base)}=======${eol}${side(patch)}${markers.patch}${eol}`;
}

const markersOf = memoize((labels: Pause["labels"]): Pause["labels"] => {
  const marker = (sign: string, role: keyof Pause["labels"]): Bytes =>
    `${sign.repeat(7)} ${role} (${fromText(printable(labels[role]))})`;
  return { upstream: marker("<", "upstream"), base: marker("|", "base"), patch: marker(">", "patch") };
});

/** The line end of the first of `texts` that has one. A file's last line may have none. */
export function lineEndOf(texts: readonly Bytes[]): Bytes {
  return texts.find((text) => text.endsWith("\n"))?.endsWith("\r\n") ? "\r\n" : "\n";
}

export function ended(text: Bytes, eol: string): Bytes {
  return text === "" || text.endsWith("\n") ? text : text + eol;
}

/** The line, from 1, of the first marker that is not part of the file's own text, as in a test of a merge tool. */
export function leftoverMarker(text: Bytes, own: readonly Bytes[], pattern = ANY_MARKER): number | undefined {
  if (text.search(pattern) < 0) return undefined;
  const allowed = new Map<Bytes, number>();
  for (const [marker] of own.flatMap((part) => [...part.matchAll(pattern)]))
    allowed.set(marker, (allowed.get(marker) ?? 0) + 1);
  for (const { 0: marker, index } of text.matchAll(pattern)) {
    const left = allowed.get(marker) ?? 0;
    if (left === 0) return text.slice(0, index).split("\n").length;
    allowed.set(marker, left - 1);
  }
  return undefined;
}

const ANY_MARKER = /^(?:(?:<{7}|\|{7}|>{7})(?: .*)?|={7})$/gm;
/** Only those that patchq writes, for files in which it wrote none. */
export const OWN_MARKER = /^(?:<{7} upstream|\|{7} base|>{7} patch) \(.*$/gm;
