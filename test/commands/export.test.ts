import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { beforeAll, expect, it } from "vitest";
import { type Files, git, numbered, scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { mail, text, type World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const base: Files = { ...text(), old: numbered(9), gone: "x\n", run: "a\n", dos: "a\r\nb\r\n", "a b": "no newline" };
const { old, gone: _, ...kept } = base;
const top: Files = {
  ...kept,
  ...text(TWO),
  "dir/moved": old,
  run: ["100755", "b\n"],
  dos: "a\r\nB\r\n",
  "a b": "still none",
  link: ["120000", "f"],
};
let w: World & { pin: string };

beforeAll(async () => {
  w = await applied([base, { ...base, ...text(ONE) }, top]);
  w.write("patches/lib/1.patch", mail("The first", "Why it is so.", w.read("patches/lib/1.patch")));
});

function upstreamClone() {
  const folder = scratch();
  git(folder, ["clone", "-q", w.upstream.path, "."]);
  return folder;
}

async function exported(form: string) {
  const output = `${scratch()}/out`;
  await w.ok("export", "--format", form, "-o", output);
  return output;
}

it("patches and an mbox apply with git am, with their messages", async () => {
  const folder = await exported("patches");
  const names = fs.readdirSync(folder);
  expect(names).toEqual(["0001-The-first.patch", "0002-2.patch"]);
  for (const [files, input] of [
    [names.map((name) => `${folder}/${name}`), ""],
    [[], (await w.run("export")).stdout],
  ] as const) {
    const clone = upstreamClone();
    git(clone, ["am", "--keep-cr", ...files], input);
    expect(w.files(clone)).toEqual(top);
    expect(git(clone, ["log", "-1", "--format=%an %at %B", "HEAD~"])).toBe(
      "Test 1700000000 The first\n\nWhy it is so.\n\n",
    );
  }
});

it.skipIf(lacks("quilt"))("a series applies with quilt", async () => {
  const [clone, QUILT_PATCHES] = [upstreamClone(), await exported("quilt")];
  const env = { ...process.env, QUILT_PATCHES, QUILT_PC: `${scratch()}/pc` };
  execFileSync("quilt", ["--quiltrc", "-", "push", "-a", "--fuzz=0"], { cwd: clone, env, stdio: "pipe" });
  expect(w.files(clone)).toEqual(top);
});

it("one diff applies with git and with GNU patch", async () => {
  const diff = await exported("diff");
  for (const [tool, ...args] of [
    ["git", "apply", diff],
    ["patch", "-p1", "-F0", "-i", diff],
  ]) {
    const clone = upstreamClone();
    execFileSync(tool, args, { cwd: clone, stdio: "pipe" });
    expect(w.files(clone)).toEqual(top);
  }
});

it("a branch goes on the pin, in a clone or a new repository, and moves no other", async () => {
  for (const repository of [upstreamClone(), `${scratch()}/new`]) {
    expect(await w.ok("export", "--format", "branch", "-o", repository)).toContain("log lib-patches");
    git(repository, ["checkout", "-q", "lib-patches"]);
    expect(w.files(repository)).toEqual(top);
    expect(git(repository, ["rev-parse", "HEAD~2"]).trim()).toBe(w.pin);
    git(repository, ["fsck"]);
  }
  await w.exits(2, "export", "--branch", "main", "-o", upstreamClone(), "--force");
});

it("overwrites other files only with --force, and the queue's own never", async () => {
  w.write("out.diff", "mine");
  expect(await w.exits(2, "export", "--format", "diff", "-o", "out.diff")).toContain("--force");
  expect(await w.exits(2, "export", "-o", "out.diff")).toContain("is a file");
  expect(await w.exits(2, "export", "--format", "mbox", "-o", "patches")).toContain("is a folder");
  await w.ok("export", "--format", "diff", "-o", "out.diff", "--force");
  expect(await w.exits(2, "export", "--format", "quilt", "-o", "patches/lib", "--force")).toContain("--in-place");
});

it("carries a binary file for git, and warns that quilt cannot", async () => {
  const binary = await applied([{ bin: "\0a" }, { bin: "\0b" }]);
  expect(await binary.ok("export", "--format", "quilt", "-o", "out")).toContain("1.patch changes a binary file");
  binary.inTree("apply", "-R", `${binary.root}/out/1.patch`);
  expect(binary.files()).toEqual({ bin: "\0a" });
});

it("--in-place makes line numbers exact, where refresh leaves them", async () => {
  const shifted = await applied();
  const exact = shifted.read("patches/lib/2.patch");
  shifted.replace("patches/lib/2.patch", "@@ -27,7 +27,7 @@", "@@ -20,7 +20,7 @@");
  expect((await shifted.report(0, "refresh")).outcome).toBe("unchanged");
  await shifted.ok("export", "--in-place");
  expect(shifted.read("patches/lib/2.patch")).toBe(exact);
  expect((await shifted.report(0, "export", "--in-place")).outcome).toBe("unchanged");
});
