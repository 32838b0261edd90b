import type { Range } from "../patch/model.js";

export function within<T>(items: readonly T[], range: Range): T[] {
  return items.slice(range.start, range.end);
}

export function size(range: Range): number {
  return range.end - range.start;
}

export function addTo<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Computes once for each object, and holds the result no longer than the object lives. */
export function once<K extends object, V extends NonNullable<unknown>>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    const result = results.get(key) ?? compute(key);
    results.set(key, result);
    return result;
  };
}
