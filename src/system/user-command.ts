// Runs a command that a user wrote, such as `verify` or a resolver.
import { execa } from "execa";
import { PatchqError } from "../base/error.js";
import { callContext } from "./call-context.js";
import { newFamily } from "./processes.js";
import { shellCommand } from "./programs.js";

/** A process in a group of its own gets none of these from the terminal. */
const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export interface CommandOptions {
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  /** Open files. A pipe would stay open for as long as a server that the command started. */
  output: readonly [stdout: number, stderr: number];
  seconds?: number;
}

export interface CommandResult {
  /** Missing if a signal ended it. */
  exitCode?: number;
  signal?: string;
  /** It was stopped after `seconds`. */
  isLate: boolean;
}

/** If patchq is interrupted or ended, or the time is up, the command ends with all that it has started. */
export async function runUserCommand(command: string, options: CommandOptions): Promise<CommandResult> {
  const { cwd, env, output, seconds } = options;
  const { signal } = callContext();
  signal?.throwIfAborted();
  const stdio = ["ignore", output[0] as 1, output[1] as 2] as const;
  const { detached, mark, end } = newFamily();
  const settings = { cwd, env: { ...env, ...mark }, extendEnv: false, stdio, reject: false, detached } as const;
  const child = execa(...shellCommand(command), settings);
  let stoppedBy: "time" | "interrupt" | undefined;
  const stop = (cause: typeof stoppedBy): void => {
    if (!stoppedBy && child.pid) end(child.pid);
    stoppedBy ??= cause;
  };
  const interrupt = (): void => stop("interrupt");
  const onSignal = (name: NodeJS.Signals): void => {
    interrupt();
    // This listener is gone by now. With no other, the signal would have ended the process.
    if (process.listenerCount(name) === 0) process.kill(process.pid, name);
  };
  const timer = seconds === undefined ? undefined : setTimeout(stop, Math.min(seconds * 1000, LONGEST_TIMER), "time");
  for (const name of ENDING_SIGNALS) process.prependOnceListener(name, onSignal);
  process.on("exit", interrupt);
  signal?.addEventListener("abort", interrupt);
  const result = await child;
  // Ctrl-C may reach the command first, and does not reach what that started in the background.
  if (result.signal === "SIGINT") interrupt();
  clearTimeout(timer);
  for (const name of ENDING_SIGNALS) process.off(name, onSignal);
  process.off("exit", interrupt);
  signal?.removeEventListener("abort", interrupt);
  signal?.throwIfAborted();
  if (stoppedBy === "interrupt") throw new PatchqError("interrupted", "interrupted");
  return { exitCode: result.exitCode, signal: result.signal, isLate: stoppedBy === "time" };
}
