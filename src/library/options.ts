// A program without types can misspell an option, and `dry_run: true` must not rebase.

import { closest } from "fastest-levenshtein";
import { PatchqError } from "../base/error.js";

/** A set of option names. The compiler finds a name that is missing from it. */
export type Keys<Name extends PropertyKey> = Record<Name, true>;

export function keys<Name extends string>(...names: Name[]): Keys<NoInfer<Name>> {
  return Object.fromEntries(names.map((name) => [name, true])) as Keys<Name>;
}

export function requireKnown(options: unknown, known: Keys<string>): void {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null || Array.isArray(options))
    throw new PatchqError("usage", "the options must be an object");
  const unknown = Object.entries(options).find(
    ([key, value]) => value !== undefined && !Object.hasOwn(known, key),
  )?.[0];
  if (unknown === undefined) return;
  const names = Object.keys(known);
  throw new PatchqError("usage", `this function has no option ${unknown}`, {
    hint: `did you mean ${closest(unknown, names)}? The options are: ${names.sort().join(", ")}`,
  });
}
