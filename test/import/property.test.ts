import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { PatchqError } from "../../src/base/error.js";
import { Repo } from "../support/git.js";
import { COLLAPSING, DAMAGE } from "./damage.js";
import { recover } from "./tree.js";

const RUNS = Number(process.env.IMPORT_RUNS ?? 120);
/** Lines that files are full of, and lines that look like a diff's own marks. */
const COMMON = ["", "", "}", "  }", "  return success();", "  if (a || b) {", "\tbreak;", "- item", "+ 1", "-- x"];

const line = fc.oneof(
  { weight: 2, arbitrary: fc.constantFrom(...COMMON) },
  { weight: 3, arbitrary: fc.nat(60).map((n) => `${"  ".repeat(n % 3)}call_number_${n}(argument);`) },
);
const edit = fc.record({ at: fc.nat(50), remove: fc.nat(3), add: fc.array(line, { maxLength: 3 }) });
const file = fc.record({
  // Paragraphs repeat within and between files, so that most changes have a look-alike.
  paragraphs: fc.array(fc.nat(7), { minLength: 1, maxLength: 7 }),
  edits: fc.array(edit, { maxLength: 3 }),
  ending: fc.constantFrom("\n", "\n", "\r\n"),
});
const project = fc.record({
  stock: fc.array(fc.array(line, { minLength: 3, maxLength: 8 }), { minLength: 8, maxLength: 8 }),
  files: fc.array(file, { minLength: 1, maxLength: 3 }),
});

type Tree = Record<string, string>;
const cases: { before: Tree; after: Tree; diff: string }[] = [];

beforeAll(() => {
  const repo = new Repo();
  for (const { stock, files } of fc.sample(project, RUNS)) {
    const [before, after]: [Tree, Tree] = [{}, {}];
    for (const [index, { paragraphs, edits, ending }] of files.entries()) {
      const lines = paragraphs.flatMap((number) => stock[number] ?? []);
      before[`src/f${index}.c`] = lines.join(ending) + ending;
      for (const { at, remove, add } of edits)
        lines.splice(at % lines.length, Math.min(remove, lines.length - 1), ...add);
      after[`src/f${index}.c`] = lines.join(ending) + ending;
    }
    const diff = repo.diff(before, after);
    if (diff) cases.push({ before, after, diff });
  }
}, 600_000);

/** Every text that results from making some of a file's changes, each at its own line, and leaving the others. */
function partialResults(text: string, diff: string, path: string): string[] {
  const section = diff.split(/^diff --git /m).find((part) => part.startsWith(`a/${path}`)) ?? "";
  const lines = text.split(/(?<=\n)/);
  let results = [""];
  let next = 0;
  const extend = (...options: string[]) => {
    results = results.flatMap((result) => options.map((option) => result + option));
  };
  for (const hunk of section.split(/^@@ -/m).slice(1)) {
    const start = Number.parseInt(hunk, 10) - 1;
    extend(lines.slice(next, start).join(""));
    next = start;
    for (const [run] of hunk.slice(hunk.indexOf("\n") + 1).matchAll(/ [^\n]*\n|([+-][^\n]*\n)+/g)) {
      const rows = run.split(/(?<=\n)/);
      const side = (omitted: string) => rows.filter((row) => row[0] !== omitted).map((row) => row.slice(1));
      extend(...new Set([side("+").join(""), side("-").join("")]));
      next += side("+").length;
    }
  }
  extend(lines.slice(next).join(""));
  return results;
}

test.each(Object.entries(DAMAGE))("%s: every change is recovered or refused, never misplaced", async (kind, damage) => {
  const spaceless = (text: string) => (COLLAPSING.has(kind) ? text.replace(/[ \t]/g, "") : text);
  // The nameless page has no blank context, so it cannot say on which side of a blank line a replacement stands.
  const normal = (text: string) => (kind === "nameless" ? spaceless(text).replace(/^\r?\n/gm, "") : spaceless(text));
  let whole = 0;
  for (const { before, after, diff } of cases) {
    const page = damage(diff);
    const recovery = await recover(page, before).catch((error) => {
      if (error.code !== "not-a-patch") throw error;
    });
    if (!recovery) continue;
    if (recovery.leftovers.length === 0) whole++;
    for (const [path, text] of Object.entries(before)) {
      const allowed = recovery.leftovers.length === 0 ? [after[path] ?? ""] : partialResults(text, diff, path);
      expect(allowed.map(normal), `${path} of\n${diff}`).toContain(normal(String(recovery.result[path])));
    }
  }
  const least = { review: 0.5, nameless: 0.1 }[kind] ?? 0.9;
  expect(whole / cases.length).toBeGreaterThan(least);
});

test("a page with rows dropped, doubled or cut gives a result or a refusal", async () => {
  const harm = fc.record({
    row: fc.nat(),
    kind: fc.nat(3),
    junk: fc.string({ unit: fc.constantFrom(..."+-@ \t\\1a/\r") }),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...cases),
      fc.constantFrom(...Object.values(DAMAGE)),
      fc.array(harm, { minLength: 1 }),
      async ({ before, diff }, damage, harms) => {
        const rows = damage(diff).split("\n");
        for (const { row, kind, junk } of harms) {
          const text = rows[row % rows.length] ?? "";
          rows.splice(
            row % rows.length,
            1,
            ...([[], [text, text], [junk, text], [text.slice(0, row % 9)]][kind] ?? []),
          );
        }
        const outcome = await recover(rows.join("\n"), before).catch((error) => error);
        if (outcome instanceof Error) expect(outcome).toBeInstanceOf(PatchqError);
        else for (const { pageLine } of outcome.leftovers) expect(rows[pageLine - 1]).toBeDefined();
      },
    ),
    { numRuns: RUNS * 10 },
  );
});
