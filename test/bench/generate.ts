import { execFileSync } from "node:child_process";
import fs from "node:fs";
import type { Bench } from "./harness.js";

/**
 * A repository of 300-line files and a queue that changes one file a patch. On the branch `next`,
 * upstream has changed a context line of every patch.
 */
export function generateUpstream(bench: Bench, name: string, files: number, count: number) {
  const [repo, patches] = [bench.path(`${name}.git`), bench.path(`${name}-patches`)];
  const pathOf = (file: number) => `d${file % 40}/e${Math.floor(file / 40) % 25}/f${file}.c`;
  const line = (file: number, number: number) => `int value_${file}_${number} = ${(file * 31 + number * 17) % 1000};\n`;
  const blob = (file: number, changed = -1) => {
    const data = Array.from({ length: 300 }, (_, index) =>
      index + 1 === changed ? "/* new */\n" : line(file, index + 1),
    ).join("");
    return Buffer.from(`M 100644 inline ${pathOf(file)}\ndata ${data.length}\n${data}\n`);
  };
  const commit = (branch: string, from = "") =>
    Buffer.from(`commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n${from}`);
  const patched = Array.from({ length: count }, (_, index) => Math.floor((index * files) / count));
  const stream = [
    commit("main"),
    ...Array.from({ length: files }, (_, file) => blob(file)),
    commit("next", "from refs/heads/main\n"),
    ...patched.map((file) => blob(file, 102)),
  ];
  bench.git(".", "init", "-q", "--bare", "-b", "main", repo);
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo, env: bench.env, input: Buffer.concat(stream) });

  fs.mkdirSync(patches);
  for (const [index, file] of patched.entries()) {
    const context = (from: number) => [from, from + 1, from + 2].map((number) => ` ${line(file, number)}`).join("");
    const hunk = `@@ -97,7 +97,7 @@\n${context(97)}-${line(file, 100)}+int patched_${file};\n${context(101)}`;
    fs.writeFileSync(
      `${patches}/${String(index).padStart(4, "0")}.patch`,
      `--- a/${pathOf(file)}\n+++ b/${pathOf(file)}\n${hunk}`,
    );
  }
  return { repo, patches };
}
