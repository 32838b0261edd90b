// A process has one terminal. While another program may write or ask on it, a line of progress would erase its words.

const loans = new Set<object>();

/** Called just before the terminal is lent, to wipe what is drawn on it. */
export const beforeLending = new Set<() => void>();

export function isTerminalLent(): boolean {
  return loans.size > 0;
}

/** No progress is drawn until the result is called. */
export function lendTerminal(): () => void {
  for (const wipe of beforeLending) wipe();
  const giveBack = (): void => void loans.delete(giveBack);
  loans.add(giveBack);
  return giveBack;
}

/** No progress is drawn until `work` ends. */
export async function lendingTerminal<T>(work: () => PromiseLike<T>): Promise<T> {
  const giveBack = lendTerminal();
  try {
    return await work();
  } finally {
    giveBack();
  }
}
