import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { decompress } from "../../src/archive/decompress.js";
import { packedBuffer } from "../../src/archive/packed.js";
import { scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";

const MiB = 1 << 20;
const noise = (length: number, seed = "") => createHash("shake256", { outputLength: length }).update(seed).digest();
const words = (length: number, seed = "") => Buffer.from(noise(length / 2, seed).toString("hex"));
const unpacked = (data: Buffer) => buffer(decompress(packedBuffer(data)));
const SMALL = words(3000);

function packed(command: string, input: Buffer) {
  const [tool, ...flags] = command.split(" ");
  return execFileSync(tool, ["-c", ...flags], { input, maxBuffer: 64 * MiB });
}

describe.each([
  ["gzip -1", -6],
  ["bzip2 -1", -3],
  ["xz -0 --check=crc32", -26],
  ["xz -0 --check=crc64 -T2 --block-size=1MiB", -26],
  ["xz -0 --check=sha256", -26],
  ["zstd -1", -2],
])("%s", (command, checksumAt) => {
  const it = test.skipIf(lacks(command.split(" ")[0]));

  it("gives back many blocks of text, noise and zeros", async () => {
    const input = Buffer.concat([words(MiB), noise(MiB), Buffer.alloc(3 * MiB), words(MiB)]);
    const data = packed(command, input);
    expect((await unpacked(data)).equals(input)).toBe(true);
    await expect(unpacked(data.subarray(0, -1))).rejects.toThrow();
    if (!/^bzip2|^xz.*crc/.test(command)) return;
    // The same with a program that fails at once, as BusyBox's does.
    const folder = scratch();
    writeFileSync(join(folder, command.split(" ")[0]), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    vi.stubEnv("PATH", folder);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await unpacked(data)).equals(input)).toBe(true);
  });

  it("reads streams joined end to end, empty ones too", async () => {
    const parts = [SMALL, Buffer.alloc(0), words(500, "last")];
    expect(await unpacked(Buffer.concat(parts.map((part) => packed(command, part))))).toEqual(Buffer.concat(parts));
  });

  it("verifies the checksum", async () => {
    const data = packed(command, SMALL);
    data[data.length + checksumAt] ^= 1;
    await expect(unpacked(data)).rejects.toThrow();
  });

  it("refuses a last stream that is cut short", async () => {
    const data = packed(command, SMALL);
    for (const kept of [2, 20, data.length - 1])
      await expect(unpacked(Buffer.concat([data, data.subarray(0, kept)]))).rejects.toThrow();
  });
});

test.each(
  [
    ["gzip", Buffer.alloc(600_000)],
    ["xz", Buffer.alloc(10_240)],
    ["bzip2", Buffer.alloc(10_001)],
    ["bzip2", noise(333)],
  ].filter(([tool]) => !lacks(tool as string)) as [string, Buffer][],
)("ignores what %s ignores after the last stream", async (tool, rest) => {
  const data = Buffer.concat([packed(tool, SMALL), rest]);
  expect(execFileSync(tool, ["-dq"], { input: data })).toEqual(SMALL);
  expect(await unpacked(data)).toEqual(SMALL);
});

test.skipIf(lacks("zstd"))("zstd copies from 100 MiB back", async () => {
  const parts = Array.from({ length: 60 }, (_, n) => words(3000, `${n}`));
  const again = parts.toReversed().flatMap((part, n) => [part, words(150, `new ${n}`)]);
  const input = Buffer.concat([...parts, Buffer.alloc(100 * MiB, "x"), ...again]);
  let at = 0;
  for await (const chunk of decompress(packedBuffer(packed("zstd -1 --long=27", input)))) {
    expect(input.subarray(at, at + chunk.length).equals(chunk)).toBe(true);
    at += chunk.length;
  }
  expect(at).toBe(input.length);
});

test.skipIf(lacks("zstd"))(
  "zstd skips the frames that are to be skipped, and refuses a window that zstd refuses",
  async () => {
    const skipped = Buffer.from("5f2a4d1802000000ffff", "hex");
    expect(await unpacked(Buffer.concat([skipped, packed("zstd", SMALL), skipped]))).toEqual(SMALL);
    await expect(unpacked(packed("zstd --long=28", SMALL))).rejects.toThrow("window");
  },
);
