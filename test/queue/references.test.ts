import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { rowsOf } from "../../src/manifest/list-edit.js";
import { findOccurrences } from "../../src/manifest/references/occurrences.js";
import { findRuns, withRun } from "../../src/manifest/references/runs.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const PIN = "  - file: deps.cmake\n    text: 'GIT_TAG {commit})'\n";
const LIST = "  - file: deps.cmake\n    text: '  patches/lib/{patch}'\n";
const build = (pin: string, ...patches: string[]) =>
  `declare(other GIT_TAG ${"1".repeat(40)})\ndeclare(lib GIT_TAG ${pin})\nset(PATCHES\n${patches.map((file) => `  patches/lib/${file}\n`).join("")})\n`;

async function project() {
  const w = await applied(undefined, `references:\n${PIN}${LIST}`);
  w.write("deps.cmake", build(w.pin, "1.patch", "2.patch"));
  return w;
}

describe("references", () => {
  test.each(["\n", "\r\n"])("follow a bump and a new patch, and undo takes them back (%j)", async (eol) => {
    const w = await project();
    const saved = (content: string) => content.replaceAll("\n", eol);
    w.write("deps.cmake", saved(w.read("deps.cmake")));
    await w.ok("check");
    const next = w.upstream.commit(text(ONE));
    await w.ok("rebase", "--to", next);
    w.edit(text({ ...TWO, 20: "three" }));
    await w.ok("new", "3.patch");
    expect(w.read("deps.cmake")).toBe(saved(build(next, "2.patch", "3.patch")));
    await w.ok("check");
    await w.ok("undo");
    await w.ok("undo", "--force");
    expect(w.read("deps.cmake")).toBe(saved(build(w.pin, "1.patch", "2.patch")));
  });

  test.each([
    ["another pin", (pin: string) => build(pin.replace(/./g, "2"), "1.patch", "2.patch")],
    ["another order", (pin: string) => build(pin, "2.patch", "1.patch")],
    ["a patch too few", (pin: string) => build(pin, "1.patch")],
    ["a patch too many", (pin: string) => build(pin, "1.patch", "2.patch", "old.patch")],
  ])("fail check with %s", async (_, content) => {
    const w = await project();
    w.write("deps.cmake", content(w.pin));
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "reference-mismatch", file: "deps.cmake" }]);
  });

  test("that cannot be found stop a bump before it starts", async () => {
    const w = await project();
    w.write("deps.cmake", "nothing\n");
    const before = w.sources();
    const to = w.upstream.commit(text({ 5: "conflict" }));
    expect((await w.json(2, "rebase", "--to", to)).error.code).toBe("reference-mismatch");
    expect(w.sources()).toEqual(before);
  });

  test("that a bot has bumped are followed by refresh, whatever other dependencies look like", async () => {
    const w = await project();
    const next = w.upstream.commit(text({ 20: "new" }));
    w.replace("deps.cmake", w.pin, next);
    await w.ok("refresh");
    expect([w.files(), w.read("deps.cmake")]).toEqual([text({ ...TWO, 20: "new" }), build(next, "1.patch", "2.patch")]);
    await w.ok("check");
  });

  test("a version is matched whole, and a bot's new one becomes the tag", async () => {
    const w = new World();
    const pin = w.queue(
      [text(), text(ONE)],
      "  ref: v1.2\nreferences:\n  - file: lib.mk\n    text: 'LIB = {version}'\n",
    );
    w.upstream.git("tag", "v1.2", pin);
    w.upstream.git("tag", "v1.2.1", w.upstream.commit(text({ 20: "new" })));
    w.write("lib.mk", "LIB = 1.2.1\n");
    await w.exits(1, "check");
    await w.ok("refresh");
    expect(w.read("manifests/lib.yaml")).toContain("ref: v1.2.1");
  });

  test("a list that a person has changed already is left as it is, and never gets a patch twice", async () => {
    const w = await project();
    for (const line of [15, 38]) w.write(`patches/lib/${line}.patch`, w.upstream.diff(text(), text({ [line]: "new" })));
    const whole = build(w.pin, "1.patch", "2.patch", "15.patch", "38.patch");
    w.write("deps.cmake", whole);
    expect((await w.json(2, "import", "patches/lib/38.patch")).error.code).toBe("reference-mismatch");
    await w.ok("import", "patches/lib/15.patch");
    await w.ok("import", "patches/lib/38.patch");
    expect(w.read("deps.cmake")).toBe(whole);
    w.replace("deps.cmake", "  patches/lib/15.patch\n", "");
    await w.ok("drop", "15.patch");
    await w.ok("check");
    w.write("deps.cmake", build(w.pin, "1.patch", "2.patch", "38.patch", "2.patch"));
    expect((await w.report(1, "check")).problems.map(({ code }) => code)).toEqual(["reference-mismatch"]);
  });

  test("a patch for all is not added to the lines of one variant", async () => {
    const w = new World();
    w.queue([text(), text(ONE)], `references:\n${LIST}`);
    w.replace("manifests/lib.yaml", "- 1.patch", "- { file: 1.patch, when: win }");
    const before = "if(WIN32)\n set(P\n  patches/lib/1.patch)\nendif()\n";
    w.write("deps.cmake", before);
    await w.ok("apply");
    w.edit(text({ 30: "all" }));
    expect((await w.report(0, "new", "all")).warnings.map(({ code }) => code)).toEqual(["reference-unplaced"]);
    expect(w.read("deps.cmake")).toBe(before);
    await w.exits(1, "check");
  });

  test("--commit takes the build's file along", async () => {
    const w = await project();
    w.commitHost();
    await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 20: "new" })));
    expect(w.host("status", "--porcelain")).toBe("");
  });

  test.each([
    ["text: no placeholder", 7],
    ['text: "{patch}\\nmore"', 7],
    ["txt: '{commit}'", 7],
  ])("a bad value is refused with its line: %s", async (bad, line) => {
    const w = new World();
    w.queue([text()], `\nreferences:\n  - file: x\n    ${bad}\n`);
    expect((await w.report(2, "check")).error).toMatchObject({ code: "manifest-invalid", line });
  });
});

