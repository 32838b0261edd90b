import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { numbered, scratch } from "../support/git.js";
import { mail, text, World } from "../support/world.js";
import { open } from "../tui/screen.js";

const BASE = { ...text({ 5: "limit(small_objects);", 30: "call(a, b);" }), g: numbered(9) };

/** Upstream rewrites one of the patch's lines and takes its change in another file; the other line has a proposal. */
function bump() {
  const w = new World();
  const patched = { ...BASE, ...text({ 5: "enable(big_objects);", 30: "call(patched, b);" }) };
  const pin = w.upstream.commit(BASE);
  w.declare(pin, { "1.patch": mail("Allow big objects", "Upstream-Status: Pending", w.upstream.diff(BASE, patched)) });
  w.upstream.commit({ ...BASE, ...text({ 5: "limit( small_objects );", 30: "call(a, b);" }) }, "Run the formatter");
  const last = {
    ...text({ 5: "rewritten();", 30: "call(a, upstream);" }),
    g: numbered(9, { 7: "  enable (big_objects);" }),
  };
  w.upstream.commit(last, "Rework options\n\nThe reason.");
  return w;
}

describe("the document of a pause", () => {
  it("has the evidence that drift, a resolver and the screen have", async () => {
    const w = bump();
    const seen = join(scratch(), "seen");
    const [forecast] = (await w.report(1, "drift", "--resolver", `cp "$PATCHQ_CONTEXT" ${seen}; false`)).patches;
    await w.exits(3, "rebase");
    const list = await w.json(0, "resolve", "--list");
    expect(list.message).toBe("Allow big objects\n\nUpstream-Status: Pending");
    const sides = { base: ["limit(small_objects);"], upstream: ["rewritten();"], patch: ["enable(big_objects);"] };
    const around = { before: ["line 1", "line 2", "line 3", "line 4"], after: expect.arrayContaining(["line 6"]) };
    const commits = [
      { message: "Rework options\n\nThe reason." },
      { message: "Run the formatter", onlyReformats: true },
    ];
    expect(list.conflicts[0]).toMatchObject({ ...sides, ...around, commits });
    expect(list.conflicts[1].proposed).toContain("-call(a, upstream);\n+call(patched, upstream);\n");
    expect(list.atTarget).toMatchObject([
      { text: "enable(big_objects);", change: "added", sites: [{ path: "g", line: 7, text: "enable (big_objects);" }] },
      { text: "call(patched, b);", sites: [] },
      { text: "limit(small_objects);", change: "removed", sites: [] },
      ...Array(5).fill({ kind: "name" }),
    ]);

    const { message, atTarget } = list;
    expect(forecast).toMatchObject({ message, atTarget, hunks: [{ conflicts: [{ ...sides, commits }] }, {}] });
    expect(JSON.parse(fs.readFileSync(seen, "utf8"))).toMatchObject({
      message,
      atTarget,
      conflicts: [{ ...sides, ...around }, {}],
    });
    const found = "adds enable(big_objects); → g:7";
    expect(await w.exits(1, "drift", "-v")).toContain(found);
    expect(await (await open(w, 100, 40)).press("w")).toContain(found);

    await w.ok(...list.conflicts[0].commands.upstream);
    await w.ok(...list.commands.acceptProposals);
    await w.ok(...list.commands.continue);
    expect(w.files().f).toBe(text({ 5: "rewritten();", 30: "call(patched, upstream);" }).f);
  });

  it("gives the counts and lines of the report and the screen, and what is open comes last", async () => {
    const w = bump();
    const lineOfLast = () =>
      w
        .read("vendor/lib/f")
        .split("\n")
        .findLastIndex((line) => line.startsWith("<<<<<<<")) + 1;
    const { stdout } = await w.run("rebase");
    const first = lineOfLast();
    expect(stdout).toMatch(/\nOpen in 1.patch: 1 conflict, 1 proposal\n( {2}.*\n|\n)+$/);
    const screen = await open(w);
    const list = await w.ok("resolve", "--list");
    for (const said of [stdout, list, await screen.press("j")]) {
      expect(said).toContain("1 conflict, 1 proposal");
      expect(said).toContain(`f:${first}`);
    }
    await w.ok("resolve", "--at", "1", "--take", "patch");
    expect(await w.exits(3, "resolve")).toContain(`f:${lineOfLast()}`);
    // A list from before that answer still names the conflict.
    expect((await w.json(0, "resolve", "--at", `f:${first}`, "--take", "patch")).open).toBe("");
  });
});
