import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { relative } from "node:path";
import { expect, test, vi } from "vitest";
import { interceptSteps } from "../safety/steps.mjs";
import { killedAt } from "../safety/support.js";
import { text } from "../support/world.js";
import { applied, ONE } from "../support/worlds.js";

test("commits are flushed before the journal is written, and the change before it is removed", async () => {
  const w = await applied();
  const events: string[] = [];
  const { open } = fs.promises;
  const spy = vi.spyOn(fs.promises, "open").mockImplementation((path, flags) => {
    events.push(`flush ${relative(w.root, String(path))}`);
    return open(path, flags);
  });
  const stop = interceptSteps(({ what }) => events.push(what.replace(`${w.root}/`, "")) < 0);
  w.edit(text({ ...ONE, 30: "better" }));
  await w.ok("refresh").finally(() => {
    stop();
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  const [begin, end] = [/^renameSync .patchq\/journal/, /^rmSync .patchq\/journal$/].map((step) =>
    events.findIndex((event) => step.test(event)),
  );
  const head = w.inTree("rev-parse", "HEAD").replace(/^../, "$&/").trim();
  expect(events.slice(0, begin)).toContain(`flush vendor/lib/.git/objects/${head}`);
  for (const path of ["patches/lib/2.patch", "patches/lib", "vendor/lib/.git/refs/heads/patchq", ".patchq/log/1"])
    expect(events.slice(begin, end)).toContain(`flush ${path}`);
});

test("files that lost their bytes before the journal was removed are written again", async () => {
  const w = await applied();
  await killedAt(w, "rmSync .*journal$", "drop", "2.patch");
  const manifest = w.read("manifests/lib.yaml");
  w.write("manifests/lib.yaml", "");
  // With its size and time, which are all that git looks at.
  const { size, atime, mtime } = fs.statSync(`${w.vendor}/f`);
  w.edit({ f: "\0".repeat(size) });
  fs.utimesSync(`${w.vendor}/f`, atime, mtime);
  expect(await w.ok("status")).toContain("[recovered]");
  expect([w.read("manifests/lib.yaml"), w.files()]).toEqual([manifest, text(ONE)]);
});
