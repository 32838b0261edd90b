import { Tally } from "../../audit/tally.js";
import type { Bytes } from "../../base/bytes.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import type { TakenOut } from "../../state/plan.js";
import type { Versions } from "./queues.js";
import type { Side, Sides } from "./sides.js";

/** The lines that one side took out of the queue, while the other moved them from the same patch to another. */
export function takenOut({ ancestor, current, incoming }: Sides, patches: readonly Versions[]): TakenOut[] {
  const lines = new Set(patches.flatMap(leftOnBothSides));
  if (lines.size === 0) return [];
  const whole = (side: Side): Tally => new Tally(side.patches.flatMap(({ applied }) => applied.changes));
  const [old, a, b] = [whole(ancestor), whole(current), whole(incoming)];
  return [...lines].flatMap((line) => {
    const [net, second] = [a.net(line), b.net(line)].filter((one) => one !== old.net(line));
    return net !== undefined && second === undefined && Math.abs(net) < Math.abs(old.net(line)) ? { line, net } : [];
  });
}

/** Blank lines and lone braces are left out, because any new patch may have them too. */
function leftOnBothSides({ ancestor, current, incoming }: Versions): Bytes[] {
  if (!ancestor || [current, incoming].some((one) => one?.patch.source === ancestor.patch.source)) return [];
  const tally = (patch?: ListedPatch): Tally => new Tally(patch?.applied.changes ?? []);
  const [old, sides] = [tally(ancestor), [tally(current), tally(incoming)]];
  return [...old.lines()].filter(
    (line) => /\w/.test(line) && sides.every((side) => Math.abs(side.net(line)) < Math.abs(old.net(line))),
  );
}
