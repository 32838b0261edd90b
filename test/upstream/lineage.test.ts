import fc from "fast-check";
import { expect, test } from "vitest";
import { releasesAfter, renamedRelease } from "../../src/upstream/lineage.js";
import { isCommitId, productOf } from "../../src/upstream/versions.js";

/** Each word is a tagged commit, oldest first. It is a child of the word before it, or of the one after `<`. */
function history(line: string, step = 1) {
  const words = line.split(" ").map((word) => word.split("<"));
  const commits = words.map(([id, parent], n) => ({
    id,
    parents: n === 0 ? [] : [parent ?? words[n - 1][0]],
    committed: n * step,
  }));
  const tags = commits.map(({ id }) => ({ ref: id, commit: id }));
  return { tags, lineage: { commits, times: new Map(commits.map(({ id, committed }) => [id, committed])) } };
}

test.each([
  ["v21.04.2 v3.1.0 v3.2.0", "v3.1.0", "v3.2.0"],
  ["v21.04.1 v21.04.2 v3.1.0 v3.2.0", "v21.04.1", "v21.04.2 v3.1.0 v3.2.0"],
  ["0.097 0.10 0.11 1.0", "0.10", "0.11 1.0"],
  ["v3.0 v21.04 v3.1 v21.05<v21.04", "v3.1", ""],
  ["v0.1 v21.04 v3.0<v0.1", "v3.0", ""],
  ["v1.0 v2.0 v1.1<v1.0 v1.2 v2.1<v2.0", "v1.1", "v1.2 v2.0 v2.1"],
  ["v1.0 v2.0 v1.1<v1.0", "v2.0", ""],
  ["v1.8.0 v1.10.0 v1.9.0", "v1.8.0", "v1.9.0 v1.10.0"],
  ["v1.8.0 v1.10.0 v1.9.0", "v1.9.0", ""],
  ["v4.1.0 v4.2.0 v4", "v4.1.0", "v4.2.0"],
])("in %s, after %s come [%s]", (line, pin, expected) => {
  const { tags, lineage } = history(line);
  const later = releasesAfter({ ref: pin, commit: pin }, tags, lineage);
  expect(later.map(({ ref }) => ref).join(" ")).toBe(expected);
});

test("on one line of history, releases come in its order, whatever their numbers and times", () => {
  const version = fc.tuple(fc.nat(30), fc.nat(3)).map((numbers) => `v${numbers.join(".")}`);
  fc.assert(
    fc.property(fc.uniqueArray(version, { minLength: 1 }), fc.nat(), fc.constantFrom(-1, 0, 1), (names, n, step) => {
      const { tags, lineage } = history(names.join(" "), step);
      const at = n % tags.length;
      expect(releasesAfter(tags[at], tags, lineage)).toEqual(tags.slice(at + 1));
    }),
  );
});

test.each([
  ["v1.20 1.21 1.22", "v1.20", "1.22"],
  ["lib-0.7.0 0.8.0 lib-0.9.0", "0.8.0", "lib-0.9.0"],
  ["2024.1 v1.0", "2024.1", "v1.0"],
  ["old-1.0 new-1.1", "old-1.0", "new-1.1"],
  ["server-2.0 client-1.0 server-2.1", "client-1.0", undefined],
  ["v1.0 build-4613", "v1.0", undefined],
  ["v1.0 tools-0.1", "v1.0", undefined],
])("in %s, the releases of %s go on as %s", (line, pin, expected) => {
  const { tags, lineage } = history(line);
  const others = tags.filter(({ ref }) => ref !== pin);
  expect(renamedRelease({ ref: pin, commit: pin }, others, lineage, "lib")?.ref).toBe(expected);
});

test("a commit id is told from a date, and a product from a word for a release", () => {
  expect(["e7402b0", "4a0d1a0481", "1".repeat(40), "20240101", "20240101a", "1.2"].filter(isCommitId)).toHaveLength(3);
  expect(["v1.2", "release-1.2", "curl-8_5_0", "tar-v1.2", "pcre2-10.4"].map(productOf).join()).toBe(
    ",,curl,tar,pcre2",
  );
});
