import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRawDiff } from "../../src/git/changes.js";
import { writeCommits } from "../../src/git/commits.js";
import { writeLoose } from "../../src/git/loose.js";
import { smallCommits, smallDiff } from "../../src/git/small-trees.js";
import { EMPTY_TREE } from "../../src/objects/tree.js";
import { Repo } from "../support/git.js";

// Git sorts a folder as if its name ended in a slash, so "a.b" and "a0" lie on either side of it.
const path = fc
  .array(fc.constantFrom("a", "a.b", "a0", "\xe9"), { minLength: 1, maxLength: 3 })
  .map((n) => n.join("/"));
const version = fc.oneof(
  fc.record({ mode: fc.constantFrom("100644", "100755", "120000"), data: fc.constantFrom("x", "y") }),
  fc.constant({ mode: "160000", data: "1".repeat(40) }),
);
const change = fc.record({ path, oldPath: path, after: version }, { requiredKeys: ["path"] });
const description = fc.record(
  {
    subject: fc.string({ unit: "binary" }),
    body: fc.string(),
    author: fc.record({ name: fc.string({ unit: "grapheme" }), email: fc.string() }),
    date: fc.constantFrom("1700000000 -0330", "0 +0000", "007 -0000", "never"),
  },
  { requiredKeys: ["subject", "body"] },
);
const commits = fc.array(fc.record({ description, changes: fc.array(change) }), { minLength: 1, maxLength: 3 });

test("commits and differences are git's own", async () => {
  const repo = new Repo();
  const start = repo.commit({ "a/a": "x", "a/a0/a": "y", "a.b": "x" });
  const diff = (from, to) => [...parseRawDiff(repo.git("diff-tree", "-r", "-z", "--raw", from, to))];
  await fc.assert(
    fc.asyncProperty(commits, async (chain) => {
      const own = await writeCommits(repo.path, start, chain);
      const tip = own.at(-1).commit;
      expect(await smallDiff(repo.path, start, tip)).toEqual(diff(start, tip));
      // Only `git fast-import` takes grafts.
      const grafted = chain.map((commit) => ({ ...commit, grafts: [] }));
      expect(own).toEqual(await writeCommits(repo.path, start, grafted));
    }),
    { numRuns: 40 },
  );
});

test("a large or odd tree is left to git", async () => {
  const repo = new Repo();
  const large = repo.commit(Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`${n}/f`, `${n}`])));
  const blob = Buffer.from(writeLoose(repo.path, "blob", ""), "hex").toString("latin1");
  const odd = [`100664 f\0${blob}`, `100644 f\0${blob}120000 f\0${blob}`].map((tree) =>
    writeLoose(repo.path, "tree", tree),
  );
  for (const id of [large, ...odd, "2".repeat(40)]) expect(await smallDiff(repo.path, EMPTY_TREE, id)).toBeUndefined();
  const draft = { signature: "", message: "", edits: [{ path: "f" }] };
  expect(await smallCommits(repo.path, odd[0], [draft])).toBeUndefined();
  expect(await smallCommits(repo.path, large, Array(70).fill(draft))).toBeUndefined();
});
