import type { Bytes } from "../base/bytes.js";
import { groupBy, memoize } from "../base/collections.js";
import type { Range } from "../patch/model.js";
import type { Relocation } from "./model.js";
import type { PlaceListing } from "./places.js";
import { within } from "./ranges.js";

/** Lines of a file at the target, and what the patch wants there. */
export interface Landing extends Range {
  listing: PlaceListing;
  lines: Bytes[];
}

const MOST_CONTEXT = 64;

/** The landings as replacements of text that occurs once. Those that would overlap become one. */
export function toRelocations(landings: Landing[], ownPath: Bytes): Relocation[] | undefined {
  const relocations: Relocation[] = [];
  for (const [listing, inFile] of groupBy(landings, (landing) => landing.listing)) {
    const groups: { span: Range; members: Landing[] }[] = [];
    let reached = 0;
    for (const landing of inFile.sort((a, b) => a.start - b.start || a.end - b.end)) {
      const span = uniqueSpan(listing, landing);
      if (!span || landing.start < reached) return undefined;
      reached = landing.end;
      let members = [landing];
      for (let last = groups.at(-1); last && last.span.end > span.start; last = groups.at(-1)) {
        groups.pop();
        span.start = Math.min(span.start, last.span.start);
        span.end = Math.max(span.end, last.span.end);
        members = last.members.concat(members);
      }
      groups.push({ span, members });
    }
    for (const { span, members } of groups) {
      const text = (start: number, end: number): Bytes => listing.lines.slice(start, end).join("");
      const parts = members.map((each, i) => text(members[i - 1]?.end ?? span.start, each.start) + each.lines.join(""));
      const replace = parts.join("") + text(members.at(-1)?.end ?? span.start, span.end);
      relocations.push({ path: listing.path ?? ownPath, find: text(span.start, span.end), replace });
    }
  }
  return relocations;
}

const textOf = memoize((listing: PlaceListing) => listing.lines.join(""));

/** As little context as will do, so that the patch's other edits to the file are unlikely to disturb it. */
function uniqueSpan(listing: PlaceListing, range: Range): Range | undefined {
  const data = textOf(listing);
  for (let context = 0; context <= MOST_CONTEXT; context = 2 * context || 1) {
    const span = {
      start: Math.max(range.start - context, 0),
      end: Math.min(range.end + context, listing.lines.length),
    };
    const find = within(listing.lines, span).join("");
    if (find !== "" && !data.includes(find, data.indexOf(find) + 1)) return span;
  }
  return undefined;
}
