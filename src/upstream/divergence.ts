import { groupBy } from "../base/collections.js";
import { allInOrder } from "../base/turn.js";
import type { Cache } from "../cache/cache.js";
import { type CommitNode, commitsTouching } from "../cache/history.js";
import { readCommits } from "../git/reader.js";
import type { Commit, EntryChange, ObjectReader } from "../objects/model.js";
import { readChanges } from "../objects/tree.js";
import { patchId } from "../replay/patch-id.js";
import { commitReport } from "../report/outcomes.js";
import type { AlsoBrings } from "../report/schema.js";

import type { Revision } from "./source.js";
import type { Upstream } from "./upstream.js";

/** The commits that only the target has, and those that only the pin has. */
export interface Divergence {
  ahead: CommitNode[];
  pinOnly: CommitNode[];
}

export async function divergence(upstream: Upstream, pin: Revision, target: Revision): Promise<Divergence> {
  const ahead = await upstream.between(pin, target);
  const isOnPin = ahead.some(({ parents }) => parents.includes(pin.commit.id));
  return { ahead, pinOnly: isOnPin ? [] : await upstream.between(target, pin) };
}

/** What a bump changes besides the patches: `beside`, and the pin's commits that it leaves behind. */
export async function alsoBrings(
  upstream: Upstream,
  { pin, target }: { pin: Revision; target: Revision },
  apart: Divergence,
  beside: Pick<AlsoBrings, "submodules" | "licenses">,
): Promise<AlsoBrings | undefined> {
  const { lost, altered } =
    apart.pinOnly.length > 0 ? await leftBehind(upstream, pin, target, apart) : { lost: [], altered: [] };
  if (lost.length + altered.length + beside.licenses.length + beside.submodules.length === 0) return undefined;
  return { ...beside, lostCommits: lost.map(commitReport), alteredCommits: altered.map(commitReport) };
}

/** The pin's commits that the target lacks, and those that it has only by subject, with another change. */
interface LeftBehind {
  lost: Commit[];
  altered: Commit[];
}

/** Finding them reads many files, so the cache keeps the answer for each pin's last target. */
async function leftBehind(upstream: Upstream, pin: Revision, target: Revision, apart: Divergence): Promise<LeftBehind> {
  const { cache } = upstream;
  const mark = `left-behind-${pin.commit.id}`;
  const [knownFor, ...known] = cache.mark(mark)?.split("\n") ?? [];
  if (knownFor === target.commit.id) {
    const read = (line = ""): Promise<Commit[]> => readCommits(cache.reader, line.split(" ").filter(Boolean));
    const [lost, altered] = await allInOrder([read(known[0]), read(known[1])]);
    return { lost, altered };
  }
  const found = await compareCommits(upstream, apart);
  const lines = [found.lost, found.altered].map((commits) => commits.map(({ id }) => id).join(" "));
  await cache.setMark(mark, [target.commit.id, ...lines].join("\n"));
  return found;
}

/** A long-lived stable branch has thousands of backports, and each comparison downloads files. */
const MOST_COMPARED = 500;
const MOST_CANDIDATES = 10;

/** A subject proves nothing: "fix build" names many changes, and a backport may be reworded. */
async function compareCommits(upstream: Upstream, { pinOnly, ahead }: Divergence): Promise<LeftBehind> {
  const { cache } = upstream;
  const read = (nodes: CommitNode[]): Promise<Commit[]> =>
    readCommits(
      cache.reader,
      nodes.flatMap(({ id, parents }) => (parents.length > 1 ? [] : [id])),
    );
  const [own, others] = await allInOrder([read(pinOnly), read(ahead)]);
  const names = ({ id, body }: Commit): string[] => [
    id,
    ...(body.match(/(?<=cherry picked from commit )[0-9a-f]{40}/g) ?? []),
  ];
  const picked = new Set(others.flatMap(names));
  const unpicked = own.filter((commit) => !names(commit).some((name) => picked.has(name)));
  const doubtful = unpicked.slice(-MOST_COMPARED);
  const bySubject = groupBy(others, ({ subject }) => subject);
  const byAuthor = groupBy(others, ({ author }) => author.email);
  const candidatesOf = ({ subject, author, date }: Commit): Commit[] => {
    const distance = (other: Commit): number => Math.abs(Number.parseInt(other.date, 10) - Number.parseInt(date, 10));
    const related = bySubject.get(subject) ?? byAuthor.get(author.email) ?? [];
    return related.toSorted((a, b) => distance(a) - distance(b)).slice(0, MOST_CANDIDATES);
  };
  const same = await withSameChange(cache, new Map(doubtful.map((commit) => [commit, candidatesOf(commit)])));
  return {
    lost: unpicked.filter(({ id, subject }) => !bySubject.has(subject) && !same.has(id)),
    altered: doubtful.filter(({ id, subject }) => bySubject.has(subject) && !same.has(id)),
  };
}

/** The ids of the commits whose change one of their candidates makes too. */
async function withSameChange(cache: Cache, candidates: ReadonlyMap<Commit, Commit[]>): Promise<Set<string>> {
  const compared = [
    ...new Set([...candidates].flatMap(([commit, others]) => (others.length > 0 ? [commit, ...others] : []))),
  ];
  const touching = await commitsTouching(cache, compared, (path) => path);
  const changesOf = new Map(touching.map(({ id, changes }) => [id, changes]));
  const pairs = [...candidates].flatMap(([commit, others]) =>
    others.flatMap(({ id }) => {
      const files = filesToCompare(changesOf.get(commit.id) ?? [], changesOf.get(id) ?? []);
      return files ? [{ commit, files }] : [];
    }),
  );
  const entries = pairs.flatMap(({ files }) => files.flat().flatMap(({ before, after }) => [before, after]));
  await cache.reader.prefetch(entries.flatMap((entry) => (entry && entry.mode !== "160000" ? [entry.id] : [])));
  const same = new Set<string>();
  for (const { commit, files } of pairs) {
    const [a, b] = await allInOrder([idOf(cache.reader, files[0]), idOf(cache.reader, files[1])]);
    if (a === b) same.add(commit.id);
  }
  return same;
}

/** Each commit's changes, less those that ids prove equal. Nothing, if the two change different files. */
function filesToCompare(a: EntryChange[], b: EntryChange[]): [EntryChange[], EntryChange[]] | undefined {
  if (a.length !== b.length || a.some(({ path }, n) => path !== b[n]?.path)) return undefined;
  const differs = (_: EntryChange, n: number): boolean => JSON.stringify(a[n]) !== JSON.stringify(b[n]);
  return [a.filter(differs), b.filter(differs)];
}

async function idOf(reader: ObjectReader, changes: EntryChange[]): Promise<string> {
  return patchId(await readChanges(reader, changes));
}
