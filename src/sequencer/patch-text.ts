import type { Bytes } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { type FileChange, sameChange } from "../base/version.js";
import { nameOrder } from "../manifest/names/numbering.js";
import { packWithProgram } from "../manifest/pack-patch.js";
import { patchLocation, type QueueFile } from "../manifest/queue.js";
import type { PatchEntry } from "../manifest/schema.js";
import { describePatch } from "../patch/describe.js";
import { canRename, type Dialect, dialectFor, dialectOf, needsGit } from "../patch/dialect.js";
import { redescribe, writeHeader } from "../patch/header.js";
import type { Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { checked, type RewriteOptions, regeneratePatch, rewritePatch } from "../patch/rewrite.js";
import { writeDiff } from "../patch/write.js";
import type { Files } from "../replay/files.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Absorbed, Member } from "./model.js";
import { Neighbours, stripOf } from "./neighbours.js";

type WritePatch = (patch: Member, before: Files) => { entry: PatchEntry; source: Bytes };

/** Gives each patch of the new queue its bytes and its manifest entry. A new patch is written as its neighbours are. */
export function patchWriter(session: Session, patches: readonly Member[]): WritePatch {
  const staying = patches.filter(({ isDropped }) => !isDropped).map(({ item }) => item);
  for (const problem of nameOrder(session.manifest, staying)) session.warnOnce(problem);
  const neighbours = new Neighbours(patches);
  return (patch, before) => {
    const { item, original, changes } = patch;
    const level = original ? stripOf(item) : neighbours.stripFor(patch);
    const entry = item.listed ?? { file: item.file, strip: level === 1 ? undefined : level };
    const usual = (): Dialect => neighbours.dialectFor(patch, level);
    const source = original
      ? rewritten(item, original, changes, before, {
          strip: level,
          usual,
          whitespace: session.manifest.whitespace,
          isForNpm: session.manifest.pin.source.startsWith("pkg:npm/"),
          pack: packWithProgram,
        })
      : checked(headerOf(item, original) + writeDiff(changes, dialectFor(changes, usual())), changes, level, item.file);
    if (source !== original?.source) warnOfLimits(session, patch, original ? dialectOf(original, usual()) : usual());
    return { entry, source };
  };
}

function warnOfLimits(session: Session, { item, changes }: Member, dialect: Dialect): void {
  const file = patchLocation(session.manifest, item.file);
  const special = dialect.kind === "plain" ? changes.filter(needsGit).map(({ path }) => path) : [];
  const renamed = changes.flatMap((change) => (canRename(change, dialect) ? [] : (change.oldPath ?? [])));
  if (special.length > 0) {
    const message = `this patch now has git's headers, because a plain diff cannot hold the change to ${listPaths(special)}`;
    const hint = "check that your build can apply it; of the usual tools, only git apply reads binary data";
    session.warnOnce({ code: "dialect-changed", message, file, hint });
  } else if (renamed.length > 0) {
    const message = `the rename of ${listPaths(renamed)} is written as a deletion and a new file, because tools that read this kind of diff cannot apply it otherwise`;
    session.warnOnce({ code: "rename-expanded", message, file });
  }
}

/** `queue` has the listed patches by name. */
export function memberOf(absorbed: Absorbed, queue: ReadonlyMap<string, QueueFile>): Member {
  const { item } = absorbed;
  const original =
    item.action === "add" && item.source !== undefined
      ? parsePatch(item.source, { file: item.file, strip: item.strip })
      : queue.get(item.listed?.file ?? "")?.patch;
  return { ...absorbed, file: item.file, original, description: describePatch(headerOf(item, original)) };
}

function headerOf({ description, isReworded }: TodoEntry, original: Patch | undefined): Bytes {
  if (!original) return writeHeader(description);
  return isReworded ? redescribe(original.header, description) : original.header;
}

function rewritten(
  entry: TodoEntry,
  original: Patch,
  changes: FileChange[],
  files: Files,
  options: Pick<RewriteOptions, "strip" | "usual" | "whitespace" | "isForNpm" | "pack">,
): Bytes {
  if (entry.isRegenerated) return regeneratePatch(original, changes, options);
  const byPath = (list: readonly FileChange[]): Map<Bytes, FileChange> =>
    new Map(list.flatMap((change) => [change.oldPath ?? change.path, change.path].map((path) => [path, change])));
  const [was, now] = [byPath(entry.was ?? entry.changes), byPath(changes)];
  const undisturbed = (path: Bytes): boolean =>
    sameChange(was.get(path), now.get(path)) && !entry.hunks.some((hunk) => hunk.rejection && hunk.path === path);
  return rewritePatch(original, changes, files.read, {
    file: entry.file,
    ...options,
    undisturbed,
    header: headerOf(entry, original),
  });
}
