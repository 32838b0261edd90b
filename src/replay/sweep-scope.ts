import { posix } from "node:path";
import { type Bytes, toText } from "../base/bytes.js";
import { chunks, getOrCreate, groupBy, memoize, once, required } from "../base/collections.js";
import { folderOf, foldersAbove, isWithin } from "../base/paths.js";
import { nextTurn } from "../base/turn.js";
import { type FileChange, type FileVersion, isRegular, isText, linesOf } from "../base/version.js";
import type { InferredSweep } from "../merge/model.js";
import { declaredSweeps, sameSweep, scopeOf } from "../merge/sweep-header.js";
import { findSweeps, sweepSites } from "../merge/sweeps.js";
import { take, tally } from "../merge/tokens.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import type { Bump } from "./bump.js";
import { excerptsOf } from "./excerpts.js";
import { writesOf } from "./files.js";
import type { AppliedPatch } from "./model.js";
import { contentOf, keptSearch, keyOf } from "./verdicts.js";

const BATCH = 1000;

export interface ScopedSweep extends InferredSweep {
  /** The files in scope that may hold a new site. */
  scope: Bytes[];
  /** The files and folders in which the patch made the replacement and left no occurrence. It reads those folders. */
  extent(): Promise<Bytes[]>;
}

/** One patch's sweeps, with the files in which a new occurrence would be one that the patch should have covered. */
export async function scopeSweeps(patches: readonly AppliedPatch[], index: number, bump: Bump): Promise<ScopedSweep[]> {
  await nextTurn();
  const upToHere = (): FileChange[][] => patches.slice(0, index + 1).map(({ changes }) => changes);
  const patched = once(
    () =>
      new Map(
        upToHere()
          .flatMap(writesOf)
          .map(({ path, version }) => [path, version]),
      ),
  );
  const queueName = once(() => keyOf(upToHere().map(contentOf)));
  return Promise.all(
    sweepsOf(required(patches[index])).map(async (sweep) => {
      const survey = once(() => new Survey(sweep, patched(), bump));
      const scope = once(() => survey().scope());
      // The extent names folders that were read for the scope.
      const extent = (): Promise<Bytes[]> => scope().then(() => survey().extent());
      return {
        ...sweep,
        scope: await keptSearch(bump, () => ["scope", sweep, queueName()], scope),
        extent: () => keptSearch(bump, () => ["extent", sweep, queueName()], extent),
      };
    }),
  );
}

const sweepsIn = memoize(findSweeps);

/**
 * A patch's inferred sweeps, outside the scope of those that it declares. Remembered, so that they can be worked out
 * while downloads run, and once for all the targets of a run.
 */
export function sweepsOf({ changes, description }: AppliedPatch): InferredSweep[] {
  return sweepsIn(excerptsOf(changes)).flatMap((sweep) => {
    const scopes = declaredSweeps(description).flatMap((declared) =>
      sameSweep(declared, sweep) ? scopeOf(declared) : [],
    );
    const paths = sweep.paths.filter((path) => !scopes.some((has) => has(path)));
    return paths.length > 0 ? [{ ...sweep, paths }] : [];
  });
}

/**
 * A folder is in scope when the patch left no occurrence in it, and proving that means reading all of it.
 * But only a file that upstream changed can hold a new site, so a folder is read only once such a file has one.
 */
class Survey {
  /** Folders known to hold an occurrence that the patch left. */
  private readonly left = new Set<Bytes>();
  private readonly cleared = new Map<Bytes, Promise<boolean>>();
  private readonly seen = new Set<Bytes>();

  constructor(
    private readonly sweep: InferredSweep,
    /** The files that the queue has changed, up to and including this patch. */
    private readonly patched: ReadonlyMap<Bytes, FileVersion | undefined>,
    private readonly bump: Bump,
  ) {}

  async scope(): Promise<Bytes[]> {
    const scope = this.sweep.paths.filter((path) => !this.noteLeftOver(path, this.patched.get(path)));
    const folders = new Set(this.sweep.paths.flatMap((path) => ["", ...foldersAbove(path)]));
    const nearestFolder = (path: Bytes): Bytes => foldersAbove(path).findLast((folder) => folders.has(folder)) ?? "";
    const own = new Set(this.sweep.paths);
    const changed = (await this.bump.changes()).filter(({ path, after }) => isRegular(after) && !own.has(path));
    const inScope = async ([folder, changes]: [Bytes, EntryChange[]]): Promise<Bytes[]> => {
      if (this.left.has(folder) || (changes.length > BATCH && !(await this.isClear(folder)))) return [];
      const hits: EntryChange[] = [];
      for (const batch of chunks(changes, BATCH)) hits.push(...(await this.withNewOccurrences(batch, folder)));
      return hits.length > 0 && (await this.isClear(folder)) ? hits.map((hit) => hit.path) : [];
    };
    const groups = groupBy(changed, (change) => nearestFolder(change.path));
    return scope.concat(...(await Promise.all([...groups].map(inScope))));
  }

