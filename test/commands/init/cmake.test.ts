import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numbered } from "../../support/git.js";
import { lacks } from "../../support/programs.js";
import { BIN, text, World } from "../../support/world.js";
import { plainDiff } from "./support.js";

const RECIPE = join(import.meta.dirname, "../../../docs/recipes/patchq.cmake");

test.skipIf(lacks("cmake") || lacks("make"))(
  "the CMake recipe makes the tree, follows the patches, and stops at a failed hunk",
  () => {
    const w = new World();
    const pin = w.queue([text(), text({ 5: "patch" })]);
    w.write(
      "CMakeLists.txt",
      `cmake_minimum_required(VERSION 3.19)
project(host NONE)
include("${RECIPE}")
patchq_vendor(lib)
file(WRITE "\${CMAKE_BINARY_DIR}/seen" "\${lib_SOURCE_DIR} \${lib_UPSTREAM} \${lib_PIN} \${lib_CACHE_KEY}")
`,
    );
    const cmake = (...args: string[]) => {
      const env = { ...process.env, PATCHQ_CACHE: w.cache };
      const { status, stdout, stderr } = spawnSync("cmake", args, { cwd: w.root, env, encoding: "utf8" });
      return status === 0 ? "ok" : stdout + stderr;
    };
    const expected = () =>
      `${w.vendor} file://${w.upstream.path} ${pin} ${w.inTree("rev-parse", "HEAD^{tree}").trim()}`;

    expect(cmake("-S", ".", "-B", "build", "-G", "Unix Makefiles", `-DPATCHQ_COMMAND=${process.execPath};${BIN}`)).toBe(
      "ok",
    );
    expect([w.files(), w.read("build/seen")]).toEqual([text({ 5: "patch" }), expected()]);

    w.write("patches/lib/1.patch", plainDiff("a/f", "b/f", 5, "better"));
    expect(cmake("--build", "build")).toBe("ok");
    expect([w.files(), w.read("build/seen")]).toEqual([text({ 5: "better" }), expected()]);

    w.edit({ f: numbered(40, { 5: "work in progress" }) });
    expect(cmake("build")).toBe("ok");
    expect(w.read("vendor/lib/f")).toContain("work in progress");

    w.replace("patches/lib/1.patch", "-line 5", "-no such line");
    expect(cmake("--build", "build")).toMatch(/no such line.*patchq apply lib --keep-edits failed: 1/s);
  },
);
