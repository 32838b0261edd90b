// The tags, macros and %prep of an RPM spec.

import type { Bytes } from "../../base/bytes.js";
import {
  allOf,
  type Condition,
  closing,
  expand,
  fixed,
  join,
  known,
  matchesIn,
  type Place,
  placeIn,
  referenced,
  type Source,
  Steps,
  textOf,
  trim,
  unknown,
  unread,
  type Value,
  written,
} from "../value.js";

export interface Line {
  /** In lower case. */
  tag: string;
  value: Value;
  place: Place;
  when?: Condition;
}

const SECTION =
  /^%(package|description|prep|conf|build|install|check|clean|files|changelog|patchlist|sourcelist|generate_buildrequires|p(re|ost)(un|trans)?)(?!\w)/;

export class Spec {
  /** Those of the main package, and every `Source` and `Patch`. */
  readonly tags: Line[] = [];
  readonly prep: Line[] = [];
  private readonly macros = new Map<string, () => Value>();
  private readonly steps = new Steps();

  constructor(readonly source: Source) {
    const conditions: Condition[] = [];
    let section = "";
    for (const [, place] of matchesIn(source, /^[ \t]*([^#\s](?:.*\\\r?\n)*.*)/dgm) as [Place, Place][]) {
      const text = textOf(written(place));
      const when = allOf(conditions);
      const after = (head: Bytes): Place => placeIn(source, place.start + head.length, place.end);
      const [definition, kind, name = ""] = /^%(global|define)[ \t]+(\w+)[ \t]+/.exec(text) ?? [];
      const [head, tag = ""] = /^(\w+)[ \t]*:/.exec(text) ?? [];
      if (/^%(else|elif\w*|endif)\b/.test(text)) conditions.pop();
      if (/^%(if|el)/.test(text)) conditions.push(variantsOf(text.trim()));
      else if (text.startsWith("%endif")) continue;
      else if (SECTION.test(text)) section = SECTION.exec(text)?.[1] ?? "";
      else if (definition) {
        const value = kind === "global" ? trim(this.fill(after(definition))) : undefined;
        this.define(name, place, when, () => value ?? trim(this.fill(after(definition))));
      } else if (section === "prep") this.prep.push({ tag: "", value: trim(this.fill(place)), place, when });
      else if (section === "patchlist") this.tags.push({ tag: "patch", value: trim(this.fill(place)), place, when });
      else if (section !== "" && section !== "package") continue;
      else if (head && (section === "" || /^(source|patch)\d*$/i.test(tag))) {
        const value = trim(this.fill(after(head)));
        this.tags.push({ tag: tag.toLowerCase(), value, place, when });
        if (/^(name|version|release|url)$/i.test(tag))
          for (const key of [tag.toLowerCase(), tag.toUpperCase()]) this.define(key, place, when, () => value);
      } else if (/^%(include|\{load)\b|^%\{.*\bPatch\d*:/.test(text))
        throw unread(place, "this line may add patches, and only rpm can tell");
    }
  }

  macro(name: string): Value | undefined {
    return this.macros.get(name)?.();
  }

  private define(name: string, place: Place, when: Condition | undefined, value: () => Value): void {
    this.macros.set(name, when ? () => unknown(place, `%${name} depends on a condition`) : value);
  }

  private fill(place: Place): Value {
    const { source } = place;
    return expand(place, /%/g, (at) => {
      const isBraced = /[{(]/.test(source.text.charAt(at + 1));
      const end = isBraced
        ? closing(source.text, at + 1, place.end)
        : at + (/^%\??\w*/.exec(source.text.slice(at, at + 200))?.[0].length ?? 1);
      const site = placeIn(source, at, end < 0 ? place.end : end);
      return end === at + 1 ? undefined : [this.steps.follow(site, () => this.reference(site)), site.end];
    });
  }

  private reference(site: Place): Value {
    const text = textOf(written(site));
    const name = /^%\{?\??(\w+)\}?$/.exec(text)?.[1] ?? "";
    if (this.macros.has(name)) return referenced(this.macro(name), site);
    if (name === "nil") return [];
    const [head] = /^%(?:\{pypi_source[ \t]*|pypi_source$)/.exec(text) ?? [];
    if (!head) return unknown(site);
    const argument = trim(
      this.fill(placeIn(site.source, site.start + head.length, Math.max(site.end - 1, site.start + head.length))),
    );
    const project =
      argument.length > 0 ? argument : (this.macro("srcname") ?? this.macro("pypi_name") ?? this.macro("name") ?? []);
    if (/\s/.test(textOf(project))) return unknown(site);
    return join(
      fixed(`https://files.pythonhosted.org/packages/source/${known(project).charAt(0)}/`),
      project,
      "/",
      project,
      "-",
      this.macro("version") ?? [],
      ".tar.gz",
    );
  }
}

function variantsOf(test: Bytes): Condition {
  const [, architectures] = /^%ifarch[ \t]+([\w \t]+)$/.exec(test) ?? [];
  const [, ...names] = /^%if[ \t]+(?:%\{with[ \t]+(\w+)\}|0%\{\?(\w+)\})$/.exec(test) ?? [];
  return architectures?.split(/[ \t]+/) ?? names.filter(Boolean);
}
