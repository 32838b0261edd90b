import { required } from "../base/collections.js";

/**
 * Merges two orders of a list. Each pair of items that all three have is ordered as the side that changed it says;
 * there is no result if that makes a circle. An item of one side goes after all that it follows there, and `a`'s come first.
 */
export function mergeOrders<T>(ancestor: readonly T[], a: readonly T[], b: readonly T[]): T[] | undefined {
  const [inA, inB] = [placesIn(a), placesIn(b)];
  const common = ancestor.filter((item) => inA.has(item) && inB.has(item));
  const ordered = mergeCommon(common, inA, inB);
  return ordered && withOthers(withOthers(ordered, a, new Set(common)), b, new Set(common));
}

function mergeCommon<T>(common: T[], inA: Map<T, number>, inB: Map<T, number>): T[] | undefined {
  const sorted = (places: Map<T, number>): T[] =>
    common.toSorted((one, other) => required(places.get(one)) - required(places.get(other)));
  const [a, b] = [sorted(inA), sorted(inB)];
  if (b.every((item, index) => item === common[index])) return a;
  if (a.every((item, index) => item === common[index])) return b;
  const places = common.map((item) => ({ a: required(inA.get(item)), b: required(inB.get(item)), rank: 0 }));
  for (const [index, first] of places.entries())
    for (const second of places.slice(index + 1)) (first.a > second.a || first.b > second.b ? first : second).rank++;
  const merged = new Map(places.map(({ rank }, index) => [rank, common[index] as T]));
  return merged.size === common.length ? common.map((_, rank) => merged.get(rank) as T) : undefined;
}

function withOthers<T>(merged: readonly T[], side: readonly T[], common: ReadonlySet<T>): T[] {
  const [places, own] = [placesIn(merged), new Set(side)];
  const before: T[][] = [...merged, undefined].map(() => []);
  let at = 0;
  for (const item of side) {
    const place = places.get(item);
    if (place !== undefined) {
      at = Math.max(at, place + 1);
      continue;
    }
    while (at < merged.length && !common.has(merged[at] as T) && !own.has(merged[at] as T)) at++;
    before[at]?.push(item);
  }
  return before.flatMap((items, index) => [...items, ...merged.slice(index, index + 1)]);
}

function placesIn<T>(list: readonly T[]): Map<T, number> {
  return new Map(list.map((item, index) => [item, index]));
}
