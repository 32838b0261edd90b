import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitLines, withoutSpace } from "../../src/base/bytes.js";
import type { Region, Surroundings, Sweep } from "../../src/merge/model.js";
import { propose } from "../../src/merge/propose.js";
import { mayHaveMoved } from "../../src/merge/rules/moved.js";
import { mergeLines, regionLines } from "../../src/merge/three-way.js";
import { spliced, splices, text } from "./texts.js";

/** `|` ends a line. */
const file = (rows: string) => (rows === "" ? "" : `${rows.replaceAll("|", "\n")}\n`);

/** Accepts every proposal, as a rebase would. Undefined if a conflict has none. */
function accept(base: string, upstream: string, patch: string, more: Partial<Surroundings> = {}) {
  const regions = mergeLines(splitLines(base), splitLines(upstream), splitLines(patch));
  const around = { path: "f", regions, sweeps: [], others: [], ...more };
  const answers = regions.map((region) => (region.kind === "conflict" ? propose(region, around) : null));
  if (answers.includes(undefined)) return undefined;
  const files: Record<string, string> = Object.fromEntries(around.others.map((other) => [other.path, other.upstream]));
  files.f = regions.flatMap((region, index) => answers[index]?.lines ?? regionLines(region)).join("");
  for (const { path, find, replace } of answers.flatMap((answer) => answer?.relocations ?? [])) {
    const parts = files[path]?.split(find) ?? [];
    if (parts.length !== 2) return undefined;
    files[path] = parts.join(replace);
  }
  return { methods: answers.flatMap((answer) => answer?.method ?? []).join(), ...files } as Record<string, string>;
}

type Case = [name: string, base: string, upstream: string, patch: string, result?: string];

function rule(method: string, cases: Case[], more: Partial<Surroundings> = {}) {
  describe(method, () => {
    for (const [name, base, upstream, patch, result] of cases) {
      test(result === undefined ? `refuses: ${name}` : name, () => {
        const expected = result === undefined ? undefined : { methods: method, f: file(result) };
        expect(accept(file(base), file(upstream), file(patch), more)).toEqual(expected);
      });
    }
  });
}

rule("adjacent", [
  ["neighbouring lines", "a|b", "A|b", "a|B", "A|B"],
  ["an insertion above a changed line", "a|b", "a|B", "a|new|b", "a|new|B"],
  ["an insertion beside a deletion", "a|b|c", "a|c", "a|b|new|c", "a|new|c"],
  ["an insertion amid reworded lines", "x.c|y.c", "x.c|n.c|y.c", "#x.c|#y.c", "#x.c|n.c|#y.c"],
  ["a new condition above a deleted statement", "p();|f(a);|q();", "p();|if (c)|  f(a);|q();", "p();|q();"],
  ["a new else below a deleted statement", "if (a)|  x();|y();", "y();", "if (a)|  x();|else|  w();|y();"],
  ["two insertions at one place", "a|b", "a|one|b", "a|two|b"],
  ["two insertions, one hidden in a rewording", "f(a, b);|z", "f(a, c);|one();|z", "f(a, b);|two();|z"],
  ["an insertion between two reworded lines", "set a 1|set b 1", "set a 2|set b 2", "set a 1|new|set b 1"],
  ["an insertion into a rewritten block", "a|b", "x|y", "a|new|b"],
  ["one line added on both sides of another", "a|m|z", "a|release(lock);|M|z", "a|m|release(lock);|log();|z"],
  [
    "an insertion beside a line that moved",
    "a|open(handle);|b|c|d",
    "a|b|c|d|open(handle);",
    "a|open(handle);|x|b|c|d",
  ],
  ["one line replaced in two ways", "line 5", "different", "mine"],
  ["a look-alike in a block that upstream replaced", "p|q|r|if (on)", "x|y|z|if (on) ", "p|q|r|if (on)|new"],
  ["the patch copies a line that upstream changes", "use a regs", "use a gregs", "use a regs|use b regs"],
]);

rule("block", [
  ["upstream edited inside it", "x|doc a 1|doc b 1|doc c 1|y", "x|doc a 1|doc b 2|doc c 1|y", "x|y", "x|y"],
  ["upstream added a line inside it", "x|f() {| a 1| b 1|}|y", "x|f() {| a 1| new| b 1|}|y", "x|y", "x|y"],
  ["upstream added a function", "x|f() {| a 1| b 1|}|y", "x|f() {| a 1| b 2|}|g() {| c|}|y", "x|y"],
  ["upstream added to the list", "x|a.c|b.c|c.c|y", "x|a.c|new.c|b.c|c.c|y", "x|y"],
  ["one line", "x|make doc|y", "x|make -j doc|y", "x|y"],
  ["upstream replaced it", "x|doc a|doc b|doc c|y", "x|quite|other|code|y", "x|y"],
  ["upstream opens a bracket in it", "x|doc a|doc b|doc c|y", "x|doc a|if (z) {|doc b|doc c|y", "x|y"],
]);

