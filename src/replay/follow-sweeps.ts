// A `Sweep:` header speaks of the base. Where upstream has changed what it would mean, a bump rewrites it.
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { globBase } from "../base/globs.js";
import { isWithin } from "../base/paths.js";
import { isRegular, isText, linesOf } from "../base/version.js";
import { majorityOf } from "../merge/code-names.js";
import type { DeclaredSweep } from "../merge/model.js";
import { declaredSweeps, includedBy, replaceSweepHeaders, scopeOf, writeSweep } from "../merge/sweep-header.js";
import { occurrences } from "../merge/sweeps.js";
import { mergeLines } from "../merge/three-way.js";
import type { Description } from "../patch/model.js";
import type { Bump, Moves } from "./bump.js";
import { addedLines, lineEdits } from "./changes.js";
import type { AppliedPatch } from "./model.js";

/** A patch's message for the target, if its sweeps need other headers there. */
export async function followSweeps(applied: AppliedPatch, bump: Bump, moves: Moves): Promise<Description | undefined> {
  const headers = new Map<string, string>();
  const keyOf = (sweep: DeclaredSweep): string => JSON.stringify(sweep);
  for (const sweep of bump.base.id === bump.target.id ? [] : declaredSweeps(applied.description)) {
    const globs = (await isOwnLineTaken(sweep, applied, bump, moves)) ? undefined : await globsAtTarget(sweep, bump);
    if (globs?.join("\n") !== sweep.globs.join("\n"))
      headers.set(keyOf(sweep), (globs && writeSweep({ ...sweep, globs })) ?? "");
  }
  return headers.size > 0 ? replaceSweepHeaders(applied.description, (sweep) => headers.get(keyOf(sweep))) : undefined;
}

/**
 * Whether upstream now has a line in which the patch writes the old text on purpose, as a wrapper does. Nothing tells
 * that line from a site any more, so the sweep ends.
 */
async function isOwnLineTaken(
  sweep: DeclaredSweep,
  { changes }: AppliedPatch,
  { target }: Bump,
  moves: Moves,
): Promise<boolean> {
  const hasOld = (text: Bytes): boolean => occurrences(sweep, text).length > 0;
  const writing = changes.filter((change) => {
    const edits = scopeOf(sweep)(change.path) && lineEdits(change);
    return edits && addedLines(edits).some(hasOld);
  });
  const versions = await target.versions(writing.map(({ path }) => moves.files.get(path) ?? path));
  return writing.some(({ before, after }, n) => {
    const regions = isText(versions[n]) ? mergeLines(linesOf(before), linesOf(versions[n]), linesOf(after)) : [];
    return regions.some(({ kind, base, upstream, patch }) => {
      const own = kind === "both" || kind === "conflict" ? patch.filter(hasOld) : [];
      return own.some((line) => upstream.includes(line) && !base.includes(line));
    });
  });
}

/** A scope follows the files and folders that upstream moved: what was in it stays in, and what a `!` took out stays out. */
async function globsAtTarget(sweep: DeclaredSweep, bump: Bump): Promise<string[]> {
  if (sweep.globs.length === 0) return [];
  const isNamed = scopeOf({ ...sweep, globs: includedBy(sweep.globs) });
  const gone = (await bump.changes()).filter(({ path, before, after }) => isRegular(before) && !after && isNamed(path));
  const moved = [...(await bump.moves(gone.map(({ path }) => path))).files];
  const globs = await Promise.all(sweep.globs.map((glob) => movedGlob(glob, moved, bump)));
  const [was, is] = [scopeOf(sweep), scopeOf({ ...sweep, globs })];
  const strays = moved.filter(([from, to]) => was(from) !== is(to));
  const versions = await bump.target.versions(strays.map(([, to]) => to));
  const more = strays.flatMap(([from, to], n) => {
    const version = versions[n];
    // A file that was moved to a place that is taken out goes by that place.
    const isExcluded = !scopeOf({ ...sweep, globs: globs.filter((glob) => glob.startsWith("!")) })(to);
    const hasSite = isText(version) && occurrences(sweep, version.data).length > 0;
    return hasSite && !isExcluded ? `${was(from) ? "" : "!"}${toText(to)}` : [];
  });
  return [...globs, ...more];
}

/** A glob whose file or folder is gone takes the new name. A folder that was there before holds other files, too. */
async function movedGlob(glob: string, moved: readonly [Bytes, Bytes][], { base, target }: Bump): Promise<string> {
  const name = fromText(globBase(glob.replace(/^!/, "")));
  const homes = moved.flatMap(([from, to]) => {
    const rest = from.slice(name.length);
    return name !== "" && isWithin(from, name) && to.endsWith(rest) ? [to.slice(0, to.length - rest.length)] : [];
  });
  const [home] = majorityOf(homes) ?? [];
  if (!home) return glob;
  const [left, older] = await Promise.all([target.files(name), base.files(home)]);
  return left.size + older.size > 0 ? glob : glob.replace(toText(name), () => toText(home));
}
