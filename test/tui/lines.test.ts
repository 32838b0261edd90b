import fc from "fast-check";
import { expect, it } from "vitest";
import { chosenText, lineChoices } from "../../src/conflicts/line-choice.js";
import { diffRows, matchingRow, textOf } from "../../src/tui/rows.js";
import { text } from "../support/world.js";
import { open, paused, twoConflicts } from "./screen.js";

it("lists lines from which either side, and any present answer, can be read back", () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n"));
  fc.assert(
    fc.property(lines, lines, lines, lines, (base, upstream, patch, answer) => {
      const conflict = { kind: "lines" as const, path: "f", line: 1, base, upstream, patch };
      expect(chosenText(lineChoices(conflict))).toBe(upstream.join(""));
      const choices = lineChoices(conflict, answer.join(""));
      expect(chosenText(choices)).toBe(answer.join(""));
      const ofPatch = choices.map((line) => ({ ...line, isTaken: line.side === "patch" || line.side === "both" }));
      expect(chosenText(ofPatch)).toBe(patch.join(""));
    }),
    { seed: 1 },
  );
});

it("writes the selected lines in the order chosen, only on Enter, and undoes that", async () => {
  const world = await paused([text(), text({ 5: "p1\np2" })], text({ 5: "u1\nu2" }));
  const [screen, marked] = [await open(world), world.files()];
  await screen.press("s Space Esc");
  expect(world.files()).toEqual(marked);
  await screen.press("s j Space K K Enter");
  expect(world.files()).toEqual(text({ 5: "u1\np2\nu2" }));
  await screen.press("z");
  expect(world.files()).toEqual(marked);
  await screen.press("Z c");
  expect(await world.rebuilt()).toEqual(text({ 5: "u1\np2\nu2" }));
});

it("joins selected last lines of a CRLF file with CRLF", async () => {
  const file = (last: string) => ({ f: `one\r\ntwo\r\n${last}` });
  const world = await paused([file("old"), file("mine")], file("theirs"));
  await (await open(world)).press("s b Enter");
  expect(world.files()).toEqual(file("theirs\r\nmine"));
});

it("searches across conflicts and on a page, and takes no typed letter as a command", async () => {
  const world = await twoConflicts();
  const [screen, marked] = [await open(world), world.files()];
  expect(await screen.press("/ d Space t h i r Enter")).toContain("conflict 2 of 2");
  expect(await screen.press("/ 1 ( c q Enter")).toContain("conflict 2 of 2");
  expect(await screen.press("/ p a t c h e d Enter n")).toContain("conflict 1 of 2");
  expect(await screen.press("N")).toContain("conflict 2 of 2");
  expect(await screen.press("Esc / l i n e Space 1 9 Enter Esc")).toMatch(/\d+ line 19/);
  expect(await screen.press("Esc ? / s u s p e n d Enter")).toContain("Ctrl-Z");
  expect([world.files(), screen.outcome()]).toEqual([marked, undefined]);
});

it("keeps changed words in view that are far apart in one line", async () => {
  const line = (first: string, last: string) => text({ 5: `call(${first}, ${"argument, ".repeat(20)}${last});` });
  const world = await paused([line("one", "two"), line("alpha", "omega")], text({ 5: "gone" }));
  expect((await open(world)).text()).toMatch(/\+ .*alpha.*….*omega/);
});

it("opens upstream's diff at what became of the patch's lines", () => {
  const base = Array.from({ length: 40 }, (_, n) => `old${n} = get${n}(key${n});`);
  const opened = (upstream: string[], patch: string[]) => {
    const rows = diffRows(base, upstream, false);
    return textOf(rows[matchingRow(diffRows(base, patch, false), rows) ?? 0].spans);
  };
  const [inserted, rewritten] = [base.toSpliced(30, 0, "inserted();"), base.map((line) => `const ${line}`)];
  expect(opened(rewritten, base.with(30, "old30 = get30(0);"))).toBe(rewritten[30]);
  expect(rewritten.slice(28, 32)).toContain(opened(rewritten, inserted));
  expect(opened(["nothing alike"], inserted)).toBe(base[30]);
});

it("takes a whole run of lines, or both sides' changes, with one key", async () => {
  const world = await paused([text(), text({ 5: "p1\np2" })], text({ 5: "u1\nu2" }));
  const screen = await open(world);
  await screen.press("s g a g n a Enter");
  expect(world.files()).toEqual(text({ 5: "p1\np2" }));
  await screen.press("s b Enter");
  expect(world.files()).toEqual(text({ 5: "u1\nu2\np1\np2" }));
});

it("goes to the conflict's lines in a commit that changes the whole file", async () => {
  const all = Object.fromEntries(Array.from({ length: 28 }, (_, n) => [n + 1, `top ${n}`]));
  const world = await paused([text(), text({ 38: "patched" })], text({ ...all, 38: "the line in dispute" }));
  const screen = await open(world);
  expect(await screen.press("v")).not.toContain("in dispute");
  expect(await screen.press("n")).toContain("+the line in dispute");
});

it("shows advice above the conflict and in full on a page, and follows it with one key", async () => {
  const world = await twoConflicts();
  const screen = await open(world);
  const [patch] = screen.controller.view()[1].pause.report.patches;
  patch.advice = { action: "drop", reasons: ["first evidence", `${"more ".repeat(40)}last evidence`] };
  patch.touchedBy = [{ id: "d".repeat(40), subject: "Remove the option", author: "U", date: "2024-01-01" }];
  expect(await screen.press("g")).toMatch(/first evidence.*conflict 1 of 2.*\nd drop patch/s);
  expect(await screen.press("w")).toMatch(/last\s+evidence.*Remove the option/s);
  await screen.press("d c");
  expect(await world.patchNames()).toEqual([]);
});
