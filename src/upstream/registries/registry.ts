import type { Address } from "../../archive/download.js";
import type { Cache } from "../../cache/cache.js";

/** Asks the registry that the ecosystem's own client would ask, if it were run in `folder`. */
export type ReadIndex = (request: IndexRequest) => Promise<PackageIndex>;

export interface IndexRequest {
  name: string;
  cache: Cache;
  folder: string;
  /** Only a file with a known checksum is wanted, so no registry can give a wrong one. */
  isPinned: boolean;
}

/** What a registry says about one package. */
export interface PackageIndex {
  /** Its address, which may hold credentials. */
  registry: string;
  versions: PackageVersion[];
  /** The user's client takes no version that was published after this date. */
  cutoff?: { date: Date; setting: string };
  /** Names for versions, such as npm's `latest`. */
  labels: Record<string, string>;
  /** Text that is no version comes before every version. */
  compare(a: string, b: string): number;
  isRelease(version: string): boolean;
  /** A URL with the credentials and the proxy that the user's settings give for it. */
  addressOf(url: string): Address;
  /** The address of a version's file that is the same whichever mirror listed it at `url`. */
  publicUrl(version: string, url: string): string;
}

export interface PackageVersion {
  version: string;
  /** Missing for a version that has no source archive. */
  url?: string;
  /** In hex. */
  checksum?: string;
  /** In ISO form. */
  published?: string;
  /** Deprecated or yanked. */
  isWithdrawn?: boolean;
}

export function isSameOrigin(a: string, b: string): boolean {
  return URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;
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
