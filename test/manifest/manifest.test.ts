import { expect, test } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import type { PatchqError } from "../../src/base/error.js";
import { pathMatcher } from "../../src/base/globs.js";
import { parseManifest } from "../../src/manifest/manifest.js";
import { parseBase, sourceOf, writeBase } from "../../src/manifest/pin.js";
import { findPatch } from "../../src/manifest/queue.js";
import { resolveAddress } from "../../src/upstream/submodules.js";

const ID = `1234e56${"0".repeat(33)}`;
const HEAD = `upstream:\n  repo: ../up\n  commit: ${ID}\n`;
const parse = (text: string) => parseManifest("lib", "lib.yaml", fromText(text));

function faultOf(text: string) {
  try {
    return parse(text);
  } catch (thrown) {
    const { details, message } = thrown as PatchqError;
    return `${details.line}: ${message}`;
  }
}

test("defaults are filled in, and what looks like a number stays text", () => {
  expect(parse(`${HEAD}  ref: 1.10\n  subdir: .\n  exclude: doc\npatches:\n`)).toMatchObject({
    ...{ tree: "vendor/lib", folder: "patches/lib", mode: "checkout", fuzz: 0, exclude: ["doc"], patches: [] },
    pin: { id: ID, ref: "1.10", subdir: undefined },
  });
});

test.each([
  ["CRLF", (text: string) => text.replaceAll("\n", "\r\n")],
  ["a byte-order mark", (text: string) => `\ufeff${text}`],
  ["document markers", (text: string) => `---\n${text}...\n`],
  ["./ and closing slashes", (text: string) => text.replace("out/lib", "./out/lib/").replace("a.patch", "./a.patch")],
  ["an upper-case id", (text: string) => text.replace(ID, ID.toUpperCase())],
])("%s changes nothing", (_, resave) => {
  const text = `${HEAD}tree: out/lib\npatches:\n  - a.patch\n  - file: b\n    strip: 0\n`;
  expect(parse(resave(text))).toMatchObject({
    ...{ pin: { id: ID }, tree: "out/lib" },
    patches: [{ file: "a.patch" }, { file: "b", strip: 0 }],
  });
});

