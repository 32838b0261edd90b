import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeLines, mergeText, regionLines } from "../../src/merge/three-way.js";
import { scratch } from "../support/git.js";
import { lines, spliced, splices, text } from "./texts.js";

const folder = scratch();
const threeTexts = fc.tuple(text, splices, splices, splices).map(([base, shared, one, other]) => {
  const both = spliced(base, shared.slice(0, 1));
  return { base, upstream: spliced(both, one), patch: spliced(both, other) };
});

function gitMerge(...texts: string[]) {
  for (const [index, data] of texts.entries()) writeFileSync(join(folder, `${index}`), data);
  const { status, stdout } = spawnSync("git", ["merge-file", "-p", "1", "0", "2"], { cwd: folder });
  return status === 0 ? stdout.toString() : undefined;
}

test("is clean exactly where git merge-file is, with the same result", () => {
  let clean = 0;
  fc.assert(
    fc.property(threeTexts, fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }), (texts, unterminated) => {
      const [base = "", upstream = "", patch = ""] = [texts.base, texts.upstream, texts.patch].map((side, index) =>
        unterminated[index] ? side.join("").slice(0, -1) : side.join(""),
      );
      const expected = gitMerge(base, upstream, patch);
      if (expected !== undefined) clean++;
      expect(mergeText(base, upstream, patch)).toBe(expected);
    }),
    { numRuns: 500 },
  );
  expect(clean).toBeGreaterThan(100);
});

test("regions cover all three texts in order", () => {
  fc.assert(
    fc.property(threeTexts, (texts) => {
      const regions = mergeLines(texts.base, texts.upstream, texts.patch);
      for (const side of ["base", "upstream", "patch"] as const) {
        const seen: string[] = [];
        for (const region of regions) {
          expect(region.start[side]).toBe(seen.length);
          seen.push(...region[side]);
        }
        expect(seen).toEqual(texts[side]);
      }
    }),
  );
});

test("says who changed each region, and keeps a conflict whole", () => {
  const regions = mergeLines(lines("a 1 b 2 c 3 d e"), lines("U 1 b 2 B 3 x u e"), lines("a 1 P 2 B 3 x p"));
  expect(regions.map((region) => region.kind).join(" ")).toBe("upstream same patch same both same conflict");
  expect(regions.at(-1)).toMatchObject({ base: lines("d e"), upstream: lines("x u e"), patch: lines("x p") });
  expect(regions.flatMap(regionLines)).toEqual(lines("U 1 P 2 B 3 x u e"));
});
