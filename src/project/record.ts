import fs from "node:fs";
import type * as z from "zod/mini";
import type { Bytes } from "../base/bytes.js";
import { remembered } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { ifExists } from "../system/files.js";

const FORMAT = 1;

/**
 * The form of every state file: a line of JSON with the format's version and the sizes of the contents,
 * a line of JSON with the value, and then the contents. A string under the key `data` is a file's bytes,
 * and is kept once, raw, outside the JSON, where it would swell.
 */
export function encodeRecord(value: unknown): Bytes[] {
  const contents = new Map<Bytes, number>();
  const json = JSON.stringify(value, (key, item) =>
    key === "data" ? remembered(contents, item, () => contents.size) : item,
  );
  const head = JSON.stringify({ version: FORMAT, sizes: [...contents.keys()].map((data) => data.length) });
  return [`${head}\n${Buffer.from(json).toString("latin1")}\n`, ...contents.keys()];
}

export function readRecord<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  const buffer = ifExists(() => fs.readFileSync(path));
  return buffer && decodeRecord(buffer, schema, path);
}

export function decodeRecord<T>(buffer: Buffer, schema: z.ZodMiniType<T>, path: string): T {
  let version: unknown = FORMAT;
  try {
    const first = buffer.indexOf(10) + 1;
    const second = buffer.indexOf(10, first) + 1;
    const head = JSON.parse(buffer.toString("utf8", 0, first)) as { version: unknown; sizes: number[] };
    version = head.version;
    let at = second;
    const contents = head.sizes.map((size) => {
      at += size;
      return buffer.toString("latin1", at - size, at);
    });
    const value = JSON.parse(buffer.toString("utf8", first, second), (key, item) =>
      key === "data" ? contents[item] : item,
    );
    if (version === FORMAT && at === buffer.length) return schema.parse(value);
  } catch {
    // Reported below, as any other damage is.
  }
  if (typeof version === "number" && version > FORMAT)
    throw new PatchqError("state-invalid", "a newer patchq wrote this", { file: path, hint: "upgrade patchq" });
  throw new PatchqError("state-invalid", "this file is damaged", {
    file: path,
    hint: `manifests and patches do not depend on it, so delete it with: rm ${shellWord(path)}`,
  });
}
