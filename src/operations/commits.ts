import { groupBy, sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { shortId } from "../base/text.js";
import { blobId, type FileChange, sameVersion } from "../base/version.js";
import { readCommits } from "../git/objects.js";
import { listCommits } from "../git/repository.js";
import type { Description } from "../patch/model.js";
import type { Item } from "../project/plan.js";
import type { TreeState } from "../project/vendored.js";
import { combine } from "../replay/files.js";
import type { Commit, ObjectReader } from "../replay/source.js";
import { addedLines, lineEdits, removedLines, stepFromChanges } from "../replay/step.js";
import { Tree } from "../replay/tree.js";
import { editsItem, loadChanges } from "./edits.js";
import type { Namer } from "./naming.js";
import type { Session } from "./session.js";

export interface Made {
  commit: Commit;
  changes: FileChange[];
}

/** Commits with what each does to its first parent. `subdir` makes paths relative to that folder. */
export async function readMade(reader: ObjectReader, ids: readonly string[], subdir = ""): Promise<Made[]> {
  const treeOf = async (id: string | undefined): Promise<Tree> => {
    const [commit] = await readCommits(reader, id ? [id] : []);
    return (commit && (await new Tree(reader, commit.tree).folder(subdir))) ?? Tree.empty(reader);
  };
  const read = async (commit: Commit): Promise<Made> => {
    const [before, after] = await Promise.all([treeOf(commit.parents[0]), treeOf(commit.id)]);
    return { commit, changes: await loadChanges(reader, await before.changesTo(after)) };
  };
  return Promise.all((await readCommits(reader, ids)).map(read));
}

export function descriptionOf({ subject, body, author, date }: Commit): Description {
  return { subject, body, author, date };
}

/**
 * Turns the commits in a checkout into the queue. It is a three-way merge of lists: the snapshot that patchq
 * wrote, the commits there now, and today's queue, which a pull may have changed meanwhile.
 */
export async function itemsFromCommits(
  session: Session,
  state: TreeState,
  queue: readonly Item[],
  namer: Namer,
  prune?: boolean,
): Promise<Item[]> {
  const { reader } = session.vendored.worktree;
  const snapshot = state.applied?.patches ?? [];
  const [now, then] = await Promise.all([
    readMade(reader, await ownCommits(session, state)),
    readMade(
      reader,
      snapshot.map((patch) => patch.commit),
    ),
  ]);
  const hashes = new Map((await session.queue()).map(({ file, patch }) => [file, blobId(patch.source)]));
  const byFile = new Map(queue.map((item) => [item.file, item]));
  const pairs = pairUp(now, then);

  const groups = now.map((made): Item[] => {
    const index = pairs.get(made);
    const old = then[index ?? -1];
    const record = snapshot[index ?? -1];
    const item = record && byFile.get(record.file);
    const isAmended = !old || digest(old.changes) !== digest(made.changes);
    const description = descriptionOf(made.commit);
    if (!old || !item)
      return isAmended ? [stepFromChanges(namer.fromSubject(description.subject), description, made.changes)] : [];
    const words = ({ subject, body, author }: Commit): string => JSON.stringify([subject, body, author]);
    const reworded = words(old.commit) === words(made.commit) ? {} : { description, isReworded: true };
    if (hashes.get(item.file) === record?.hash) {
      const isSame = sameChanges(old.changes, made.changes);
      return [
        {
          ...item,
          ...(isSame ? {} : { ...stepFromChanges(item.file, item.description, made.changes), was: item.changes }),
          ...reworded,
        },
      ];
    }
    return [
      { ...item, ...reworded },
      ...(isAmended ? [editsItem(amendment(old.changes, made.changes), item.file)] : []),
    ];
  });

  const matched = new Set(pairs.values());
  const missing = snapshot.filter((record, index) => !matched.has(index) && byFile.has(record.file));
  if (missing.length > 0 && !prune) {
    const message = `${session.manifest.tree} no longer has a commit for ${missing.map(({ file }) => file).join(", ")}`;
    const hint = `remove ${missing.length > 1 ? "them" : "it"} from the queue with: patchq refresh ${session.word} --prune`;
    throw new PatchqError("tree-unusable", message, { hint });
  }
  const dropped = missing.map(({ file }): Item => ({ ...sure(byFile.get(file)), decision: { kind: "drop" } }));
  return [
    ...withArrivals(
      groups.flat(),
      queue,
      snapshot.map(({ file }) => file),
      state.applied?.editing,
    ),
    ...dropped,
  ];
}

/** Adds the patches that the snapshot did not have, each after its neighbour; those that `edit` left off go last. */
function withArrivals(items: Item[], queue: readonly Item[], known: string[], editing: string | undefined): Item[] {
  const result = [...items];
  const editedAt = queue.findIndex(({ file }) => file === editing);
  for (const [index, item] of queue.entries()) {
    if (known.includes(item.file)) continue;
    const earlier = new Set(queue.slice(0, index).map(({ file }) => file));
    const after = result.findLastIndex((other) => earlier.has(other.joins?.into ?? other.file));
    result.splice(editedAt >= 0 && index > editedAt ? result.length : after + 1, 0, item);
  }
  return result;
}

async function ownCommits(session: Session, { head, applied }: TreeState): Promise<string[]> {
  const { vendored, manifest, upstream, word } = session;
  const refuse = (what: string): PatchqError =>
    new PatchqError("tree-unusable", `${manifest.tree} ${what}`, {
      hint: `to move the pin, use patchq rebase; to start afresh, run: patchq apply ${word} --force`,
    });
  if (!applied) throw refuse("is a checkout that patchq did not make");
  const ids = await listCommits(vendored.worktree.gitDir, applied.root, sure(head));
  const commits = await readCommits(vendored.worktree.reader, ids);
  const merge = commits.find((commit) => commit.parents.length > 1);
  if (merge) throw refuse(`has a merge, ${shortId(merge.id)}, and a queue is a straight line`);
  if (commits[0]?.parents[0] !== applied.root) throw refuse("is not on top of the pin");
  // Upstream's commits can only come first.
  const first = sure(commits[0]);
  if (!applied.patches.some((patch) => patch.commit === first.id) && (await upstream.has(applied.pin, first.id))) {
    throw refuse(`has a commit of upstream's, ${shortId(first.id)}, which is no patch`);
  }
  return ids;
}

/** Which commit of the snapshot each commit continues: the surest likeness is tried first, and must be the only one. */
function pairUp(now: readonly Made[], then: readonly Made[]): Map<Made, number> {
  const pairs = new Map<Made, number>();
  const paths = ({ changes }: Made): string =>
    changes
      .map((change) => change.path)
      .sort()
      .join("\0");
  const byline = ({ commit }: Made): string => `${commit.author.email} ${commit.date}`;
  const likenesses: ((made: Made) => string)[] = [
    (made) => made.commit.id,
    (made) => `${made.commit.subject}\0${digest(made.changes)}`,
    (made) => `${made.commit.subject}\0${byline(made)}`,
    (made) => digest(made.changes),
    (made) => `${byline(made)}\0${paths(made)}`,
    byline,
    (made) => made.commit.subject,
  ];
  for (const likeness of likenesses) {
    const taken = new Set(pairs.values());
    const open = groupBy(
      [...then.entries()].filter(([index]) => !taken.has(index)),
      ([, made]) => likeness(made),
    );
    for (const [key, [made, ...twins]] of groupBy(
      now.filter((one) => !pairs.has(one)),
      likeness,
    )) {
      const [match, ...others] = open.get(key) ?? [];
      if (made && match && twins.length + others.length === 0) pairs.set(made, match[0]);
    }
  }
  return pairs;
}

/** A change without its place, as a patch-id is. */
function digest(changes: readonly FileChange[]): string {
  const parts = changes.map((change) => {
    const lines = lineEdits(change);
    const content = lines ? [removedLines(lines).join(""), addedLines(lines).join("")] : [change.after?.data];
    return hashOf(change.path, change.oldPath ?? "", change.after?.mode ?? "", ...content.map(String));
  });
  return parts.sort().join();
}

function sameChanges(a: readonly FileChange[], b: readonly FileChange[]): boolean {
  const isSame = (x: FileChange, y?: FileChange): boolean =>
    x.path === y?.path && sameVersion(x.before, y.before) && sameVersion(x.after, y.after);
  return a.length === b.length && a.every((change, index) => isSame(change, b[index]));
}

/** What amending a commit changed: its old result taken back to its start, and then its new change. */
function amendment(old: readonly FileChange[], amended: readonly FileChange[]): FileChange[] {
  const undone = old.map(({ path, oldPath, before, after }) => ({
    path: oldPath ?? path,
    oldPath: oldPath && path,
    before: after,
    after: before,
  }));
  return combine([undone, amended]);
}
