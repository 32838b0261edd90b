// Where a job touches few folders, starting git takes longer than doing it here. Each function gives the answer that
// git would, or nothing once the job proves to be large or odd, and the caller then leaves it to git.
import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { objectHash } from "../base/version.js";
import type { EntryChange, ObjectReader, TreeEntry } from "../objects/model.js";
import { EMPTY_TREE, FOLDER, parseTree, Tree } from "../objects/tree.js";
import { writeLoose } from "./loose.js";
import { findObjects, readObjects } from "./objects.js";

/** What a job may read and write. An object counts as at least `OBJECT_BYTES`, so there are no more than 64. */
const MOST_BYTES = 128 << 10;
const OBJECT_BYTES = 2 << 10;
const LEAVE_TO_GIT = Symbol("leave to git");

/** A commit to write. Its `edits` are made in order; one with no entry deletes a file or folder. */
export interface CommitDraft {
  /** The lines of the author and the committer. */
  signature: Bytes;
  message: Bytes;
  edits: readonly { path: Bytes; entry?: TreeEntry }[];
}

/** A folder has `entries` once it was opened, and no `id` from when it was changed until it is hashed. */
interface Node {
  mode: string;
  id?: string;
  entries?: Map<Bytes, Node>;
}

/** The files that differ between two trees or commits. */
export function smallDiff(gitDir: string, from: string, to: string): Promise<EntryChange[] | undefined> {
  return Job.attempt(gitDir, async (job) => {
    const [before, after] = await Promise.all([job.treeOf(from), job.treeOf(to)]);
    return new Tree(job, before).changesTo(new Tree(job, after));
  });
}

/** Writes a chain of commits as loose objects. */
export function smallCommits(
  gitDir: string,
  start: string,
  drafts: readonly CommitDraft[],
): Promise<{ commit: string; tree: string }[] | undefined> {
  return Job.attempt(gitDir, async (job) => {
    const root: Node = { mode: FOLDER, id: await job.treeOf(start) };
    const written: { commit: string; tree: string }[] = [];
    for (const { signature, message, edits } of drafts) {
      for (const { path, entry } of edits) await edit(job, root, path.split("/"), entry);
      const [tree, parent] = [hashed(job, root), written.at(-1)?.commit ?? start];
      written.push({ tree, commit: job.add("commit", `tree ${tree}\nparent ${parent}\n${signature}\n${message}`) });
    }
    for (const [type, data] of job.added) writeLoose(gitDir, type, data);
    return written;
  });
}

/** Returns whether anything changed. As in git, a folder goes with its last file, and a file gives way to a folder. */
async function edit(job: Job, folder: Node, [name = "", ...rest]: Bytes[], entry?: TreeEntry): Promise<boolean> {
  folder.entries ??= folder.id ? await job.entriesOf(folder.id) : new Map();
  const found = folder.entries.get(name);
  let next: Node | undefined = entry;
  if (rest.length > 0) {
    next = found?.mode === FOLDER ? found : { mode: FOLDER };
    if (!(await edit(job, next, rest, entry))) return false;
    if (next.entries?.size === 0) next = undefined;
  }
  if (next) folder.entries.set(name, next);
  else if (!folder.entries.delete(name)) return false;
  folder.id = undefined;
  return true;
}

function hashed(job: Job, node: Node): string {
  node.id ??= job.add("tree", treeBytes(job, required(node.entries)));
  return node.id;
}

function treeBytes(job: Job, entries: ReadonlyMap<Bytes, Node>): Bytes {
  const keyOf = ([name, { mode }]: [Bytes, Node]): Bytes => (mode === FOLDER ? `${name}/` : name);
  return [...entries]
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
    .map(([name, node]) => `${node.mode} ${name}\0${Buffer.from(hashed(job, node), "hex").toString("latin1")}`)
    .join("");
}

class Job implements ObjectReader {
  /** Each comes after those that it names. */
  readonly added: [type: string, data: Bytes][] = [];
  private left = MOST_BYTES;

  private constructor(private readonly gitDir: string) {}

  static attempt<T>(gitDir: string, work: (job: Job) => Promise<T>): Promise<T | undefined> {
    return work(new Job(gitDir)).catch((thrown) => (thrown === LEAVE_TO_GIT ? undefined : Promise.reject(thrown)));
  }

  async treeOf(id: string): Promise<string> {
    return id === EMPTY_TREE ? id : ((await findObjects(this.gitDir, [`${id}^{tree}`]))[0]?.id ?? giveUp());
  }

  /** Reads trees. One that git would not write so, with an old mode or a name twice, is odd. */
  async read(ids: readonly string[]): Promise<Bytes[]> {
    this.spend(ids.length * OBJECT_BYTES);
    return (await readObjects(this.gitDir, ids)).map((data = giveUp()) => {
      this.spend(Math.max(0, data.length - OBJECT_BYTES));
      return treeBytes(this, parseTree(data)) === data ? data : giveUp();
    });
  }

  async entriesOf(id: string): Promise<Map<Bytes, Node>> {
    return parseTree(required((await this.read([id]))[0]));
  }

  add(type: string, data: Bytes): string {
    this.spend(Math.max(OBJECT_BYTES, data.length));
    this.added.push([type, data]);
    return objectHash(type, data.length).update(data, "latin1").digest("hex");
  }

  prefetch = giveUp;
  sizes = giveUp;

  private spend(bytes: number): void {
    this.left -= bytes;
    if (this.left < 0) giveUp();
  }
}

function giveUp(): never {
  throw LEAVE_TO_GIT;
}
