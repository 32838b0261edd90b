import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { text, World } from "../support/world.js";
import { start } from "./support.js";

const MOST_MEMORY_KIB = 250 * 1024;
const REPORT_MEMORY =
  "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

const grow = (path: string, size: number) => (world: World) => fs.truncateSync(join(world.root, path), size + 1);

const INPUTS: [name: string, prepare: (world: World) => void, words: string][] = [
  ["a patch", grow("patches/lib/1.patch", LIMITS.patchBytes), "1.patch"],
  ["a manifest", grow("manifests/lib.yaml", LIMITS.manifestBytes), "lib.yaml"],
  ["a YAML list", (world) => world.write("manifests/lib.yaml", `patches: [${"a,".repeat(2e6)}]`), "tokens"],
  ["YAML nesting", (world) => world.write("manifests/lib.yaml", `patches: ${"[".repeat(2e6)}`), "tokens"],
  [
    "YAML aliases",
    (world) => {
      const level = (n: number) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`;
      world.write("manifests/lib.yaml", `patches: &a0 x\n${Array.from({ length: 12 }, (_, n) => level(n)).join("")}`);
    },
    "aliases",
  ],
  [
    "binary data",
    (world) => {
      const patch = world.upstream.diff({}, { blob: "\0".repeat(100) });
      world.write("patches/lib/1.patch", patch.replace("literal 100", `literal ${LIMITS.inflatedBytes + 1}`));
    },
    "inflates",
  ],
  [
    "an archive",
    (world) => {
      world.write("big.tar", "");
      grow("big.tar", LIMITS.archiveBytes)(world);
      world.write("manifests/lib.yaml", `upstream:\n  archive: big.tar\n  sha256: ${"a".repeat(64)}\npatches: []\n`);
    },
    "big.tar",
  ],
];

test.each(INPUTS)("%s past the limit is refused in little memory", async (_, prepare, words) => {
  const world = new World();
  world.queue([text(), text({ 5: "five" })]);
  prepare(world);
  const { code, said } = await start(world, ["apply"], {}, ["--max-old-space-size=64", "--import", REPORT_MEMORY])
    .ended;
  expect(said).toContain("[too-large]");
  expect(said).toContain(words);
  expect(code).toBe(2);
  expect(Number(/peak (\d+)/.exec(said)?.[1])).toBeLessThan(MOST_MEMORY_KIB);
});
