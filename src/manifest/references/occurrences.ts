// Finds and rewrites the text that names the pin.

import { type Bytes, fromText, toText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PLACEHOLDER } from "../schema.js";
import { literal, Places, placeholdersOf, type ReferenceValues } from "./text.js";

/** One place where a reference's text stands, with each placeholder's value there. */
export interface Occurrence {
  line: number;
  fields: Field[];
}

interface Field {
  name: string;
  value: string;
  start: number;
  end: number;
}

interface Match {
  start: number;
  fields: Field[];
}

const VALUE_SIGNS = "\\w.+~@%=:/-";
const LONGEST_VALUE = 2048;

/**
 * Where the text stands with any of the `known` values in each placeholder; with no `known`, with any value at all.
 * People leave an old line in a comment above the new one, so comments count only if the text stands nowhere else.
 */
export function findOccurrences(data: Bytes, text: string, known?: readonly ReferenceValues[]): Occurrence[] {
  const places = new Places(data);
  const isLive = ({ start }: Match): boolean => !places.isInComment(start);
  const all = withAnyValues(data, text);
  const found = known ? withKnownValues(data, text, known) : all;
  // A bare placeholder fits every word.
  const isTelling = text.replace(PLACEHOLDER, "").trim() !== "";
  const hasLive = found.some(isLive) || all.some(isLive);
  return (isTelling && hasLive ? found.filter(isLive) : found).map(({ start, fields }) => ({
    line: places.lineAt(start),
    fields,
  }));
}

export function withValues(data: Bytes, occurrences: readonly Occurrence[], values: ReferenceValues): Bytes {
  let [text, at] = ["", 0];
  for (const { name, start, end } of occurrences.flatMap(({ fields }) => fields)) {
    text += data.slice(at, start) + fromText(required(values[name]));
    at = end;
  }
  return text + data.slice(at);
}

function withKnownValues(data: Bytes, text: string, known: readonly ReferenceValues[]): Match[] {
  const valuesOf = (name: string): string =>
    known
      .flatMap((values) => (values[name] ? [literal(values[name])] : []))
      .sort((a, b) => b.length - a.length)
      .join("|") || "(?!)";
  const parts = text.split(PLACEHOLDER).map((part, n) => (n % 2 ? `(${valuesOf(part)})` : literal(part)));
  // At an end of the text, 1.2 must not match a part of 11.2 or 1.2.3.
  const [before, after] = [parts[0] === "" ? "(?<![\\w.])" : "", parts.at(-1) === "" ? "(?![\\w]|[.+-]\\w)" : ""];
  const names = placeholdersOf(text);
  return Array.from(data.matchAll(new RegExp(before + parts.join("") + after, "gd")), (match) => ({
    start: match.index,
    fields: names.map((name, n) => fieldAt(data, name, ...required(match.indices?.[n + 1]))),
  }));
}

/**
 * A value ends where the text after it first stands. One pattern for the whole text would try every other end too,
 * from every start, and take hours on a long line.
 */
function withAnyValues(data: Bytes, text: string): Match[] {
  const [head, ...tails] = text.split(PLACEHOLDER).filter((_, n) => n % 2 === 0);
  const valueEnd = `[^${VALUE_SIGNS}]|$`;
  const steps = placeholdersOf(text).map((name, n) => ({
    name,
    limit: searcher(data, valueEnd),
    tail: searcher(data, tails[n] ? literal(tails[n]) : `(?=${valueEnd})`),
  }));
  const heads = new RegExp(head ? literal(head) : `(?<![${VALUE_SIGNS}])(?=[${VALUE_SIGNS}])`, "g");
  const matches: Match[] = [];
  let done = 0;
  for (const { index: start, 0: opening } of data.matchAll(heads)) {
    if (start < done) continue;
    const fields: Field[] = [];
    let at = start + opening.length;
    for (const { name, limit, tail } of steps) {
      const next = tail(at + 1);
      if (!next || next.index > Math.min(limit(at)?.index ?? at, at + LONGEST_VALUE)) break;
      fields.push(fieldAt(data, name, at, next.index));
      at = next.index + next[0].length;
    }
    if (fields.length < steps.length) continue;
    matches.push({ start, fields });
    done = at;
  }
  return matches;
}

/** The first match from an offset on. For offsets that only grow, it reads the file once. */
function searcher(data: Bytes, source: string): (from: number) => RegExpExecArray | null {
  const pattern = new RegExp(source, "g");
  let last: RegExpExecArray | null | undefined;
  return (from) => {
    pattern.lastIndex = from;
    if (last === undefined || (last && last.index < from)) last = pattern.exec(data);
    return last;
  };
}

function fieldAt(data: Bytes, name: string, start: number, end: number): Field {
  return {
    name,
    start,
    end,
    get value() {
      return toText(data.slice(start, end));
    },
  };
}
