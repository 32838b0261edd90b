import { patchPaths } from "../patch/apply.js";
import type { Revision } from "../project/upstream.js";
import { Files } from "../replay/files.js";
import { isSettled, type Judgement, lay } from "./judge.js";
import type { Session } from "./session.js";
import { targetPin, warnIfTagMoved } from "./target.js";

/** The start of a bump: the queue laid on its base, while the target's files and history are on their way. */
export async function approach(session: Session, to: string | undefined): Promise<Judgement> {
  const { upstream } = session;
  const laying = upstream.revision(session.base).then(async (base) => ({ base, outcomes: await lay(session, base) }));
  const fetching = async (): Promise<Revision> => {
    const target = await upstream.target(await targetPin(session, to));
    const paths = (await session.queue()).flatMap(({ patch }) => patchPaths(patch));
    await Promise.all([
      upstream.between(await upstream.revision(session.base), target),
      new Files(target.tree).load(paths),
    ]);
    return target;
  };
  // Awaited in this order, so that which error is reported does not depend on which came first.
  const waits = [session.queue(), fetching(), laying] as const;
  await Promise.allSettled(waits);
  const [, target, { base, outcomes }] = [await waits[0], await waits[1], await waits[2]];
  if (to !== base.pin.ref) await warnIfTagMoved(session, base.pin);
  return { base, target, outcomes, failsAtBase: !isSettled(outcomes) };
}
