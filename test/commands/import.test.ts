import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { numbered } from "../support/git.js";
import { mail, text, World } from "../support/world.js";
import { addingDiff, plainDiff, serve } from "./init/support.js";

function world(extra = "") {
  const w = new World();
  const rest = { "src/g": numbered(9) };
  w.queue(
    [
      { ...text(), ...rest },
      { ...text({ 5: "first" }), ...rest },
    ],
    extra,
  );
  return w;
}

const change = (line: number, to = `at ${line}`) => plainDiff("a/f", "b/f", line, to);
const NO_PLACE = "--- a/src/g\n+++ b/src/g\n@@ -1,3 +1,3 @@\n nothing\n-like this\n+is there\n at all\n";

test.each(["checkout", "files"])(
  "in %s mode, a file, folder, mbox, URL and standard input join the queue",
  async (mode) => {
    const w = world(`mode: ${mode}\n`);
    await w.ok("apply");
    const { url } = await serve({
      "/fix-it.patch?token=x": change(26),
      "/pull/12.patch": mail("From a forge", "", change(30)),
    });
    w.write("in/one.diff", change(10));
    w.write("in/quilt/series", "z -p0\n");
    w.write("in/quilt/z", plainDiff("f", "f", 14, "at 14"));
    w.write(
      "in/mbox",
      mail("Cover", "--- a line of prose", "") + mail("Mail one", "", change(18)) + mail("Mail two", "", change(22)),
    );
    for (const source of ["in/one.diff", "in/quilt", "in/mbox", `${url}/fix-it.patch?token=x`, `${url}/pull/12.patch`])
      await w.ok("import", source);
    w.stdin = mail("Piped", "", change(34));
    await w.ok("import", "lib", "-", "--after", "1.patch");
    expect((await w.patchNames()).map((name: string) => name.replace(/^\d+-/, ""))).toEqual([
      "1.patch",
      "Piped.patch",
      "one.diff",
      "z",
      "Mail-one.patch",
      "Mail-two.patch",
      "fix-it.patch",
      "From-a-forge.patch",
    ]);
    const lines = Object.fromEntries([10, 14, 18, 22, 26, 30, 34].map((line) => [line, `at ${line}`]));
    expect(w.read("vendor/lib/f")).toBe(numbered(40, { 5: "first", ...lines }));
    expect(w.read("patches/lib/one.diff")).toBe(change(10));
    await w.ok("check");
  },
);

test("importing the queue's own folder lists what is new there, under its own name", async () => {
  const w = world();
  w.write("patches/lib/more/2.patch", change(20));
  await w.exits(1, "check");
  await w.ok("import", "patches/lib");
  expect(await w.patchNames()).toEqual(["1.patch", "more/2.patch"]);
  await w.ok("check");
});

test("a change that the tree has is reported, and nothing is written", async () => {
  const w = world();
  const before = w.sources();
  w.stdin = change(5, "first");
  expect(await w.report(0, "import", "-")).toMatchObject({
    outcome: "unchanged",
    patches: (await w.patchNames()).map((file: string) => ({ file })),
    warnings: [{ code: "already-there" }],
  });
  expect(w.sources()).toEqual(before);
});

test("a new file without prefixes goes into the folder that it names, once a person has taken that guess", async () => {
  const w = world();
  const before = w.sources();
  w.stdin = addingDiff("src/new.c");
  expect(await w.exits(1, "import", "-")).toContain("which gives src/new.c");
  expect(w.sources()).toEqual(before);
  await w.ok("import", "-", "--accept-proposals");
  expect((await w.rebuilt())["src/new.c"]).toBe("new\n");
});

test("--after rebases the later patches onto the new one, and pauses on a conflict", async () => {
  const w = world();
  w.stdin = change(20);
  await w.ok("import", "-");
  w.stdin = change(20, "earlier");
  await w.exits(3, "import", "-", "--after", "1.patch");
  await w.ok("resolve", "--take", "patch", "--continue");
  expect(await w.patchNames()).toHaveLength(3);
  expect((await w.rebuilt()).f).toBe(numbered(40, { 5: "first", 20: "at 20" }));
});

test("what has no place stops the import, or with --partial is saved, even if it is a whole mail", async () => {
  const w = world();
  const before = w.sources();
  w.write("mbox", mail("Half", "", change(20) + NO_PLACE) + mail("Lost", "", NO_PLACE));
  const { problems, next } = await w.report(1, "import", "mbox");
  expect([problems.length, next, w.sources()]).toEqual([2, expect.stringContaining("--partial"), before]);
  await w.ok("import", "mbox", "--partial");
  const leftovers = Object.entries(w.sources()).filter(([path]) => path.endsWith(".leftovers"));
  expect(leftovers.map(([, content]) => content.includes("+is there"))).toEqual([true, true]);
  expect((await w.rebuilt()).f).toBe(numbered(40, { 5: "first", 20: "at 20" }));
  await w.ok("check");
  await w.ok("undo");
  expect(w.sources()).toEqual(before);
});

test.each([
  ["a file that is excluded", addingDiff("b/test/t.c"), "test/t.c is left out"],
  ["a path that escapes", addingDiff("b/../../x"), "unsafe-path"],
  ["a compressed patch that is cut short", gzipSync(change(20)).toString("latin1").slice(0, -20), "compressed"],
  ["UTF-16", Buffer.from(`\ufeff${change(20)}`, "utf16le").toString("latin1"), "UTF-16"],
  ["mails with no diff", mail("One", "", "") + mail("Two", "", ""), "none of these mails"],
  ["prose", "Subject: Hello\n\nNo change here.\n", "not-a-patch"],
  ["nothing", "", "not-a-patch"],
])("%s is refused", async (_, content, cause) => {
  const w = world("  exclude: test\n");
  const before = w.sources();
  w.stdin = content;
  expect(await w.exits(2, "import", "-")).toContain(cause);
  expect(w.sources()).toEqual(before);
});

test("a saved page in a queue is sent to import, which recovers it", async () => {
  const w = world();
  w.write("patches/lib/1.patch", `A title\n\n${change(20).replaceAll("\n", "\n\n")}`);
  expect(await w.exits(2, "apply")).toContain("patchq import lib patches/lib/1.patch");
  w.replace("manifests/lib.yaml", "  - 1.patch\n", "");
  await w.ok("import", "lib", "patches/lib/1.patch");
  expect((await w.rebuilt()).f).toBe(numbered(40, { 20: "at 20" }));
});
