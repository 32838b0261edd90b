import { posix } from "node:path";
import { closest } from "fastest-levenshtein";
import { type Bytes, fromText } from "../base/bytes.js";
import { memoize, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { redact, shellWord } from "../base/text.js";
import { nextTurn } from "../base/turn.js";
import { Cache } from "../cache/cache.js";
import type { Network } from "../cache/remote.js";
import { treeOf } from "../git/reader.js";
import { Host } from "../host/host.js";
import { parsePatch, SavedPageError } from "../patch/parse.js";
import type { QueuedPatch } from "../replay/apply-queue.js";
import { assertNoGitMarkers, findGitMarkers } from "./git-markers.js";
import { locate } from "./location.js";
import { isActive, type Manifest } from "./manifest.js";
import { patchFilesIn } from "./patch-folder.js";
import type { Pin } from "./pin.js";
import type { Project } from "./project.js";
import { type ProjectFiles, type QueueSource, readFrom } from "./queue-source.js";
import type { PatchEntry } from "./schema.js";
import { unpackPatch } from "./unpack-patch.js";

export interface QueueFile extends QueuedPatch {
  entry: PatchEntry;
}

/** What says which patches a queue has and what they were written on. */
export interface QueueHead {
  manifest: Manifest;
  /** A recipe has none. */
  baseFile?: string;
  baseSource?: Bytes;
  /** What `.base` says that the patches were written on. */
  recordedBase?: Pin;
}

/** One tree's queue, with the patches of every variant. */
export interface Queue extends QueueHead {
  patches: QueueFile[];
  /** The bytes of the manifest, base, series and local patches. */
  files: ProjectFiles;
}

export function headFiles({ manifest, baseFile, baseSource }: QueueHead): Map<string, Bytes | undefined> {
  const files = new Map<string, Bytes | undefined>([
    [manifest.file, manifest.source],
    ...(manifest.recipe?.texts ?? []),
  ]);
  if (baseFile) files.set(baseFile, baseSource);
  return manifest.series ? files.set(manifest.series, manifest.seriesSource) : files;
}

/** The paths of a queue's `files`, without reading the patches. A clone needs them to make the tree. */
export function queueFiles(head: QueueHead): string[] {
  const patches = head.manifest.patches.flatMap(({ file, from }) => (from ? [] : patchLocation(head.manifest, file)));
  return [...headFiles(head).keys(), ...patches];
}

export function patchLocation(manifest: Manifest, file: string): string {
  return posix.join(manifest.folder, file);
}

/** Reads and parses a manifest's patches, the local ones all at one moment. */
export async function readQueue(source: QueueSource, head: QueueHead, network: Network): Promise<Queue> {
  const { manifest, baseFile, baseSource, recordedBase } = head;
  const patches = await readPatches(source, manifest, network);
  const files = headFiles(head);
  for (const { entry, location, patch } of patches) if (!entry.from) files.set(location, patch.source);
  return { manifest, baseFile, baseSource, recordedBase, patches, files };
}

async function readPatches(place: QueueSource, manifest: Manifest, network: Network): Promise<QueueFile[]> {
  const { project } = place;
  const caches = new Map<string, Promise<Cache>>();
  const read = async (entry: PatchEntry, index: number): Promise<() => Promise<QueueFile>> => {
    const location = patchLocation(manifest, entry.file);
    const { from } = entry;
    const url = from && locate(project, from.repo);
    if (url && !caches.has(url)) caches.set(url, Cache.open(url, network, project));
    const source =
      from && url
        ? await borrow(await required(caches.get(url)), url, from)
        : readFrom(place, location, LIMITS.patchBytes);
    if (source === undefined) {
      const message = from
        ? `${redact(from.repo)} has no file ${from.path} at ${from.commit}`
        : `${location} does not exist`;
      const hint =
        (from || manifest.recipe ? undefined : nearMiss(project, manifest, entry.file)) ??
        "put the file back, or take its line out of the list";
      throw new PatchqError("patch-missing", message, {
        ...manifest.placeOfPatch(index),
        hint,
      });
    }
    return async () => ({
      entry,
      file: entry.file,
      location,
      patch: await parse(source, location, entry, manifest, project),
    });
  };
  const queue: QueueFile[] = [];
  for (const parsed of await Promise.all(manifest.patches.map(read))) {
    await nextTurn();
    queue.push(await parsed());
  }
  return queue;
}

/** A file in the folder that no entry names, and that this one may have meant. */
function nearMiss(project: Project, { folder, patches }: Manifest, file: string): string | undefined {
  const listed = new Set(patches.map((entry) => entry.file));
  const others = patchFilesIn(project.path(folder)).filter((other) => !listed.has(other));
  const twin = others.find((other) => other.normalize() === file.normalize());
  if (twin) return `the file's name composes its accents differently; copy it from here: ${twin}`;
  const near =
    others.find((other) => file === `${folder}/${other}`) ?? (others.length > 0 ? closest(file, others) : undefined);
  return near && `did you mean ${near}? Names are relative to ${folder}`;
}

/** A merge or a review reads one queue at several commits, and most patches are the same in all. */
const parsedIn = memoize((_: Project) => new Map<string, WeakRef<QueueFile["patch"]>>());

async function parse(
  source: Bytes,
  location: string,
  entry: PatchEntry,
  manifest: Manifest,
  project: Project,
): Promise<QueueFile["patch"]> {
  const options = { file: location, strip: entry.strip, mayBeBlank: manifest.series !== undefined };
  const [parsed, key] = [parsedIn(project), JSON.stringify(options)];
  const known = parsed.get(key)?.deref();
  if (known?.source === source) return known;
  const unpacked = await unpackPatch(source, location);
  try {
    const patch = parsePatch(source, { ...options, unpacked });
    const markers = findGitMarkers(source);
    // A patch's message may quote a conflict.
    const isQuoted = markers && markers.end < patch.header.length && !(await isUnmerged(project, location));
    if (markers && !isQuoted) assertNoGitMarkers(source, location, manifest.name);
    if (!markers) parsed.set(key, new WeakRef(patch));
    return patch;
  } catch (thrown) {
    assertNoGitMarkers(source, location, manifest.name);
    if (!(thrown instanceof SavedPageError)) throw thrown;
    const command = `patchq import ${shellWord(manifest.name)} ${shellWord(location)}`;
    const hint = `if this is a saved web page, take it out of ${manifest.file} and run: ${command}`;
    throw new PatchqError(thrown.code, thrown.message, { ...thrown.details, hint });
  }
}

async function isUnmerged(project: Project, file: string): Promise<boolean> {
  return (await (await Host.of(project))?.unmerged([file]))?.includes(file) ?? false;
}

async function borrow(cache: Cache, url: string, from: NonNullable<PatchEntry["from"]>): Promise<Bytes | undefined> {
  const id = from.commit.toLowerCase();
  await cache.fetchCommits(url, [id]);
  const tree = await treeOf(cache.reader, id);
  return (await tree.versions([fromText(from.path)]))[0]?.data;
}

/** A patch by its file name, its path, its place in the queue from 1, or a part of its name that only it has. */
export function findPatch<T extends { file: string }>(queue: readonly T[], wanted: string, tree: string): T {
  const isNumber = /^\d+$/.test(wanted);
  const numbersIn = (file: string): string[] => file.match(/\d+/g) ?? [];
  const tests: ((patch: T, index: number) => boolean)[] = [
    ({ file }) => file === wanted,
    ({ file }) => wanted.endsWith(`/${file}`) || file.replace(/\.(patch|diff)$/, "") === wanted,
    // Where a place and the number that a name begins with disagree, neither wins.
    ({ file }, index) => String(index + 1) === wanted || /^\d+/.exec(posix.basename(file))?.[0] === wanted,
    // A place past the end of the queue must not turn into some digit of a name.
    ({ file }) =>
      isNumber ? wanted.length > 3 && numbersIn(file).includes(wanted) : wanted !== "" && file.includes(wanted),
  ];
  const found = tests.map((test) => queue.filter(test)).find((matches) => matches.length > 0) ?? [];
  if (found.length === 1) return required(found[0]);
  const names = found
    .slice(0, 5)
    .map(({ file }) => file)
    .join(", ");
  const message = found.length > 0 ? `${wanted} could be any of ${names}` : `${tree} has no patch ${wanted}`;
  throw new PatchqError("unknown-patch", message, { hint: `see the queue with: patchq list ${shellWord(tree)}` });
}

/** As `findPatch`, in a queue that lacks the other variants' patches. A name or a place means what it means in `list`. */
export function findActivePatch<T extends { file: string }>(
  manifest: Manifest,
  variants: readonly string[],
  queue: readonly T[],
  wanted: string,
): T {
  const whole: { file: string; patch?: T; when?: string[] }[] = queue.map((patch) => ({ file: patch.file, patch }));
  for (const [index, entry] of manifest.patches.entries())
    if (!isActive(entry, variants) && !queue.some(({ file }) => file === entry.file)) whole.splice(index, 0, entry);
  const { file, patch, when } = findPatch(whole, wanted, manifest.name);
  if (patch) return patch;
  throw new PatchqError("unknown-patch", `${file} belongs to a variant that is not in use`, {
    hint: `add: --variant ${when?.[0]}`,
  });
}
