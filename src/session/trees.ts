import { resolve } from "node:path";
import { closest } from "fastest-levenshtein";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { isWithin } from "../base/paths.js";
import { assertNoGitMarkers } from "../manifest/git-markers.js";
import { type Manifest, parseManifest } from "../manifest/manifest.js";
import { Project } from "../manifest/project.js";
import { type QueueSource, readFrom } from "../manifest/queue-source.js";
import { withSeries } from "../manifest/series.js";
import { sourceOf } from "../state/merging.js";
import type { Options } from "./options.js";

/** `listed` are the project's trees, from a caller that has them: listing them reads every manifest. */
export function loadManifest(project: Project, name: string, listed?: readonly string[]): Manifest {
  return readManifest(sourceOf(project, name), name, listed);
}

export function readManifest(from: QueueSource, name: string, listed?: readonly string[]): Manifest {
  const names = listed ?? from.project.names();
  const [usual, short] = [`manifests/${name}.yaml`, `manifests/${name}.yml`];
  const read = (file: string): Bytes | undefined =>
    names.includes(name) || from.files.has(file) ? readFrom(from, file, LIMITS.manifestBytes) : undefined;
  const [first, twin] = [read(usual), read(short)];
  if (first !== undefined && twin !== undefined)
    throw new PatchqError("manifest-invalid", `${short} names the same tree`, {
      file: usual,
      hint: "delete or rename one of them",
    });
  const [file, source] = twin === undefined ? [usual, first] : [short, twin];
  assertNoGitMarkers(source, file, name);
  if (source !== undefined) return withListedPatches(from, parsed(name, file, source));
  const hint =
    names.length > 0
      ? `did you mean ${closest(name, [...names])}? The trees are: ${names.join(", ")}`
      : "add one with: patchq init NAME SOURCE";
  throw new PatchqError("unknown-tree", `there is no manifest ${from.project.manifestFile(name)}`, { hint });
}

/** The last manifest parsed under each name. Every tree looks at the others, for folders that they share. */
const lastParsed = new Map<string, Manifest>();

function parsed(name: string, file: string, source: Bytes): Manifest {
  const known = lastParsed.get(file);
  const manifest = known?.source === source ? known : parseManifest(name, file, source);
  lastParsed.set(file, manifest);
  return manifest;
}

function withListedPatches(from: QueueSource, manifest: Manifest): Manifest {
  const { series, file } = manifest;
  if (!series) return manifest;
  const source = readFrom(from, series, LIMITS.seriesBytes);
  assertNoGitMarkers(source, series, manifest.name);
  if (source !== undefined) return withSeries(manifest, series, source);
  const details = {
    file,
    line: manifest.lineOf("series"),
    hint: "for a queue with no patches yet, make an empty file of that name",
  };
  throw new PatchqError("series-invalid", `${series} does not exist`, details);
}

export function projectOf(options: Options): Project {
  return Project.at(options.cwd ?? process.cwd());
}

/** The named trees; with no names, the tree that the current folder is in, or else all. */
export function chooseTrees(project: Project, names: readonly string[] | undefined, options: Options): string[] {
  if (names && names.length > 0) return [...new Set(names)];
  const all = project.names();
  if (all.length === 0)
    throw new PatchqError("unknown-tree", "manifests/ has no file with an `upstream` key", {
      hint: "add a tree with: patchq init NAME SOURCE",
    });
  const here = project.relative(resolve(options.cwd ?? "."));
  const around = here && all.length > 1 ? treeHolding(project, here) : undefined;
  return around ? [around.name] : all;
}

/** The manifest whose tree or patch folder holds a path of the project; of several, the innermost. */
export function treeHolding(project: Project, path: string): Manifest | undefined {
  const holders = soundManifests(project).flatMap((manifest) =>
    [manifest.tree, manifest.folder].filter((place) => isWithin(path, place)).map((place) => ({ manifest, place })),
  );
  return holders.sort((a, b) => b.place.length - a.place.length)[0]?.manifest;
}

/** A broken manifest is left out, and reported when its own tree is asked for. */
export function soundManifests(project: Project, names = project.names()): Manifest[] {
  return names.flatMap((name) => {
    try {
      return [loadManifest(project, name, names)];
    } catch {
      return [];
    }
  });
}

export function chooseTree(project: Project, name: string | undefined, options: Options): string {
  const [first = "", ...more] = chooseTrees(project, name === undefined ? [] : [name], options);
  if (more.length === 0) return first;
  throw new PatchqError("unknown-tree", "this command works on one tree at a time", {
    hint: `name one of: ${[first, ...more].join(", ")}`,
  });
}