rule("words", [
  ["different words", "run(op, rules);", "run(op, rules, config);", "fold(op, rules);", "fold(op, rules, config);"],
  ["touching words with a space between", "all: deps src", "all: tools deps src", "all: src", "all: tools src"],
  ["a line that upstream wrapped", "cc -a -b -c -d", "cc -a -b|  -c -d -e", "cc -a -b -x -d", "cc -a -b|  -x -d -e"],
  [
    "a line after which upstream added one",
    "x = f(a, b);",
    "x = f(a, c);|g(a);",
    "x = f(a, b) + 1;",
    "x = f(a, c) + 1;|g(a);",
  ],
  ["text that is not ASCII", "f(\xc3\xa0, b, c)", "f(\xc3\xa0, b, d)", "f(\xc3\xa1, b, c)", "f(\xc3\xa1, b, d)"],
  ["the same word and another", "f(a, b, c, d);", "f(x, b, c, y);", "f(x, b, c, d);", "f(x, b, c, y);"],
  ["an operator in another argument", "f(a, b, c);", "f(a + 1, b, c);", "f(a, b, 2 * c);", "f(a + 1, b, 2 * c);"],
  ["two operands that are renamed", "x = a + b * c;", "x = A + b * c;", "x = a + b * C;", "x = A + b * C;"],
  ["a guard and an alternative", "if (is(a)) run();", "if (ok && is(a)) run();", "if (is(a) or force) run();"],
  ["a directive and its condition", "#if HAS_A /* a */", "#ifdef HAS_A /* a */", "#if HAS_A && B /* a */"],
  ["a factor and a term", "int n = size(a);", "int n = 2 * size(a);", "int n = size(a) + 1;"],
  ["one new word at two places", "link(app, m, z);", "link(app, m, z, ssl);", "link(app, ssl, m, z);"],
  ["a word that one side moves and the other removes", "s = a b c d e", "s = a c d b e", "s = a c d e"],
  ["an argument for a line that the patch makes two of", "cp a b c", "cp a b c -v", "cp a x|mv y b c"],
  ["an argument for a line that upstream makes two of", "cp a b c", "cp a x|mv y b c", "cp a b c -v"],
  ["a name in lines that upstream rewrote", "a|b|c|n = f(old);", "x y|z w|v u|m = g(old) + k;", "a|b|c|n = f(now);"],
  ["the same word", "mode = a | b", "mode = c | b", "mode = d | b"],
  ["parts of one version", "set version 1.2.3", "set version 1.3.3", "set version 1.2.4"],
  ["a sign before a changed number", "int x = 1;", "int x = -1;", "int x = 2;"],
  ["two new arguments", "f(a, b);", "f(a, b, c);", "f(a, b, d);"],
  ["an addition to a phrase that is replaced", "set libs = a b", "set libs = a b c", "set libs = found"],
  ["a line that one side deletes", "a|f(x, y);|b", "a|f(x, z);|b", "a|b"],
  ["a line that upstream doubled", "run(op, a, x);", "run(op, b, x);|run(op, c, x);", "fold(op, a, x);"],
]);

rule("whitespace", [
  ["a deeper block", "  a|  b", "    a|    b", "  a|  if x:|    y|  b", "    a|    if x:|      y|    b"],
  ["wider levels", "f|  a|    b", "f|    a|        b", "f|  a|    b|      c", "f|    a|        b|            c"],
  ["spaces to tabs", "    a|    b", "\ta|\tb", "    a|        new|    b", "\ta|\t\tnew|\tb"],
  ["a directive stays at the margin", "  a|  b", "    a|    b", "  a|#if X|  b", "    a|#if X|    b"],
  ["conversion to CRLF", "a|b|c", "a\r|b\r|c\r", "a|B||new|c", "a\r|B\r|\r|new\r|c\r"],
  ["conversion from CRLF", "a\r|b\r", "a|b", "a\r|new\r|b\r", "a|new|b"],
  ["spacing inside the line", "f(a,b);", "f(a, b);", "g(a,b);", "g(a, b);"],
  ["a wrapped statement", "f(a, b, c);", "f(a,|  b, c);", "f(a, b, d);", "f(a,|  b, d);"],
  ["two different reindentations", "  a", "    a", "\ta"],
  ["a line that both sides shifted", "  f(a)", "    f(a)", "    f(b)"],
  ["a line between neighbours that parted", "  a|  b", "    a|\tb", "  a|  new|  b"],
]);

