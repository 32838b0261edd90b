// Adds, moves and takes out the items of a list, in the layout that the list has.

import { type Bytes, fromText, toText } from "../base/bytes.js";
import { countWhile, groupBy, required } from "../base/collections.js";
import type { Draft } from "./draft.js";
import type { Item, Listing, NextPatch, RecipePatch } from "./model.js";
import { type Place, spanOf, textOf } from "./value.js";

interface Row {
  text: Bytes;
  comment?: Bytes;
}

/**
 * `queue` is the one until now. An item that is not in it is left alone, and a list in another order than it keeps that order.
 * `renamed` gives the path that an item asks for since the version changed.
 */
export function editListing(
  draft: Draft,
  listing: Listing,
  queue: readonly RecipePatch[],
  next: readonly NextPatch[],
  renamed: (path: string) => string,
): void {
  const queued = new Set(queue.map(({ path }) => path));
  const items = listing.items.filter(({ path }) => queued.has(path));
  const indexes = new Map(items.map(({ path }, index) => [path, index]));
  const rows = next.map((patch) => ({ patch, index: indexes.get(patch.was ?? "") ?? -1 }));
  for (const { patch, index } of rows) if (index >= 0) rename(draft, required(items[index]), patch.path, renamed);

  const listed = rows.flatMap(({ index }) => (index >= 0 ? index : []));
  const isInOrder = items.every(({ path }, index) => path === queue[index]?.path);
  const staying = isInOrder ? longestRise(listed) : new Set(listed);
  const isLike = (a: { when?: readonly string[] }, b: NextPatch): boolean => String(a.when) === String(b.when);
  const gaps = new Map<Place, { before: Row[]; after: Row[] }>();
  let added = 0;
  for (const [at, { patch, index }] of rows.entries()) {
    if (staying.has(index)) continue;
    const own = items[index];
    const row = own ? rowAt(draft, own.place) : { text: listing.spell(patch, added++) };
    const isNeighbour = (other: { index: number }): boolean =>
      staying.has(other.index) && isLike(required(items[other.index]), patch);
    const [previous, following] = [rows.slice(0, at).findLast(isNeighbour), rows.slice(at).find(isNeighbour)];
    const neighbour = items[(previous ?? following)?.index ?? -1] ?? items.findLast((item) => isLike(item, patch));
    const place = neighbour?.place ?? listing.anchor;
    // With nowhere to put it, reading the recipe back shows that it is missing.
    if (!place) continue;
    const gap = gaps.get(place) ?? { before: [], after: [] };
    gaps.set(place, gap);
    gap[!previous && following ? "before" : "after"].push(row);
  }
  for (const [place, { before, after }] of gaps)
    insert(
      draft,
      listing,
      place,
      before,
      after,
      place === listing.anchor && items.every((item) => item.place !== place),
    );

  const isGone = (item: Item): boolean => !staying.has(required(indexes.get(item.path)));
  for (const [heading, members] of groupBy(items, (item) => item.heading)) {
    const isEmptied = heading && members.every((item) => isGone(item) && !gaps.has(item.place));
    for (const item of members.filter(isGone).reverse())
      cut(
        draft,
        listing,
        item.place,
        next.every(({ was }) => was !== item.path),
      );
    if (isEmptied && listing.remains) draft.replace(heading, listing.remains(rowAt(draft, heading).text));
    else if (isEmptied) cut(draft, { separator: " " }, heading, false);
  }
}

function rename(draft: Draft, { path, name }: Item, wanted: string, renamed: (path: string) => string): void {
  const place = name && spanOf(name);
  if (!place || renamed(path) === wanted) return;
  const base = renamed(path.slice(0, -toText(textOf(name)).length));
  draft.replace(place, fromText(wanted.startsWith(base) ? wanted.slice(base.length) : wanted));
}

/** The most items that can stay where they are. */
function longestRise(indexes: readonly number[]): Set<number> {
  const ends: number[] = [];
  const before = new Map<number, number | undefined>();
  for (const index of indexes) {
    const length = countWhile(ends, (end) => end < index);
    before.set(index, ends[length - 1]);
    ends[length] = index;
  }
  const rise = new Set<number>();
  for (let index = ends.at(-1); index !== undefined; index = before.get(index)) rise.add(index);
  return rise;
}

interface Surroundings {
  text: Bytes;
  start: number;
  end: number;
  lineStart: number;
  /** After the line's end. */
  lineEnd: number;
  head: Bytes;
  tail: Bytes;
  startsLine: boolean;
  endsLine: boolean;
}

