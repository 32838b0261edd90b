// The last check before a write. It reads the new queue from its bytes, as the next command will, and hands the result
// trees to `promise/`.
import { type Bytes, toText } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import { everyVariant, isActive, variantsOf } from "../manifest/manifest.js";
import { type QueueFile, readQueue } from "../manifest/queue.js";
import type { ProjectFiles } from "../manifest/queue-source.js";
import type { PatchEntry } from "../manifest/schema.js";
import type { Tree } from "../objects/tree.js";
import { patchPaths } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import { askedBy, breachesOfChange } from "../promise/change.js";
import { breachesOf } from "../promise/compare.js";
import { decisionsIn } from "../promise/decisions.js";
import { faultsOfMerge } from "../promise/merge.js";
import { inWords, pathsIn, type Result } from "../promise/model.js";
import { reachOf } from "../promise/reach.js";
import { applyOptionsOf } from "../queue/patch-warnings.js";
import { applyQueue } from "../replay/apply-queue.js";
import { pathsOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import { readManifest } from "../session/trees.js";
import { undecided } from "./audit-plan.js";
import { variantConflict } from "./check-replay.js";
import { kindOf } from "./kinds.js";
import type { Replay } from "./model.js";

/** The commands that change only the order, grouping, names or form of the patches. */
const KEEPING = new Set(["move", "squash", "split", "rename", "export"]);

/** Refuses `files` unless, in every variant, they give the result that was audited, and that the command promises. */
export async function requirePromise(
  session: Session,
  replay: Replay,
  files: ProjectFiles,
  entries: PatchEntry[],
): Promise<void> {
  const { plan, base, target, passes } = replay;
  const kind = kindOf(plan);
  const { asked, merged } = kind.promised(plan);
  const [listed, patches] = [await session.wholeQueue(), await readBack(session, files, entries)];
  const results = passes.flatMap((pass) => pass.results);
  const made = new Map(results.flatMap(({ changes }) => changes.map(({ path, after }) => [path, after])));
  // A hunk whose place is a guess must give the intended file all the same.
  const options = { ...(await applyOptionsOf(session)), refuses: undefined, likely: (path: Bytes) => made.get(path) };
  const reach = asked && reachOf(listed, patches, pathsOf(asked.flatMap(askedBy).flat()));
  const isJudged = (path: Bytes): boolean => reach?.has(path) ?? true;
  // Variants with the same patches share one result.
  const applier = (tree: Tree, all: readonly QueueFile[]): ((variants: string[]) => Promise<PatchResult[]>) => {
    const known = new Map<string, Promise<PatchResult[]>>();
    return (variants) => {
      const queue = all.filter(({ entry, patch }) => isActive(entry, variants) && patchPaths(patch).some(isJudged));
      return getOrCreate(known, queue.map(({ file }) => file).join("\n"), () => applyQueue(tree, queue, options));
    };
  };
  const [applyOld, apply] = [applier(base.tree, listed), applier(target.tree, patches)];
  // A new patch may start a variant.
  const own = [...plan.variants, ...(plan.when ?? []).filter((name) => !variantsOf(session.manifest).includes(name))];
  const others = everyVariant({ patches: [...session.manifest.patches, ...patches.map(({ entry }) => entry)] });
  const written = new Map<string[], Result>();
  for (const variants of kind.isFailing ? [own] : [own, ...others]) {
    const pass = variants === own ? passes[0] : passes.find((one) => one.variants.join() === variants.join());
    const replayed = pass?.results.map(({ changes }) => changes.filter(({ path }) => isJudged(path)));
    written.set(
      variants,
      asReplayed(session, await apply(variants), replayed, variants === own ? undefined : variants),
    );
  }

  const refuse = (faults: string[]): void => {
    if (faults.length > 0 && !plan.acceptLosses) throw undecided(session, faults);
  };
  const resultOf = (name?: string): Result => required(written.get(others.find(([one]) => one === name) ?? own));
  if (merged)
    refuse(
      faultsOfMerge(
        merged,
        resultOf,
        results,
        patches.map(({ patch }) => describePatch(patch.header)),
      ),
    );
  for (const [variants, now] of asked ? written : []) {
    const applied = await applyOld(variants);
    if (applied.some(({ status }) => needsPerson(status))) continue;
    const old = applied.map(({ changes }) => changes);
    const elsewhere = plan.todo.filter(({ action }) => action === "fixup" && variants.join() !== own.join());
    const steps = plan.todo.filter(
      (entry) => !elsewhere.includes(entry) && isActive(entry.action === "add" ? plan : (entry.listed ?? {}), variants),
    );
    if (KEEPING.has(plan.command)) requireUnchanged(session, plan.command, { old, now }, results);
    else
      refuse(breachesOfChange({ old, now, steps, elsewhere, results }).map((one) => inWords(one, variants.join(", "))));
  }
}

/** A recipe's list has been read back by the code that edits it. A patch whose bytes stay is the same object as before. */
async function readBack(session: Session, files: ProjectFiles, entries: PatchEntry[]): Promise<QueueFile[]> {
  const source = { project: session.project, files: new Map([...(await session.readQueue()).files, ...files]) };
  const manifest = session.manifest.recipe
    ? { ...session.manifest, patches: entries }
    : readManifest(source, session.name);
  return (await readQueue(source, { manifest }, session.options)).patches;
}

/** A patch that several variants share is written for one of them, and must apply to any `other` by its context alone. */
function asReplayed(session: Session, results: PatchResult[], replayed?: Result, other?: string[]): Result {
  const now = results.map(({ changes }) => changes);
  const paths = replayed ? pathsIn(breachesOf({ old: replayed, now })) : [];
  const wrong =
    results.find(({ status }) => needsPerson(status)) ??
    results.findLast(({ changes }) => pathsOf(changes).includes(paths[0] ?? ""));
  if (!wrong && paths.length === 0) return now;
  if (wrong && other) throw variantConflict(session, other, wrong.applied.file);
  const cause = paths.length > 0 ? `would not give the intended ${listPaths(paths)}` : "would not all apply";
  const hint = `if you have edits, put them in a patch of their own: patchq new ${session.word} my-change`;
  throw new PatchqError("audit-failed", `nothing was written, because the new patches ${cause}`, { hint });
}

/** A patch that takes back an earlier one's change merges cleanly in front of it, and then takes back nothing. */
function requireUnchanged(
  session: Session,
  command: string,
  both: Record<"old" | "now", Result>,
  results: PatchResult[],
): void {
  const differing = pathsIn(breachesOf(both));
  if (differing.length === 0) return;
  const paths = pathsIn(breachesOf({ ...both, decided: results.flatMap(decisionsIn) }));
  if (paths.length === 0) {
    const message = `with these answers, the ${command} changes ${listPaths(differing)}`;
    session.warnOnce({ code: "tree-changed", message, hint: "if that was not meant: patchq undo" });
    return;
  }
  const message = `nothing was written, because in that order the patches leave ${listPaths(paths)} different`;
  const hint = `one patch builds on another; see them with: patchq which ${shellWord(`${session.manifest.tree}/${toText(paths[0] ?? "")}`)}`;
  throw new PatchqError("order-matters", message, { hint });
}
