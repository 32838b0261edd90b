import picomatch from "picomatch";

export interface Release {
  ref: string;
  commit: string;
}

const PRE_RELEASE = /\d.*?(?<![a-z])(alpha|beta|rc|pre|dev)(?![a-z])/i;

export function isGlob(track: string): boolean {
  return /[*?[{]/.test(track);
}

export function tagsOf(refs: ReadonlyMap<string, string>): Release[] {
  return [...refs].flatMap(([name, commit]) =>
    name.startsWith("refs/tags/") ? [{ ref: name.slice(10), commit }] : [],
  );
}

/** The tags that match a glob and are no pre-releases, oldest first. */
export function releasesMatching(refs: ReadonlyMap<string, string>, glob: string): Release[] {
  const matches = picomatch(glob, { bash: true, dot: true });
  return tagsOf(refs)
    .filter(({ ref }) => matches(ref) && !PRE_RELEASE.test(ref))
    .sort((a, b) => compareVersions(a.ref, b.ref));
}

/** By the numbers, and then a pre-release before the bare version and any other suffix after it. */
export function compareVersions(a: string, b: string): number {
  const [x, y] = [partsOf(a), partsOf(b)];
  for (let index = 0; index < Math.max(x.numbers.length, y.numbers.length); index++) {
    const difference = (x.numbers[index] ?? 0) - (y.numbers[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return x.rank - y.rank || compareNaturally(x.suffix, y.suffix) || compareNaturally(a, b);
}

/** Not a collator made up front: that takes 15 ms, which most runs would pay for nothing. */
function compareNaturally(a: string, b: string): number {
  return a === b ? 0 : a.localeCompare(b, "en", { numeric: true });
}

/** What comes before a tag's version: "v", "llvmorg-", "log4j-". */
export function versionPrefix(tag: string): string {
  return tag.slice(0, partsOf(tag).start);
}

function partsOf(tag: string): { start: number; numbers: number[]; rank: number; suffix: string } {
  // A name may hold digits of its own, as log4j and pcre2 do, so a dotted number after a separator wins.
  const version = /(?<=^|[-_/]|(?:^|[-_/])v)\d+(?:[._]\d+)+/i.exec(tag) ?? /\d+(?:[._-]\d+)*/.exec(tag);
  const start = version?.index ?? tag.length;
  const suffix = tag.slice(start + (version?.[0].length ?? 0));
  const rank = PRE_RELEASE.test(`0${suffix}`) ? -1 : suffix === "" ? 0 : 1;
  return { start, numbers: version?.[0].split(/[._-]/).map(Number) ?? [], rank, suffix };
}
