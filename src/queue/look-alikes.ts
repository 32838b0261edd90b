// A patch that several variants share has one line number for each hunk. Where a variant moves or repeats the block that
// the hunk is for, that number may lead to a look-alike.
import type { Bytes } from "../base/bytes.js";
import { sameVersion } from "../base/version.js";
import { everyVariant } from "../manifest/manifest.js";
import type { QueueFile } from "../manifest/queue.js";
import { mergeWholeFiles } from "../merge/pick.js";
import type { Tree } from "../objects/tree.js";
import { patchPaths } from "../patch/apply.js";
import type { ApplyOptions, Guess } from "../patch/model.js";
import { applyQueue } from "../replay/apply-queue.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";

/** Applies a queue, and rejects a hunk whose guessed place is not the one that it has, as surely, in another variant. */
export async function applyAlike(
  session: Session,
  tree: Tree,
  queue: readonly QueueFile[],
  options: ApplyOptions,
): Promise<PatchResult[]> {
  const results = await applyQueue(tree, queue, options);
  const { refuses } = options;
  const variants = everyVariant(session.manifest);
  if (!refuses || variants.length === 1) return results;
  const varying = varyingPaths(await session.wholeQueue());
  const doubtful = results.flatMap(({ applied }) =>
    applied.changes.flatMap(({ path }) => (varying.has(path) && doubtIn(applied, path) > 0 ? { applied, path } : [])),
  );
  const wrong = new Set<string>();
  for (const names of doubtful.length > 0 ? variants : []) {
    const found = await applyQueue(tree, await session.queue(names), options);
    const others = new Map(found.map(({ applied }) => [applied.file, applied]));
    for (const { applied, path } of doubtful) {
      const other = others.get(applied.file);
      if (other && contradicts(other, applied, path))
        for (const { message } of guessesIn(applied, path)) wrong.add(message);
    }
  }
  if (wrong.size === 0) return results;
  return applyQueue(tree, queue, {
    ...options,
    refuses: (guess, path) => wrong.has(guess.message) || refuses(guess, path),
  });
}

/** The files that are not the same in every variant. */
export function varyingPaths(queue: readonly QueueFile[]): Set<Bytes> {
  return new Set(queue.flatMap(({ entry, patch }) => (entry.when ? patchPaths(patch) : [])));
}

function contradicts(witness: AppliedPatch, applied: AppliedPatch, path: Bytes): boolean {
  const [theirs, own] = [witness, applied].map(({ changes }) => changes.find((change) => change.path === path));
  const isRejected = witness.hunks.some((hunk) => hunk.path === path && hunk.rejection);
  if (!theirs || !own || isRejected || doubtIn(witness, path) > doubtIn(applied, path)) return false;
  const merged = mergeWholeFiles(theirs.before, own.before, theirs.after);
  return merged !== undefined && !sameVersion(merged.value, own.after);
}

/** 0: each hunk fits in one place. 1: its stated line decides. 2: only the distance from that line does. */
function doubtIn(applied: AppliedPatch, path: Bytes): number {
  return guessesIn(applied, path).reduce((most, { needsBase }) => Math.max(most, needsBase ? 1 : 2), 0);
}

function guessesIn({ hunks }: AppliedPatch, file: Bytes): Guess[] {
  return hunks.flatMap(({ path, guess, rejection }) =>
    path === file && !rejection && guess?.code === "place-guessed" ? guess : [],
  );
}
