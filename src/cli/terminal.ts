import { ProgressLine, type Stream } from "./progress-line.js";

/** What the command line runs in. Tests supply their own. */
export interface Terminal {
  cwd: string;
  stdin: AsyncIterable<Buffer> & { isTTY?: boolean };
  stdout: Stream;
  stderr: Stream;
}

export interface WatchedTerminal extends Terminal {
  line: ProgressLine;
}

/** Gives a terminal a line of progress, which whatever is written wipes first. */
export function watched(terminal: Terminal): WatchedTerminal {
  const line = new ProgressLine(terminal.stderr);
  return {
    cwd: terminal.cwd,
    line,
    stdout: line.around(terminal.stdout),
    stderr: line.around(terminal.stderr),
    get stdin(): Terminal["stdin"] {
      return terminal.stdin;
    },
  };
}

export function wantsColor(choice: unknown, stream: Stream): boolean {
  if (choice === "always" || choice === "never" || choice === false) return choice === "always";
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}
