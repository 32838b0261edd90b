import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { shellWord } from "../base/text.js";
import { nextTurn } from "../base/turn.js";
import { editManifest } from "../manifest/edit.js";
import type { NextEntry } from "../manifest/list-edit.js";
import { samePlace, writeBase } from "../manifest/pin.js";
import { patchLocation, type Queue } from "../manifest/queue.js";
import { type ProjectFiles, readFrom } from "../manifest/queue-source.js";
import { editSeries } from "../manifest/series.js";
import { patchPaths } from "../patch/apply.js";
import { patchReports } from "../queue/queue-report.js";
import { changedLicences } from "../queue/recipe/licences.js";
import { nextRecipeFiles } from "../queue/recipe/write.js";
import { keepLineEnds } from "../queue/related/line-ends.js";
import { rewrittenReferences } from "../queue/related/references.js";
import { Files, pathsOf } from "../replay/files.js";
import { interdiff } from "../report/interdiff.js";
import type { PatchReport } from "../report/schema.js";
import { throughLinks } from "../session/links.js";
import type { Session } from "../session/session.js";
import { otherUsersOf, requireOwnSeries } from "../session/shared-folder.js";
import { difference, type FileWrite } from "../state/file-write.js";
import type { Plan } from "../state/plan.js";
import type { PatchCommit } from "../tree/snapshot.js";
import { kindOf } from "./kinds.js";
import type { Member, Pass, Replay } from "./model.js";
import { patchWriter } from "./patch-text.js";
import { wholeOrder } from "./replay-plan.js";
import { requirePromise } from "./require-promise.js";

type NextPatch = NextEntry & Omit<PatchCommit, "description">;

/** The new queue, from a replay with no open conflict. */
interface Composition {
  /** Each patch that a pass decided, by its name. */
  written: ReadonlyMap<string, NextPatch>;
  /** Its files, as far as they are not on disk as they are. */
  after: ProjectFiles;
  /** How its files differ from those on disk. */
  files: FileWrite[];
  patches: PatchReport[];
}

export async function compose(session: Session, replay: Replay): Promise<Composition> {
  const { project, source, manifest } = session;
  const { plan, target, passes } = replay;
  const queue = await session.readQueue();
  const patches: PatchReport[] = [];
  const written = new Map<string, NextPatch>();
  for (const pass of passes) patches.push(...(await composePatches(session, replay, pass, written)));
  const isUntouched = ({ entry }: NextEntry): boolean => !passes.some(({ own }) => own.has(entry.file));
  const first = passes[0].members.flatMap(({ file, isDropped }) => (isDropped ? [] : required(written.get(file))));
  const entries = wholeOrder(manifest, plan, first).flatMap(
    (one) => written.get(one.entry.file) ?? (isUntouched(one) ? one : []),
  );
  for (const problem of await changedLicences(session, { target, results: passes[0].results }))
    session.warnOnce(problem);
  const after = new Map([...source.files, ...(await nextFiles(session, queue, plan, entries, written))]);
  await requirePromise(
    session,
    replay,
    after,
    entries.map(({ entry }) => entry),
  );
  // What was not read from the disk is compared with the disk.
  const before = new Map([...queue.files].filter(([path]) => !source.files.has(path)));
  const files = throughLinks(session, difference(project, before, after));
  // A queue with no `.base` gets one only with some other change, or if a hunk's place depends on it.
  if (
    queue.baseFile &&
    !queue.recordedBase &&
    !passes.some(({ results }) => results.some(({ applied }) => applied.hunks.some(({ guess }) => guess?.needsBase))) &&
    samePlace(plan.base, plan.target) &&
    files.every(({ path }) => path === queue.baseFile)
  )
    files.pop();
  return { written, after, files, patches };
}

