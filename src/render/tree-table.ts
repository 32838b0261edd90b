import { shortId } from "../base/text.js";
import type { Line } from "../report/document.js";
import { findings } from "../report/findings.js";
import { adviceOf, findingCounts } from "../report/phrases.js";
import type { Report, TreeReport } from "../report/schema.js";

export const TREE_COLUMNS = ["tree", "pin", "newest", "newest with no person", "findings", "to drop"];

/** A drift report on several trees leads with a row for each. Those with new findings come first. */
export function treeRows(trees: readonly TreeReport[]): Line[][] {
  return byUrgency(trees).map((tree) => {
    const { name, outcome, from, to, behind, newestClearRelease, patches } = tree;
    if (outcome === "error") return [[{ code: name }], [], [], [], [{ text: "could not run", tone: "conflict" }], []];
    const found = findings(tree);
    const [pin, target] = [from, to].map((one): Line => (one ? [{ code: one.ref ?? shortId(one.commit) }] : []));
    const isBump = from?.commit !== to?.commit;
    const isClear = isBump && found.every(({ kind }) => kind === "problem");
    const clear: Line = newestClearRelease ? [{ code: newestClearRelease }] : isClear ? (target ?? []) : ["-"];
    const fresh = found.filter(({ known }) => !known);
    const known = found.length - fresh.length;
    const words = [
      ...(fresh.length > 0 ? [findingCounts(fresh)] : []),
      ...(known > 0 ? [`${known} known`] : []),
      ...(tree.alsoBrings ? ["other changes"] : []),
    ];
    const toDrop = patches.filter((patch) => patch.status === "upstreamed" || adviceOf(patch)).length;
    return [
      [{ code: name }],
      pin ?? [],
      isBump ? (target ?? []) : [behind ? "up to date" : "unknown"],
      clear,
      [{ text: words.join("; ") || "-", tone: fresh.length > 0 ? "conflict" : "faint" }],
      [toDrop > 0 ? String(toDrop) : "-"],
    ];
  });
}

export function hasTreeTable({ command, trees }: Pick<Report, "command" | "trees">): boolean {
  return command === "drift" && trees.length > 1;
}

export function byUrgency(trees: readonly TreeReport[]): TreeReport[] {
  const rank = (tree: TreeReport): number =>
    tree.outcome === "error" ? 0 : findings(tree).some(({ known }) => !known) ? 1 : 2;
  return [0, 1, 2].flatMap((wanted) => trees.filter((tree) => rank(tree) === wanted));
}
