import { expect, it } from "vitest";
import { text } from "../support/world.js";
import { applied } from "../support/worlds.js";

/** The first patch gets an `adjacent` proposal and a `words` one, and the second another `words` one. */
const QUEUE = [
  text(),
  text({ 5: "one", 20: "line 20 mine" }),
  text({ 5: "one", 20: "line 20 mine", 30: "line 30 mine" }),
];
const UPSTREAM = { 6: "six", 20: "new line 20", 30: "new line 30" };
const RESULT = text({ 5: "one", 6: "six", 20: "new line 20 mine", 30: "new line 30 mine" });

async function bumped(extra = "") {
  const w = await applied(QUEUE, extra);
  w.upstream.commit(text(UPSTREAM));
  return w;
}

it("--accept takes only its own proposals, and holds for the patches after a pause", async () => {
  const w = await bumped();
  expect(await w.exits(2, "rebase", "--accept", "safe,wordz")).toContain('no method "wordz"');
  await w.exits(3, "rebase", "--accept", "safe");
  const { conflicts } = await w.json(0, "resolve", "--accept", "moved");
  expect(conflicts).toMatchObject([{ proposal: "words", state: "open" }]);
  await w.ok("rebase", "--continue", "--accept", "words");
  expect(w.files()).toEqual(RESULT);
});

it("the manifest's accept holds for drift and rebase, unless --accept is given", async () => {
  const w = await bumped("accept: [safe, words]\n");
  expect(await w.ok("drift")).toMatch(/needs no person.*--accept safe,words/s);
  await w.exits(1, "drift", "--accept", "safe");
  await w.exits(1, "rebase", "--dry-run", "--accept", "none");
  await w.ok("rebase");
  expect(w.files()).toEqual(RESULT);
});

it("the manifest's accept decides nothing while the pin stays", async () => {
  const w = await applied(
    [text(), text({ 5: "line 5\nadded" }), text({ 5: "line 5\nadded and changed" })],
    "accept: safe\n",
  );
  await w.exits(1, "drop", "1.patch", "--dry-run");
  await w.ok("drop", "1.patch", "--dry-run", "--accept", "safe");
});

it("names the lines that go with a patch which is dropped by its subject", async () => {
  const w = await applied([text(), text({ 5: "check(n, MINE)" })]);
  w.write("patches/lib/1.patch", `Subject: Check n\n\n${w.read("patches/lib/1.patch")}`);
  w.upstream.commit(text({ 5: "check(n, MAX)" }), "Check n");
  expect(await w.ok("rebase", "--accept", "safe")).toContain("lost: f: +check(n, MINE)");
});
