import { describe, expect, test } from "vitest";
import { fromText } from "../../src/base/bytes.js";
import { LIMITS } from "../../src/base/limits.js";
import { type Files, numbered, Repo } from "../support/git.js";
import { DAMAGE } from "./damage.js";
import { recover } from "./tree.js";

const repo = new Repo();
const MAIN = `#include "library.h"

int open_device(const char *name) {
  int descriptor = lookup(name);
  if (descriptor < 0) {
    return report_failure(name);
  }
  register_device(descriptor);
  return descriptor;
}

void close_device(int descriptor) {
  flush_device(descriptor);
  release(descriptor);
}
`;
const CHECK = "  if (busy(descriptor) || locked(descriptor)) {\n    wait_for(descriptor);\n  }\n";
const steps = (changes = {}) => numbered(30, changes).replaceAll("line", "build step").replaceAll("\n", "\r\n");
const BEFORE = { "src/main.c": MAIN, "win/steps.txt": steps(), "other.c": "int unrelated;\n" };
const AFTER = {
  ...BEFORE,
  "src/main.c": MAIN.replace("report_failure", "log_failure").replace("  release", `${CHECK}$&`),
  "win/steps.txt": steps({ 5: "sign the binaries", 20: "upload the symbols" }),
};
const DIFF = repo.diff(BEFORE, AFTER);

describe.each(Object.entries(DAMAGE))("%s", (_, damage) => {
  const page = damage(DIFF);

  test.each([
    ["as saved", page],
    ["with CRLF", page.replace(/\r?\n/g, "\r\n")],
    ["with a byte order mark", `\xef\xbb\xbf${page}`],
    ["with non-breaking spaces", page.replaceAll(" ", "\xc2\xa0")],
    ["with trailing space trimmed", page.replace(/[ \t]+$/gm, "")],
    ["with every row padded", page.replace(/\r?\n/g, "  \n")],
    ["without a last newline", page.slice(0, -1)],
    ["with a footer", `${page}\nPowered by a forge\n`],
  ])("gives the exact files %s", async (_, text) => {
    expect(await recover(text, BEFORE)).toMatchObject({ result: AFTER, leftovers: [], alreadyThere: 0 });
  });

  test("finds a change that the tree has", async () => {
    const recovery = await recover(page, { ...AFTER, "src/main.c": `// Moved down.\n${AFTER["src/main.c"]}` });
    expect(recovery).toMatchObject({ changes: [], placed: 0, leftovers: [] });
    expect(recovery.alreadyThere).toBeGreaterThan(2);
  });

  test("leaves over what has no place, and makes the rest", async () => {
    const recovery = await recover(page, { ...BEFORE, "win/steps.txt": steps({ 20: "gone" }) });
    expect(recovery.result).toEqual({ ...AFTER, "win/steps.txt": steps({ 5: "sign the binaries", 20: "gone" }) });
    expect(recovery.leftovers).toMatchObject([{ text: expect.stringContaining("upload the symbols") }]);
  });

  test("does not choose between two equally good places", async () => {
    const twice = { "src/main.c": `\n${MAIN}${MAIN}` };
    const change = repo.diff({ "src/main.c": MAIN }, { "src/main.c": MAIN.replace("report_", "log_") });
    expect(await recover(damage(change), twice)).toMatchObject({
      changes: [],
      reasons: ["it fits more than one place equally well"],
    });
  });
});

test("says what was proved, disproved and inferred", async () => {
  const paths = ["src/main.c", "win/steps.txt"];
  expect(await recover(DAMAGE.filePage(DIFF), BEFORE)).toMatchObject({ proved: paths, inferredIndentation: [] });
  expect(await recover(DIFF.replace("wait_for", "wait"), BEFORE)).toMatchObject({
    proved: [paths[1]],
    leftovers: expect.arrayContaining([
      expect.objectContaining({ path: paths[0], reason: expect.stringContaining("blob id") }),
    ]),
  });
  expect(await recover(DAMAGE.sideBySide(DIFF), BEFORE)).toMatchObject({ proved: [], inferredIndentation: paths });
});

