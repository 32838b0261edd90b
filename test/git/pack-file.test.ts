import { createHash } from "node:crypto";
import fs from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { nextTurn } from "../../src/base/turn.js";
import { BATCH_BYTES, PackFile } from "../../src/git/pack-file.js";
import { scratch } from "../support/git.js";

afterEach(() => vi.restoreAllMocks());

const HEADER = Buffer.from("head");
const add = (file: PackFile, data: Buffer) => file.add(data.length, (into, at) => at + data.copy(into, at));

async function spyOnWrites() {
  const handle = await open(import.meta.filename);
  await handle.close();
  const { write } = Object.getPrototypeOf(handle);
  return { write, spy: vi.spyOn(Object.getPrototypeOf(handle), "write") };
}

test("the file has what was added and not cut, whichever thread wrote it, and however little a write took", async () => {
  const { write, spy } = await spyOnWrites();
  spy.mockImplementation(function (this: FileHandle, bytes, from, length, at) {
    return write.call(this, bytes, from, Math.min(length as number, BATCH_BYTES / 2), at);
  });
  const step = fc.record({
    size: fc.constantFrom(0, 7, 400_000, BATCH_BYTES, BATCH_BYTES + 1),
    next: fc.constantFrom("add", "wait", "cut"),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 7 }), async (steps) => {
    const path = join(scratch(), "pack");
    const [file, kept] = [await PackFile.open(path, HEADER.length), [HEADER]];
    for (const [n, { size, next }] of steps.entries()) {
      const [start, data] = [file.size, Buffer.alloc(size, `step ${n}`)];
      expect(add(file, data).equals(data)).toBe(true);
      if (next === "cut") await file.cut(start);
      else kept.push(data);
      if (next === "wait") await nextTurn();
    }
    const checksum = await file.seal(HEADER);
    await file.close();
    expect(checksum).toEqual(createHash("sha1").update(Buffer.concat(kept)).digest());
    expect(fs.readFileSync(path).equals(Buffer.concat([...kept, checksum]))).toBe(true);
    fs.rmSync(path);
  });
  await fc.assert(property, { numRuns: 20 });
  expect(spy).toHaveBeenCalled();
});

test("a write that failed on the other thread fails the pack, though later ones succeed", async () => {
  (await spyOnWrites()).spy.mockRejectedValueOnce(new Error("no space"));
  const file = await PackFile.open(join(scratch(), "pack"), HEADER.length);
  for (let n = 0; n < 4; n++, await nextTurn()) add(file, Buffer.alloc(BATCH_BYTES));
  await expect(file.seal(HEADER)).rejects.toThrow("no space");
  await file.close();
});
