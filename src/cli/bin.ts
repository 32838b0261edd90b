import { constants } from "node:os";
import { EXIT } from "../report/exit.js";
import { main } from "./main.js";

// A reader that stops early, as `head` does, is not an error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) process.stderr.write(`error: cannot write the output: ${error.message} [io]\n`);
    process.exit(EXIT.couldNotRun);
  });
}
// It is safe to stop at any moment: the next run finishes a transaction that was under way.
process.on("SIGINT", () => {
  // While an editor or the conflict screen has the terminal, they handle the interrupt.
  if (process.listenerCount("SIGINT") > 1) return;
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  process.exit(EXIT.interrupted);
});
// Exiting, unlike dying of the signal, stops the git processes too.
for (const signal of ["SIGTERM", "SIGHUP"] as const)
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
process.on("uncaughtException", (error) => {
  process.stderr.write(`error: ${error.stack ?? error} [bug]\n`);
  process.exit(EXIT.bug);
});

const terminal = {
  cwd: process.cwd(),
  stdout: process.stdout,
  stderr: process.stderr,
  get stdin() {
    return process.stdin;
  },
};
main(process.argv.slice(2), terminal).then((code) => {
  // Once the output has drained, there is no need to wait for idle git processes to end.
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
});
