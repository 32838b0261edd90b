import { expect, test } from "vitest";
import { Project } from "../../src/manifest/project.js";
import { World } from "../support/world.js";

test.each([
  ["upstream:\n", "vendor/lib"],
  ["upstream:\n# tree: old\ntree: './a b/' # here\n", "a b"],
  ["upstream:\r\ntree: a,b\r\n", "a,b"],
  ['upstream:\nverify: "echo tree: no"\ntree: "it\'s"\n', "it's"],
  ["upstream:\ntree:\n  next/line\n", "next/line"],
  ["upstream:\ntree: >-\n  folded\n", "folded"],
  ["upstream:\ntree:\nmode: files\n", "vendor/lib"],
  ["\xef\xbb\xbftree: first\nupstream: [broken\n", "first"],
  ['{"upstream": {}, "tree": "json", "patches": []}', "json"],
  ["upstream:\n  tree: inner\nverify: |\n  x\n'tree': \"a \\x23b\"\n", "a #b"],
  ["upstream:\n<<<<<<< HEAD\n  commit: a\n=======\n  commit: b\n>>>>>>> other\ntree: merging\n", "merging"],
  ["upstream:\npatches:\n<<<<<<< HEAD\n  - a\n=======\n  - b\n>>>>>>> other\ntree: merging\n", "merging"],
  ["upstream: [broken\ntree: last\n", "last"],
  ["{upstream: {}, tree: flow, patches: []}", "flow"],
])("the tree of %j is %s", (manifest, tree) => {
  const w = new World();
  w.write("manifests/lib.yaml", manifest);
  expect(new Project(w.root).declaredFolders("lib")).toEqual({ tree, folder: "patches/lib" });
});
