import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Bytes, fromText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { editManifest } from "../../manifest/edit.js";
import { findGitMarkers } from "../../manifest/git-markers.js";
import type { NextEntry } from "../../manifest/list-edit.js";
import { type Manifest, parseManifest } from "../../manifest/manifest.js";
import { type Pin, samePlace, writeBase } from "../../manifest/pin.js";
import { patchLocation } from "../../manifest/queue.js";
import type { PatchEntry } from "../../manifest/schema.js";
import { editSeries, withSeries } from "../../manifest/series.js";
import { pickChanged } from "../../merge/pick.js";
import { mergeText } from "../../merge/three-way.js";
import { checkReferences, rewrittenReferences } from "../../queue/related/references.js";
import type { Referrer } from "../../queue/related/referrer.js";
import type { Problem } from "../../report/schema.js";
import { baseBesideManifest } from "../../session/shared-folder.js";
import type { Disk } from "./disk.js";
import type { MergedQueue } from "./queues.js";
import type { Side, Sides } from "./sides.js";

export interface MergeInputs {
  sides: Sides;
  queue: MergedQueue;
  pin: Pin;
  disk: Disk;
}

/**
 * The manifest, series, base, patches and references of the merged queue. Each side's text is first given the merged
 * pin and list, so that only what people wrote around them is left to merge by line.
 */
export async function mergedFiles(inputs: MergeInputs): Promise<{ manifest: Manifest; files: Map<string, Bytes> }> {
  const { sides, queue, pin } = inputs;
  const manifest = await mergedManifest(inputs);
  const files = new Map([[manifest.file, manifest.source]]);
  if (manifest.series) files.set(manifest.series, manifest.seriesSource ?? "");
  const { recordedBase, baseSource } = queue.lead.session;
  const baseFile = pickOfSides(sides, ({ session: { baseFile = ".base" } }) =>
    baseFile === baseBesideManifest(manifest) ? baseFile : patchLocation(manifest, posix.basename(baseFile)),
  );
  const isBaseRight = recordedBase && writeBase(recordedBase) === writeBase(pin);
  files.set(baseFile, (isBaseRight && baseSource) || writeBase(pin));
  for (const { entry, source } of queue.patches)
    if (!entry.from) files.set(patchLocation(manifest, entry.file), source);
  for (const file of new Set(manifest.references?.map((reference) => reference.file))) {
    const text = await mergedReference(inputs, manifest, file);
    if (text !== undefined) files.set(file, text);
  }
  return { manifest, files };
}

async function mergedManifest(inputs: MergeInputs): Promise<Manifest> {
  const { sides, queue, pin } = inputs;
  const { name } = sides.current.session;
  const file = pickOfSides(sides, ({ session }) => session.manifest.file);
  const rewritten = (manifest: Manifest, side?: Side): Bytes =>
    editManifest(manifest, { ...pin, subdir: manifest.pin.subdir }, listFor(queue, manifest, side));
  const source = await mergedText(inputs, file, {
    ofSide: (side) => rewritten(side.session.manifest, side),
    byHand(text) {
      const edited = parseManifest(name, file, text);
      return listsOthers(inputs, edited) ? undefined : rewritten(edited);
    },
  });
  const manifest = parseManifest(name, file, source);
  if (!samePlace(manifest.pin, pin)) throw conflictIn(inputs, file);
  const { series } = manifest;
  if (!series) return manifest;
  const listing = await mergedText(inputs, series, {
    ofSide: (side) => editSeries(side.session.manifest, listFor(queue, side.session.manifest, side)),
    byHand(text) {
      const edited = withSeries(manifest, series, text);
      return listsOthers(inputs, edited) ? undefined : editSeries(edited, listFor(queue, edited));
    },
  });
  const listed = withSeries(manifest, series, listing);
  const summary = (entries: PatchEntry[]): unknown => entries.map(({ file, strip = 1 }) => [file, strip]);
  if (isDeepStrictEqual(summary(listed.patches), summary(queue.patches.map(({ entry }) => entry)))) return listed;
  throw conflictIn(inputs, series);
}