rule("contained", [
  ["the insertion and more", "a|z", "a|check(x);|log(y);|z", "a|check(x);|z", "a|check(x);|log(y);|z"],
  ["the same edit, spaced otherwise", "f(a);", "f(a, b);", "f(a,b);", "f(a, b);"],
  ["only punctuation in common", "a|z", "a|if (x) {|}|z", "a|}|z"],
  ["the removed line is still there", "old(1);", "start();|fresh();|old(1, 2);", "fresh();"],
]);

rule("deleted", [
  ["the patched line is gone", "a|set(x, 1);|more|b", "a|b", "a|set(x, 2);|more|b", "a|b"],
  ["overlapping deletions", "a|b|c|d|e", "a|d|e", "a|b|e", "a|e"],
  ["the line lives on, reworded", "a|set(x, y, 1);|b|c|d", "a|b|c|d|set(x, y, 1, z);", "a|set(x, y, 2);|b|c|d"],
  ["the patch also adds code that stands alone", "a|old(1);|b", "a|b", "a|old(2);|helper();|b"],
]);

const renaming: Sweep[] = [{ from: "old", to: "fresh", paths: ["f"] }];

rule(
  "sweep",
  [
    ["upstream's new call too", "old(a);", "old(b);|old(c); older();", "fresh(a);", "fresh(b);|fresh(c); older();"],
    ["the patch wrapped the line", "old(a, b);", "old(a, c);", "fresh(a,|  b);", "fresh(a, c);"],
    ["with another edit", "old(a);|n = 1;", "if (old(b))|n = 1;", "fresh(a);|n = 2;", "if (fresh(b))|n = 2;"],
    ["upstream chose another name", "old(a, b);", "other(a, b);", "fresh(a, b);"],
  ],
  { sweeps: renaming },
);

test("a replacement that the patch makes only in places is not extended to upstream's new lines", () => {
  const texts = ["old(a);|x|old(k);", "old(a);|old(n);|x|old(k);", "fresh(a);|x|old(k);"].map(file);
  const [base = "", upstream = "", patch = ""] = texts;
  expect(accept(base, upstream, patch, { sweeps: renaming })?.f ?? "").not.toContain("fresh(n)");
});

describe("moved", () => {
  const block = (name: string, limit = 1) => `def ${name}():|  prepare(state)|  limit = ${limit}|  finish(state)`;
  const rest = "one|two|three|four|five|six";
  const [base, cut, patch] = [`${block("parse")}|${rest}`, rest, `${block("parse", 2)}|${rest}`].map(file) as [
    string,
    string,
    string,
  ];
  const added = (path: string, rows: string) => ({ path, base: "", upstream: file(rows) });

  test("within the file", () => {
    expect(accept(base, file(`${rest}|${block("parse")}`), patch)).toEqual({
      methods: "moved",
      f: file(`${rest}|${block("parse", 2)}`),
    });
  });

  test("to another file, at its indentation, past a look-alike", () => {
    const nested = (limit: number) =>
      `${block("write_output")}|class P:|  ${block("parse", limit).replaceAll("|", "|  ")}`;
    const others = [added("g", nested(1)), { path: "f", base, upstream: cut }];
    expect(accept(base, cut, patch, { others })).toEqual({ methods: "moved", f: cut, g: file(nested(2)) });
  });

  test("an insertion follows its neighbours", () => {
    const inserted = (data: string) => data.replace("  limit", "  check()\n  limit");
    expect(accept(base, cut, inserted(base), { others: [added("g", block("parse"))] })?.g).toBe(
      inserted(file(block("parse"))),
    );
  });

  test("a deleted file's edits go to different files", () => {
    const other = (size: number) => `class Writer:|  buffer_size = ${size}|  encoding = None`;
    const others = [added("g", block("parse")), added("h", other(1))];
    expect(
      accept(file(`${block("parse")}|${other(1)}`), "", file(`${block("parse", 2)}|${other(2)}`), { others }),
    ).toEqual({ methods: "moved", f: "", g: file(block("parse", 2)), h: file(other(2)) });
  });

  test("a deletion follows too", () => {
    const without = (data: string) => data.replace("  limit = 1\n", "");
    expect(accept(base, cut, without(base), { others: [added("g", block("parse"))] })?.g).toBe(
      without(file(block("parse"))),
    );
  });

  test("refuses two equally good places, and does not call the lines deleted", () => {
    const others = [added("g", block("parse")), added("h", block("parse"))];
    expect(accept(base, cut, patch, { others })).toBeUndefined();
  });

  test("refuses the look-alike that moved when the patched block was deleted", () => {
    const twin = (data: string) => file(block("write_output")) + data;
    expect(accept(twin(base), cut, twin(patch), { others: [added("g", block("write_output"))] })).toBeUndefined();
  });

  test("a copy that was always there is no destination", () => {
    const others = [{ path: "g", base: file(block("parse")), upstream: file(`${block("parse")}|more`) }];
    expect(accept(base, cut, patch, { others })).toMatchObject({ methods: "deleted", g: others[0]?.upstream });
  });

  test("other files are wanted only when the patched lines were taken away", () => {
    const wanted = (upstream: string) =>
      mergeLines(splitLines(base), splitLines(upstream), splitLines(patch))
        .filter((region) => region.kind === "conflict")
        .map(mayHaveMoved);
    expect(wanted(cut)).toEqual([true]);
    expect(wanted(base.replace("  limit = 1", ""))).toEqual([true]);
    expect(wanted(base.replace("  prepare(state)\n  limit = 1", "  log()\n  prepare(state, more)"))).toEqual([true]);
    expect(wanted(base.replace("limit", "most"))).toEqual([false]);
    expect(wanted(base.replace("  prepare(state)\n", ""))).toEqual([false]);
  });
});

