import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { openConflicts } from "../commands/resolve.js";
import { pausedReport } from "../conflicts/pause-report.js";
import type { Report } from "../report/schema.js";
import { lendTerminal } from "../system/terminal.js";
import { Controller, type Display, type ScreenOptions } from "./controller.js";
import { Frames } from "./frames.js";
import { isHarmless } from "./keys.js";
import type { Board, State } from "./state.js";
import { Terminal } from "./terminal.js";

const POLL_MS = 400;

/** Shows a paused operation's conflicts until it completes, is aborted or is left, and returns its last report. */
export async function runScreen({ color, ...options }: ScreenOptions & { color: boolean }): Promise<Report> {
  const conflicts = await openConflicts(options);
  if (conflicts.entries.length === 0) return pausedReport(conflicts);

  const keys: string[] = [];
  /** The patches and the entries that have been on the screen. */
  const drawn = new WeakSet<object>();
  const isUnseen = ({ cursor, pages }: State, { entries }: Board): boolean =>
    pages.length === 0 && !drawn.has(required(entries[cursor]));
  let wake = (): void => undefined;
  let giveBack: (() => void) | undefined;
  let [isBusy, isClosed] = [false, false];
  const frames = new Frames(color);
  const terminal = new Terminal({
    key(key) {
      keys.push(key);
      wake();
    },
    resize: () => controller.resize(),
    interrupt() {
      close();
      wake();
      // Raw mode kept the terminal from signalling the process group, and a long fetch should not have to end first.
      if (isBusy) process.kill(0, "SIGINT");
    },
  });
  const display: Display = {
    size: () => terminal.size(),
    show: (state, board) => isClosed || isUnseen(state, board) || terminal.paint(frames.of(state, board)),
    clear: () => terminal.clear(),
    // The whole process group, as the terminal would, so that the shell notices even under npx.
    suspend: () => display.away(async () => void process.kill(0, "SIGTSTP")),
    async away(work) {
      terminal.leave();
      try {
        return await work();
      } finally {
        terminal.enter();
        controller.resize();
      }
    },
  };
  const controller = new Controller(conflicts, display, options);
  const timer = setInterval(() => wake(), POLL_MS);
  const close = (): void => {
    isClosed = true;
    clearInterval(timer);
    frames.close();
    terminal.leave();
    giveBack?.();
  };
  /** Draws an entry for the first time. What was typed until that moment cannot be an answer to it. */
  const reveal = async (): Promise<void> => {
    const [state, board] = controller.view();
    const frame = frames.of(state, board);
    await terminal.catchUp();
    if (!drawn.has(board) || !keys.every(isHarmless)) keys.length = 0;
    drawn.add(board).add(required(board.entries[state.cursor]));
    // The window may have changed its size meanwhile.
    if (controller.view()[0] === state) terminal.paint(frame);
    else controller.show();
  };
  try {
    // The first frame is the slow one, and is made while the line of progress still shows.
    frames.of(...controller.view());
    options.progress?.();
    giveBack = lendTerminal();
    terminal.enter();
    while (!controller.report) {
      if (!isClosed && isUnseen(...controller.view())) await reveal();
      if (keys.length === 0 && !isClosed) await new Promise<void>((resolve) => (wake = resolve));
      if (isClosed) throw new PatchqError("interrupted", "interrupted");
      const key = keys.shift();
      isBusy = true;
      await (key === undefined ? controller.poll() : controller.press(key));
      isBusy = false;
      // One frame for keys that arrived together, so that a key held down builds no backlog.
      if (key !== undefined && keys.length === 0) controller.show();
    }
    return controller.report;
  } finally {
    close();
  }
}
