import { isMap, isScalar, type Node, type Pair, parseDocument, type YAMLMap } from "yaml";
import { type Bytes, fromText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { yamlScalar } from "./yaml-scalar.js";

/** The text with one key of a map set, added, or with no value removed. A new key goes after `after`, or last. */
export function setKey(text: Bytes, map: YAMLMap, key: string, value: string | undefined, after = ""): Bytes {
  if (!isMap(map)) return text;
  const pair = pairOf(map, key);
  if (pair && value !== undefined) {
    const [start, end] = [span(pair.value)[0], contentEnd(text, pair.value)];
    const scalar = fromText(yamlScalar(value, text.slice(start, end)));
    const colon = text.indexOf(":", span(pair.key)[1]) + 1;
    return start === end ? splice(text, colon, colon, ` ${scalar}`) : splice(text, start, end, scalar);
  }
  const anchor = pair ?? pairOf(map, after) ?? required(map.items.at(-1));
  const [start, end] = [span(anchor.key)[0], contentEnd(text, anchor.value)];
  if (value !== undefined) {
    const added = fromText(`${key}: ${yamlScalar(value)}`);
    if (map.flow) return splice(text, end, end, `, ${added}`);
    return insertLines(text, lineEnd(text, end), indentAt(text, start) + added + newline(text));
  }
  if (!pair) return text;
  const next = map.items[map.items.indexOf(pair) + 1];
  const isFirstOnItsLine = text.slice(lineStart(text, start), start).trim() === "";
  if (!map.flow && isFirstOnItsLine) return splice(text, lineStart(text, start), lineEnd(text, end), "");
  return next ? splice(text, start, span(next.key)[0], "") : splice(text, text.lastIndexOf(",", start), end, "");
}

export function rootOf(text: Bytes): YAMLMap {
  return parseDocument(text, { schema: "failsafe" }).contents as YAMLMap;
}

export function pairOf(map: YAMLMap, key: string): Pair | undefined {
  return map.items.find((pair) => isScalar(pair.key) && pair.key.value === key);
}

export function span(node: unknown): [number, number] {
  const [start, end] = required((node as Node).range ?? undefined);
  return [start, end];
}

/** Where a value's last character is. A block's own range runs on over the comments after it. */
export function contentEnd(text: Bytes, node: unknown): number {
  if (isMap(node) && !node.flow) return contentEnd(text, node.items.at(-1)?.value);
  const [start, end] = span(node);
  return end - (/\r?\n$/.exec(text.slice(start, end))?.[0].length ?? 0);
}

export function lineStart(text: Bytes, at: number): number {
  return text.lastIndexOf("\n", at - 1) + 1;
}

export function lineEnd(text: Bytes, at: number): number {
  return text.indexOf("\n", at) + 1 || text.length;
}

export function indentAt(text: Bytes, at: number): string {
  return " ".repeat(at - lineStart(text, at));
}

export function insertLines(text: Bytes, at: number, lines: Bytes): Bytes {
  return splice(text, at, at, (text[at - 1] === "\n" ? "" : newline(text)) + lines);
}

export function newline(text: Bytes): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

export function splice(text: Bytes, start: number, end: number, inserted: Bytes): Bytes {
  return text.slice(0, start) + inserted + text.slice(end);
}
