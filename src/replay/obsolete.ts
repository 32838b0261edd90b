// Is a patch that conflicts still needed? Only what upstream has is evidence. That it changed the patch's lines is none:
// it does so as often for reasons of its own.
import { type Bytes, toText, withoutSpace } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { baseName } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import { holdsChange } from "../merge/holds.js";
import { livesOn } from "../merge/places.js";
import { sameLines } from "../merge/three-way.js";
import { hasWord, substance, wordsAmong } from "../merge/tokens.js";
import { isName } from "../merge/values.js";
import { newWords } from "../merge/windows.js";
import type { Bump } from "./bump.js";
import { lineEdits } from "./changes.js";
import type { FileMerge } from "./merge-file.js";
import type { Advice, HunkResult, LineConflict, UpstreamMatch } from "./model.js";
import type { Names } from "./names.js";

export interface Evidence extends Required<Omit<Advice, "action">> {
  /** Every hunk is accounted for, so dropping the patch can be proposed. */
  isComplete: boolean;
}

/**
 * What upstream has made of one hunk. It has the very hunk (`upstreamed`), or all that it says in other lines (`held`).
 * The hunk's proposals change nothing (`emptied`). Its file is `gone`. Or the hunk still `applies`, or only `conflicts`.
 */
type Standing = "upstreamed" | "held" | "emptied" | "gone" | "applies" | "conflicts";

const NAMED = 3;
const LONGEST_QUOTE = 80;
/** A line with fewer letters, such as `endif()`, is found anywhere. */
const DISTINCTIVE = 16;

/** The case for and against dropping a patch with open hunks, if there is any for it. No proposal may have been accepted. */
export async function weighObsolete(
  hunks: readonly HunkResult[],
  merges: readonly FileMerge[],
  { names, bump }: { names: Names; bump: Bump },
): Promise<Evidence | undefined> {
  if (!hunks.some(({ status }) => needsPerson(status))) return undefined;
  const overFiles = merges.filter(({ conflict }) => conflict && !conflict.proposal);
  // Any other conflict over a whole file, such as two renames, has no lines to tell what upstream meant.
  if (!overFiles.every(({ path }) => names.isDeleted(path))) return undefined;
  if ((await Promise.all(overFiles.map((merge) => mayLiveOn(merge, bump)))).includes(true)) return undefined;

  const groups = groupBy(hunks, standingOf);
  const having = (...standings: Standing[]): HunkResult[] => standings.flatMap((one) => groups.get(one) ?? []);
  const left = having("applies", "conflicts");
  const isConflicting = hunks.some(({ status }) => status === "conflict");
  if (left.length > 0 && !isConflicting) return undefined;
  const { telling, lacking } = namesBroughtIn(merges);
  // Upstream seldom takes a part of a fix and leaves the rest of the problem.
  const hasMost = having("upstreamed", "held").length > 0 && 2 * left.length <= hunks.length;
  const hasNames = telling.length > 0 && lacking.length === 0;
  if (left.length > 0 && !hasMost && !hasNames) return undefined;

  const about = (standing: Standing, words: (some: string) => string): string[] =>
    groups.has(standing) ? [`${words(count(having(standing).length, "hunk"))} (${placesOf(having(standing))})`] : [];
  return {
    reasons: [
      ...about("upstreamed", (some) => `upstream already has ${some}`),
      ...about("held", (some) => `upstream's own lines have all that the patch adds in ${some}`),
      ...about("emptied", (some) => `once merged, ${some} would change nothing`),
      ...about("gone", (some) => `upstream deleted the file of ${some}, and has those lines nowhere else`),
      ...(hasNames && left.length > 0
        ? [`upstream brought in every name that the patch does (${listed(telling)})`]
        : []),
    ],
    against: [
      ...about("applies", (some) => `upstream lacks ${some} that would still apply`),
      ...new Set(having("conflicts").slice(0, NAMED).map(shortfallOf)),
      ...(left.length > 0 && lacking.length > 0 ? [`upstream did not bring in ${listed(lacking)}`] : []),
    ],
    isComplete: isConflicting && left.length === 0,
  };
}

export function obsoleteMatch(evidence: Evidence | undefined): UpstreamMatch | undefined {
  return evidence?.isComplete
    ? { status: "proposed", method: "obsolete", note: evidence.reasons.join("; ") }
    : undefined;
}

export function adviceFrom(match: UpstreamMatch | undefined, evidence: Evidence | undefined): Advice | undefined {
  if (!match && !evidence) return undefined;
  const { reasons = [], against = [] } = evidence ?? {};
  return {
    action: "drop",
    reasons: match ? [match.note, ...reasons] : reasons,
    against: against.length > 0 ? against : undefined,
  };
}

