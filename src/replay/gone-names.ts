// Names that a patch's own lines use, and that upstream had at the base and has nowhere at the target.

import { posix } from "node:path";
import { type Bytes, splitLines } from "../base/bytes.js";
import { addTo, memoize } from "../base/collections.js";
import { type FileChange, type FileVersion, isRegular, isText, linesOf } from "../base/version.js";
import { defines, isProse, majorityOf, namesIn, partsOf, successorsOf } from "../merge/code-names.js";
import type { Sweep } from "../merge/model.js";
import { applySweeps } from "../merge/sweeps.js";
import { hasWholeWord, nameFinder, wordsOf } from "../merge/tokens.js";
import type { EntryChange } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import type { Bump } from "./bump.js";
import { addedLines, lineEdits } from "./changes.js";
import type { ConflictedFile, GoneName, PatchResult } from "./model.js";
import { nearestTo } from "./nearness.js";
import { findInTarget } from "./target-search.js";
import { contentOf, keptSearch } from "./verdicts.js";

/** How many changed files are searched for the names at the base, nearest to the patched files first. */
const MOST_SEARCHED = 500;
/** How many of the files that had a name are compared, to learn what it became. */
const MOST_COMPARED = 20;

/** By gone name, what upstream renamed it to. */
type Gone = Map<Bytes, Bytes | undefined>;

/** The results with their gone names. A line that can take a new name is offered for review, like a new sweep site. */
export async function withGoneNames(results: PatchResult[], bump: Bump): Promise<PatchResult[]> {
  const kept = results.filter(({ dropped }) => !dropped);
  const addedBy = memoize(({ applied }: PatchResult) => addedCode(applied.changes));
  const found = await keptSearch(
    bump,
    () => ["gone names", kept.map(({ applied, changes }) => [contentOf(applied.changes), contentOf(changes)])],
    async () => [...(await findGone(kept.flatMap(addedBy), kept, bump))].map(([name, to]) => ({ name, to })),
  );
  if (found.length === 0) return results;
  const gone: Gone = new Map(found.map(({ name, to }) => [name, to]));
  const find = nameFinder(gone.keys());
  return results.map((result) => {
    const used = result.dropped ? [] : addedBy(result).flatMap(({ lines }) => find(lines.join("")));
    return used.length > 0 ? withFindings(result, new Map(used.map((name) => [name, gone.get(name)]))) : result;
  });
}

interface AddedCode {
  change: FileChange;
  lines: Bytes[];
}

function addedCode(changes: readonly FileChange[]): AddedCode[] {
  return changes.flatMap((change) => {
    const edits = isProse(change.path) ? undefined : lineEdits(change);
    return edits ? [{ change, lines: addedLines(edits) }] : [];
  });
}

/** Each step reads more than the one before, and runs only for the names that are still in doubt. */
async function findGone(added: AddedCode[], results: PatchResult[], bump: Bump): Promise<Gone> {
  const { base, target } = bump;
  const doubted = new Set<Bytes>();
  const users: Bytes[] = [];
  const own = await target.versions(added.map(({ change }) => change.oldPath ?? change.path));
  const present: Bytes[][] = [];
  for (const [n, { change, lines }] of added.entries()) {
    const names = new Set([...new Set(lines)].flatMap(namesIn));
    present.push(nameFinder(names)(textOf(own[n])));
    for (const name of names) doubted.add(name);
    if (names.size > (present.at(-1)?.length ?? 0)) users.push(change.oldPath ?? change.path);
  }
  for (const name of present.flat()) doubted.delete(name);
  if (doubted.size === 0) return new Map();

  const changes = await bump.changes();
  const near = nearestTo(
    users,
    changes.filter(({ before }) => isRegular(before)),
  ).slice(0, MOST_SEARCHED);
  const holders = new Map<Bytes, EntryChange[]>();
  const find = nameFinder(doubted);
  const atBase = await readVersions(
    base.reader,
    near.map(({ before }) => before),
  );
  for (const [n, change] of near.entries()) for (const name of find(textOf(atBase[n]))) addTo(holders, name, change);

  const holding = [...new Set([...holders.values()].flat())];
  const successors = await readVersions(
    target.reader,
    holding.map(({ after }) => after),
  );
  const texts = new Map(holding.map((change, n) => [change, textOf(successors[n])]));
  // Nearly every name is still in the first file that had it.
  const sought = new Set(
    [...holders].flatMap(([name, [first]]) => (first && hasWholeWord(texts.get(first) ?? "", name) ? [] : name)),
  );
  const stillThere = nameFinder(sought);
  for (const text of texts.values()) for (const name of stillThere(text)) sought.delete(name);

  const gone: Gone = new Map();
  const isDefined = definedBy(results, sought);
  const judge = async (name: Bytes): Promise<void> => {
    const [renamedTo, times = 0] = (await successor(name, holders.get(name) ?? [], bump)) ?? [];
    // Upstream may just have stopped writing `a.b`, though both are there. It must have written something else for it.
    const isName = partsOf(name) === 1 || times >= (partsOf(name) > 2 ? 1 : 2);
    if (isName) gone.set(name, renamedTo);
    else sought.delete(name);
  };
  for (const name of sought) if (isDefined(name)) sought.delete(name);
  await Promise.all([...sought].map(judge));
  const { sites } = await findInTarget(bump, sought, { near: users, enough: 1 });
  for (const [name, found] of sites) if (found.length > 0) sought.delete(name);
  // `a.b.c` is gone because `a.b` or `c` is, and says nothing more.
  const isImplied = (name: Bytes): boolean => [...sought].some((part) => part !== name && hasWholeWord(name, part));
  return new Map([...gone].filter(([name]) => sought.has(name) && !isImplied(name)));
}

