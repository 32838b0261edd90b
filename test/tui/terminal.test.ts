import fs from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { VirtualTerminal } from "../../src/tooling/virtual-terminal.js";
import { scratch } from "../support/git.js";
import { BIN, text, World } from "../support/world.js";
import { twoConflicts } from "./screen.js";

/** Runs the built command under a shell that then reports its exit code and the terminal's line mode. */
function launch(world: World, args: string[], env = {}) {
  const script = 'trap : INT; "$@"; echo "exit=$? $(stty -a | grep -o -- "-*icanon")"; echo finished';
  const terminal = new VirtualTerminal("sh", ["-c", script, "sh", process.execPath, BIN, ...args], {
    ...{ cwd: world.root, columns: 80, rows: 24 },
    env: { PATCHQ_CACHE: world.cache, ...env },
  });
  onTestFinished(() => terminal.pty.kill());
  return terminal;
}

async function expectRestored(terminal: VirtualTerminal, code: number) {
  expect(await terminal.shows("finished")).toContain(`exit=${code} icanon`);
  expect(terminal.emulator.buffer.active.type).toBe("normal");
  expect(terminal.emulator.modes).toMatchObject({ wraparoundMode: true, bracketedPasteMode: false });
}

it("rebases through the screen: a resize, an editor that reads the keyboard, and keys that arrive together", async () => {
  const world = new World();
  world.queue([text(), text({ 5: "patched five", 30: "patched thirty" })]);
  const target = world.upstream.commit(text({ 5: "early", 30: "late" }));
  const editor = join(scratch(), "my editor.cjs");
  const program = `const fs = require("fs"), [, , file] = process.argv;
    console.log("type the answer");
    process.stdin.once("data", (line) => {
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/<{7}[^]*?>{7}.*\\n/, line));
      process.exit();
    });`;
  fs.writeFileSync(editor, program);
  const terminal = launch(world, ["rebase", "--to", target], { EDITOR: `"${process.execPath}" "${editor}"` });
  await terminal.shows("patched five");
  terminal.resize(140, 30);
  await terminal.shows("│ ── 2 patch");
  terminal.pty.write("e");
  await terminal.shows("type the answer");
  terminal.pty.write("by hand\r");
  await terminal.shows("conflict 2 of 2, 1 open");
  terminal.pty.write("\x1b[200~pasted dXy\x1b[201~1z\x1b[A\x1b[B2c");
  await expectRestored(terminal, 0);
  expect(await world.rebuilt()).toEqual(text({ 5: "by hand", 30: "patched thirty" }));
});

it("opens the screen when DEV=true is set for some other program", async () => {
  const terminal = launch(await twoConflicts(), ["resolve"], { DEV: "true" });
  await terminal.shows("conflict 1 of 2");
  terminal.pty.write("q");
  await expectRestored(terminal, 3);
});

it("takes no key for an answer to a conflict that was not drawn yet", async () => {
  const world = new World();
  const first = { 5: "patched five", 20: "patched twenty" };
  world.queue([text(), text(first), text({ ...first, 35: "patched last" })]);
  const target = world.upstream.commit(text({ 5: "early", 20: "middle", 35: "late" }));
  const terminal = launch(world, ["rebase", "--to", target]);
  terminal.pty.write("22c\r");
  await terminal.shows("conflict 1 of 2, 2 open");
  terminal.pty.write("11");
  await terminal.shows("conflict 2 of 2, 1 open");
  terminal.pty.write("2c1c");
  await terminal.shows("patched last");
  terminal.pty.write("q");
  await expectRestored(terminal, 3);
  expect(await world.json(0, "resolve", "--list")).toMatchObject({ patch: "2.patch", conflicts: [{ state: "open" }] });
  expect(world.read("vendor/lib/f")).toMatch(/early\n[^<]*patched twenty\n/);
});

it("restores the terminal and keeps the answers after Ctrl-C", async () => {
  const world = await twoConflicts();
  const terminal = launch(world, ["resolve"]);
  await terminal.shows("patched five");
  terminal.pty.write("1");
  await terminal.shows("1 open");
  terminal.pty.write("\x03");
  await expectRestored(terminal, 130);
  expect(world.read("vendor/lib/f")).toContain("line 4\nearly\nline 6\n");
});

it.each([
  ["a crash", 'throw new Error("planted fault")', 70],
  ["SIGTERM", 'process.kill(process.pid, "SIGTERM")', 143],
  ["SIGINT", 'process.kill(process.pid, "SIGINT")', 130],
])("restores the terminal after %s", async (_, fault, code) => {
  const preload = join(scratch(), "fault.cjs");
  fs.writeFileSync(preload, `process.on("SIGWINCH", () => { ${fault} });`);
  const terminal = launch(await twoConflicts(), ["resolve"], { NODE_OPTIONS: `--require "${preload}"` });
  await terminal.shows("patched five");
  terminal.resize(100, 40);
  await expectRestored(terminal, code);
  expect(terminal.text().includes("planted fault")).toBe(code === 70);
});