function standingOf({ status, conflicts }: HunkResult): Standing {
  if (status === "upstreamed") return status;
  if (conflicts.length === 0) return status === "conflict" ? "gone" : "applies";
  if (conflicts.every(keepsUpstream)) return "emptied";
  if (conflicts.every((conflict) => keepsUpstream(conflict) || (!conflict.proposal && holdsChange(conflict))))
    return "held";
  return status === "conflict" ? "conflicts" : "applies";
}

function keepsUpstream({ proposal, upstream }: LineConflict): boolean {
  return proposal !== undefined && !proposal.relocations && sameLines(proposal.lines, upstream);
}

/** Whether a deleted file may have a successor: a new file of its name, or one with a new line like one that the patch touches. */
async function mayLiveOn({ change, source }: FileMerge, bump: Bump): Promise<boolean> {
  const lines = lineEdits(change);
  const patched = lines?.edits.flatMap(({ a }) =>
    a.start < a.end ? lines.a.slice(a.start, a.end) : lines.a.slice(Math.max(a.start - 1, 0), a.end + 1),
  );
  const distinctive = patched?.filter((line) => substance(line, DISTINCTIVE) >= DISTINCTIVE) ?? [];
  const others = await bump.neighbours(source, true);
  const hasNamesake = others.some(({ path, base }) => base === "" && baseName(path) === baseName(source));
  return hasNamesake || livesOn(distinctive, { regions: [], others });
}

/**
 * The names that the patch brings in, by whether upstream's changes to the same file have them. Two fixes of one problem
 * differ in layout, and agree in their names. One is `telling` if it is in the same conflict, or new to the file.
 */
function namesBroughtIn(merges: readonly FileMerge[]): Record<"telling" | "lacking", Bytes[]> {
  const [telling, lacking] = [new Set<Bytes>(), new Set<Bytes>()];
  for (const { change, upstream, regions } of merges) {
    const [before = "", after = "", found = ""] = [change.before?.data, change.after?.data, upstream?.data];
    if (after === found) continue;
    const changed = regions?.flatMap(({ kind, upstream }) => (kind === "same" || kind === "patch" ? [] : upstream));
    const edits = regions?.filter(({ kind }) => kind === "patch" || kind === "conflict");
    const each = (edits ?? [{ base: [before], patch: [after], upstream: [] }]).map((edit) => ({
      names: newWords(edit.base, edit.patch).filter(isName),
      beside: edit.upstream.join(""),
    }));
    const all = [...new Set(each.flatMap(({ names }) => names))];
    const [shared, old] = [wordsAmong(all, changed?.join("") ?? ""), wordsAmong(all, before)];
    for (const name of all) if (!shared.has(name)) lacking.add(name);
    for (const name of shared) if (!old.has(name)) telling.add(name);
    for (const { names, beside } of each) for (const name of wordsAmong(names, beside)) telling.add(name);
  }
  return { telling: [...telling], lacking: [...lacking] };
}

/** A line in which upstream differs from a hunk that conflicts. */
function shortfallOf(hunk: HunkResult): string {
  const open = hunk.conflicts.filter((conflict) => !keepsUpstream(conflict));
  const only = (lines: Bytes[], others: Bytes[]): Bytes[] => {
    const keys = new Set(others.map(withoutSpace));
    return lines.filter((line) => hasWord(line) && !keys.has(withoutSpace(line)));
  };
  const lacking = open.flatMap(({ base, upstream, patch }) => only(patch, [...base, ...upstream]));
  const line = lacking.find((one) => substance(one, DISTINCTIVE) >= DISTINCTIVE) ?? lacking[0];
  if (line === undefined) return `upstream changed the lines in another way (${placesOf([hunk])})`;
  const text = toText(line.slice(0, 4 * LONGEST_QUOTE)).trim();
  const quote = text.length > LONGEST_QUOTE ? `${[...text].slice(0, LONGEST_QUOTE).join("")}…` : text;
  return `upstream lacks the line \`${quote}\` (${placesOf([hunk])})`;
}

function placesOf(hunks: readonly HunkResult[]): string {
  return abridged([...new Set(hunks.map(({ path, line, conflicts }) => `${path}:${conflicts[0]?.line ?? line}`))]);
}

function listed(names: readonly Bytes[]): string {
  return abridged(names.toSorted((a, b) => b.length - a.length).map((name) => name.slice(0, LONGEST_QUOTE)));
}

function abridged(items: readonly Bytes[]): string {
  return [...items.slice(0, NAMED).map(toText), ...(items.length > NAMED ? ["…"] : [])].join(", ");
}
