const MiB = 1024 * 1024;

/** Input over these limits is refused before it is read, inflated or expanded. */
export const LIMITS = {
  patchBytes: 256 * MiB,
  /** Any compressed patch may unpack to this size. Above it, `archiveRatio` applies. */
  patchRatioFreeBytes: 32 * MiB,
  patchLines: 8_000_000,
  /** All the binary data of one patch, once inflated and with deltas applied. */
  inflatedBytes: 256 * MiB,
  /** One file that a patch touches. */
  fileBytes: 256 * MiB,
  manifestBytes: 4 * MiB,
  /** The YAML parser uses up to a kilobyte for each token. A patch in the list takes about six. */
  manifestTokens: 250_000,
  manifestAliases: 100,
  seriesBytes: 4 * MiB,
  /** The references that a recipe's reader follows, and the parts of one value. */
  recipeSteps: 100_000,
  pageBytes: 32 * MiB,
  pageRows: 1_000_000,
  /** A fragment without a hunk header may have to be tried in many places of every file. */
  pageLooseFragments: 5000,
  baselineBytes: 256 * MiB,
  /** A hand-over, once unpacked. It holds each patched file before and after each patch. */
  handoverBytes: 256 * MiB,
  /** PATH_MAX on Linux: nothing longer can be checked out. */
  pathBytes: 4096,
  /** A registry's list of one package's versions, or a server's list of a folder. */
  listingBytes: 256 * MiB,
  /** `drift --releases` shows the newest of more than this. */
  releases: 1000,
  redirects: 20,
  silenceSeconds: 120,
  archiveBytes: 4096 * MiB,
  archiveUnpackedBytes: 16_384 * MiB,
  /** How many times its own size an archive may unpack to. Source code stays below 30. */
  archiveRatio: 100,
  /** Any archive may unpack to this size. Above it, `archiveRatio` applies. */
  archiveRatioFreeBytes: 1024 * MiB,
  archiveEntries: 2_000_000,
  /** The paths of all files and folders together, which are held in memory. */
  archiveNameBytes: 256 * MiB,
  /** One pax header or long name of a tar file. */
  archiveHeaderBytes: 4 * MiB,
  /** Headers and padding between two members of a tar file. Gigabytes of zeros would be read to their end. */
  archiveGapBytes: 128 * MiB,
} as const;

export function formatSize(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}
