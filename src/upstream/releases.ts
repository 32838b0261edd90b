// Chooses the releases among tags and versions.
import picomatch from "picomatch";
import { required } from "../base/collections.js";
import { compareVersions, earlyWord, suffixRank, versionParts, versionPrefix } from "./versions.js";

export interface Tag {
  ref: string;
  commit: string;
}

export const ANY_VERSION = "*[0-9]*";

export function tagsOf(refs: ReadonlyMap<string, string>): Tag[] {
  return [...refs].flatMap(([name, commit]) =>
    name.startsWith("refs/tags/") ? [{ ref: name.slice(10), commit }] : [],
  );
}

/** The tags that match a glob and are releases, oldest first. */
export function releasesMatching(refs: ReadonlyMap<string, string>, glob: string, skip: readonly string[] = []): Tag[] {
  const names = tagsOf(refs).map(({ ref }) => ref);
  return releasesAmong(names, glob, skip).map((ref) => ({ ref, commit: required(refs.get(`refs/tags/${ref}`)) }));
}

/** The names that match a glob and are releases, oldest first. */
export function releasesAmong(names: readonly string[], glob: string, skip: readonly string[] = []): string[] {
  const [isTracked, isSkipped] = [nameMatcher([glob]), nameMatcher(skip)];
  const spelledOut = new Set(wordsOf(glob.replace(/\[[^\]]*\]/g, "*")));
  const releases = names.filter((name) => isTracked(name) && !isSkipped(name) && isRelease(name, spelledOut));
  // `v*` means v1.2, and not vulkan-3.0, which is the release of something else.
  const prefix = /^([^*?[{]*[^*?[{\d.])\*/.exec(glob)?.[1];
  const family = releases.filter((name) =>
    [prefix, `${prefix}v`, `${prefix}-`, `${prefix}.`].includes(versionPrefix(name)),
  );
  return (family.length > 0 ? family : releases).sort(compareVersions);
}

/** The glob for the releases that are named like a tag. Nothing for a tag that has no version. */
export function trackFor(tag: string): string | undefined {
  const { prefix, numbers, suffix } = versionParts(tag);
  if (!numbers || /[^\w./@+-]/.test(tag)) return undefined;
  const isFlavour = suffixRank(suffix) < 0 && !earlyWord(suffix);
  return `${prefix.replace(/(?<=^|\/)[\d._]+(?=\/)/g, "*") || "[0-9]"}*${isFlavour ? suffix.replace(/\d[\d._-]*/g, "*") : ""}`;
}

export function nameMatcher(globs: readonly string[]): (name: string) => boolean {
  return globs.length > 0 ? picomatch([...globs], { bash: true, dot: true }) : () => false;
}

/** A suffix that is not known to mean a release counts only if the glob spells out its words. */
function isRelease(name: string, spelledOut: ReadonlySet<string>): boolean {
  const { prefix, numbers, suffix } = versionParts(name);
  const early = earlyWord(prefix)?.toLowerCase();
  if (!numbers || (early && !spelledOut.has(early))) return false;
  const words = wordsOf(suffix);
  return suffixRank(suffix) >= 0 || (words.length > 0 && words.every((word) => spelledOut.has(word)));
}

/** Runs of letters, and the plus sign that starts a build number. */
function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[a-z]+|\+/g) ?? [];
}
