import { join } from "node:path";
import { expect, test } from "vitest";
import { blobId } from "../../src/base/version.js";
import { text, World } from "../support/world.js";

/** Over 8 MiB and over 65,536 lines, past which a file is stored and indexed in another way. */
const rows = Array.from({ length: 70_000 }, (_, n) => `${`${n}\xa0`.padEnd(125, ".")}\n`);
const table = rows.join("");
const hunk = `@@ -0,0 +1,${rows.length} @@\n${rows.map((row) => `+${row}`).join("")}`;

async function withTable(head: string) {
  const world = new World();
  world.declare(world.upstream.commit(text(), "first"), { "1.patch": head + hunk });
  await world.ok("apply");
  return world;
}

test.each([
  ["a plain diff", "--- /dev/null\n+++ b/table\n"],
  ["a git diff", "diff --git a/table b/table\nnew file mode 100644\n--- /dev/null\n+++ b/table\n"],
])("an edit to a large file goes into %s, and can be undone", async (_, head) => {
  const world = await withTable(head);
  const edited = `first\n${table}last`;
  world.edit({ table: edited });
  await world.ok("refresh");
  expect(blobId((await world.rebuilt()).table as string)).toBe(blobId(edited));
  expect([world.inTree("rev-parse", "HEAD:table").trim(), world.inTree("status", "-s")]).toEqual([blobId(edited), ""]);
  await world.ok("undo");
  expect([world.read("patches/lib/1.patch"), world.read("vendor/lib/table")].map(blobId)).toEqual(
    [head + hunk, edited].map(blobId),
  );
  world.inTree("fsck");
});

test("a large object that a power cut damaged is written again", async () => {
  const world = await withTable("--- /dev/null\n+++ b/table\n");
  const id = blobId(table);
  const path = join("vendor/lib/.git/objects", id.slice(0, 2), id.slice(2));
  const stored = world.read(path);
  world.remove(path);
  world.write(path, stored.slice(0, -1000));
  world.edit({ table: "" });
  await world.ok("apply", "--force");
  expect(blobId(world.read("vendor/lib/table"))).toBe(id);
  world.inTree("fsck");
});
