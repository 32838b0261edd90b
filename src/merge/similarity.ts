import { type Bytes, isBinary } from "../base/bytes.js";
import { addTo, groupBy, memoize } from "../base/collections.js";
import { baseName } from "../base/paths.js";
import { withoutBoilerplate } from "./boilerplate.js";
import { ChunkSet, chunksOf } from "./chunks.js";
import { tally } from "./tokens.js";

interface File {
  path: Bytes;
  data: Bytes;
}

interface Candidate {
  from: Bytes;
  to: Bytes;
  /** The share of the larger file that both have. */
  similarity: number;
  sharedNames: number;
}

const SIMILAR = 0.5;
/** Of the lines that are not boilerplate, a file that keeps its name need keep fewer. */
const SIMILAR_NAMESAKE = 0.25;
/** A chunk that more files share, such as a licence line, does not tell which of them to compare. */
const COMMON = 64;
const MOST_COMPARED = 16;

/** Old path to new path, as git finds renames, except that boilerplate proves nothing and equally good candidates give no rename. */
export function pairRenames(gone: File[], added: File[]): Map<Bytes, Bytes> {
  const renames = new Map<Bytes, Bytes>();
  const [goneByData, addedByData] = [byData(gone), byData(added)];
  const edited: File[] = [];
  const fresh: File[] = [];
  for (const [data, paths] of goneByData) {
    const twins = addedByData.get(data);
    if (twins) pairIdentical(paths, twins, renames, ownText(data) === "" ? 2 : 0);
    else for (const path of paths) edited.push({ path, data });
  }
  for (const [data, paths] of addedByData) {
    if (!goneByData.has(data)) for (const path of paths) fresh.push({ path, data });
  }
  if (edited.length > 0) pairBest(candidates(edited, fresh), renames);
  return renames;
}

/** False if files of these sizes cannot be paired, whatever they hold. */
export function sizesMayPair(a: number, b: number): boolean {
  return Math.min(a, b) >= SIMILAR * Math.max(a, b);
}

/** False if `pairRenames` pairs a file with none of these, whatever other files it is given. */
export function mayPair(gone: File, added: readonly File[]): boolean {
  const chunks = chunksOf(gone.data);
  const sought = new ChunkSet([...chunks.keys()]);
  return added.some((file) => {
    const size = Math.max(gone.data.length, file.data.length);
    const isSimilar =
      sought.mayCover(file.data, SIMILAR * size) && commonBytes(chunksOf(file.data, sought), chunks) >= SIMILAR * size;
    return file.data === gone.data || (isSimilar && sharesOwnLines(gone, file));
  });
}

function byData(files: File[]): Map<Bytes, Bytes[]> {
  const groups = new Map<Bytes, Bytes[]>();
  for (const { path, data } of files) if (data !== "") addTo(groups, data, path);
  return groups;
}

/** Pairs files of one content by the longest ending of their paths that singles out both, of at least `fewest` names. */
function pairIdentical(gone: Bytes[], added: Bytes[], renames: Map<Bytes, Bytes>, fewest: number): void {
  const taken = new Set<Bytes>();
  const deepest = gone.reduce((most, path) => Math.max(most, path.split("/").length), 0);
  for (let depth = deepest; depth >= fewest; depth--) {
    const byEnding = (paths: Bytes[]): Map<Bytes, Bytes[]> =>
      groupBy(paths, (path) => path.split("/").reverse().slice(0, depth).join("/"));
    const targets = byEnding(added.filter((path) => !taken.has(path)));
    for (const [ending, [from, ...rivals]] of byEnding(gone.filter((path) => !renames.has(path)))) {
      const [to, ...alternatives] = targets.get(ending) ?? [];
      if (from === undefined || to === undefined || rivals.length + alternatives.length > 0) continue;
      renames.set(from, to);
      taken.add(to);
    }
  }
}

