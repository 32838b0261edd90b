import { expect, test } from "vitest";
import { numbered } from "../support/git.js";
import { World } from "../support/world.js";

test("a patch has the edit, and nothing of what git's attributes do to the file", async () => {
  const w = new World();
  const old = { ident: "$Id$", expanded: "$Id: from CVS $", keyword: "$Date$", hidden: "plain" };
  const file = (first: string, five = "line 5") => numbered(9, { 1: first, 5: five });
  const all = (firsts: object, five?: string) =>
    Object.fromEntries(Object.entries(firsts).map(([name, first]) => [name, file(first, five)]));
  w.queue([all(old)], "mode: files\n");
  await w.ok("apply");
  w.write(".gitattributes", "ident ident\nexpanded ident\nkeyword filter=date\nhidden filter=cipher\n");
  w.host("config", "filter.date.clean", "sed 's/Date: today /Date/'");
  w.host("config", "filter.cipher.clean", "tr a-z n-za-m");
  w.commitHost();
  w.edit(all({ ...old, ident: "$Id: 1234 $", keyword: "$Date: today $" }, "five"));
  await w.ok("new", "1.patch");
  expect(w.read("patches/lib/1.patch").match(/^[-+][^-+].*/gm)).toEqual(Array(4).fill(["-line 5", "+five"]).flat());
  expect(await w.ok("diff")).not.toContain("$");
});
