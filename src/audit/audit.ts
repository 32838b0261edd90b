import type { Bytes } from "../base/bytes.js";
import { LONGEST_NEEDLE, withoutSpace } from "../base/bytes.js";
import { chunks, once } from "../base/collections.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { isEntryOf, sameVersion } from "../base/version.js";
import type { EntryChange, History } from "../objects/model.js";
import { readChanges, type Tree } from "../objects/tree.js";
import { Files, pathsOf, writesOf } from "../replay/files.js";
import { joinedLines } from "./joined.js";
import type { Sign } from "./tally.js";
import { Tally } from "./tally.js";

/** One entry of the queue, before and after an operation. */
export interface Audited {
  /** What it did to the files that it was written on. */
  old: readonly FileChange[];
  /** What it does now, on the target and the entries before it. */
  now: readonly FileChange[];
  /** Where the target has the files that upstream moved. */
  moved?: ReadonlyMap<Bytes, Bytes>;
  /** For a dropped entry, what the commit that is said to have taken it did. It is checked, and saves a search. */
  taken?: readonly EntryChange[];
}

export interface AuditedUpstream {
  base: Tree;
  target: Tree;
  history?: History;
}

/** One line that is lost or undone, and how many times. */
export interface Difference {
  /** Whether the change that is gone added this line or removed it. */
  sign: Sign;
  line: Bytes;
  times: number;
  paths: Bytes[];
}

export interface Cost {
  /** The entry's own changes that are neither in the new result nor upstream's own. */
  lost: Difference[];
  /** Upstream's changes that the entry now takes out again. */
  undone: Difference[];
  /** Lines that are gone only because one line now holds both sides' changes. They cost nothing. */
  joined: Difference[];
  /** The files that upstream changed and the entry did not, and that the entry now puts back as they were. */
  reverted: Bytes[];
}

/**
 * Compares the old queue's change, upstream's and the new queue's, by counting lines. It shares no decision with the
 * merge. Upstream's files are read only for an entry whose old and new counts differ.
 */
export async function audit(entries: readonly Audited[], upstream: AuditedUpstream): Promise<Cost[]> {
  const under = new Files(upstream.target);
  const oldResult = new Map<Bytes, FileVersion | undefined>();
  const costs: Cost[] = [];
  for (const entry of entries) {
    costs.push(await costOf(entry, under, oldResult, upstream));
    under.apply(entry.now);
    for (const { path, version } of writesOf(entry.old)) oldResult.set(path, version);
  }
  return costs;
}

/** How many lines are lost and undone, and how many of those are lines that the change removed. */
export type LineCounts = Record<"lost" | "undone", number> & { lostRemovals?: number; undoneRemovals?: number };

export function lineCounts({ lost, undone }: Pick<Cost, "lost" | "undone">): LineCounts {
  const sum = (some: Difference[]): number => some.reduce((total, { times }) => total + times, 0);
  const removals = (all: Difference[]): number | undefined => sum(all.filter(({ sign }) => sign === "-")) || undefined;
  return { lost: sum(lost), undone: sum(undone), lostRemovals: removals(lost), undoneRemovals: removals(undone) };
}

async function costOf(
  entry: Audited,
  under: Files,
  oldResult: ReadonlyMap<Bytes, FileVersion | undefined>,
  upstream: AuditedUpstream,
): Promise<Cost> {
  const free: Cost = { lost: [], undone: [], joined: [], reverted: [] };
  if (entry.now.length === 0 && (await isAllTaken(entry, upstream))) return free;
  const [old, now] = [without(entry.old, entry.now), without(entry.now, entry.old)];
  const [was, is] = [new Tally(old), new Tally(now)];
  if (differingLines(was, is).length === 0) return free;

  const beneath = new Tally(await changesBeneath(old, under, entry.moved));
  const byUpstream = await upstreamChanges(pathsOf(now), upstream, entry.moved);
  const { lost, undone, joined } = compare(was, is, beneath, new Tally(byUpstream));
  const touched = new Set([...pathsOf(entry.old), ...(entry.moved?.values() ?? [])]);
  const results = new Map(writesOf(now).map(({ path, version }) => [path, version]));
  const reverted = byUpstream.filter(
    ({ path, before }) =>
      !touched.has(path) && sameVersion(results.get(path), oldResult.has(path) ? oldResult.get(path) : before),
  );
  return {
    lost: entry.now.length === 0 ? await neverUpstream(lost, entry, upstream) : lost,
    undone,
    joined: entry.now.length === 0 ? await neverUpstream(joined, entry, upstream) : joined,
    reverted: reverted.map(({ path }) => path),
  };
}

/** Whether one commit adds and removes every line that an entry does. Equal ids show it without reading a file. */
async function isAllTaken({ old, taken }: Audited, { target }: AuditedUpstream): Promise<boolean> {
  if (!taken) return false;
  const made = new Map(taken.map((change) => [change.path, change]));
  const rest = old.filter(
    ({ path, before, after }) => !isEntryOf(made.get(path)?.before, before) || !isEntryOf(made.get(path)?.after, after),
  );
  const [own, upstream] = [
    new Tally(rest),
    await tallyOf(
      rest.flatMap(({ path }) => made.get(path) ?? []),
      target,
    ),
  ];
  return [...own.lines()].every((line) =>
    (["+", "-"] as const).every((sign) => own.times(sign, line) <= upstream.times(sign, line)),
  );
}

