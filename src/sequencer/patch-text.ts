import type { Bytes } from "../base/bytes.js";
import { type FileChange, sameVersion } from "../base/version.js";
import type { QueueFile } from "../manifest/queue.js";
import type { PatchEntry } from "../manifest/schema.js";
import { redescribe, writeHeader } from "../patch/header.js";
import type { ApplyOptions, Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { regeneratePatch, rewritePatch } from "../patch/rewrite.js";
import { writeDiff } from "../patch/write.js";
import type { Files } from "../replay/files.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Member } from "./fixups.js";

type NextPatch = Member & { original?: Patch };
type WritePatch = (patch: NextPatch, before: Files) => { entry: PatchEntry; source: Bytes };

/** Gives each patch of the new queue its bytes and its manifest entry. */
export function patchWriter(
  _session: Session,
  _patches: readonly NextPatch[],
  _queue: ReadonlyMap<string, QueueFile>,
): WritePatch {
  return ({ item, original, changes }, before) => {
    const entry = item.listed ?? { file: item.file, strip: item.action === "add" ? item.strip : undefined };
    return {
      entry,
      source: patchText(item, original, changes, before, entry.strip ?? 1, _session.manifest.whitespace),
    };
  };
}

export function originalOf(entry: TodoEntry, queue: ReadonlyMap<string, QueueFile>): Patch | undefined {
  if (entry.action !== "add") return queue.get(entry.listed?.file ?? "")?.patch;
  return entry.source === undefined ? undefined : parsePatch(entry.source, { file: entry.file, strip: entry.strip });
}

export function headerOf({ description, isReworded }: TodoEntry, original: Patch | undefined): Bytes {
  if (!original) return writeHeader(description);
  return isReworded ? redescribe(original.header, description) : original.header;
}

function patchText(
  entry: TodoEntry,
  original: Patch | undefined,
  changes: FileChange[],
  files: Files,
  strip: number,
  whitespace: ApplyOptions["whitespace"],
): Bytes {
  if (!original) return headerOf(entry, original) + writeDiff(changes, { strip });
  if (entry.isRegenerated) return regeneratePatch(original, changes, { strip });
  const byPath = (list: readonly FileChange[]): Map<Bytes, FileChange> =>
    new Map(list.flatMap((change) => [change.oldPath ?? change.path, change.path].map((path) => [path, change])));
  const [was, now] = [byPath(entry.was ?? entry.changes), byPath(changes)];
  const undisturbed = (path: Bytes): boolean => {
    const [a, b] = [was.get(path), now.get(path)];
    const isAlike =
      a?.path === b?.path &&
      a?.oldPath === b?.oldPath &&
      sameVersion(a?.before, b?.before) &&
      sameVersion(a?.after, b?.after);
    return isAlike && !entry.hunks.some((hunk) => hunk.rejection && hunk.path === path);
  };
  return rewritePatch(original, changes, files.read, {
    file: entry.file,
    strip,
    undisturbed,
    whitespace,
    header: headerOf(entry, original),
  });
}
