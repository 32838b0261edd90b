import { expect, test } from "vitest";
import { applyPatch } from "../../src/patch/apply.js";
import type { ApplyOptions } from "../../src/patch/model.js";
import { parsePatch } from "../../src/patch/parse.js";

const TEXT = "--- a/f\n+++ b/f\n@@ -2,5 +2,5 @@\n one\n two\n-old\n+new\n three\n four\n";
const BLOCK = "one\ntwo\nold\nthree\nfour\n";
const apply = (patch, data: string, options: ApplyOptions) =>
  applyPatch(patch, () => ({ mode: "100644", data }), options);

test("a patch that was applied before gives what a fresh one gives, on any file and with any options", () => {
  const files = [`top\n${BLOCK}end\n`, `top\n${BLOCK}other\n`, `top\n${BLOCK.replace("one", "1")}end\n`];
  const twice = `top\nmore\n${BLOCK}${BLOCK}end\n`;
  const settings = [{ fuzz: 2 }, {}, { whitespace: "ignore" as const }, { refuses: () => true }];
  const used = parsePatch(TEXT, { file: "1.patch" });
  for (const data of [...files, twice, ...files])
    for (const options of [...settings, ...settings])
      expect(apply(used, data, options)).toEqual(apply(parsePatch(TEXT, { file: "1.patch" }), data, options));
});

test("equal files share one result", () => {
  const patch = parsePatch(TEXT, { file: "1.patch" });
  const [first, second] = [{}, { fuzz: 2 }].map((options) => apply(patch, `top\n${BLOCK}end\n`, options));
  expect(first.changes[0].after?.data).toContain("new");
  expect(second.changes[0].after).toBe(first.changes[0].after);
});
