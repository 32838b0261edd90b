import { describe, expect, test, vi } from "vitest";
import { blobId } from "../../src/base/version.js";
import { Bump } from "../../src/replay/bump.js";
import { withGoneNames } from "../../src/replay/gone-names.js";
import { rebaseQueue } from "../../src/replay/rebase-queue.js";
import { treeOf } from "../support/memory.js";
import { patchOf, type State } from "../support/replay.js";
import { text, World } from "../support/world.js";
import { open, paused } from "../tui/screen.js";

/** The gone names of a patch that adds some lines to `mine.c`. */
async function gone(lines: string, before: State, after: State) {
  const [base, target] = [before, after].map((files) => ({ "mine.c": "start\n", ...files }));
  const patch = patchOf("1.patch", base, { ...base, "mine.c": `start\n${lines}\n` });
  const bump = new Bump(treeOf(base), treeOf(target));
  const [result] = await withGoneNames(await rebaseQueue([patch], { base: bump.base, target: bump.target }), bump);
  return (result.goneNames ?? []).map(({ name, renamedTo, line }) => [name, renamedTo, line]);
}

describe("a name is gone", () => {
  test("with its new name, or without", async () => {
    const before = { "a.c": "open_ring(1);\n", "b.c": "int ringSize;\n" };
    expect(await gone("open_ring(2);\nreturn ringSize;", before, { "a.c": "start_ring(1);\n" })).toEqual([
      ["open_ring", "start_ring", 2],
      ["ringSize", undefined, 3],
    ]);
  });

  test.each([
    [
      "import a.b.Item;\nimport a.c.Z;\n",
      "import a.c.Z;\nimport a.d.Item;\n",
      "a.b.Item.of(1)",
      "a.b.Item",
      "a.d.Item",
    ],
    ["<v>1.2-DEV</v>\n", "<v>1.3-DEV</v>\n", "<p>1.2-DEV</p>", "1.2-DEV", "1.3-DEV"],
  ])("if it is joined, and upstream replaced it: %j", async (before, after, line, name, renamedTo) => {
    expect(await gone(line, { "a.c": before }, { "a.c": after })).toEqual([[name, renamedTo, 2]]);
  });
});

describe("a name is not gone", () => {
  const [before, after] = [{ "a.c": "open_ring(ring.size);\n" }, { "a.c": "ring(size);\n" }];

  test.each([
    "// as open_ring does",
    "#define open_ring(x) 0\nopen_ring(1);",
    "static int *open_ring(int x) {\nopen_ring(1);",
    "open_ring = make()\nopen_ring(1)",
    "never_there(1);",
    "use(ring.size);",
  ])("in %j", async (lines) => expect(await gone(lines, before, after)).toEqual([]));

  test("while an unchanged file of any kind has it", async () => {
    const other = { "far/rings.def": "open_ring\n" };
    expect(await gone("open_ring(1);", { ...before, ...other }, { ...after, ...other })).toEqual([]);
  });

  test("and no unchanged file is read, where the bump's own files tell that", async () => {
    const other = { "far.c": "unchanged\n" };
    const read = vi.spyOn(treeOf({}).reader, "read");
    const target = { ...after, ...other, "new.h": "open_ring(1);\n" };
    expect(await gone("open_ring(never_there);", { ...before, ...other }, target)).toEqual([]);
    expect(read.mock.calls.flat(2)).not.toContain(blobId(other["far.c"]));
    read.mockRestore();
  });
});

const states = [text({ 5: "open_ring(1);" }), text({ 5: "open_ring(1);", 20: "mine", 30: "open_ring(2);" })];

test("it is a finding in every format, and stops no rebase", async () => {
  const w = new World();
  w.queue(states);
  const to = w.upstream.commit(text({ 5: "start_ring(1);" }));
  const formats = ["text", "markdown", "html", "github", "gitlab", "sarif", "junit", "json"];
  await w.exits(1, "drift", "--to", to, ...formats.flatMap((format) => ["--output", `${format}=${format}.out`]));
  for (const format of formats) expect(w.read(`${format}.out`), format).toMatch(/open.{0,2}_ring.*start.{0,2}_ring/s);
  expect((await w.report(0, "rebase", "--to", to, "--extend-sweeps")).patches[0].goneNames).toEqual([
    { name: "open_ring", renamedTo: "start_ring", path: "f", line: 30 },
  ]);
});

test("the screen offers the new name, which is no loss", async () => {
  const w = await paused(states, text({ 5: "start_ring(1);", 20: "other" }));
  const screen = await open(w);
  expect(await screen.press("2")).toMatch(/gone name 2 of 2.*open_ring, which upstream renamed to start_ring/s);
  await screen.press("Enter c");
  const [patch] = screen.controller.report?.trees[0].patches ?? [];
  expect([patch.goneNames, patch.lost]).toEqual([[], 0]);
  expect(await w.rebuilt()).toEqual(text({ 5: "start_ring(1);", 20: "mine", 30: "start_ring(2);" }));
});