async function tallyOf(changes: readonly EntryChange[], { reader }: Tree): Promise<Tally> {
  return new Tally(await readChanges(reader, changes));
}

/** What the audit will count for one answer to one conflict. A file that does not exist is empty. */
export function costOfAnswer(texts: Record<"base" | "upstream" | "patch" | "result", Bytes>): LineCounts {
  const change = (from: Bytes, to: Bytes): Tally => {
    // With a first line, an empty text is not taken for a change that has no lines.
    const [before, after] = [from, to].map((data): FileVersion => ({ mode: "100644", data: `\n${data}` }));
    return new Tally([{ path: "", before, after }]);
  };
  const { base, upstream, patch, result } = texts;
  const bump = change(base, upstream);
  return lineCounts(compare(change(base, patch), change(upstream, result), bump, bump));
}

function differingLines(was: Tally, is: Tally): Bytes[] {
  return [...new Set([...was.lines(), ...is.lines()])].filter((line) => was.net(line) !== is.net(line));
}

function compare(was: Tally, is: Tally, beneath: Tally, bump: Tally): Omit<Cost, "reverted"> {
  const cost: Omit<Cost, "reverted"> = { lost: [], undone: [], joined: [] };
  const joined = once(() => joinedLines(was, is, beneath));
  for (const line of differingLines(was, is)) {
    const shortfall = was.net(line) - is.net(line);
    const sign = shortfall > 0 ? "+" : "-";
    const note = (kind: "lost" | "undone", times: number, paths: Bytes[]): void => {
      // A line that one side removed and the result has is back, word for word.
      const both = times > 0 && sign === "+" ? joined()[kind === "lost" ? "ofPatch" : "ofUpstream"](line, times) : 0;
      if (both > 0) cost.joined.push({ sign, line, times: both, paths });
      if (times > both) cost[kind].push({ sign, line, times: times - both, paths });
    };
    const own = Math.min(Math.abs(shortfall), was.times(sign, line));
    note("lost", own - Math.min(own, beneath.times(sign, line)), was.pathsOf(line));
    note("undone", Math.min(Math.abs(shortfall) - own, bump.times(sign, line)), is.pathsOf(line));
  }
  return cost;
}

/** Most files are the same on both sides of a bump, and need no counting. */
function without(changes: readonly FileChange[], others: readonly FileChange[]): FileChange[] {
  const byPath = new Map(others.map((change) => [change.path, change]));
  return changes.filter(({ path, before, after }) => {
    const other = byPath.get(path);
    return !other || !sameVersion(before, other.before) || !sameVersion(after, other.after);
  });
}

/** How the files that an entry now lies on differ from those that it was written on. */
async function changesBeneath(
  old: readonly FileChange[],
  under: Files,
  moved: Audited["moved"],
): Promise<FileChange[]> {
  const names = ({ path, oldPath = path }: FileChange): Bytes[] => [oldPath, path, moved?.get(path) ?? path];
  await under.load(old.flatMap(names));
  return old.map((change) => ({ ...change, after: names(change).map(under.read).find(Boolean) }));
}

async function upstreamChanges(
  paths: readonly Bytes[],
  { base, target }: AuditedUpstream,
  moved: Audited["moved"],
): Promise<FileChange[]> {
  if (base.id === target.id) return [];
  const oldNames = new Map([...(moved ?? [])].map(([from, to]) => [to, from]));
  const [before, after] = await Promise.all([
    base.versions(paths.map((path) => oldNames.get(path) ?? path)),
    target.versions(paths),
  ]);
  return paths
    .map((path, index) => ({ path, before: before[index], after: after[index] }))
    .filter((change) => !sameVersion(change.before, change.after));
}

/** Upstream may have taken a patch and changed it later. Then its lines, white space apart, are in upstream's history. */
async function neverUpstream(
  lost: Difference[],
  { old, moved }: Audited,
  { history, target }: AuditedUpstream,
): Promise<Difference[]> {
  if (lost.length === 0 || !history) return lost;
  let left = lost.filter(({ line }) => withoutSpace(line) !== "");
  const commits = await history(new Set([...pathsOf(old), ...(moved?.values() ?? [])]));
  for (const batch of chunks(
    commits.flatMap(({ changes }) => changes),
    HISTORY_BATCH,
  )) {
    if (left.length === 0) break;
    const made = await tallyOf(batch, target);
    const text = (sign: Sign): Bytes =>
      withoutSpace([...made.lines()].filter((line) => made.times(sign, line) > 0).join(""));
    const texts = { "+": text("+"), "-": text("-") };
    left = left.filter(
      ({ sign, line }) =>
        made.times(sign, line) === 0 && !texts[sign].includes(withoutSpace(line).slice(0, LONGEST_NEEDLE)),
    );
  }
  return left;
}

/** How many versions of upstream's files are read at a time. */
const HISTORY_BATCH = 16;
