// The variables and functions at the top level of a shell script. Nothing is run.

import type { Bytes } from "../../base/bytes.js";
import { LIMITS } from "../../base/limits.js";
import {
  closing,
  concat,
  derived,
  expand,
  fixed,
  join,
  type Place,
  placeIn,
  referenced,
  type Source,
  textOf,
  unknown,
  unread,
  type Value,
  written,
} from "../value.js";

export interface Word {
  value: Value;
  /** With its quotes. */
  place: Place;
}

const WORD =
  /(?:[^ \t\r\n"'\\$`;&|()<>]+|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*'|\\[^\r\n]|\$\{[^}]{0,200}\}|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$)+/y;
const GAP = /(?:[ \t\r\n]+|\\\r?\n|#.*)*/y;
const FUNCTION = /(?:function[ \t]+)?([\w-]+)[ \t]*\([ \t]*\)\s*\{(.*\}[ \t]*$|[\s\S]*?(?:^\}|$(?![\s\S])))/dmy;

export class Script {
  /** A plain variable is a list of one. */
  readonly variables = new Map<string, Word[]>();
  /** The place of each body, after its opening bracket, and of the whole definition with an empty line above it. */
  readonly functions = new Map<string, Place & { whole: Place }>();

  constructor(
    readonly source: Source,
    given: Record<string, Bytes>,
  ) {
    for (const [name, text] of Object.entries(given))
      this.variables.set(name, [{ value: fixed(text), place: placeIn(source, 0, 0) }]);
    let [depth, last, lastEnd] = [0, "", 0];
    for (let at = this.endOf(GAP, 0); at < source.text.length; at = this.endOf(GAP, at)) {
      FUNCTION.lastIndex = at;
      const definition = FUNCTION.exec(source.text);
      const end = definition ? at + definition[0].length : Math.max(this.endOf(WORD, at), at + 1);
      const text = source.text.slice(at, end);
      const before = source.text.slice(lastEnd, at);
      const isChained = /^[&|]$/.test(last);
      const isFirst = isChained || /^(|;|\)|\{|then|else|do)$/.test(last) || /(?<!\\\r?)\n/.test(before);
      if (definition)
        this.functions.set(definition[1] ?? "", {
          ...placeIn(source, ...(definition.indices?.[2] ?? [at, at])),
          whole: placeIn(source, at - (/\n(\r?\n)$/.exec(before)?.[1]?.length ?? 0), end),
        });
      else if (isFirst && /^(if|case|for|while|until|\{)$/.test(text)) depth++;
      else if (isFirst && /^(fi|esac|done|\})$/.test(text)) depth = Math.max(depth - 1, 0);
      else if (isFirst && /^(\.|source|eval)$/.test(text))
        throw unread(placeIn(source, at, end), "this line runs code that only the build can follow");
      at = !definition && /^\w+\+?=/.test(text) ? this.assign(placeIn(source, at, end), depth > 0 || isChained) : end;
      [last, lastEnd] = [text, at];
    }
  }

  get(name: string): Value | undefined {
    return this.variables.get(name)?.[0]?.value;
  }

  /** The words of each command in a function, one list for each line. */
  linesOf({ start, end }: Place): Word[][] {
    const lines: Word[][] = [[]];
    for (let at = start; at < end; ) {
      const from = this.endOf(GAP, at);
      if (/(?<!\\\r?)\n/.test(this.source.text.slice(at, from))) lines.push([]);
      at = Math.max(this.endOf(WORD, from), from + 1);
      if (from < end) lines.at(-1)?.push(this.word(placeIn(this.source, from, at)));
    }
    return lines.filter((line) => line.length > 0);
  }

  private endOf(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return at + (pattern.exec(this.source.text)?.[0].length ?? 0);
  }

  /** Gives where the assignment ends. */
  private assign(place: Place, isConditional: boolean): number {
    const { source } = this;
    const [head = "", name = "", plus] = /^(\w+)(\+?)=/.exec(textOf(written(place))) ?? [];
    const earlier = plus ? (this.variables.get(name) ?? []) : [];
    let [list, end] = [[this.word({ ...place, start: place.start + head.length })], place.end];
    if (source.text[end] === "(") {
      list = [...earlier];
      for (end = this.endOf(GAP, end + 1); source.text[end] !== ")"; end = this.endOf(GAP, end)) {
        const word = placeIn(source, end, this.endOf(WORD, end));
        end = word.end;
        if (word.start === end) throw unread(word, `the list ${name} has no closing bracket`);
        for (const one of this.alternatives(word)) list.push(one);
        if (list.length > LIMITS.recipeSteps) throw unread(word, `the list ${name} grows past the limit`);
      }
      end++;
    } else if (earlier[0] && list[0]) list = [{ ...list[0], value: join(earlier[0].value, list[0].value) }];
    this.variables.set(
      name,
      isConditional ? [{ value: unknown(place, `${name} depends on a condition`), place }] : list,
    );
    return end;
  }

  /** `name{,.sig}` is two words, and `${list[@]}` is that list's. */
  private alternatives(place: Place): Word[] {
    const words = this.variables.get(/^"?\$\{(\w+)\[@\]\}"?$/.exec(textOf(written(place)))?.[1] ?? "");
    if (words) return words;
    const [suffix, list] = /(?<!\$)\{([\w.]*(?:,[\w.]*)+)\}$/.exec(textOf(written(place))) ?? [];
    if (!suffix || !list) return [this.word(place)];
    const { value } = this.word({ ...place, end: place.end - suffix.length });
    return list.split(",").map((ending) => ({ value: join(value, ending), place }));
  }

  private word(place: Place): Word {
    return { value: this.fill(place, false), place };
  }

  private fill(place: Place, isQuoted: boolean): Value {
    const { source } = place;
    const { text } = source;
    return expand(place, isQuoted ? /[$`\\]/g : /["'$`\\]/g, (at) => {
      const next = text.charAt(at + 1);
      if (text[at] === "\\") return /[\r\n]/.test(next) ? [[], text.indexOf("\n", at) + 1] : [fixed(next), at + 2];
      if (text[at] === "'" || text[at] === '"') {
        const end = this.endOf(text[at] === "'" ? /'[^']*'?/y : /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?/y, at);
        const inner = placeIn(source, at + 1, end - 1);
        return [text[at] === "'" ? written(inner) : this.fill(inner, true), end];
      }
      const end = next === "{" ? closing(text, at + 1, place.end) : this.endOf(/\$\w+/y, at);
      if (text[at] === "`" || end <= at) return [unknown(placeIn(source, at, place.end)), place.end];
      return [this.parameter(placeIn(source, at, end)), end];
    });
  }

  private parameter(site: Place): Value {
    const [head = "", name = "", operator] =
      /^\$\{?(\w+)(%%?|##?|\/\/?|:(?=\d|:)|\^\^|,,)?/.exec(textOf(written(site))) ?? [];
    const value = referenced(this.get(name), site);
    const rest = placeIn(site.source, site.start + head.length, Math.max(site.end - 1, site.start + head.length));
    if (!operator) return rest.start === rest.end ? value : unknown(site);
    const argument = textOf(written(rest)).includes("${") ? unknown(rest) : concat([this.fill(rest, true)]);
    return derived(site, [value, argument], (text, given) => modified(text, operator, given));
  }
}

function modified(text: Bytes, operator: string, argument: Bytes): Bytes | undefined {
  if (operator === "^^" || operator === ",,") return operator === "^^" ? text.toUpperCase() : text.toLowerCase();
  if (operator === ":") {
    const [, from, length] = /^(\d*)(?::(\d+))?$/.exec(argument) ?? [];
    return from === undefined
      ? undefined
      : text.slice(Number(from), length === undefined ? undefined : Number(from) + Number(length));
  }
  const [glob = "", ...replacement] = operator.startsWith("/") ? argument.split("/") : [argument];
  if (/[["']|^[#%]/.test(glob) || glob.split("*").length > 3 || text.length > 64) return undefined;
  const pattern = glob
    .replace(/[^\w*?]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*");
  if (operator.startsWith("/"))
    return text.replace(new RegExp(pattern, operator === "//" ? "g" : ""), () => replacement.join("/"));
  const lengths = Array.from({ length: text.length + 1 }, (_, length) =>
    operator.length === 1 ? length : text.length - length,
  );
  const whole = new RegExp(`^${pattern}$`);
  if (operator.startsWith("#")) return text.slice(lengths.find((length) => whole.test(text.slice(0, length))) ?? 0);
  return text.slice(0, text.length - (lengths.find((length) => whole.test(text.slice(text.length - length))) ?? 0));
}
