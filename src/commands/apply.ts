import type { Report, TreeReport } from "../report/schema.js";
import { plainlyMeant, readStamp } from "../state/stamp.js";
import type { ApplyOptions } from "../tree/apply-tree.js";

/** Makes each tree equal its pin plus its queue, or leaves it as it is. Never rewrites a manifest or patch. */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  const { into } = options;
  if (into !== undefined) return (await import("./apply-into.js")).applyInto({ ...options, into });
  const trees =
    options.force || options.recipes || options.history || options.variant?.length
      ? undefined
      : await unchangedTrees(options);
  // Loaded only when there is work, since builds call this every time.
  return {
    version: 1,
    command: "apply",
    trees: trees ?? (await (await import("../tree/apply-tree.js")).applyTrees(options)),
  };
}

async function unchangedTrees(options: ApplyOptions): Promise<TreeReport[] | undefined> {
  const { project, names = [] } = plainlyMeant(options) ?? {};
  const trees: TreeReport[] = [];
  for (const name of names) {
    const tree = project && (await readStamp<TreeReport>(project, name, "apply"));
    if (!tree) return undefined;
    trees.push(tree);
  }
  return project && trees;
}
