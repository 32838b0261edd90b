import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { hashOf } from "../base/hash.js";
import { isStatLine } from "../patch/read-hunks.js";
import { ownLines } from "../report/own-lines.js";
import type { ListedPatch } from "./applied-queue.js";

/** Which patch of a later queue each earlier one became. Content comes before names, because renumbering swaps names. */
export function matchPatches(
  earlier: readonly ListedPatch[],
  later: readonly ListedPatch[],
): Map<ListedPatch, ListedPatch> {
  const pairs = new Map<ListedPatch, ListedPatch>();
  const taken = new Set<ListedPatch>();
  const subjectOf = ({ applied }: ListedPatch): string => applied.description.subject;
  const keys: ((patch: ListedPatch) => string)[] = [
    ({ file, patch }) => hashOf(file, patch.source),
    (patch) => hashOf(patch.file, contentOf(patch)),
    contentOf,
    (patch) => subjectOf(patch) && hashOf(patch.file, subjectOf(patch)),
    subjectOf,
    ({ file }) => file,
  ];
  for (const keyOf of keys) {
    const open = earlier.filter((patch) => !pairs.has(patch));
    if (open.length === 0) break;
    const candidates = groupBy(
      later.filter((patch) => !taken.has(patch)),
      keyOf,
    );
    for (const [key, [old, rival]] of groupBy(open, keyOf)) {
      const [match, other] = candidates.get(key) ?? [];
      if (key === "" || !old || !match || rival || other) continue;
      pairs.set(old, match);
      taken.add(match);
    }
  }
  return pairs;
}

function contentOf({ applied: { changes } }: ListedPatch): string {
  const parts = changes.map((change) => hashOf(change.path, ownLines(change).join("\0")));
  return parts.length > 0 ? hashOf(parts.sort().join()) : "";
}

/** A patch's header in two parts: what people wrote, and the diffstat, which follows the diff. */
export function splitHeader({ patch: { header } }: ListedPatch): { message: Bytes; stat: Bytes } {
  const lines = header.split(/(?<=\n)/);
  const dashes = lines.findLastIndex((line) => /^---\r?\n/.test(line));
  const isStat = (line: Bytes, index: number): boolean =>
    index > dashes && (isStatLine(line) || /^ (?:(?:create|delete) mode \d|mode change \d|rename .* => )/.test(line));
  return { message: lines.filter((line, n) => !isStat(line, n)).join(""), stat: lines.filter(isStat).join("") };
}
