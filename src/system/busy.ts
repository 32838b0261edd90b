// Windows refuses to rename or delete a file that is open, and virus scanners and indexers open each new file for a
// moment. Elsewhere these errors are final.
import { setTimeout as sleep } from "node:timers/promises";

const BUSY = new Set(["EBUSY", "EPERM", "EACCES", "ENOTEMPTY"]);
/** About four seconds in all. */
const PAUSES_MS = process.platform === "win32" ? [5, 15, 30, 50, 100, 200, 400, 800, 800, 800, 800] : [];

/** Repeats a file-system call while another program has its file open. */
export function whileBusy<T>(call: () => T, pauses: readonly number[] = PAUSES_MS): T {
  for (const pause of pauses) {
    try {
      return call();
    } catch (thrown) {
      if (!isBusy(thrown)) throw thrown;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  return call();
}

/** As `whileBusy`, for packs. patchq's own idle readers hold those open, and end only if the wait does not block. */
export async function whileInUse<T>(call: () => T, pauses: readonly number[] = PAUSES_MS): Promise<T> {
  for (const pause of pauses) {
    try {
      return call();
    } catch (thrown) {
      if (!isBusy(thrown)) throw thrown;
      await sleep(pause);
    }
  }
  return call();
}

function isBusy(thrown: unknown): boolean {
  return BUSY.has((thrown as NodeJS.ErrnoException).code ?? "");
}