test("a conflict that is part of no merge gets a proposal from its own lines", () => {
  const [base = [], upstream = [], patch = []] = ["a|b|c", "A|b|c", "a|b|C"].map((rows) => splitLines(file(rows)));
  const conflict: Region = { kind: "conflict", base, upstream, patch, start: { base: 90, upstream: 90, patch: 90 } };
  expect(propose(conflict, { path: "f", regions: [], sweeps: [], others: [] })?.lines.join("")).toBe(file("A|b|C"));
});

test("a missing final newline never joins two lines", () => {
  expect(accept("a\nb\n", "a\nB", "a\nb\nc\n")).toBeUndefined();
  expect(accept("a\nb", "A\nb", "a\nB")?.f).toBe("A\nB");
});

test("no proposal but `deleted` and `block` loses a line that either side added", () => {
  const marked = (changes: [number, number, string[]][], side: string) =>
    changes.map(([at, removed, added], i): [number, number, string[]] => [
      at,
      removed,
      added.map((row, j) => (j % 2 ? row : `${row.slice(0, -1)} ${side}_${i}_${j};\n`)),
    ]);
  let proposals = 0;
  fc.assert(
    fc.property(text, splices, splices, (base, one, other) => {
      const upstream = spliced(base, marked(one, "upstream")).join("");
      const patch = spliced(base, marked(other, "patch")).join("");
      const result = accept(base.join(""), upstream, patch);
      if (!result?.methods || /deleted|block/.test(result.methods)) return;
      proposals++;
      const marks = (data: string) => withoutSpace(data).match(/(upstream|patch)_\d_\d/g) ?? [];
      expect(marks(result.f ?? "").sort()).toEqual(marks(upstream + patch).sort());
    }),
    { numRuns: 3000 },
  );
  expect(proposals).toBeGreaterThan(100);
});

describe("a name that upstream removed from the file", () => {
  const [base, upstream] = [file("use old_api|a|b|old_api.run()|c"), file("use new_api|a|b|new_api.run()|c")];

  test("withholds a proposal that would bring it back", () => {
    expect(accept(base, upstream, file("use old_api|a|b|old_api.run()|old_api.close()|c"))).toBeUndefined();
  });

  test("does not stand in the way of lines that do without it", () => {
    expect(accept(base, upstream, file("use old_api|a|b|old_api.run()|log()|c"))?.f).toBe(
      file("use new_api|a|b|new_api.run()|log()|c"),
    );
  });
});

test("no proposal deletes all that upstream has just wrapped", () => {
  const [base, patch] = [file("begin|  link iconv|end"), file("begin|end")];
  expect(accept(base, file("begin|  if wanted; then|    link iconv|  fi|end"), patch)).toBeUndefined();
  expect(accept(base, file("begin|  link zlib|  link iconv|end"), patch)?.f).toBe(file("begin|  link zlib|end"));
});
