import { posix } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { LIMITS } from "../base/limits.js";
import type { Manifest } from "../manifest/manifest.js";
import { parseBase } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import { patchLocation } from "../manifest/queue.js";
import { type ProjectFiles, type QueueSource, readFrom } from "../manifest/queue-source.js";
import { commentedOut } from "../manifest/series.js";
import { otherUserOf } from "../recipe/recipes.js";
import { soundManifests } from "./trees.js";

// Several trees may keep their patches in one folder.

/**
 * Where a tree's base is recorded: wherever it is now. A new record goes into the patch folder, but not beside a series
 * file, where tools such as Electron's lint allow only what the series lists.
 */
export function baseFileOf(from: QueueSource, manifest: Manifest): string {
  const read = (file: string): Bytes | undefined => readFrom(from, file, LIMITS.manifestBytes);
  const [inFolder, beside] = [baseInFolder(from.project, manifest, read), baseBesideManifest(manifest)];
  return read(inFolder) === undefined && (manifest.series || read(beside) !== undefined) ? beside : inFolder;
}

export function baseBesideManifest({ name }: Pick<Manifest, "name">): string {
  return `manifests/${name}.base`;
}

/** `.base`, or `.NAME.base` if other trees use the folder. A `.base` from before that stays with the tree whose upstream it names. */
function baseInFolder(project: Project, manifest: Manifest, read: (file: string) => Bytes | undefined): string {
  const ownFile = (one: Manifest): string => patchLocation(one, `.${one.name}.base`);
  const hasOwn = (one: Manifest): boolean =>
    [ownFile(one), baseBesideManifest(one)].some((file) => read(file) !== undefined);
  if (read(ownFile(manifest)) !== undefined) return ownFile(manifest);
  const plain = patchLocation(manifest, ".base");
  const others = otherManifests(project, manifest).filter(({ folder }) => folder === manifest.folder);
  if (others.length === 0) return plain;
  const source = read(plain);
  if (source === undefined || hasOwn(manifest)) return ownFile(manifest);
  const base = parseBase(source, plain);
  const likeness = ({ pin }: Manifest): number => 2 * Number(pin.source === base.source) + Number(pin.id === base.id);
  const [owner] = [manifest, ...others.filter((one) => !hasOwn(one))].sort(
    (a, b) => likeness(b) - likeness(a) || (a.name < b.name ? -1 : 1),
  );
  return owner === manifest ? plain : ownFile(manifest);
}

/** Tells, of a file in a tree's patch folder, whether it is known not to be one of that tree's patches. */
export function isForeignPatch(project: Project, manifest: Manifest, files?: ProjectFiles): (file: string) => boolean {
  const others = otherManifests(project, manifest, files);
  const taken = new Set(others.flatMap((other) => other.patches.map(({ file }) => patchLocation(other, file))));
  const off = [manifest, ...others].map((one) => ({ folder: one.folder, names: commentedOut(one) }));
  const isIgnored = pathMatcher(manifest.ignore ?? []);
  return (file) => {
    const path = patchLocation(manifest, file);
    return (
      taken.has(path) ||
      isIgnored(fromText(file)) ||
      off.some(({ folder, names }) => names.has(posix.relative(folder, path)))
    );
  };
}

/** The other trees that list a patch file too. */
export function otherUsersOf(project: Project, manifest: Manifest, path: string): string[] {
  const lists = (other: Manifest): boolean =>
    other.patches.some(({ file, from }) => !from && patchLocation(other, file) === path);
  const { recipe } = manifest;
  const sibling = recipe && otherUserOf(recipe, path, recipe.files);
  return sibling ? [sibling] : otherManifests(project, manifest).flatMap((other) => (lists(other) ? [other.name] : []));
}

/** Refuses to change a series file that is another tree's list too. */
export function requireOwnSeries(project: Project, manifest: Manifest): void {
  const other = otherManifests(project, manifest).find(({ series }) => series === manifest.series);
  if (!other) return;
  throw new PatchqError("exists", `${manifest.series} must be rewritten, and ${other.name} uses it too`, {
    file: manifest.file,
    line: manifest.lineOf("series"),
    hint: "give this tree a series file of its own, or edit the file yourself to change both queues",
  });
}

export function otherManifests(project: Project, { name }: Manifest, files?: ProjectFiles): Manifest[] {
  return soundManifests(project, undefined, files).filter((other) => other.name !== name);
}
