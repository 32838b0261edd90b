import { expect, it } from "vitest";
import { numbered } from "../support/git.js";
import { World } from "../support/world.js";

function project() {
  const w = new World();
  const rest = { "docs/a": "a\n", "odd:1": "odd\n" };
  const top = "top\nline 1";
  w.queue([
    { ...rest, f: numbered(40) },
    { ...rest, f: numbered(40, { 5: "five", 6: "six" }) },
    { ...rest, g: numbered(40, { 1: top, 5: "five", 6: "six" }) },
    { ...rest, g: numbered(40, { 1: top, 5: "five again", 6: "six" }) },
  ]);
  const which = async (path: string) =>
    (await w.json(0, "which", path)).trees[0].patches.map(({ number }: { number }) => number);
  return { w, which };
}

it("names the patches that wrote a line, through renames and shifts", async () => {
  const { w, which } = project();
  const lines = { "g:1": [2], "g:2": [], "g:6": [1, 3], "vendor/lib/g:7": [1], "g:7:3:": [1], "docs/a:1": [] };
  for (const [path, patches] of Object.entries(lines)) expect(await which(path), path).toEqual(patches);
  for (const path of ["g:0", "g:42", "f:1", "docs:1"])
    expect((await w.json(2, "which", path)).error.code).toBe("usage");
});

it("counts lines as the file on disk has them", async () => {
  const { w, which } = project();
  await w.ok("apply");
  w.replace("vendor/lib/g", "top\n", "mine\nmine too\ntop\n");
  expect(await which("g:3")).toEqual([2]);
  expect(await w.json(0, "which", "g:2")).toMatchObject({ line: 2, edited: true, trees: [{ patches: [] }] });
});

it("tells a path that no patch touches from one that does not exist", async () => {
  const { w, which } = project();
  for (const path of ["docs", "docs/a", "odd:1"]) expect(await which(path)).toEqual([]);
  expect(await w.json(0, "which", "odd:1")).not.toHaveProperty("line");
  for (const path of ["nowhere", "vendor/lib/docs/b", "nowhere:3"])
    expect((await w.json(2, "which", path)).error.code).toBe("usage");
});
