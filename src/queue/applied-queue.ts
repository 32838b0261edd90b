import type { Bytes } from "../base/bytes.js";
import { addTo, countWhile, getOrCreate, required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { everyVariant } from "../manifest/manifest.js";
import type { QueueFile } from "../manifest/queue.js";
import { Files, writesOf } from "../replay/files.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Revision } from "../upstream/source.js";
import { applyQueueAt } from "./replay-queue.js";

/** Every patch of a queue, of any variant, applied where it was written. */
export interface AppliedQueue {
  base: Revision;
  patches: ListedPatch[];
  /** The patches that do not apply, in some variant. */
  failing: string[];
  /** Upstream's files, of which others can be loaded for `under` and `result`. */
  upstream: Files;
  /** A file after all the patches: those of the first variant in `when`, or else of the first queue. */
  result(path: Bytes, when?: readonly string[]): FileVersion | undefined;
  /** What each patch does, with one variant or none. */
  changesWith(variants: readonly string[]): FileChange[][];
}

export interface ListedPatch extends QueueFile {
  applied: AppliedPatch;
  /** What it does in each variant that has it; "" stands for none. */
  inVariant: Map<string, FileChange[]>;
  /** A file as this patch finds it. */
  under(path: Bytes): FileVersion | undefined;
}

/** A patch that belongs to several variants is applied with the first that has it, beginning with `first`. */
export async function appliedQueue(
  session: Session,
  pin = session.base,
  first?: readonly string[],
): Promise<AppliedQueue> {
  const base = await session.upstream.revision(pin);
  const upstream = new Files(base.tree);
  const whole = await session.wholeQueue();
  const found = new Map<string, ListedPatch>();
  const passes = new Map<string, { results: PatchResult[]; read: ReadBefore }>();
  const failing = new Set<string>();
  for (const variants of [...(first ? [first] : []), ...everyVariant(session.manifest)]) {
    const queue = await session.queue(variants);
    const { results } = await applyQueueAt(session, base, variants);
    const read = readerOf(results, upstream);
    passes.set(variants.join(), { results, read });
    for (const { status, applied } of results) if (needsPerson(status)) failing.add(applied.file);
    for (const [index, queued] of queue.entries()) {
      const { applied } = required(results[index]);
      const under: ListedPatch["under"] = (path) => read(path, index);
      const listed = getOrCreate(found, queued.file, () => ({ ...queued, applied, under, inVariant: new Map() }));
      listed.inVariant.set(variants.join(), applied.changes);
    }
  }
  const patches = whole.map(({ file }) => required(found.get(file)));
  const passWith = (variants: readonly string[]) => required(passes.get(variants.join()) ?? passes.get(""));
  return {
    ...{ base, patches, failing: [...failing], upstream },
    result: (path, when) => passWith(when?.slice(0, 1) ?? first ?? []).read(path, whole.length),
    changesWith: (variants) => passWith(variants).results.map(({ changes }) => changes),
  };
}

type ReadBefore = (path: Bytes, index: number) => FileVersion | undefined;

function readerOf(results: readonly PatchResult[], upstream: Files): ReadBefore {
  const writes = new Map<Bytes, { index: number; version?: FileVersion }[]>();
  for (const [index, { changes }] of results.entries())
    for (const { path, version } of writesOf(changes)) addTo(writes, path, { index, version });
  return (path, before) => {
    const all = writes.get(path) ?? [];
    const last = all[countWhile(all, ({ index }) => index < before) - 1];
    return last ? last.version : upstream.upstream(path);
  };
}
