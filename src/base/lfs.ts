import type { Bytes } from "./bytes.js";

export const MOST_POINTER_BYTES = 200;

/** What git stores in place of a file of Git LFS. */
export interface Pointer {
  sha256: string;
  size: number;
}

export function pointerText({ sha256, size }: Pointer): Bytes {
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256}\nsize ${size}\n`;
}

/** Only the one spelling that Git LFS writes, so that a file's content decides its pointer. */
export function parsePointer(data: Bytes): Pointer | undefined {
  const [, sha256, size] = /^oid sha256:([0-9a-f]{64})\nsize (\d+)$/m.exec(data.slice(0, MOST_POINTER_BYTES)) ?? [];
  const pointer = sha256 ? { sha256, size: Number(size) } : undefined;
  return pointer && pointerText(pointer) === data ? pointer : undefined;
}
