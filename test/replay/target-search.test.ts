import { expect, it, vi } from "vitest";
import { Bump } from "../../src/replay/bump.js";
import { findInTarget } from "../../src/replay/target-search.js";
import { treeOf } from "../support/memory.js";

const FILES = {
  "near/a.c": "one\r\n\tset (big_one,  2);\r\nmy_big_one\r\nbig_one big_one",
  "far/away/b.c": "big_one\n",
  "far/away/copy.c": "big_one\n",
  binary: "\0big_one\n",
};
const bump = (verdicts?) => new Bump(treeOf({ ...FILES, "near/a.c": "" }), treeOf(FILES), verdicts);
const search = { near: ["near/a.c"], enough: 9 };
const places = ({ sites }) => [...sites.values()].map((found) => found.map(({ path, line }) => `${path}:${line}`));

it("finds whole tokens in changed and unchanged files, whatever the white space", async () => {
  expect(
    places(await findInTarget(bump(), ["big_one", "set(big_one, 2);", "set(big_one, 3);", "big"], search)),
  ).toEqual([["near/a.c:2", "near/a.c:4", "far/away/b.c:1", "far/away/copy.c:1"], ["near/a.c:2"], [], []]);
});

it("reads nothing for a question that it has answered, and takes no partial answer for a whole one", async () => {
  const verdicts = new Map();
  const find = (more) => findInTarget(bump(verdicts), ["big_one", "absent"], { ...search, ...more });
  const partial = await find({ mostFiles: 1 });
  expect([places(partial)[0].length, partial.unsearched]).toEqual([2, 3]);
  expect(places(await find({ enough: 1 }))[0]).toHaveLength(1);
  const whole = await find({});
  expect([places(whole)[0].length, whole.unsearched]).toEqual([4, 0]);
  const read = vi.spyOn(bump().target.reader, "read");
  expect(await find({})).toEqual(whole);
  expect(places(await find({ enough: 1 }))).toEqual([["near/a.c:2"], []]);
  expect(read).not.toHaveBeenCalled();
});
