import type { Bytes } from "../../src/base/bytes.js";
import type { UpstreamCommit } from "../../src/objects/model.js";
import type { Accepting } from "../../src/replay/accept.js";
import { patchFromChanges } from "../../src/replay/changes.js";
import type { AppliedPatch, PatchResult, Resolver } from "../../src/replay/model.js";
import { rebaseQueue } from "../../src/replay/rebase-queue.js";
import type { Verdicts } from "../../src/replay/verdict-model.js";
import { treeOf } from "./memory.js";

export type State = Record<string, Bytes>;

/** A patch from one state of the files to another. */
export function patchOf(file: string, before: State, after: State): AppliedPatch {
  const version = (data?: Bytes) => (data === undefined ? undefined : { mode: "100644" as const, data });
  const changes = [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((path) => before[path] !== after[path])
    .map((path) => ({ path, before: version(before[path]), after: version(after[path]) }));
  return { ...patchFromChanges(file, { subject: file, body: "" }, changes), cites: [] };
}

/** Replays a queue in memory. `queue` has the states after each patch, and `commits` those after each upstream commit. */
export async function replay(
  base: State,
  queue: State[],
  commits: State[],
  options: Accepting & {
    extendSweeps?: boolean;
    resolver?: Resolver;
    verdicts?: Verdicts;
    subjects?: string[];
    body?: string;
  } = {},
): Promise<{ results: PatchResult[]; files: State }> {
  const { acceptProposals, accept, extendSweeps, subjects, body = "", ...inputs } = options;
  const patches = queue.map((state, n) => patchOf(`${n + 1}.patch`, queue[n - 1] ?? base, state));
  const history = async (paths: ReadonlySet<Bytes>): Promise<UpstreamCommit[]> =>
    Promise.all(
      commits.map(async (state, n) => ({
        ...{
          id: `commit${n + 1}`,
          parents: [],
          subject: subjects?.[n] ?? `Commit ${n + 1}`,
          body: "",
          date: "0 +0000",
          committed: 0,
        },
        author: { name: "Upstream", email: "upstream@example.com" },
        changes: (await treeOf(commits[n - 1] ?? base).changesTo(treeOf(state))).filter(({ path }) => paths.has(path)),
      })),
    );
  const files = { ...(commits.at(-1) ?? base) };
  const results = await rebaseQueue(
    patches.map((patch) => ({
      ...patch,
      description: { ...patch.description, body },
      acceptProposals,
      accept,
      extendSweeps,
    })),
    { base: treeOf(base), target: treeOf(files), history, ...inputs },
  );
  for (const { path, oldPath, after } of results.flatMap((result) => result.changes)) {
    delete files[oldPath ?? path];
    if (after) files[path] = after.data;
  }
  return { results, files };
}
