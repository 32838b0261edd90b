// What one call of the library sets for all the work that it starts. Git is run from about a hundred places; an
// argument could be forgotten at any of them, and that git process could then not be stopped.
import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import { hasCode, PatchqError } from "../base/error.js";

export interface CallOptions {
  /** Stops the call, which then throws a `PatchqError` with the code `interrupted`. */
  signal?: AbortSignal;
  /** The cache folder, instead of the one that the environment names. A relative path starts at `cwd`. */
  cacheDir?: string;
}

const storage = new AsyncLocalStorage<CallOptions>();

/** Runs `work` with its own signal and cache folder. Calls that run at the same time do not affect each other. */
export async function withCallContext<T>(
  { signal, cacheDir, cwd = "." }: CallOptions & { cwd?: string },
  work: () => Promise<T>,
): Promise<T> {
  // Using the storage slows down every promise in the process.
  if (!signal && !cacheDir && !storage.getStore()) return work();
  if (signal?.aborted) throw interrupted();
  // A signal of its own: each git process listens to it, and Node prints a warning after ten listeners.
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const abort = (): void => controller.abort(interrupted());
  signal?.addEventListener("abort", abort);
  try {
    return await storage.run({ signal: controller.signal, cacheDir: cacheDir && resolve(cwd, cacheDir) }, work);
  } catch (thrown) {
    // Code that handles a failure of git may have replaced the error.
    const isReplaced = signal?.aborted && !hasCode(thrown, "interrupted");
    throw isReplaced ? interrupted() : thrown;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

/** Empty on the command line. The signal's reason is a `PatchqError`, so `throwIfAborted` throws the right error. */
export function callContext(): CallOptions {
  return storage.getStore() ?? {};
}

function interrupted(): PatchqError {
  return new PatchqError("interrupted", "the call was aborted");
}