/** The files of the new queue, and those that go with it. */
async function nextFiles(
  session: Session,
  queue: Queue,
  plan: Plan,
  entries: readonly NextEntry[],
  written: ReadonlyMap<string, NextPatch>,
): Promise<ProjectFiles> {
  const { manifest, recordedBase, baseSource } = queue;
  const [from, pin] = kindOf(plan).pins(session, plan);
  const patches = patchFiles(session, queue, entries, written);
  const rewritten = [...written.values()].filter(({ file }) => patches.has(patchLocation(manifest, file)));
  const files = new Map([...patches, ...(await keepLineEnds(session, rewritten))]);
  if (manifest.recipe)
    for (const [path, data] of await nextRecipeFiles(session, pin, entries, patches)) files.set(path, data);
  else files.set(manifest.file, editManifest(manifest, pin, entries));
  if (manifest.series) {
    files.set(manifest.series, editSeries(manifest, entries));
    if (files.get(manifest.series) !== manifest.seriesSource) requireOwnSeries(session.project, manifest);
  }
  for (const [path, data] of await rewrittenReferences(session, from, pin, entries)) files.set(path, data);
  for (const { path, data } of plan.extras ?? []) files.set(path, data);
  if (!queue.baseFile) return files;
  const base = writeBase(plan.target);
  return files.set(queue.baseFile, recordedBase && writeBase(recordedBase) === base ? baseSource : base);
}

/** Writes the text of each patch that a pass decides into `written`, and reports on them. */
async function composePatches(
  session: Session,
  { plan, target }: Replay,
  { own, members }: Pass,
  written: Map<string, NextPatch>,
): Promise<PatchReport[]> {
  const queue = await session.listed();
  const files = new Files(target.tree);
  await files.load(
    members.flatMap(({ original, changes }) => [...(original ? patchPaths(original) : []), ...pathsOf(changes)]),
  );
  const reports = await patchReports(
    session,
    members.map((member) => member.result),
  );
  const writePatch = patchWriter(session, members);
  for (const [index, member] of members.entries()) {
    await nextTurn();
    const { item, file, result, changes, isDropped } = member;
    const [report, queued] = [required(reports[index]), queue.get(item.listed?.file ?? "")];
    if (isDropped) report.action = "dropped";
    else if (own.has(file)) {
      const { entry, source } = writePatch(member, files);
      const isKept = source === queued?.patch.source;
      const [from, when] = [isKept ? queued.entry.from : undefined, queued ? entry.when : plan.when];
      report.action = !queued ? "added" : isKept ? "kept" : "rewritten";
      report.note = noteOn(member) ?? report.note;
      const moved = new Map(result.hunks.map((hunk) => [hunk.placement.path, hunk.path]));
      if (queued && !isKept) report.interdiff = interdiff(item.was ?? item.changes, changes, moved);
      written.set(file, { entry: { ...entry, file, from, when }, was: queued?.file, file, source, changes });
    }
    if (!isDropped || !own.has(file)) files.apply(changes);
  }
  return reports.filter((_, index) => own.has(required(members[index]).file));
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

/** The patch files that change. One that another tree lists too is never deleted or rewritten. */
function patchFiles(
  { project, source, word }: Session,
  { manifest, patches }: Queue,
  entries: readonly NextEntry[],
  written: ReadonlyMap<string, NextPatch>,
): Map<string, Bytes | undefined> {
  const local = new Map(patches.flatMap(({ file, entry, patch }) => (entry.from ? [] : [[file, patch.source]])));
  const next = new Set(entries.flatMap(({ entry }) => (entry.from ? [] : entry.file)));
  const files = new Map<string, Bytes | undefined>();
  for (const file of new Set([...local.keys(), ...next])) {
    const location = patchLocation(manifest, file);
    const before = local.get(file) ?? readFrom(source, location, LIMITS.patchBytes);
    const after = next.has(file) ? (written.get(file)?.source ?? local.get(file)) : undefined;
    if (before === after) continue;
    if (!local.has(file) && before !== undefined) {
      const hint = "move it away, or choose another name";
      throw new PatchqError("exists", `${location} is not in the queue, and would be overwritten`, { hint });
    }
    const [other] = local.has(file) ? otherUsersOf(project, manifest, location) : [];
    if (other === undefined) files.set(location, after);
    else if (next.has(file)) {
      const hint = `give this tree a copy of its own: patchq rename ${word} ${shellWord(file)} NEW-NAME`;
      throw new PatchqError("exists", `${location} must be rewritten, and ${other} uses it too`, { hint });
    }
  }
  return files;
}
