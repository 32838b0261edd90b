import { setTimeout as sleep } from "node:timers/promises";
import { type IPty, spawn } from "@lydell/node-pty";
import xterm, { type Terminal } from "@xterm/headless";

interface Launch {
  cwd: string;
  columns: number;
  rows: number;
  env?: NodeJS.ProcessEnv;
}

const PATIENCE_MS = 60_000;

/** A program in a real pseudo-terminal, with an emulator to show what a person would see. */
export class VirtualTerminal {
  readonly emulator: Terminal;
  readonly exited: Promise<{ exitCode: number; signal?: number }>;
  readonly pty: IPty;

  constructor(program: string, args: string[], { cwd, columns: cols, rows, env }: Launch) {
    this.emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.pty = spawn(program, args, { name: "xterm-256color", cwd, cols, rows, env: { ...process.env, ...env } });
    this.pty.onData((data) => this.emulator.write(data));
    this.exited = new Promise((resolve) => this.pty.onExit((exit) => this.emulator.write("", () => resolve(exit))));
  }

  text(): string {
    const { buffer, rows } = this.emulator;
    const line = (row: number): string =>
      buffer.active.getLine(buffer.active.baseY + row)?.translateToString(true) ?? "";
    return Array.from({ length: rows }, (_, row) => line(row)).join("\n");
  }

  /** Waits until the screen holds some text. */
  async shows(wanted: string): Promise<string> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
      if (this.text().includes(wanted)) return this.text();
    }
    throw new Error(`the screen never showed "${wanted}":\n${this.text()}`);
  }

  resize(columns: number, rows: number): void {
    this.emulator.resize(columns, rows);
    this.pty.resize(columns, rows);
  }
}
