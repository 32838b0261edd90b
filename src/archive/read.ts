import { open } from "node:fs/promises";
import { type Bytes, fromBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { folderOf } from "../base/paths.js";
import type { Mode } from "../base/version.js";
import { Budget } from "./budget.js";
import type { Content, Member, Visitor } from "./member.js";
import { packedFile } from "./packed.js";
import { readTar } from "./read-tar.js";

/** A symlink's content is its target. A hard link names an earlier entry. A path may come twice; the later wins. */
type ArchiveEntry = { path: Bytes; mode: Mode; size: number; content: Content } | { path: Bytes; hardLinkTo: Bytes };

const BOTH = "is both a folder and a file or symlink";

/** Visits the files of a tar or zip archive, in its own order. Damage may be found only at the end, so keep nothing if it throws. */
export async function readArchive(
  file: string,
  label: string,
  visit: Visitor<ArchiveEntry>,
  onFolder?: (path: Bytes) => void,
): Promise<void> {
  const handle = await open(file);
  try {
    const packed = packedFile(handle.fd);
    const budget = new Budget(packed.size);
    const check = checking(budget, visit, onFolder);
    if (["PK\x03\x04", "PK\x05\x06"].includes(fromBuffer(packed.read(0, 4))))
      await (await import("./read-zip.js")).readZip(packed, check, (entries) => budget.checkEntries(entries));
    else await readTar(packed, check, (bytes) => budget.checkBytes(bytes));
  } catch (cause) {
    throw explained(cause, label);
  } finally {
    await handle.close();
  }
}

/** Refuses what an archive may not hold, and passes its files on. */
function checking(budget: Budget, visit: Visitor<ArchiveEntry>, onFolder?: (path: Bytes) => void): Visitor<Member> {
  const names = new Names();
  let entries = 0;
  let unpacked = 0;
  let folderBytes = 0;
  return (member) => {
    if (member.kind === "file") unpacked += member.size;
    budget.checkEntries(++entries);
    budget.checkBytes(unpacked);

    const refuse = (reason: string): never => {
      throw new PatchqError("archive-invalid", `${toText(member.name.slice(0, 200))} ${reason}.`);
    };
    const path = normalise(member.name) ?? refuse("is not a path inside the archive");
    if (isMetadata(path)) return undefined;
    if (member.kind === "folder") {
      if (names.files.has(path)) refuse(BOTH);
      folderBytes += path.length;
      budget.checkNames(names.bytes + folderBytes);
      if (path !== "" && path !== "__MACOSX") onFolder?.(path);
      return undefined;
    }
    if (member.kind === "special") return refuse("is not a plain file, a folder or a link");
    const clash = names.clash(path);
    if (clash) refuse(clash);
    let entry: ArchiveEntry;
    if (member.kind === "hard-link") {
      const target = normalise(member.target);
      if (!target || !names.files.has(target)) return refuse("is a hard link to no earlier file of the archive");
      entry = { path, hardLinkTo: target };
    } else {
      const { mode, size, content } = member;
      if (mode === "120000" && (size === 0 || size > LIMITS.pathBytes)) refuse("is a symlink with no usable target");
      entry = { path, mode, size, content };
    }
    names.add(path);
    // One deep path stands for many folders that are no members.
    budget.checkEntries(names.count());
    budget.checkNames(names.bytes);
    return visit(entry);
  };
}

/** Whatever a decoder throws means a damaged archive. */
function explained(cause: unknown, label: string): unknown {
  if (cause instanceof PatchqError) return new PatchqError(cause.code, `${label}: ${cause.message}`, cause.details);
  if (cause instanceof Error && "syscall" in cause) return cause;
  const reason = (cause as Error).message.replace(/\.$/, "");
  return new PatchqError("archive-invalid", `${label} is damaged, cut short or packed in an unknown way: ${reason}.`);
}

function normalise(name: Bytes): Bytes | undefined {
  if (name.length > LIMITS.pathBytes || /^(\/|[A-Za-z]:[/\\])/.test(name) || name.includes("\0")) return undefined;
  if (/(^|[/\\])\.\.([/\\]|$)/.test(name)) return undefined;
  // Leaves out the parts that are empty or ".".
  return `/${name}`.replace(/\/\.?(?=\/|$)/g, "").slice(1);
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
    if (this.folders.has(path)) return BOTH;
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
