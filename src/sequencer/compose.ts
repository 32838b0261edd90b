import { differingPaths } from "../audit/results.js";
import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { nextTurn } from "../base/turn.js";
import { editManifest, type NextEntry } from "../manifest/edit.js";
import { samePlace, writeBase } from "../manifest/pin.js";
import { patchLocation, type QueueFile } from "../manifest/queue.js";
import { patchPaths } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import type { Patch } from "../patch/model.js";
import { Files, pathsOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import { interdiff } from "../report/interdiff.js";
import type { PatchReport } from "../report/schema.js";
import { patchReports } from "../session/replay-queue.js";
import type { Session } from "../session/session.js";
import type { PatchCommit } from "../session/snapshot.js";
import type { FileWrite } from "../state/file-write.js";
import { fileWrite, writeOver } from "../state/file-write.js";
import type { Plan } from "../state/plan.js";
import { readBytes } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import { absorbFixups, type Member } from "./fixups.js";
import { headerOf, originalOf, patchWriter } from "./patch-text.js";

/** The new queue, from a replay with no open conflict. */
interface Composition {
  patchCommits: PatchCommit[];
  /** The manifest, patch files and `.base`, where they change. */
  files: FileWrite[];
  patches: PatchReport[];
}

/** A patch of the queue to be, before its file is written. That is enough to make its commit. */
export interface Outline extends Member, Omit<PatchCommit, "source" | "changes"> {
  original?: Patch;
}

export async function outline(session: Session, plan: Plan, results: readonly PatchResult[]): Promise<Outline[]> {
  const queue = new Map((await session.queue()).map((queued) => [queued.file, queued]));
  const members = absorbFixups(session, plan, results);
  const astray = differingPaths(
    results.map(({ changes }) => changes),
    members.map(({ changes }) => changes),
  );
  if (astray.length > 0) {
    const message = `nothing was written, because the patches with your edits in them would not give the edited ${listPaths(astray)}`;
    throw new PatchqError("audit-failed", message, {
      hint: `put the edits in a patch of their own: patchq new ${session.word} my-change`,
    });
  }
  return members.map((member) => {
    const { item: entry } = member;
    const original = originalOf(entry, queue);
    return { ...member, file: entry.file, original, description: describePatch(headerOf(entry, original)) };
  });
}

export async function compose(
  session: Session,
  plan: Plan,
  members: readonly Outline[],
  target: Revision,
): Promise<Composition> {
  const { manifest } = session;
  const queue = new Map((await session.queue()).map((queued) => [queued.file, queued]));
  const files = new Files(target.tree);
  await files.load(
    members.flatMap(({ original, changes }) => [...(original ? patchPaths(original) : []), ...pathsOf(changes)]),
  );

  const reports = await patchReports(
    session,
    members.map((member) => member.result),
  );
  const writePatch = patchWriter(session, members, queue);
  const patchCommits: PatchCommit[] = [];
  const entries: NextEntry[] = [];
  const contents = new Map<string, Bytes>();
  for (const [index, member] of members.entries()) {
    await nextTurn();
    const { item: todoEntry, result, changes, isDropped, description } = member;
    const [report, queued] = [required(reports[index]), queue.get(todoEntry.listed?.file ?? "")];
    report.action = "dropped";
    if (isDropped) continue;
    const { entry, source } = writePatch(member, files);
    const isKept = source === queued?.patch.source;

    files.apply(changes);
    const from = isKept ? queued.entry.from : undefined;
    if (!from) contents.set(todoEntry.file, source);
    entries.push({ entry: { ...entry, file: todoEntry.file, from }, was: todoEntry.listed?.file });
    patchCommits.push({ file: todoEntry.file, source, description, changes });
    report.action = !queued ? "added" : isKept ? "kept" : "rewritten";
    report.note = noteOn(member) ?? report.note;
    const moved = new Map(result.hunks.map((hunk) => [hunk.placement.path, hunk.path]));
    if (queued && !isKept) report.interdiff = interdiff(todoEntry.was ?? todoEntry.changes, changes, moved);
  }

  // A repair happens on the base, and must not take an edited pin back there.
  const pin = plan.isRepair ? manifest.pin : plan.target;
  const writes = [
    ...patchWrites(session, queue, contents),
    ...fileWrite(manifest.file, manifest.source, editManifest(manifest, pin, entries)),
    ...(plan.extras ?? []).flatMap(({ path, data }) => writeOver(session.project, path, data)),
  ];
  const { recordedBase: recorded } = session;
  const isBaseRight = recorded
    ? writeBase(recorded) === writeBase(plan.target)
    : writes.length === 0 && samePlace(plan.base, plan.target);
  const base = isBaseRight ? [] : fileWrite(session.baseFile, session.baseSource, writeBase(plan.target));
  return { patchCommits, files: [...writes, ...base], patches: reports };
}

/** What happened to a patch that its hunks do not show. */
function noteOn({ item: entry, folded }: Member): string | undefined {
  const notes = [
    ...(entry.listed && entry.listed.file !== entry.file ? [`was ${entry.listed.file}`] : []),
    ...(folded.length > 0 ? [`folded in: ${folded.join(", ")}`] : []),
    ...(entry.isReworded ? ["has a new message"] : []),
  ];
  return notes.join("; ") || undefined;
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
