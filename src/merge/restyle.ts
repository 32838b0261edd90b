import type { Bytes } from "../base/bytes.js";
import { endingOf, indentOf } from "../patch/indentation.js";

/** One line that is not blank, as the base has it and as upstream does. */
export interface Example {
  base: Bytes;
  upstream: Bytes;
}

/** Gives a line of the patch the indentation and line ending that upstream gave to the examples, nearest first. */
export function restyle(line: Bytes, examples: Example[]): Bytes {
  const model = examples.find(({ base, upstream }) => base.endsWith("\n") && upstream.endsWith("\n"));
  const converted = model && endingOf(line) === endingOf(model.base);
  const ended = converted ? withEnding(line, endingOf(model.upstream)) : line;
  const indent = indentOf(line);
  if (indent.length + endingOf(line).length === line.length) return ended;
  const indents = examples.map(({ base, upstream }) => ({ base: indentOf(base), upstream: indentOf(upstream) }));
  return reindent(indent, indents) + ended.slice(indent.length);
}

function withEnding(line: Bytes, ending: Bytes): Bytes {
  return line.slice(0, line.length - endingOf(line).length) + ending;
}

function reindent(indent: Bytes, indents: Example[]): Bytes {
  const telling = indents.filter(({ base, upstream }) => base !== "" || upstream !== "");
  const nearest = telling[0];
  if (!nearest || nearest.base === nearest.upstream) return indent;
  const changed = telling.filter(({ base, upstream }) => base !== upstream);
  const exact = indents.find(({ base, upstream }) => base === indent && (base !== upstream || indent === ""));
  if (exact) return exact.upstream;
  const level = levelOf(changed);
  const convert = (levels: Bytes): Bytes => (level ? levels.replaceAll(level.base, level.upstream) : levels);
  if (indent.startsWith(nearest.base)) return nearest.upstream + convert(indent.slice(nearest.base.length));
  if (indent === "" || !nearest.base.startsWith(indent)) return indent;
  const shallower = convert(nearest.base.slice(indent.length));
  return nearest.upstream.endsWith(shallower) ? nearest.upstream.slice(0, -shallower.length) : indent;
}

/** What one level of indentation became: seen between two depths, or in a change between tabs and spaces. */
function levelOf(indents: Example[]): Example | undefined {
  const [outer, ...deeper] = indents.toSorted((a, b) => a.base.length - b.base.length);
  if (!outer) return undefined;
  const inner = deeper.find(({ base }) => base !== outer.base && base.startsWith(outer.base));
  if (inner && inner.upstream !== outer.upstream && inner.upstream.startsWith(outer.upstream)) {
    return { base: inner.base.slice(outer.base.length), upstream: inner.upstream.slice(outer.upstream.length) };
  }
  return outer.base && outer.upstream && outer.base[0] !== outer.upstream[0] ? outer : undefined;
}
