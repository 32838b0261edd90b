import { expect, test } from "vitest";
import { parsePatch } from "../../src/patch/parse.js";
import { reachOf } from "../../src/promise/reach.js";

const listed = (...paths: string[]) => ({
  patch: parsePatch(paths.map((path) => `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-a\n+b\n`).join(""), { file: "x" }),
  entry: {},
});
const [f, fg, h, k, below] = [listed("f"), listed("f", "g"), listed("h"), listed("k"), listed("k/l")];
const OLD = [f, fg, h, k, below];

test.each([
  ["the same queue", OLD, [], []],
  ["an edit that no patch took", OLD, ["h"], ["h"]],
  ["a rewritten patch, and the patches that share a file with it", [listed("f"), fg, h, k, below], [], ["f", "g"]],
  ["a new `when`", [f, fg, { ...h, entry: { when: ["win"] } }, k, below], [], ["h"]],
  ["a move", [h, f, fg, k, below], [], ["h"]],
  ["a file that is in a folder's way", [f, fg, h, k], [], ["k", "k/l"]],
])("the files that are judged for %s", (_, now, asked, paths) => {
  expect([...reachOf(OLD, now, asked)].sort()).toEqual(paths);
});
