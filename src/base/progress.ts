/** Reports slow work: what it is, and how far it is from 0 to 1. Called with nothing when the work ends. */
export type Progress = (activity?: string, fraction?: number, kind?: "waiting" | "step") => void;

/** A loop reports no more often than this, so a quick one never does. */
const REPORT_MS = 100;

/** The items, for a `for` loop that reports how far it is. It needs no timer, so the loop may block the event loop. */
export function* withProgress<T>(progress: Progress | undefined, activity: string, items: readonly T[]): Generator<T> {
  const meter = new Meter(progress, activity, items.length);
  try {
    for (const item of items) {
      yield item;
      meter.step();
    }
  } finally {
    meter.end();
  }
}

/** `Promise.all(items.map(work))`, which reports how many are done. */
export async function mapWithProgress<T, R>(
  progress: Progress | undefined,
  activity: string,
  items: readonly T[],
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const meter = new Meter(progress, activity, items.length);
  try {
    return await Promise.all(items.map((item) => work(item).finally(() => meter.step())));
  } finally {
    meter.end();
  }
}

class Meter {
  private done = 0;
  private last = performance.now();
  private hasReported = false;

  constructor(
    private progress: Progress | undefined,
    private readonly activity: string,
    private readonly total: number,
  ) {}

  step(): void {
    this.done++;
    const now = performance.now();
    if (now - this.last < REPORT_MS || this.done === this.total) return;
    [this.last, this.hasReported] = [now, true];
    this.progress?.(this.activity, this.done / this.total);
  }

  end(): void {
    if (this.hasReported) this.progress?.();
    // After one item fails, the others still run to their end.
    this.progress = undefined;
  }
}
