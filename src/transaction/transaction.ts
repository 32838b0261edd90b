import fs from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fromText } from "../base/bytes.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { twinsAmong } from "../base/names.js";
import { shellWord } from "../base/text.js";
import type { TreeDiff } from "../git/worktree.js";
import { JOURNAL, type Project } from "../manifest/project.js";
import type { FileWrite } from "../state/file-write.js";
import { partsOf, reversed, withLinks } from "../state/file-write.js";
import { JOURNAL_FORMAT } from "../state/formats.js";
import { withoutSecrets, withSecretsFrom } from "../state/log-secrets.js";
import { encodeRecord, readRecord } from "../state/record.js";
import { callContext } from "../system/call-context.js";
import { requireDistinct } from "../system/file-system.js";
import { readBytes, remove, temporaryOf, writeAtomic } from "../system/files.js";
import { checkOutUnpacked } from "../upstream/unpacked-tree.js";
import type { Checkout } from "../working-copy/model.js";
import { workingCopyOf } from "../working-copy/modes.js";
import { checkoutDiff } from "../working-copy/moves.js";
import type { WorkingCopy } from "../working-copy/working-copy.js";
import { flushJournalFolder, flushSaved, writeDurably } from "./durable.js";

/** An editor that runs `git status` holds the index for a moment; a person in `git commit` holds it for longer. */
const INDEX_WAIT_MS = 2000;

interface Transaction {
  tree: string;
  files: FileWrite[];
  move?: Checkout;
}

/**
 * The one way to write. The journal holds the whole change and appears atomically, so after a kill or a power cut
 * there is either no journal and the old state, or a journal from which the next run makes the new one.
 */
export async function commit(project: Project, given: Transaction, diff?: TreeDiff): Promise<void> {
  const transaction = { ...given, files: withLinks(project, given.files) };
  assertInBounds(project, transaction);
  requireDistinct(
    { folder: project.root, shown: "the project", hint: "give one of each pair another name" },
    twinsAmong(transaction.files.map(({ path }) => fromText(path))),
  );
  const hasWaited = transaction.move && (await awaitIndex(project, transaction.move));
  // Code that tolerates a failure of git may have planned this change from an incomplete answer.
  callContext().signal?.throwIfAborted();
  await flushSaved(project);
  writeJournal(project, transaction);
  try {
    await perform(project, transaction, hasWaited ? undefined : diff);
  } catch (thrown) {
    // If going back fails too, as on a full disk, a journal stays for the next run.
    await rollBack(project, transaction).catch(() => {
      const { code, message } = toPatchqError(thrown);
      const hint = "the change is half made; once the cause is gone, this sets it right: patchq status";
      throw new PatchqError(code, message, { hint });
    });
    throw thrown;
  }
}

/** The transaction that an earlier run left half done. */
export function pendingTransaction(project: Project): Transaction | undefined {
  const transaction = readRecord(JOURNAL_FORMAT, project.path(JOURNAL));
  if (!transaction) return undefined;
  assertInBounds(project, transaction);
  return withManifest(project, transaction, (file) => withSecretsFrom(file, readBytes(project.path(file.path)) ?? ""));
}

/** Makes a journalled change and ends it. Safe to repeat. */
export async function perform(
  project: Project,
  { tree, files, move: checkout }: Transaction,
  diff?: TreeDiff,
): Promise<void> {
  await flushJournalFolder(project);
  const workingCopy = checkout && workingCopyFor(project, tree, checkout);
  const moved = workingCopy && { workingCopy, diff: diff ?? (await checkoutDiff(workingCopy, checkout)) };
  await writeDurably(project, files, moved, async (onIdle) => {
    if (checkout && moved) await checkOut(moved.workingCopy, checkout, moved.diff, onIdle);
    for (const file of files) writeFile(project, file);
  });
  remove(project.path(JOURNAL));
  // A journal that came back would overwrite what was done since. The change is whole, so it is not rolled back.
  await flushJournalFolder(project).catch(() => undefined);
}

function checkOut(workingCopy: WorkingCopy, checkout: Checkout, diff: TreeDiff, onIdle: () => void): Promise<void> {
  const { from, to, unpacked } = checkout;
  const write = (): Promise<void> => workingCopy.checkOut(checkout, diff);
  if (!unpacked) return write();
  const written = diff.files.flatMap(({ path, after }) => (after ? [path] : []));
  return checkOutUnpacked(workingCopy.worktree, { from: from?.root, to: to?.root, written }, unpacked, {
    write,
    onIdle,
  });
}

function writeFile(project: Project, { path, after }: FileWrite): void {
  // A link that this very transaction made must not lead a later write out of the project.
  project.assertWritable(path);
  if (after && after.link === undefined) writeAtomic(project.path(path), partsOf(after));
  else for (const file of [path, temporaryOf(path)]) remove(project.path(file));
  if (after?.link === undefined) return;
  fs.mkdirSync(dirname(project.path(path)), { recursive: true });
  fs.symlinkSync(after.link, project.path(path));
}

export function workingCopyFor(project: Project, name: string, { mode, folder, spared = [] }: Checkout): WorkingCopy {
  const workingCopy = workingCopyOf(project, { name, mode, tree: folder, keep: spared });
  // The name, too, comes from a journal.
  project.assertWritable(workingCopy.place.gitDir);
  return workingCopy;
}

async function rollBack(project: Project, { tree, files, move: checkout }: Transaction): Promise<void> {
  const written = reversed(files).filter(({ path, after }) => readBytes(project.path(path)) !== after?.data);
  const unpacked = checkout?.unpacked && { from: checkout.unpacked.to, to: checkout.unpacked.from };
  const back = {
    tree,
    files: written,
    move: checkout && { ...checkout, from: checkout.to, to: checkout.from, unpacked },
  };
  writeJournal(project, back);
  await perform(project, back);
}

function writeJournal(project: Project, transaction: Transaction): void {
  // The next run may find either side of the write on the disk.
  const stored = withManifest(project, transaction, (file) => withoutSecrets(file, [file.before, file.after]));
  writeAtomic(project.path(JOURNAL), encodeRecord(JOURNAL_FORMAT, stored), { durable: true });
}

function withManifest(project: Project, transaction: Transaction, edit: (file: FileWrite) => FileWrite): Transaction {
  const manifest = project.manifestFile(transaction.tree);
  return { ...transaction, files: transaction.files.map((file) => (file.path === manifest ? edit(file) : file)) };
}

/** A journal can arrive with a clone like any other file, so it may no more reach a hook or git's settings than a patch may. */
function assertInBounds(project: Project, { files, move: checkout }: Transaction): void {
  for (const path of [
    ...files.map((file) => file.path),
    ...(checkout ? [`${checkout.folder}/.`, checkout.gitDir] : []),
  ]) {
    project.assertWritable(path);
    if (/(^|[/\\])\.git[/\\](?!patchq-applied$)/i.test(path)) {
      throw new PatchqError("unsafe-path", `refusing to write ${path}: it is inside .git`);
    }
  }
}

/** Waits until no other git is writing the index, and says whether one was. */
async function awaitIndex(project: Project, { gitDir, folder }: Checkout): Promise<boolean> {
  const lock = project.path(`${gitDir}/index.lock`);
  if (!fs.existsSync(lock)) return false;
  for (const start = Date.now(); fs.existsSync(lock); await sleep(20)) {
    if (Date.now() - start < INDEX_WAIT_MS) continue;
    const hint = `let it finish; if none is running, delete its lock with: rm ${shellWord(lock)}`;
    throw new PatchqError("tree-unusable", `a git command is at work in ${folder}`, { hint });
  }
  return true;
}
