import { groupBy } from "../../src/base/collections.js";
import type { PatchReport } from "../../src/index.js";
import { median } from "./harness.js";

const RESULTS = ["same", "differs", "stopped"] as const;
export type Result = (typeof RESULTS)[number];

/** One bump: how the result compares with the maintainers' tree, by the proposals that were accepted. */
export interface Measured {
  unattended: Result;
  safe: Result;
  all: Result;
  /** Those of the proposals that `all` took. */
  methods: string[];
  /** As the unattended run reports them. */
  patches: (PatchReport & { wasDropped: boolean })[];
  seconds?: { first: number; again: number; git: number };
}

/** The figures of docs/maintainers/performance.md, as Markdown. */
export function tables(lists: Map<string, Measured[]>): string {
  const trees = [...lists].flatMap(([name, bumps]) =>
    (["unattended", "safe", "all"] as const).map((run) => [
      name,
      run,
      ...RESULTS.map((result) => bumps.filter((bump) => bump[run] === result).length),
    ]),
  );
  const advice = [...lists].map(([name, bumps]) => {
    const patches = bumps.flatMap((bump) => bump.patches);
    const named = (wasDropped: boolean) => {
      const some = patches.filter((patch) => patch.wasDropped === wasDropped);
      return `${some.filter(({ status, advice }) => status === "upstreamed" || advice).length} of ${some.length}`;
    };
    return [name, named(true), named(false)];
  });
  const rates = [...groupBy([...lists.values()].flat().flatMap(trials), ({ method }) => method)].map(
    ([method, all]) => [
      method,
      ...[true, false].map((isRight) => all.filter((trial) => trial.isRight === isRight).length),
    ],
  );
  const times = [...lists].flatMap(([name, bumps]) => {
    return (["first", "again"] as const).flatMap((run) => {
      const ratios = bumps.flatMap(({ seconds }) => (seconds ? seconds[run] / seconds.git : []));
      const figures = [median(ratios), Math.max(...ratios)];
      return ratios.length > 0 ? [[name, run, ratios.length, ...figures.map((ratio) => ratio.toFixed(2))]] : [];
    });
  });
  return [
    table(["List", "Proposals accepted", "Same tree", "Another tree", "Stopped"], trees),
    table(["List", "Dropped patches named", "Kept patches named"], advice),
    table(["Method", "Right", "Wrong"], rates.sort()),
    ...(times.length > 0
      ? [table(["List", "`drift`", "Bumps timed", "Median time over git's", "Highest"], times)]
      : []),
  ].join("\n\n");
}

/**
 * A proposal to drop a patch is right if the maintainers dropped it. A proposal for a hunk can only be checked by the
 * whole tree, so its method counts once for each bump that finishes.
 */
function trials({ all, patches }: Measured): { method: string; isRight: boolean }[] {
  const proposed = patches.filter(({ status }) => status === "proposed");
  const drops = proposed.flatMap(({ method, wasDropped }) => (method ? { method, isRight: wasDropped } : []));
  const hunks = all === "stopped" ? [] : proposed.flatMap(({ method, hunks }) => (method ? [] : hunks));
  const methods = new Set(hunks.flatMap(({ status, method }) => (status === "proposed" && method) || []));
  return [...drops, ...[...methods].map((method) => ({ method, isRight: all === "same" }))];
}

function table(head: string[], rows: (string | number)[][]): string {
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
