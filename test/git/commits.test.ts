import fc from "fast-check";
import { expect, test } from "vitest";
import { versionId } from "../../src/base/version.js";
import { importPath, writeCommits } from "../../src/git/commits.js";
import { writeLoose } from "../../src/git/loose.js";
import { readObjects } from "../../src/git/objects.js";
import { EMPTY_TREE } from "../../src/objects/tree.js";
import { git, Repo } from "../support/git.js";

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
const commits = fc.array(
  fc.record({
    description,
    grafts: fc.array(fc.record({ path, isEmpty: fc.boolean() }), { maxLength: 1 }),
    changes: fc.array(change),
  }),
  { minLength: 1, maxLength: 3 },
);

const raw = (id: string) => Buffer.from(id, "hex").toString("latin1");

test("commits have the ids that git fast-import gives them, also over old modes", async () => {
  const repo = new Repo();
  const write = (type, data) => writeLoose(repo.path, type, data);
  const blob = raw(write("blob", "x"));
  const old = write("tree", `100664 a\0${blob}100644 a0\0${blob}`);
  const root = write("tree", `100644 a.b\0${blob}040000 a\0${raw(old)}40000 a0\0${raw(old)}`);
  const start = repo.git("commit-tree", "-m", "start", root).trim();
  await fc.assert(
    fc.asyncProperty(commits, async (chain) => {
      const grafted = chain.map((one) => ({
        ...one,
        grafts: one.grafts.map(({ path, isEmpty }) => ({ path, tree: isEmpty ? EMPTY_TREE : old })),
      }));
      const own = await writeCommits(repo.path, start, grafted);
      const texts = await readObjects(
        repo.path,
        own.map(({ commit }) => commit),
      );
      const stream = grafted.flatMap(({ grafts, changes }, n) => {
        const [, people, message] = /^(author .*?\n)\n(.*)/ms.exec(texts[n]);
        return [
          `commit refs/none\nmark :1\n${people}data ${message.length}\n${message}${n === 0 ? `from ${start}\n` : ""}`,
          ...grafts.map(({ path, tree }) => `M 040000 ${tree} ${importPath(path)}\n`),
          ...changes.map(({ path, oldPath, after }) => (oldPath || !after ? `D ${importPath(oldPath ?? path)}\n` : "")),
          ...changes.map(({ path, after }) =>
            after ? `M ${after.mode} ${versionId(after)} ${importPath(path)}\n` : "",
          ),
          "\nget-mark :1\n",
        ];
      });
      const ids = git(repo.path, ["fast-import", "--quiet"], `${stream.join("")}reset refs/none\n\n`);
      expect(own.map(({ commit }) => `${commit}\n`).join("")).toBe(ids);
    }),
    { numRuns: Number(process.env.PATCHQ_LONG ?? 60) },
  );
});
