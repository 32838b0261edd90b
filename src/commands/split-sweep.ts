import { fromText, toText, withoutSpace } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { type FileChange, sameVersion } from "../base/version.js";
import type { DeclaredSweep, Sweep } from "../merge/model.js";
import { halfway } from "../merge/sweep-edits.js";
import { declaredSweeps, readSweep, sameSweep, scopeOf, writeSweep } from "../merge/sweep-header.js";
import { occurrences } from "../merge/sweeps.js";
import type { Tree } from "../objects/tree.js";
import { Bump } from "../replay/bump.js";
import { addedLines, lineEdits } from "../replay/changes.js";
import { globsFor, scopeSweeps } from "../replay/sweep-scope.js";
import type { TodoEntry } from "../state/plan.js";

export interface DividedBySweep extends Record<"kept" | "moved", FileChange[]> {
  sweep: Sweep;
  /** The header that declares it in its new patch. */
  header?: string;
}

/** A patch as two: the rest, and then the edits that are nothing but one sweep. `named` is its old text or its header. */
export async function divideBySweep(
  todo: TodoEntry[],
  entry: TodoEntry,
  named: string,
  base: Tree,
): Promise<DividedBySweep> {
  const sweep = await sweepNamed(todo, entry, named, base);
  requireMovable(sweep, entry);
  const isInScope = "globs" in sweep ? scopeOf(sweep) : () => true;
  const [kept, moved]: [FileChange[], FileChange[]] = [[], []];
  for (const change of entry.changes) {
    const middle = halfway(change, isInScope(change.path) ? [sweep] : [], "others");
    if (change.oldPath !== undefined || !sameVersion(change.before, middle)) kept.push({ ...change, after: middle });
    if (!sameVersion(middle, change.after)) moved.push({ path: change.path, before: middle, after: change.after });
  }
  if (!("globs" in sweep)) return { sweep, kept, moved };
  // The patch's own uses of the old text would lie under the new patch, which would sweep them at the next rebase.
  const spared = entry.changes.filter((change) => isInScope(change.path) && writesOldText(change, sweep));
  const globs = [...sweep.globs, ...spared.map(({ path }) => `!${toText(path)}`)];
  return { sweep, kept, moved, header: writeSweep({ ...sweep, globs }) };
}

/** The new patch comes after the rest, so the sweep must pass those that are declared after it. */
function requireMovable(sweep: Sweep, { file, description }: TodoEntry): void {
  const declared = declaredSweeps(description);
  const feeds = (a: Sweep, b: Sweep): boolean => occurrences(b, a.to).length > 0;
  const later = declared.slice(declared.findIndex((other) => sameSweep(other, sweep)) + 1);
  const other = later.find((one) => !sameSweep(one, sweep) && (feeds(one, sweep) || feeds(sweep, one)));
  if (!other) return;
  const [own, its] = [toText(sweep.from), toText(other.from)];
  const message = `in ${file}, the sweep of ${own} must stay before that of ${its}, since one replaces what the other writes`;
  throw new PatchqError("usage", message, { hint: `take the later one out first, with: --sweep ${shellWord(its)}` });
}

/** An inferred sweep has no scope if the patch left an occurrence in each of its files. */
async function sweepNamed(
  todo: TodoEntry[],
  entry: TodoEntry,
  named: string,
  base: Tree,
): Promise<Sweep | DeclaredSweep> {
  const inferred = await scopeSweeps(todo, todo.indexOf(entry), new Bump(base, base));
  const declared = declaredSweeps(entry.description);
  const given = readSweep(named);
  if (given?.globs.length) return given;
  const isNamed = (sweep: Sweep): boolean =>
    given ? sameSweep(sweep, given) : withoutSpace(sweep.from) === withoutSpace(fromText(named));
  const own = declared.find(isNamed);
  if (own) return own;
  const [found, other] = inferred.filter(isNamed);
  if (found && !other) {
    const globs = globsFor(await found.extent());
    return globs ? { from: found.from, to: found.to, globs } : found;
  }
  const known = [...declared, ...inferred].flatMap(({ from, to }) => writeSweep({ from, to, globs: [] }) ?? []);
  const ways = [...new Set(known)].map((header) => `--sweep ${shellWord(header.slice("Sweep: ".length))}`);
  throw new PatchqError("usage", `${entry.file} has ${found ? "more than one" : "no"} sweep of ${named}`, {
    hint: [...ways.map((way) => `it has: ${way}`), "or give one in full: --sweep 'OLD -> NEW in GLOB'"].join("\n"),
  });
}

function writesOldText(change: FileChange, sweep: Sweep): boolean {
  const edits = lineEdits(change);
  return edits !== undefined && occurrences(sweep, addedLines(edits).join("")).length > 0;
}
