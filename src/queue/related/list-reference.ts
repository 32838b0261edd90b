// A reference to the queue's patches.

import { type Bytes, toText } from "../../base/bytes.js";
import { groupBy, required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { type NextEntry, rowsOf } from "../../manifest/list-edit.js";
import { findRuns, lineFor, neighboursOf, type PatchRun, withRun } from "../../manifest/references/runs.js";
import { filled, type ReferenceValues } from "../../manifest/references/text.js";
import type { PatchEntry } from "../../manifest/schema.js";
import { isForeignPatch } from "../../session/shared-folder.js";
import { Mismatch, type Referenced, requireCount } from "./referrer.js";

/** What ends or changes a name in CMake, make, Starlark or a shell. */
const NEEDS_QUOTING = /[\s"'`()[\]<>#$;&|*?\\]/;

/** Throws unless the file lists the queue, and nothing else in the same list. */
export function requireList(referenced: Referenced, values: ReferenceValues): void {
  const { session, reference, data } = referenced;
  const { patches } = session.manifest;
  const text = filled(reference.text, values);
  const lists = listsIn(data, text, patches);
  if (!lists) throw lacking(referenced, text);
  const isForeign = isForeignPatch(session.source.project, session.manifest, session.source.files);
  for (const list of lists) {
    for (const file of runsOf(referenced, text, list).flatMap((run) => neighboursOf(data, text, run))) {
      if (has(list, file)) throw new Mismatch(referenced, `this file lists ${file} twice`, { patch: file });
      if (!isForeign(file) && !has(patches, file))
        throw new Mismatch(referenced, `this file also lists ${file}, which is not in the queue`, { what: file });
    }
  }
}

/** The file with the `next` queue, and the first of the `known` values. */
export function withList(referenced: Referenced, known: readonly ReferenceValues[], next: readonly NextEntry[]): Bytes {
  const { session, reference } = referenced;
  const { patches } = session.manifest;
  const texts = known.map((values) => filled(reference.text, values));
  const [text, old] = [required(texts[0]), texts.find((one) => listsIn(referenced.data, one, patches))];
  // A person may have changed the list before running the command. A part of the old list is no sign of that.
  const entries = next.map(({ entry }) => entry);
  const mayBeDone = old === undefined || entries.length > patches.length;
  if (mayBeDone && holdsExactly(referenced.data, text, entries, patches)) return referenced.data;
  if (old === undefined) throw lacking(referenced, required(texts.at(-1)));
  refuseQuoting(reference.file, next);

  const lists = required(listsIn(referenced.data, old, patches));
  // The run of one variant's patches may stand under that variant's condition, even where the queue has no others.
  const isWhole = lists[0]?.length === patches.length && new Set(patches.map(conditionOf)).size > 1;
  const unplaced = new Set(next.filter(({ was }) => was === undefined));
  let { data } = referenced;
  for (const list of lists) {
    const members = next.filter(({ entry }) => isWhole || conditionOf(entry) === conditionOf(required(list[0])));
    const runs = runsOf({ ...referenced, data }, old, list);
    const beside = new Set(runs.flatMap((run) => neighboursOf(data, old, run)));
    const twice = members.find(({ entry }) => beside.has(entry.file));
    if (twice)
      throw new Mismatch(referenced, `this file would list ${twice.entry.file} twice`, {
        way: "remove that line, or correct the reference",
      });
    for (const run of runs.reverse()) data = withRun(data, text, run, rowsOf(list, members));
    for (const member of members) unplaced.delete(member);
  }
  for (const { entry } of unplaced)
    session.warnOnce({
      code: "reference-unplaced",
      message: `this file has no list yet to which ${entry.file} could be added`,
      file: reference.file,
      hint: `add this line where the patches are listed: ${toText(lineFor(text, entry.file)).trim()}`,
    });
  return data;
}

/** Patches with the same condition are listed together. */
export function conditionOf({ when = [] }: PatchEntry): string {
  return when.toSorted().join();
}

function runsOf(referenced: Referenced, text: string, list: readonly PatchEntry[]): PatchRun[] {
  const runs = findRuns(referenced.data, text, list);
  requireCount(referenced, runs);
  return runs;
}

/** The lists that a file holds: the whole queue, or else the patches of each `when` apart. Nothing, if it lacks one that it must have. */
function listsIn(data: Bytes, text: string, patches: readonly PatchEntry[]): PatchEntry[][] | undefined {
  const isThere = (list: readonly PatchEntry[]): boolean => findRuns(data, text, list).length > 0;
  if (patches.length === 0) return [];
  if (isThere(patches)) return [[...patches]];
  const groups = [...groupBy(patches, conditionOf).values()];
  // A build file for one system need not name another system's patches.
  const isMissing = (group: PatchEntry[]): boolean =>
    !isThere(group) && (!group[0]?.when || group.some((entry) => isThere([entry])));
  return groups.some(isMissing) || !groups.some(isThere) ? undefined : groups.filter(isThere);
}

/** The file lists each of `next`, and none of the patches that leave the queue. */
function holdsExactly(data: Bytes, text: string, next: readonly PatchEntry[], now: readonly PatchEntry[]): boolean {
  const listed = new Set(listsIn(data, text, next)?.flat());
  return (
    listed.size > 0 &&
    next.every((entry) => listed.has(entry) || has(now, entry.file)) &&
    now.every((entry) => has(next, entry.file) || findRuns(data, text, [entry]).length === 0)
  );
}

function refuseQuoting(file: string, next: readonly NextEntry[]): void {
  const unfit = next.find(({ entry, was }) => entry.file !== was && NEEDS_QUOTING.test(entry.file));
  if (!unfit) return;
  throw new PatchqError("usage", `nothing was written: this file cannot list the name ${unfit.entry.file}`, {
    file,
    hint: "choose a name without spaces, quotes, brackets and the signs # $ ; & | * ? \\",
  });
}

function lacking(referenced: Referenced, text: string): PatchqError {
  return new Mismatch(referenced, `this file lacks a line \`${text.trimEnd()}\` for each patch, in the queue's order`);
}

function has(entries: readonly PatchEntry[], file: string): boolean {
  return entries.some((entry) => entry.file === file);
}
