import { printable } from "../base/text.js";
import type { Progress } from "../cache/remote.js";

interface Stream {
  write(chunk: string | Uint8Array): unknown;
  isTTY?: boolean;
  columns?: number;
}

/** What the command line runs in. Tests supply their own. */
export interface Terminal {
  cwd: string;
  stdin: AsyncIterable<Buffer> & { isTTY?: boolean };
  stdout: Stream;
  stderr: Stream;
}

const BAR_WIDTH = 20;
const QUIET_MS = 300;

export function wantsColor(choice: unknown, stream: Stream): boolean {
  if (choice === "always" || choice === "never" || choice === false) return choice === "always";
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/** A progress line, by default shown after `QUIET_MS`. If the stream is not a terminal, only lock waits are printed. */
export function progressOn(stream: Stream, isAtOnce = false): Progress {
  let [line, isShown] = ["", false];
  let timer: NodeJS.Timeout | undefined;
  const draw = (): void => {
    isShown = true;
    // Room is left for the ^C that a terminal echoes, which would otherwise wrap and leave the line on the screen.
    stream.write(`\r${line.slice(0, (stream.columns || 80) - 3)}\x1b[K`);
  };
  return (activity, fraction, kind) => {
    if (!stream.isTTY || process.env.TERM === "dumb") {
      if (kind) stream.write(`${activity}\n`);
      return;
    }
    if (activity === undefined) {
      clearTimeout(timer);
      if (isShown) stream.write("\r\x1b[K");
      [timer, isShown] = [undefined, false];
      return;
    }
    const done = Math.round(Math.min(fraction ?? 0, 1) * BAR_WIDTH);
    const bar =
      fraction === undefined
        ? ""
        : `[${"#".repeat(done).padEnd(BAR_WIDTH, ".")}] ${`${Math.floor(fraction * 100)}%`.padStart(4)} `;
    line = bar + printable(activity);
    if (isShown || isAtOnce) draw();
    else timer ??= setTimeout(draw, QUIET_MS).unref();
  };
}
