import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { type Bytes, fromText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { BYTE_ORDER_MARK } from "../patch/mail.js";
import type { ListLines, ListRow, NextEntry } from "./list-edit.js";
import { rowsOf, withComments } from "./list-edit.js";
import { type Manifest, parseManifest } from "./manifest.js";
import { type Pin, pinFields, revealed, sourceOf } from "./pin.js";
import type { PatchEntry } from "./schema.js";
import { yamlLines, yamlScalar } from "./yaml-scalar.js";
import {
  contentEnd,
  indentAt,
  insertLines,
  lineEnd,
  lineStart,
  newline,
  pairOf,
  rootOf,
  setKey,
  span,
  splice,
} from "./yaml-splice.js";

/** The manifest's text with another pin and queue. Only the bytes that must change do. */
export function editManifest(manifest: Manifest, pin: Pin, queue: readonly NextEntry[]): Bytes {
  const mark = manifest.source.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  // Parsed as bytes, so that ranges are byte offsets and a comment in any encoding survives.
  let text = manifest.source.slice(mark.length);
  const after = pinFields(pin, revealed(pin, manifest.pin));
  const before = pinFields(manifest.pin, revealed(manifest.pin));
  for (const key of Object.keys({ ...before, ...after }) as (keyof typeof before)[]) {
    if (before[key] !== after[key])
      text = setKey(text, required(pairOf(rootOf(text), "upstream")).value as YAMLMap, key, after[key], "commit");
  }
  // With a series file, the manifest itself lists nothing.
  const entries = manifest.series ? [] : queue.map(({ entry }) => entry);
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  if (!manifest.series && !isDeepStrictEqual(plain(entries), plain(manifest.patches)))
    text = setQueue(text, manifest.patches, queue);
  if (mark + text === manifest.source) return manifest.source;

  const result = attempt(() => parseManifest(manifest.name, manifest.file, mark + text));
  if (
    result &&
    isDeepStrictEqual(
      plain([result.pin, result.patches]),
      plain([{ ...pin, ...sourceOf(revealed(pin, manifest.pin)) }, entries]),
    )
  )
    return mark + text;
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

function setQueue(source: Bytes, now: readonly PatchEntry[], queue: readonly NextEntry[]): Bytes {
  const text = withPatchesKey(source);
  const root = rootOf(text);
  const { key, value } = required(pairOf(root, "patches"));
  const [eol, colon] = [newline(text), text.indexOf(":", span(key)[1]) + 1];
  const rows = rowsOf(now, queue);
  if (isSeq(value) && value.items.length > 0) {
    if (value.flow) return setFlowList(text, value, rows);
    const edited = setBlockList(text, value, lineEnd(text, colon), rows);
    return rows.length > 0 ? edited : splice(edited, colon, colon, " []");
  }
  const [start, end] = isNode(value) ? span(value) : [colon, colon];
  const bare = start < end ? splice(text, colon, end, "") : text;
  if (root.flow) return splice(bare, colon, colon, ` [${rows.map(({ entry }) => flowItem(entry)).join(", ")}]`);
  const indent = `${indentAt(text, span(key)[0])}  `;
  return insertLines(bare, lineEnd(bare, colon), rows.map(({ entry }) => blockItem(entry, indent, eol)).join(""));
}

function withPatchesKey(text: Bytes): Bytes {
  const root = rootOf(text);
  if (pairOf(root, "patches")) return text;
  const last = required(root.items.at(-1));
  const end = contentEnd(text, last.value);
  if (root.flow) return splice(text, end, end, ', "patches": []');
  const marker = text.indexOf("\n...", end);
  const key = `${indentAt(text, span(last.key)[0])}patches:${newline(text)}`;
  return insertLines(text, marker < 0 ? text.length : marker + 1, key);
}

function setBlockList(text: Bytes, list: YAMLSeq, start: number, rows: readonly ListRow[]): Bytes {
  const eol = newline(text);
  let end = start;
  const items = list.items.map((item): ListLines => {
    const dash = end + text.slice(end, span(item)[0]).search(/(?<=^|\n) *-/);
    const comments = text.slice(end, dash);
    end = lineEnd(text, contentEnd(text, item));
    return { comments, body: text.slice(dash, end).replace(/(?<!\n)$/, eol) };
  });
  const indent = /^ */.exec(required(items[0]).body)?.[0] ?? "";
  const written = withComments(items, rows, ({ entry, old }) =>
    old ? editItem(required(items[old.index]).body, old.entry, entry) : blockItem(entry, indent, eol),
  );
  return splice(text, start, end, written);
}

function setFlowList(text: Bytes, list: YAMLSeq, rows: readonly ListRow[]): Bytes {
  if (rows.length === 0) return splice(text, ...span(list), "[]");
  const spans = list.items.map(span);
  const [first, last] = [required(spans[0])[0], required(spans.at(-1))[1]];
  const itemOf = ({ entry, old }: ListRow): Bytes =>
    old ? editItem(`- ${text.slice(...required(spans[old.index]))}`, old.entry, entry).slice(2) : flowItem(entry);
  const isAlone = ([start, end]: [number, number]): boolean =>
    /^[ \t]*$/.test(text.slice(lineStart(text, start), start)) && /^[ \t]*(?:,[ \t]*)?[#\r\n]/.test(text.slice(end));
  if (!spans.every(isAlone)) {
    const gaps = spans.slice(1).map(([start], index) => text.slice(required(spans[index])[1], start));
    const usual = gaps.find((gap) => !gap.includes("#")) ?? ", ";
    const gapAfter = ({ old }: ListRow, place: number): Bytes => {
      const gap = gaps[old?.index ?? -1] ?? usual;
      return place < rows.length - 1 || gap.includes("#") ? gap : "";
    };
    return splice(text, first, last, rows.map((row, place) => itemOf(row) + gapAfter(row, place)).join(""));
  }

  // With an entry on each line, each keeps the rest of its line, as in a block.
  const start = lineEnd(text, span(list)[0]);
  let end = start;
  const items = spans.map(([from, to]): ListLines => {
    const comments = text.slice(end, lineStart(text, from));
    end = lineEnd(text, to);
    return { comments, body: text.slice(to, end).replace(/^[ \t]*,/, "") };
  });
  const endsWithComma = /^[ \t]*,/.test(text.slice(last, end));
  const written = withComments(items, rows, (row) => {
    const comma = endsWithComma || row !== rows.at(-1) ? "," : "";
    return indentAt(text, first) + itemOf(row) + comma + (items[row.old?.index ?? -1]?.body ?? newline(text));
  });
  return splice(text, start, end, written);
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

export function blockItem(entry: PatchEntry, indent: string, eol: string): Bytes {
  const fields = yamlLines(`${indent}  `, entry);
  const lines =
    fields.length === 1
      ? [`${indent}- ${yamlScalar(entry.file)}`]
      : [`${indent}- ${required(fields[0]).trimStart()}`, ...fields.slice(1)];
  return fromText(lines.map((line) => line + eol).join(""));
}

function flowItem(entry: PatchEntry): Bytes {
  return fromText(JSON.stringify(yamlLines("", entry).length === 1 ? entry.file : entry));
}
