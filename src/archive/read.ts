import { open } from "node:fs/promises";
import { type Bytes, fromBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import type { Mode } from "../base/version.js";
import type { Member } from "./member.js";

/** A symlink's content is its target. A hard link names an earlier entry. A path may come twice; the later wins. */
export type ArchiveEntry =
  { path: Bytes; mode: Mode; size: number; content: AsyncIterable<Buffer> } | { path: Bytes; hardLinkTo: Bytes };

/** PATH_MAX on Linux: nothing longer can be checked out. */
const MAX_PATH_BYTES = 4096;

/**
 * The files of a tar or zip archive, in its own order. Each `content` can be read until the next entry is asked
 * for. Damage may come to light only at the end, so keep nothing from an archive that throws.
 */
export async function* readArchive(file: string, label: string): AsyncIterable<ArchiveEntry> {
  const names = new Names();
  let entries = 0;
  let unpacked = 0;
  for await (const member of explained(readMembers(file), label)) {
    if (member.kind === "file") unpacked += member.size;
    if (++entries > LIMITS.archiveEntries) throw tooLarge(label, `${LIMITS.archiveEntries} entries`);
    if (unpacked > LIMITS.archiveUnpackedBytes) throw tooLarge(label, formatSize(LIMITS.archiveUnpackedBytes));

    const refuse = (reason: string): never => {
      throw new PatchqError("archive-invalid", `${label}: ${toText(member.name.slice(0, 200))} ${reason}.`);
    };
    const path = normalise(member.name) ?? refuse("is not a path inside the archive");
    if (member.kind === "folder" || isMetadata(path)) continue;
    if (member.kind === "special") return refuse("is not a plain file, a folder or a link");
    const clash = names.clash(path);
    if (clash) refuse(clash);
    if (member.kind === "hard-link") {
      const target = normalise(member.target);
      if (!target || !names.files.has(target)) return refuse("is a hard link to no earlier file of the archive");
      yield { path, hardLinkTo: target };
    } else {
      if (member.mode === "120000" && (member.size === 0 || member.size > MAX_PATH_BYTES)) {
        refuse("is a symlink with no usable target");
      }
      yield { path, mode: member.mode, size: member.size, content: explained(member.content, label) };
    }
    names.files.add(path);
  }
}

async function* readMembers(file: string): AsyncIterable<Member> {
  const handle = await open(file);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(512), 0, 512, 0).finally(() => handle.close());
  const head = fromBuffer(buffer.subarray(0, bytesRead));
  if (head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06")) {
    yield* (await import("./read-zip.js")).readZip(file);
  } else {
    yield* (await import("./read-tar.js")).readTar(file, head);
  }
}

/** Whatever a decoder throws means a damaged archive. */
async function* explained<T>(source: AsyncIterable<T>, label: string): AsyncIterable<T> {
  try {
    yield* source;
  } catch (cause) {
    if (cause instanceof PatchqError) throw new PatchqError(cause.code, `${label}: ${cause.message}`);
    if (cause instanceof Error && "syscall" in cause) throw cause;
    const reason = (cause as Error).message.replace(/\.$/, "");
    throw new PatchqError("archive-invalid", `${label} is damaged, cut short or packed in an unknown way: ${reason}.`);
  }
}

function tooLarge(label: string, limit: string): PatchqError {
  return new PatchqError("too-large", `${label} unpacks to more than ${limit}.`);
}

function normalise(name: Bytes): Bytes | undefined {
  if (name.length > MAX_PATH_BYTES || /^(\/|[A-Za-z]:[/\\])/.test(name) || name.includes("\0")) return undefined;
  if (name.split(/[/\\]/).includes("..")) return undefined;
  return name
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/");
}

/** A repository that was packed by accident, and the folder that the macOS Finder adds beside the real one. */
function isMetadata(path: Bytes): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path) || path.startsWith("__MACOSX/");
}

/** No name may be both a file and a folder, which also rules out every path through a symlink. */
class Names {
  readonly files = new Set<Bytes>();
  private readonly folders = new Set<Bytes>([""]);

  clash(path: Bytes): string | undefined {
    if (this.folders.has(path)) return "is both a folder and a file or symlink";
    for (let folder = parent(path); !this.folders.has(folder); folder = parent(folder)) {
      if (this.files.has(folder)) return `passes through ${toText(folder)}, which is a symlink or a file`;
      this.folders.add(folder);
    }
    return undefined;
  }
}

function parent(path: Bytes): Bytes {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}
