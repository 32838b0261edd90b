const MiB = 1024 * 1024;

/** Input past these is refused before it is read, inflated or expanded. */
export const LIMITS = {
  patchBytes: 256 * MiB,
  patchLines: 8_000_000,
  /** All the binary data of one patch, once inflated and with deltas applied. */
  inflatedBytes: 256 * MiB,
  /** One file that a patch touches. */
  fileBytes: 256 * MiB,
  manifestBytes: 4 * MiB,
  /** The YAML parser spends up to a kilobyte on each. A patch in the list takes about six. */
  manifestTokens: 250_000,
  manifestAliases: 100,
  seriesBytes: 4 * MiB,
  pageBytes: 32 * MiB,
  archiveBytes: 4096 * MiB,
  archiveUnpackedBytes: 16_384 * MiB,
  archiveEntries: 2_000_000,
} as const;

export function formatSize(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}
