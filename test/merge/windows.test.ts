import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSpace } from "../../src/base/bytes.js";
import { mergeWords } from "../../src/merge/rules/words.js";
import { findSweeps } from "../../src/merge/sweeps.js";
import { longestWord, resemblance, substance, wordFinder, wordsAmong, wordsOf } from "../../src/merge/tokens.js";
import { newWords, resembles, windowsOf } from "../../src/merge/windows.js";
import { replay } from "../support/replay.js";

const piece = fc.oneof(fc.constantFrom(" ", ";", "(", "a", "ab", "\xe9", "1.2", "\n"), fc.nat(99).map(String));
const text = fc.array(piece, { maxLength: 150, size: "max" }).map((pieces) => pieces.join(""));
const edits = fc.array(fc.tuple(fc.nat(300), fc.nat(12), fc.array(piece, { maxLength: 5 })), { maxLength: 5 });
const pair = fc
  .tuple(text, edits)
  .map(([a, all]) => [a, all.reduce((b, [at, cut, put]) => b.slice(0, at) + put.join("") + b.slice(at + cut), a)]);

/** Windows as long texts get them, on short ones. */
const narrow = (margin: number) => (a: string, b: string) => windowsOf(a, b, 40, margin);
const whole = (a: string, b: string) => [{ a, b, start: 0 }];
const statements = (count: number) => Array.from({ length: count }, (_, n) => `var a${n}=f(${n});`);

test("windows hold every difference and cut no word, so words compare as in the whole texts", () => {
  let several = 0;
  fc.assert(
    fc.property(pair, fc.integer({ min: 1, max: 5 }), fc.constantFrom(0.5, 0.9, 0.97), ([a, b], margin, least) => {
      const windows = narrow(margin)(a, b) ?? [];
      let [pieces, done] = [[] as string[], 0];
      for (const { start, a: old, b: fresh } of windows) {
        expect(start >= done && a.startsWith(old, start)).toBe(true);
        pieces.push(a.slice(done, start), fresh);
        done = start + old.length;
      }
      pieces.push(a.slice(done));
      expect(pieces.join("")).toBe(b);
      expect(pieces.flatMap(wordsOf)).toEqual(wordsOf(b));
      expect(resembles(a, b, least, windows)).toBe(resemblance(wordsOf(a), wordsOf(b)) >= least);
      const added = [...new Set(wordsOf(b))].filter((word) => !wordsOf(a).includes(word));
      expect(newWords([a], [b], narrow(margin))).toEqual(added);
      if (windows.length > 1) several++;
    }),
    { numRuns: 1000 },
  );
  expect(several).toBeGreaterThan(50);
});

test("a merge of words gives the same in windows as in the whole line", () => {
  const edit = fc.tuple(fc.nat(59), fc.constantFrom("g", "f.h", "-f", "f ", "new f"));
  const side = fc.array(edit, { minLength: 1, maxLength: 4 }).map((all) => {
    const calls = new Map(all);
    return statements(60)
      .map((statement, n) => statement.replace("f", calls.get(n) ?? "f"))
      .join("");
  });
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(side, side, (upstream, patch) => {
      const merged = mergeWords(statements(60).join(""), upstream, patch, narrow(12));
      expect(merged).toBe(mergeWords(statements(60).join(""), upstream, patch, whole));
      outcomes.add(typeof merged);
    }),
    { numRuns: 300 },
  );
  expect(outcomes.size).toBe(2);
});

test("the scans that make no list of words agree with that list", () => {
  fc.assert(
    fc.property(text, text, fc.nat(20), (data, other, count) => {
      const words = wordsOf(data);
      expect(longestWord(data)).toBe(words.reduce((a, b) => (b.length > a.length ? b : a), ""));
      expect([substance(data), substance(data, count)]).toEqual([
        words.join("").length,
        Math.min(count, words.join("").length),
      ]);
      const sought = wordsOf(other).slice(0, count);
      expect(wordsAmong(sought, data)).toEqual(new Set(sought.filter((word) => words.includes(word))));
      expect(wordsOf(other).filter(wordFinder(data))).toEqual(wordsOf(other).filter((word) => words.includes(word)));
    }),
    { numRuns: 500 },
  );
});

test("long texts lose their white space in whatever order they are asked for", () => {
  const texts = ["a", "b", "c", "d", "e", "f"].map((end) => `${"x ".repeat(40_000)}${end}`);
  for (const n of [0, 1, 0, 2, 3, 4, 5, 0, 5]) expect(withoutSpace(texts[n])).toBe(texts[n].replaceAll(" ", ""));
});

test("a long text loses the same bytes as a short one", () => {
  const everyByte = String.fromCharCode(...Array(256).keys());
  expect(withoutSpace(everyByte.repeat(300)) === withoutSpace(everyByte).repeat(300)).toBe(true);
});

test("a minified line that both sides edit in several places gets its proposal and its sweep", async () => {
  const line = (calls: Record<number, string>) =>
    `${statements(20_000)
      .map((statement, n) => statement.replace("f", calls[n] ?? "f"))
      .join("")}\n`;
  const [mine, theirs] = [
    { 0: "safe", 9000: "safe", 19999: "safe" },
    { 1: "g", 15000: "h" },
  ];
  const [base, patched] = [{ f: line({}) }, { f: line(mine) }];
  const { results, files } = await replay(base, [patched], [{ f: line(theirs) }], { acceptProposals: true });
  expect(results[0]?.hunks.map(({ method }) => method)).toEqual(["words"]);
  expect(files.f === line({ ...mine, ...theirs })).toBe(true);
  expect(findSweeps(results[0]?.applied.changes ?? [])).toEqual([{ from: "f", to: "safe", paths: ["f"] }]);
});

test("a line that upstream rewrote in more than a megabyte is a conflict with no proposal", async () => {
  const body = statements(50_000).join("");
  const { results } = await replay(
    { f: `A;${body}\n` },
    [{ f: `B;${body}\n` }],
    [{ f: `A;${body.replaceAll("var", "let")}\n` }],
  );
  expect(results[0]?.status).toBe("conflict");
});
