import fs from "node:fs";
import { expect, it } from "vitest";
import { digest, tarball } from "../archive/support.js";
import { type Files, git, numbered, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

function queue(states: Files[], extra = "") {
  const w = new World();
  w.queue(states, extra);
  return w;
}

function clone(w: World) {
  const folder = scratch();
  git(folder, ["clone", "-q", w.upstream.path, "."]);
  return folder;
}

const flags = (patches: string[]) => [...patches.flatMap((patch) => ["--patch", patch]), "--onto", "main"];

/** Upstream's head after `git am` of the export. */
async function sent(w: World, patches: string[], ...more: string[]) {
  const { code, stdout, said } = await w.run("export", ...flags(patches), ...more);
  expect(code, said).toBe(0);
  const folder = clone(w);
  git(folder, ["am"], stdout);
  return w.files(folder);
}

async function refused(w: World, ...patches: string[]) {
  expect(await w.run("export", ...flags(patches))).toMatchObject({ code: 1, stdout: "" });
  const report = await w.report(1, "export", ...flags(patches), "-o", "out");
  expect(w.exists("out")).toBe(false);
  return { ...report, found: report.problems.map(({ code, file }) => [code, file]) };
}

const needs = (...files: string[]) => files.map((file) => ["depends-on-patch", `patches/lib/${file}`]);

it("one patch applies on upstream's head without those before it, and the project stays as it is", async () => {
  const w = await applied([text(), text({ 5: "a\nb" }), text({ 5: "a\nb", 7: "c" }), text({ 5: "x", 7: "c" })]);
  w.upstream.commit(text({ 5: "conflicts with the first", 9: "newer" }));
  const before = [w.sources(), w.files()];
  expect(await sent(w, ["2"])).toEqual(text({ 5: "conflicts with the first", 7: "c", 9: "newer" }));
  expect([w.sources(), w.files()]).toEqual(before);
});

it("names what a patch depends on, also through another patch, and exports them together", async () => {
  const states = [{}, { 5: "a" }, { 5: "a", 30: "far" }, { 5: "b", 9: "c", 30: "far" }, { 5: "b", 9: "d", 30: "far" }];
  const w = queue(states.map(text));
  const { found, problems } = await refused(w, "4");
  expect(found).toEqual(needs("1.patch", "3.patch"));
  expect(problems[1].hint).toContain("--patch 1.patch --patch 3.patch --patch 4.patch --onto main");
  expect(await sent(w, ["4", "1", "3"])).toEqual(text({ 5: "b", 9: "d" }));
});

it.each<[string, Files, Files]>([
  ["takes back one of its lines", text(ONE), text({ 30: "two" })],
  ["changes its new file", { ...text(), n: "1\n" }, { ...text(), n: "2\n" }],
  ["deletes its new file", { ...text(), n: "1\n" }, text(ONE)],
  ["makes a folder where it removed a file", { k: "k\n" }, { k: "k\n", "f/x": "x\n" }],
  ["changes the same binary file", { f: "\0a" }, { f: "\0b" }],
])("a patch depends on an earlier one if it %s", async (_, first, second) => {
  expect((await refused(queue([text(), first, second]), "2")).found).toEqual(needs("1.patch"));
});

it("uses upstream's name for a file that an earlier patch renamed", async () => {
  expect(await sent(queue([text(), { g: text().f }, { g: text(ONE).f }]), ["2"])).toEqual(text(ONE));
});

it("a patch that upstream has taken is no dependency, and is not exported again", async () => {
  const w = queue([text(), text(ONE), text({ 5: "better" })]);
  w.upstream.commit(text(ONE));
  expect(await sent(w, ["2"])).toEqual(text({ 5: "better" }));
  expect(await sent(w, [])).toEqual(text({ 5: "better" }));
  expect((await refused(w, "1")).found).toEqual([["nothing-to-export", undefined]]);
});

it("a conflict is a finding, for the patch itself and for one that lies on it", async () => {
  const w = queue([text(), text(TWO), text({ 30: "two" })]);
  w.upstream.commit(text({ 5: "something else entirely" }));
  expect((await refused(w, "1")).patches).toMatchObject([{ file: "1.patch", status: "conflict" }]);
  expect((await refused(w, "2")).found).toEqual(needs("1.patch"));
});

it("has upstream's paths with `subdir` and `also`, in a mail and on a branch", async () => {
  const w = new World();
  const whole = (f: object, license: string) => ({ "c/f": numbered(40, { ...f }), LICENSE: license, other: "o\n" });
  const patch = w.upstream.diff({ ...text(), COPYING: "a\n" }, { ...text(ONE), COPYING: "b\n", new: "n\n" });
  w.declare(
    w.upstream.commit(whole({}, "a\n")),
    { "1.patch": patch },
    "  subdir: c\n  also: [{ from: LICENSE, to: COPYING }]\n",
  );
  const head = w.upstream.commit(whole({ 8: "newer" }, "a\n"));
  const wanted = { ...whole({ ...ONE, 8: "newer" }, "b\n"), "c/new": "n\n" };
  expect(await sent(w, ["1"])).toEqual(wanted);
  for (const repository of [clone(w), `${scratch()}/new`]) {
    await w.ok("export", ...flags(["1"]), "--branch", "fix", "-o", repository);
    git(repository, ["checkout", "-q", "fix"]);
    expect([w.files(repository), git(repository, ["rev-parse", "HEAD~"]).trim()]).toEqual([wanted, head]);
    git(repository, ["fsck"]);
  }
  expect((await w.run("export")).stdout).toContain("+++ b/f\n");
});

it("refuses a change to a file of upstream's submodule", async () => {
  const [w, inner] = [new World(), new World().upstream];
  const modules = `[submodule "s"]\npath = s\nurl = file://${inner.path}\n`;
  const pin = w.upstream.commit({ ".gitmodules": modules, s: ["160000", inner.commit({ f: "a\n" })] });
  w.declare(pin, { "1.patch": w.upstream.diff({ "s/f": "a\n" }, { "s/f": "b\n" }) }, "  submodules: true\n");
  expect((await refused(w, "1")).found).toEqual([["not-upstreams-file", undefined]]);
});

it("takes no variant unless it is asked for, whatever the tree has", async () => {
  const w = queue([text(), text(ONE), text(TWO)]);
  w.replace("manifests/lib.yaml", "- 2.patch", "- { file: 2.patch, when: win }");
  await w.ok("apply", "--variant", "win");
  expect(await w.ok("export")).not.toContain("+two");
  expect(await w.ok("export", "--variant", "win")).toContain("+two");
  expect((await w.json(2, "export", "--patch", "2", "-o", "out")).error.hint).toContain("--variant win");
  expect(await sent(w, ["2"], "--variant", "win")).toEqual(text({ 30: "two" }));
});

it("goes onto another version of an archive", async () => {
  const w = new World();
  const [old, next] = [tarball({ "c/f": numbered(40) }), tarball({ "c/f": numbered(40, { 7: "newer" }) })];
  fs.writeFileSync(`${w.root}/lib-1.tar.gz`, old);
  fs.writeFileSync(`${w.root}/lib-2.tar.gz`, next);
  const upstream = `{ archive: "lib-{version}.tar.gz", version: 1, sha256: ${digest(old)}, subdir: c }`;
  w.write("manifests/lib.yaml", `upstream: ${upstream}\npatches: [1.patch]\n`);
  w.write("patches/lib/1.patch", w.upstream.diff(text(), text(ONE)));
  expect((await w.run("export", "--onto", "2", "--format", "diff")).stdout).toBe(
    w.upstream.diff({ "c/f": numbered(40, { 7: "newer" }) }, { "c/f": numbered(40, { ...ONE, 7: "newer" }) }),
  );
});
