// The order of tags and versions that follow no one scheme.

export interface VersionParts {
  /** What comes before the numbers: "v", "llvmorg-", "log4j-". */
  prefix: string;
  /** As written: "1.2.3", "8_5_0". Empty in a tag that has no number. */
  numbers: string;
  suffix: string;
}

/** Suffixes that mean the release itself: 2.1.12-stable, 5.3.0.RELEASE. */
const FINAL = /^([-_.]?(final|release|stable|ga|lts|rtm))?$/i;
/** Suffixes of a later fix: 1.1.1w, 1.0.2za, 2024a, 9.8p1, 1.1.0-post2, 7.1.1-21. Longer numbers are dates of snapshots. */
const LATER = /^(z?[a-z]|[-_.]?post|[-_.]?(post|patch|pl|p|rev|r|update|u|sp)[-_.]?\d{1,4}|-\d{1,4})$/i;
const EARLY =
  /(?<![a-z])(alpha|beta|rc|cr|pre|prerelease|preview|dev|devel|nightly|canary|snapshot|milestone|next|test|wip)(?![a-z])/i;

export function versionParts(tag: string): VersionParts {
  // A name may hold digits of its own, as log4j and pcre2 do, so a dotted number after a separator wins.
  // A number before a slash is a folder of tags, as in release/7.16/7.16.1.
  const found =
    /(?<=^|[-_/@]|(?:^|[-_/@])v)\d+(?:[._]\d+)+(?![\d._]*\/v?\d)/i.exec(tag) ??
    /\d+(?:[._]\d+)+|\d+(?:-\d+)*/.exec(tag);
  const [start, numbers] = [found?.index ?? tag.length, found?.[0] ?? ""];
  return { prefix: tag.slice(0, start), numbers, suffix: tag.slice(start + numbers.length) };
}

export function versionPrefix(tag: string): string {
  return versionParts(tag).prefix;
}

/** The name in a tag, such as "curl" in curl-8_5_0. Empty where it has none, as v1.2 and release-1.2. */
export function productOf(tag: string): string {
  return versionPrefix(tag).replace(/(?:(?:^|[-_/@.])(?:v|r|ver|version|rel|releases?|tags?))*[-_/@.]?$/i, "");
}

/** Digits alone are more likely a date, unless there are as many as an id has. */
export function isCommitId(version: string): boolean {
  return /^[0-9a-f]{40}$|^(?=\d*[a-f])(?!\d{4,8}[a-f]$)[0-9a-f]{7,64}$/i.test(version);
}

/** -1 for a suffix that is not known to mean a release, 0 for the release itself, and 1 for a later fix. */
export function suffixRank(suffix: string): number {
  return FINAL.test(suffix) ? 0 : LATER.test(suffix) ? 1 : -1;
}

/** The word that marks a prefix or suffix as that of a pre-release. */
export function earlyWord(text: string): string | undefined {
  return (EARLY.exec(text) ?? /^[-_.]?([abm])\d/i.exec(text))?.[1];
}

/** By the numbers, and then by the suffix. */
export function compareVersions(a: string, b: string): number {
  const [x, y] = [versionParts(a), versionParts(b)];
  const [left = [], right = []] = [x, y].map(({ numbers }) => numbers.split(/[._-]/).map(Number));
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return suffixRank(x.suffix) - suffixRank(y.suffix) || compareNaturally(x.suffix, y.suffix) || compareNaturally(a, b);
}

/** Equal for two spellings of one version, such as the tag V_9_8_P1 and the 9.8p1 in an archive's name. */
export function versionKey(tag: string): string {
  const { numbers, suffix } = versionParts(tag);
  return (
    `${numbers}.${FINAL.test(suffix) ? "" : suffix}`
      .toLowerCase()
      .match(/\d+|[a-z]+/g)
      ?.join(".") ?? ""
  );
}

/** A version as vulnerability databases spell it: curl-8_5_0 is 8.5.0, and V_9_8_P1 is 9.8p1. A date stays as it is. */
export function plainVersion(tag: string): string {
  const { numbers, suffix } = versionParts(tag);
  if (!numbers || isCommitId(tag)) return tag;
  const dotted = /^\d{4}-\d\d-\d\d$/.test(numbers) ? numbers : numbers.replace(/[_-]/g, ".");
  if (FINAL.test(suffix)) return dotted;
  return dotted + (suffix.startsWith("_") ? suffix.slice(1).toLowerCase() : suffix);
}

/** A tag's version, spelled like `example`, which is the version of `exampleTag`. */
export function versionOfTag(tag: string, example: string, exampleTag: string | undefined): string {
  const [{ numbers, suffix }, model] = [versionParts(tag), versionParts(example)];
  const tagged = versionParts(exampleTag ?? tag);
  if (tagged.numbers === model.numbers && tagged.suffix === model.suffix) return model.prefix + numbers + suffix;
  const separator = /[._-]/.exec(model.numbers)?.[0] ?? ".";
  const isRespelled = tagged.suffix !== model.suffix && (exampleTag !== undefined || FINAL.test(suffix));
  const joiner = /^[-_.]?/.exec(model.suffix)?.[0] ?? "";
  const respelled = FINAL.test(suffix) ? "" : suffix.toLowerCase().replace(/^[-_.]?/, joiner);
  return model.prefix + numbers.replace(/[._-]/g, separator) + (isRespelled ? respelled : suffix);
}

/** Not a collator made up front: that takes 15 ms, which most runs would pay for nothing. */
function compareNaturally(a: string, b: string): number {
  return a === b ? 0 : a.localeCompare(b, "en", { numeric: true });
}
