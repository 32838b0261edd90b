import { describe, expect, test } from "vitest";
import { type Files, numbered } from "../support/git.js";
import { text, World } from "../support/world.js";

/** Rebases a queue of states onto `target`, and gives what another machine would build from the result. */
async function carried(states: Files[], target: Files, ...flags: string[]) {
  const w = new World();
  w.queue(states);
  await w.ok("rebase", "--to", w.upstream.commit(target), ...flags);
  return w.rebuilt();
}

async function fates(states: Files[], target: Files) {
  const w = new World();
  w.queue(states);
  return (await w.report(1, "drift", "--to", w.upstream.commit(target))).patches;
}

const other = (name: string, changes: Record<number, string> = {}) => numbered(30, changes).replaceAll("line", name);

describe("merging", () => {
  test("follows a renamed file through every patch", async () => {
    const states = [text(), text({ 5: "one" }), text({ 5: "one", 20: "two" })];
    expect(await carried(states, { "src/g": numbered(40, { 35: "new" }) })).toEqual({
      "src/g": numbered(40, { 5: "one", 20: "two", 35: "new" }),
    });
  });

  test("gives a file that the patch renames upstream's changes, and keeps both modes' changes", async () => {
    expect(await carried([text(), { g: numbered(40) }], text({ 30: "new" }))).toEqual({
      g: numbered(40, { 30: "new" }),
    });
    expect(await carried([text(), text({ 5: "x" })], { f: ["100755", numbered(40)] })).toEqual({
      f: ["100755", numbered(40, { 5: "x" })],
    });
  });

  test("does not follow a deleted file to a look-alike that is another file's new name", async () => {
    const base = { "a/x.c": numbered(40, { 1: "x" }), "a/y.c": numbered(40, { 1: "y", 2: "y" }) };
    const [patch] = await fates([base, { ...base, "a/x.c": numbered(40, { 1: "x", 20: "mine" }) }], {
      "b/z.c": numbered(40, { 1: "y", 2: "y", 3: "y" }),
    });
    expect(patch.hunks[0].newPath).toBeUndefined();
  });

  test("works backwards and across unrelated histories", async () => {
    const w = new World();
    const older = w.upstream.commit(text({ 30: "older" }));
    w.queue([text(), text({ 5: "mine" })]);
    await w.ok("rebase", "--to", older);
    expect(await w.rebuilt()).toEqual(text({ 5: "mine", 30: "older" }));
    await w.ok("rebase", "--to", w.upstream.commit(text({ 7: "stranger" }), "import", "orphan"));
    expect(await w.rebuilt()).toEqual(text({ 5: "mine", 7: "stranger" }));
  });

  test("apply merges from the base when the pin has left it, warns, and rewrites nothing", async () => {
    const w = new World();
    const pin = w.queue([text(), text({ 5: "mine" })]);
    w.write("patches/lib/.base", `repo: file://${w.upstream.path}\ncommit: ${pin}\n`);
    w.replace("manifests/lib.yaml", pin, w.upstream.commit(text({ 7: "new" })));
    const before = w.sources();
    expect(await w.ok("apply")).toContain("stale");
    expect([w.files(), w.sources()]).toEqual([text({ 5: "mine", 7: "new" }), before]);
  });
});

