import fs from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, test, vi } from "vitest";
import { whileBusy, whileInUse } from "../../src/system/busy.js";
import { settingCommand, shellCommand } from "../../src/system/programs.js";
import { scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

afterEach(() => vi.unstubAllEnvs());

test("a git in upstream's tree or in the project is not run", async () => {
  const w = new World();
  const own = { git: ["100755", "#!/bin/sh\nexit 9\n"] as [string, string], "git.cmd": "exit /b 9\r\n" };
  w.queue([
    { ...text(), ...own },
    { ...text({ 5: "five" }), ...own },
  ]);
  fs.writeFileSync(join(w.root, "git"), own.git[1], { mode: 0o755 });
  fs.writeFileSync(join(w.root, "git.exe"), "not a program");
  vi.stubEnv("PATH", [".", "", process.env.PATH].join(delimiter));
  await w.ok("apply");
  w.edit(text({ 5: "FIVE" }));
  await w.ok("refresh");
  expect(w.read("patches/lib/1.patch")).toContain("+FIVE");
});

test("nor is an sh there, for a resolver or for verify", async () => {
  const w = new World();
  const own = { sh: ["100755", "#!/bin/sh\nexit 9\n"] as [string, string] };
  w.queue(
    [
      { ...text(), ...own },
      { ...text({ 5: "five" }), ...own },
    ],
    "verify: grep -q five f\n",
  );
  fs.writeFileSync(join(w.root, "sh"), own.sh[1], { mode: 0o755 });
  vi.stubEnv("PATH", [".", process.env.PATH].join(delimiter));
  const to = w.upstream.commit({ ...text({ 5: "new" }), ...own });
  await w.ok("apply");
  await w.ok("rebase", "--to", to, "--resolver", "cp %B %A", "--accept-proposals", "--verify");
  expect(w.read("patches/lib/1.patch")).toContain("-new\n+five\n");
});

test("a missing git has its own code", async () => {
  const w = new World();
  w.queue([text()]);
  vi.stubEnv("PATH", scratch());
  expect(await w.exits(2, "apply")).toContain("[git-missing]");
});

const PRINT = ["-p", "JSON.stringify(process.argv.slice(1))", "a b", "$HOME;%PATH%"];

test("a setting that is a path is started without a shell, spaces and all", () => {
  const program = join(scratch(), "my editor.exe");
  fs.writeFileSync(program, "", { mode: 0o755 });
  expect(settingCommand(program, ["a b"])).toEqual([program, ["a b"]]);
});

test("a setting that is a command gets its arguments unexpanded", async () => {
  const { stdout } = await execa(...settingCommand(`'${process.execPath}' --no-warnings`, PRINT));
  expect(JSON.parse(stdout)).toEqual(PRINT.slice(2));
});

test("a command is read by sh", async () => {
  expect((await execa(...shellCommand("x=1; echo $((x + 1))"))).stdout).toBe("2");
});

test.each([whileBusy, whileInUse])("a busy file is tried again, but not for ever (%#)", async (repeat) => {
  const after = async (codes: string[]) =>
    repeat(() => {
      const code = codes.shift();
      if (code) throw Object.assign(new Error(code), { code });
      return "done";
    }, [1, 1]);
  expect(await after(["EBUSY", "EPERM"])).toBe("done");
  await expect(after(["EBUSY", "EBUSY", "EACCES"])).rejects.toMatchObject({ code: "EACCES" });
  await expect(after(["ENOSPC"])).rejects.toMatchObject({ code: "ENOSPC" });
});
