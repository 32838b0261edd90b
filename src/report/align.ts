/** A run of lines that two texts share, or in which they differ. */
export interface Run {
  same: boolean;
  before: string[];
  after: string[];
}

export function align(before: string[], after: string[]): Run[] {
  let head = 0;
  while (head < before.length && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < Math.min(before.length, after.length) && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [b, a] = [before.length - tail, after.length - tail];
  return [
    { same: true, before: before.slice(0, head), after: after.slice(0, head) },
    { same: false, before: before.slice(head, b), after: after.slice(head, a) },
    { same: true, before: before.slice(b), after: after.slice(a) },
  ].filter((run) => run.before.length || run.after.length);
}
