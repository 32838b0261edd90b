import { type Bytes, toText } from "../base/bytes.js";
import { needsPerson } from "../base/status.js";
import { count } from "../base/text.js";
import { sameLines } from "../merge/three-way.js";
import { wordsAmong } from "../merge/tokens.js";
import { isName } from "../merge/values.js";
import { newWords } from "../merge/windows.js";
import type { Advice, HunkResult, LineConflict, UpstreamMatch } from "./model.js";

/** One reason to think that a patch is no longer needed. A strong one makes a proposal, and any other only advice. */
interface Evidence {
  reason: string;
  isStrong: boolean;
}

/** A patch's hunks, by what the merge made of them. */
interface Tally {
  upstreamed: HunkResult[];
  /** Those that still change something, cleanly or by a proposal. */
  applying: HunkResult[];
  conflicting: HunkResult[];
  /** Those in files that upstream deleted. */
  orphaned: HunkResult[];
  /** The line conflicts that have no proposal. */
  conflicts: LineConflict[];
}

/** A patch with this many words that upstream lacks adds something of its own, and upstream did not replace that. */
const MANY_WORDS = 10;
/** A conflict this long comes from upstream's restructuring, which says nothing about the patch. */
const LONG_CONFLICT = 30;
const MOST_WORDS = 2 / 3;
const NAMED_WORDS = 4;

/** Why a patch with open hunks is probably obsolete, strongest first. `isDeleted` tells the files that upstream deleted. */
export function evidenceOfObsolete(hunks: readonly HunkResult[], isDeleted: (path: Bytes) => boolean): Evidence[] {
  if (!hunks.some(({ status }) => needsPerson(status))) return [];
  const conflicting = hunks.filter(({ status }) => status === "conflict");
  // Any other conflict over a whole file, such as two renames, has no lines to tell what upstream meant.
  if (conflicting.some(({ conflicts, path }) => conflicts.length === 0 && !isDeleted(path))) return [];
  const tally: Tally = {
    upstreamed: hunks.filter(({ status }) => status === "upstreamed"),
    applying: hunks.filter((hunk) => hunk.status !== "upstreamed" && hunk.status !== "conflict" && !isEmptied(hunk)),
    conflicting,
    orphaned: conflicting.filter(({ path }) => isDeleted(path)),
    conflicts: [...new Set(conflicting.flatMap((hunk) => hunk.conflicts))].filter(({ proposal }) => !proposal),
  };
  return [filesAreGone, upstreamHasItsWords, partIsUpstream, nothingApplies]
    .flatMap((rule) => rule(tally) ?? [])
    .sort((a, b) => Number(b.isStrong) - Number(a.isStrong));
}

/** The proposal to drop a patch, if some evidence is strong. */
export function obsoleteMatch([first]: readonly Evidence[]): UpstreamMatch | undefined {
  return first?.isStrong ? { status: "proposed", method: "obsolete", note: first.reason } : undefined;
}

/** All the reasons to drop a patch. There are none if upstream reverted it, since that is a reason to look closely. */
export function adviceFrom(match: UpstreamMatch | undefined, evidence: readonly Evidence[]): Advice | undefined {
  if (match?.status === "conflict") return undefined;
  const reasons = [...(match ? [match.note] : []), ...evidence.map(({ reason }) => reason)];
  return reasons.length > 0 ? { action: "drop", reasons } : undefined;
}

function filesAreGone({ applying, conflicting, orphaned }: Tally): Evidence | undefined {
  if (applying.length > 0 || orphaned.length === 0 || orphaned.length < conflicting.length) return undefined;
  const files = count(new Set(orphaned.map(({ path }) => path)).size, "file");
  return { reason: `upstream deleted ${files} that the patch changes, and nothing else applies`, isStrong: true };
}

/** Two fixes of one problem differ in layout, and agree in the names that they bring in. */
function upstreamHasItsWords({ upstreamed, applying, conflicting, conflicts }: Tally): Evidence | undefined {
  if (applying.length > upstreamed.length + conflicting.length) return undefined;
  const each = conflicts.map(wordsAdded);
  const [shared, lacking] = [each.flatMap((words) => words.shared), each.flatMap((words) => words.lacking)];
  const names = [...new Set(shared.filter(isName))];
  if (names.length === 0 || shared.length < MOST_WORDS * (shared.length + lacking.length)) return undefined;
  const examples = names.sort((a, b) => b.length - a.length).slice(0, NAMED_WORDS);
  const howMany = lacking.length === 0 ? "every new word" : "most of the new words";
  // A conflict in which the patch only deletes has no words to show that upstream did the same.
  const isAllShown = each.every((words) => words.shared.length > 0);
  return {
    reason: `where they conflict, upstream's lines have ${howMany} that the patch adds (${toText(examples.join(", "))})`,
    isStrong: lacking.length === 0 && isAllShown,
  };
}

/** Upstream seldom takes a part of a fix and leaves the rest of the problem. */
function partIsUpstream({ upstreamed, applying, conflicting }: Tally): Evidence | undefined {
  if (upstreamed.length === 0 || conflicting.length === 0) return undefined;
  return {
    reason: `upstream already has ${count(upstreamed.length, "hunk")} of the patch, and changed the lines of ${conflicting.length} more`,
    isStrong: upstreamed.length >= applying.length + (applying.length > 0 ? conflicting.length : 0),
  };
}

function nothingApplies({ applying, conflicting, orphaned, conflicts }: Tally): Evidence | undefined {
  if (applying.length > 0) return undefined;
  if (conflicting.length === 0)
    return { reason: "with its proposals, the patch would change nothing", isStrong: false };
  const lacking = new Set(conflicts.flatMap((conflict) => wordsAdded(conflict).lacking));
  const isRestructured = conflicts.some(({ base }) => base.length >= LONG_CONFLICT);
  if (orphaned.length === conflicting.length || lacking.size >= MANY_WORDS || isRestructured) return undefined;
  return { reason: "no hunk applies: upstream changed every place that the patch changes", isStrong: false };
}

/** Whether a hunk's proposals leave upstream's lines as they are. */
function isEmptied({ status, conflicts }: HunkResult): boolean {
  const keepsUpstream = ({ proposal, upstream }: LineConflict): boolean =>
    proposal !== undefined && !proposal.relocations && sameLines(proposal.lines, upstream);
  return status === "proposed" && conflicts.length > 0 && conflicts.every(keepsUpstream);
}

/** The words that the patch brings into a conflict, by whether upstream's side has them too. */
function wordsAdded({ base, upstream, patch }: LineConflict): { shared: Bytes[]; lacking: Bytes[] } {
  const added = newWords(base, patch);
  const found = wordsAmong(added, upstream.join(""));
  return { shared: added.filter((word) => found.has(word)), lacking: added.filter((word) => !found.has(word)) };
}
