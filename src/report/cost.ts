import { count } from "../base/text.js";
import type { PatchReport } from "./schema.js";

/** What an answer gives up of each side. */
export interface Cost {
  /** Lines of the patch's change that the result lacks. */
  lost: number;
  /** Lines of upstream's change that the result takes out again. */
  undone: number;
  /** The side that gives way where no lines can be counted: a binary file, a mode or a name. */
  overruled?: "upstream" | "patch";
}

/** "undoes 3 lines of upstream's change", to follow a subject. Empty when nothing is given up. */
export function costWords({ lost = 0, undone = 0, overruled }: Partial<Cost>): string {
  return [
    undone > 0 && `undoes ${count(undone, "line")} of upstream's change`,
    overruled === "upstream" && "undoes upstream's change to a file",
    lost > 0 && `loses ${count(lost, "line")} of the patch's change`,
    overruled === "patch" && "loses the patch's change to a file",
  ]
    .filter(Boolean)
    .join(" and ");
}

export function totalCost(costs: readonly Partial<Cost>[]): Cost {
  const sum = (field: "lost" | "undone"): number => costs.reduce((total, cost) => total + (cost[field] ?? 0), 0);
  return { lost: sum("lost"), undone: sum("undone"), overruled: costs.find((cost) => cost.overruled)?.overruled };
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
