import fs from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { type Bytes, fromText } from "../base/bytes.js";
import { clearGitLocks, gitDirOf, isRepository } from "../git/repository.js";
import type { EntryChange } from "../replay/source.js";
import type { Problem } from "../report/schema.js";
import { readBytes, remove, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { withLock } from "../system/lock.js";
import { type FileWrite, fileWriteSchema } from "./log.js";
import { makeMove, moveSchema, routeOf, worktreeOf } from "./move.js";
import { JOURNAL, type Project, STATE } from "./project.js";
import { encodeRecord, readRecord } from "./record.js";
import { saveCopies } from "./saved.js";

const transactionSchema = z.object({ tree: z.string(), files: z.array(fileWriteSchema), move: z.optional(moveSchema) });

export type Transaction = z.infer<typeof transactionSchema>;

/** Runs `work` as the project's only writer, after finishing whatever an earlier run left half done. */
export async function withProjectLock<T>(
  project: Project,
  work: (notes: Problem[]) => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  project.assertWritable(JOURNAL);
  fs.mkdirSync(project.path(STATE), { recursive: true });
  const locked = async (): Promise<T> => {
    if (!readBytes(project.path(`${STATE}/.gitignore`))) writeAtomic(project.path(`${STATE}/.gitignore`), "*\n");
    return work(await recover(project));
  };
  return withLock(project.path(`${STATE}/lock`), locked, onWait);
}

/**
 * The one way to write. The journal holds the whole change and appears atomically, so after a kill
 * there is either no journal and the old state, or a journal from which the next run makes the new one.
 */
export async function commit(
  project: Project,
  transaction: Transaction,
  route?: readonly EntryChange[],
): Promise<void> {
  for (const { path } of transaction.files) project.assertWritable(path);
  writeJournal(project, transaction);
  try {
    await perform(project, transaction, route);
  } catch (thrown) {
    // If going back fails too, as on a full disk, a journal stays for the next run.
    await rollBack(project, transaction).catch(() => undefined);
    throw thrown;
  }
}

/** A write of `content` (or a deletion) over whatever is at `path` now. Nothing, if that would change nothing. */
export function writeOver(project: Project, path: string, content: Bytes | undefined): FileWrite[] {
  return fileWrite(path, readBytes(project.path(path)), content);
}

export function fileWrite(path: string, before: Bytes | undefined, after: Bytes | undefined): FileWrite[] {
  const wrap = (data: Bytes | undefined): FileWrite["before"] => (data === undefined ? undefined : { data });
  return before === after ? [] : [{ path, before: wrap(before), after: wrap(after) }];
}

export function reversed(files: readonly FileWrite[]): FileWrite[] {
  return files.map(({ path, before, after }) => ({ path, before: after, after: before })).reverse();
}

async function perform(project: Project, { files, move }: Transaction, route?: readonly EntryChange[]): Promise<void> {
  if (move) await makeMove(project, move, route ?? (await routeOf(project, move)));
  for (const { path, after } of files) {
    if (after) writeAtomic(project.path(path), after.data);
    else for (const file of [path, `${path}.patchq-draft`]) remove(project.path(file));
  }
  remove(project.path(JOURNAL));
}

async function rollBack(project: Project, { tree, files, move }: Transaction): Promise<void> {
  const written = reversed(files).filter(({ path, after }) => readBytes(project.path(path)) !== after?.data);
  const back = { tree, files: written, move: move && { ...move, from: move.to, to: move.from } };
  writeJournal(project, back);
  await perform(project, back);
}

function writeJournal(project: Project, transaction: Transaction): void {
  writeAtomic(project.path(JOURNAL), encodeRecord(transaction), { durable: true });
}

/** Finishes an interrupted transaction. Anything that someone changed since is copied aside before it is overwritten. */
async function recover(project: Project): Promise<Problem[]> {
  const transaction = readRecord(project.path(JOURNAL), transactionSchema);
  if (!transaction) return [];
  const { tree } = transaction;
  let { files, move } = transaction;
  for (const path of [...files.map((file) => file.path), ...(move ? [`${move.folder}/.`, move.gitDir] : [])])
    project.assertWritable(path);
  const notes: Problem[] = [{ code: "recovered", message: `finished an interrupted change to ${tree}` }];
  if (move && !isRepository(project.path(move.gitDir))) {
    files = files.filter(({ path }) => dirname(path) !== move?.gitDir);
    move = undefined;
  }
  const route = move && (await routeOf(project, move));
  if (move && route) {
    const worktree = worktreeOf(project, move);
    clearGitLocks(worktree.gitDir);
    if (move.mode === "submodule") clearGitLocks(gitDirOf(worktree.folder));
    const disk = new Folder(worktree.folder);
    const strangers = worktree.inTheWay(route).map((path) => ({ path, version: disk.read(path) }));
    notes.push(...saveCopies(project, tree, "files in the tree that were in its way are", strangers));
  }
  const changed = files.flatMap(({ path, before, after }) => {
    const data = readBytes(project.path(path));
    const isStranger = data !== undefined && data !== before?.data && data !== after?.data;
    return isStranger ? [{ path: fromText(path), version: { mode: "100644" as const, data } }] : [];
  });
  notes.push(...saveCopies(project, tree, "files that were edited since are", changed));
  await perform(project, { tree, files, move }, route);
  return notes;
}
