import { differingPaths } from "../audit/results.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import { nextTurn } from "../base/turn.js";
import { editManifest } from "../manifest/edit.js";
import type { NextEntry } from "../manifest/list-edit.js";
import { isActive } from "../manifest/manifest.js";
import { samePlace, writeBase } from "../manifest/pin.js";
import { patchLocation } from "../manifest/queue.js";
import { editSeries } from "../manifest/series.js";
import { unpackPatch } from "../manifest/unpack-patch.js";
import { patchPaths } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import type { Patch } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { keepLineEnds } from "../queue/related/line-ends.js";
import { referenceWrites } from "../queue/related/references.js";
import { patchReports } from "../queue/replay-queue.js";
import type { QueuedPatch } from "../replay/apply-queue.js";
import { applyQueue } from "../replay/apply-queue.js";
import { Files, pathsOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import { interdiff } from "../report/interdiff.js";
import type { PatchReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { otherUsersOf, requireOwnSeries } from "../session/shared-folder.js";
import type { FileWrite } from "../state/file-write.js";
import { fileWrite, writeOver } from "../state/file-write.js";
import type { Plan } from "../state/plan.js";
import { readBytes } from "../system/files.js";
import type { PatchCommit } from "../tree/snapshot.js";
import type { Revision } from "../upstream/source.js";
import { absorbFixups, type Member } from "./fixups.js";
import type { Replayed } from "./model.js";
import { headerOf, originalOf, patchWriter } from "./patch-text.js";
import type { VariantPass } from "./variants.js";
import { variantConflict, wholeOrder } from "./variants.js";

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
  { plan, target }: Replayed,
  members: readonly Outline[],
  passes: readonly VariantPass[],
): Promise<Composition> {
  const { manifest } = session;
  const own = await composePatches(session, plan, members, target);
  const written = [...own];
  for (const pass of passes) {
    const theirs = await outline(pass.session, pass.plan, pass.results);
    written.push(...(await composePatches(pass.session, pass.plan, theirs, target, pass.own)));
  }
  const nextOf = (patches: readonly ComposedPatch[]): NextPatch[] => patches.flatMap(({ next }) => next ?? []);
  const byFile = new Map(nextOf(written).map((next) => [next.entry.file, next]));
  const isUntouched = ({ entry }: NextEntry): boolean => !passes.some((pass) => pass.own.has(entry.file));
  const entries = wholeOrder(session, plan, nextOf(own)).flatMap(
    (one) => byFile.get(one.entry.file) ?? (isUntouched(one) ? one : []),
  );
  for (const pass of passes)
    await requireApplies(
      pass,
      entries.flatMap(({ entry }) => byFile.get(entry.file) ?? []),
    );

  // A repair happens on the base, and must not take an edited pin back there.
  const pin = plan.isRepair ? manifest.pin : plan.target;
  const patchFiles = await patchWrites(session, entries, byFile);
  const rewritten = new Set(patchFiles.map(({ path }) => path));
  const writes = [
    ...patchFiles,
    ...(await keepLineEnds(
      session,
      [...byFile.values()].filter(({ file }) => rewritten.has(patchLocation(manifest, file))),
    )),
    ...fileWrite(manifest.file, manifest.source, editManifest(manifest, pin, entries)),
    ...seriesWrites(session, entries),
    ...(await referenceWrites(session, plan.isRepair ? pin : plan.base, pin, entries)),
    ...(plan.extras ?? []).flatMap(({ path, data }) => writeOver(session.project, path, data)),
  ];
  const { recordedBase: recorded } = session;
  const isBaseRight = recorded
    ? writeBase(recorded) === writeBase(plan.target)
    : writes.length === 0 && samePlace(plan.base, plan.target);
  const base = isBaseRight ? [] : fileWrite(session.baseFile, session.baseSource, writeBase(plan.target));
  return { patchCommits: nextOf(own), files: [...writes, ...base], patches: written.map(({ report }) => report) };
}

type NextPatch = NextEntry & PatchCommit;

interface ComposedPatch {
  report: PatchReport;
  /** Missing for a patch that is dropped. */
  next?: NextPatch;
}

/** Writes the text of each patch or, with `only`, of those named. */
async function composePatches(
  session: Session,
  plan: Plan,
  members: readonly Outline[],
  target: Revision,
  only?: ReadonlySet<string>,
): Promise<ComposedPatch[]> {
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
  const composed: ComposedPatch[] = [];
  for (const [index, member] of members.entries()) {
    await nextTurn();
    const { item: todoEntry, file, result, changes, isDropped, description } = member;
    const [report, queued] = [required(reports[index]), queue.get(todoEntry.listed?.file ?? "")];
    if (only && !only.has(file)) files.apply(changes);
    else if (isDropped) composed.push({ report: { ...report, action: "dropped" } });
    else {
      const { entry, source } = writePatch(member, files);
      files.apply(changes);
      const isKept = source === queued?.patch.source;
      const [from, when] = [isKept ? queued.entry.from : undefined, queued ? entry.when : plan.when];
      report.action = !queued ? "added" : isKept ? "kept" : "rewritten";
      report.note = noteOn(member) ?? report.note;
      const moved = new Map(result.hunks.map((hunk) => [hunk.placement.path, hunk.path]));
      const isBump = !samePlace(plan.base, plan.target);
      if (queued && !isKept)
        report.interdiff = interdiff(todoEntry.was ?? todoEntry.changes, changes, moved, { isBump });
      composed.push({
        report,
        next: { entry: { ...entry, file, from, when }, was: queued?.file, file, source, description, changes },
      });
    }
  }
  return composed;
}

/** A patch that several variants share is written for one of them, and must apply to the others by its context alone. */
async function requireApplies({ session, target, results }: VariantPass, patches: readonly NextPatch[]): Promise<void> {
  const read = async ({ entry: { file, strip }, source }: NextPatch): Promise<QueuedPatch> => ({
    ...{ file, location: file },
    patch: parsePatch(source, { file, strip, unpacked: await unpackPatch(source, file) }),
  });
  const queue = await Promise.all(patches.filter(({ entry }) => isActive(entry, session.variants)).map(read));
  const applied = await applyQueue(target.tree, queue, session.manifest);
  const [path] = differingPaths(
    applied.map(({ changes }) => changes),
    results.map(({ changes }) => changes),
  );
  const wrong =
    applied.find(({ status }) => needsPerson(status)) ??
    applied.findLast(({ changes }) => pathsOf(changes).includes(path ?? ""));
  if (wrong) throw variantConflict(session, wrong.applied.file);
}

/** What happened to a patch that its hunks do not show. */
function noteOn({ item: entry, folded }: Member): string | undefined {
  const notes = [
    ...(entry.note ? [entry.note] : []),
    ...(entry.listed && entry.listed.file !== entry.file ? [`was ${entry.listed.file}`] : []),
    ...(folded.length > 0 ? [`folded in: ${folded.join(", ")}`] : []),
    ...(entry.isReworded ? ["has a new message"] : []),
  ];
  return notes.join("; ") || undefined;
}

function seriesWrites({ project, manifest }: Session, entries: readonly NextEntry[]): FileWrite[] {
  if (!manifest.series) return [];
  const writes = fileWrite(manifest.series, manifest.seriesSource, editSeries(manifest, entries));
  if (writes.length > 0) requireOwnSeries(project, manifest);
  return writes;
}

async function patchWrites(
  session: Session,
  entries: readonly NextEntry[],
  written: ReadonlyMap<string, NextPatch>,
): Promise<FileWrite[]> {
  const { project, manifest } = session;
  const local = new Map(
    (await session.wholeQueue()).flatMap(({ file, entry, patch }) => (entry.from ? [] : [[file, patch.source]])),
  );
  const contents = new Map(
    entries.flatMap(({ entry: { file, from } }) =>
      from ? [] : [[file, written.get(file)?.source ?? local.get(file)]],
    ),
  );
  return [...new Set([...local.keys(), ...contents.keys()])].flatMap((file) => {
    const location = patchLocation(manifest, file);
    const before = local.get(file) ?? readBytes(project.path(location));
    if (!local.has(file) && before !== undefined && before !== contents.get(file)) {
      throw new PatchqError("exists", `${location} is not in the queue, and would be overwritten`, {
        hint: "move it away, or choose another name",
      });
    }
    const writes = fileWrite(location, before, contents.get(file));
    const [other] = writes.length > 0 && local.has(file) ? otherUsersOf(project, manifest, location) : [];
    if (other === undefined) return writes;
    if (!contents.has(file)) return [];
    const hint = `give this tree a copy of its own: patchq rename ${session.word} ${shellWord(file)} NEW-NAME`;
    throw new PatchqError("exists", `${location} must be rewritten, and ${other} uses it too`, { hint });
  });
}