/** Tells whether the queue defines one of some names: in a line, or as a file that it adds. */
function definedBy(results: readonly PatchResult[], names: Iterable<Bytes>): (name: Bytes) => boolean {
  const lastWord = (name: Bytes): Bytes => wordsOf(name).at(-1) ?? "";
  const words = [...names].map(lastWord);
  const changes = words.length > 0 ? results.flatMap(({ applied, changes }) => [...applied.changes, ...changes]) : [];
  const find = nameFinder(words);
  const lines = addedCode(changes).flatMap(({ lines }) => lines);
  const defined = new Set(lines.flatMap((line) => find(line).filter((word) => defines(line, word))));
  const made = changes.filter(({ before, oldPath }) => !before || oldPath !== undefined).map(({ path }) => path);
  const files = new Set(made.flatMap((path) => [posix.basename(path), posix.parse(path).name]));
  return (name) => defined.has(lastWord(name)) || files.has(lastWord(name)) || files.has(posix.basename(name));
}

async function successor(name: Bytes, holders: EntryChange[], { base }: Bump): Promise<[Bytes, number] | undefined> {
  const votes = holders.slice(0, MOST_COMPARED).map(async ({ before, after }) => {
    const [old, now] = await readVersions(base.reader, [before, after]);
    return isText(now)
      ? successorsOf(name, linesOf(old), linesOf(now), (other) => hasWholeWord(textOf(old), other))
      : [];
  });
  return majorityOf((await Promise.all(votes)).flat());
}

function withFindings(result: PatchResult, gone: Gone): PatchResult {
  const find = nameFinder(gone.keys());
  const usedIn = (line: Bytes): Bytes[] => (find(line).length > 0 ? find(namesIn(line).join(" ")) : []);
  const renames = (names: Bytes[]): Sweep[] =>
    names.flatMap((from) => {
      const to = gone.get(from);
      return to === undefined ? [] : [{ from, to }];
    });
  const files = new Map<Bytes, ConflictedFile>();
  for (const { path, after } of result.changes)
    if (isText(after) && !isProse(path) && find(after.data).length > 0)
      files.set(path, { path, mode: after.mode, pieces: [after.data] });
  for (const file of result.conflictedFiles) files.set(file.path, file);

  const goneNames: GoneName[] = [];
  const conflictedFiles = [...files.values()].flatMap(({ path, mode, pieces }): ConflictedFile[] => {
    const offered: ConflictedFile["pieces"] = [];
    let line = 1;
    const note = (names: Bytes[]): void => {
      for (const name of new Set(names)) goneNames.push({ name, renamedTo: gone.get(name), path, line });
    };
    for (const piece of pieces) {
      if (typeof piece !== "string") {
        note(piece.patch.filter((text) => !piece.base.includes(text)).flatMap(usedIn));
        offered.push(piece);
        line += piece.upstream.length;
        continue;
      }
      for (const text of splitLines(piece)) {
        const names = usedIn(text);
        const [sweeps, last] = [renames(names), offered.at(-1)];
        note(names);
        if (sweeps[0] && !result.applied.resolution) {
          const [lines, goneName] = [[applySweeps(sweeps, text)], sweeps[0].from];
          const sides = { base: [text], upstream: [text], patch: lines };
          offered.push({ kind: "site", path, line, ...sides, proposal: { method: "sweep", lines }, goneName });
        } else if (typeof last === "string") offered[offered.length - 1] = last + text;
        else offered.push(text);
        line++;
      }
    }
    return offered.some((piece) => typeof piece !== "string") ? [{ path, mode, pieces: offered }] : [];
  });
  const left = new Set(goneNames.map(({ name }) => name));
  return {
    ...result,
    conflictedFiles,
    goneNames,
    followed: renames([...gone.keys()].filter((name) => !left.has(name))),
  };
}

function textOf(version: FileVersion | undefined): Bytes {
  return isText(version) ? version.data : "";
}