function around(draft: Draft, place: Place): Surroundings {
  const { text, start, end } = draft.find(place);
  const [lineStart, lineEnd] = [
    start && text.lastIndexOf("\n", start - 1) + 1,
    text.indexOf("\n", end) + 1 || text.length,
  ];
  const [head, tail] = [text.slice(lineStart, start), text.slice(end, lineEnd).replace(/\r?\n$/, "")];
  return {
    text,
    start,
    end,
    lineStart,
    lineEnd,
    head,
    tail,
    startsLine: /^[ \t]*$/.test(head),
    endsLine: /^,?[ \t]*(?:\\|#.*)?$/.test(tail),
  };
}

function rowAt(draft: Draft, place: Place): Row {
  const { text, start, end, tail, startsLine } = around(draft, place);
  return { text: text.slice(start, end), comment: startsLine && /^[ \t]*#/.test(tail) ? tail : undefined };
}

function insert(
  draft: Draft,
  { separator, continuation = "", opening = "" }: Listing,
  place: Place,
  before: Row[],
  after: Row[],
  isFirst: boolean,
): void {
  const { text, start, end, lineStart, lineEnd, head, tail, startsLine, endsLine } = around(draft, place);
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  const mark = separator?.trim() ?? "";
  const isOwnLine = separator === undefined || startsLine || (endsLine && /^[ \t]*\\$/.test(tail));
  const below = /^[ \t]*(?=[^ \t"'])/.exec(text.slice(lineEnd, lineEnd + 200))?.[0];
  const indent = startsLine || !continuation ? (/^[ \t]*/.exec(head)?.[0] ?? "") : below || " ".repeat(head.length);
  const gap = isOwnLine ? mark + continuation + eol + indent : separator;
  const isAtLineEnd = isOwnLine && endsLine && !continuation && (!mark || isFirst);
  const texts = after.map((row) => row.text + (isAtLineEnd ? (row.comment ?? "") : ""));
  let added = texts.map((one) => gap + one).join("");
  // After an opening that ends its line, the items stand one step further in.
  const step = isOwnLine ? eol + indent + (indent.includes("\t") ? "\t" : "    ") : " ";
  if (isFirst && opening.endsWith("\n")) added = gap + [opening.trim(), ...texts].join(step);
  else if (isFirst && opening) added = eol + opening + texts.join(separator);
  const behind = isAtLineEnd ? end + tail.length : end;
  draft.splice(place, behind, behind, added);
  const at = separator === undefined ? lineStart + indent.length : start;
  draft.splice(place, at, at, before.map((row) => row.text + (isOwnLine ? (row.comment ?? "") : "") + gap).join(""));
}

/** A comment above a dropped item goes with it, unless it may be about the items after it too. */
function cut(draft: Draft, { separator = " ", items = [] }: Partial<Listing>, place: Place, isDropped: boolean): void {
  const { text, start, end, lineStart, lineEnd, head, tail, startsLine, endsLine } = around(draft, place);
  const mark = separator.trim();
  const remove = (from: number, to: number): void => draft.splice(place, from, to, "");
  if (startsLine && endsLine && (!mark || tail.startsWith(mark))) {
    const next = items[items.findIndex((item) => item.place === place) + 1];
    const headsOthers = next && around(draft, next.place).lineStart === lineEnd;
    remove(isDropped && !headsOthers ? commentsAbove(text, lineStart) : lineStart, lineEnd);
    return;
  }
  let from = start;
  while (from > 0 && /[ \t\r\n\\]/.test(text.charAt(from - 1))) from--;
  const isAfterComment = startsLine && text.slice(text.lastIndexOf("\n", from - 1) + 1, from).includes("#");
  const following =
    new RegExp(`^[ \\t]*${mark}${mark ? "[ \\t\\r\\n]*" : ""}`).exec(text.slice(end, end + 200))?.[0] ?? "";
  if (mark && following) remove(start, end + following.length);
  else if (mark) remove(text.endsWith(mark, from) ? from - mark.length : start, end);
  else if (isAfterComment || (startsLine && following) || (from === start && head !== ""))
    remove(start, end + (endsLine ? 0 : following.length));
  else remove(from, end);
}

/** Where the comments directly above a line start. One that names a patch has switched that patch off, and stays. */
function commentsAbove(text: Bytes, lineStart: number): number {
  let at = lineStart;
  while (at > 1) {
    const above = text.lastIndexOf("\n", at - 2) + 1;
    const line = text.slice(above, at);
    if (!/^[ \t]*#/.test(line) || (/\.(patch|diff)\b|^#\w+:/.test(line) && !line.includes("://"))) break;
    at = above;
  }
  return at;
}
