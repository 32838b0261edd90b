import { expect, it } from "vitest";
import { parsePatch } from "../../src/patch/parse.js";
import { cvesOf, hasTag, isBackport } from "../../src/patch/tags.js";
import { mail, text, World } from "../support/world.js";
import { ONE, TWO } from "../support/worlds.js";

const DIFF = "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+CVE: CVE-2000-9999\n";
const parsed = (source: string) => parsePatch(source, { file: "p" });

it.each([
  [mail("Fix", "CVE: CVE-2024-0001 cve-2024-0002,\n  CVE-2024-0003\nCVE: CVE-2024-0001", DIFF), [1, 2, 3]],
  [mail("Fix CVE-2024-0001", "This does not fix CVE-2024-0002.\nCVE:\nSee CVE-2024-0003", DIFF), []],
  [`# Fix\n# CVE: CVE-2024-0001\n# not CVE-2024-0002\n${DIFF}`, [1]],
  [`commit 1234567\nAuthor: A <a@b>\n\n    Fix\n\n    CVE: CVE-2024-0001\n    not CVE-2024-0002\n\n${DIFF}`, [1]],
  [`CVE: CVE-2024-0001\r\n\r\n${DIFF}`, [1]],
  [mail("One", "CVE: CVE-2024-0001", DIFF) + mail("Two", "CVE: CVE-2024-0002", DIFF), [1, 2]],
])("only a CVE header says what a patch fixes: %#", (source, numbers) => {
  expect(cvesOf(parsed(source))).toEqual(numbers.map((number) => `CVE-2024-000${number}`));
});

it.each([
  ["Upstream-Status: Backport [abc]", true],
  ["Origin: upstream, https://example.com/1", true],
  ["(cherry picked from commit abcdef1)", true],
  ["(cherry picked from commit abcdef1)\nUpstream-Status: Pending", false],
  ["Origin: vendor", false],
])("%s is a backport: %s", (body, expected) => {
  expect(isBackport(parsed(mail("Fix", body, DIFF)))).toBe(expected);
});

it("a header needs a value, and an author may be written in any way", () => {
  const has = (source: string, name: string) => hasTag(parsed(source), name);
  expect(has(mail("Fix", "upstream-status: Pending", DIFF), "Upstream-Status")).toBe(true);
  expect(has(mail("Fix", "Upstream-Status:\nOther: x", DIFF), "Upstream-Status")).toBe(false);
  expect([has(mail("Fix", "", DIFF), "Author"), has(DIFF, "Author"), has(DIFF, "CVE")]).toEqual([true, false, false]);
});

function project(extra = "") {
  const w = new World();
  const first = mail(
    "Fix",
    "Upstream-Status: Backport [a long link]\nCVE: CVE-2024-0001",
    w.upstream.diff(text(), text(ONE)),
  );
  w.declare(w.upstream.commit(text()), { "1.patch": first, "2.patch": w.upstream.diff(text(ONE), text(TWO)) }, extra);
  w.replace("manifests/lib.yaml", "- 2.patch", "- { file: 2.patch, when: win }");
  return w;
}

it("list, show and which cover every variant, and list has the headers", async () => {
  const w = project();
  const [first, second] = (await w.json(0, "list")).trees[0].patches;
  expect(first).toMatchObject({ author: "Test", date: "2023-11-14T22:13:20Z", cves: ["CVE-2024-0001"] });
  expect(first.ageDays).toBeCloseTo((Date.now() / 1000 - 1_700_000_000) / 86_400, -1);
  expect([second.when, second.ageDays]).toEqual([["win"], undefined]);
  expect(await w.ok("list")).toMatch(/Backport +CVE-2024-0001 +Test +\d+ years +Fix\n.*when: win\n/);
  expect((await w.json(0, "show", "2")).number).toBe(2);
  expect((await w.json(0, "which", "f")).trees[0].patches).toHaveLength(2);
});

it("check demands the required headers of every patch", async () => {
  const w = project("require: [Upstream-Status, Author]\n");
  expect((await w.report(1, "check")).problems).toMatchObject([
    { code: "missing-header", file: "patches/lib/2.patch" },
  ]);
  w.write("patches/lib/2.patch", mail("Two", "Upstream-Status: Pending", w.read("patches/lib/2.patch")));
  await w.ok("check");
  w.replace("manifests/lib.yaml", "Author", '"A.*"');
  expect((await w.report(2, "check")).error?.code).toBe("manifest-invalid");
});
