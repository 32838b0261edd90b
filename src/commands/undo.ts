import fs from "node:fs";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isRepository, revParse } from "../git/repository.js";
import type { Project } from "../manifest/project.js";
import type { Problem } from "../report/schema.js";
import { writing } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { projectOf } from "../session/trees.js";
import { reversed, writeOver } from "../state/file-write.js";
import type { LogEntry } from "../state/log.js";
import { logFile, logNumbers, readLogEntry } from "../state/log.js";
import { saveCopies } from "../state/saved.js";
import { wasEditing } from "../state/snapshot.js";
import { readBytes } from "../system/files.js";
import { withProjectLock } from "../transaction/lock.js";
import { applyTree } from "../tree/apply-tree.js";
import { commitCheckout, planCheckout, requireNoWork } from "../tree/checkout.js";
import { inspectTree, warnIfOutdated } from "../tree/inspect.js";
import { positionWithEdits } from "../working-copy/moves.js";
import type { LoggedOperation } from "./log.js";
import { described } from "./log.js";

export interface UndoResult {
  version: 1;
  undone: LoggedOperation;
  warnings: Problem[];
}

export interface UndoOptions extends Options {
  force?: boolean;
}

/** Undoes the last change to manifests, patches and tree. */
export function undo(options: UndoOptions = {}): Promise<UndoResult> {
  const project = projectOf(options);
  return withProjectLock(
    project,
    async (notes) => {
      const [number = 0] = logNumbers(project);
      const entry = readLogEntry(project, number);
      if (!entry) throw new PatchqError("nothing-to-undo", "there is nothing to undo");
      requireUnchanged(project, entry, options.force);
      const warnings = await writing(project, entry.tree, options, (session) =>
        undoEntry(session, entry, number, options.force),
      );
      return { version: 1, undone: described(number, entry), warnings: [...notes, ...warnings] };
    },
    options,
  );
}

function requireUnchanged(project: Project, { files, summary }: LogEntry, force: boolean | undefined): void {
  const changed = files.find(({ path, after }) => readBytes(project.path(path)) !== after?.data);
  if (!changed || force) return;
  const hint = "restore the file, or save a copy of it and undo anyway with: patchq undo --force";
  throw new PatchqError("queue-changed", `this file has changed since the ${summary}`, { file: changed.path, hint });
}

async function undoEntry(
  session: Session,
  entry: LogEntry,
  number: number,
  force: boolean | undefined,
): Promise<Problem[]> {
  const { project, workingCopy, name, warnings } = session;
  session.assertNotPaused();
  const { position, applied } = entry.origin;
  const state = await inspectTree(session);
  const { gitDir } = workingCopy.worktree;
  const canReturn = position && isRepository(gitDir) && (await revParse(gitDir, position.content));
  const isInit = entry.files.some(({ path, before }) => path === session.manifest.file && !before);
  const changesTree = canReturn || (state.head !== undefined && !isInit);
  if (changesTree) await requireNoWork(session, state, force, "undo");

  const files = reversed(entry.files).flatMap(({ path, after }) =>
    writeOver(project, path, after?.data).map((write) => ({ ...write, after })),
  );
  const discarded = files.map(({ path, before }) => ({
    path: fromText(path),
    version: before && { mode: "100644" as const, data: before.data },
  }));
  warnings.push(...saveCopies(project, name, "the files as they were before the undo are", discarded));
  const planned = canReturn
    ? await planCheckout(session, await positionWithEdits(workingCopy, state), position, { force })
    : undefined;
  const records = [
    ...(planned ? writeOver(project, workingCopy.snapshotFile, applied?.data) : []),
    ...writeOver(project, logFile(number), undefined),
  ];
  await commitCheckout(session, [...files, ...records], planned, wasEditing(entry.origin));
  if (!fs.existsSync(project.path(session.manifest.file))) return warnings;
  if (planned) await warnIfOutdated(session);
  if (planned || !changesTree) return warnings;

  // There was no tree before the operation, so there is none to restore. Apply the restored queue instead.
  const report = await writing(project, name, session.options, (again) => applyTree(again, { force }));
  warnings.push(...report.warnings);
  if (report.outcome === "failed")
    session.warn("does-not-apply", `the restored queue does not apply, so ${session.manifest.tree} was left as it is`);
  return warnings;
}
