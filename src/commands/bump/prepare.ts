import { allInOrder, nextTurn } from "../../base/turn.js";
import type { Pin } from "../../manifest/pin.js";
import { patchPaths } from "../../patch/apply.js";
import { applyQueueAt, type QueueResult } from "../../queue/replay-queue.js";
import { Files } from "../../replay/files.js";
import { sweepsOf } from "../../replay/sweep-scope.js";
import type { Session } from "../../session/session.js";
import type { Revision } from "../../upstream/source.js";

/** The start of a bump: applies the queue to its base and finds its sweeps, while the target's files and history are fetched. */
export async function prepareRebase(session: Session, to: string | undefined): Promise<QueueResult> {
  const { upstream } = session;
  let isFetched = false;
  const applying = async (): Promise<QueueResult> => {
    const atBase = await applyQueueAt(session);
    // Only to fill the wait: those of a patch that upstream took are never needed.
    for (const { applied } of atBase.results) if (!isFetched) await nextTurn().then(() => sweepsOf(applied));
    return atBase;
  };
  const fetching = async (): Promise<Revision> => {
    const target = await upstream.target(
      to === undefined ? await newestPin(session) : await upstream.source.resolve(to, session.options.cwd),
    );
    const paths = (await session.queue()).flatMap(({ patch }) => patchPaths(patch));
    await Promise.all([
      upstream.between(await upstream.revision(session.base), target),
      new Files(target.tree).load(paths),
    ]);
    isFetched = true;
    return target;
  };
  const [, target, atBase] = await allInOrder([session.queue(), fetching(), applying()]);
  if (to !== atBase.base.pin.ref) await upstream.source.checkName(atBase.base.pin);
  return { ...atBase, target };
}

async function newestPin(session: Session): Promise<Pin> {
  const { upstream, manifest, word } = session;
  const newest = await upstream.source.newest();
  const hint = `name one with: patchq drift ${word} --to ${upstream.source.versionWord}`;
  if (!newest)
    session.warn("no-track", "no newer release was looked for: the manifest does not say where releases are listed", {
      hint,
    });
  return newest ?? manifest.pin;
}
