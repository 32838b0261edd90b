/** Yields to the event loop, so that a long computation does not stall the downloads that run beside it. */
export function nextTurn(): Promise<void> {
  return new Promise(setImmediate);
}

/** Like `Promise.all`, but nothing is left running, and which error is thrown does not depend on which came first. */
export async function allInOrder<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
  return Promise.all(work);
}
