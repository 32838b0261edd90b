import { EXIT } from "../report/exit.js";
import { main } from "./main.js";

// A reader that stops early, as `head` does, is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
// Any moment is a safe one to stop at: the next run finishes a transaction that was under way.
process.on("SIGINT", () => {
  // While an editor or the conflict screen has the terminal, the interrupt is theirs.
  if (process.listenerCount("SIGINT") === 1) process.exit(EXIT.interrupted);
});
process.on("uncaughtException", (error) => {
  process.stderr.write(`error: ${error.stack ?? error} [bug]\n`);
  process.exit(EXIT.bug);
});

process.exitCode = await main(process.argv.slice(2), {
  cwd: process.cwd(),
  stdout: process.stdout,
  stderr: process.stderr,
  get stdin() {
    return process.stdin;
  },
});
