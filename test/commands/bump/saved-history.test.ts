import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numbered } from "../../support/git.js";
import { World } from "../../support/world.js";

const files = (f = {}, g = {}) => ({ f: numbered(40, f), g: numbered(40, g) });

test("what the cache knows of history serves a later target, and neither other files nor a damaged record", async () => {
  const w = new World();
  w.queue([files(), files({ 5: "mine" })]);
  const blamed = async (to) => (await w.report(1, "drift", "--to", to)).patches[0].touchedBy.map((one) => one.subject);
  const first = w.upstream.commit(files({ 5: "first of two" }), "First");
  expect(await blamed(first)).toEqual(["First"]);
  w.upstream.commit(files({ 5: "first of two" }, { 5: "another file" }), "Other");
  const last = w.upstream.commit(files({ 5: "second of two" }, { 5: "another file" }), "Second");
  expect(await blamed(last)).toEqual(["First", "Second"]);

  w.write("patches/lib/1.patch", w.upstream.diff(files(), files({}, { 5: "mine" })));
  expect(await blamed(last)).toEqual(["Other"]);
  const records = fs.readdirSync(w.cache, { recursive: true }).filter((path) => path.includes("touches-"));
  expect(records).toHaveLength(1);
  fs.truncateSync(join(w.cache, records[0]), 20);
  expect(await blamed(last)).toEqual(["Other"]);
});
