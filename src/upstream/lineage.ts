// Which releases come after a pin. History decides; numbers order only the releases that history does not relate.
import { groupBy } from "../base/collections.js";
import type { CommitNode } from "../cache/history.js";
import type { Tag } from "./releases.js";
import { compareVersions, productOf, versionKey, versionParts, versionPrefix } from "./versions.js";

/** A pinned commit, and the tag that it stands for. */
export interface Anchor {
  commit: string;
  ref?: string;
}

export interface Lineage {
  /** When each tagged commit and the pin were made. */
  times: ReadonlyMap<string, number>;
  /** The commits that relate the tags, parents first. It may stop anywhere: what lies beyond counts as unrelated. */
  commits: readonly CommitNode[];
}

/** The tags whose relation to the pin must be known: no other can come after it. */
export function contenders(pin: Anchor, tags: readonly Tag[], times: Lineage["times"]): Tag[] {
  return tags.filter((tag) => isHigher(tag, pin, times) || timeOf(tag, times) >= timeOf(pin, times));
}

/**
 * The releases after a pin, oldest first: its descendants, and those with a higher number on other branches. A number
 * that upstream used before it started to count anew, as v21.04 before v3.0, is not higher.
 */
export function releasesAfter(pin: Anchor, tags: readonly Tag[], { times, commits }: Lineage): Tag[] {
  const [above, below] = [descendantsOf(pin.commit, commits), ancestorsOf(pin.commit, commits)];
  const higher = tags.filter((tag) => isHigher(tag, pin, times));
  const [retired] = pin.ref ? higher.filter(({ commit }) => below.has(commit)).sort(byNumber) : [];
  const major = (ref = ""): number => Number.parseInt(versionParts(ref).numbers, 10);
  const series = [pin, ...tags.filter(({ ref }) => major(ref) === major(pin.ref))];
  const start = series.reduce((time, tag) => Math.min(time, timeOf(tag, times)), Number.POSITIVE_INFINITY);
  const isBeside = (tag: Tag): boolean =>
    !below.has(tag.commit) && timeOf(tag, times) >= start && !(retired && byNumber(tag, retired) >= 0);
  const isHigh = new Set(higher);
  const later = tags.filter((tag) =>
    isHigh.has(tag)
      ? above.has(tag.commit) || isBeside(tag)
      : above.has(tag.commit) && !isShortFor(tag.ref, pin.ref ?? ""),
  );
  const restarts = restartsBelow([...(pin.ref ? [{ ...pin, ref: pin.ref }] : []), ...later], commits);
  const restartsOf = ({ commit }: Tag): number => restarts.get(commit) ?? 0;
  return later.sort((a, b) => restartsOf(a) - restartsOf(b) || byNumber(a, b));
}

/**
 * The newest of `others`, which are named unlike the pin, that carries on its releases. Another product of the same
 * repository has tags before the pin as well as after it, or numbers of its own.
 */
export function renamedRelease(
  pin: Tag,
  others: readonly Tag[],
  { times, commits }: Lineage,
  repository: string,
): Tag | undefined {
  const above = descendantsOf(pin.commit, commits);
  const isAfter = (tag: Tag): boolean =>
    above.has(tag.commit) || (isHigher(tag, pin, times) && timeOf(tag, times) > timeOf(pin, times));
  const found = [...groupBy(others, ({ ref }) => versionPrefix(ref))].flatMap(([prefix, family]) => {
    const higher = family.filter((tag) => isHigher(tag, pin, times));
    const [isNew, countsOn] = [family.every(isAfter), higher.length > 0 && higher.every(isAfter)];
    // Under another name, a lone number is more likely that of a build or a ticket.
    const isDotted = family.every(({ ref }) => /\D/.test(versionParts(ref).numbers));
    const fits = isSameProduct(prefix, pin.ref, repository) ? isNew || countsOn : isNew && countsOn && isDotted;
    return fits ? family.filter(isAfter) : [];
  });
  return found.sort((a, b) => timeOf(a, times) - timeOf(b, times) || byNumber(a, b)).at(-1);
}

/** A tag that names no product is the repository's own. */
export function isSameProduct(a: string, b: string, repository: string): boolean {
  const [x, y] = [a, b].map((ref) => (productOf(ref) || repository).toLowerCase());
  return x === y;
}

/** For each tagged commit, how often the numbers go down on the way to it. */
function restartsBelow(tags: readonly Tag[], commits: readonly CommitNode[]): Map<string, number> {
  const highest = new Map(tags.toSorted(byNumber).map(({ commit, ref }) => [commit, ref]));
  const reached = new Map<string, { ref: string; restarts: number }>();
  for (const { id, parents } of commits) {
    const before = parents
      .flatMap((parent) => reached.get(parent) ?? [])
      .sort((a, b) => a.restarts - b.restarts || compareVersions(a.ref, b.ref))
      .at(-1);
    const ref = highest.get(id);
    if (ref && !isShortFor(ref, before?.ref ?? "")) {
      const goesDown = before && startsAnew(ref, before.ref);
      reached.set(id, { ref, restarts: (before?.restarts ?? 0) + (goesDown ? 1 : 0) });
    } else if (before) reached.set(id, before);
  }
  return new Map([...highest.keys()].map((id) => [id, reached.get(id)?.restarts ?? 0]));
}

/** A lower MAJOR.MINOR.PATCH of the same major is a late release of an older series, and no new count. */
function startsAnew(ref: string, before: string): boolean {
  const [major, earlier] = [ref, before].map((one) => /^(\d+)\.\d+\.\d+$/.exec(versionParts(one).numbers)?.[1]);
  return compareVersions(ref, before) < 0 && (major === undefined || major !== earlier);
}

/** `v4` beside `v4.3.0` is a tag that moves, and no release of its own. */
function isShortFor(short: string, long: string): boolean {
  return versionParts(long).numbers.startsWith(`${versionParts(short).numbers}.`);
}

/** A pin that has no tag has only its time to go by. */
function isHigher(tag: Tag, pin: Anchor, times: Lineage["times"]): boolean {
  if (!pin.ref) return timeOf(tag, times) >= timeOf(pin, times);
  return compareVersions(tag.ref, pin.ref) > 0 && versionKey(tag.ref) !== versionKey(pin.ref);
}

function descendantsOf(commit: string, commits: readonly CommitNode[]): Set<string> {
  const found = new Set<string>();
  for (const { id, parents } of commits) if (parents.some((one) => one === commit || found.has(one))) found.add(id);
  return found;
}

function ancestorsOf(commit: string, commits: readonly CommitNode[]): Set<string> {
  const found = new Set<string>();
  for (const { id, parents } of commits.toReversed())
    if (id === commit || found.has(id)) for (const parent of parents) found.add(parent);
  return found;
}

function timeOf({ commit }: Anchor, times: Lineage["times"]): number {
  return times.get(commit) ?? 0;
}

function byNumber(a: Tag, b: Tag): number {
  return compareVersions(a.ref, b.ref);
}
