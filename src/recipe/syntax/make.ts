// As much of GNU make as it takes to read the variables that name a source.

import type { Bytes } from "../../base/bytes.js";
import {
  closing,
  derived,
  expand,
  fixed,
  join,
  matchesIn,
  type Place,
  placeIn,
  referenced,
  type Source,
  Steps,
  textOf,
  trim,
  unknown,
  type Value,
  written,
} from "../value.js";

export class Makefile {
  /** A variable that is set with `=` is expanded where it is used. */
  private readonly variables = new Map<string, () => Value>();
  private readonly places = new Map<string, Place>();
  private readonly steps = new Steps();

  /** `macros` are what the build defines for `$(call …)`. */
  constructor(
    readonly source: Source,
    given: Record<string, Bytes> = {},
    private readonly macros: Record<string, (...args: Value[]) => Value> = {},
  ) {
    for (const [name, text] of Object.entries(given)) this.variables.set(name, () => fixed(text));
    let [conditions, defines] = [0, 0];
    for (const [line] of matchesIn(source, /^(?:[^\\\r\n]+|\\\r?\n|\\.?)+/dgm) as [Place][]) {
      const text = textOf(written(line));
      const [, directive, defined = ""] =
        /^[ \t]*(define|endef|ifn?eq|ifn?def|endif)\b[ \t]*([^\s=]*)/.exec(text) ?? [];
      if (directive === "define" && defines++ === 0)
        this.set(defined, line, () => unknown(line, `${defined} is a script`));
      else if (directive === "endef") defines--;
      else if (defines > 0) continue;
      else if (directive) conditions += directive === "endif" ? -1 : 1;
      else this.assign(line, text, conditions > 0);
    }
  }

  get(name: string): Value | undefined {
    const value = this.variables.get(name)?.();
    return value && trim(value);
  }

  /** The addresses in OpenWrt's `define Download/…` blocks. */
  downloads(): Value[] {
    const blocks = matchesIn(this.source, /^define Download\/.*\r?\n((?:(?!endef|define ).*\r?\n)*)/dgm);
    return blocks.flatMap(([, body]) => (body ? [this.fill(body)] : []));
  }

  /** Where a variable was last set. */
  placeOf(name: string): Place | undefined {
    return this.places.get(name);
  }

  private set(name: string, place: Place, value: () => Value): void {
    this.variables.set(name, value);
    this.places.set(name, place);
  }

  private assign(line: Place, text: Bytes, isConditional: boolean): void {
    const [head, name, operator] =
      /^[ \t]*(?:(?:export|override)[ \t]+)?([\w./-]+)[ \t]*(:{0,2}=|[?+!]=)[ \t]*/.exec(text) ?? [];
    if (!head || !name) return;
    const comment = text.search(/(?<!\\)#/);
    const place = placeIn(line.source, line.start + head.length, comment < 0 ? line.end : line.start + comment);
    const earlier = this.variables.get(name);
    if (operator === "?=" && earlier) return;
    if (isConditional || operator === "!=")
      this.set(name, line, () => unknown(line, `${name} depends on a condition or a command`));
    else if (operator === "+=" && earlier)
      this.set(name, line, () => this.steps.follow(line, () => join(earlier(), " ", this.fill(place))));
    else if (operator?.startsWith(":")) {
      const value = this.fill(place);
      this.set(name, line, () => value);
    } else this.set(name, line, () => this.fill(place));
  }

  private fill(place: Place): Value {
    const { source } = place;
    return expand(place, /\$|\\\r?\n/g, (at) => {
      if (source.text[at] === "\\") return [fixed(" "), source.text.indexOf("\n", at) + 1];
      const close = /[({]/.test(source.text.charAt(at + 1)) ? closing(source.text, at + 1, place.end) : -1;
      const site = placeIn(source, at, close < 0 ? place.end : close);
      return [close < 0 ? unknown(site) : this.steps.follow(site, () => this.reference(site)), site.end];
    });
  }

  private reference(site: Place): Value {
    const { source, start, end } = site;
    const inner = source.text.slice(start + 2, end - 1);
    if (/^[\w./-]+$/.test(inner)) return referenced(this.variables.get(inner)?.(), site);
    const [, variable, from = "", to = ""] = /^(\w+):([^=%$]*)=([^%$]*)$/.exec(inner) ?? [];
    if (variable)
      return derived(site, [referenced(this.get(variable), site)], (text) =>
        text.endsWith(from) ? text.slice(0, text.length - from.length) + to : text,
      );
    const [head, name = ""] = /^(\w+)[ \t]+/.exec(inner) ?? [];
    if (!head) return unknown(site);
    const args = argumentsIn(placeIn(source, start + 2 + head.length, end - 1)).map((place) => this.fill(place));
    const macro = name === "call" ? textOf(args[0] ?? []) : "";
    if (Object.hasOwn(this.macros, macro)) return this.macros[macro]?.(...args.slice(1).map(trim)) ?? [];
    if (name === "strip") return trim(args[0] ?? []);
    const compute = FUNCTIONS.get(name);
    return compute?.length === args.length ? derived(site, args, compute) : unknown(site);
  }
}

const wordsIn = (text: Bytes): Bytes[] => text.split(/[ \t]+/).filter(Boolean);

const FUNCTIONS = new Map<string, (...texts: Bytes[]) => Bytes | undefined>([
  ["subst", (from, to, text) => (from ? text.split(from).join(to) : undefined)],
  [
    "basename",
    (text) =>
      wordsIn(text)
        .map((word) => word.replace(/\.[^./]*$/, ""))
        .join(" "),
  ],
  ["firstword", (text) => wordsIn(text)[0] ?? ""],
  ["lastword", (text) => wordsIn(text).at(-1) ?? ""],
  ["word", (number, text) => wordsIn(text)[Number(number) - 1] ?? ""],
]);

function argumentsIn({ source, start, end }: Place): Place[] {
  const places: Place[] = [];
  let [from, depth] = [start, 0];
  for (let at = start; at < end; at++) {
    const character = source.text.charAt(at);
    depth += "({".includes(character) ? 1 : ")}".includes(character) ? -1 : 0;
    if (character !== "," || depth > 0) continue;
    places.push(placeIn(source, from, at));
    from = at + 1;
  }
  return [...places, placeIn(source, from, end)];
}
