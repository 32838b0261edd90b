import fs from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import * as formats from "../../src/state/formats.js";
import { decodeRecord, encodeRecord, recordFormat } from "../../src/state/record.js";

const first = recordFormat(z.object({ name: z.string(), data: z.string() }));
const third = recordFormat(
  z.object({ files: z.array(z.string()), data: z.string() }),
  ({ name, data }) => ({ file: name, data }),
  ({ file, data }) => ({ files: [file], data }),
);
const stored = (format, value) => Buffer.from(encodeRecord(format, value).join(""), "latin1");
const read = (format, buffer) => decodeRecord(format, buffer, "record");

test("an older record goes through each migration, and a current one through none", () => {
  const value = { files: ["a"], data: "\xff\n" };
  expect(read(third, stored(first, { name: "a", data: "\xff\n" }))).toEqual(value);
  expect(read(third, stored(third, value))).toEqual(value);
});

test("a newer record and a cut one are refused, each with its own way on", () => {
  const refusal = (hint) =>
    expect.objectContaining({
      code: "state-invalid",
      details: { file: "record", hint: expect.stringContaining(hint) },
    });
  expect(() => read(first, stored(third, { files: [], data: "" }))).toThrow(refusal("upgrade"));
  expect(() => read(first, stored(first, { name: "a", data: "bytes" }).subarray(0, -1))).toThrow(refusal("rm record"));
});

/** Each key of a schema as a path, with `?` after an optional one. The report has a published schema of its own. */
function keysOf(schema, path) {
  const keys = Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => {
    const name = `${path}.${key}`;
    return [schema.required?.includes(key) ? name : `${name}?`, ...(key === "report" ? [] : keysOf(inner, name))];
  });
  const inside = [schema.items ?? [], schema.anyOf ?? [], schema.oneOf ?? []].flat();
  return [...keys, ...inside.flatMap((inner) => keysOf(inner, path))];
}

test("no released key is renamed or removed, and no key becomes required, without a migration", () => {
  const released = fs.readFileSync(new URL("released-keys.txt", import.meta.url), "utf8").split("\n");
  const owner = (key) => key.slice(0, key.lastIndexOf("."));
  const owners = new Set(released.map(owner));
  for (const [name, { schema, migrations }] of Object.entries(formats)) {
    const record = `${name}@${migrations.length + 1}`;
    const keys = keysOf(z.toJSONSchema(schema, { io: "input" }), record);
    expect(keys).toEqual(expect.arrayContaining(released.filter((key) => key.startsWith(`${record}.`))));
    expect(keys.filter((key) => !key.endsWith("?") && owners.has(owner(key)) && !released.includes(key))).toEqual([]);
  }
});
