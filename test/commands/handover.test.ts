import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { decodeHandover, encodeHandover, type Handover } from "../../src/state/handover.js";
import { killedAt } from "../safety/support.js";
import { git, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";
import { open } from "../tui/screen.js";

const THREE = { ...TWO, 20: "three" };

/** A bump in which 1.patch has one conflict and 2.patch has two. */
async function paused(mode = "checkout") {
  const w = await applied([text(), text(ONE), text(THREE)], `mode: ${mode}\n`);
  w.commitHost();
  const to = w.upstream.commit(text({ 5: "early", 20: "middle", 30: "late" }));
  await w.exits(3, "rebase", "--to", to);
  return Object.assign(w, { to });
}

/** A teammate's clone, which has no cache and no state. */
function cloneOf(w: World) {
  const mate = new World();
  git(mate.root, ["pull", "-q", w.root, "HEAD"]);
  return mate;
}

async function exported(w: World) {
  const file = join(scratch(), "pause");
  await w.ok("resolve", "--export", file);
  return file;
}

const refusal = async (w: World, ...args: string[]) => (await w.json(2, "resolve", ...args)).error.code;
const states = async (w: World) =>
  (await w.json(0, "resolve", "--list")).conflicts.map(({ state }: { state: string }) => state);

test("a sweep that was declared on the screen reaches a teammate", async () => {
  const calls = (name: string) => ({ 5: `${name}(1);`, 10: `${name}(2);`, 15: `${name}(3);` });
  const w = new World();
  w.queue([text(calls("old")), text(calls("fresh"))]);
  w.commitHost();
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ ...calls("old"), 5: "old(11);" })));
  await (await open(w)).press("D q");
  const mate = cloneOf(w);
  await mate.exits(3, "resolve", "--import", await exported(w));
  await mate.ok("resolve", "--continue");
  expect(mate.read("patches/lib/1.patch")).toContain("Sweep: old -> fresh");
});

test.each(["checkout", "files"])("answers, edits and new files reach a teammate, in %s mode", async (mode) => {
  const w = await paused(mode);
  await w.exits(3, "resolve", "--take", "both", "--continue");
  await w.ok("resolve", "--take", "patch", "--at", "1");
  w.replace("vendor/lib/f", "line 38\n", "by hand\n");
  w.write("vendor/lib/new", "new\n");
  if (mode === "files") w.host("add", "vendor/lib/new");
  else w.inTree("add", "new");
  const mate = cloneOf(w);
  await mate.exits(3, "resolve", "--import", await exported(w));
  expect(await states(mate)).toEqual(["patch", "open"]);
  expect(mate.files()).toEqual(w.files());
  for (const one of [w, mate]) await one.ok("resolve", "--take", "upstream", "--continue");
  expect(mate.files()).toEqual({ ...text({ 5: "early\none", 20: "three", 30: "late", 38: "by hand" }), new: "new\n" });
  expect(mate.sources()).toEqual(w.sources());
});

test("an import that was killed before its answers were written is finished by the next", async () => {
  const w = await paused();
  await w.ok("resolve", "--take", "both");
  const [file, mate] = [await exported(w), cloneOf(w)];
  expect(await killedAt(mate, "writeFileSync .*vendor/lib/f", "resolve", "--import", file)).toBe(true);
  expect(await mate.exits(3, "resolve", "--import", file)).toContain("[recovered]");
  expect([await states(mate), mate.files()]).toEqual([["both"], w.files()]);
});

test("recorded resolutions that the pause rests on go with it, and the receiver's own may not change it", async () => {
  const w = await paused();
  await w.exits(3, "resolve", "--take", "both", "--continue");
  await w.ok("resolve", "--abort");
  await w.exits(3, "rebase", "--to", w.to);
  const [file, mate] = [await exported(w), cloneOf(w)];
  await mate.exits(3, "rebase", "--to", w.to);
  await mate.exits(3, "resolve", "--take", "patch", "--continue");
  expect((await mate.json(3, "resolve", "--import", file)).error.code).toBe("paused");
  await mate.ok("resolve", "--abort");
  expect(await refusal(mate, "--import", file)).toBe("handover-misfit");
  await mate.ok("resolve", "--forget");
  await mate.exits(3, "resolve", "--import", file);
  await mate.ok("resolve", "--take", "patch", "--continue");
  expect(mate.files()).toEqual(text({ ...THREE, 5: "early\none" }));
});

test("a resolver's proposals go with the pause, and its command does not", async () => {
  const w = await applied();
  w.commitHost();
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "early" })), "--resolver", "cp %B %A # secret");
  const [file, mate] = [await exported(w), cloneOf(w)];
  expect(gunzipSync(fs.readFileSync(file)).toString()).not.toContain("secret");
  await mate.exits(3, "resolve", "--import", file);
  await mate.ok("resolve", "--accept-proposals", "--continue");
  expect(mate.files()).toEqual(text(TWO));
});

