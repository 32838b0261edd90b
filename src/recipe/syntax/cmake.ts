// As much of CMake as it takes to follow a variable to where it is used.

import type { Bytes } from "../../base/bytes.js";
import {
  allOf,
  type Condition,
  closing,
  concat,
  derived,
  expand,
  fixed,
  type Place,
  placeIn,
  referenced,
  type Source,
  Steps,
  textOf,
  under,
  unknown,
  unread,
  type Value,
  written,
} from "../value.js";

export interface Argument {
  value: Value;
  /** With its quotes. For an element of a list variable, this is where the element is written. */
  place: Place;
}

export interface Call {
  /** In lower case. */
  name: string;
  place: Place;
  args: Argument[];
  /** Where the arguments are written in the call itself. */
  places: Place[];
}

type Variables = Map<string, Argument[]>;

/** The calls of a script, each with its variables filled in. `variantOf` names the variants of a plain condition. */
export function callsIn(
  source: Source,
  given: Record<string, Value>,
  variantOf: (test: Bytes) => string | undefined,
): Call[] {
  const variables: Variables = new Map(
    Object.entries(given).map(([name, value]) => [name, [{ value, place: placeIn(source, 0, 0) }]]),
  );
  const conditions: Condition[] = [];
  const steps = new Steps();
  return parse(source).map(({ name, place, places }) => {
    const args = places.flatMap((one) => argumentsOf(one, variables, steps));
    // A list that is doubled again and again must not grow without end.
    if (args.length > places.length) concat(args.map(({ value }) => (value.length > 0 ? value : fixed(""))));
    const call = { name, place, args, places };
    if (/^(else|elseif|endif|endforeach|endwhile|endfunction|endmacro)$/.test(name)) conditions.pop();
    if (name === "if") {
      const tests = places
        .map((one) => textOf(written(one)).replaceAll('"', ""))
        .join(" ")
        .split(" OR ")
        .map(variantOf);
      conditions.push(tests.every((test) => test !== undefined) ? tests : []);
    } else if (/^(else|elseif|foreach|while|function|macro)$/.test(name)) conditions.push([]);
    else run(call, variables, allOf(conditions));
    return call;
  });
}

const TOKEN =
  /#\[(=*)\[[\s\S]*?(?:\]\1\]|$)|#[^\n]*|\[(=*)\[[\s\S]*?(?:\]\2\]|$)|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|[()]|(?:[^ \t\r\n()#"\\]+|\\.)+/g;

function parse(source: Source): Omit<Call, "args">[] {
  const calls: Omit<Call, "args">[] = [];
  let depth = 0;
  let last: Place | undefined;
  for (const { 0: token, index } of source.text.matchAll(TOKEN)) {
    if (token.startsWith("#")) continue;
    const place = placeIn(source, index, index + token.length);
    if (token === "(" && depth++ === 0) {
      if (!last) throw unread(place, "this is not CMake");
      calls.push({ name: textOf(written(last)).toLowerCase(), place: last, places: [] });
    } else if (token === ")" && --depth <= 0) [depth, last] = [0, undefined];
    else if (depth > 0) calls.at(-1)?.places.push(place);
    else last = place;
  }
  if (depth > 0) throw unread(calls.at(-1)?.place, "this call has no closing bracket");
  return calls;
}

