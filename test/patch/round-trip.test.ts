import fc from "fast-check";
import parseDiff from "parse-diff";
import { describe, expect, it } from "vitest";
import { writeDiff } from "../../src/patch/write.js";
import { git, numbered, Repo } from "../support/git.js";
import {
  apply,
  binaryEntry,
  changesBetween,
  FILE_NAMES,
  gitlinkEntry,
  linkEntry,
  patched,
  patchedBy,
  textEntry,
  treePairs,
} from "./support.js";

const repo = new Repo();
const anyEntry = fc.oneof({ weight: 6, arbitrary: textEntry }, linkEntry, binaryEntry, gitlinkEntry);
const anyTrees = treePairs(anyEntry, [...FILE_NAMES, "dir", "f/under", "new\nline", "end "]);
const numRuns = 50;

describe("what git writes", () => {
  it("applies back to the same tree id", () => {
    // With -B and -M together git renames onto files that it never deletes, which `git apply` refuses too.
    const flags = fc.constantFrom(
      [],
      ["-C", "-C"],
      ["-B", "--no-renames"],
      ["--no-renames"],
      ["-U0"],
      ["-U1"],
      ["-U9"],
      ["--no-prefix"],
    );
    const treeId = (commit: string) => repo.git("rev-parse", `${commit}^{tree}`);
    fc.assert(
      fc.property(anyTrees, flags, ([before, after], flags) => {
        const [from, to] = [repo.commit(before), repo.commit(after)];
        const diff = repo.git("diff", "--binary", "-M", ...flags, from, to);
        fc.pre(diff !== "");
        const result = patched(diff, before, { strip: flags[0] === "--no-prefix" ? 0 : 1 });
        expect(result).toEqual(after);
        expect(treeId(repo.commit(result))).toBe(treeId(to));
      }),
      { numRuns: 2 * numRuns },
    );
  });

  it("applies as an mbox, in every form of format-patch", () => {
    const flags = fc.constantFrom(
      [],
      ["--no-signature"],
      ["--no-stat"],
      ["--cover-letter"],
      ["--attach"],
      ["--inline"],
    );
    fc.assert(
      fc.property(anyTrees, anyTrees, flags, ([first, second], [third], flags) => {
        const base = repo.commit(first);
        repo.commit(second, "Second");
        const tip = repo.commit(third, "Third");
        const mbox = repo.git("format-patch", "--stdout", "-M", ...flags, `${base}..${tip}`);
        fc.pre(mbox.includes("\ndiff --git"));
        expect(patched(mbox, first)).toEqual(third);
      }),
      { numRuns },
    );
  });
});

describe("what patchq writes", () => {
  it("gives the same tree with git apply and with patchq", () => {
    fc.assert(
      fc.property(anyTrees, fc.nat(2), ([before, after], strip) => {
        const changes = apply(repo.diff(before, { ...after, extra: "x\n" }), before).changes;
        const diff = writeDiff(changes, { strip });
        expect(patched(diff, before, { strip })).toEqual({ ...after, extra: "x\n" });
        repo.git("read-tree", repo.commit(before));
        git(repo.path, ["apply", "--cached", `-p${strip}`], diff);
        expect(repo.git("write-tree")).toBe(repo.git("rev-parse", `${repo.commit({ ...after, extra: "x\n" })}^{tree}`));
      }),
      { numRuns },
    );
  });

  it("gives the same text files with GNU patch", () => {
    fc.assert(
      fc.property(treePairs(textEntry), fc.nat(2), ([before, after], strip) => {
        const diff = repo.diff(before, after);
        fc.pre(diff !== "");
        expect(patchedBy("patch", writeDiff(apply(diff, before).changes, { strip }), before, strip)).toEqual(after);
      }),
      { numRuns },
    );
  });

  it("moves a symlink out of a new folder's way", () => {
    const link = { mode: "120000", data: "x" } as const;
    const diff = writeDiff([
      { path: "f", oldPath: "d", before: link, after: link },
      ...changesBetween({}, { "d/h": "h\n" }),
    ]);
    expect(patchedBy("git", diff, { d: ["120000", "x"] })).toEqual({ f: ["120000", "x"], "d/h": "h\n" });
  });

  it("is read by parse-diff", () => {
    const before = { a: numbered(30), gone: "x\n" };
    const files = parseDiff(
      writeDiff(changesBetween(before, { a: numbered(30, { 3: "x", 20: "y\nz" }), new: "1\n2" })),
    );
    expect(files.map((file) => [file.from, file.to, file.chunks.length, file.additions, file.deletions])).toEqual([
      ["a", "a", 2, 3, 2],
      ["gone", "/dev/null", 1, 0, 1],
      ["/dev/null", "new", 1, 2, 0],
    ]);
  });

  it("has the bytes that git gives", () => {
    const code = (value: string) =>
      `int ${"long_".repeat(20)}(void)\n{\n${"\tstep();\n".repeat(5)}\treturn ${value};\n}\n`;
    const shared = { "a b": "1\n", moved: numbered(9), run: "x\n" };
    const diff = repo.diff(
      { ...shared, "f.c": code("0"), é: "1", gone: "", link: "f\n", sub: ["160000", "1".repeat(40)] },
      {
        "a b": "2\n",
        there: numbered(9),
        run: ["100755", "x\n"],
        "f.c": code("1"),
        é: "2",
        link: ["120000", "f"],
        sub: ["160000", "2".repeat(40)],
      },
    );
    const before = { ...shared, "f.c": code("0"), é: "1", gone: "", link: "f\n" };
    expect(writeDiff(apply(diff, { ...before, sub: ["160000", "1".repeat(40)] }).changes)).toBe(diff);
  });
});
