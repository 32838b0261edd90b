import { Project } from "../manifest/project.js";
import type { Report, TreeReport } from "../report/schema.js";
import { readStamp } from "../state/stamp.js";
import type { ApplyOptions } from "../tree/apply-tree.js";

/** Makes each tree equal its pin plus its queue, or leaves it as it is. Never rewrites a manifest or patch. */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  const { into } = options;
  if (into !== undefined) return (await import("./apply-into.js")).applyInto({ ...options, into });
  const trees =
    options.force || options.recipes || options.history || options.variant?.length
      ? undefined
      : unchangedTrees(options);
  // Loaded only when there is work, since builds call this every time.
  return {
    version: 1,
    command: "apply",
    trees: trees ?? (await (await import("../tree/apply-tree.js")).applyTrees(options)),
  };
}

function unchangedTrees({ cwd = process.cwd(), names = [] }: ApplyOptions): TreeReport[] | undefined {
  const project = Project.find(cwd);
  if (!project) return undefined;
  const all = project.names();
  if (names.length === 0 && all.length > 1 && project.relative(cwd) !== "") return undefined;
  const trees = (names.length > 0 ? [...new Set(names)] : all).map((name) =>
    all.includes(name) ? readStamp(project, name) : undefined,
  );
  return trees.length > 0 && trees.every((tree) => tree !== undefined) ? trees : undefined;
}
