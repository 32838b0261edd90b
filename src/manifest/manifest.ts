import type { Bytes } from "../base/bytes.js";
import { isWithin } from "../base/paths.js";
import { type Pin, pinOf } from "./pin.js";
import { STATE } from "./project.js";
import { entrySchema, fromSchema, manifestSchema, type PatchEntry, tidyPath, upstreamSchema } from "./schema.js";
import { YamlFile } from "./yaml-file.js";

export type TreeMode = "checkout" | "files" | "submodule";

/** A manifest with its defaults filled in. Paths are relative to the project's root. */
export interface Manifest {
  name: string;
  file: string;
  source: Bytes;
  pin: Pin;
  track?: string;
  include: string[];
  exclude: string[];
  submodules: boolean;
  tree: string;
  folder: string;
  mode: TreeMode;
  keep: string[];
  fuzz: number;
  verify?: string;
  patches: PatchEntry[];
  lineOf(...path: PropertyKey[]): number;
}

export function parseManifest(name: string, file: string, source: Bytes): Manifest {
  const yaml = new YamlFile(source, file);
  const fields = yaml.check(typed(yaml.value()), manifestSchema, keysAt);
  const { track, include = [], exclude = [], submodules = false } = fields.upstream;
  const manifest: Manifest = {
    ...{ name, file, source, track, include, exclude, submodules, verify: fields.verify },
    pin: pinOf(fields.upstream, yaml, ["upstream"]),
    tree: tidyPath(fields.tree ?? `vendor/${name}`),
    folder: tidyPath(fields.folder ?? `patches/${name}`),
    mode: fields.mode ?? "checkout",
    keep: fields.keep ?? [],
    fuzz: fields.fuzz ?? 0,
    patches: (fields.patches ?? []).map((entry) => ({ ...entry, file: tidyPath(entry.file) })),
    lineOf: (...path) => yaml.lineOf(path),
  };
  checkRules(manifest, yaml);
  return manifest;
}

function checkRules(manifest: Manifest, yaml: YamlFile): void {
  const { tree, folder, mode, pin } = manifest;
  const listed = new Set<string>();
  for (const [index, { file }] of manifest.patches.entries()) {
    if (listed.has(file)) throw yaml.error(["patches", index], `${file} is listed twice`);
    if (file === ".base") throw yaml.error(["patches", index], ".base is patchq's own file, and no patch");
    listed.add(file);
  }
  const overlap = ["manifests", STATE, folder].find((other) => overlaps(tree, other));
  if (overlap) throw yaml.error(["tree"], `the tree ${tree} and ${overlap} may not lie inside one another`);
  if (isWithin(folder, STATE)) throw yaml.error(["folder"], `patches may not be kept in ${STATE}`);
  if (manifest.keep.length > 0 && mode !== "files") throw yaml.error(["keep"], "`keep` needs `mode: files`");
  if (pin.kind === "archive" && (manifest.track || manifest.submodules)) {
    throw yaml.error(
      ["upstream", manifest.track ? "track" : "submodules"],
      "this needs a git upstream, not an archive",
    );
  }
  const isPartial = pin.subdir || manifest.include.length + manifest.exclude.length > 0 || manifest.submodules;
  if (mode === "submodule" && (isPartial || pin.kind === "archive")) {
    throw yaml.error(
      ["mode"],
      "a submodule is one whole git repository: it takes no archive, subdir, filters or submodules",
    );
  }
}

export function overlaps(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

function keysAt(path: readonly PropertyKey[]): string[] {
  const last = path.at(-1);
  if (last === undefined) return Object.keys(manifestSchema.shape);
  const schema = last === "upstream" ? upstreamSchema : last === "from" ? fromSchema : entrySchema;
  return Object.keys(schema.shape);
}

/** A key with no value is as good as left out. So is a subdir that names the top. */
function isBlank(key: string, value: unknown): boolean {
  if (typeof value !== "string") return value === null;
  return /^(~|null|)$/.test(value) || (key === "subdir" && /^\.\/?$/.test(value));
}

/** Gives the few values that are not text their types, and the short forms their long ones. */
function typed(value: unknown, key?: string): unknown {
  if (Array.isArray(value)) {
    return value.map((item) => (key === "patches" && typeof item === "string" ? { file: item } : typed(item)));
  }
  if (value !== null && typeof value === "object") {
    const given = Object.entries(value).filter(([name, item]) => !isBlank(name, item));
    return Object.fromEntries(given.map(([name, item]) => [name, typed(item, name)]));
  }
  if (typeof value !== "string") return value;
  if (key === "version" || key === "fuzz" || key === "strip") return /^\d+$/.test(value) ? Number(value) : value;
  if (key === "submodules" && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  return key === "include" || key === "exclude" || key === "keep" ? [value] : value;
}
