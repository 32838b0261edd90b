import fs from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Linux keeps /dev/shm in memory. In a container it is often small, or runs no programs, which hooks are. */
function isUsable(folder: string): boolean {
  if (process.platform !== "linux") return false;
  const mounts = fs.readFileSync("/proc/mounts", "utf8").split("\n");
  const mount = mounts.findLast((line) => line.includes(` ${folder} `)) ?? "";
  if (!mount.includes(" tmpfs rw") || mount.includes("noexec")) return false;
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize > 2 ** 32;
}

if (isUsable("/dev/shm")) process.env.TMPDIR ??= "/dev/shm";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    setupFiles: ["test/support/setup.ts"],
    // One more than there are cores, to use the time in which a file waits for a server.
    maxWorkers: availableParallelism() + 1,
    // Loading and compiling src/ again would cost each file seconds. test/support/setup.ts undoes what a file changes.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