  /** A large folder, or one above the patch's own, is named only if it was read already. */
  async extent(): Promise<Bytes[]> {
    const paths = this.sweep.paths.filter((path) => !this.noteLeftOver(path, this.patched.get(path)));
    const own = [...new Set(paths.map(folderOf).filter(Boolean))];
    const listings = await Promise.all(own.map((folder) => this.bump.base.files(folder)));
    const folders = [...own.filter((_, n) => required(listings[n]).size <= BATCH), ...this.cleared.keys()];
    const areClear = await Promise.all(folders.map((folder) => this.isClear(folder)));
    const clear = new Set(folders.filter((_, n) => areClear[n]));
    return [
      ...new Set(paths.map((path) => ["", ...foldersAbove(path)].find((folder) => clear.has(folder)) ?? path)),
    ].sort();
  }

  /** An occurrence that the base had too is either left over or dealt with by the queue, and so no new site. */
  private async withNewOccurrences(changes: EntryChange[], folder: Bytes): Promise<EntryChange[]> {
    const { reader } = this.bump.target;
    const after = await readVersions(
      reader,
      changes.map((change) => change.after),
    );
    const hits: { change: EntryChange; lines: Bytes[] }[] = [];
    for (const [n, change] of changes.entries()) {
      if (this.left.has(folder)) return [];
      const lines = this.occurrencesIn(after[n]);
      if (lines.length === 0) continue;
      hits.push({ change, lines });
      if (this.patched.has(change.path)) this.noteLeftOver(change.path, this.patched.get(change.path));
    }
    const before = await readVersions(
      reader,
      hits.map(({ change }) => change.before),
    );
    return hits.flatMap(({ change, lines }, n) => {
      const old = tally(this.occurrencesIn(before[n]));
      if (!this.patched.has(change.path)) this.noteLeftOver(change.path, before[n]);
      return lines.every((line) => take(old, line)) ? [] : [change];
    });
  }

  private occurrencesIn(version: FileVersion | undefined): Bytes[] {
    const sites = isText(version) ? sweepSites(this.sweep, version.data) : [];
    return sites.map((site) => required(linesOf(version).at(site)));
  }

  /** Starts from the patch's own folders and works outwards, because an occurrence left over is usually near. */
  private isClear(folder: Bytes): Promise<boolean> {
    return getOrCreate(this.cleared, folder, async () => {
      const inner = this.sweep.paths
        .filter((path) => isWithin(path, folder))
        .flatMap((path) => foldersAbove(path).find((name) => name.length > folder.length) ?? []);
      if (!this.left.has(folder)) await Promise.all(inner.map((name) => this.isClear(name)));
      for (const [path, version] of this.patched)
        if (isWithin(path, folder) && !this.seen.has(path)) this.noteLeftOver(path, version);
      if (this.left.has(folder)) return false;
      const extension = posix.extname(required(this.sweep.paths[0]));
      const rank = (path: Bytes): number => Number(!path.endsWith(extension));
      const unseen = [...(await this.bump.base.files(folder))].filter(([path]) => !this.seen.has(path));
      for (const batch of chunks(
        unseen.sort((a, b) => rank(a[0]) - rank(b[0])),
        BATCH,
      )) {
        if (!this.left.has(folder)) await this.look(batch);
      }
      return !this.left.has(folder);
    });
  }

  private async look(files: [Bytes, TreeEntry | undefined][]): Promise<void> {
    const entries = files.map(([path, entry]) => (this.patched.has(path) ? undefined : entry));
    const versions = await readVersions(this.bump.base.reader, entries);
    for (const [n, [path]] of files.entries())
      this.noteLeftOver(path, this.patched.has(path) ? this.patched.get(path) : versions[n]);
  }

  private noteLeftOver(path: Bytes, version: FileVersion | undefined): boolean {
    this.seen.add(path);
    if (!isText(version) || sweepSites(this.sweep, version.data).length === 0) return false;
    for (const folder of ["", ...foldersAbove(path)]) this.left.add(folder);
    return true;
  }
}

/** The scope of a `Sweep:` header for some files and folders, if there are any. */
export function globsFor(extent: readonly Bytes[]): string[] | undefined {
  if (extent.length === 0) return undefined;
  return extent.includes("") ? [] : extent.map(toText);
}
