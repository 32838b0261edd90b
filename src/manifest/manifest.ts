import { posix } from "node:path";
import type * as z from "zod/mini";
import type { Bytes } from "../base/bytes.js";
import { fromText } from "../base/bytes.js";
import { pathMatcher } from "../base/globs.js";
import { isWithin, tidyPath } from "../base/paths.js";
import type { Recipe, RecipeFiles } from "../recipe/model.js";
import { type Pin, pinOf } from "./pin.js";
import { STATE } from "./project.js";
import { manifestSchema, type PatchEntry } from "./schema.js";
import { keysAt, typed } from "./typed.js";
import type { UpstreamSettings } from "./upstream-schema.js";
import { checkUpstream, upstreamSettings } from "./upstream-schema.js";
import { YamlFile } from "./yaml-file.js";

type Fields = z.infer<typeof manifestSchema>;

export type TreeMode = NonNullable<Fields["mode"]>;

/** A manifest with its defaults filled in. Every other key is as the schema has it. Paths are relative to the project's root. */
export interface Manifest extends Omit<Fields, "version" | "upstream">, UpstreamSettings {
  name: string;
  file: string;
  source: Bytes;
  pin: Pin;
  tree: string;
  folder: string;
  mode: TreeMode;
  keep: string[];
  fuzz: number;
  patches: PatchEntry[];
  /** The bytes of the series file, which then gives `patches`. */
  seriesSource?: Bytes;
  /** The recipe that has the pin and the list. `file` is then the recipe's, unless a manifest names it. */
  recipe?: HeldRecipe;
  lineOf(...path: PropertyKey[]): number;
  /** Where a patch is listed. */
  placeOfPatch(index: number): { file: string; line: number };
}

export interface HeldRecipe extends Recipe {
  /** The files that it was read from. */
  texts: ReadonlyMap<string, Bytes>;
  files: RecipeFiles;
  /** Where it would have another version. The checksum stays the old one. */
  pinAt(version: string): Pin;
}

/** By file. Every tree looks at the others, and a text that is written is read back at once and then opened. */
const lastParsed = new Map<string, Manifest>();

export function parseManifest(name: string, file: string, source: Bytes): Manifest {
  const known = lastParsed.get(file);
  if (known?.name === name && known.source === source) return known;
  const yaml = new YamlFile(source, file);
  const { version: _, upstream, ...fields } = yaml.check(typed(yaml.value(), manifestSchema), manifestSchema, keysAt);
  const series = fields.series && tidyPath(fields.series);
  const tree = tidyPath(fields.tree ?? `vendor/${name}`);
  const folder = tidyPath(fields.folder ?? (series ? posix.dirname(series) : `patches/${name}`));
  if (series && fields.patches?.length)
    throw yaml.error(["series"], "`series` and `patches` both list the queue; keep one of them");
  // Patches may lie inside the tree, as in a Debian source package. They are then the host's own files.
  const inTree = [folder, series].flatMap((path) =>
    path?.startsWith(`${tree}/`) ? [path.slice(tree.length + 1)] : [],
  );
  if (inTree.length > 0 && fields.mode !== "files")
    throw yaml.error(
      [fields.folder ? "folder" : series ? "series" : "tree"],
      `the patches lie inside the tree ${tree}, which needs \`mode: files\``,
    );
  const manifest: Manifest = {
    ...{ ...fields, ...upstreamSettings(upstream), name, file, source, series, tree, folder },
    pin: pinOf(upstream, yaml, ["upstream"]),

    mode: fields.mode ?? "checkout",
    keep: [...(fields.keep ?? []), ...inTree],
    references: fields.references?.map((reference) => ({ ...reference, file: tidyPath(reference.file) })),
    fuzz: fields.fuzz ?? 0,
    patches: (fields.patches ?? []).map((entry) => ({ ...entry, file: tidyPath(entry.file) })),
    lineOf: (...path) => yaml.lineOf(path),
    placeOfPatch: (index) => ({ file, line: yaml.lineOf(["patches", index]) }),
  };
  checkRules(manifest, yaml);
  checkUpstream(upstream, manifest, manifest.mode, yaml);
  lastParsed.set(file, manifest);
  return manifest;
}

export function checkRules(manifest: Manifest, yaml: YamlFile): void {
  const { tree, folder, mode } = manifest;
  const listed = new Set<string>();
  for (const [index, { file }] of manifest.patches.entries()) {
    if (listed.has(file)) throw yaml.error(["patches", index], `${file} is listed twice`);
    if (isBaseFile(file)) throw yaml.error(["patches", index], `${file} is patchq's own file, and no patch`);
    listed.add(file);
  }
  const overlap =
    ["manifests", STATE].find((other) => overlaps(tree, other)) ?? (isWithin(tree, folder) ? folder : undefined);
  if (overlap) throw yaml.error(["tree"], `the tree ${tree} and ${overlap} may not lie inside one another`);
  if (folder === ".")
    throw yaml.error(["series"], "a series file at the project's root needs `folder`, to say where the patches are");
  const isUpstreams = upstreamsIn(manifest);
  for (const [index, { file }] of (manifest.references ?? []).entries()) {
    const isOwn =
      [manifest.file, manifest.series, `manifests/${manifest.name}.base`].includes(file) ||
      listed.has(posix.relative(folder, file)) ||
      isBaseFile(posix.relative(folder, file)) ||
      isWithin(file, STATE);
    if (isUpstreams(file) || isOwn)
      throw yaml.error(["references", index, "file"], `patchq writes ${file} itself, so it cannot be a reference`);
  }
  if (isWithin(folder, STATE)) throw yaml.error(["folder"], `patches may not be kept in ${STATE}`);
  if (manifest.keep.length > 0 && mode !== "files") throw yaml.error(["keep"], "`keep` needs `mode: files`");
}

/** Tells the project's paths that are upstream's: those in the tree, and not under `keep`. */
export function upstreamsIn({ tree, keep }: Pick<Manifest, "tree" | "keep">): (path: string) => boolean {
  const isKept = pathMatcher(keep);
  return (path) => isWithin(path, tree) && !isKept(fromText(path.slice(tree.length + 1)));
}

export function overlaps(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/** `.base`, or `.NAME.base` in a folder that several trees share. */
export function isBaseFile(file: string): boolean {
  return /^(\.[^/]+)?\.base$/.test(file);
}

/** The variants that a manifest's patches name, in the order of their first use. */
export function variantsOf({ patches }: Pick<Manifest, "patches">): string[] {
  return [...new Set(patches.flatMap(({ when = [] }) => when))];
}

/** The queues that must all apply: that with no variant, and that with each variant alone. */
export function everyVariant(manifest: Pick<Manifest, "patches">): string[][] {
  return [[], ...variantsOf(manifest).map((name) => [name])];
}

export function isActive({ when }: Pick<PatchEntry, "when">, variants: readonly string[]): boolean {
  return !when || when.some((name) => variants.includes(name));
}
