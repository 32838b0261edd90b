import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Files, numbered } from "../support/git.js";
import { follow } from "../support/hints.js";
import { text, World } from "../support/world.js";

const RUN: Files = { run: ["100755", numbered(9)] };
const modeLines = (w: World) =>
  Object.values(w.sources())
    .join("")
    .match(/^(new|old) (file )?mode .*/gm) ?? [];

/** Git is told that the executable bits mean nothing, and then they are all set alike, as a shared drive shows them. */
async function withoutBits(mode: string, bits: number) {
  const w = new World();
  w.queue(
    [
      { ...text(), ...RUN },
      { ...text({ 5: "five" }), ...RUN },
    ],
    `mode: ${mode}\n`,
  );
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  follow(w, (await w.report(0, "apply"))?.warnings, "host-misses");
  w.commitHost();
  w.inTree("config", "core.fileMode", "false");
  for (const name of ["f", "run"]) fs.chmodSync(join(w.vendor, name), bits);
  return w;
}

const CASES = ["checkout", "files", "submodule"].flatMap((mode) => [0o755, 0o644].map((bits) => [mode, bits] as const));

test.each(CASES)("with core.fileMode=false, bits are no edits in %s mode (%i)", async (mode, bits) => {
  const w = await withoutBits(mode, bits);
  await w.ok("check");
  expect((await w.run("diff")).stdout).toBe("");
  w.edit({ ...text({ 5: "FIVE" }), run: numbered(9, { 2: "two" }) });
  await w.ok("new", "2.patch");
  await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 30: "new" }), ...RUN }));
  expect(modeLines(w)).toEqual([]);
});

test.each(["checkout", "files", "submodule"])("a mode that is staged goes into the patch in %s mode", async (mode) => {
  const w = await withoutBits(mode, 0o644);
  w.edit({ tool: "#!/bin/sh\n" });
  w.inTree("add", "--chmod=+x", "tool", "f");
  await w.ok("new", "2.patch");
  expect(modeLines(w)).toEqual(["old mode 100644", "new mode 100755", "new file mode 100755"]);
  expect((await w.run("diff")).stdout).toBe("");
  await w.ok("check");
});

test.each([[[]], [["--commit"]]])("upstream's change of mode reaches the host's commit (%j)", async (flags) => {
  const w = await withoutBits("files", 0o644);
  const next: Files = { ...text(), run: numbered(9), tool: ["100755", "#!/bin/sh\n"] };
  w.write("other", "staged\n");
  w.host("add", "other");
  const report = await w.report(0, "rebase", "--to", w.upstream.commit(next), ...flags);
  expect(report?.warnings.some(({ code }) => code === "host-misses")).toBe(flags.length === 0);
  if (flags.length === 0) {
    expect((await w.run("diff")).stdout).toBe("");
    w.commitHost();
    expect((await w.run("diff")).stdout).toBe("");
    follow(w, (await w.report(1, "check"))?.problems, "host-misses");
    w.commitHost();
  }
  expect(w.host("status", "--porcelain")).toBe(flags.length === 0 ? "" : "A  other\n");
  const modes = w.host("ls-tree", "--format=%(objectmode) %(path)", "HEAD:vendor/lib");
  expect(modes).toBe("100644 f\n100644 run\n100755 tool\n");
  await w.ok("check");
});

test.each(["checkout", "files"])("a patch keeps its change of mode through a conflict in %s mode", async (mode) => {
  const w = new World();
  w.queue([text(), { f: ["100755", numbered(40, { 5: "five" })] }], `mode: ${mode}\n`);
  await w.ok("apply");
  w.inTree("config", "core.fileMode", "false");
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "new" })));
  w.edit(text({ 5: "both" }));
  fs.chmodSync(join(w.vendor, "f"), 0o644);
  await w.ok("rebase", "--continue");
  expect(modeLines(w)).toEqual(["old mode 100644", "new mode 100755"]);
});

test.each(["files", "submodule"])("a plain git add takes no bit from a new file in %s mode", async (mode) => {
  const w = new World();
  const tool: Files = { tool: ["100755", "#!/bin/sh\n"] };
  w.queue([text(), { ...text(), ...tool }], `mode: ${mode}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  w.inTree("config", "core.fileMode", "false");
  w.inTree("add", "-A");
  w.edit(text({ 5: "five" }));
  await w.ok("new", "2.patch");
  expect(await w.rebuilt()).toEqual({ ...text({ 5: "five" }), ...tool });
});

test.each(["files", "submodule"])("a staged mode ends when patchq writes another in %s mode", async (mode) => {
  const w = await withoutBits(mode, 0o644);
  w.inTree("add", "--chmod=+x", "f");
  await w.ok("apply", "--force");
  expect((await w.run("diff")).stdout).toBe("");
  w.inTree("add", "--chmod=+x", "f");
  await w.ok("new", "2.patch");
  expect((await w.report(0, "drop", "2.patch"))?.warnings).toEqual([]);
  expect((await w.run("diff")).stdout).toBe("");
  await w.ok("check");
});

test("a mode that git takes away and brings back is no edit", async () => {
  const w = await withoutBits("files", 0o644);
  w.host("add", "--chmod=+x", "vendor/lib/f");
  await w.ok("new", "2.patch");
  w.commitHost();
  w.host("checkout", "-q", "HEAD~");
  await w.ok("status");
  w.host("checkout", "-q", "-");
  w.edit(text({ 5: "FIVE" }));
  expect((await w.run("diff")).stdout).not.toContain("new mode");
  await w.ok("new", "3.patch");
  expect(modeLines(w)).toEqual(["old mode 100644", "new mode 100755"]);
});

test("a mode that undo brings back outlasts status", async () => {
  const w = await withoutBits("files", 0o644);
  w.host("add", "--chmod=+x", "vendor/lib/f");
  await w.ok("apply", "--force");
  await w.ok("undo");
  await w.ok("status");
  await w.ok("new", "2.patch");
  expect(modeLines(w)).toEqual(["old mode 100644", "new mode 100755"]);
});

test("--commit leaves alone a file of the host's whose name differs only in case", async ({ skip }) => {
  const w = new World();
  if (w.exists(".GIT")) skip();
  w.queue([text()], "mode: files\nkeep: [F]\n");
  await w.ok("apply");
  w.edit({ F: "own\n" });
  w.commitHost();
  w.host("config", "core.fileMode", "false");
  await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 5: "new" })));
  expect(["F", "f"].map((name) => w.host("show", `HEAD:vendor/lib/${name}`))).toEqual(["own\n", text({ 5: "new" }).f]);
});

test("a reset of a submodule takes nothing from the queue, though one patch only changes a mode", async () => {
  const w = await withoutBits("submodule", 0o644);
  w.inTree("add", "--chmod=-x", "run");
  await w.ok("new", "2.patch");
  const before = w.sources();
  w.inTree("reset", "-q", "--hard");
  await w.ok("refresh");
  expect(w.sources()).toEqual(before);
  expect(w.read("vendor/lib/f")).toBe(text({ 5: "five" }).f);
});

test("a mode that was written into a patch by hand survives an edit of that file", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "five" })], "mode: files\n");
  await w.ok("apply");
  w.commitHost();
  w.write("patches/lib/1.patch", w.upstream.diff(text(), { f: ["100755", numbered(40, { 5: "five" })] }));
  w.edit(text({ 5: "FIVE" }));
  await w.ok("refresh");
  expect(await w.rebuilt()).toEqual({ f: ["100755", numbered(40, { 5: "FIVE" })] });
});
