import * as z from "zod/mini";
import { entrySchema, manifestSchema } from "./schema.js";

// YAML is read with every scalar as text, so that `1.10` stays what was typed. The schema says which ones are not text.

type Schema = z.core.$ZodType | undefined;

/** Gives numbers and booleans their types, and short forms their long ones. A key with no value is left out. */
export function typed(value: unknown, optional: Schema): unknown {
  const schema = unwrapped(optional);
  if (schema instanceof z.ZodMiniArray) {
    const { element } = schema.def;
    if (Array.isArray(value)) return value.map((item) => typed(item, element));
    return typeof value === "string" && !(element instanceof z.ZodMiniObject) ? [value] : value;
  }
  if (schema instanceof z.ZodMiniObject) {
    if (typeof value === "string" && schema === entrySchema) return { file: value };
    if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
    const given = Object.entries(value).filter(([key, item]) => !isBlank(key, item));
    return Object.fromEntries(given.map(([key, item]) => [key, typed(item, fieldOf(schema, key))]));
  }
  if (typeof value !== "string") return value;
  const isNumber =
    schema instanceof z.ZodMiniNumber ||
    (schema instanceof z.ZodMiniLiteral && typeof schema.def.values[0] === "number");
  if (isNumber && /^\d+$/.test(value)) return Number(value);
  return schema instanceof z.ZodMiniBoolean && /^(true|false)$/i.test(value) ? value.toLowerCase() === "true" : value;
}

/** The keys that are allowed at a path of the manifest. */
export function keysAt(path: readonly PropertyKey[]): string[] {
  const schema = path.reduce<Schema>(fieldOf, manifestSchema);
  return schema instanceof z.ZodMiniObject ? Object.keys(schema.shape) : [];
}

function fieldOf(schema: Schema, key: PropertyKey): Schema {
  if (schema instanceof z.ZodMiniArray) return schema.def.element;
  return schema instanceof z.ZodMiniObject && Object.hasOwn(schema.shape, key)
    ? unwrapped(schema.shape[key as string])
    : undefined;
}

function unwrapped(schema: Schema): Schema {
  return schema instanceof z.ZodMiniOptional ? schema.def.innerType : schema;
}

/** A subdir that names the top is no subdir. */
function isBlank(key: string, value: unknown): boolean {
  if (typeof value !== "string") return value === null;
  return /^(~|null|)$/.test(value) || (key === "subdir" && /^\.\/?$/.test(value));
}
