import { expect, test } from "vitest";
import { breachesOfCommit } from "../../src/promise/commit.js";

const files = (ids: Record<string, string>) =>
  new Map(Object.entries(ids).map(([path, id]) => [path, { mode: "100644" as const, id }]));
const promise = { isOwn: (path: string) => path !== "notes", files: files({ a: "1", b: "2" }) };

test.each([
  ["is right", ["a"], { a: "1", b: "2" }, []],
  ["holds other work", ["a", "notes"], { a: "1", b: "2" }, ["notes"]],
  ["has another version of a file", ["a"], { a: "3", b: "2" }, ["a"]],
  ["lacks a file", ["b"], { a: "1" }, ["b"]],
  ["has a variant's file", ["c"], { a: "1", b: "2", c: "3" }, ["c"]],
])("a commit that %s", (_, changed, ids, breaches) => {
  expect(breachesOfCommit({ changed, files: files(ids) }, promise)).toEqual(breaches);
});
