import { isDeepStrictEqual } from "node:util";
import { toText } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { count, shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { credited, splitMessage, subjectFromName } from "../manifest/names/naming.js";
import type { Sweep } from "../merge/model.js";
import { declaredSweeps, withoutSweepHeaders, withSweepHeaders } from "../merge/sweep-header.js";
import { applyPatch } from "../patch/apply.js";
import { divideChange } from "../patch/divide.js";
import { writeHeader } from "../patch/header.js";
import type { Description, Patch, Placement } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { writeDiff } from "../patch/write.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import type { TodoEntry } from "../state/plan.js";
import { pathInTree } from "../tree/edits.js";
import { divideBySweep } from "./split-sweep.js";

export interface SplitOptions extends ChangeOptions {
  patch: string;
  paths?: string[];
  /** Hunks by their place in the patch file, from 1, or as text such as "2,4-6". They move in addition to `paths`. */
  hunks?: (number | string)[];
  /** A sweep to move instead, by its old text or as "OLD -> NEW in GLOB". The new patch declares it. */
  sweep?: string;
  as?: string;
  message?: string;
}

/** Moves some of a patch's files or hunks, or one of its sweeps, into a new patch just after it. */
export function split(options: SplitOptions): Promise<Report> {
  const { paths = [], hunks = [] } = options;
  if (options.sweep !== undefined && paths.length + hunks.length > 0)
    return Promise.reject(new PatchqError("usage", "--sweep takes no paths and no --hunk"));
  return reshape("split", options, async ({ todo, find, namer, session, base }) => {
    const entry = find(options.patch);
    const { patch } = required((await session.queue()).find(({ file }) => file === entry.file));
    const show = `patchq show ${session.word} ${shellWord(entry.file)}`;
    const matches = pathMatcher(paths.map((path) => toText(pathInTree(session, path))));
    const named = entry.changes.filter(({ path, oldPath = path }) => matches(path) || matches(oldPath));
    if (paths.length > 0 && named.length === 0) {
      const hint = `see its files with: ${show} --stat`;
      throw new PatchqError("usage", `those paths match none of the files of ${entry.file}`, { hint });
    }
    const chosen = chosenHunks(entry, hunks, show);
    const swept = options.sweep === undefined ? undefined : await divideBySweep(todo, entry, options.sweep, base.tree);
    const { kept, moved } = swept ?? divide(entry, patch, new Set(named), chosen, session.word);
    if (moved.length === 0 || kept.length === 0) {
      const message = `that would move ${moved.length === 0 ? "none" : "all"} of the changes of ${entry.file}`;
      throw new PatchqError("usage", message, { hint: `see its hunks with: ${show} --hunks` });
    }
    const file = options.as === undefined ? namer.like(entry.file) : namer.exactly(options.as);
    const parts = new Set([...paths, ...[...chosen].map(({ path }) => toText(path))]);
    const subject = `${entry.description.subject || subjectFromName(entry.file)} (${[...parts].join(", ")})`;
    const usual = swept ? { subject: subjectOf(swept.sweep), body: "" } : { subject };
    const message = options.message === undefined ? usual : splitMessage(options.message);
    // Each sweep stays declared by one patch.
    const plain = { ...withoutSweepHeaders(entry.description, () => true), ...message };
    const declaring = swept?.header ? withSweepHeaders(plain, [swept.header]) : plain;
    const description = required((await credited(session.project, [declaring]))[0]);
    const part: TodoEntry = {
      action: "add",
      file,
      description,
      changes: moved,
      hunks: hunksAsWritten(file, description, moved),
    };
    const keptPaths = new Set(kept.map(({ path }) => path));
    const rest = {
      ...entry,
      changes: kept,
      was: entry.changes,
      hunks: entry.hunks.filter((hunk) => keptPaths.has(hunk.path) && !chosen.has(hunk)),
    };
    if (swept) {
      rest.hunks = hunksAsWritten(entry.file, entry.description, kept);
      const isMoved = (sweep: Sweep): boolean => isDeepStrictEqual(sweep, swept.sweep);
      rest.isReworded = declaredSweeps(entry.description).some(isMoved);
      if (rest.isReworded) rest.description = withoutSweepHeaders(entry.description, isMoved);
    }
    return {
      todo: todo.flatMap((other) => (other === entry ? [rest, part] : [other])),
      subject: entry.file,
      when: entry.listed?.when,
    };
  });
}

function subjectOf({ from, to }: Sweep): string {
  return to === "" ? `Remove ${toText(from)}` : `Replace ${toText(from)} with ${toText(to)}`;
}

function chosenHunks({ file, hunks }: TodoEntry, given: (number | string)[], show: string): Set<Placement> {
  const ranges = given.flatMap((list) => String(list).split(","));
  return new Set(
    ranges.flatMap((range) => {
      const [, first = "0", last = first] = /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? [];
      const [start, end] = [Number(first), Number(last)];
      if (start >= 1 && start <= end && end <= hunks.length) return hunks.slice(start - 1, end);
      const message = `"${range}" names no hunks of ${file}, which has ${count(hunks.length, "hunk")}`;
      throw new PatchqError("usage", message, { hint: `see their numbers with: ${show} --hunks` });
    }),
  );
}

/** A file's new name and mode stay with the hunks that are kept, if any are. */
function divide(
  entry: TodoEntry,
  patch: Patch,
  named: ReadonlySet<FileChange>,
  chosen: ReadonlySet<Placement>,
  tree: string,
): Record<"kept" | "moved", FileChange[]> {
  const hunkAt = new Map(patch.sections.flatMap(({ hunks }) => hunks.map((hunk) => [hunk.line, hunk])));
  const byPath = groupBy(entry.hunks, ({ path }) => path);
  const parts = entry.changes.map((change): (FileChange | undefined)[] => {
    const own = byPath.get(change.path) ?? [];
    const moving = own.filter((placement) => chosen.has(placement));
    if (moving.length === 0 && !named.has(change)) return [change, undefined];
    if (moving.length === own.length || named.has(change)) return [undefined, change];
    const placed = own.flatMap((placement) => {
      const [hunk, core] = [hunkAt.get(placement.patchLine), placement.core];
      return hunk && core ? [{ hunk, core, isChosen: chosen.has(placement) }] : [];
    });
    const divided = placed.length === own.length ? divideChange(change, placed) : undefined;
    if (divided) return divided;
    const message = `the hunks of ${toText(change.path)} in ${entry.file} build on one another, so they cannot be parted`;
    const hint = `move the whole file, or first write the hunks afresh with: patchq export ${tree} --in-place`;
    throw new PatchqError("usage", message, { file: patch.file, line: moving[0]?.patchLine, hint });
  });
  return { kept: parts.flatMap(([kept]) => kept ?? []), moved: parts.flatMap(([, moved]) => moved ?? []) };
}

/** The hunks that the new patch file will have. Edits that lie close together share one. */
function hunksAsWritten(file: string, description: Description, changes: FileChange[]): Placement[] {
  const before = new Map(changes.map((change) => [change.oldPath ?? change.path, change.before]));
  const patch = parsePatch(writeHeader(description) + writeDiff(changes), { file });
  return applyPatch(patch, (path) => before.get(path)).hunks.map(({ rejection: _, ...hunk }) => hunk);
}
