import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { PackWriter, packIndex } from "../../src/git/pack.js";
import { writeBareRepository } from "../../src/git/repository.js";
import { scratch } from "../support/git.js";

const noise = (length: number) => createHash("shake256", { outputLength: length }).digest();

test.each([0, 64 << 20])(
  "git makes the same index of a pack, which has each blob once, beside %i bytes",
  async (earlier) => {
    const gitDir = scratch();
    writeBareRepository(gitDir);
    const git = (args: string[], input?: Buffer) =>
      execFileSync("git", [`--git-dir=${gitDir}`, ...args], { input, maxBuffer: 1 << 25 });
    const large = Buffer.alloc(9 << 20, "large\n");
    const blobs = [
      ...[0, 15, 16, 2047, 2048, 65_535, 65_536].map((size) => Buffer.alloc(size, 255)),
      large,
      noise(70_000),
      large,
      Buffer.from("last"),
    ];
    const folder = join(gitDir, "objects/pack");
    fs.writeFileSync(join(folder, "z"), "");
    fs.truncateSync(join(folder, "z"), earlier);
    for (const _time of [1, 2]) {
      const pack = await PackWriter.open(gitDir);
      const ids = [];
      for (const blob of blobs)
        ids.push(await pack.addStream(blob.length, Readable.from([blob.subarray(0, 9), blob.subarray(9)])));
      await pack.finish();
      await pack.close();
      for (const [index, id] of ids.entries()) expect(git(["cat-file", "blob", id]).equals(blobs[index])).toBe(true);
    }
    const [index, pack, ...others] = fs.readdirSync(folder).map((name) => join(folder, name));
    expect(others).toEqual([join(folder, "z")]);
    // Only a repository that is large already is worth the time that compressing takes.
    expect(fs.statSync(pack).size < large.length).toBe(earlier > 0);
    git(["index-pack", "--strict", "-o", join(gitDir, "own.idx"), pack]);
    expect(fs.readFileSync(index)).toEqual(fs.readFileSync(join(gitDir, "own.idx")));
  },
);

test("git reads offsets past 2 and 4 GiB from an index", () => {
  const offsets = [12, 2 ** 31 - 1, 2 ** 33 + 5, 2 ** 31];
  const entries = new Map(offsets.map((offset, n) => [String(n).repeat(40), { offset, crc: -1 }]));
  const input = packIndex(entries, Buffer.alloc(20));
  const shown = execFileSync("git", ["show-index", "--object-format=sha1"], { input, cwd: scratch() });
  expect(String(shown).match(/^\d+/gm)?.map(Number)).toEqual(offsets);
});
