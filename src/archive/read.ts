import { open, stat } from "node:fs/promises";
import { type Bytes, fromBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { folderOf } from "../base/paths.js";
import type { Mode } from "../base/version.js";
import { Budget } from "./budget.js";
import type { Member } from "./member.js";
import { packedFile } from "./packed.js";

/** A symlink's content is its target. A hard link names an earlier entry. A path may come twice; the later wins. */
type ArchiveEntry =
  { path: Bytes; mode: Mode; size: number; content: AsyncIterable<Buffer> } | { path: Bytes; hardLinkTo: Bytes };

/**
 * The files of a tar or zip archive, in its own order. Each `content` can be read until the next entry is asked
 * for. Damage may be found only at the end, so keep nothing from an archive that throws.
 */
export function readArchive(
  file: string,
  label: string,
  onFolder?: (path: Bytes) => void,
): AsyncIterable<ArchiveEntry> {
  return explained(readEntries(file, label, onFolder), label);
}

async function* readEntries(
  file: string,
  label: string,
  onFolder?: (path: Bytes) => void,
): AsyncIterable<ArchiveEntry> {
  const names = new Names();
  const budget = new Budget((await stat(file)).size);
  let entries = 0;
  let unpacked = 0;
  let folderBytes = 0;
  for await (const member of readMembers(file, budget)) {
    if (member.kind === "file") unpacked += member.size;
    budget.checkEntries(++entries);
    budget.checkBytes(unpacked);

    const refuse = (reason: string): never => {
      throw new PatchqError("archive-invalid", `${toText(member.name.slice(0, 200))} ${reason}.`);
    };
    const path = normalise(member.name) ?? refuse("is not a path inside the archive");
    if (isMetadata(path)) continue;
    if (member.kind === "folder") {
      folderBytes += path.length;
      budget.checkNames(names.bytes + folderBytes);
      if (path !== "" && path !== "__MACOSX") onFolder?.(path);
      continue;
    }
    if (member.kind === "special") return refuse("is not a plain file, a folder or a link");
    const clash = names.clash(path);
    if (clash) refuse(clash);
    if (member.kind === "hard-link") {
      const target = normalise(member.target);
      if (!target || !names.files.has(target)) return refuse("is a hard link to no earlier file of the archive");
      yield { path, hardLinkTo: target };
    } else {
      if (member.mode === "120000" && (member.size === 0 || member.size > LIMITS.pathBytes)) {
        refuse("is a symlink with no usable target");
      }
      yield { path, mode: member.mode, size: member.size, content: explained(member.content, label) };
    }
    names.add(path);
    // One deep path stands for many folders that are no members.
    budget.checkEntries(names.count());
    budget.checkNames(names.bytes);
  }
}

async function* readMembers(file: string, budget: Budget): AsyncIterable<Member> {
  const handle = await open(file);
  try {
    const packed = packedFile(handle.fd);
    if (["PK\x03\x04", "PK\x05\x06"].includes(fromBuffer(packed.read(0, 4)))) {
      yield* (await import("./read-zip.js")).readZip(file, (entries) => budget.checkEntries(entries));
    } else {
      yield* (await import("./read-tar.js")).readTar(packed, (bytes) => budget.checkBytes(bytes));
    }
  } finally {
    await handle.close();
  }
}

/** Whatever a decoder throws means a damaged archive. */
async function* explained<T>(source: AsyncIterable<T>, label: string): AsyncIterable<T> {
  try {
    yield* source;
  } catch (cause) {
    if (cause instanceof PatchqError) throw new PatchqError(cause.code, `${label}: ${cause.message}`, cause.details);
    if (cause instanceof Error && "syscall" in cause) throw cause;
    const reason = (cause as Error).message.replace(/\.$/, "");
    throw new PatchqError("archive-invalid", `${label} is damaged, cut short or packed in an unknown way: ${reason}.`);
  }
}

function normalise(name: Bytes): Bytes | undefined {
  if (name.length > LIMITS.pathBytes || /^(\/|[A-Za-z]:[/\\])/.test(name) || name.includes("\0")) return undefined;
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
  /** The length of all names together. */
  bytes = 0;
  private readonly folders = new Set<Bytes>([""]);

  clash(path: Bytes): string | undefined {
    if (this.folders.has(path)) return "is both a folder and a file or symlink";
    for (let folder = folderOf(path); !this.folders.has(folder); folder = folderOf(folder)) {
      if (this.files.has(folder)) return `passes through ${toText(folder)}, which is a symlink or a file`;
      this.folders.add(folder);
      this.bytes += folder.length;
    }
    return undefined;
  }

  add(file: Bytes): void {
    this.files.add(file);
    this.bytes += file.length;
  }

  count(): number {
    return this.files.size + this.folders.size - 1;
  }
}