describe("a reference to a tag", () => {
  function tagged(content: string, reference = "file: deps, text: 'TAG {ref}'") {
    const w = new World();
    const pin = w.queue([text(), text(ONE)], `  ref: v1.0\nreferences:\n  - { ${reference} }\n`);
    w.upstream.git("tag", "v1.0", pin);
    w.upstream.git("tag", "v2.0", w.upstream.commit(text({ 20: "new" })));
    w.write(/file: ([^,]+)/.exec(reference)[1], content);
    return w;
  }

  test.each([
    ["another dependency has the old version", "TAG v1.0\nTAG v1.0\n", undefined],
    ["another dependency has the new version", "TAG v1.0\nTAG v2.0\n", undefined],
    ["only a comment has the old version", "# TAG v1.0\nTAG v9\n", undefined],
    ["a place is gone", "TAG v1.0\n", "file: deps, text: 'TAG {ref}', count: 2"],
    ["the file is named for the version", "1.0\n", "file: lib_1.0.bb, text: '{version}'"],
    ["a checksum would stay", `${"a".repeat(40)} v1.0\n`, `file: deps, text: '${"a".repeat(40)} {ref}'`],
  ])("stops rebase, as drift foresees, if %s", async (_, content, reference) => {
    const w = tagged(content, reference);
    expect((await w.report(1, "drift", "--to", "v2.0")).problems).toMatchObject([{ code: "reference-mismatch" }]);
    expect((await w.json(2, "rebase", "--to", "v2.0")).error.code).toBe("reference-mismatch");
  });

  test("takes neither a branch nor a tag that is code", async () => {
    const w = tagged("TAG v1.0\n");
    w.upstream.git("tag", "v3$(id)", w.upstream.commit(text({ 20: "newer" })));
    w.upstream.commit(text({ 20: "newest" }));
    expect((await w.json(2, "rebase", "--to", "v3$(id)")).error.message).toContain("the sign $");
    expect((await w.report(1, "drift", "--to", "main")).problems[0].message).toContain("has no {ref}");
  });

  test("with a count is rewritten in each place, and not in a comment", async () => {
    const w = tagged("# TAG v1.0\nTAG v1.0\nTAG v1.0\nTAG v7\n", "file: deps, text: 'TAG {ref}', count: 2");
    await w.ok("rebase", "--to", "v2.0");
    expect(w.read("deps")).toBe("# TAG v1.0\nTAG v2.0\nTAG v2.0\nTAG v7\n");
  });

  test("refresh does not follow what may be another dependency's version", async () => {
    const w = tagged("TAG v9\nTAG v2.0\n");
    expect((await w.json(2, "refresh")).error.code).toBe("pin-mismatch");
  });

  test("is written through a symlink, also where another names the same file directly", async () => {
    const w = tagged("TAG v1.0\nV=1.0\n", "file: deps, text: 'V={version}' }\n  - { file: link, text: 'TAG {ref}'");
    fs.symlinkSync("deps", join(w.root, "link"));
    await w.ok("rebase", "--to", "v2.0");
    expect([w.read("deps"), fs.readlinkSync(join(w.root, "link"))]).toEqual(["TAG v2.0\nV=2.0\n", "deps"]);
  });
});

