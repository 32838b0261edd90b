// Plain JavaScript, so that `node --import` can load it into the built command line too.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const GIT_WRITERS =
  /^(init|fetch|fast-import|read-tree|checkout-index|update-index|update-ref|symbolic-ref|add|commit)$/;

/**
 * Calls `onStep` before each write to the disk and each git command that writes, and fails that step for lack
 * of space if it returns true. Steps that only free space are marked. Returns the way to stop.
 */
export function interceptSteps(onStep) {
  const [realFs, realSpawn] = [{ ...fs }, childProcess.spawn];
  const names = ["writeFileSync", "appendFileSync", "renameSync", "linkSync", "symlinkSync", "rmSync", "unlinkSync"];
  let [isInside, isStopped] = [false, false];
  for (const name of names) {
    const frees = name === "rmSync" || name === "unlinkSync";
    fs[name] = (...args) => {
      const isBookkeeping = /[./]lock[./][^/]*\+/.test(String(args[0])) && name !== "renameSync";
      if (isStopped || isInside || isBookkeeping || (frees && !fs.existsSync(args[0]))) return realFs[name](...args);
      if (onStep({ what: `${name} ${args[0]}`, frees }) && !frees) {
        throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC", syscall: name });
      }
      isInside = true;
      try {
        return realFs[name](...args);
      } finally {
        isInside = false;
      }
    };
  }
  childProcess.spawn = (command, args, options) => {
    const verb = args.find((word) => GIT_WRITERS.test(word));
    if (!verb || !onStep({ what: `git ${verb}`, frees: false })) return realSpawn(command, args, options);
    return realSpawn("sh", ["-c", "echo 'fatal: write error: No space left on device' >&2; exit 128"], options);
  };
  syncBuiltinESMExports();
  return () => {
    // Node keeps its own references to some of these functions.
    isStopped = true;
    for (const name of names) fs[name] = realFs[name];
    childProcess.spawn = realSpawn;
    syncBuiltinESMExports();
  };
}

// A number kills the process before that step; other text, before the first step that it matches.
const { KILL_AT } = process.env;
if (KILL_AT) {
  let count = 0;
  interceptSteps(({ what }) => {
    if (/^\d+$/.test(KILL_AT) ? count++ === Number(KILL_AT) : new RegExp(KILL_AT).test(what)) {
      process.kill(process.pid, "SIGKILL");
    }
    return false;
  });
}