function candidates(gone: File[], added: File[]): Candidate[] {
  const sources = gone.map((file) => ({ ...file, chunks: chunksOf(file.data) }));
  // Upstream adds far more than it deletes, and a chunk that no deleted file has cannot make two files alike.
  const sought = new ChunkSet(sources.flatMap(({ chunks }) => [...chunks.keys()]));
  const targets = added.map((file) => ({ ...file, chunks: chunksOf(file.data, sought) }));
  type Target = (typeof targets)[number];
  const holders = new Map<Bytes, Target[]>();
  const named = new Map<Bytes, Target[]>();
  for (const target of targets) {
    addTo(named, baseName(target.path), target);
    for (const chunk of target.chunks.keys()) addTo(holders, chunk, target);
  }
  return sources.flatMap((file) => {
    const { path, data, chunks } = file;
    const shared = (target: Target, chunk: Bytes): number =>
      Math.min(chunks.get(chunk) ?? 0, target.chunks.get(chunk) ?? 0) / Math.max(data.length, target.data.length);
    const estimates = new Map<Target, number>();
    for (const chunk of chunks.keys()) {
      const all = holders.get(chunk) ?? [];
      if (all.length > COMMON) continue;
      for (const target of all) estimates.set(target, (estimates.get(target) ?? 0) + shared(target, chunk));
    }
    const likeliest = [...estimates].sort((a, b) => b[1] - a[1]).slice(0, MOST_COMPARED);
    const namesakes = named.get(baseName(path)) ?? [];
    const compared = new Set([...likeliest.map(([target]) => target), ...(namesakes.length > COMMON ? [] : namesakes)]);
    return [...compared].flatMap((target) => {
      const similarity = commonBytes(chunks, target.chunks) / Math.max(data.length, target.data.length);
      if (similarity < SIMILAR || !sharesOwnLines(file, target)) return [];
      return { from: path, to: target.path, similarity, sharedNames: sharedNames(path, target.path) };
    });
  });
}

function sharesOwnLines(a: File, b: File): boolean {
  const [one, other] = [ownPart(a), ownPart(b)];
  const share = commonBytes(one.chunks, other.chunks) / Math.max(one.size, other.size, 1);
  return share >= (baseName(a.path) === baseName(b.path) ? SIMILAR_NAMESAKE : SIMILAR);
}

const ownPart = memoize(({ data }: File) => {
  const chunks = chunksOf(ownText(data));
  return { chunks, size: commonBytes(chunks, chunks) };
});

function ownText(data: Bytes): Bytes {
  return isBinary(data) ? data : withoutBoilerplate(data);
}

function commonBytes(a: ReadonlyMap<Bytes, number>, b: ReadonlyMap<Bytes, number>): number {
  let common = 0;
  for (const [chunk, bytes] of a) common += Math.min(bytes, b.get(chunk) ?? 0);
  return common;
}

/** Takes the best pairs first. A file with two equally good partners is withdrawn, and so are they. */
function pairBest(all: Candidate[], renames: Map<Bytes, Bytes>): void {
  all.sort((a, b) => b.similarity - a.similarity || b.sharedNames - a.sharedNames);
  const ranks = groupBy(all, (candidate) => `${candidate.similarity} ${candidate.sharedNames}`);
  const [usedFrom, usedTo] = [new Set<Bytes>(), new Set<Bytes>()];
  for (const rank of ranks.values()) {
    const open = rank.filter(({ from, to }) => !usedFrom.has(from) && !usedTo.has(to));
    const [froms, tos] = [tally(open.map(({ from }) => from)), tally(open.map(({ to }) => to))];
    for (const { from, to } of open) {
      if (froms.get(from) === 1 && tos.get(to) === 1) renames.set(from, to);
      usedFrom.add(from);
      usedTo.add(to);
    }
  }
}

/** How many names two paths share at their ends. */
function sharedNames(a: Bytes, b: Bytes): number {
  const [one, other] = [a.split("/").reverse(), b.split("/").reverse()];
  const differing = one.findIndex((name, index) => name !== other[index]);
  return differing < 0 ? one.length : differing;
}
