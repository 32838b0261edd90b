import type { Range } from "../patch/model.js";

export function within<T>(items: readonly T[], range: Range): T[] {
  return items.slice(range.start, range.end);
}

export function size(range: Range): number {
  return range.end - range.start;
}
