import fs from "node:fs";
import * as z from "zod/mini";
import type { Bytes } from "../base/bytes.js";
import { fromText } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { ifExists } from "../system/files.js";
import { applyDifference, differenceOf, type Run } from "./differences.js";

export const NEWER = "a newer patchq wrote this";

/** One kind of stored record. Its version is one more than the number of its migrations. */
export interface RecordFormat<T> {
  schema: z.ZodMiniType<T>;
  /** The first turns a value of version 1 into one of version 2, and so on. */
  migrations: readonly ((older: unknown) => unknown)[];
  /** A file `after` a change is stored as its difference from the one `before`. Not for a record that a stranger may write. */
  hasDifferences?: boolean;
}

export type Stored<Format> = Format extends RecordFormat<infer T> ? T : never;

export function recordFormat<T>(
  schema: z.ZodMiniType<T>,
  ...migrations: RecordFormat<T>["migrations"]
): RecordFormat<T> {
  return { schema, migrations };
}

/**
 * The form of every state file: a line of JSON with the version and the sizes of the contents, a line of JSON with the
 * value, and then the contents. A string under the key `data` is a file's bytes, and is kept once, raw, outside the JSON,
 * where it would swell. Keys that the format does not name are left out.
 */
export function encodeRecord<T>({ schema, migrations, hasDifferences }: RecordFormat<T>, value: NoInfer<T>): Bytes[] {
  const numbers = new Map<Bytes, number>();
  const contents: Bytes[] = [];
  const differences: Record<number, { from: number; runs: Run[] }> = {};
  const store = (data: Bytes, old?: Bytes): number =>
    getOrCreate(numbers, data, () => {
      if (old === undefined || old === data) return contents.push(data) - 1;
      const [from, { runs, fresh }] = [store(old), differenceOf(old, data)];
      differences[contents.length] = { from, runs };
      return contents.push(fresh) - 1;
    });
  const json = JSON.stringify(schema.parse(value), (key, item) => {
    if (hasDifferences && item?.before?.data && item.after?.data) store(item.after.data, item.before.data);
    return key === "data" && item !== undefined ? store(item) : item;
  });
  const head = JSON.stringify({
    version: migrations.length + 1,
    sizes: contents.map((data) => data.length),
    differences: hasDifferences ? differences : undefined,
  });
  return [`${head}\n${fromText(json)}\n`, ...contents];
}

export function readRecord<T>(format: RecordFormat<T>, path: string): T | undefined {
  const buffer = ifExists(() => fs.readFileSync(path));
  return buffer && decodeRecord(format, buffer, path);
}

export function decodeRecord<T>(
  { schema, migrations, hasDifferences }: RecordFormat<T>,
  buffer: Buffer,
  path: string,
): T {
  const current = migrations.length + 1;
  let version = current;
  try {
    const first = buffer.indexOf(10) + 1;
    const second = buffer.indexOf(10, first) + 1;
    const head = headSchema.parse(JSON.parse(buffer.toString("utf8", 0, first)));
    version = head.version;
    let at = second;
    const contents: Bytes[] = [];
    for (const size of head.sizes) {
      const fresh = buffer.toString("latin1", at, at + size);
      const known = hasDifferences ? head.differences?.[contents.length] : undefined;
      contents.push(known ? applyDifference(required(contents[known.from]), { runs: known.runs, fresh }) : fresh);
      at += size;
    }
    const value = JSON.parse(buffer.toString("utf8", first, second), (key, item) =>
      key === "data" ? contents[item] : item,
    );
    if (version <= current && at === buffer.length)
      return schema.parse(migrations.slice(version - 1).reduce((older, migrate) => migrate(older), value));
  } catch {
    // Reported below, as any other damage is.
  }
  if (version > current) throw new PatchqError("state-invalid", NEWER, { file: path, hint: "upgrade patchq" });
  throw new PatchqError("state-invalid", "this file is damaged", {
    file: path,
    hint: `manifests and patches do not depend on it, so delete it with: rm ${shellWord(path)}`,
  });
}

const headSchema = z.object({
  version: z.int().check(z.gte(1)),
  sizes: z._default(z.array(z.int()), []),
  /** By content: the earlier one that it is made from. Its own bytes are then only the new runs. */
  differences: z.optional(
    z.record(z.string(), z.object({ from: z.int(), runs: z.array(z.tuple([z.int(), z.int()])) })),
  ),
});
