import { execFileSync } from "node:child_process";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fromBuffer, toBuffer } from "../../../src/base/bytes.js";
import { packWithProgram } from "../../../src/manifest/pack-patch.js";
import { unpackPatch } from "../../../src/manifest/unpack-patch.js";
import { numbered } from "../../support/git.js";
import { text, World } from "../../support/world.js";
import { addingDiff, plainDiff } from "./support.js";

const init = (w: World, folder = "p") => w.report(0, "init", "lib", w.upstream.path, "--patches", folder);
const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);
const gzip = (data: string) => fromBuffer(gzipSync(toBuffer(data)));
const FIVE = plainDiff("a/f", "b/f", 5, "five");

function world(files: Record<string, string>, upstream: Record<string, string> = text()) {
  const w = new World();
  w.upstream.commit(upstream);
  for (const [path, data] of Object.entries(files)) w.write(path, data);
  return w;
}

test("a patch that only adds files follows the neighbours that share its folders", async () => {
  const inPackage = (side: string, path: string) => `${side}/node_modules/lib/${path}`;
  const w = world({
    "p/1.patch": addingDiff(inPackage("b", "early")),
    "p/2.patch": plainDiff(inPackage("a", "f"), inPackage("b", "f"), 5, "five"),
    "later.patch": addingDiff(inPackage("b", "src/late")),
  });
  expect(codes(await init(w))).toEqual([]);
  await w.ok("apply");
  expect(codes(await w.report(0, "import", "lib", "later.patch"))).toEqual([]);
  expect(w.files()).toEqual({ ...text({ 5: "five" }), early: "new\n", "src/late": "new\n" });
});

test("with no such neighbour, a folder that upstream lacks is a guess, which is a finding", async () => {
  const { problems } = await adoptFailing(world({ "p/1.patch": addingDiff("b/node_modules/lib/n") }));
  expect(problems).toMatchObject([{ code: "strip-guessed" }]);
  const w = world({ "p/1.patch": addingDiff("b/node_modules/lib/n") });
  expect(await w.exits(1, "init", "lib", w.upstream.path, "--patches", "p")).toContain("the queue needs a look");
});

const adoptFailing = (w: World) => w.report(1, "init", "lib", w.upstream.path, "--patches", "p");

test("a choice among look-alikes fails until a person has made it", async () => {
  const w = world({ "p/1.patch": FIVE }, { f: `top\n${numbered(8)}${numbered(8)}` });
  expect((await adoptFailing(w)).patches[0].hunks[0].note).toContain("both at line 5 and at line 13");
  await w.exits(1, "apply");
  await w.exits(3, "resolve");
  const meant = `top\n${numbered(8)}${numbered(8, { 5: "five" })}`;
  w.write("vendor/lib/f", meant);
  await w.ok("resolve", "--continue");
  expect(codes(await w.report(0, "check"))).toEqual([]);
  expect(w.files()).toEqual({ f: meant });
});

test.each(["resolve", "refresh"])("a look-alike on the stated line needs a base, which %s records", async (command) => {
  const w = world({ "p/1.patch": FIVE }, { f: numbered(8).repeat(2) });
  const { next, from } = await adoptFailing(w);
  expect(next).toContain(`patchq refresh lib --from ${from.commit}`);
  await w.exits(1, "check");
  if (command === "refresh") await w.ok("refresh", "--from", from.commit);
  else {
    await w.exits(3, "resolve");
    await w.ok("resolve", "--take", "patch", "--continue");
  }
  expect(codes(await w.report(0, "apply"))).toEqual([]);
  expect([w.read("p/1.patch"), w.files()]).toEqual([FIVE, { f: numbered(8, { 5: "five" }) + numbered(8) }]);
});

const PYTHON = "def f(a):\n    if a:\n        w()\n        x()\n";
const SHALLOW = "--- a/p.py\n+++ b/p.py\n@@ -3,2 +3,3 @@\n     w()\n     x()\n+    commit()\n";

test("a person gives the depth of a line that a hunk with other indentation adds to Python", async () => {
  const w = world({ "p/1.patch": SHALLOW }, { "p.py": PYTHON });
  expect((await adoptFailing(w)).patches[0].hunks[0].note).toContain("wrong block");
  await w.exits(3, "resolve");
  w.write("vendor/lib/p.py", `${PYTHON}        commit()\n`);
  await w.ok("resolve", "--continue");
  expect(codes(await w.report(0, "check"))).toEqual([]);
  expect(w.read("p/1.patch")).toContain("+        commit()");
});

