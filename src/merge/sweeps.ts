import { type Bytes, withoutSpace } from "../base/bytes.js";
import { addTo, memoize } from "../base/collections.js";
import { type FileChange, isText, linesOf } from "../base/version.js";
import type { Range } from "../patch/model.js";
import type { InferredSweep, Sweep } from "./model.js";
import { type Replacement, replacementsIn } from "./replacements.js";
import { hasWord, LETTER, longestWord, SPACE, tally, tokenTexts } from "./tokens.js";

const AT_LEAST = 3;
/** Its bytes count as letters, but are no part of a file's first word. */
const BOM = "\xef\xbb\xbf";

/**
 * The replacements of a name that a patch makes three or more times, most frequent first. Three settings that get the
 * same new value are three choices, and say nothing about a fourth.
 */
export function findSweeps(changes: FileChange[]): InferredSweep[] {
  const sites = changes.flatMap(({ path, before, after }) =>
    isText(before) && isText(after)
      ? replacementsIn(linesOf(before), linesOf(after)).map((readings) => ({ path, readings }))
      : [],
  );
  const counts = tally(sites.flatMap(({ readings }) => readings.map((reading) => reading.key)));
  const frequency = (reading: Replacement): number => counts.get(reading.key) ?? 0;
  const made = new Map<Bytes, (Replacement & { path: Bytes })[]>();
  const replacedBy = new Map<Bytes, Bytes[]>();
  for (const { path, readings } of sites) {
    const reading = readings.reduce((best, other) => (frequency(other) > frequency(best) ? other : best));
    addTo(made, reading.key, { ...reading, path });
    addTo(replacedBy, `${withoutSpace(reading.from)} ${path}`, reading.key);
  }
  // A file that turns the same tokens into two different things follows no rule that could be extended.
  const consistent = ({ from, path, key }: Replacement & { path: Bytes }): boolean =>
    replacedBy.get(`${withoutSpace(from)} ${path}`)?.every((other) => other === key) === true;
  return [...made.values()]
    .filter((all) => all.length >= AT_LEAST)
    .map((all) => {
      const paths = [...new Map(all.map((each) => [each.path, each])).values()].filter(consistent);
      const kept = new Set(paths.map((each) => each.path));
      return all.filter((each) => kept.has(each.path));
    })
    .filter((all) => all.length >= AT_LEAST && !all.every((each) => each.isValue))
    .sort((a, b) => b.length - a.length)
    .map((all) => ({
      from: spelling(all.map((each) => each.from)),
      to: spelling(all.map((each) => each.to)),
      paths: [...new Set(all.map((each) => each.path))],
    }));
}

/** The lines, counted from 0, on which an occurrence starts. */
export function sweepSites(sweep: Sweep, data: Bytes): number[] {
  const sites: number[] = [];
  let line = 0;
  let lineEnd = -1;
  for (const { start } of occurrences(sweep, data)) {
    if (start <= lineEnd) continue;
    for (; start > lineEnd; line++) lineEnd = (data.indexOf("\n", lineEnd + 1) + 1 || data.length + 1) - 1;
    sites.push(line - 1);
  }
  return sites;
}

export function applySweep(sweep: Sweep, data: Bytes): Bytes {
  let result = "";
  let done = 0;
  for (const found of occurrences(sweep, data)) {
    const { start, end } = sweep.to === "" ? withSpareSpace(data, found) : found;
    const glued = (a = "", b = ""): string => (hasWord(a) && hasWord(b) ? " " : "");
    const [before, after] = [start === BOM.length && data.startsWith(BOM) ? "" : data[start - 1], data[end]];
    const to = sweep.to && glued(before, sweep.to[0]) + sweep.to + glued(sweep.to.at(-1), after);
    result += data.slice(done, start) + (to || glued(before, after));
    done = end;
  }
  return result + data.slice(done);
}

export function applySweeps(sweeps: readonly Sweep[], data: Bytes): Bytes {
  return sweeps.reduce((swept, sweep) => applySweep(sweep, swept), data);
}

/** The most usual way to write it, on one line. */
function spelling(forms: Bytes[]): Bytes {
  const oneLine = forms.map((form) => form.replace(/[ \t\r\n]+/g, (gap) => (gap.includes("\n") ? " " : gap)));
  const unbroken = forms.filter((form) => !form.includes("\n"));
  return [...tally(unbroken.length > 0 ? unbroken : oneLine)].reduce((a, b) => (b[1] > a[1] ? b : a))[0];
}

const matchers = memoize((sweep: Sweep) => ({
  telltale: longestWord(sweep.from),
  from: pattern(sweep.from),
  to: sweep.to === "" ? undefined : pattern(sweep.to),
}));

function pattern(text: Bytes): RegExp {
  // Looking behind only after the word lets the engine leap from one occurrence of it to the next.
  const tokens = tokenTexts(text).map((token) =>
    hasWord(token) ? `${token}(?<!${LETTER}(?<!^${BOM})${token})(?!${LETTER})` : `\\${token}`,
  );
  return new RegExp(tokens.join(`${SPACE}*`), "g");
}

/** Those of `from`, except inside an occurrence of `to`, where the replacement has been made. */
export function occurrences(sweep: Sweep, data: Bytes): Range[] {
  const { telltale, from, to } = matchers(sweep);
  if (!data.includes(telltale)) return [];
  const ranges = (matcher: RegExp): Range[] =>
    Array.from(data.matchAll(matcher), ({ 0: text, index }) => ({ start: index, end: index + text.length }));
  const found = ranges(from);
  const done = to && found.length > 0 ? ranges(to) : [];
  let index = 0;
  return found.filter(({ start, end }) => {
    while ((done[index]?.end ?? Infinity) < end) index++;
    return (done[index]?.start ?? Infinity) > start;
  });
}

/** Removing a word takes one of the spaces beside it along. */
function withSpareSpace(data: Bytes, { start, end }: Range): Range {
  if (data[end] === " " && /^[ \t\n(]?$/.test(data[start - 1] ?? "")) return { start, end: end + 1 };
  if (data[start - 1] === " " && /^[\r\n),;]?$/.test(data[end] ?? "")) return { start: start - 1, end };
  return { start, end };
}