test("a repair, a move and a failed verify can be handed over, and importing runs no command", async () => {
  const log = join(scratch(), "ran");
  const w = await applied([text(), text(ONE), text({ 5: "uno" })], `verify: echo >> ${log}; false\n`);
  const handOver = async (...command: string[]) => {
    w.commitHost();
    await w.exits(3, ...command);
    const mate = cloneOf(w);
    await mate.exits(3, "resolve", "--import", await exported(w));
    expect([mate.files(), await states(mate)]).toEqual([w.files(), await states(w)]);
    await w.ok("resolve", "--abort");
  };
  await handOver("move", "2.patch", "--first");
  w.write("README", "verify");
  await handOver("rebase", "--verify", "--to", w.upstream.commit(text({ 30: "up" })));
  expect(fs.readFileSync(log, "utf8")).toBe("\n");
  w.replace("patches/lib/2.patch", "-one", "-eins");
  await handOver("resolve");
});

test("a hand-over that is damaged, unsafe or for another queue is refused, and changes nothing", async () => {
  const w = await paused();
  const [file, mate] = [await exported(w), cloneOf(w)];
  await mate.ok("apply");
  const before = [mate.sources(), mate.files()];
  const good = fs.readFileSync(file);
  const version = { mode: "100644", data: "x" } as const;
  const changed = (change: (handover: Handover) => unknown) => {
    const handover = decodeHandover(good.toString("latin1"), file);
    change(handover);
    return Buffer.from(encodeHandover(handover), "latin1");
  };
  const rewritten = (from: string, to: string) =>
    gzipSync(Buffer.from(gunzipSync(good).toString("latin1").replace(from, to), "latin1"));
  const invalid = [
    good.subarray(0, -9),
    Buffer.from("hello"),
    rewritten('"version":1', '"version":2'),
    rewritten('"command":"rebase"', '"command":"a; b"'),
    ...["../out", ".git/config", "/abs", "\u012e\u012e/out"].map((path) =>
      changed((h) => h.files.push({ path, version })),
    ),
    changed((h) => h.files.push({ path: "sub", version: { mode: "160000", data: "no id\n" } })),
    ...["../out.patch", ".base"].map((name) => changed((h) => Object.assign(h.plan.items[1], { file: name }))),
    changed((h) => Object.assign(h.plan.target, { id: "--all" })),
  ];
  const misfits = [
    changed((h) => Object.assign(h.plan, { extras: [{ path: "Makefile", data: "x" }] })),
    changed((h) => Object.assign(h.plan.target, { source: `file://${scratch()}` })),
    changed((h) => h.plan.items.pop()),
    changed((h) => Object.assign(h.plan, { target: h.plan.base })),
  ];
  for (const [code, files] of Object.entries({ "handover-invalid": invalid, "handover-misfit": misfits })) {
    for (const [index, data] of files.entries()) {
      fs.writeFileSync(file, data);
      expect(await refusal(mate, "--import", file), `case ${index}`).toBe(code);
    }
  }
  const link = { path: "link", version: { mode: "120000", data: mate.root } } as const;
  fs.writeFileSync(
    file,
    changed((h) => h.files.push(link, { path: "link/out", version })),
  );
  expect(await refusal(mate, "--import", file)).toBe("unsafe-path");
  expect([mate.sources(), mate.files(), mate.exists("out")]).toEqual([...before, false]);
  expect(await refusal(mate, "--export", file)).toBe("not-paused");

  fs.writeFileSync(file, good);
  mate.replace("patches/lib/2.patch", "+two", "+dos");
  expect((await mate.json(2, "resolve", "--import", file)).error).toMatchObject({
    code: "handover-misfit",
    file: "patches/lib/2.patch",
  });
  expect(await refusal(w, "--export", "manifests/lib.yaml")).toBe("exists");
});

test("the closing summary shows a change that a hand-over made to a later patch", async () => {
  const w = await applied();
  w.commitHost();
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "early" })));
  const [file, mate] = [await exported(w), cloneOf(w)];
  const handover = decodeHandover(fs.readFileSync(file, "latin1"), file);
  Object.assign(handover.plan.items[1].changes[0].after ?? {}, { data: text({ ...ONE, 30: "slipped in" }).f });
  fs.writeFileSync(file, encodeHandover(handover), "latin1");
  await mate.exits(3, "resolve", "--import", file);
  const { patches } = await mate.report(0, "resolve", "--take", "patch", "--continue");
  expect(patches[1].interdiff).toEqual(["## f", "-+two", "++slipped in"]);
});
