import fc from "fast-check";
import { expect, test } from "vitest";
import { Namer } from "../../src/manifest/names/naming.js";
import { Numbering } from "../../src/manifest/names/numbering.js";
import { plainDiff } from "../commands/init/support.js";
import { text, World } from "../support/world.js";

const namerOf = (files: string[]) =>
  new Namer(
    undefined,
    files.map((file) => ({ file })),
  );
const codes = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);

test.each<[string[], string | undefined, string]>([
  [["001-a.patch", "002-b.patch"], undefined, "003-x.patch"],
  [["010_a.diff", "020_b.diff"], undefined, "030_x.diff"],
  [["010-a.patch", "020-b.patch"], "010-a.patch", "011-x.patch"],
  [["0001-a.patch", "0002-b.patch"], "0001-a.patch", "0001a-x.patch"],
  [["0001-a.patch", "0001a-z.patch", "0002-b.patch"], "0001a-z.patch", "0001b-x.patch"],
  [["98-a.patch", "99-b.patch"], undefined, "99a-x.patch"],
  [["build.patch", "3d-fix.patch"], undefined, "x.patch"],
  [[], undefined, "x.patch"],
])("in %j, a new patch after %s is %s", (files, after, name) => {
  expect(namerOf(files).after(after).completed("x")).toBe(name);
});

test("a name with a number or an ending is taken as typed", () => {
  const namer = namerOf(["0001-a.patch"]);
  expect(["x.patch", "0007-y"].map((typed) => namer.completed(typed))).toEqual(["x.patch", "0007-y.patch"]);
});

test("names stay sorted wherever patches are put", () => {
  const steps = fc.array(fc.tuple(fc.nat(), fc.constantFrom("a", "m", "z", undefined)), { maxLength: 6 });
  fc.assert(
    fc.property(steps, (list) => {
      const files = ["0001-k.patch", "0002-k.patch"];
      for (const [place, subject] of list) {
        const [at, namer] = [place % files.length, namerOf(files)];
        const previous = files[at] ?? "";
        files.splice(at + 1, 0, subject ? namer.after(previous).fromSubject(subject) : namer.like(previous));
      }
      expect(files).toEqual(files.toSorted());
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each<[string[], string[]]>([
  [
    ["003-c.patch", "001a-a.patch", "x.patch"],
    ["001-c.patch", "002-a.patch", "003-x.patch"],
  ],
  [
    ["20_b.diff", "10_a.diff"],
    ["10_b.diff", "20_a.diff"],
  ],
  [
    ["b.patch", "3d-fix.patch"],
    ["0001-b.patch", "0002-3d-fix.patch"],
  ],
  [
    ["2.patch", "1.patch"],
    ["1.patch", "2.patch"],
  ],
])("%j is renumbered to %j", (files, names) => {
  expect(new Numbering(files).renumbered()).toEqual(names);
});

test("init takes files in the given order, warns of their names, and renumbering swaps them", async () => {
  const w = new World();
  w.upstream.commit(text());
  const first = plainDiff("a/f", "b/f", 5, "one");
  const second = plainDiff("a/f", "b/f", 5, "two").replace("-line 5", "-one");
  w.write("port/02-fix.patch", first);
  w.write("port/01-fix.patch", second);
  const init = ["init", "lib", w.upstream.path, "--patches", "port/02-fix.patch"];
  await w.exits(2, ...init, "port/02-fix.patch");
  expect(codes(await w.report(0, ...init, "port/01-fix.patch"))).toEqual(["name-order"]);
  await w.ok("apply");
  expect(codes(await w.report(0, "rename", "--renumber"))).toEqual([]);
  expect([w.read("port/01-fix.patch"), w.read("port/02-fix.patch")]).toEqual([first, second]);
  expect([await w.patchNames(), w.files()]).toEqual([["01-fix.patch", "02-fix.patch"], text({ 5: "two" })]);
  await w.ok("check");
  expect((await w.report(0, "rename", "--renumber")).outcome).toBe("unchanged");
  await w.ok("undo");
  expect([await w.patchNames(), w.read("port/02-fix.patch")]).toEqual([["02-fix.patch", "01-fix.patch"], first]);
});

test("init ignores white space where that makes the queue apply, and says for which patches", async () => {
  const w = new World();
  w.upstream.commit(text({ 4: "line\t4" }));
  w.write("a/1.patch", plainDiff("a/f", "b/f", 5, "one"));
  w.write("a/more/2.patch", plainDiff("a/f", "b/f", 20, "two"));
  const report = await w.report(
    0,
    "init",
    "lib",
    w.upstream.path,
    "--patches",
    "a/more/2.patch",
    "--patches",
    "a/1.patch",
  );
  expect(codes(report)).toEqual(["whitespace"]);
  expect(report.warnings[0].message).toMatch(/for 1.patch$/);
  expect(codes(await w.report(0, "apply"))).toEqual([]);
  expect(w.files()).toEqual(text({ 4: "line\t4", 5: "one", 20: "two" }));
  await w.ok("export", "--in-place");
  expect(codes(await w.report(0, "check"))).toEqual([]);
});
