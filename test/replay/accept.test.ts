import fc from "fast-check";
import { expect, test } from "vitest";
import { needsPerson } from "../../src/base/status.js";
import { accepts } from "../../src/replay/accept.js";
import { numbered } from "../support/git.js";
import { replay } from "../support/replay.js";

const f = (changes: Record<number, string> = {}) => ({ f: numbered(60, changes) });

test.each([
  [["none"], ["proposed", "proposed"]],
  [["whitespace"], ["proposed", "proposed"]],
  [["safe"], ["merged", "proposed"]],
  [["words"], ["proposed", "merged"]],
  [
    ["safe", "words"],
    ["merged", "merged"],
  ],
])("%j takes only its own proposals", async (accept, statuses) => {
  const [patched, target] = [f({ 5: "mine", 30: "f(A, b)" }), f({ 6: "other", 30: "f(a, B)" })];
  const { results } = await replay(f({ 30: "f(a, b)" }), [patched], [target], { accept });
  expect(results[0].hunks.map(({ status }) => status)).toEqual(statuses);
});

test("a proposal that needs a doubtful rule does not go by the name of a safe one", async () => {
  const [base, patched, target] = [f({ 5: "f(a, b)" }), f({ 5: "f(A, b)", 6: "line 6 mine" }), f({ 5: "f(a, B)" })];
  const { results } = await replay(base, [patched], [target], { accept: ["safe"] });
  expect(results[0].hunks).toMatchObject([{ status: "proposed", method: "words" }]);
});

test.each([
  ["reworded it", { 5: "fix" }, ["safe"], true],
  ["lacks a hunk", { 5: "fix", 50: "mine" }, ["safe"], false],
  ["lacks a hunk", { 5: "fix", 50: "mine" }, ["subject"], true],
])("a commit with the patch's subject %s: %j, %j", async (_, edits, accept, isDropped) => {
  const target = f({ 5: "better fix", 30: "other" });
  const { results } = await replay(f(), [f(edits)], [target], { accept, subjects: ["1.patch"] });
  expect([results[0].match?.method, results[0].dropped]).toEqual(["subject", isDropped]);
});

test("a deletion does not follow lines that the patch moves to the same file as upstream", async () => {
  const block = "#ifdef HAVE_THREADS\n#define LOCAL static __thread\n#else\n#define LOCAL static\n#endif\n";
  const state = (inSource: string, inHeader: string) => ({
    "a.c": `${numbered(9)}${inSource}last\n`,
    "a.h": `first\n${inHeader}`,
  });
  const [base, patched, target] = [state(block, ""), state("", block), state("", `void reset(void);\n${block}`)];
  const { files } = await replay(base, [patched], [target], { acceptProposals: true });
  expect(files["a.h"]).toContain(block);
});

test("a rebase finishes exactly if it accepts every proposal that a forecast shows, and that shows no conflict", async () => {
  /** What the patch and upstream make of one place; `null` deletes the line. */
  const places = [
    ["one", "one"],
    ["mine", "other"],
    ["mine", null],
    ["use(x);", "use(x, y);"],
    ["f(A, b)", "f(a, B)"],
    ["mine", "f(a, b)"],
    ["f(a, b)\nmore", "g(a, b)"],
  ];
  const text = (lines: (string | null)[]) => ({
    f: lines.map((line, n) => `${numbered(8).replaceAll("line", `p${n}`)}${line === null ? "" : `${line}\n`}`).join(""),
  });
  const wanted = fc.constantFrom({ acceptProposals: true }, { accept: ["safe"] }, { accept: ["obsolete", "words"] });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...places), { minLength: 1, maxLength: 4 }),
      wanted,
      async (chosen, how) => {
        const [base, patched, target] = [-1, 0, 1].map((side) =>
          text(chosen.map((place) => (side < 0 ? "f(a, b)" : place[side]))),
        );
        const [forecast] = (await replay(base, [patched], [target])).results;
        const [done] = (await replay(base, [patched], [target], how)).results;
        const isTaken = ({ status, method }: { status: string; method?: string }) =>
          status !== "conflict" && (status !== "proposed" || accepts(how, method ?? ""));
        expect(needsPerson(done.status)).toBe(!forecast.hunks.every(isTaken));
      },
    ),
    { numRuns: 300 },
  );
});

test.each([
  ["the commit rewrites the patch's line", [{ 5: "fixed otherwise" }], true],
  ["the commit rewrites it, and a later one again", [{ 5: "fixed otherwise" }, { 5: "better" }], true],
  ["only another commit rewrites it", [{ 30: "unrelated" }, { 30: "unrelated", 5: "renamed" }], false],
  ["only another commit changes the next line", [{ 30: "unrelated" }, { 30: "unrelated", 6: "new" }], false],
])("`safe` and a commit with the patch's subject: %s", async (_, commits, dropped) => {
  const options = { accept: ["safe"], subjects: ["1.patch"] };
  const { results } = await replay(
    f(),
    [f({ 5: "the fix" })],
    commits.map((changes) => f(changes)),
    options,
  );
  expect(results[0]).toMatchObject({ dropped, match: { method: "subject" } });
});

test.each([
  ["moves the line that the patch rewrites", { 5: "", 20: "use(old, name, x)" }, true],
  ["only deletes it", { 5: "" }, false],
])("`safe` and a commit with the patch's subject that %s", async (_, taken, dropped) => {
  const [base, patched] = [f({ 5: "use(old, name, x)" }), f({ 5: "use(new, name, x)" })];
  const { results } = await replay(base, [patched], [f(taken)], { accept: ["safe"], subjects: ["1.patch"] });
  expect(results[0].dropped).toBe(dropped);
});

test.each([
  ["changes the next line too", { 5: "f(A, b)", 6: "my own" }, "f(A, b)", false],
  ["deletes the next line too", { 5: "f(A, b)", 6: "" }, "f(A, b)", false],
  ["adds a line", { 5: "f(A, b)\nlog()" }, "f(A, b)", false],
  ["adds a line beside one in another form", { 5: "f(A, b)\nlog()" }, "f(A, b, more, arguments)", false],
  ["changes more of the same line", { 5: "f(A, B)" }, "f(A, b)", false],
  ["adds only a mark", { 5: "!f(A, b)" }, "f(A, b)", false],
  ["has the same edit in another form", { 5: "int n;\nf(n, b)" }, "size_t n;\nf(n, b)", true],
  ["does less", { 5: "f(A, b)" }, "f(A, B)", true],
])("`safe` and a patch that has a commit's subject, but %s", async (_, edits, taken, dropped) => {
  const options = { accept: ["safe"], subjects: ["1.patch"] };
  const { results } = await replay(f({ 5: "f(a, b)" }), [f(edits)], [f({ 5: taken })], options);
  expect(results[0]).toMatchObject({ dropped, match: { method: "subject" } });
  expect(results[0].match?.note.includes("lacks a part of")).toBe(!dropped);
});
