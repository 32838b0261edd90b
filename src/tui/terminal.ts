import { createInterface, emitKeypressEvents, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { onExit } from "signal-exit";
import type { Size } from "./state.js";

// The alternate screen, no cursor, no wrapping at the margin, and bracketed paste.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[0m\x1b[?1049l";
/** How long a lone Esc may be the start of a sequence. */
const ESCAPE_MS = 100;

const KEY_NAMES: Record<string, string> = {
  ...{ return: "Enter", enter: "Enter", escape: "Esc", tab: "Tab", space: "Space", backspace: "Backspace" },
  ...{ up: "Up", down: "Down", left: "Left", right: "Right" },
  ...{ pageup: "PgUp", pagedown: "PgDn", home: "Home", end: "End" },
};

/**
 * The real terminal. Ink has no alternate screen, cannot lend the terminal to an editor, takes keys that
 * arrive together for one, and draws nothing when CI is set, so it makes the frames and this does the rest.
 */
export class Terminal {
  private lines: string[] = [];
  private isPasting = false;
  private release?: () => void;

  constructor(private readonly on: { key(key: string): void; resize(): void; interrupt(): void }) {
    emitKeypressEvents(process.stdin, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }));
  }

  size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  enter(): void {
    const { stdin, stdout } = process;
    const leave = (): void => this.leave();
    const resized = (): void => {
      this.clear();
      this.on.resize();
    };
    const forget = onExit(leave);
    // Before any handler prints the crash, which the alternate screen would take away with it.
    process.on("uncaughtExceptionMonitor", leave).on("SIGINT", this.on.interrupt);
    stdout.on("resize", resized);
    stdin.setRawMode(true).on("keypress", this.pressed).on("end", this.on.interrupt).resume();
    stdout.write(ENTER);
    this.clear();
    this.release = () => {
      forget();
      process.off("uncaughtExceptionMonitor", leave).off("SIGINT", this.on.interrupt);
      stdout.off("resize", resized).write(LEAVE);
      stdin.off("keypress", this.pressed).off("end", this.on.interrupt).setRawMode(false).pause();
    };
  }

  leave(): void {
    const { release } = this;
    this.release = undefined;
    release?.();
  }

  /** Delivers the keys that were typed so far. Input is read between two turns of the event loop. */
  async catchUp(): Promise<void> {
    await setImmediate();
    await setImmediate();
  }

  clear(): void {
    this.lines = [];
  }

  /** Rewrites the lines that differ from the last frame. */
  paint(frame: string): void {
    if (!this.release) return;
    const given = frame.split("\n");
    const lines = Array.from({ length: this.size().rows }, (_, row) => given[row] ?? "");
    const changes = lines.map((line, row) => (line === this.lines[row] ? "" : `\x1b[${row + 1};1H\x1b[2K${line}`));
    this.lines = lines;
    // As one synchronized update, where the terminal knows them.
    if (changes.some(Boolean)) process.stdout.write(`\x1b[?2026h${changes.join("")}\x1b[?2026l`);
  }

  /** Pasted text is dropped: every letter of it would be a command. */
  private readonly pressed = (_: string | undefined, { name = "", ctrl, meta, sequence = "" }: Key): void => {
    if (name.startsWith("paste-")) this.isPasting = name === "paste-start";
    else if (ctrl && name === "c") this.on.interrupt();
    else if (this.isPasting || (meta && name !== "escape")) return;
    else this.on.key(KEY_NAMES[name] ?? (ctrl ? `Ctrl-${name.toUpperCase()}` : sequence));
  };
}
