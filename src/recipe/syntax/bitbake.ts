// BitBake's variables, as a recipe and the files that it includes set them.

import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../../base/bytes.js";
import { addTo } from "../../base/collections.js";
import type { RecipeFiles } from "../model.js";
import { open } from "../reading.js";
import {
  closing,
  concat,
  derived,
  expand,
  fixed,
  join,
  known,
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
  words,
  written,
} from "../value.js";

export interface Assignment {
  operator: string;
  /** What follows the name, such as `append` and `libc-musl`. */
  overrides: string[];
  statement: Place;
  /** Between the quotes. */
  place: Place;
}

const STATEMENT =
  /^(?:export[ \t]+)?([\w${}./+:~-]+?(?:\[[\w.+${}-]+\])?)[ \t]*(\?\?=|\?=|:=|\+=|=\+|\.=|=\.|=)[ \t]*(["'])((?:.*\\[ \t]*\r?\n)*.*)\3[ \t]*$|^(require|include|inherit|inherit_defer)[ \t]+((?:.*\\\r?\n)*.*)|^[\w${}:. \t-]*\([ \t]*\)[ \t]*\{[ \t]*$[\s\S]*?(?:^\}|$(?![\s\S]))/dgm;

export class Datastore {
  readonly classes = new Set<string>();
  readonly assignments = new Map<string, Assignment[]>();
  /** The bodies of functions, which can change what the variables say. */
  readonly functions: Place[] = [];
  private readonly steps = new Steps();
  private readonly included = new Set<string>();
  private readonly immediate = new Set<Place>();

  /** `defaults` stand for bitbake.conf and the classes. */
  constructor(
    source: Source,
    private readonly files: RecipeFiles,
    private readonly defaults: (name: string, data: Datastore) => Value | undefined,
  ) {
    this.parse(source);
  }

  get(name: string): Value | undefined {
    const all = this.assignments.get(name) ?? [];
    let value: Value | undefined;
    let weak: Value | undefined;
    for (const { operator, place } of all.filter(({ overrides }) => overrides.length === 0)) {
      const own = this.fill(place);
      const space = operator.includes("+") ? " " : "";
      if (operator === "??=") weak = own;
      else if (operator === "?=") value ??= own;
      else if (/^[+.]=/.test(operator)) value = join(value ?? this.defaults(name, this) ?? [], space, own);
      else if (/^=[+.]/.test(operator)) value = join(own, space, value ?? this.defaults(name, this) ?? []);
      else value = own;
    }
    value ??= this.defaults(name, this) ?? weak;
    for (const { overrides, operator, place, statement } of all.filter((one) => one.overrides.length > 0)) {
      const [action, ...conditions] = overrides;
      const isPlain = conditions.length === 1 && /^[\w.+-]+$/.test(conditions[0] ?? "");
      const own = under(
        conditions.length === 0 ? undefined : isPlain ? conditions : [],
        join(operator === "+=" || (name === "SRC_URI" && conditions.length > 0) ? " " : "", this.fill(place)),
      );
      if (action === "append") value = join(value ?? [], own);
      else if (action === "prepend") value = join(own, value ?? []);
      else if (action !== "remove" || name !== "SRC_URI" || /\.patch|\.diff|\$\{|(?<!file):\/\//.test(textOf(own)))
        return unknown(statement, `${name} is replaced or shortened by :${overrides.join(":")}`);
    }
    return value;
  }

  private parse(source: Source): void {
    this.included.add(source.path);
    for (const match of source.text.matchAll(STATEMENT)) {
      const [whole, key, operator = "", , , directive] = match;
      const statement = placeIn(source, match.index, match.index + whole.length);
      const place = placeIn(source, ...(match.indices?.[key ? 4 : 6] ?? [0, 0]));
      if (key) {
        // Overrides were written with _ until 2021.
        const spelled = key.replace(
          /^(SRC_URI|FILESEXTRAPATHS)_(append|prepend|remove)(.*)/,
          (_, name, action, rest) => `${name}:${action}${rest.replaceAll("_", ":")}`,
        );
        const [name = "", ...overrides] = spelled.split(":");
        if (operator === ":=") this.immediate.add(place);
        addTo(this.assignments, name, { operator, overrides, statement, place });
      } else if (!directive) this.functions.push(statement);
      else if (directive.startsWith("inherit"))
        for (const word of words(written(place))) this.classes.add(textOf(word));
      else for (const word of words(this.fill(place))) this.include(word, source, directive === "require");
    }
  }

  /** A name is looked for beside the file, and then from each folder above it, one of which is the layer's. */
  private include(name: Value, from: Source, isRequired: boolean): void {
    const wanted = toText(known(name));
    for (let folder = posix.dirname(from.path); ; folder = posix.dirname(folder)) {
      const path = posix.join(folder, wanted);
      const source = path.startsWith("../") ? undefined : open(this.files, path);
      if (source && !this.included.has(path)) this.parse(source);
      if (source) return;
      if (folder === ".") break;
    }
    if (isRequired) throw unread(name, `${wanted} is in another layer`);
  }

  fill(place: Place): Value {
    const { source } = place;
    return expand(place, /\$\{|\\[ \t]*\r?\n/g, (at) => {
      if (source.text[at] === "\\") return [[], source.text.indexOf("\n", at) + 1];
      const close = closing(source.text, at + 1, place.end);
      const site = placeIn(source, at, close < 0 ? place.end : close);
      const name = source.text.slice(at + 2, site.end - 1);
      // With `:=`, these mean the file that is being read, which may be an included one.
      if (this.immediate.has(place) && /^(THISDIR|FILE_DIRNAME)$/.test(name))
        return [referenced(fixed(fromText(posix.dirname(source.path))), site), site.end];
      return [
        this.steps.follow(site, () =>
          name.startsWith("@") ? this.python(site, name) : referenced(this.get(name), site),
        ),
        site.end,
      ];
    });
  }

  /** The few expressions that recipes use for an address or an optional file. None is run. */
  private python(site: Place, code: Bytes): Value {
    const strings = [...code.matchAll(/'[^']*'|"[^"]*"/g)].map(({ 0: text, index }) =>
      this.fill(placeIn(site.source, site.start + 3 + index, site.start + 1 + index + text.length)),
    );
    const [first = [], second = [], third = [], fourth = []] = strings;
    const shape = code.replace(/'[^']*'|"[^"]*"/g, "S").replace(/[\s\\]|, *(True|1)(?=\)\.)/g, "");
    if (shape === "@bb.utils.contains(S,S,S,S,d)")
      return concat([
        under(/^\w[\w.+-]*$/.test(textOf(second)) ? [textOf(second)] : [], third),
        fixed(" "),
        under([], fourth),
      ]);
    if (shape === "@d.getVar(S).replace(S,S)")
      return derived(site, [referenced(this.get(textOf(first)), site), second, third], (text, from, to) =>
        text.split(from).join(to),
      );
    if (shape === "@gnome_verdir(S)") return gnomeSeries(site, first);
    const parts = /^@oe\.utils\.trim_version\(S,(\d)\)$/.exec(shape)?.[1];
    return parts ? derived(site, [first], (text) => text.split(".").slice(0, Number(parts)).join(".")) : unknown(site);
  }
}

/** The folder of GNOME's server that holds a version. */
export function gnomeSeries(site: Place, version: Value): Value {
  return derived(site, [version], (text) => text.split(".").slice(0, -1).join(".") || text);
}
