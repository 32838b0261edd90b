// What patch-package, pnpm and yarn share: each patches a package of npm that package.json asks for.

import { posix } from "node:path";
import { fromText } from "../../base/bytes.js";
import type { RecipeFiles } from "../model.js";
import { open } from "../reading.js";
import { matchesIn, type Place, type Source, textOf, type Value, written } from "../value.js";

/** The string members of a JSON file, at any depth, as the places of the whole, the key and the value. */
export function membersOf(source: Source | undefined): [Place, Place, Place][] {
  return source ? (matchesIn(source, /"([^"\\\n]*)"[ \t]*:[ \t]*"([^"\\\n]*)"/dg) as [Place, Place, Place][]) : [];
}

/** The version ranges under which package.json asks for a package. */
export function rangesOf(files: RecipeFiles, folder: string, name: string): Value[] {
  const members = membersOf(open(files, posix.join(folder, "package.json")));
  return members.flatMap(([, key, value]) => (textOf(written(key)) === fromText(name) ? [written(value)] : []));
}
