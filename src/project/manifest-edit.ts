import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, isSeq, type Node, type Pair, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { type Bytes, fromText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { type Manifest, parseManifest } from "./manifest.js";
import type { PatchEntry } from "./manifest-schema.js";
import { type Pin, pinFields } from "./pin.js";
import { yamlScalar } from "./yaml-scalar.js";

/** A queue entry to be, and the name under which the manifest lists it now. */
export interface NextEntry {
  entry: PatchEntry;
  was?: string;
}

const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/** The manifest's text with another pin and queue. Only the bytes that must change do. */
export function editManifest(manifest: Manifest, pin: Pin, queue: readonly NextEntry[]): Bytes {
  const mark = manifest.source.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  // Parsed as bytes, so that ranges are byte offsets and a comment in any encoding survives.
  let text = manifest.source.slice(mark.length);
  const [before, after] = [pinFields(manifest.pin), pinFields(pin)];
  for (const key of ["repo", "commit", "ref", "archive", "sha256"] as const) {
    if (before[key] !== after[key])
      text = setKey(text, sure(pairOf(rootOf(text), "upstream")).value as YAMLMap, key, after[key]);
  }
  const entries = queue.map(({ entry }) => entry);
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  if (!isDeepStrictEqual(plain(entries), plain(manifest.patches))) text = setQueue(text, manifest.patches, queue);
  if (mark + text === manifest.source) return manifest.source;

  const result = attempt(() => parseManifest(manifest.name, manifest.file, mark + text));
  if (result && isDeepStrictEqual(plain([result.pin, result.patches]), plain([pin, entries]))) return mark + text;
  const hint = "write `upstream` and `patches` out in plain block style, with no anchors or aliases";
  throw new PatchqError("manifest-invalid", "this manifest cannot be edited without disturbing it", {
    file: manifest.file,
    hint,
  });
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function setKey(text: Bytes, map: YAMLMap, key: string, value: string | undefined): Bytes {
  if (!isMap(map)) return text;
  const pair = pairOf(map, key);
  if (pair && value !== undefined) {
    const [start, end] = span(pair.value);
    return splice(
      text,
      start,
      end,
      `${start === end ? " " : ""}${fromText(yamlScalar(value, text.slice(start, end)))}`,
    );
  }
  const anchor = pair ?? pairOf(map, "commit") ?? sure(map.items.at(-1));
  const [start, end] = [span(anchor.key)[0], contentEnd(text, anchor.value)];
  if (value !== undefined) {
    const added = fromText(`${key}: ${yamlScalar(value)}`);
    if (map.flow) return splice(text, end, end, `, ${added}`);
    const at = lineEnd(text, end);
    return splice(
      text,
      at,
      at,
      `${text[at - 1] === "\n" ? "" : newline(text)}${" ".repeat(start - lineStart(text, start))}${added}${newline(text)}`,
    );
  }
  if (!pair) return text;
  const next = map.items[map.items.indexOf(pair) + 1];
  const isFirstOnItsLine = text.slice(lineStart(text, start), start).trim() === "";
  if (!map.flow && isFirstOnItsLine) return splice(text, lineStart(text, start), lineEnd(text, end), "");
  return next ? splice(text, start, span(next.key)[0], "") : splice(text, text.lastIndexOf(",", start), end, "");
}

function setQueue(text: Bytes, now: readonly PatchEntry[], queue: readonly NextEntry[]): Bytes {
  const eol = newline(text);
  const root = rootOf(text);
  const pair = pairOf(root, "patches");
  if (!pair) {
    const end = text.lastIndexOf("}");
    const added = root.flow
      ? splice(text, end, end, ", patches: []")
      : `${text}${text.endsWith("\n") ? "" : eol}patches:${eol}`;
    return setQueue(added, now, queue);
  }
  const colon = text.indexOf(":", span(pair.key)[1]) + 1;
  const list = isSeq(pair.value) ? pair.value : undefined;
  const positions = new Map(now.map((entry, index) => [entry.file, index]));
  if (list?.flow && (list.items.length > 0 || root.flow)) return setFlowQueue(text, list, now, queue, positions);
  if (!list?.items.length) {
    const [, valueEnd] = isNode(pair.value) ? span(pair.value) : [colon, colon];
    const hasValue = isNode(pair.value) && span(pair.value)[0] < valueEnd;
    const bare = hasValue ? splice(text, colon, valueEnd, "") : text;
    const at = lineEnd(bare, colon);
    const indent = " ".repeat(span(pair.key)[0] - lineStart(text, colon) + 2);
    return splice(
      bare,
      at,
      at,
      (bare[at - 1] === "\n" ? "" : eol) + queue.map(({ entry }) => blockItem(entry, indent, eol)).join(""),
    );
  }

  const start = lineEnd(text, colon);
  let end = start;
  const items = list.items.map((item) => {
    const dash = lineStart(text, text.lastIndexOf("-", span(item)[0] - 1));
    const comments = text.slice(end, dash);
    end = lineEnd(text, contentEnd(text, item));
    return { comments, body: text.slice(dash, end).replace(/(?<!\n)$/, eol) };
  });
  const indent = /^ */.exec(sure(items[0]).body)?.[0] ?? "";
  // Comments above an entry move with it. When it goes they stay, since they may head the entries after it.
  const kept = new Set(queue.map(({ was }) => positions.get(was ?? "")));
  let orphaned = "";
  for (const [index, item] of items.entries()) {
    orphaned += item.comments;
    if (kept.has(index)) [item.comments, orphaned] = [orphaned, ""];
  }
  const body = queue.map(({ entry, was }) => {
    const index = positions.get(was ?? "");
    if (index === undefined) return blockItem(entry, indent, eol);
    return sure(items[index]).comments + editItem(sure(items[index]).body, sure(now[index]), entry);
  });
  const edited = splice(text, start, end, body.join("") + orphaned);
  return queue.length > 0 ? edited : splice(edited, colon, colon, " []");
}

function setFlowQueue(
  text: Bytes,
  list: YAMLSeq,
  now: readonly PatchEntry[],
  queue: readonly NextEntry[],
  positions: Map<string, number>,
): Bytes {
  const spans = list.items.map(span);
  const [open, close] = span(list);
  const gaps = spans.slice(1).map(([start], index) => text.slice(sure(spans[index])[1], start));
  const items = queue.map(({ entry, was }, place) => {
    const index = positions.get(was ?? "") ?? -1;
    const old = spans[index];
    const item = old ? editItem(`- ${text.slice(...old)}`, sure(now[index]), entry).slice(2) : flowItem(entry);
    return place === queue.length - 1 ? item : item + (gaps[index] ?? gaps.find((gap) => !gap.includes("#")) ?? ", ");
  });
  if (items.length === 0) return splice(text, open, close, "[]");
  return splice(text, spans[0]?.[0] ?? open + 1, spans.at(-1)?.[1] ?? open + 1, items.join(""));
}

/** Edits one `- …` item. An entry is renamed or loses its `from`; its `strip` never changes. */
function editItem(item: Bytes, was: PatchEntry, entry: PatchEntry): Bytes {
  const nodeIn = (text: Bytes): unknown => (parseDocument(text, { schema: "failsafe" }).contents as YAMLSeq).items[0];
  let text = item;
  if (was.from && !entry.from) text = setKey(text, nodeIn(text) as YAMLMap, "from", undefined);
  if (was.file === entry.file) return text;
  const node = nodeIn(text);
  if (isMap(node)) return setKey(text, node, "file", entry.file);
  const [start, end] = span(node);
  return splice(text, start, end, fromText(yamlScalar(entry.file, text.slice(start, end))));
}

export function blockItem({ file, strip }: PatchEntry, indent: string, eol: string): Bytes {
  const name = fromText(yamlScalar(file));
  return strip === undefined
    ? `${indent}- ${name}${eol}`
    : `${indent}- file: ${name}${eol}${indent}  strip: ${strip}${eol}`;
}

function flowItem({ file, strip }: PatchEntry): Bytes {
  return fromText(strip === undefined ? JSON.stringify(file) : JSON.stringify({ file, strip }));
}

function rootOf(text: Bytes): YAMLMap {
  return parseDocument(text, { schema: "failsafe" }).contents as YAMLMap;
}

function pairOf(map: YAMLMap, key: string): Pair | undefined {
  return map.items.find((pair) => isScalar(pair.key) && pair.key.value === key);
}

function span(node: unknown): [number, number] {
  const [start, end] = sure((node as Node).range ?? undefined);
  return [start, end];
}

/** Where a value's last character is. A block's own range runs on over the comments after it. */
function contentEnd(text: Bytes, node: unknown): number {
  if (isMap(node) && !node.flow) return contentEnd(text, node.items.at(-1)?.value);
  const [start, end] = span(node);
  return end > start && text[end - 1] === "\n" ? end - 1 : end;
}

function lineStart(text: Bytes, at: number): number {
  return text.lastIndexOf("\n", at - 1) + 1;
}

function lineEnd(text: Bytes, at: number): number {
  return text.indexOf("\n", at) + 1 || text.length;
}

function newline(text: Bytes): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

function splice(text: Bytes, start: number, end: number, inserted: Bytes): Bytes {
  return text.slice(0, start) + inserted + text.slice(end);
}
