import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { blockItem } from "./edit.js";
import { type Manifest, parseManifest } from "./manifest.js";
import { type Pin, pinFields, revealed } from "./pin.js";
import type { PatchEntry } from "./schema.js";
import { yamlLines } from "./yaml-scalar.js";

type Settings = Pick<Manifest, "name"> &
  Partial<Pick<Manifest, "track" | "include" | "exclude" | "keep" | "submodules" | "tree" | "mode">>;

/** A new manifest, with only the keys that differ from their defaults. */
export function createManifest(
  file: string,
  settings: Settings,
  pin: Pin,
  {
    patches,
    folder,
    series,
    fuzz,
    whitespace,
  }: { patches: { entry: PatchEntry }[] } & Partial<Pick<Manifest, "folder" | "series" | "fuzz" | "whitespace">>,
): Manifest {
  const { name, track, include, exclude, keep, submodules, tree, mode } = settings;
  const unless = (value: string | undefined, usual: string): string | undefined =>
    value === usual ? undefined : value;
  const head = [
    "upstream:",
    ...yamlLines("  ", { ...pinFields(pin, revealed(pin)), track, include, exclude, submodules }),
    ...yamlLines("", {
      tree: unless(tree, `vendor/${name}`),
      folder: series ? undefined : unless(folder, `patches/${name}`),
      mode: unless(mode, "checkout"),
      keep,
      fuzz: fuzz || undefined,
      whitespace,
      series,
    }),
    series ? "" : patches.length > 0 ? "patches:\n" : "patches: []\n",
  ];
  const items = (series ? [] : patches).map(({ entry }) => blockItem(entry, "  ", "\n"));
  try {
    return parseManifest(name, file, fromText(head.join("\n")) + items.join(""));
  } catch (thrown) {
    // The fault lies in an option, and the file and line that it names do not exist.
    if (thrown instanceof PatchqError) throw new PatchqError("usage", thrown.message);
    throw thrown;
  }
}
