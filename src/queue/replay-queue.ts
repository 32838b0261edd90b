import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { versionId } from "../base/version.js";
import { samePlace } from "../manifest/pin.js";
import type { TreeEntry } from "../objects/model.js";
import { writesOf } from "../replay/files.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import { applyAlike } from "./look-alikes.js";
import { applyOptionsOf, warnOfPatch, warnOfSweepHeaders } from "./patch-warnings.js";

/** What comes of the patches of some variants. */
export interface QueueResult {
  base: Revision;
  target: Revision;
  results: PatchResult[];
  /** The queue fails where it was written, so the results say nothing about the target. */
  failsAtBase: boolean;
  /** By default, the session's. */
  variants?: readonly string[];
}

/** Applies the queue by its context: on its base, unless `at` says where. `answers` are a person's, by each patch's place. */
export async function applyQueueAt(
  session: Session,
  at?: Revision,
  variants: readonly string[] = session.variants,
  answers?: readonly Pick<AppliedPatch, "resolution">[],
): Promise<QueueResult> {
  const base = at ?? (await session.upstream.revision(session.base));
  const queue = await session.queue(variants);
  const patches = answers ? queue.map((one, index) => ({ ...one, resolution: answers[index]?.resolution })) : queue;
  for (const { patch, location } of patches) session.upstream.assertVendors(patch, location);
  const results = await applyAlike(session, base.tree, patches, await applyOptionsOf(session));
  // Other revisions are tried in the search for a base, and what is guessed there may never be used.
  const isBase = samePlace(base.pin, session.base);
  for (const [index, { patch, location }] of patches.entries()) {
    const { hunks, description } = required(results[index]).applied;
    warnOfPatch(session, location, patch, isBase ? hunks : []);
    warnOfSweepHeaders(session, location, patch, description);
  }
  return { base, target: base, results, failsAtBase: !needsNoPerson(results), variants };
}

export function needsNoPerson(results: readonly PatchResult[]): boolean {
  return results.every((result) => !needsPerson(result.status));
}

/** The listed patches as a plan that keeps them all. */
export function todoOf({ manifest }: Session, { results }: Pick<QueueResult, "results">): TodoEntry[] {
  const entries = new Map(manifest.patches.map((entry) => [entry.file, entry]));
  return results.map(({ applied }) => {
    const listed = required(entries.get(applied.file));
    return { ...applied, action: "pick", listed, when: listed.when };
  });
}

/** The queue at the manifest's pin: applied on its base and, if the pin differs, merged from there. */
export async function replayAtPin(
  session: Session,
  pin?: Revision,
  variants?: readonly string[],
): Promise<QueueResult> {
  const { upstream, manifest } = session;
  const target = pin ?? (await upstream.revision(session.pin));
  const isStale = !samePlace(session.base, manifest.pin) && manifest.patches.length > 0;
  const atBase = await applyQueueAt(session, isStale ? undefined : target, variants);
  if (atBase.failsAtBase || !isStale) return { ...atBase, target };
  const { rebaseOnto } = await import("./rebase-onto.js");
  return { ...atBase, target, results: await rebaseOnto(session, todoOf(session, atBase), atBase.base, target, false) };
}

/** Every file of the pin plus the queue, by id. None of upstream's is read. */
export async function filesOf({
  target,
  results,
}: Pick<QueueResult, "target" | "results">): Promise<Map<Bytes, TreeEntry>> {
  const files = await target.tree.files();
  for (const { path, version } of results.flatMap((result) => writesOf(result.changes))) {
    if (version) files.set(path, { mode: version.mode, id: versionId(version) });
    else files.delete(path);
  }
  return files;
}
