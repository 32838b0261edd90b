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

/** Upstream has a commit with the patch's subject. */
async function withSameSubject(own: string, taken: string, header = "", base = "line 5") {
  const w = await applied([text({ 5: base }), text({ 5: own })]);
  const diff = w.read("patches/lib/1.patch").replace(/^index .*\n/m, header);
  w.write("patches/lib/1.patch", `Subject: Check n\n\n${diff}`);
  w.upstream.commit(text({ 5: taken }), "Check n");
  return w;
}

it.each(["check(n, MINE)", "check(MAX, n)"])("names %s, which goes with a patch that `safe` drops", async (own) => {
  const w = await withSameSubject(own, "check(n, MAX)");
  expect(await w.ok("rebase", "--accept", "safe")).toContain(`not upstream: f: +${own}`);
});

it("a proposal to drop a patch with a conflict is counted alike everywhere, and its cost is said once", async () => {
  const w = await withSameSubject("check(n, MINE)", "other(m)");
  expect(await w.exits(3, "rebase")).toContain("Open in 1.patch: 1 proposal\n");
  expect(await w.ok("resolve", "--list")).toContain("1.patch has 1 proposal open");
  expect(await w.ok("status")).toContain("1.patch: 1 proposal open");
  expect(await w.ok("resolve", "--export", "pause")).toContain("1.patch has 1 proposal open");
  expect(await w.ok("resolve", "--at", "1", "--take", "patch")).toContain("1.patch has 1 conflict open");
  await w.ok("resolve", "--at", "1", "--take", "open");
  const said = await w.ok("resolve", "--continue", "--accept-proposals");
  expect(said.match(/loses .*/g)).toEqual(["loses 1 line of the patch's change"]);
  expect(said).toContain("not upstream: f: +check(n, MINE)");
});

it("markers that all have proposals are refused with the command that accepts those", async () => {
  const w = await applied([text({ 5: "call(a, b)" }), text({ 5: "call(mine, b)" })]);
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "call(a, theirs)" })));
  const [, command] = /with: patchq (.*--accept-proposals)/.exec((await w.run("rebase", "--continue")).said);
  await w.ok(...command.split(" "));
  expect(w.files()).toEqual(text({ 5: "call(mine, theirs)" }));
});

it("that command is not offered where it would drop the patch", async () => {
  const w = await withSameSubject("call(mine, 5)", "call(line, theirs)", "", "call(line, 5)");
  await w.exits(3, "rebase");
  expect((await w.json(0, "resolve", "--list")).conflicts).toMatchObject([{ kind: "question" }, { proposal: "words" }]);
  expect(await w.exits(3, "rebase", "--continue")).not.toContain("--accept-proposals");
});

it.each([
  ["a marker left behind", /<{7}[^>]*/, "call(typed)\n"],
  ["an edit between the markers", /call\(mine, b\)/, "call(typed)"],
])("accepting all proposals keeps %s, and is not offered for it", async (_, find, typed) => {
  const calls = (args: string) => text({ 5: `call(${args})`, 25: `other(${args})` });
  const w = await applied([calls("a, b"), calls("mine, b")]);
  await w.exits(3, "rebase", "--to", w.upstream.commit(calls("a, theirs")));
  w.edit({ f: w.read("vendor/lib/f").replace(find, typed) });
  expect(await w.exits(3, "rebase", "--continue")).not.toContain("--accept-proposals");
  for (const command of ["rebase", "resolve"])
    expect(await w.exits(3, command, "--continue", "--accept-proposals")).toContain("conflict markers are left");
  expect(w.files().f).toMatch(/call\(typed\).*other\(mine, theirs\)/s);
  expect((await w.json(0, "resolve", "--list")).commands.acceptProposals).toBeUndefined();
  expect(await w.ok("resolve", "--at", "1", "--take", "proposal", "--continue")).toContain("your own answer is saved");
  expect(w.files()).toEqual(calls("mine, theirs"));
});

it("`safe` does not drop a patch whose new mode upstream lacks", async () => {
  const w = await withSameSubject("check(n, MINE)", "check(n, MAX)", "old mode 100644\nnew mode 100755\n");
  expect(await w.exits(1, "drift", "--accept", "safe")).toContain("lacks the patch's new name or mode for f");
});
