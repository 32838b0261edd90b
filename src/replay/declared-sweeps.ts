// The sweeps that a patch's header declares. They are made without asking, wherever their scope has a site.
import { type Bytes, fromText, splitLines } from "../base/bytes.js";
import { addTo, chunks, countWhile } from "../base/collections.js";
import { globBase } from "../base/globs.js";
import { type FileVersion, isRegular, isText } from "../base/version.js";
import type { DeclaredSweep, Region } from "../merge/model.js";
import { halfway, isRewrapped, withSweepsMade } from "../merge/sweep-edits.js";
import { declaredSweeps, includedBy, scopeOf } from "../merge/sweep-header.js";
import { applySweep, occurrences, sweepSites } from "../merge/sweeps.js";
import { readVersions, type Tree } from "../objects/tree.js";
import { addedLines, lineEdits } from "./changes.js";
import { type Files, writesOf } from "./files.js";
import type { MergeBuffer } from "./merge-buffer.js";
import type { FileMerge } from "./merge-file.js";
import type { AppliedPatch, PatchResult, SweepFinding } from "./model.js";

const BATCH = 1000;

type Site = SweepFinding["sites"][number];

export interface Declared {
  sweeps: DeclaredSweep[];
  /** Those whose old text the patch writes on purpose, as a wrapper does. They leave the lines that it adds alone. */
  sparing: ReadonlySet<DeclaredSweep>;
  /** Upstream's files that have a site. */
  paths: Bytes[];
}

export const NONE_DECLARED: Declared = { sweeps: [], sparing: new Set(), paths: [] };

/** Reads all of upstream's files that are in the scope of a patch's declared sweeps. */
export async function findDeclared(applied: AppliedPatch, tree: Tree): Promise<Declared> {
  const sweeps = declaredSweeps(applied.description);
  if (sweeps.length === 0) return NONE_DECLARED;
  const bases = new Set(sweeps.flatMap(({ globs }) => includedBy(globs)).map((glob) => fromText(globBase(glob))));
  const listed = new Map(
    (await Promise.all([...bases].map((base) => tree.files(base)))).flatMap((files) => [...files]),
  );
  const inScope = [...listed].filter(([path, entry]) => isRegular(entry) && sweepsAt(sweeps, path).length > 0);
  await tree.reader.prefetch(inScope.map(([, { id }]) => id));
  const paths: Bytes[] = [];
  for (const batch of chunks(inScope, BATCH)) {
    const versions = await readVersions(
      tree.reader,
      batch.map(([, entry]) => entry),
    );
    paths.push(...batch.flatMap(([path], n) => (sweepsAt(sweeps, path).some(hasSite(versions[n])) ? [path] : [])));
  }
  const written = applied.changes.flatMap((change) => {
    const edits = lineEdits(change);
    return edits ? addedLines(edits).join("") : [];
  });
  // What one sweep has written must not be swept again when the same files come back as a resolution.
  const texts = (sweep: DeclaredSweep): Bytes[] =>
    [...written, ...sweeps.map(({ to }) => to)].filter((text) => text !== sweep.to);
  const sparing = sweeps.filter((sweep) => texts(sweep).some((text) => occurrences(sweep, text).length > 0));
  return { sweeps, sparing: new Set(sparing), paths };
}

/** Takes the sweeps out of a file's conflicts. A file that upstream deleted needs no sweep. */
export function settleConflicts(merge: FileMerge, { sweeps }: Declared): void {
  const { change, path, conflict, upstream } = merge;
  if (sweeps.length === 0) return;
  const own = sweeps.filter((sweep) => scopeOf(sweep)(path) || scopeOf(sweep)(change.path));
  merge.regions &&= merge.regions.map((region) =>
    region.kind === "conflict" && !region.proposal
      ? withSweepsMade(
          region,
          sweeps.filter((sweep) => own.includes(sweep) || isOwnEdit(sweep, region)),
        )
      : region,
  );
  const isDeleted = conflict && !upstream && change.oldPath === undefined && change.before?.mode === change.after?.mode;
  if (isDeleted && halfway(change, sweeps, "others")?.data === change.before?.data)
    conflict.proposal = { method: "sweep", choice: conflict.upstream, isDeclared: true };
}

/** Outside its scope a sweep gains no sites, but those that the patch has there follow upstream's lines. */
function isOwnEdit(sweep: DeclaredSweep, { base, upstream, patch }: Region): boolean {
  const [before, after] = [base.join(""), upstream.join("")];
  const sites = occurrences(sweep, before).length;
  return (
    sites > 0 && occurrences(sweep, after).length <= sites && isRewrapped(applySweep(sweep, before), patch.join(""))
  );
}