function argumentsOf(place: Place, variables: Variables, steps: Steps): Argument[] {
  const { source, start, end } = place;
  const text = source.text.slice(start, end);
  const bracket = /^\[=*\[/.exec(text)?.[0].length;
  if (bracket) return [{ value: written(placeIn(source, start + bracket, end - bracket)), place }];
  const inner = text.startsWith('"') ? placeIn(source, start + 1, end - 1) : place;
  if (!/[$\\]/.test(text)) return [{ value: inner.start < inner.end ? written(inner) : [], place }];
  const list = variables.get(/^"?\$\{([\w.-]+)\}"?$/.exec(text)?.[1] ?? "");
  if (list && (list.length !== 1 || list[0]?.place.end)) return list;
  const fill = (part: Place): Value =>
    expand(part, /\\|\$\w*\{/g, (at) => {
      if (source.text[at] === "\\") return [fixed(source.text.charAt(at + 1)), at + 2];
      const close = closing(source.text, source.text.indexOf("{", at), part.end);
      const site = placeIn(source, at, close < 0 ? part.end : close);
      if (close < 0 || source.text[at + 1] !== "{") return [unknown(site), site.end];
      const found = variables.get(textOf(steps.follow(site, () => fill(placeIn(source, at + 2, close - 1)))));
      return [found && found.length > 1 ? unknown(site) : referenced(found && (found[0]?.value ?? []), site), close];
    });
  return [{ value: fill(inner), place }];
}

function run({ name, place, args }: Call, variables: Variables, when: Condition | undefined): void {
  const texts = args.map(({ value }) => textOf(value));
  const conditional = (list: Argument[]): Argument[] =>
    list.filter(({ value }) => textOf(value) !== "").map((one) => ({ ...one, value: under(when, one.value) }));
  const set = (variable: string, list: Argument[]): void => {
    const isReplaced =
      when && variables.get(variable)?.some(({ value }) => !value[0]?.when || String(value[0].when) === String(when));
    if (isReplaced) variables.set(variable, [{ value: unknown(place, `${variable} depends on a condition`), place }]);
    else variables.set(variable, [...((when && variables.get(variable)) || []), ...conditional(list)]);
  };
  const isList = name === "list" || name === "vcpkg_list";
  const [first = "", second = ""] = texts;
  if (name === "set") set(first, args.slice(1));
  else if (isList && first === "SET") set(second, args.slice(2));
  else if (isList && first === "APPEND") {
    const list = [...(variables.get(second) ?? []), ...conditional(args.slice(2))];
    concat(list.map(({ value }) => value));
    variables.set(second, list);
  } else {
    const result = name === "string" ? stringResult(place, args, texts) : undefined;
    if (result) set(result[0], [{ value: result[1], place }]);
    // Any other command may write to a variable that it names.
    else if (name !== "message")
      for (const [index, text] of texts.entries()) {
        const isDownload = index === 0 && /^vcpkg_download/.test(name);
        const value = isDownload
          ? [{ text: downloadMark(place), site: place, doubt: "this patch is downloaded" }]
          : unknown(place, `${text} is set by ${name}()`);
        if (isDownload || (variables.has(text) && !/^vcpkg_(from|extract|download|apply|minimum)/.test(name)))
          variables.set(text, [{ value, place }]);
      }
  }
}

/** What the variable of a download holds, so that the call that unpacks it can be matched with it. */
export function downloadMark({ start }: Place): Bytes {
  return `<download ${start}>`;
}

function stringResult(site: Place, args: Argument[], texts: Bytes[]): [string, Value] | undefined {
  const of = (
    output: number,
    inputs: number[],
    compute: (...texts: Bytes[]) => Bytes | undefined,
  ): [string, Value] | undefined =>
    args.length === Math.max(output, ...inputs) + 1
      ? [
          texts[output] ?? "",
          derived(
            site,
            inputs.map((index) => args[index]?.value ?? []),
            compute,
          ),
        ]
      : undefined;
  switch (texts[0] === "REGEX" ? `REGEX ${texts[1]}` : texts[0]) {
    case "REPLACE":
      return of(3, [1, 2, 4], (from, to, text) => text.split(from).join(to));
    case "TOLOWER":
      return of(2, [1], (text) => text.toLowerCase());
    case "TOUPPER":
      return of(2, [1], (text) => text.toUpperCase());
    case "REGEX MATCH":
      return of(3, [2, 4], (pattern, text) => quickPattern(pattern, text)?.exec(text)?.[0]);
    case "REGEX REPLACE":
      return of(4, [2, 3, 5], (pattern, to, text) => {
        const found = quickPattern(pattern, text);
        return (
          found &&
          text.replace(found, (...groups: string[]) => to.replace(/\\(\d)/g, (_, n) => groups[Number(n)] ?? ""))
        );
      });
    default:
      return undefined;
  }
}

/** Only a pattern that means the same in JavaScript, and that cannot take long on this text. */
function quickPattern(pattern: Bytes, text: Bytes): RegExp | undefined {
  if (text.length > 32 || /\)[*+]|[{]|\(\?|\\\w/.test(pattern) || pattern.split(/[*+?|]/).length > 7) return undefined;
  try {
    return new RegExp(pattern, "g");
  } catch {
    return undefined;
  }
}
