import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { shortId } from "../../base/text.js";
import { blobId, sameChanges } from "../../base/version.js";
import { readCommits } from "../../git/reader.js";
import { listCommits } from "../../git/repository.js";
import type { Namer } from "../../manifest/names/naming.js";
import type { Commit } from "../../objects/model.js";
import type { Description } from "../../patch/model.js";
import { patchFromChanges } from "../../replay/changes.js";
import { combine, inverse } from "../../replay/files.js";
import type { Session } from "../../session/session.js";
import type { TodoEntry } from "../../state/plan.js";
import { addEntry, dropEntry, editsEntry } from "../../state/plan.js";
import type { Snapshot } from "../../state/snapshot.js";
import { type CommitChanges, descriptionOf, readCommitChanges } from "../../tree/commit-changes.js";
import type { TreeState } from "../../working-copy/model.js";
import { isAmended, pairUp } from "./pairing.js";

/**
 * Turns the commits in a checkout into the queue. It is a three-way merge of lists: the snapshot that patchq
 * wrote, the commits there now, and today's queue, which a pull may have changed meanwhile.
 */
export async function todoFromCommits(
  session: Session,
  state: TreeState,
  queue: readonly TodoEntry[],
  namer: Namer,
  prune?: boolean,
): Promise<TodoEntry[]> {
  const { reader } = session.workingCopy.worktree;
  const hashes = new Map((await session.queue()).map(({ file, patch }) => [file, blobId(patch.source)]));
  const snapshot = underTodaysNames(state.snapshot?.patches ?? [], hashes);
  const [now, then] = await Promise.all([
    readCommitChanges(reader, await ownCommits(session, state)),
    readCommitChanges(
      reader,
      snapshot.map((patch) => patch.commit),
    ),
  ]);
  const byFile = new Map(queue.map((entry) => [entry.file, entry]));
  const pairs = pairUp(now, then);
  await refuseUpstreams(session, required(state.snapshot), now, pairs);

  const groups = now.map((made): TodoEntry[] => {
    const index = pairs.get(made);
    const old = then[index ?? -1];
    const record = snapshot[index ?? -1];
    const entry = record && byFile.get(record.file);
    // A commit on top of the whole queue also follows the patches that a pull has added.
    const isTop = index === snapshot.length - 1 && !state.snapshot?.editing;
    if (entry) namer.after(isTop ? queue.at(-1)?.file : entry.file);
    if (old && entry) return continued(entry, old, made, hashes.get(entry.file) === record?.hash);
    // A commit whose patch is no longer in the queue goes with it, unless it was amended here.
    if (old && !isAmended(old, made)) return [];
    return [addEntry(namer.fromSubject(made.commit.subject), descriptionOf(made.commit), made.changes)];
  });

  const matched = new Set(pairs.values());
  const missing = snapshot.filter((record, index) => !matched.has(index) && byFile.has(record.file));
  if (missing.length > 0 && !prune) {
    const message = `${session.manifest.tree} no longer has a commit for ${missing.map(({ file }) => file).join(", ")}`;
    const hint = `remove ${missing.length > 1 ? "them" : "it"} from the queue with: patchq refresh ${session.word} --prune`;
    throw new PatchqError("tree-unusable", message, { hint });
  }
  const dropped = missing.map(({ file }): TodoEntry => dropEntry(required(byFile.get(file))));
  const places = now.flatMap((made) => pairs.get(made) ?? []);
  const isReordered = places.some((place, index) => place < (places[index - 1] ?? 0));
  return [
    ...withArrivals(
      (isReordered ? groups : inQueueOrder(groups, queue)).flat(),
      queue,
      snapshot.map(({ file }) => file),
      state.snapshot?.editing,
    ),
    ...dropped,
  ];
}

/** A pull may have renamed a patch file, as renumbering does. */
function underTodaysNames(snapshot: Snapshot["patches"], hashes: ReadonlyMap<string, string>): Snapshot["patches"] {
  const known = new Set(snapshot.map(({ file }) => file));
  const arrivals = new Map([...hashes].flatMap(([file, hash]) => (known.has(file) ? [] : [[hash, file]])));
  return snapshot.map((record) => {
    const file = hashes.has(record.file) ? undefined : arrivals.get(record.hash);
    if (file !== undefined) arrivals.delete(record.hash);
    return { ...record, file: file ?? record.file };
  });
}

