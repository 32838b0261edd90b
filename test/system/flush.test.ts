import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeAndFlush } from "../../src/system/flush.js";
import { scratch } from "../support/git.js";

/** Flushes many files with a `sync` that notes when it starts, and then runs `rest`. Gives all that happened. */
async function events(rest: string, isIdle = false) {
  const folder = scratch();
  const log = join(folder, "log");
  fs.writeFileSync(join(folder, "sync"), `#!/bin/sh\necho sync >> ${log}\n${rest}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  const { open } = fs.promises;
  const spy = vi.spyOn(fs.promises, "open").mockImplementation((path, flags) => {
    fs.appendFileSync(log, "fsync\n");
    return open(path, flags);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.unstubAllEnvs();
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  const write = async (onIdle: () => void) => {
    if (isIdle) return onIdle();
    await vi.waitUntil(() => fs.existsSync(`${folder}/sync.ran`), { timeout: 60_000, interval: 5 });
    fs.appendFileSync(log, "written\n");
  };
  await writeAndFlush(write, { count: 1000, paths: () => [log], places: () => [folder] });
  return fs.readFileSync(log, "utf8").trim().replaceAll("\n", " ");
}

test.runIf(process.platform === "linux")("many files are flushed while they are written, and after that", async () => {
  expect(await events('touch "$0.ran"')).toMatch(/^(sync )+written( sync)+$/);
});

test.runIf(process.platform === "linux")(
  "after an early flush has failed, each file is flushed by itself",
  async () => {
    expect(await events('[ -e "$0.ran" ] || { touch "$0.ran"; exit 1; }')).toBe("sync written sync fsync");
  },
);

test.runIf(process.platform === "linux")("a flush that began while the disk was idle is not the last one", async () => {
  expect(await events("", true)).toBe("sync sync");
});
