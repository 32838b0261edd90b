import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { withCallContext } from "../../src/system/call-context.js";
import { runUserCommand } from "../../src/system/user-command.js";
import { scratch } from "../support/git.js";
import { BIN, text, World } from "../support/world.js";

const run = (command, cwd, seconds?) => runUserCommand(command, { cwd, env: process.env, output: [2, 2], seconds });

function ended(pid) {
  const state = () => spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim();
  return vi.waitFor(() => expect(state()).toMatch(/^(Z|$)/), 60_000);
}

test("a command's exit code is its result", async () => {
  expect(await run("exit 7", scratch())).toEqual({ exitCode: 7, isLate: false });
});

test("a command is stopped when its time is up", async () => {
  expect(await run("sleep 600", scratch(), 0.01)).toMatchObject({ isLate: true });
});

test.skipIf(process.platform === "win32")("an interrupt also ends a child that ignores SIGTERM", async () => {
  const cwd = scratch();
  const controller = new AbortController();
  const command = "trap '' TERM; sleep 600 & echo $! >new; mv new child; wait";
  const running = withCallContext({ signal: controller.signal }, () => run(command, cwd));
  const pid = await vi.waitFor(() => fs.readFileSync(join(cwd, "child"), "utf8").trim(), 60_000);
  controller.abort();
  await expect(running).rejects.toMatchObject({ code: "interrupted" });
  await ended(pid);
});

// The options of `script` are those of util-linux.
test.runIf(process.platform === "linux")("verify can ask on the terminal, and still ends with patchq", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], 'verify: exec sh "$PATCHQ_ROOT/verify"\n');
  const lines = [
    'cd "$PATCHQ_ROOT"; trap "" HUP TERM',
    "head -n 1 /dev/tty >answer",
    "(sleep 600 & echo $! >orphan)",
    "env -i sleep 600 & echo $! >unmarked",
    "kill $PPID; wait",
  ];
  w.write("verify", lines.join("\n"));
  const env = { ...process.env, PATCHQ_CACHE: w.cache, SHELL: "/bin/sh", NODE: process.execPath, BIN };
  spawnSync("script", ["-qc", '"$NODE" "$BIN" bisect --patches', "/dev/null"], { cwd: w.root, env, input: "typed\n" });
  expect(w.read("answer")).toBe("typed\n");
  for (const file of ["orphan", "unmarked"]) await ended(w.read(file).trim());
});
