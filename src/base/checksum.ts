import { required } from "./collections.js";

// A checksum is kept as lower-case hex. Its length tells the algorithm.

const HEX_DIGITS = { sha1: 40, sha256: 64, sha384: 96, sha512: 128 } as const;

export type Algorithm = keyof typeof HEX_DIGITS;
export type Checksums = Partial<Record<Algorithm, string>>;

export function algorithmOf(hex: string): Algorithm {
  return required((Object.keys(HEX_DIGITS) as Algorithm[]).find((name) => HEX_DIGITS[name] === hex.length));
}

export function isChecksum(hex: string, algorithm: Algorithm): boolean {
  return hex.length === HEX_DIGITS[algorithm] && /^[0-9a-f]+$/.test(hex);
}

/** In the form of Subresource Integrity, which Bazel, Nix and npm write. */
export function toSri(hex: string): string {
  return `${algorithmOf(hex)}-${Buffer.from(hex, "hex").toString("base64")}`;
}

/** Nothing unless the text is exactly one SRI checksum. */
export function fromSri(text: string): string | undefined {
  const [, algorithm, base64 = ""] = /^(sha256|sha384|sha512)-(.+)$/.exec(text) ?? [];
  const hex = Buffer.from(base64, "base64").toString("hex");
  return algorithm && isChecksum(hex, algorithm as Algorithm) && toSri(hex) === text ? hex : undefined;
}