describe("the text of a reference", () => {
  test.each([
    ["lib-{version}.tar.gz", "x/lib-1.2-rc.1.tar.gz lib-.tar.gz", [["1.2-rc.1"]]],
    ['{ref}", "{commit}"', '("v1", "abc")', [["v1", "abc"]]],
    ["A {ref}\nB {version}", "A v1\r\nB 1\r\nA v2\nC 2", [["v1", "1"]]],
    ['V "{version}"', '#define V "1"\n// V "0"\n', [["1"]]],
    ["lib {version}", "# lib 1.2\n", [["1.2"]]],
  ])("%j is found with any value", (template, data, values) => {
    expect(findOccurrences(data, template).map(({ fields }) => fields.map(({ value }) => value))).toEqual(values);
  });

  // A search that goes back over the line would not end.
  test("is searched for in a line of 3 MB", () => {
    expect(findOccurrences("v.".repeat(1_500_000), "v{version}.{commit}.{ref};")).toEqual([]);
    expect(findRuns("a.patch ".repeat(400_000), "{patch}", [{ file: "a.patch" }, { file: "b.patch" }])).toEqual([]);
  });
});

describe("a run of patch lines", () => {
  const rewrite = (data: string, template: string, now: string[], next: string[]) => {
    const entries = now.map((file) => ({ file }));
    const rows = rowsOf(
      entries,
      next.map((file) => ({ entry: { file }, was: file })),
    );
    return withRun(data, template, findRuns(data, template, entries)[0], rows);
  };

  test.each([
    ["PATCHES a.patch\n  b.patch)\n", ["b.patch", "c.patch"], "PATCHES b.patch\n  c.patch)\n"],
    [
      "(\n  a.patch # why\n  # old\n  b.patch\n)\n",
      ["b.patch", "a.patch"],
      "(\n  # old\n  b.patch\n  a.patch # why\n)\n",
    ],
    ["(\n  a.patch # why\n  b.patch)\n", ["a.patch"], "(\n  a.patch # why\n)\n"],
    ["(\n  a.patch\n  b.patch\n)\n", [], "(\n)\n"],
  ])("keeps what stands around it: %j", (data, next, wanted) => {
    expect(rewrite(data, "  {patch}", ["a.patch", "b.patch"], next)).toBe(wanted);
  });

  test.each([
    ["patch < a.patch || exit 1\n", "patch < {patch}", 0],
    ["\ta.patch \\\n\tmore\n", "\t{patch}", 0],
    ['  "a.patch",\n', '  "{patch}"', 0],
    ["f(PATCHES a.patch OPTIONS x)\n", "  {patch}", 1],
  ])("does not end where the rest of the line belongs to the patch: %j", (data, template, runs) => {
    expect(findRuns(data, template, [{ file: "a.patch" }])).toHaveLength(runs);
  });

  test("becomes the lines of the new queue, for any two queues", () => {
    const queue = fc.uniqueArray(fc.constantFrom("a.patch", "aa.patch", "b.patch", "x/a.patch", "c.diff"), {
      minLength: 1,
    });
    const file = (names: string[]) => `patches = [\n${names.map((name) => `    "//p:${name}",\n`).join("")}]\n`;
    fc.assert(
      fc.property(
        queue,
        queue,
        (now, next) => void expect(rewrite(file(now), '    "//p:{patch}",', now, next)).toBe(file(next)),
      ),
    );
  });
});
