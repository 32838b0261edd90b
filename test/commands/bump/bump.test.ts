import { describe, expect, test } from "vitest";
import { render } from "../../../src/render/formats.js";
import { type Files, numbered } from "../../support/git.js";
import { text, World } from "../../support/world.js";
import { applied, TWO } from "../../support/worlds.js";

const link = (digit: string): [string, string] => ["160000", digit.repeat(40)];
const modules = (url: string) => `[submodule "z"]\npath = deps/z\nurl = ${url}\n`;

test("drift names the submodules, licences and commits that a bump changes besides the patches", async () => {
  const old: Files = {
    LICENSE: "MIT\n",
    "license.c": "1\n",
    ".gitmodules": modules("https://a.example/z"),
    "deps/z": link("1"),
    "deps/old": link("3"),
  };
  const w = new World();
  const root = w.upstream.commit({ ...text(), ...old }, "root");
  w.upstream.commit({ ...text({ 20: "both" }), ...old }, "On both branches");
  const pin = w.upstream.commit({ ...text({ 20: "both", 22: "fix" }), ...old }, "Only at the pin");
  w.declare(pin, {});
  const now: Files = {
    LICENSE: "BUSL\n",
    "sub/NOTICE.txt": "n\n",
    "license.c": "2\n",
    ".gitmodules": modules("https://me:secret@b.example/z"),
    "deps/z": link("2"),
  };
  w.upstream.commit({ ...text({ 20: "both" }), ...now }, "On both branches", "next", root);
  const { alsoBrings, to } = await w.report(0, "drift", "--to", "next");
  expect(to?.ref).toBe("next");
  expect(alsoBrings).toMatchObject({
    submodules: [
      { path: "deps/old", change: "removed" },
      { path: "deps/z", change: "changed", toUrl: "https://b.example/z" },
    ],
    licenses: [
      { path: "LICENSE", change: "changed" },
      { path: "sub/NOTICE.txt", change: "added" },
    ],
    lostCommits: [{ id: pin }],
  });
  for (const format of ["text", "markdown", "html"])
    expect(await w.ok("drift", "--to", "next", "--format", format)).toMatch(/deps\/z.*LICENSE.*Only at the pin/s);
});

test("a commit's equivalent is one that makes the same change, whatever its subject", async () => {
  const w = new World();
  const root = w.upstream.commit(text(), "root");
  w.upstream.commit(text({ 10: "same" }), "Port");
  const pin = w.upstream.commit(text({ 10: "same", 20: "fix" }), "Fix the build");
  w.declare(pin, {});
  const start = w.upstream.commit(text({ 9: "context" }), "Other work", "next", root);
  const port = w.upstream.commit(text({ 9: "context", 10: "same" }), "Port, reworded", "next", start);
  const next = w.upstream.commit(text({ 9: "context", 10: "same", 30: "else" }), "Fix the build", "next", port);
  const found = async () => (await w.report(0, "drift", "--to", "next")).alsoBrings;
  for (const _ of ["cold", "warm"])
    expect(await found()).toMatchObject({ lostCommits: [], alteredCommits: [{ id: pin }] });
  w.upstream.commit(text({ 9: "context", 10: "same", 20: "fix", 30: "else" }), "Fix the build", "next", next);
  expect(await found()).toBeUndefined();
});

/** Three trees on one upstream, whose second release conflicts with `lib`. */
async function several() {
  const w = await applied(undefined, "  ref: v1\n  track: v*\n");
  const tags = {
    v1: w.pin,
    v2: w.upstream.commit(text({ 20: "new" })),
    v3: w.upstream.commit(text({ 5: "clash", 20: "new" })),
  };
  for (const [tag, commit] of Object.entries(tags)) w.upstream.git("tag", tag, commit);
  const head = w.read("manifests/lib.yaml").split("patches:")[0];
  w.write("manifests/easy.yaml", head);
  w.write("manifests/fixed.yaml", head.replace("  track: v*\n", ""));
  w.commitHost();
  return { w, tags };
}

describe("with several trees", () => {
  test("drift leads with a table, the tree with findings first", async () => {
    const { w } = await several();
    const rows = (await w.run("drift", "lib", "easy")).stdout.split("\n");
    expect(rows.slice(1, 3).map((row) => row.split(/ {2,}/))).toEqual([
      ["lib", "v1", "v3", "v2", "1 conflict", "-"],
      ["easy", "v1", "v3", "v3", "-", "-"],
    ]);
  });

  test("Markdown folds each tree, and links upstream's commits", async () => {
    const { w, tags } = await several();
    const report = await w.json(1, "drift");
    for (const tree of report.trees) tree.repo = "https://github.com/example/lib.git";
    const markdown = render(report, "markdown");
    expect(markdown.match(/<\/?details>/g)?.length).toBe(6);
    expect(markdown).toContain(`(https://github.com/example/lib/commit/${tags.v3})`);
  });

  test("rebase --all commits each tree that needs no person, and leaves the others as they are", async () => {
    const { w } = await several();
    const { trees } = await w.json(1, "rebase", "--all");
    expect(trees.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual([
      "easy done",
      "fixed unchanged",
      "lib failed",
    ]);
    expect([w.host("rev-list", "--count", "HEAD"), w.host("status", "--porcelain"), w.files()]).toEqual([
      "2\n",
      "",
      text(TWO),
    ]);
    await w.ok("rebase", "--all", "--safe");
    expect([w.host("rev-list", "--count", "HEAD"), w.files()]).toEqual(["3\n", text({ ...TWO, 20: "new" })]);
  });
});

test("rebase --safe goes to the newest release that needs no person, and then stays", async () => {
  const { w } = await several();
  expect((await w.report(0, "rebase", "lib", "--safe")).to?.ref).toBe("v2");
  expect(await w.report(0, "rebase", "lib", "--safe")).toMatchObject({
    outcome: "unchanged",
    warnings: [{ code: "not-rebased" }],
    patches: expect.arrayContaining([expect.objectContaining({ action: "kept" })]),
  });
});

test("with a baseline, new findings come before known ones", async () => {
  const w = await applied();
  w.write("old.json", JSON.stringify(await w.json(1, "drift", "--to", w.upstream.commit(text({ 5: "x" })))));
  const said = await w.exits(
    1,
    "drift",
    "--baseline",
    "old.json",
    "--to",
    w.upstream.commit(text({ 5: "x", 30: "y" })),
  );
  expect(said.indexOf("2.patch")).toBeLessThan(said.indexOf("1.patch"));
});

test.each(["", "when: windows"])(
  "a merge that needs no person but leaves a comment open is warned about (%s)",
  async (when) => {
    const code = (edits: Record<number, string>) => ({ "f.c": numbered(40, edits) });
    const w = await applied([code({}), code({ 5: "/*", 9: "*/" })]);
    w.replace("manifests/lib.yaml", "- 1.patch", `- file: 1.patch\n    ${when}`);
    const to = ["--to", w.upstream.commit(code({ 7: "/* a note */" }))];
    for (const command of ["drift", "rebase"])
      expect((await w.report(0, command, ...to)).warnings).toMatchObject([{ code: "unbalanced", line: 9 }]);
  },
);
