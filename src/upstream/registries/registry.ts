import { parse } from "ini";
import { toText } from "../../base/bytes.js";
import type { Cache } from "../../cache/cache.js";
import { ifPossible, readBytes } from "../../system/files.js";

/** Asks the registry that the ecosystem's own client would ask, if it were run in `folder`. */
export type ReadIndex = (name: string, cache: Cache, folder: string) => Promise<PackageIndex>;

/** What a registry says about one package. */
export interface PackageIndex {
  versions: PackageVersion[];
  /** Names for versions, such as npm's `latest`. */
  labels: Record<string, string>;
  /** Text that is no version comes before every version. */
  compare(a: string, b: string): number;
  isRelease(version: string): boolean;
  /** The Authorization header that the user's settings give for a URL. */
  authorization(url: string): string | undefined;
}

export interface PackageVersion {
  version: string;
  /** Missing for a version that has no source archive. */
  url?: string;
  /** In hex. */
  checksum?: string;
  /** Deprecated or yanked. */
  isWithdrawn?: boolean;
}

export function readIni(path: string): Record<string, unknown> {
  return parse(toText(ifPossible(() => readBytes(path)) ?? ""));
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

/** Extends an order of valid versions to any text. */
export function totalOrder(
  isValid: (version: string) => unknown,
  compare: PackageIndex["compare"],
): PackageIndex["compare"] {
  return (a, b) => {
    if (isValid(a) && isValid(b)) return compare(a, b);
    return Number(Boolean(isValid(a))) - Number(Boolean(isValid(b))) || a.localeCompare(b, "en");
  };
}