test.each([
  [`${HEAD}pathces: []\n`, "4: unknown key `pathces`; did you mean `patches`?"],
  [HEAD.replace("commit", "Commit"), "3: unknown key `Commit`; did you mean `commit`?"],
  [`${HEAD}  tag: v1\n`, "4: unknown key `tag`; did you mean `ref`?"],
  [`${HEAD}branch: main\n`, "4: unknown key `branch`; `track` belongs under `upstream`"],
  [`${HEAD}  mode: files\n`, "4: unknown key `mode`; it belongs at the top level"],
  [`${HEAD}strip: 0\n`, "4: unknown key `strip`; it belongs in an entry of `patches`"],
  [`${HEAD}patches:\n  - a\n  - ./a\n`, "6: a is listed twice"],
  [`${HEAD}patches:\n  - file: a\n    strip: -1\n`, "6: `patches.strip` must be a whole number"],
  [`${HEAD}patches:\n  - ../a\n`, '5: `patches.file` is refused: ../a has a ".."'],
  [`${HEAD}patches:\n  - file: a\n    from: {repo: r, path: p}\n`, "6: `patches.from.commit` is missing"],
  [`${HEAD}fuzz: 1\nfuzz: 2\n`, "5: `fuzz` is given twice"],
  [`${HEAD}fuzz: 3\n`, "4: `fuzz` must be a whole number from 0 to 2"],
  [`${HEAD}version: 2\n`, "4: `version` must be 1; a newer format needs a newer patchq"],
  [`${HEAD}tree: vendor\\lib\n`, "4: `tree` is refused: vendor\\lib has a backslash"],
  [`${HEAD}tree: patches\n`, "4: the patches lie inside the tree patches, which needs `mode: files`"],
  [`${HEAD}keep: BUILD\n`, "4: `keep` needs `mode: files`"],
  [`${HEAD}  subdir: src\nmode: submodule\n`, "5: a submodule is one whole git repository"],
  [`${HEAD}  exclude: *.md\n`, "a glob that begins with * needs quotes"],
  [`${HEAD}  exclude: !test\n`, "4: YAML reads a word that begins with ! as a tag"],
  [`${HEAD}  exclude: ['!test']\n`, "4: `upstream.exclude` is refused: !test begins with !"],
  [`${HEAD}  exclude: /\n`, "/ names nothing inside the tree"],
  [`${HEAD}  archive: a.tar\n`, "3: `commit` does not go with `archive`"],
  ["upstream:\n  archive: a.tar\n", "2: `sha256` is missing"],
  ["upstream:\n  repo: r\n  ref: v1\n", "1: `commit` is missing"],
  [HEAD.replace(ID, "1234e56"), "3: `upstream.commit` must be a full commit id"],
  [`${HEAD}---\n${HEAD}`, "4: a second YAML document"],
  [`${HEAD}<<<<<<< HEAD\nfuzz: 1\n=======\nfuzz: 2\n>>>>>>> other\n`, "4: a merge left conflict markers"],
  [HEAD.replaceAll("\n", "\r"), "1: the lines end in CR alone"],
  [HEAD.replace("commit: ", "commit:\u00a0"), "3: this line holds a no-break"],
  [HEAD.replaceAll("  ", "\u00a0\u00a0"), "2: unknown key `\u00a0\u00a0repo`; it holds a no-break"],
  [`\`\`\`yaml\n${HEAD}\`\`\`\n`, "1: this is a Markdown fence"],
  [[...HEAD].join("\0"), "the file is UTF-16"],
  ["\n", "1: the file is empty"],
])("%j is refused with %s", (text, fault) => {
  expect(faultOf(text)).toContain(fault);
});

test(".base reads back as written, without credentials, and passes over later keys", () => {
  const pin = { kind: "git", source: "https://example.com/up.git", id: ID, ref: "1.10" } as const;
  const written = writeBase({ ...pin, ...sourceOf("https://me:secret@example.com/up.git") });
  expect(parseBase(`${written}later: key\n`, ".base")).toEqual(pin);
});

test.each([
  ["*.c", ["a.c", ".b.c"], ["src/a.c"]],
  ["**/*.c", ["a.c", "src/a.c"], ["a.cc"]],
  ["/test/", ["test", "test/a/b"], ["tests/a", "src/test/a"]],
  ["{doc,man}/**", ["doc/a", "man/b"], ["src/doc/a"]],
  ["app/(é)", ["app/(é)/page"], ["app/other"]],
])("the glob %s", (glob, matched, others) => {
  expect([...matched, ...others].filter((path) => pathMatcher([glob])(fromText(path)))).toEqual(matched);
});

test("a patch is found by name, path, place or part, and never by a stray digit", () => {
  const queue = ["0001-qt-5.patch", "0002-CVE-2025-12345.patch", "1-late.patch"].map((file) => ({ file }));
  const find = (wanted: string) => queue.indexOf(findPatch(queue, wanted, "lib"));
  expect(["0001-qt-5", "patches/lib/1-late.patch", "2", "0002", "12345", "late"].map(find)).toEqual([0, 2, 1, 1, 1, 2]);
  expect(() => find("5")).toThrow("has no patch 5");
  expect(() => find("1")).toThrow("could be any of 0001-qt-5.patch, 1-late.patch");
});

test("a submodule's address is resolved as git does, and a remote upstream cannot name a local one", () => {
  expect(resolveAddress("https://example.com/org/up.git/", "../../other/dep")).toBe("https://example.com/other/dep");
  expect(resolveAddress("git@example.com:up.git", "../dep.git")).toBe("git@example.com:dep.git");
  expect(() => resolveAddress("https://example.com/up.git", "/srv/dep")).toThrow("no network address");
});
