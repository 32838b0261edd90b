import fc from "fast-check";
import { expect, test } from "vitest";
import type { Files } from "../support/git.js";
import { World } from "../support/world.js";

const name = fc.constantFrom("a", "b", "dev", "x y", 'q"t', "é", "t\tb", "-n", "b\\s", "n\nl", ".gitignore", "*");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const line = fc.constantFrom(
  "a\n",
  "b\n",
  "\n",
  "c\r\n",
  "-- \n",
  "+++ x\n",
  "@@ -1 +1 @@\n",
  "\xe9\xa0\n",
  "*\n",
  "end",
);
const lines = fc.array(line, { maxLength: 25, size: "max" }).map((parts) => parts.join(""));
const binary = fc
  .uint8Array({ maxLength: 300, size: "max" })
  .map((data) => `\0${Buffer.from(data).toString("latin1")}`);
const entry: fc.Arbitrary<Files[string]> = fc.oneof(
  { weight: 5, arbitrary: lines },
  binary,
  fc.tuple(fc.constant("100755"), lines),
  fc.tuple(fc.constant("120000"), fc.constantFrom("a", "../b", "no such")),
  fc.tuple(fc.constant("160000"), fc.constantFrom("1".repeat(40), "2".repeat(40))),
);

/** Later entries that lie below or above an earlier one are left out, since a path is a file or a folder. */
function treeOf(entries: [string, Files[string]][]): Files {
  const clash = (a: string, b: string) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
  const kept: typeof entries = [];
  for (const item of entries) if (!kept.some(([other]) => clash(item[0], other))) kept.push(item);
  return Object.fromEntries(kept);
}

/** Each file of the first tree is kept, deleted, extended, replaced, renamed or copied in the second. */
const trees = fc
  .array(fc.record({ path, entry, fate: fc.nat(5), other: path, replacement: entry, more: lines }), { minLength: 1 })
  .map((files) => {
    const after = files.flatMap(({ path, entry, fate, other, replacement, more }) => {
      const extended = typeof entry === "string" ? entry + more : entry;
      const paths = [[path], [], [path], [path], [other], [path, other]][fate];
      return paths.map((to): [string, Files[string]] => [to, [entry, entry, extended, replacement][fate] ?? extended]);
    });
    return [treeOf(files.map(({ path, entry }) => [path, entry])), treeOf(after)];
  });

const flags = fc.constantFrom([], ["-C", "-C"], ["-B"], ["-U1"], ["--no-renames"], ["--patience", "-U7"]);

test("any diff that git makes applies back to the same tree id, over whatever tree was there", async () => {
  const world = new World();
  const property = fc.asyncProperty(trees, flags, async ([before, after], flags) => {
    const patch = world.upstream.diff(before, after, ...flags);
    const wanted = world.upstream.git("rev-parse", `${world.upstream.commit(after)}^{tree}`).trim();
    world.declare(world.upstream.commit(before), patch ? { "1.patch": patch } : {});
    expect((await world.report(0, "apply")).treeId).toBe(wanted);
    expect(world.inTree("rev-parse", "HEAD^{tree}").trim()).toBe(wanted);
    const onDisk = Object.entries(after).filter(([, entry]) => typeof entry === "string" || entry[0] !== "160000");
    expect(world.files()).toEqual(Object.fromEntries(onDisk));
    expect(world.inTree("status", "--porcelain")).toBe("");
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 30), endOnFailure: true });
}, 600_000);
