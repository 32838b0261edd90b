import fc from "fast-check";
import { expect, test } from "vitest";
import { fitted } from "../../src/render/fit.js";
import { text, World } from "../support/world.js";

const blockOf = (sizes: number[]) => ({
  title: "t",
  entries: sizes.map((size, n) => Array.from({ length: size }, (_, line) => `${n}.${line}`)),
});
const heightOf = (blocks) => blocks.reduce((sum, { entries }) => sum + 2 + entries.flat().length, 0);

test("blocks fit their height, and each entry is shown or counted", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 60, size: "medium" });
  fc.assert(
    fc.property(fc.array(sizes, { maxLength: 5 }), (all) => {
      const blocks = all.map(blockOf);
      const shown = fitted(blocks, 40);
      if (heightOf(blocks) <= 40) expect(shown).toEqual(blocks);
      expect(heightOf(shown)).toBeLessThanOrEqual(40);
      for (const [n, { entries }] of shown.entries()) {
        const more = Number(/and (\d+) more/.exec(entries.at(-1)[0])?.[1] ?? 0);
        expect(entries.filter(([line]) => !line.includes("…")).length + more).toBe(all[n].length);
      }
    }),
  );
});

test("an aside gets no room while another block is cut", () => {
  const [main, aside] = [blockOf([30]), { ...blockOf([1, 1]), isAside: true }];
  expect(fitted([aside, main], 36)).toEqual([aside, main]);
  expect(fitted([aside, main], 33)).toEqual([undefined, main]);
  expect(fitted([aside, main], 20)).toEqual([undefined, { ...main, entries: [main.entries[0].slice(0, 17), ["  …"]] }]);
});

test("a long report fits a screen, and -v prints all of it", async () => {
  const w = new World();
  const files = (content) => Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`f${n}`, content.f]));
  w.queue([files(text()), files(text({ 5: "mine" }))]);
  const to = w.upstream.commit(files(text({ 5: "theirs" })));
  const short = await w.exits(1, "drift", "--to", to);
  expect(short.split("\n").length).toBeLessThanOrEqual(46);
  expect(short).toMatch(/and \d+ more\n\nFor all of it, add -v\n$/);
  expect(await w.ok("apply")).toMatch(/, in vendor\/lib\n$/);
  expect((await w.exits(1, "drift", "--to", to, "-v")).match(/upstream's change/g)).toHaveLength(12);
});
