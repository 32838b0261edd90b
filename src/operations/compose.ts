import type { Bytes } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { type FileChange, sameVersion } from "../base/version.js";
import { patchPaths } from "../patch/apply.js";
import { describePatch, redescribe, writeHeader } from "../patch/description.js";
import type { Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { regeneratePatch, rewritePatch } from "../patch/rewrite.js";
import { writeDiff } from "../patch/write.js";
import type { FileWrite } from "../project/log.js";
import { editManifest, type NextEntry } from "../project/manifest-edit.js";
import { samePlace, writeBase } from "../project/pin.js";
import type { Item, Plan } from "../project/plan.js";
import { patchLocation, type QueueFile } from "../project/queue.js";
import { fileWrite, writeOver } from "../project/transaction.js";
import type { Revision } from "../project/upstream.js";
import { absorb, type Stray } from "../replay/absorb.js";
import { Files, pathsOf } from "../replay/files.js";
import type { Outcome } from "../replay/model.js";
import { interdiff } from "../report/outcomes.js";
import type { PatchReport } from "../report/schema.js";
import { readBytes } from "../system/files.js";
import { patchReports } from "./judge.js";
import type { Session } from "./session.js";
import type { Layer } from "./snapshot.js";

/** The queue that a settled replay comes to. */
export interface Composition {
  layers: Layer[];
  /** The manifest, patch files and `.base`, where they change. */
  files: FileWrite[];
  patches: PatchReport[];
}

interface Member {
  item: Item;
  outcome: Outcome;
  changes: FileChange[];
  isDropped: boolean;
}

export async function compose(
  session: Session,
  plan: Plan,
  outcomes: readonly Outcome[],
  target: Revision,
): Promise<Composition> {
  const { manifest } = session;
  const members = shareOutEdits(session, plan, outcomes);
  const queue = new Map((await session.queue()).map((queued) => [queued.file, queued]));
  const originals = members.map(({ item }) => originalOf(item, queue));
  const files = new Files(target.tree);
  await files.load([
    ...originals.flatMap((patch) => (patch ? patchPaths(patch) : [])),
    ...members.flatMap((m) => pathsOf(m.changes)),
  ]);

  const reports = await patchReports(
    session,
    members.map((member) => member.outcome),
  );
  const layers: Layer[] = [];
  const entries: NextEntry[] = [];
  const contents = new Map<string, Bytes>();
  for (const [index, { item, outcome, changes, isDropped }] of members.entries()) {
    const [report, original, queued] = [sure(reports[index]), originals[index], queue.get(item.origin ?? "")];
    report.action = "dropped";
    if (isDropped) continue;
    const strip = queued?.entry.strip ?? item.strip;
    const source = patchText(item, original, changes, files, strip ?? 1);
    files.apply(changes);
    const isKept = source === queued?.patch.source;
    const from = isKept ? queued.entry.from : undefined;
    if (!from) contents.set(item.file, source);
    entries.push({ entry: { file: item.file, strip, from }, was: item.origin });
    const description = !original
      ? describePatch(writeHeader(item.description))
      : item.isReworded
        ? describePatch(redescribe(original.header, item.description))
        : describePatch(original.header);
    layers.push({ file: item.file, source, description, changes });
    report.action = !queued ? "added" : isKept ? "kept" : "rewritten";
    if (item.origin !== undefined && item.origin !== item.file) report.note = `was ${item.origin}`;
    const moved = new Map(outcome.hunks.map((hunk) => [hunk.placement.path, hunk.path]));
    if (queued && !isKept) report.interdiff = interdiff(item.was ?? item.changes, changes, moved);
  }

  const writes = [
    ...patchWrites(session, queue, contents),
    ...fileWrite(manifest.file, manifest.source, editManifest(manifest, plan.target, entries)),
    ...(plan.extras ?? []).flatMap(({ path, data }) => writeOver(session.project, path, data)),
  ];
  const { recordedBase: recorded } = session;
  const isBaseRight = recorded
    ? writeBase(recorded) === writeBase(plan.target)
    : writes.length === 0 && samePlace(plan.base, plan.target);
  const base = isBaseRight ? [] : fileWrite(session.baseFile, session.baseSource, writeBase(plan.target));
  return { layers, files: [...writes, ...base], patches: reports };
}

/** Folds the items that are edits rather than patches into the patches before them. */
function shareOutEdits(session: Session, plan: Plan, outcomes: readonly Outcome[]): Member[] {
  const members: Member[] = [];
  for (const [index, outcome] of outcomes.entries()) {
    const item = sure(plan.items[index]);
    if (!item.joins) {
      members.push({ item, outcome, changes: outcome.changes, isDropped: outcome.dropped });
      continue;
    }
    const living = members.filter((member) => !member.isDropped || member.item.file === item.joins?.into);
    const named = living.findIndex((member) => member.item.file === item.joins?.into);
    const into = named >= 0 ? named : undefined;
    const { queue, strays } = absorb(
      living.map((member) => member.changes),
      outcome.changes,
      { into, unowned: living.length === 1 ? 0 : undefined },
    );
    if (strays.length > 0) throw strayError(session, strays, living);
    for (const [place, member] of living.entries()) {
      member.changes = sure(queue[place]);
      member.isDropped &&= member.changes.length === 0;
    }
  }
  for (const member of members.filter(({ changes, isDropped }) => changes.length === 0 && !isDropped)) {
    member.isDropped = plan.prune === true;
    const hint = `remove it with: patchq refresh ${session.word} --prune`;
    if (!plan.prune && (member.item.was ?? member.item.changes).length > 0)
      session.warn("empty-patch", `${member.item.file} no longer changes anything`, { hint });
  }
  return members;
}

function strayError(session: Session, strays: Stray[], members: Member[]): PatchqError {
  const places = strays.slice(0, 8).map(({ path, line, over }) => {
    const owner = members[over ?? -1]?.item.file;
    return `${path}${line ? `:${line}` : ""} ${owner ? `is written by ${owner}, which comes later` : "belongs to no patch"}`;
  });
  const last = shellWord(members[strays[0]?.over ?? members.length - 1]?.item.file ?? "");
  const choose = `patchq ${session.isPaused() ? "resolve" : "refresh"} ${session.word}${session.isPaused() ? " --continue" : ""} --into ${last}`;
  const create = `patchq new ${session.word} my-change`;
  const hint =
    members.length === 0
      ? `make a patch of it with: ${create}`
      : `choose a patch, as in: ${choose}${session.isPaused() ? "" : `, or start one with: ${create}`}`;
  const more = strays.length > 8 ? [`and ${strays.length - 8} more`] : [];
  return new PatchqError(
    "edit-unowned",
    ["nothing was written, because an edit has no patch to go to:", ...places, ...more].join("\n"),
    { hint },
  );
}

function originalOf(item: Item, queue: ReadonlyMap<string, QueueFile>): Patch | undefined {
  return item.source
    ? parsePatch(item.source.data, { file: item.file, strip: item.strip })
    : queue.get(item.origin ?? "")?.patch;
}

function patchText(item: Item, original: Patch | undefined, changes: FileChange[], files: Files, strip: number): Bytes {
  if (!original) return writeHeader(item.description) + writeDiff(changes, { strip });
  if (item.isRegenerated) return regeneratePatch(original, changes, { strip });
  const byPath = (list: readonly FileChange[]): Map<Bytes, FileChange> =>
    new Map(list.flatMap((change) => [change.oldPath ?? change.path, change.path].map((path) => [path, change])));
  const [was, now] = [byPath(item.was ?? item.changes), byPath(changes)];
  const undisturbed = (path: Bytes): boolean => {
    const [a, b] = [was.get(path), now.get(path)];
    const isAlike =
      a?.path === b?.path &&
      a?.oldPath === b?.oldPath &&
      sameVersion(a?.before, b?.before) &&
      sameVersion(a?.after, b?.after);
    return isAlike && !item.hunks.some((hunk) => hunk.rejection && hunk.path === path);
  };
  const header = item.isReworded ? redescribe(original.header, item.description) : undefined;
  return rewritePatch(original, changes, files.read, { strip, undisturbed, header });
}

function patchWrites(
  { project, manifest }: Session,
  queue: ReadonlyMap<string, QueueFile>,
  contents: ReadonlyMap<string, Bytes>,
): FileWrite[] {
  const local = new Map([...queue].flatMap(([file, { entry, patch }]) => (entry.from ? [] : [[file, patch.source]])));
  return [...new Set([...local.keys(), ...contents.keys()])].flatMap((file) => {
    const location = patchLocation(manifest, file);
    const before = local.get(file) ?? readBytes(project.path(location));
    if (!local.has(file) && before !== undefined && before !== contents.get(file)) {
      throw new PatchqError("exists", `${location} is not in the queue, and would be overwritten`, {
        hint: "move it away, or choose another name",
      });
    }
    return fileWrite(location, before, contents.get(file));
  });
}
