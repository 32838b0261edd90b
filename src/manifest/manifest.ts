import type * as z from "zod/mini";
import type { Bytes } from "../base/bytes.js";
import { isWithin } from "../base/paths.js";
import { type Pin, pinOf } from "./pin.js";
import { STATE } from "./project.js";
import { manifestSchema, type PatchEntry } from "./schema.js";
import { keysAt, typed } from "./typed.js";
import type { UpstreamSettings } from "./upstream-schema.js";
import { checkUpstream, upstreamSettings } from "./upstream-schema.js";
import { tidyPath } from "./values.js";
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
  lineOf(...path: PropertyKey[]): number;
}

export function parseManifest(name: string, file: string, source: Bytes): Manifest {
  const yaml = new YamlFile(source, file);
  const { version: _, upstream, ...fields } = yaml.check(typed(yaml.value(), manifestSchema), manifestSchema, keysAt);
  const manifest: Manifest = {
    ...{ ...fields, ...upstreamSettings(upstream), name, file, source },
    pin: pinOf(upstream, yaml, ["upstream"]),
    tree: tidyPath(fields.tree ?? `vendor/${name}`),
    folder: tidyPath(fields.folder ?? `patches/${name}`),
    mode: fields.mode ?? "checkout",
    keep: fields.keep ?? [],
    fuzz: fields.fuzz ?? 0,
    patches: (fields.patches ?? []).map((entry) => ({ ...entry, file: tidyPath(entry.file) })),
    lineOf: (...path) => yaml.lineOf(path),
  };
  checkRules(manifest, yaml);
  checkUpstream(upstream, manifest, manifest.mode, yaml);
  return manifest;
}

function checkRules(manifest: Manifest, yaml: YamlFile): void {
  const { tree, folder, mode } = manifest;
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
}

export function overlaps(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}