describe("whole-file conflicts are explained, and never accepted as proposals", () => {
  const keep = { keep: "k\n" };
  const cases: [string, Files, Files, Files][] = [
    ["upstream deleted this file", text(), { ...text({ 5: "x" }), g: "still applies\n" }, {}],
    ["the patch deletes this file, and upstream changed it", text(), {}, text({ 5: "x" })],
    ["both add this file", {}, { f: "mine\n" }, { f: "upstream's\n" }],
    ["both change this binary file", { f: "\0a" }, { f: "\0b" }, { f: "\0c" }],
    ["both change this symlink", { f: ["120000", "a"] }, { f: ["120000", "b"] }, { f: ["120000", "c"] }],
    ["upstream has this as a symlink", text(), text({ 5: "x" }), { f: ["120000", "keep"] }],
    ["upstream renamed f to h, and the patch renames it to g", text(), { g: numbered(40) }, { h: numbered(40) }],
    ["upstream's d is in the way", {}, { "d/new": "n\n" }, { d: ["120000", ".."] }],
    ["upstream's d/inner is in the way", {}, { d: "n\n" }, { "d/inner": "i\n" }],
  ];
  test.each(cases)("%s", async (note, base, patched, target) => {
    const w = new World();
    w.queue([
      { ...keep, ...base },
      { ...keep, ...patched },
    ]);
    const { patches } = await w.report(
      3,
      "rebase",
      "--to",
      w.upstream.commit({ ...keep, ...target }),
      "--accept-proposals",
    );
    expect(patches[0].hunks[0]).toMatchObject({ status: "conflict", note: expect.stringContaining(note) });
  });
});

describe("proposals", () => {
  test("a new file follows its folder, and later patches follow the file", async () => {
    const base = { "old/a": other("a"), "old/b": other("b") };
    const states = [base, { ...base, "old/new": "1\n" }, { ...base, "old/new": "2\n" }];
    const target = { "fresh/a": other("a"), "fresh/b": other("b") };
    expect((await fates(states, target)).map((patch) => patch.status)).toEqual(["proposed", "blocked"]);
    expect(await carried(states, target, "--accept-proposals")).toEqual({ ...target, "fresh/new": "2\n" });
  });

  test("an edit follows code to another file, also when its own file is gone", async () => {
    const body = (limit: number) =>
      `int parse_header(input) {\n  check_length(input);\n  return read_fields(input, ${limit});\n  release_buffers(input);\n}\n`;
    const states = [
      { "a.c": other("a") + body(1), "b.c": other("b") },
      { "a.c": other("a") + body(2), "b.c": other("b") },
    ];
    for (const rest of [{ "a.c": other("a") }, {}] as Files[]) {
      const result = await carried(states, { ...rest, "b.c": body(1) + other("b") }, "--accept-proposals");
      expect(result).toEqual({ ...rest, "b.c": body(2) + other("b") });
    }
  });
});

test("only hunks on an unsettled hunk's lines are blocked", async () => {
  const states = [
    text(),
    text({ 5: "one" }),
    text({ 1: "top\nmore", 5: "one" }),
    text({ 1: "top\nmore", 5: "two", 30: "three" }),
  ];
  const patches = await fates(states, text({ 5: "other", 30: "other" }));
  expect(patches.map((patch) => patch.hunks.map((hunk) => hunk.status))).toEqual([
    ["conflict"],
    ["clean"],
    ["blocked", "conflict"],
  ]);
  expect(patches[2].hunks[0].blockedBy).toBe("1.patch");
});

