import { expect, test } from "vitest";
import { patchedBy } from "../../patch/support.js";
import { type Files, numbered } from "../../support/git.js";
import { text, World } from "../../support/world.js";
import { plainDiff } from "./support.js";

const BASE = { ...text(), g: numbered(30) };
const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);

async function world() {
  const w = new World();
  w.upstream.commit(BASE);
  w.write("p/01-a.patch", plainDiff("f", "f", 5, "five") + plainDiff("g", "g", 5, "five"));
  w.write("p/02-b.patch", plainDiff("f", "f", 10, "ten"));
  await w.ok("init", "lib", w.upstream.path, "--patches", "p");
  await w.ok("apply");
  return w;
}

/** What a loop of `patch -p0` over the sorted names makes. */
async function built(w: World) {
  const names: string[] = await w.patchNames();
  return names.toSorted().reduce((files: Files, name) => patchedBy("patch", w.read(`p/${name}`), files, 0), BASE);
}

test("new, split, picked and recovered patches are written and numbered as the queue's", async () => {
  const w = await world();
  await w.ok("split", "01-a", "g");
  await w.ok("new", "later");
  w.replace("vendor/lib/f", "line 15\n", "fifteen\n");
  await w.ok("refresh");
  await w.ok("pick", w.upstream.commit({ ...BASE, g: numbered(30, { 20: "twenty" }) }, "Fix"));
  w.write("0001-page.patch", plainDiff("a/f", "b/f", 30, "thirty").replace(/^ /gm, ""));
  await w.ok("import", "0001-page.patch", "--after", "02-b");
  const names = ["01-a", "01a-a-2", "02-b", "02a-page", "03-later", "04-Fix"].map((name) => `${name}.patch`);
  expect(await w.patchNames()).toEqual(names);
  for (const name of names) expect(w.read(`p/${name}`)).toMatch(/^\+\+\+ [fg]\n@@ -\d+,3 /m);
  expect(await built(w)).toEqual(w.files());
  await w.ok("check");
});

test("what a plain diff cannot say is written safely, with a warning", async () => {
  const w = await world();
  w.write("vendor/lib/h", w.read("vendor/lib/g"));
  w.remove("vendor/lib/g");
  expect(codes(await w.report(0, "new", "move", "--add", "h"))).toEqual(["rename-expanded"]);
  w.write("vendor/lib/empty", "");
  expect(codes(await w.report(0, "refresh", "--add", "empty", "--into", "02-b"))).toEqual(["dialect-changed"]);
  expect(await built(w)).toEqual(w.files());
  await w.ok("check");
});

test("a clean patch that needs another strip level than the queue is imported with a warning", async () => {
  const w = await world();
  w.write("00-x.patch", plainDiff("a/f", "b/f", 30, "thirty"));
  expect(codes(await w.report(0, "import", "00-x.patch"))).toEqual(["strip-differs", "name-order"]);
});