/** A patch whose commit was `old` and is now `made`. If its file has changed too, the amendment is merged onto that. */
function continued(entry: TodoEntry, old: CommitChanges, made: CommitChanges, isFileAsApplied: boolean): TodoEntry[] {
  const patch = { ...entry, ...rewording(entry.description, old.commit, made.commit) };
  if (sameChanges(old.changes, made.changes)) return [patch];
  const hasAmendment = isAmended(old, made);
  if (isFileAsApplied) {
    // What upstream took of a patch says nothing of what was added to it since, so it is merged, never just dropped.
    const cites = hasAmendment ? undefined : entry.cites;
    const { changes, hunks } = patchFromChanges(entry.file, patch.description, made.changes);
    return [{ ...patch, changes, hunks, was: entry.changes, cites }];
  }
  const amendment = editsEntry(combine([inverse(old.changes), made.changes]), entry.file);
  return hasAmendment ? [patch, { ...amendment, listed: entry.listed }] : [patch];
}

/** Takes only what was changed with git, since a commit has a made-up author and date where its patch has none. */
function rewording(
  description: Description,
  old: Commit,
  now: Commit,
): Partial<Pick<TodoEntry, "description" | "isReworded">> {
  const words = ({ subject, body }: Commit): string => `${subject}\n${body}`;
  const message = words(old) === words(now) ? undefined : { subject: now.subject, body: now.body };
  const isSameAuthor = old.author.name === now.author.name && old.author.email === now.author.email;
  const credit = isSameAuthor ? undefined : { author: now.author, date: now.date };
  return message || credit ? { description: { ...description, ...message, ...credit }, isReworded: true } : {};
}

/** Where nobody reordered the commits, today's order holds. New commits keep their places. */
function inQueueOrder(groups: TodoEntry[][], queue: readonly TodoEntry[]): TodoEntry[][] {
  const places = new Map(queue.map(({ file }, index) => [file, index]));
  const placeOf = ([entry]: TodoEntry[]): number => places.get(entry?.listed?.file ?? "") ?? -1;
  const sorted = groups.filter((group) => placeOf(group) >= 0).sort((a, b) => placeOf(b) - placeOf(a));
  return groups.map((group) => (placeOf(group) >= 0 ? required(sorted.pop()) : group));
}

/** Adds the patches that the snapshot did not have, each after its neighbour; those that `edit` did not apply go last. */
function withArrivals(
  todo: TodoEntry[],
  queue: readonly TodoEntry[],
  known: string[],
  editing: string | undefined,
): TodoEntry[] {
  const result = [...todo];
  const editedAt = queue.findIndex(({ file }) => file === editing);
  for (const [index, entry] of queue.entries()) {
    if (known.includes(entry.file)) continue;
    const earlier = new Set(queue.slice(0, index).map(({ file }) => file));
    const after = result.findLastIndex((other) => earlier.has((other.action === "fixup" && other.into) || other.file));
    result.splice(editedAt >= 0 && index > editedAt ? result.length : after + 1, 0, entry);
  }
  return result;
}

async function ownCommits(session: Session, { head, snapshot }: TreeState): Promise<string[]> {
  const { workingCopy } = session;
  const refuse = (what: string): PatchqError => refusal(session, what);
  if (!snapshot) throw refuse("is a checkout that patchq did not make");
  const ids = await listCommits(workingCopy.worktree.gitDir, snapshot.root, required(head));
  const commits = await readCommits(workingCopy.worktree.reader, ids);
  const merge = commits.find((commit) => commit.parents.length > 1);
  if (merge) throw refuse(`has a merge, ${shortId(merge.id)}, and a queue is a straight line`);
  if (commits[0]?.parents[0] !== snapshot.root) throw refuse("is not on top of the pin");
  return ids;
}

/** Asking upstream needs the network, so it is done only for a new commit with none of patchq's own below it. */
async function refuseUpstreams(
  session: Session,
  { patches }: Snapshot,
  now: CommitChanges[],
  pairs: Map<CommitChanges, number>,
): Promise<void> {
  const own = new Set(patches.map((patch) => patch.commit));
  const id = now.find((made) => own.has(made.commit.id) || !pairs.has(made))?.commit.id;
  if (id !== undefined && !own.has(id) && (await session.upstream.has(id)))
    throw refusal(session, `has a commit of upstream's, ${shortId(id)}, which is no patch`);
}

function refusal({ manifest, word }: Session, what: string): PatchqError {
  const hint = `to move the pin, use patchq rebase; to start afresh, run: patchq apply ${word} --force`;
  return new PatchqError("tree-unusable", `${manifest.tree} ${what}`, { hint });
}