test("import takes a guess only when told to, and records it", async () => {
  const page = SHALLOW.replace(/^ +/gm, "").replace("+    ", "+ ");
  const w = world({ "p/README": "", "1.patch": FIVE, page }, { f: `top\n${numbered(8).repeat(2)}`, "p.py": PYTHON });
  await init(w);
  for (const [file, code] of [
    ["1.patch", "place-guessed"],
    ["page", "inferred-indentation"],
  ]) {
    expect((await w.report(1, "import", file)).problems).toMatchObject([{ code }]);
    await w.ok("import", file, "--accept-proposals");
  }
  expect(codes(await w.report(0, "apply"))).toEqual([]);
  expect(w.files()).toEqual({
    f: `top\n${numbered(8, { 5: "five" })}${numbered(8)}`,
    "p.py": `${PYTHON}        commit()\n`,
  });
});

test("a deletion with other line ends is a blemish, and regenerating mends it", async () => {
  const w = world({ "p/1.patch": "--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n" }, { f: "f\n", g: "a\r\n" });
  await init(w);
  w.write("manifests/lib.yaml", w.read("manifests/lib.yaml").replace("whitespace: ignore\n", ""));
  expect([codes(await w.report(0, "apply")), w.files()]).toEqual([["patch-blemish"], { f: "f\n" }]);
  await w.ok("export", "--in-place");
  expect(codes(await w.report(0, "check"))).toEqual([]);
});

test("a gzip patch is adopted, and is still gzip after an edit", async () => {
  const w = world({ "p/1.patch.gz": gzip(FIVE) });
  expect(codes(await init(w))).toEqual([]);
  await w.ok("apply");
  expect(w.files()).toEqual(text({ 5: "five" }));
  w.write("vendor/lib/f", numbered(40, { 5: "FIVE" }));
  await w.ok("refresh");
  expect(gunzipSync(toBuffer(w.read("p/1.patch.gz"))).toString()).toContain("+FIVE");
  await w.ok("check");
});

test("compressed bytes never end up under a plain name", async () => {
  const w = world({ "p/1.patch.gz": gzip(FIVE) });
  await init(w);
  await w.ok("apply");
  const { code } = await w.run("rename", "lib", "1.patch.gz", "2.patch");
  expect(code === 0 ? w.read("p/2.patch") : w.read("p/1.patch.gz")).toBe(code === 0 ? FIVE : gzip(FIVE));
});

test("an xz patch is still xz after an edit", async () => {
  const w = world({ "p/1.patch.xz": fromBuffer(execFileSync("xz", ["-c"], { input: FIVE })) });
  await init(w);
  await w.ok("apply");
  w.write("vendor/lib/f", numbered(40, { 5: "FIVE" }));
  await w.ok("refresh");
  expect(execFileSync("xz", ["-d"], { input: toBuffer(w.read("p/1.patch.xz")) }).toString()).toContain("+FIVE");
});

test.each(["xz", "bzip2", "zstd"] as const)("what %s packs can be read back", async (program) => {
  expect(await unpackPatch(packWithProgram(program, `${FIVE}\xff`, "x"), "x")).toBe(`${FIVE}\xff`);
});

test.each(["gzip", "xz", "bzip2", "zstd"])("%s is unpacked, and refused if it is cut short", async (program) => {
  const packed = fromBuffer(execFileSync(program, ["-c"], { input: FIVE }));
  expect(await unpackPatch(packed, "x")).toBe(FIVE);
  await expect(unpackPatch(packed.slice(0, -20), "x")).rejects.toMatchObject({ code: "patch-malformed" });
});

test("a small file that unpacks to far too much is refused", async () => {
  const packed = fromBuffer(gzipSync(Buffer.alloc(40 << 20)));
  await expect(unpackPatch(packed, "x")).rejects.toMatchObject({ code: "too-large" });
});

test("files that only look like patches are named", async () => {
  const near = {
    "p/coloured": FIVE.replace(/^(?=.)/gm, "\x1b[1m"),
    "p/fix.gz": gzip(FIVE),
    "p/indented.txt": FIVE.replace(/^(?=.)/gm, "  "),
    "p/normal": "5c5\n< line 5\n---\n> five\n",
    "p/patches.zip": "PK",
    "p/wide": fromBuffer(Buffer.from(`\ufeff${FIVE}`, "utf16le")),
  };
  const w = world({ ...near, "p/1.patch": FIVE, "p/data.gz": gzip("data\n"), "p/Config.in": "config LIB\n" });
  for (const { warnings } of [await init(w), await w.report(0, "check")])
    expect(warnings).toMatchObject(Object.keys(near).map((file) => ({ code: "diff-skipped", file })));
});

test("check says which of the queue's files a clone would lack", async () => {
  const w = world({ "p/1.patch": FIVE, ".gitignore": "*.patch\n.base\n*.yaml\n" });
  expect(codes(await init(w))).toEqual(["host-ignores"]);
  const { warnings } = await w.report(0, "check");
  expect(warnings[0]?.hint).toContain("manifests/lib.yaml p/.base p/1.patch");
  w.host("add", "--force", "manifests", "p");
  expect(codes(await w.report(0, "check"))).toEqual([]);
});