describe("sweeps", () => {
  const calls = (name: string, call: string, count = 3) =>
    other(name, Object.fromEntries([5, 15, 25].slice(0, count).map((n) => [n, `${call}(${n});`])));
  const base = { "lib/a.c": calls("a", "old_call"), "lib/plain.c": other("p"), "tools/t.c": calls("t", "old_call", 1) };
  const patched = { ...base, "lib/a.c": calls("a", "new_call") };
  const target = {
    ...base,
    "lib/a.c": `${calls("a", "old_call")}old_call(0);\n`,
    "lib/deep/n.c": "old_call(1);\nold_caller(2);\n",
    "tools/u.c": "old_call(3);\n",
    "top.c": "old_call(4);\n",
  };

  test("new sites lie in the folders where the patch left no occurrence", async () => {
    const [{ sweeps }] = await fates([base, patched], target);
    expect(sweeps).toMatchObject([
      {
        from: "old_call",
        to: "new_call",
        newSites: [
          { path: "lib/a.c", line: 31 },
          { path: "lib/deep/n.c", line: 1 },
        ],
      },
    ]);
  });

  test("an occurrence left in the folder narrows the scope to the patch's own files", async () => {
    const left = { "lib/deep/left.c": "old_call(9);\n" };
    const [{ sweeps }] = await fates(
      [
        { ...base, ...left },
        { ...patched, ...left },
      ],
      { ...target, ...left },
    );
    expect(sweeps[0].newSites.map((site) => site.path)).toEqual(["lib/a.c"]);
  });

  test("they are a warning for rebase, and join the patch only when asked", async () => {
    const w = new World();
    w.queue([base, patched]);
    const to = w.upstream.commit(target);
    expect(await w.ok("rebase", "--to", to)).toContain("--extend-sweeps");
    expect((await w.rebuilt())["lib/deep/n.c"]).toBe(target["lib/deep/n.c"]);
    await w.ok("undo");
    await w.ok("rebase", "--to", to, "--extend-sweeps");
    expect(await w.rebuilt()).toEqual({
      ...target,
      "lib/a.c": `${calls("a", "new_call")}new_call(0);\n`,
      "lib/deep/n.c": "new_call(1);\nold_caller(2);\n",
    });
  });

  test.each([
    ["an answer", ["resolve", "--take", "patch"], ["rebase", "--continue"], 0],
    ["a skip", ["status"], ["rebase", "--skip"], 3],
  ])("after %s, the hint says whether doing it again pauses", async (_, answer, goOn, code) => {
    const w = new World();
    w.queue([base, patched, { ...patched, "lib/plain.c": other("p", { 5: "patched" }) }]);
    const to = w.upstream.commit({ ...target, "lib/plain.c": other("p", { 5: "upstream's" }) });
    await w.exits(3, "rebase", "--to", to);
    await w.run(...answer);
    const [, caveat, again] = /(.*): patchq undo && patchq (.*)/.exec(await w.ok(...goOn));
    expect(caveat.includes("asked for again")).toBe(code === 3);
    await w.ok("undo");
    await w.exits(code, ...again.split(" "));
  });
});

describe("a patch whose lines upstream has keeps what else it does", () => {
  const fixed = numbered(40, { 5: "the fix" });
  const cases: [string, Files][] = [
    ["a rename", { g: fixed }],
    ["a mode", { f: ["100755", fixed] }],
  ];
  test.each(cases)("%s", async (_, patched) => {
    expect(await carried([text(), patched], { f: fixed })).toEqual(patched);
  });
});

test("taking the patch's side at a failing pin leaves upstream's neighbouring line alone", async () => {
  const w = new World();
  w.declare(w.upstream.commit(text({ 6: "changed" })), { "1.patch": w.upstream.diff(text(), text({ 5: "mine" })) });
  await w.ok("resolve", "--take", "patch", "--continue");
  expect(w.files()).toEqual(text({ 5: "mine", 6: "changed" }));
});

test("an answer given by hand is reported as such after a later pause", async () => {
  const w = new World();
  w.queue([text(), text({ 5: "one" }), text({ 5: "one", 30: "two" })]);
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "other", 30: "other" })));
  await w.exits(3, "resolve", "--take", "patch", "--continue");
  const { patches } = await w.report(0, "resolve", "--take", "patch", "--continue");
  expect(patches.map((patch) => patch.hunks[0].method)).toEqual(["resolved", "resolved"]);
});

test.each([
  ["before the pause", ["--accept-proposals"], [], "adjacent"],
  ["in the pause", [], ["--at", "1", "--take", "proposal"], "adjacent"],
  ["by nobody", [], ["--at", "1", "--take", "patch"], "resolved"],
])("a proposal accepted %s shows in the method, beside an answer by hand", async (_, flags, answer, method) => {
  const w = new World();
  w.queue([text(), text({ 5: "one", 30: "two" })]);
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 6: "neighbour", 30: "other" })), ...flags);
  if (answer.length > 0) await w.run("resolve", ...answer);
  const { patches } = await w.report(0, "resolve", "--take", "patch", "--continue");
  expect(patches[0].hunks.map((hunk) => hunk.method)).toEqual([method, "resolved"]);
});
