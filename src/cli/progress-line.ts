import type { Progress } from "../base/progress.js";
import { printable } from "../base/text.js";
import { beforeLending, isTerminalLent } from "../system/terminal.js";

export interface Stream {
  write(chunk: string | Uint8Array): unknown;
  isTTY?: boolean;
  columns?: number;
  rows?: number;
}

const BAR_WIDTH = 20;
/** How long work goes on before it is shown. Well under a second, since no timer fires once a computation has begun. */
const QUIET_MS = 300;
const TICK_MS = 100;

/** One line on a terminal that shows what a command is doing. Any other stream gets only waits and steps. */
export class ProgressLine {
  private readonly isDrawn: boolean;
  private activity?: string;
  private shown = "";
  /** When the command began or last wrote, and when its activity is due to be shown. */
  private silentSince = performance.now();
  private due = 0;

  constructor(private readonly stream: Stream) {
    this.isDrawn = stream.isTTY === true && process.env.TERM !== "dumb";
  }

  /** Keeps the line while a command runs. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    if (!this.isDrawn) return work();
    const timer = setInterval(() => this.draw(), TICK_MS).unref();
    beforeLending.add(this.wipe);
    try {
      return await work();
    } finally {
      clearInterval(timer);
      beforeLending.delete(this.wipe);
      this.wipe();
    }
  }

  /** A report draws too, because no timer fires while a computation blocks the event loop. */
  readonly report: Progress = (activity, fraction, kind) => {
    if (!this.isDrawn) {
      if (kind) this.stream.write(`${activity}\n`);
      return;
    }
    if (this.activity === undefined) this.due = performance.now() + QUIET_MS;
    this.activity = activity === undefined ? undefined : barOf(fraction) + printable(activity);
    this.draw();
  };

  /** Shows an activity at once, for work that will block the event loop and make no report. */
  announce(activity: string): void {
    [this.activity, this.due] = [activity, 0];
    this.draw();
  }

  /** The stream, with the line wiped before each write. */
  around(stream: Stream): Stream {
    const write = (chunk: string | Uint8Array): unknown => {
      this.wipe();
      return stream.write(chunk);
    };
    if (!this.isDrawn) return stream;
    return {
      write,
      isTTY: stream.isTTY,
      get columns(): number | undefined {
        return stream.columns;
      },
      get rows(): number | undefined {
        return stream.rows;
      },
    };
  }

  private readonly wipe = (): void => {
    this.show("");
    this.silentSince = performance.now();
  };

  private draw(): void {
    const now = performance.now();
    const seconds = Math.floor((now - this.silentSince) / 1000);
    if (isTerminalLent()) this.silentSince = now;
    else if (this.activity !== undefined && (this.shown || now >= this.due)) this.show(this.activity);
    else if (now - this.silentSince < QUIET_MS) this.show("");
    else this.show(seconds > 0 ? `Working (${seconds} s)` : "Working");
  }

  private show(text: string): void {
    // Room is left for the ^C that a terminal echoes, which would otherwise wrap and leave the line on the screen.
    const line = text.slice(0, (this.stream.columns || 80) - 3);
    if (this.isDrawn && line !== this.shown) this.stream.write(`\r${line}\x1b[K`);
    this.shown = line;
  }
}

function barOf(fraction: number | undefined): string {
  if (fraction === undefined) return "";
  const done = Math.round(Math.min(fraction, 1) * BAR_WIDTH);
  return `[${"#".repeat(done).padEnd(BAR_WIDTH, ".")}] ${`${Math.floor(fraction * 100)}%`.padStart(4)} `;
}
