import { type Bytes, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { nextTurn } from "../base/turn.js";
import type { Commit, EntryChange, ObjectReader } from "../objects/model.js";
import { Tree } from "../objects/tree.js";
import { diffTrees } from "./changes.js";
import { findObjects, missingObjects, readObjects } from "./objects.js";

export { missingObjects };

const RECENT_BYTES = 32 << 20;

/** Reads a repository's objects in rounds. `fetchMissing` downloads those that it lacks. */
export function objectReader(gitDir: string, fetchMissing?: (ids: string[]) => Promise<void>): ObjectReader {
  const recent = new Recent();
  // A download costs a round trip, so whatever is found missing while one runs goes together in the next.
  let downloading: Promise<unknown> = Promise.resolve();
  const download = batched(
    async (ids) => {
      const done = fetchMissing?.(ids);
      downloading = Promise.allSettled([done]);
      await done;
    },
    () => downloading,
  );
  const throwMissing = (id: string): never => {
    throw new PatchqError("git-failed", `object ${id} is missing from ${gitDir}`);
  };
  const fetching = <T>(ask: (gitDir: string, ids: string[]) => Promise<(T | undefined)[]>) =>
    batched(async (ids) => {
      const answers = await ask(gitDir, ids);
      const missing = ids.filter((_, index) => answers[index] === undefined);
      const found = new Map(ids.map((id, index) => [id, answers[index]]));
      if (missing.length === 0) return found;
      await download(missing);
      const late = await ask(gitDir, missing);
      for (const [index, id] of missing.entries()) found.set(id, late[index] ?? throwMissing(id));
      return found;
    });
  const [load, measure] = [fetching(readObjects), fetching(findObjects)];
  const prefetch = batched(async (ids) => {
    const missing = await missingObjects(gitDir, ids);
    if (missing.length > 0) await download(missing);
  });
  // The replay and the report of one bump ask about the same two trees.
  let compared: { key: string; changes: Promise<EntryChange[]> } | undefined;
  return {
    async changes(from: string, to: string): Promise<EntryChange[]> {
      if (from === to) return [];
      if (compared?.key !== from + to) compared = { key: from + to, changes: diffTrees(gitDir, from, to) };
      return compared.changes;
    },
    async read(ids: readonly string[]): Promise<Bytes[]> {
      const known = ids.map((id) => recent.objects.get(id));
      const wanted = ids.filter((_, index) => known[index] === undefined);
      const found = wanted.length > 0 ? await load(wanted) : undefined;
      return ids.map((id, index) => known[index] ?? recent.add(id, required(found?.get(id))));
    },
    async sizes(ids: readonly string[]): Promise<number[]> {
      const found = ids.length > 0 ? await measure(ids) : undefined;
      return ids.map((id) => required(found?.get(id)).size);
    },
    prefetch: async (ids: readonly string[]): Promise<void> => (ids.length > 0 ? prefetch(ids) : undefined),
  };
}

/** The patches of a replay all read the same few files, so the newest objects are kept, up to a size. */
class Recent {
  readonly objects = new Map<string, Bytes>();
  private bytes = 0;

  add(id: string, data: Bytes): Bytes {
    if (!this.objects.has(id)) this.bytes += data.length;
    this.objects.set(id, data);
    if (this.bytes <= RECENT_BYTES) return data;
    for (const [oldest, { length }] of this.objects) {
      if (this.bytes <= RECENT_BYTES / 2) break;
      this.objects.delete(oldest);
      this.bytes -= length;
    }
    return data;
  }
}

/** Gathers the ids asked for in one turn of the event loop, and until `ready`, into one call. */
function batched<T>(
  serve: (ids: string[]) => Promise<T>,
  ready?: () => Promise<unknown>,
): (ids: readonly string[]) => Promise<T> {
  let round: { ids: Set<string>; result: Promise<T> } | undefined;
  return (ids) => {
    if (!round) {
      const wanted = new Set<string>();
      const result = nextTurn()
        .then(ready)
        .then(() => {
          round = undefined;
          return serve([...wanted]);
        });
      round = { ids: wanted, result };
    }
    for (const id of ids) round.ids.add(id);
    return round.result;
  };
}

export async function treeOf(reader: ObjectReader, commit: string): Promise<Tree> {
  return new Tree(reader, (await readCommit(reader, commit)).tree);
}

export async function readCommit(reader: ObjectReader, id: string): Promise<Commit & { tree: string }> {
  return required((await readCommits(reader, [id]))[0]);
}

export async function readCommits(
  reader: ObjectReader,
  ids: readonly string[],
): Promise<(Commit & { tree: string })[]> {
  return (await reader.read(ids)).map((data, index) => {
    const id = required(ids[index]);
    const text = toText(data);
    const gap = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
    const [head, message] = [text.slice(0, gap), text.slice(gap + 2).trim()];
    const tree = /^tree (\w+)/.exec(head)?.[1];
    if (!tree) throw new PatchqError("unknown-ref", `${id} is not a commit`);
    const [, name = "", email = "", date = "0 +0000"] = /^author ([^<\n]*)<([^>\n]*)> (.*)$/m.exec(head) ?? [];
    const [subject = "", ...rest] = message.split(/\r?\n\r?\n/);
    return {
      id,
      tree,
      parents: [...head.matchAll(/^parent (\w+)$/gm)].map((match) => required(match[1])),
      subject: subject.replace(/\r?\n/g, " "),
      body: rest.join("\n\n"),
      author: { name: name.trim(), email },
      date,
      committed: Number(/^committer [^>\n]*> (\d+)/m.exec(head)?.[1] ?? 0),
    };
  });
}
