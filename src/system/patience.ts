// How long patchq waits for a server, and how often it tries again. Fetches and downloads follow the same rules.
import { setTimeout as sleep } from "node:timers/promises";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { callContext } from "./call-context.js";

/** The pause before each further try, as with `curl --retry 3`. */
const PAUSES_MS = [1000, 2000, 4000];
const LONGEST_PAUSE_MS = 60_000;
const LONGEST_SILENCE_SECONDS = 86_400;

export const SILENCE_HINT = "check the server and any proxy; to wait longer, set PATCHQ_TIMEOUT to a number of seconds";

/** How long a server may send nothing. */
export function silenceSeconds(): number {
  const given = process.env.PATCHQ_TIMEOUT?.trim();
  if (!given) return LIMITS.silenceSeconds;
  if (/^\d+$/.test(given) && Number(given) > 0) return Math.min(Number(given), LONGEST_SILENCE_SECONDS);
  throw new PatchqError("usage", `PATCHQ_TIMEOUT must be a whole number of seconds above 0, not "${given}"`);
}

/** Whether an HTTP status says that the same request may succeed later. */
export function isPassingStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501 && status !== 505);
}

/**
 * Runs `attempt` again, after growing pauses, while it fails for a reason that may pass. `pauseAfter` gives nothing for
 * any other failure, and otherwise the milliseconds that the server asked for, or 0.
 */
export async function retrying<T>(
  attempt: () => Promise<T>,
  pauseAfter: (thrown: unknown) => number | undefined,
): Promise<T> {
  const { signal } = callContext();
  for (const pause of PAUSES_MS) {
    try {
      return await attempt();
    } catch (thrown) {
      const asked = pauseAfter(thrown);
      if (asked === undefined || asked > LONGEST_PAUSE_MS) throw thrown;
      await sleep(Math.max(pause, asked), undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
  return attempt();
}
