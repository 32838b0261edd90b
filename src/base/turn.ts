/** Lets waiting I/O go on. A long computation that never did so would hold up the downloads that it is meant to overlap. */
export function nextTurn(): Promise<void> {
  return new Promise(setImmediate);
}
