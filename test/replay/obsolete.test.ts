import { describe, expect, test } from "vitest";
import { numbered } from "../support/git.js";
import { replay, type State } from "../support/replay.js";

const f = (changes: Record<number, string> = {}) => ({ f: numbered(60, changes) });

describe("dropping is proposed, with advice, when upstream", () => {
  test.each<[string, State, State, State]>([
    [
      "says all that it says, and more",
      f({ 5: "link(old)" }),
      f({ 5: "link(Threads)" }),
      f({ 5: "link(\n  PRIVATE Threads m)" }),
    ],
    ["has one hunk, and says the other", f(), f({ 5: "one", 30: "use(a);" }), f({ 5: "one", 30: "use(a, b);" })],
    ["deleted its file", { ...f(), g: "g\n" }, { ...f({ 5: "fix" }), g: "g\n" }, { g: "g\n" }],
  ])("%s", async (_, base, patched, target) => {
    const [asked] = (await replay(base, [patched], [target])).results;
    expect(asked).toMatchObject({ status: "proposed", dropped: false, match: { method: "obsolete" } });
    expect(asked.advice?.reasons).not.toHaveLength(0);
    const accepted = await replay(base, [patched], [target], { acceptProposals: true });
    expect(accepted).toMatchObject({ results: [{ status: "merged", dropped: true }], files: target });
  });
});

describe("there is advice with its evidence against, and no proposal, when upstream", () => {
  test.each<[string, State, State, State, RegExp]>([
    [
      "has one hunk and rewrote the other",
      f(),
      f({ 5: "one", 30: "two" }),
      f({ 5: "one", 30: "other" }),
      /`two` \(f:30/,
    ],
    [
      "has half of a fix",
      f({ 5: "say(old->c);" }),
      f({ 5: "say(now->c);" }),
      f({ 5: "say(now);" }),
      /`say\(now->c\);`/,
    ],
    ["has its line, negated", f(), f({ 5: "if (is_set(a)) {" }), f({ 5: "if (!is_set(a)) {" }), /lacks the line/],
    [
      "lacks a hunk that applies",
      f(),
      f({ 5: "one", 30: "use(a);", 50: "three" }),
      f({ 5: "one", 30: "use(a, b);" }),
      /1 hunk that would still apply/,
    ],
  ])("%s", async (_, base, patched, target, against) => {
    const { results } = await replay(base, [patched], [target], { acceptProposals: true });
    expect(results[0]).toMatchObject({ status: "conflict", dropped: false, advice: { action: "drop" } });
    expect(results[0].advice?.against?.join()).toMatch(against);
  });
});

const line = (size: number) => `configure_the_buffer(first_size, ${size});`;

test.each<[string, State]>([
  ["its patched line lives on in a file of another kind", { "g.txt": `${line(1)}\n` }],
  ["a new file has its name", { "src/f": "all new\n" }],
])("a deleted file is no evidence if %s", async (_, target) => {
  const [result] = (await replay(f({ 5: line(1) }), [f({ 5: line(2) })], [target])).results;
  expect([result.advice, result.match]).toEqual([undefined, undefined]);
});

describe("there is no advice for a patch that", () => {
  test.each<[string, State[], State]>([
    ["is clean", [f({ 5: "mine" })], f({ 30: "other" })],
    ["still applies in part", [f({ 5: "mine", 30: "more" })], f({ 5: "other" })],
    ["only conflicts", [f({ 5: "mine" })], f({ 5: "other" })],
    [
      "shares all but one name with upstream",
      [f({ 5: "add(queue, state, trim)" })],
      f({ 5: "add(queue, state, flip)" }),
    ],
    ["is upstream only in a small part", [f({ 5: "one", 15: "b", 30: "c", 45: "d" })], f({ 5: "one", 15: "other" })],
    ["is blocked", [f({ 5: "first" }), f({ 5: "second" })], f({ 5: "second try" })],
  ])("%s", async (_, queue, target) => {
    const result = (await replay(f(), queue, [target])).results.at(-1);
    expect([result?.advice, result?.match]).toEqual([undefined, undefined]);
  });
});

test("a patch names the commits that touched its lines, and no others", async () => {
  const commits = [
    { 5: "first change" },
    { 5: "first change", 40: "far away" },
    { 5: "second change", 40: "far away" },
  ];
  const { results } = await replay(f(), [f({ 5: "mine" })], commits.map(f));
  expect(results[0].touchedBy?.map(({ id }) => id)).toEqual(["commit1", "commit3"]);
});

test("a sweep has nothing left to do in a file that is gone", async () => {
  const calls = (name: string) => Object.fromEntries(["a", "b", "c"].map((path) => [path, `${name}(${path});\n`]));
  const without = ({ a, b }: State) => ({ a, b });
  const args: [State, State[], State[]] = [calls("old"), [calls("fresh")], [without(calls("old"))]];
  expect((await replay(...args)).results[0].hunks[2]).toMatchObject({ status: "proposed", method: "sweep" });
  expect((await replay(...args, { acceptProposals: true })).files).toEqual(without(calls("fresh")));
});
