import type { LineCounts } from "../audit/audit.js";
import { count } from "../base/text.js";
import type { PatchReport } from "./schema.js";

/** What an answer gives up: `lost` lines of the patch's change, and `undone` lines of upstream's. */
export interface Cost extends LineCounts {
  /** The side that gives way where no lines can be counted: a binary file, a mode or a name. */
  overruled?: "upstream" | "patch";
}

/** "undoes 3 lines of upstream's change", to follow a subject. Empty when nothing is given up. */
export function costWords(cost: Partial<Cost>, own = "the patch's change"): string {
  const { lost = 0, undone = 0, overruled } = cost;
  // The sum counts a replaced line twice, so its parts follow, as in a diffstat.
  const lines = (all: number, change: string, removed = 0): string =>
    `${count(all, "line")} of ${change}${removed > 0 && removed < all ? ` (+${all - removed} -${removed})` : ""}`;
  return [
    undone > 0 && `undoes ${lines(undone, "upstream's change", cost.undoneRemovals)}`,
    overruled === "upstream" && "undoes upstream's change to a file",
    lost > 0 && `loses ${lines(lost, own, cost.lostRemovals)}`,
    overruled === "patch" && "loses the patch's change to a file",
  ]
    .filter(Boolean)
    .join(" and ");
}

export function totalCost(costs: readonly Partial<Cost>[]): Cost {
  const sum = (field: keyof LineCounts): number => costs.reduce((total, cost) => total + (cost[field] ?? 0), 0);
  return {
    lost: sum("lost"),
    undone: sum("undone"),
    lostRemovals: sum("lostRemovals") || undefined,
    undoneRemovals: sum("undoneRemovals") || undefined,
    overruled: costs.find((cost) => cost.overruled)?.overruled,
  };
}

/** Which side won in a patch, and what that costs. Empty when nothing was given up. */
export function patchCostWords(patch: PatchReport): string {
  const cost = costWords(patch);
  if (!cost) return "";
  if (!patch.hunks.some(({ method }) => method === "resolved" || method === "remembered")) return `this ${cost}`;
  const winner = !patch.lost ? "the patch's side won" : !patch.undone ? "upstream's side won" : "each side won in part";
  return `${winner}, which ${cost}`;
}

/** How many hunks are resolved by answers that only this clone has. */
export function rememberedHunks(hunks: readonly { method?: string }[]): number {
  return hunks.filter(({ method }) => method === "remembered").length;
}

export const ONLY_HERE = "by answers remembered in this clone, which CI and other clones do not have";
