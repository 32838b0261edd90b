import { expect, test } from "vitest";
import { text, type World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";
import { tryGit } from "./model-upstream.js";

const STATES = [text(), text(ONE), text(TWO)].map((files) => ({ ...files, g: "g\n" }));

/** Commits some work on a new branch, and goes back to `main`. */
async function onBranch(w: World, name: string, files: object, ...command: string[]) {
  w.host("checkout", "-qb", name);
  w.edit(files);
  await w.ok(...command);
  w.commitHost();
  w.host("checkout", "-q", "main");
  await w.ok("apply");
}

async function withTeammate() {
  const w = await applied(STATES, "mode: files\n");
  w.commitHost();
  return w;
}

test("an abort keeps what was pulled after git gave up its merge", async () => {
  const w = await withTeammate();
  await onBranch(w, "other", text({ ...TWO, 5: "b" }), "refresh");
  w.edit(text({ ...TWO, 5: "a" }));
  await w.ok("refresh");
  w.commitHost();
  await onBranch(w, "mate", { g: "pulled\n" }, "new", "g.patch");
  tryGit(w.root, "merge", "--no-commit", "other");
  await w.exits(3, "merge");
  w.host("merge", "--abort");
  w.host("merge", "-q", "mate");
  await w.ok("merge", "--abort");
  expect(w.files()).toEqual({ ...text({ ...TWO, 5: "a" }), g: "pulled\n" });
  expect((await w.report(0, "refresh")).outcome).toBe("unchanged");
});

test("an abort keeps pulled files, and no answer, where the pulled queue does not apply", async () => {
  const w = await withTeammate();
  await onBranch(w, "mate", { g: "pulled\n" }, "new", "g.patch");
  await w.exits(3, "rebase", "--to", w.upstream.commit({ ...STATES[0], ...text({ 5: "up" }) }));
  w.edit(text({ 5: "answer" }));
  w.host("merge", "-q", "mate");
  w.host("add", "vendor");
  w.replace("patches/lib/g.patch", "\n-g\n", "\n-broken\n");
  await w.ok("rebase", "--abort");
  expect(w.files()).toEqual({ ...text(TWO), g: "pulled\n" });
  w.host("reset", "-q");
  w.host("checkout", "--", "patches");
  expect((await w.report(0, "refresh")).outcome).toBe("unchanged");
});

/** Pauses a bump at the first patch, with a branch `mate` that edits vendored files and has no patch for that. */
async function pausedBeforePull(files: object) {
  const w = await withTeammate();
  await onBranch(w, "mate", files, "status");
  await w.exits(3, "rebase", "--to", w.upstream.commit({ ...STATES[0], ...text({ 5: "up", 12: "up too" }) }));
  return w;
}

test("an abort keeps pulled edits that have no patch, and sets an answer aside", async () => {
  const w = await pausedBeforePull({ g: "pulled\n", h: "new\n" });
  w.host("merge", "-q", "mate");
  w.edit(text({ 5: "answer" }));
  await w.ok("rebase", "--abort");
  expect(w.files()).toEqual({ ...text(TWO), g: "pulled\n", h: "new\n" });
  expect(w.host("status", "--porcelain")).toBe("");
});

test("it does so in a file that the pause has changed too", async () => {
  const w = await pausedBeforePull(text({ ...TWO, 20: "pulled" }));
  w.host("merge", "-q", "--autostash", "mate");
  await w.ok("rebase", "--abort");
  expect(w.files()).toEqual({ ...text({ ...TWO, 20: "pulled" }), g: "g\n" });
});
