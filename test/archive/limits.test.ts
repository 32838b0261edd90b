import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { type Header, pack } from "tar-stream";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { BIN } from "../support/world.js";

const MiB = 1 << 20;

/** Gives an archive to `init` in a process with a small heap, and returns the error. */
function refusal(archive: Buffer, heap = 64) {
  const cwd = scratch();
  writeFileSync(join(cwd, "lib.tar"), archive);
  const env = { ...process.env, PATCHQ_CACHE: scratch() };
  const argv = [`--max-old-space-size=${heap}`, BIN, "init", "lib", "lib.tar", "--json"];
  const { status, stdout, stderr } = spawnSync(process.execPath, argv, { cwd, env, encoding: "utf8" });
  expect(status, stderr).toBe(2);
  expect(stderr).not.toContain("Warning");
  const { code, message } = JSON.parse(stdout).error;
  expect(code).toBe("too-large");
  return message;
}

function tarOf(headers: (Partial<Header> & { name: string })[]) {
  const tar = pack();
  for (const header of headers) tar.entry(header, "");
  tar.finalize();
  return buffer(tar as AsyncIterable<Buffer>);
}

function little(...fields: [bytes: number, value: number][]) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const field = Buffer.alloc(8);
      field.writeBigUInt64LE(BigInt(value));
      return field.subarray(0, bytes);
    }),
  );
}

/** A zip64 file that lists one member of `size` bytes, and claims to list `entries`. */
function zipOf(size: number, entries: number) {
  const local = Buffer.concat([Buffer.from("PK\x03\x04"), Buffer.alloc(26)]);
  const listing = Buffer.concat([
    Buffer.from("PK\x01\x02"),
    little([6, 0], [2, 8], [8, 0], [4, 0], [4, size], [2, 1], [8, 0], [8, 0]),
    Buffer.from("f"),
  ]);
  return Buffer.concat([
    local,
    listing,
    Buffer.from("PK\x06\x06"),
    little([8, 44], [4, 0], [8, 0], [8, entries], [8, entries], [8, listing.length], [8, local.length]),
    Buffer.from("PK\x06\x07"),
    little([4, 0], [8, local.length + listing.length], [4, 1]),
    Buffer.from("PK\x05\x06"),
    little([4, 0], [4, 2 ** 32 - 1], [4, 2 ** 32 - 1], [4, 2 ** 32 - 1], [2, 0]),
  ]);
}

const PACKERS = ["gzip -1", "xz -1", "xz -1 --check=sha256", "bzip2 -9", "zstd -1"].map((line) => line.split(" "));

test.each(PACKERS.filter(([tool]) => !lacks(tool)))("a bomb packed with %s %s", async (tool, ...flags) => {
  const start = await tarOf([{ name: "zeros", pax: { size: String(2048 * MiB) } }]);
  const input = Buffer.concat([start, Buffer.alloc(20 * MiB)]);
  expect(refusal(execFileSync(tool, ["-c", ...flags], { input }))).toContain("times its own size");
});

test("a zip file with a huge member, or with too many", () => {
  expect(refusal(zipOf(2048 * MiB, 1))).toContain("times its own size");
  expect(refusal(zipOf(0, LIMITS.archiveEntries + 1))).toContain("entries");
});

test("a few deep paths that stand for a great many folders", async () => {
  const deep = Array.from({ length: 1000 }, (_, n) => ({ name: `${n}/${"a/".repeat(2000)}f` }));
  // All of them would take 2 GB. Some versions of Node copy each name, and so need room for the limit itself.
  expect(refusal(gzipSync(await tarOf(deep)), 384)).toContain("of names");
});
