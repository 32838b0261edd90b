import type { Bytes } from "../base/bytes.js";
import { Lines } from "../base/lines.js";
import type { Region } from "../merge/model.js";
import { mergeLines, mergeText, regionLines } from "../merge/three-way.js";
import { diffLines } from "../patch/diff.js";

/**
 * What a patch gives on a new file with nobody's help. A conflict has both sides' new lines, and none that either side
 * removes. So whatever a person made of it is a difference from this text.
 */
export function remerged(base: Bytes, upstream: Bytes, patch: Bytes): Bytes {
  const linesIn = (region: Region): Bytes[] => (region.kind === "conflict" ? withBoth(region) : regionLines(region));
  return (
    mergeText(base, upstream, patch) ??
    mergeLines(new Lines(base), new Lines(upstream), new Lines(patch)).flatMap(linesIn).join("")
  );
}

function withBoth({ base, upstream, patch }: Region): Bytes[] {
  const edits = [upstream, patch]
    .flatMap((side) => diffLines(base, side).map(({ a, b }) => ({ ...a, added: side.slice(b.start, b.end) })))
    .sort((x, y) => x.start - y.start || Number(x.end > x.start) - Number(y.end > y.start));
  let done = 0;
  const pieces = edits.map(({ start, end, added }) => {
    const kept = base.slice(done, start);
    done = Math.max(done, end);
    return [...kept, ...added];
  });
  return [...pieces.flat(), ...base.slice(done)];
}
