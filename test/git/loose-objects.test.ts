import fs from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { blobId } from "../../src/base/version.js";
import { writeBlob, writeLargeBlob } from "../../src/git/loose.js";
import { git, scratch } from "../support/git.js";

const data = "a line\xa0\n".repeat(300_000);
const id = blobId(data);

// As on Windows, where a rename cannot replace a read-only file.
beforeEach(() => {
  const rename = fs.renameSync;
  vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
    const mode = fs.statSync(to, { throwIfNoEntry: false })?.mode ?? 0o200;
    if (!(mode & 0o200)) throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
    rename(from, to);
  });
});
afterEach(() => vi.restoreAllMocks());

describe.each([
  ["at once", async (gitDir: string) => writeBlob(gitDir, data)],
  ["in slices", (gitDir: string) => writeLargeBlob(gitDir, { mode: "100644", data })],
])("an object that is written %s", (_, write) => {
  async function written() {
    const gitDir = scratch();
    git(gitDir, ["init", "-q", "--bare", "--object-format=sha1"]);
    await write(gitDir);
    return { gitDir, path: join(gitDir, "objects", id.slice(0, 2), id.slice(2)) };
  }

  test("keeps a sound copy, and renews its time for git gc", async () => {
    const { gitDir, path } = await written();
    fs.utimesSync(path, 1, 1);
    const { ino } = fs.statSync(path);
    await write(gitDir);
    expect(fs.statSync(path).ino).toBe(ino);
    expect(fs.statSync(path).mtimeMs).toBeGreaterThan(1000);
  });

  test.each<[string, (stored: Buffer) => Buffer]>([
    ["is empty", (stored) => stored.subarray(0, 0)],
    ["is cut short", (stored) => stored.subarray(0, -1000)],
    ["lacks its checksum", (stored) => stored.subarray(0, -2)],
    ["has a block of zeros", (stored) => Buffer.from(stored).fill(0, 4096, 8192)],
  ])("replaces a copy that %s", async (_, damage) => {
    const { gitDir, path } = await written();
    const stored = fs.readFileSync(path);
    fs.rmSync(path);
    fs.writeFileSync(path, damage(stored), { mode: 0o444 });
    await write(gitDir);
    expect(fs.readFileSync(path).equals(stored)).toBe(true);
    git(gitDir, ["fsck"]);
  });
});