test.each([
  [DAMAGE.commitDiff(DIFF), { subject: "Fix the thing", body: "- because\n- of reasons" }],
  [DAMAGE.review(DIFF), { subject: "Fix the thing", body: "- one reason" }],
  [`Fix it\n\n${DAMAGE.nameless(DIFF)}`, { subject: "Fix it" }],
  [
    `From: A <a@example.com>\nSubject: [PATCH] Fix\n\n---\n${DIFF}-- \n2.39\n`,
    { subject: "Fix", author: { name: "A" } },
  ],
])("takes the message from the page (%#)", async (page, description) => {
  expect(await recover(page, BEFORE)).toMatchObject({ description, result: AFTER, leftovers: [] });
});

describe("whole files", () => {
  const before: Files = {
    "lib/gone": "old\nlines\n",
    "lib/moved": numbered(20),
    "lib/run": "#!/bin/sh\n",
    "lib/link": ["120000", "run"],
    "lib/logo": "\0one",
    "lib/tail": "no newline",
    "lib/sub": ["160000", "1".repeat(40)],
  };
  const after: Files = {
    "lib/new ä": "fresh\r\n",
    "lib/empty": "",
    "lib/deep/moved": numbered(20, { 3: "three" }),
    "lib/run": ["100755", "#!/bin/sh\n"],
    "lib/link": ["120000", "logo"],
    "lib/logo": "\0two",
    "lib/tail": "newline\n",
    "lib/sub": ["160000", "2".repeat(40)],
  };

  test("are created, deleted, renamed and given modes, once", async () => {
    const page = repo.diff(before, after).replace(/^diff/gm, "\ndiff");
    const recovery = await recover(page, before);
    expect(recovery.reasons).toEqual([]);
    expect(recovery.result).toEqual(after);
    expect(recovery.changes).toContainEqual(expect.objectContaining({ path: "lib/deep/moved", oldPath: "lib/moved" }));
    expect(await recover(page, after)).toMatchObject({ changes: [], placed: 0, leftovers: [] });
  });

  test.each(["sideBySide", "review"] as const)("are created and deleted by a %s page", async (kind) => {
    const [old, fresh] = [{ "lib/gone.c": "old\nlines\n" }, { "lib/new.c": "one\n\ntwo\n" }];
    expect((await recover(DAMAGE[kind](repo.diff(old, fresh)), old)).result).toEqual(fresh);
  });

  test("keep lines that the page does not remove", async () => {
    const grown = { "lib/gone": "old\nlines\nand more\n" };
    const recovery = await recover(repo.diff({ "lib/gone": "old\nlines\n" }, {}), grown);
    expect(recovery).toMatchObject({ changes: [], leftovers: [{ path: "lib/gone" }] });
  });

  test.each(["../out", ".git/config", "lib/link/inside", "lib"])("are not created at %s", async (path) => {
    const recovery = await recover(`--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`, before);
    expect(recovery).toMatchObject({ changes: [], leftovers: [{ path }] });
  });
});

describe("a damaged diff", () => {
  const last = {
    ...AFTER,
    "other.c": "int related;\n",
    "src/main.c": AFTER["src/main.c"].replace("wait_for", "await"),
  };

  test.each([
    ["with a comment in a hunk", DIFF.replace("   }\n", "   }\n\nAnn: is this right?\n\n")],
    ["made inside a folder", DIFF, "top/"],
    ["with white space collapsed", DIFF.replace(/[ \r]+/g, " ").replace(/^ | $/gm, "")],
    ["with every row doubled", DIFF.replace(/\r?\n/g, "\n\n")],
    ["without hunk headers", DIFF.replace(/^@@[^\n]*\n/gm, "")],
    ["without file headers", DIFF.replace(/^(diff|index|---|\+\+\+) .*\n/gm, "")],
  ])("is recovered %s", async (_, page, folder = "") => {
    const under = (files: Files) =>
      Object.fromEntries(Object.entries(files).map(([path, data]) => [folder + path, data]));
    expect(await recover(page, under(BEFORE))).toMatchObject({ result: under(AFTER), leftovers: [] });
  });

  test("may hold several commits", async () => {
    expect((await recover(`${DIFF}\nSecond\n\n${repo.diff(AFTER, last)}`, BEFORE)).result).toEqual(last);
  });

  test.each([
    ["wrapped", DIFF.replace(" || locked", "\n|| locked")],
    ["lost", DIFF.replace(/.*wait_for.*\n/, "")],
  ])("is refused where an added line was %s", async (_, page) => {
    const recovery = await recover(page, BEFORE);
    expect(recovery.reasons).toEqual([expect.stringContaining("number of lines")]);
    expect(recovery.result["src/main.c"]).not.toContain("busy");
  });

  test("gets back tabs that became spaces", async () => {
    const tabbed = (text: string) => ({ "main.c": text.replaceAll("  ", "\t") });
    const [before, after] = [tabbed(MAIN), tabbed(AFTER["src/main.c"])];
    expect((await recover(repo.diff(before, after).replaceAll("\t", "    "), before)).result).toEqual(after);
  });

  test("keeps a non-breaking space that is meant", async () => {
    const after = { ...BEFORE, "other.c": fromText("// 10\u00a0km à pied\n") };
    expect((await recover(repo.diff(BEFORE, after), BEFORE)).result).toEqual(after);
  });
});

