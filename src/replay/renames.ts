import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { mayPair, pairRenames, sizesMayPair } from "../merge/similarity.js";
import type { EntryChange, ObjectReader, TreeEntry } from "../objects/model.js";
import { blobIds, readVersions } from "../objects/tree.js";

/** Rename detection reads no more files than this in one go. Past it a moved file counts as deleted, which is a conflict. */
const MOST_CANDIDATES = 4000;
/** Up to this many wanted files are first compared alone, which costs a pass over the added files for each. */
const MOST_TRIED_ALONE = 4;

type ClassOf = (change: EntryChange) => string;

const CLASSES: ClassOf[] = [
  (change) => entryOf(change).id,
  (change) => posix.basename(change.path),
  (change) => posix.extname(change.path),
  () => "",
];

/**
 * Where upstream moved the wanted files to. Looks among files of the same content, then name, then extension, then all,
 * so that a plain move downloads little. Every deleted file of the class is compared, so that a look-alike cannot take
 * another's new path.
 *
 * A file that was simply deleted would go through every class, and have all of upstream's new files read. So a class is
 * put off while no wanted file has a likeness in it: its other pairs matter only if a later class has one.
 */
export async function findRenames(
  reader: ObjectReader,
  changes: readonly EntryChange[],
  wanted: ReadonlySet<Bytes>,
  mostTriedAlone = MOST_TRIED_ALONE,
): Promise<Map<Bytes, Bytes>> {
  const found = new Map<Bytes, Bytes>();
  let open = changes.filter((change) => !(change.before && change.after));
  const isWanted = ({ path }: EntryChange): boolean => wanted.has(path);
  const groupsBy = (classOf: ClassOf): EntryChange[][] =>
    [...groupBy(open, classOf).values()].filter((group) => group.some(({ after }) => after) && group.some(isWanted));
  const isSmall = (group: EntryChange[]): boolean => group.length <= MOST_CANDIDATES;
  const mayHavePair = async (group: EntryChange[]): Promise<boolean> => {
    const gone = group.filter(isWanted);
    return gone.length > mostTriedAlone || hasLikeness(reader, gone, group);
  };

  const putOff: ClassOf[] = [];
  for (const classOf of CLASSES) {
    const groups = groupsBy(classOf);
    // A group that is too large now may be small enough once the classes before it have taken their pairs.
    const isDue = !groups.every(isSmall) || (await Promise.all(groups.map(mayHavePair))).includes(true);
    putOff.push(classOf);
    for (const due of isDue ? putOff.splice(0) : []) {
      const pairs = await Promise.all(
        groupsBy(due)
          .filter(isSmall)
          .map((group) => pairsIn(reader, group)),
      );
      for (const [from, to] of pairs.flat()) found.set(from, to);
      const taken = new Set(found.values());
      open = open.filter(({ path }) => !found.has(path) && !taken.has(path));
    }
  }
  return new Map([...found].filter(([from]) => wanted.has(from)));
}

async function pairsIn(reader: ObjectReader, group: readonly EntryChange[]): Promise<[Bytes, Bytes][]> {
  const files = await filesOf(reader, group);
  const side = (name: "before" | "after"): typeof files => files.filter((_, n) => group[n]?.[name]);
  return [...pairRenames(side("before"), side("after"))];
}

/** Whether one of the deleted files is like one that the group adds. Only those of a fitting size are read. */
async function hasLikeness(reader: ObjectReader, gone: EntryChange[], group: EntryChange[]): Promise<boolean> {
  const ids = blobIds(group.map(entryOf));
  const sizes = new Map((await reader.sizes(ids)).map((size, n) => [ids[n], size]));
  // A submodule's content is its commit's id.
  const sizeOf = (change: EntryChange): number => sizes.get(entryOf(change).id) ?? entryOf(change).id.length;
  const answers = gone.map(async (change) => {
    const fitting = group.filter((other) => other.after && sizesMayPair(sizeOf(change), sizeOf(other)));
    const [file, ...added] = await filesOf(reader, [change, ...fitting]);
    return mayPair(required(file), added);
  });
  return (await Promise.all(answers)).includes(true);
}

async function filesOf(reader: ObjectReader, changes: readonly EntryChange[]): Promise<{ path: Bytes; data: Bytes }[]> {
  const versions = await readVersions(reader, changes.map(entryOf));
  return changes.map(({ path }, n) => ({ path, data: required(versions[n]).data }));
}

function entryOf({ before, after }: EntryChange): TreeEntry {
  return required(before ?? after);
}
