import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/git.js";
import { World } from "../support/world.js";
import { pathWithPatchq } from "./on-path.js";

const root = join(import.meta.dirname, "../..");

/** What a clone of the project has after `npm run demo`. */
function example(folder = scratch()) {
  for (const path of ["manifests/demo.yaml", "patches/demo"])
    fs.cpSync(join(root, path), join(folder, path), { recursive: true });
  execFileSync(process.execPath, ["--import", "tsx", "src/tooling/demo.ts", folder], { cwd: root });
  return folder;
}

test("the example's releases each show what they are meant to", async () => {
  const w = new World();
  example(w.root);
  await w.ok("check");
  const { releases = [] } = await w.report(1, "drift", "--releases");
  expect(
    releases.map(
      ({ ref, patches }) => `${ref} ${patches.map((patch) => patch.status + "+".repeat(patch.newSites)).join(" ")}`,
    ),
  ).toEqual([
    "v1.1.0 clean clean clean clean",
    "v1.2.0 upstreamed clean clean clean",
    "v1.3.0 upstreamed clean+ clean clean",
    "v1.4.0 upstreamed clean+ proposed clean",
    "v2.0.0 upstreamed clean+ proposed conflict",
  ]);
});

test("the guide's commands run, with the exit codes that it gives", () => {
  const page = fs.readFileSync(join(root, "docs/guide.md"), "utf8");
  const commands = [...page.matchAll(/```sh\n(.*?)```/gs)].flatMap((block) => block[1].trim().split("\n"));
  const checked = commands.map(
    (line, n) => `${line}\n[ $? = ${/# exits (\d)/.exec(line)?.[1] ?? 0} ] || exit ${n + 1}`,
  );
  // The last block leaves the project for a recipe's.
  const last = commands.findLastIndex((line) => line.startsWith("cd "));
  checked.splice(last, 0, "patchq status; cat build/tally/src/*.c build/tally/include/* build/tally/Makefile");
  const { status, stdout, stderr } = spawnSync("bash", ["-c", checked.join("\n")], {
    cwd: example(),
    env: { ...process.env, PATH: pathWithPatchq(), TMPDIR: scratch() },
    encoding: "utf8",
  });
  expect(commands[(status ?? 1) - 1], stdout + stderr).toBeUndefined();
  const end = stdout.slice(stdout.lastIndexOf("in vendor/tally"));
  const lines = ['host_warn("cannot write', "const size_t size = fread(block, 1, 2048", '"%s\\t%ld', '"counter: '];
  for (const line of [...lines, "install: tally", "+revision = v1.3.0"]) expect(end).toContain(line);
}, 300_000);