test("a comment on a review is not taken for an added line", async () => {
  const page = DAMAGE.review(DIFF).replace("   register_device", "\n[ann]\n\n+1\n\n$&");
  expect(await recover(page, BEFORE)).toMatchObject({ result: AFTER });
});

test("context that starts with a plus is not taken for an added line", async () => {
  const sum = (first: string) => ({ "sum.c": `int total_of_everything =\n  ${first}\n  + second_term;\n${MAIN}` });
  const recovery = await recover(
    DAMAGE.nameless(repo.diff(sum("old_first_term"), sum("new_term"))),
    sum("old_first_term"),
  );
  expect(recovery).toMatchObject({ result: sum("new_term"), leftovers: [] });
});

test("a side-by-side page that hides a file's lines says so", async () => {
  const recovery = await recover(`${DAMAGE.sideBySide(DIFF)}\nMother.c+900-0\n\nThis diff is too large.\n`, BEFORE);
  expect(recovery).toMatchObject({ result: AFTER, leftovers: [{ path: "other.c" }] });
});

test("a new file on a page without names is not appended to the file above it", async () => {
  const change = { ...BEFORE, "src/main.c": MAIN.replace("flush_", "drain_"), "src/new.c": "int brand_new;\n" };
  const recovery = await recover(DAMAGE.nameless(repo.diff(BEFORE, change)), BEFORE);
  expect(recovery.result["src/main.c"]).toBe(change["src/main.c"]);
  expect(recovery.leftovers).toHaveLength(1);
});

test.each([
  "",
  "Notes\n\n- one\n- two\n",
  "*** a\n--- b\n***************\n*** 1,2 ****\n! x\n--- 1,3 ----\n! y\n+ z\n",
  Buffer.from(DIFF, "utf16le").toString("latin1"),
])("refuses what holds no change (%#)", async (page) => {
  await expect(recover(page, BEFORE)).rejects.toMatchObject({ code: "not-a-patch", details: { file: "page.txt" } });
});

test("refuses a page past the limit", async () => {
  await expect(recover("x".repeat(LIMITS.pageBytes + 1), BEFORE)).rejects.toMatchObject({ code: "too-large" });
});

test("keeps an empty file in which a change finds no place", async () => {
  const files = { "pkg/__init__.py": "", "other.c": "int unrelated;\n" };
  const page =
    "pkg/__init__.py\n\n import first_module\n-import second_module\n+import third_module\n import last_module\n";
  expect(await recover(page, files)).toMatchObject({ changes: [], leftovers: [{ path: "pkg/__init__.py" }] });
});

test("with no file names, an insertion that is in doubt only as to a blank line is placed, and noted", async () => {
  const added = MAIN.replace("\nint open", "#include <unistd.h>\n$&");
  const page = `#include "library.h"\n+#include <unistd.h>\nint open_device(const char *name) {\nint descriptor = lookup(name);\n`;
  const recovery = await recover(page, BEFORE);
  expect(recovery.result).toEqual({ ...BEFORE, "src/main.c": added });
  expect(recovery.besideBlank).toEqual([{ path: "src/main.c", pageLine: 2 }]);
});