async function mergedReference(inputs: MergeInputs, merged: Manifest, file: string): Promise<Bytes | undefined> {
  const { sides, queue, pin, disk } = inputs;
  const references = merged.references?.filter((reference) => reference.file === file);
  const referrer = (
    { session: { project, upstream, word } }: Side,
    text: Bytes | undefined,
    manifest: Manifest,
    warnings: Problem[] = [],
  ): Referrer => ({
    manifest: { ...manifest, references },
    source: { project, files: new Map([[file, text]]) },
    upstream,
    word,
    warnOnce: (warning) => void warnings.push(warning),
  });
  const rewritten = async (
    side: Side,
    text: Bytes | undefined,
    { warnings, inOneRun }: { warnings?: Problem[]; inOneRun?: boolean } = {},
  ): Promise<Bytes | undefined> => {
    const { manifest, base } = side.session;
    const placed = (entry: PatchEntry): PatchEntry => (inOneRun ? { ...entry, when: undefined } : entry);
    const own = referrer(side, text, { ...manifest, patches: manifest.patches.map(placed) }, warnings);
    const next = listFor(queue, manifest, side).map((one) => ({ ...one, entry: placed(one.entry) }));
    return (await rewrittenReferences(own, base, pin, next)).get(file) ?? text;
  };
  const isRight = async (text: Bytes | undefined): Promise<boolean> =>
    (await checkReferences(referrer(sides.current, text, merged))).length === 0;
  const all = [sides.ancestor, sides.current, sides.incoming];
  const texts = await Promise.all(
    all.map(({ session: { source }, commit }) => source.files.get(file) ?? disk.inCommit(commit, file)),
  );
  // Git has no part in a file that neither side commits.
  if (texts.every((text) => text === undefined)) return undefined;
  const unplaced: Problem[] = [];
  // A side whose patches all have one `when` has no place for the others. That must not count as taking them out.
  const ofSide = async (side: Side): Promise<Bytes | undefined> => {
    const [warnings, own] = [[] as Problem[], texts[all.indexOf(side)]];
    const text = await rewritten(side, own, { warnings });
    unplaced.push(...warnings);
    const whole = warnings.length > 0 && (await orNothing(() => rewritten(side, own, { inOneRun: true })));
    const others = whole ? all.map((one, index) => orNothing(() => rewritten(one, texts[index]))) : [];
    return whole && (await Promise.all(others)).includes(whole) ? whole : text;
  };
  const result = await mergedText(inputs, file, {
    ofSide,
    async byHand(text) {
      if (await isRight(text)) return text;
      for (const side of all) {
        const tried = await orNothing(() => rewritten(side, text));
        if (tried !== undefined && (await isRight(tried))) return tried;
      }
      return undefined;
    },
  });
  const lacking = merged.patches.filter((entry) => !result.includes(fromText(entry.file)));
  queue.warnings.push(
    ...lacking.flatMap((entry) => unplaced.find(({ message }) => message.includes(` ${entry.file} `)) ?? []),
  );
  return result;
}

type Later<T> = T | Promise<T>;

/** Merges a file that people write. What a person has made of it since git's merge comes first. */
async function mergedText(
  inputs: MergeInputs,
  file: string,
  rewrite: { ofSide(side: Side): Later<Bytes | undefined>; byHand(text: Bytes): Later<Bytes | undefined> },
): Promise<Bytes> {
  const { sides, disk } = inputs;
  const isGits = await disk.isGits(file);
  const onDisk = disk.read(file);
  const fromDisk = async (): Promise<Bytes | undefined> =>
    onDisk === undefined || findGitMarkers(onDisk) ? undefined : rewrite.byHand(onDisk);
  const byHand = isGits ? undefined : await fromDisk();
  if (byHand !== undefined) {
    disk.accept(file);
    return byHand;
  }
  const [old, a, b] = await Promise.all(
    [sides.ancestor, sides.current, sides.incoming].map((side) => orNothing(() => rewrite.ofSide(side))),
  );
  const merged = old === undefined || a === undefined || b === undefined ? undefined : mergeText(old, a, b);
  const text = merged ?? (await fromDisk());
  if (text === undefined) throw conflictIn(inputs, file);
  return text;
}

/** A patch that was listed after git's merge would leave the list without a word. */
function listsOthers({ sides: { ancestor, current, incoming }, queue }: MergeInputs, { patches }: Manifest): boolean {
  const all = [...ancestor.patches, ...current.patches, ...incoming.patches, ...queue.patches];
  const known = new Set(all.map(({ entry }) => entry.file));
  return patches.some(({ file }) => !known.has(file));
}

function conflictIn({ sides }: MergeInputs, file: string): PatchqError {
  const message = "nothing was written, because the two sides' own changes to this file conflict";
  const hint = `resolve it by hand, with either side's pin and list of patches, and then run: patchq merge ${sides.current.session.word}`;
  return new PatchqError("merge-ambiguous", message, { file, hint });
}

/** A side's text may not take the merged pin or list, such as when the other side changed the kind of upstream. */
async function orNothing(work: () => Later<Bytes | undefined>): Promise<Bytes | undefined> {
  try {
    return await work();
  } catch (thrown) {
    const codes = ["manifest-invalid", "series-invalid", "reference-mismatch"];
    if (thrown instanceof PatchqError && codes.includes(thrown.code)) return undefined;
    throw thrown;
  }
}

/** The merged list as an edit of a manifest's. An entry keeps its lines, unless more than its name has changed. */
function listFor({ patches }: MergedQueue, manifest: Manifest, side?: Side): NextEntry[] {
  const listed = new Map(manifest.patches.map((entry) => [entry.file, entry]));
  const rest = ({ strip, when, from }: PatchEntry): string => JSON.stringify([strip, when, from]);
  return patches.map(({ entry, versions }) => {
    const old = side ? versions[side.name]?.entry : listed.get(entry.file);
    const continues = old && [old, { ...old, from: undefined }].some((one) => rest(one) === rest(entry));
    return { entry, was: continues ? old.file : undefined };
  });
}

function pickOfSides({ ancestor, current, incoming }: Sides, read: (side: Side) => string): string {
  return pickChanged(read(ancestor), read(current), read(incoming))?.value ?? read(current);
}