/** Makes the sweeps in a patch's result, outside open conflicts. */
export function makeDeclared(
  declared: Declared,
  buffer: MergeBuffer,
  files: Files,
  merges: readonly FileMerge[],
): SweepFinding[] {
  if (declared.sweeps.length === 0) return [];
  const findings = new Map(
    declared.sweeps.map((sweep): [DeclaredSweep, SweepFinding] => [
      sweep,
      { from: sweep.from, to: sweep.to, sites: [], extended: false, declared: sweep },
    ]),
  );
  const written = new Map(buffer.writes().map(({ path, version }) => [path, version]));
  const sources = new Map(merges.map(({ path, source }) => [path, source]));
  for (const path of new Set([...declared.paths, ...files.writtenPaths(), ...written.keys()].sort())) {
    const after = written.has(path) ? written.get(path) : files.read(path);
    const sweeps = sweepsAt(declared.sweeps, path);
    if (!sweeps.some(hasSite(after))) continue;
    const isAdded = addedBy(declared, files.read(sources.get(path) ?? path), after);
    buffer.mapText(path, (text, firstLine) =>
      runsOf(text, firstLine, isAdded).map((run) =>
        sweeps
          .filter((sweep) => !(run.isAdded && declared.sparing.has(sweep)))
          .reduce((data, sweep) => {
            const sites = findings.get(sweep)?.sites;
            for (const site of sitesIn(sweep, path, data, run.line)) sites?.push(site);
            return applySweep(sweep, data);
          }, run.text),
      ),
    );
  }
  return [...findings.values()].map((finding) => ({ ...finding, extended: finding.sites.length > 0 }));
}

/** A resolution holds the sites that were made before the pause, and may have brought more. */
export function withLaterSites(first: SweepFinding[], later: SweepFinding[]): SweepFinding[] {
  const keyOf = ({ path, text }: Site): Bytes => `${path}\0${text}`;
  return first.map((finding, index) => {
    const known = new Set(finding.sites.map(keyOf));
    const sites = [...finding.sites, ...(later[index]?.sites.filter((site) => !known.has(keyOf(site))) ?? [])];
    return { ...finding, sites, extended: sites.length > 0 };
  });
}

export interface LeftSite extends Site {
  sweep: DeclaredSweep;
  /** The patch that declares the sweep, and the later one that writes this line, if one does. */
  patch: string;
  writtenBy?: string;
}

/** The sites of declared sweeps that are still in the result of a whole queue. */
export async function leftSites(results: readonly PatchResult[], tree: Tree): Promise<LeftSite[]> {
  const patched = new Map(
    results.flatMap(({ changes }) => writesOf(changes)).map(({ path, version }) => [path, version]),
  );
  const left: LeftSite[] = [];
  for (const [index, { applied }] of results.entries()) {
    const { sweeps, paths } = await findDeclared(applied, tree);
    if (sweeps.length === 0) continue;
    const unpatched = paths.filter((path) => !patched.has(path));
    const versions = await tree.versions(unpatched);
    for (const [path, version] of [...patched, ...unpatched.map((path, n) => [path, versions[n]] as const)]) {
      const found = sweepsAt(sweeps, path).filter(hasSite(version));
      if (!version || found.length === 0) continue;
      const writers = writersOf(results.slice(index), path);
      for (const sweep of found)
        for (const site of sitesIn(sweep, path, version.data, 1)) {
          const writtenBy = writers.get(site.text)?.pop();
          if (writtenBy !== applied.file) left.push({ ...site, sweep, patch: applied.file, writtenBy });
        }
    }
  }
  return left;
}

/** For each line that some patches add to a file, a patch's name for each time that it is added. */
function writersOf(results: readonly PatchResult[], path: Bytes): Map<Bytes, string[]> {
  const writers = new Map<Bytes, string[]>();
  for (const { applied, changes } of results) {
    const edits = changes.filter((change) => change.path === path).flatMap((change) => lineEdits(change) ?? []);
    for (const line of edits.flatMap(addedLines)) addTo(writers, line, applied.file);
  }
  return writers;
}

function sweepsAt(sweeps: readonly DeclaredSweep[], path: Bytes): DeclaredSweep[] {
  return sweeps.filter((sweep) => scopeOf(sweep)(path));
}

function hasSite(version: FileVersion | undefined): (sweep: DeclaredSweep) => boolean {
  return (sweep) => isText(version) && occurrences(sweep, version.data).length > 0;
}

function sitesIn(sweep: DeclaredSweep, path: Bytes, data: Bytes, firstLine: number): Site[] {
  const found = sweepSites(sweep, data);
  const lines = found.length > 0 ? splitLines(data) : [];
  return found.map((index) => ({ path, line: firstLine + index, text: lines[index] ?? "" }));
}

/** Tells whether the patch adds a line, counted from 1, where that matters to any sweep. */
function addedBy({ sparing }: Declared, before?: FileVersion, after?: FileVersion): (line: number) => boolean {
  const edits = (sparing.size > 0 && lineEdits({ before, after })?.edits) || [];
  return (line) => (edits[countWhile(edits, ({ b }) => b.end < line)]?.b.start ?? line) < line;
}

/** A text in runs of lines that are all added, or none. */
function runsOf(
  whole: Bytes,
  firstLine: number,
  isAddedAt: (line: number) => boolean,
): { text: Bytes; line: number; isAdded: boolean }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const [index, text] of splitLines(whole).entries()) {
    const [last, line] = [runs.at(-1), firstLine + index];
    if (last?.isAdded === isAddedAt(line)) last.text += text;
    else runs.push({ text, line, isAdded: isAddedAt(line) });
  }
  return runs;
}
