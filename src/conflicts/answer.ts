import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import type { FileVersion } from "../base/version.js";
import { assertSafe } from "../patch/path.js";
import type { Session } from "../session/session.js";
import { ANSWER_FORMAT, CHOICES_FORMAT } from "../state/formats.js";
import type { Answer } from "../state/pause.js";
import { readAnswer } from "../state/pause.js";
import { encodeRecord } from "../state/record.js";
import { remove, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";

/**
 * Writes an answer's files, all or none, and then the choices. Half of a moved edit or of a rename would look like a
 * person's own answer, so the whole is recorded first. A transaction is too slow for a key press: it syncs its
 * journal to disk, and changes the tree through git.
 */
export function writeAnswer(
  session: Session,
  writes: ReadonlyMap<Bytes, FileVersion | undefined>,
  choices: Answer["choices"],
): void {
  const disk = new Folder(session.workingCopy.worktree.folder);
  const files = [...writes].map(([path, after]) => ({ path, before: disk.read(path), after }));
  // One file is replaced in one step, and most keys on the screen write no more.
  if (files.length > 1) writeAtomic(pathOf(session, "answer"), encodeRecord(ANSWER_FORMAT, { files, choices }));
  try {
    perform(session, { files, choices });
  } catch (thrown) {
    // If the rollback fails too, the record stays for `finishAnswer`.
    const back = files.map(({ path, before, after }) => ({ path, before: after, after: before }));
    writeFiles(session, notYetWritten(session, back));
    remove(pathOf(session, "answer"));
    throw thrown;
  }
}

/** Finishes an answer that was interrupted, and says whether there was one. */
export function finishAnswer(session: Session): boolean {
  const answer = readAnswer(session.project, session.name);
  if (!answer || !fs.existsSync(session.workingCopy.worktree.folder)) return false;
  perform(session, { ...answer, files: notYetWritten(session, answer.files) });
  session.warn("recovered", `finished an interrupted answer in ${session.manifest.tree}`);
  return true;
}

function perform(session: Session, { files, choices }: Answer): void {
  writeFiles(session, files);
  writeAtomic(pathOf(session, "choices"), encodeRecord(CHOICES_FORMAT, choices));
  remove(pathOf(session, "answer"));
}

/** A file that no longer holds `before` has been written already, or a person has answered there since. */
function notYetWritten({ workingCopy }: Session, files: Answer["files"]): Answer["files"] {
  // The record can arrive with a clone, like any other file.
  for (const { path } of files) assertSafe(path);
  const disk = new Folder(workingCopy.worktree.folder);
  return files.filter(({ path, before, after }) => {
    const found = disk.read(path);
    // A gitlink is no file on disk, and a write that failed may have left the folders that it made.
    return found ? found.data === before?.data : !before || before.mode === "160000" || !after;
  });
}

function writeFiles({ workingCopy }: Session, files: Answer["files"]): void {
  const disk = new Folder(workingCopy.worktree.folder);
  disk.delete(files.flatMap(({ path, after }) => (after ? [] : [path])));
  for (const { path, after } of files) if (after) disk.write(path, after);
}

function pathOf(session: Session, file: string): string {
  return session.project.path(session.stateFile(file));
}
