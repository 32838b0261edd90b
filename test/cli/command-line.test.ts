import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Option } from "commander";
import { describe, expect, onTestFinished, test } from "vitest";
import { COMMANDS } from "../../src/cli/table.js";
import { generatedFiles } from "../../src/tooling/generated.js";
import { lacks } from "../support/programs.js";
import { text, World } from "../support/world.js";
import { pathWithPatchq } from "./on-path.js";

const project = (file: string) => fs.readFileSync(join(import.meta.dirname, "../..", file), "utf8");

test.each(Object.entries(generatedFiles()))("%s is what `npm run docs` writes", (file, content) => {
  expect(project(file)).toBe(content);
});

test("--version is the package's", async () => {
  expect((await new World().ok("--version")).trim()).toBe(JSON.parse(project("package.json")).version);
});

test("a command's short help fits a screen and explains its example, and its full help has every flag", async () => {
  const w = new World();
  for (const { name, examples, flags } of COMMANDS) {
    const [short, full] = [await w.ok(name, "--help"), await w.ok("help", name)];
    expect(short).toContain(`patchq ${examples[0]}`);
    expect(short.split("\n").length).toBeLessThanOrEqual(30);
    for (const help of [short, full]) {
      const [explained, shown] = help.split("Examples:");
      for (const option of shown.match(/(?<= )--?[a-z][a-z-]*/g) ?? []) expect(explained).toContain(option);
    }
    for (const { spec } of Object.values(flags)) expect(full).toContain(spec);
  }
});

test("--help leads with the everyday commands and names all, and help explains all", async () => {
  const w = new World();
  const [short, full] = [await w.ok("--help"), await w.ok("help")];
  expect(short.match(/(?<=^ {2})\w+/gm).slice(0, 3)).toEqual(["init", "apply", "status"]);
  for (const { name } of COMMANDS)
    expect([short, full]).toEqual([expect.stringContaining(name), expect.stringContaining(`\n  ${name} `)]);
  expect(await w.exits(2, "help", "rebsae")).toContain("rebase");
});

test("the reference explains each flag once", () => {
  const rows = generatedFiles()["docs/commands.md"].match(/^\| `-.*/gm);
  expect(rows).toEqual([...new Set(rows)]);
});

test("a flag's key, which gives the handler its type, is the name that the parser gives its value", () => {
  const flags = COMMANDS.flatMap((command) => Object.entries(command.flags));
  expect(flags.map(([key]) => key)).toEqual(flags.map(([, { spec }]) => new Option(spec).attributeName()));
});

test("a usage error exits 2, suggests what was meant, and is one JSON document with --json", async () => {
  const w = new World();
  expect(await w.exits(2, "rebsae")).toContain("rebase");
  expect(await w.json(2, "apply", "--froce")).toMatchObject({ version: 1, error: { code: "usage" } });
  expect(await w.json(2, "apply")).toMatchObject({ error: { code: "no-project" } });
});

test("colour follows --color, and is off when the output is no terminal", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "x" })]);
  onTestFinished(() => void delete process.env.NO_COLOR);
  expect(await w.ok("check")).not.toContain("\x1b[");
  process.env.NO_COLOR = "1";
  expect(await w.ok("check", "--color", "lib")).toContain("\x1b[");
  expect(await w.ok("check", "--color=never")).not.toContain("\x1b[");
});

describe("completions", () => {
  const world = () => {
    const w = new World();
    w.queue([text(), text({ 5: "x" }), text({ 5: "y" })]);
    return w;
  };

  test.each([
    [["re"], ["refresh", "rebase", "resolve", "review", "rename"]],
    [["apply", ""], ["lib"]],
    [["drop", "lib", "1.patch", "2"], ["2.patch"]],
    [
      ["refresh", "--into", ""],
      ["1.patch", "2.patch"],
    ],
    [
      ["drift", "--format", "=", "j"],
      ["json", "junit"],
    ],
    [["rebase", "--accept-p"], ["--accept-proposals"]],
    [["import", "lib", ""], []],
    [["merge", ""], ["lib"]],
    [
      ["merge", "--prefer", ""],
      ["current", "incoming"],
    ],
    [["review", "--si"], ["--since"]],
    [["diff", ""], ["lib"]],
    [["sbom", "--format", "s"], ["spdx"]],
    [["resolve", "--imp"], ["--import"]],
  ])("%j", async (words, offers) => {
    expect((await world().ok("__complete", ...words)).split("\n").filter(Boolean)).toEqual(offers);
  });

  test.for([
    [
      "bash",
      'source <(patchq completions bash); COMP_WORDS=(patchq show lib ""); COMP_CWORD=3; _patchq; printf "%s\\n" "$' +
        '{COMPREPLY[@]}"',
    ],
    [
      "zsh",
      'compdef() { :; }; compadd() { print -l $found; }; source <(patchq completions zsh); words=(patchq show lib ""); CURRENT=4; _patchq',
    ],
    ["fish", 'patchq completions fish | source; complete -C "patchq show lib "'],
  ])("work in %s", ([shell, script], { skip }) => {
    skip(lacks(shell));
    const env = { ...process.env, PATH: pathWithPatchq(), HOME: process.env.TMPDIR };
    expect(execFileSync(shell, ["-c", script], { cwd: world().root, env, encoding: "utf8" })).toBe(
      "1.patch\n2.patch\n",
    );
  });
});
