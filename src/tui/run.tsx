import { PatchqError } from "../base/error.js";
import { openConflicts, type TreeOptions } from "../operations/resolve.js";
import type { Report } from "../report/schema.js";
import { Controller, type Display, pausedReport } from "./controller.js";
import { Frames } from "./frames.js";
import { Terminal } from "./terminal.js";

const POLL_MS = 400;

/** Shows a paused operation's conflicts until it completes, is aborted or is left, and returns its last report. */
export async function runScreen({ color, ...options }: TreeOptions & { color: boolean }): Promise<Report> {
  let isShowing = false;
  // The session outlives the opening, and its progress must not be written over the screen.
  const conflicts = await openConflicts({
    ...options,
    progress: (...news) => isShowing || options.progress?.(...news),
  });
  if (conflicts.entries.length === 0) return pausedReport(conflicts);
  isShowing = true;

  const keys: string[] = [];
  let wake = (): void => undefined;
  let [isBusy, isInterrupted] = [false, false];
  const terminal = new Terminal(
    (key) => {
      if (key === "Ctrl-C") interrupt();
      keys.push(key);
      wake();
    },
    () => controller.resize(),
  );
  const interrupt = (): void => {
    isInterrupted = true;
    terminal.leave();
    // Raw mode kept the signal from being sent, and a long fetch should not have to end first.
    if (isBusy) process.kill(process.pid, "SIGINT");
  };
  const frames = new Frames(color);
  const display: Display = {
    size: () => terminal.size(),
    show: (state, board) => terminal.paint(frames.of(state, board)),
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
  try {
    terminal.enter();
    controller.show();
    while (!controller.report) {
      if (keys.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      if (isInterrupted) throw new PatchqError("interrupted", "interrupted");
      const key = keys.shift();
      isBusy = true;
      await (key === undefined ? controller.poll() : controller.press(key));
      isBusy = false;
    }
    return controller.report;
  } finally {
    clearInterval(timer);
    frames.close();
    terminal.leave();
  }
}
