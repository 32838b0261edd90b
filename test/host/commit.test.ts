import fs from "node:fs";
import { expect, test } from "vitest";
import { killedAt } from "../safety/support.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

function hook(w: World, script: string) {
  w.write(".git/hooks/pre-commit", `#!/bin/sh\n${script}\n`);
  fs.chmodSync(`${w.root}/.git/hooks/pre-commit`, 0o755);
}

test("the commit has no variant, no output of `verify`, and no other edit of a kept or referring file", async () => {
  const w = new World();
  const references = 'references:\n  - {file: deps, text: "PIN {commit}"}\n';
  const states = [text(), text(ONE), { ...text(TWO), win: "win\n" }];
  const pin = w.queue(states, `mode: files\nkeep: BUILD\nverify: echo built >> f\n${references}`);
  w.replace("manifests/lib.yaml", "- 2.patch", "- {file: 2.patch, when: win}");
  w.write("deps", `PIN ${pin}\n`);
  w.edit({ BUILD: "rules\n" });
  await w.ok("apply");
  w.commitHost();
  await w.ok("apply", "--variant", "win");
  w.write("deps", `PIN ${pin}\nunfinished\n`);
  w.edit({ BUILD: "unfinished\n" });
  w.host("add", "vendor/lib/BUILD");
  const to = w.upstream.commit(text({ 18: "new" }));
  const said = await w.ok("rebase", "--to", to, "--verify", "--commit");
  expect(said).toContain(`Committed as ${w.host("rev-parse", "HEAD").slice(0, 10)}`);
  const committed = ["deps", "vendor/lib/BUILD", "vendor/lib/f"].map((path) => w.host("show", `HEAD:${path}`));
  expect(committed).toEqual([`PIN ${to}\n`, "rules\n", text({ ...ONE, 18: "new" }).f]);
  expect(w.host("status", "--porcelain")).toBe(" M deps\nM  vendor/lib/BUILD\n M vendor/lib/f\n?? vendor/lib/win\n");
  expect(w.read("deps")).toBe(`PIN ${to}\nunfinished\n`);
});

test("a commit that would lack a changed file is not made, and one that a hook changed is an error", async () => {
  const w = await applied(undefined, "mode: files\n");
  w.commitHost();
  const start = w.host("rev-parse", "HEAD");
  w.host("update-index", "--assume-unchanged", "vendor/lib/f");
  const argv = ["rebase", "--commit", "--to", w.upstream.commit(text({ 18: "new" }))];
  expect(await w.exits(2, ...argv)).toContain("would not commit vendor/lib/f");
  expect(w.host("rev-parse", "HEAD")).toBe(start);
  w.host("update-index", "--no-assume-unchanged", "vendor/lib/f");
  hook(w, "echo formatted >> vendor/lib/f && git add vendor/lib/f");
  expect(await w.exits(2, ...argv)).toContain("a hook changed vendor/lib/f");
});

test("`rebase --all` finishes a run that was killed in `verify`, and one whose commit failed", async () => {
  const w = await applied(undefined, "  track: main\nverify: 'true'\n");
  w.commitHost();
  w.upstream.commit(text({ 5: "one" }), "Take the first patch", "main", w.pin);
  expect(await killedAt(w, "rmSync .*journal$", "rebase", "--all", "--verify")).toBe(true);
  hook(w, "exit 1");
  expect(await w.exits(2, "rebase", "--all", "--verify")).toContain("was not committed");
  w.remove(".git/hooks/pre-commit");
  expect(await w.report(0, "rebase", "--all")).toMatchObject({ outcome: "done" });
  expect(w.host("log", "-1", "--format=%B")).toContain("1.patch: dropped");
  expect(w.host("status", "--porcelain")).toBe("");
});

test("a commit's message names the files of the queue that had changed before the operation", async () => {
  const w = await applied();
  w.commitHost();
  w.edit(text({ ...TWO, 30: "dos" }));
  await w.ok("refresh");
  w.commitHost();
  w.edit(text({ 5: "uno", 30: "dos" }));
  await w.ok("refresh");
  await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 28: "new" })));
  expect(w.host("log", "-1", "--format=%b")).toMatch(/made before, in:\n- patches\/lib\/1.patch\n+$/);
});
