import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { indentOf } from "../../patch/indentation.js";
import { alignLines } from "../align.js";
import type { Region } from "../model.js";
import { size } from "../ranges.js";
import { type Example, restyle } from "../restyle.js";
import { sameLines } from "../three-way.js";
import { credit, type Rule } from "./rule.js";

/** How many lines on each side of an edit are consulted for upstream's style. */
const REACH = 12;

/** Where upstream changed indentation or line endings, the patch's lines take upstream's. */
export const whitespace: Rule = (conflict, _around, next) => {
  const [before, found, wanted] = [conflict.base, conflict.upstream, conflict.patch].map((lines) =>
    withoutSpace(lines.join("")),
  );
  const restyled = inUpstreamStyle(conflict);
  if (!restyled) return undefined;
  const proposal = next(restyled);
  if (before !== found) return sameLines(restyled.base, conflict.base) ? proposal : credit("whitespace", proposal);
  // When white space is all that both sides changed, the patch's edit may be the very thing restyled away.
  if (before === wanted && sameLines(restyled.base, restyled.patch)) return undefined;
  return proposal && { ...proposal, method: "whitespace" };
};

function inUpstreamStyle(conflict: Region): Region | undefined {
  const examples = counterparts(conflict.base, conflict.upstream);
  const base = conflict.base.map((line, index) => {
    const own = examples[index];
    return restyle(line, own ? [own] : nearestFirst(examples, index, index + 1));
  });
  if (sameLines(base, conflict.base)) return conflict;

  const patch: Bytes[] = [];
  let done = 0;
  for (const { a, b, paired } of alignLines(conflict.base, conflict.patch)) {
    while (done < a.start) patch.push(base[done++] as Bytes);
    if (size(a) === 0 && disagree(examples[a.start - 1], examples[a.start])) return undefined;
    const own = paired ? examples[a.start] : undefined;
    if (own && reindentedByBoth(own, conflict.patch[b.start] as Bytes)) return undefined;
    const near = nearestFirst(examples, a.start, a.end);
    for (let line = b.start; line < b.end; line++) patch.push(restyle(conflict.patch[line] as Bytes, near));
    done = a.end;
  }
  return { ...conflict, base, patch: patch.concat(base.slice(done)) };
}

/** For each line of the base that is not blank, what upstream made of it, if that can be told. */
function counterparts(base: Bytes[], upstream: Bytes[]): (Example | undefined)[] {
  const partners: (Bytes | undefined)[] = [...base];
  for (const { a, b, paired } of alignLines(base, upstream)) {
    partners.fill(paired ? upstream[b.start] : undefined, a.start, a.end);
  }
  return base.map((line, index) => {
    const partner = partners[index];
    return partner !== undefined && withoutSpace(line) !== "" ? { base: line, upstream: partner } : undefined;
  });
}

function nearestFirst(examples: (Example | undefined)[], start: number, end: number): Example[] {
  const near = examples.slice(start, Math.min(end, start + REACH));
  for (let distance = 0; distance < REACH; distance++)
    near.push(examples[start - 1 - distance], examples[end + distance]);
  return near.filter((example) => example !== undefined);
}

/** Two neighbours that were level no longer are, so a line between them could belong with either. */
function disagree(above: Example | undefined, below: Example | undefined): boolean {
  if (!above || !below) return false;
  return indentOf(above.base) === indentOf(below.base) && indentOf(above.upstream) !== indentOf(below.upstream);
}

/** Both sides shifting a line may be one correction made twice, which must not be added up. */
function reindentedByBoth({ base, upstream }: Example, patch: Bytes): boolean {
  const [was, inUpstream, inPatch] = [indentOf(base), indentOf(upstream), indentOf(patch)];
  return inPatch !== was && inUpstream !== was && (inUpstream.startsWith(was) || !inPatch.startsWith(was));
}
