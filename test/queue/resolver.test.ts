import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numbered, scratch } from "../support/git.js";
import { text } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const JOIN = "sed -i s/up/joined/ %A";

async function conflicted() {
  const w = await applied();
  return { w, to: ["--to", w.upstream.commit(text({ 5: "up" }), "Rework five")] };
}

test("a resolver's answer is a proposal, and it is told of the patch and of upstream's commits", async () => {
  const { w, to } = await conflicted();
  const seen = join(scratch(), "seen");
  const { patches } = await w.report(1, "drift", ...to, "--resolver", `cp "$PATCHQ_CONTEXT" ${seen}; ${JOIN}`);
  expect(patches[0].hunks).toMatchObject([{ status: "proposed", method: "resolver" }]);
  expect(JSON.parse(fs.readFileSync(seen, "utf8"))).toMatchObject({
    path: "f",
    patch: { file: "1.patch" },
    commits: [{ subject: "Rework five" }],
  });
  const done = await w.report(0, "rebase", ...to, "--resolver", JOIN, "--accept-proposals");
  expect([w.files(), done.patches[0].lost]).toEqual([text({ ...TWO, 5: "joined" }), 1]);
});

test("what passed --verify is what is written, and the command is not stored", async () => {
  const w = await applied(undefined, "verify: 'true'\n");
  const runs = join(scratch(), "runs");
  const resolver = `echo >>${runs}; sed -i "s/up/run $(wc -l <${runs})/" %A`;
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "up" })), "--resolver", resolver, "--verify");
  expect(w.read(".patchq/trees/lib/plan")).not.toContain("sed");
  await w.ok("rebase", "--continue", "--accept-proposals");
  expect(w.files()).toEqual(text({ ...TWO, 5: "run 1" }));
});

test("a tree that was never applied is checked out, so that the answer can be read", async () => {
  const { w, to } = await conflicted();
  w.remove("vendor");
  await w.ok("rebase", ...to, "--resolver", JOIN, "--accept-proposals");
  expect(w.files()).toEqual(text({ ...TWO, 5: "joined" }));
});

test("wiggle works as the manual gives it, and leaves what it cannot merge", async () => {
  const manual = fs.readFileSync(new URL("../../docs/reference/conflicts.md", import.meta.url), "utf8");
  const wiggle = ["--resolver", /--resolver '(wiggle .*)'/.exec(manual)[1]];
  const w = await applied([text({ 5: "call(a, b, c, d);" }), text({ 5: "call(a, b, c, patched);" })]);
  const clash = await w.report(1, "drift", "--to", w.upstream.commit(text({ 5: "call(a, b, c, up);" })), ...wiggle);
  expect(clash.patches[0].status).toBe("conflict");
  const to = w.upstream.commit(text({ 5: "call(up, b, c, d);" }));
  const done = await w.report(0, "rebase", "--to", to, ...wiggle, "--accept-proposals");
  expect([done.patches[0].hunks[0].method, w.files()]).toEqual(["resolver", text({ 5: "call(up, b, c, patched);" })]);
});

test("a paused patch can be given to a resolver", async () => {
  const { w, to } = await conflicted();
  await w.exits(3, "rebase", ...to);
  await w.exits(3, "resolve", "--resolver", JOIN);
  await w.ok("resolve", "--take", "proposal", "--continue");
  expect(w.files()).toEqual(text({ ...TWO, 5: "joined" }));
});

test.each([
  ["fails", "exit 1", []],
  ["changes nothing", "true", ["resolver-failed"]],
  ["leaves markers", "git merge-file %A %O %B; true", ["resolver-failed"]],
  ["empties the file", ": >%A", ["resolver-failed"]],
  ["writes binary data", "printf '\\0' >>%A", ["resolver-failed"]],
  ["cuts the file off", "sed -i '9,$d' %A", ["resolver-failed"]],
  ["changes every line end", "sed -i 's/$/\\r/' %A", ["resolver-failed"]],
  ["prints its result", "git merge-file -p --theirs %A %O %B", ["resolver-failed"]],
  ["takes too long", "sleep 60 & wait", ["resolver-failed"]],
])("a resolver that %s leaves the conflict open", async (_, resolver, warnings) => {
  const { w, to } = await conflicted();
  const report = await w.report(1, "drift", ...to, "--resolver", resolver, "--resolver-timeout", "2");
  expect([report.patches[0].status, report.warnings.map(({ code }) => code)]).toEqual(["conflict", warnings]);
});

test("markers are noticed in a file that has some of its own", async () => {
  const own = { 20: "<<<<<<< an example" };
  const w = await applied([text(own), text({ ...own, ...ONE })]);
  const to = ["--to", w.upstream.commit(text({ ...own, 5: "up" }))];
  const statusWith = async (resolver: string) =>
    (await w.report(1, "drift", ...to, "--resolver", resolver)).patches[0].status;
  expect([await statusWith("git merge-file %A %O %B; true"), await statusWith(JOIN)]).toEqual(["conflict", "proposed"]);
});

test("an answer counts although the program leaves a child running, and under any time limit", async () => {
  const { w, to } = await conflicted();
  const flag = join(scratch(), "running");
  const resolver = `touch ${flag}; (while test -e ${flag}; do sleep 1; done) & sleep 0.1; ${JOIN}`;
  const report = await w.report(1, "drift", ...to, "--resolver", resolver, "--resolver-timeout", "9999999");
  fs.rmSync(flag);
  expect(report.patches[0].status).toBe("proposed");
});

test("an answer that can be cut in two ways is one proposal", async () => {
  const f = (first: string, second: string) => ({ f: `top\n${first}\n}\n${second}\nend\n` });
  const w = await applied([f("a", "b"), f("patched a", "patched b")]);
  const to = ["--to", w.upstream.commit(f("up", "newer"))];
  const kinds = async (resolver: string) => {
    await w.exits(3, "rebase", ...to, "--resolver", resolver);
    const { conflicts } = await w.json(0, "resolve", "--list");
    await w.ok("resolve", "--abort");
    return conflicts.map(({ kind }) => kind);
  };
  expect(await kinds(JOIN)).toEqual(["lines", "lines"]);
  expect(await kinds("sed -i 's/up/if {\\n}\\nmore/' %A")).toEqual(["file"]);
});

test("a file's name stays one word, and a manifest cannot name a resolver", async () => {
  const name = "a b;$(touch hacked).c";
  const w = await applied([{ [name]: numbered(9) }, { [name]: numbered(9, ONE) }]);
  const to = w.upstream.commit({ [name]: numbered(9, { 5: "up" }) });
  await w.exits(1, "drift", "--to", to, "--resolver", "printf %%s %P >name; false");
  expect([w.read("name"), w.exists("hacked")]).toEqual([name, false]);
  w.write("manifests/lib.yaml", `${w.read("manifests/lib.yaml")}resolver: "true"\n`);
  expect((await w.report(2, "drift")).error?.code).toBe("manifest-invalid");
});
