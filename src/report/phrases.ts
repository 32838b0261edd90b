import { groupBy } from "../base/collections.js";
import { STATUSES } from "../base/status.js";
import { count, redact, shortId } from "../base/text.js";
import { joined, type Line, plain } from "./document.js";
import { type Finding, type FindingOf, questionsIn, type Unresolved } from "./findings.js";
import type {
  CommitReport,
  GoneNameReport,
  HunkReport,
  PatchReport,
  Problem,
  SweepReport,
  TreeReport,
} from "./schema.js";

const METHODS = new Map([
  ["three-way", "merged from the base"],
  ["rename", "followed a file that upstream renamed"],
  ["fuzz", "placed although some context differs"],
  ["remembered", "resolved by an answer given before"],
  ["resolved", "answered during a pause"],
  ["adjacent", "upstream and the patch changed neighbouring lines"],
  ["words", "upstream and the patch changed different words of a line"],
  ["whitespace", "upstream changed only white space"],
  ["moved", "upstream moved the code"],
  ["deleted", "upstream deleted the patched lines"],
  ["sweep", "the patch's repeated edit, made on upstream's new lines"],
  ["contained", "one change contains the other"],
  ["block", "the patch deletes a whole block, in which upstream made an edit"],
  ["expression", "the patch's small edit, made where the same expression is in upstream's new lines"],
  ["resolver", "the answer of the program given with --resolver"],
  ["patch-id", "an upstream commit makes the same change"],
  ["content", "upstream contains the result of every hunk"],
  ["subject", "an upstream commit has the patch's subject"],
  ["cited", "the patch cites a commit or a pull request that upstream has"],
  ["nearby", "upstream has all the added lines nearby"],
  ["reworked", "upstream took the patch, and changed those lines again later"],
  ["obsolete", "upstream's files show that the patch is no longer needed"],
  ["reverted", "upstream took the patch, then reverted it"],
  ["redundant", "the tree already has this change"],
  ["skipped", "left out on request"],
]);

/** The method's name, then what it means in general or in the case at hand. */
export function explained(method: string, meaning = METHODS.get(method)): string {
  return meaning ? `${method}: ${meaning}` : method;
}

/** What a proposal's method does, also for one that a newer release stored. */
export function meaningOf(method: string): string {
  return METHODS.get(method) ?? "a rule found a likely answer";
}

/** The advice to drop a patch, unless the patch is leaving the queue anyway. */
export function adviceOf({ advice, action, status, method }: PatchReport): PatchReport["advice"] {
  return action === "dropped" || status === "upstreamed" || method === "skipped" ? undefined : advice;
}

export function adviceLines(patch: PatchReport): Line[] {
  const advice = adviceOf(patch);
  const lead: Line = [{ text: "advice to drop: ", tone: "proposed" }];
  return advice
    ? [...advice.reasons.map((reason) => [...lead, reason]), ...againstLines(advice).map((line) => [line])]
    : [];
}

/** The evidence against dropping a patch. It goes wherever the reasons go. */
export function againstLines({ against = [] }: NonNullable<PatchReport["advice"]>): string[] {
  return against.map((fact) => `but ${fact}`);
}

const NAMED_COMMITS = 5;

/** The upstream commits that changed a patch's lines: all, or the newest few. */
export function touchedByLines({ touchedBy = [] }: Pick<PatchReport, "touchedBy">, isAll = false, also = ""): Line[] {
  const named = isAll || touchedBy.length <= NAMED_COMMITS + 1 ? touchedBy : touchedBy.slice(-NAMED_COMMITS);
  const older = touchedBy.length - named.length;
  if (named.length === 0) return [];
  const heading = `upstream ${also}changed its lines in${older > 0 ? ` ${count(older, "older commit")}, and in` : ""}:`;
  return [[heading], ...named.map((commit) => ["  ", ...commitName(commit)])];
}

export function pinLabel(pin: TreeReport["to"]): Line {
  if (!pin) return ["the pin"];
  const id = shortId(pin.commit);
  return pin.ref && !pin.commit.startsWith(pin.ref) ? [{ code: pin.ref }, ` (${id})`] : [id];
}

export function commitName(commit: CommitReport): Line {
  const credit = [commit.author, commit.date.slice(0, 10)].filter(Boolean).join(", ");
  return [`${shortId(commit.id)} `, { code: commit.subject }, { text: credit && ` (${credit})`, tone: "faint" }];
}

/** A hunk with conflicts goes by the line of the first, as on the screen and in the list. */
export function targetOf(hunk: HunkReport): string {
  return `${hunk.newPath ?? hunk.path}:${firstConflictLine(hunk) ?? hunk.line}`;
}

export function firstConflictLine({ conflicts, answeredLine }: HunkReport): number | undefined {
  return conflicts?.[0]?.line ?? answeredLine;
}

/** A borrowed patch is no file of the project, so it goes by its name. */
export function sourceOf(patch: PatchReport, hunk?: HunkReport): string {
  if (patch.inTree) return patch.location;
  return `${patch.borrowed ? patch.file : patch.location}${hunk ? `:${hunk.patchLine}` : ""}`;
}

export function sweepName(sweep: SweepReport): Line {
  return [{ code: sweep.from }, " → ", { code: sweep.to }];
}

/** What became of a name that is gone. */
export function goneWords({ name, renamedTo }: GoneNameReport): Line {
  return [
    { code: name },
    ...(renamedTo ? [", which upstream renamed to ", { code: renamedTo }] : [", which upstream no longer has"]),
  ];
}

/** How to declare an inferred sweep, if it raises a question. */
export function declareLines({ header }: SweepReport): Line[] {
  return header
    ? [["to have every rebase make it unasked, add this line to the patch's message:"], [{ code: header }]]
    : [];
}

type Result = Pick<HunkReport, "status" | "method">;

/** In JSON, what was left out has the status `merged`, as all that needs nobody any more. To a reader it did not merge. */
export function statusWord({ status, method }: Result): string {
  return status !== "merged" ? status : method === "skipped" ? "skipped" : method === "obsolete" ? "dropped" : status;
}

/** "2 conflict, 9 clean", worst first. */
export function statusCounts(results: Result[]): Line {
  const groups = groupBy(results, (result) => result.status);
  const counts = STATUSES.flatMap((tone) =>
    [...groupBy(groups.get(tone) ?? [], statusWord)].map(
      ([word, some]): Line => [{ text: `${some.length} ${word}`, tone }],
    ),
  );
  return joined(counts, ", ");
}

/** "sweep ×12, words ×3", commonest first. */
export function methodCounts(methods: (string | undefined)[]): string {
  return [...groupBy(methods, (method) => method ?? "other")]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([method, uses]) => `${method} ×${uses.length}`)
    .join(", ");
}

const NOUNS: Record<Finding["kind"], string> = {
  error: "error",
  problem: "problem",
  conflict: "conflict",
  blocked: "blocked hunk",
  proposed: "proposal",
  sweep: "new site",
  gone: "gone name",
};

/** "2 conflicts, 1 new site". */
export function findingCounts(all: readonly Finding[]): string {
  return kindCounts(questionsIn(all).map(({ kind }) => kind));
}

export function kindCounts(kinds: readonly Finding["kind"][]): string {
  const groups = groupBy(kinds, (kind): string => kind);
  return Object.entries(NOUNS)
    .flatMap(([kind, noun]) => (groups.has(kind) ? [count(groups.get(kind)?.length ?? 0, noun)] : []))
    .join(", ");
}

/** Why a hunk or a whole patch has its status, and which upstream commits had a part in it. */
export function reasons(patch: PatchReport, hunk?: HunkReport): Line[] {
  const { note, method, status, upstreamCommit } = hunk ?? patch;
  const revert = hunk ? undefined : patch.revertCommit;
  const lines: Line[] =
    (method ? explained(method, note ?? (status === "proposed" ? meaningOf(method) : undefined)) : note)
      ?.split("\n")
      .map((line) => [line]) ?? [];
  if (hunk?.newPath) lines.push(["upstream moved the file from ", { code: hunk.path }]);
  if (hunk?.blockedBy) lines.push(["waits for ", { code: hunk.blockedBy }]);
  if (upstreamCommit) lines.push(["upstream commit ", ...commitName(upstreamCommit)]);
  if (revert) lines.push(["reverted by ", ...commitName(revert)]);
  if (!hunk) for (const line of patch.notUpstream ?? []) lines.push(["not upstream: ", { code: line }]);
  return lines;
}

/** Where a resolved hunk is, and the upstream commit that it met. */
export function resolvedAt(hunk: HunkReport): Line {
  const met = hunk.upstreamCommit ? [", upstream commit ", ...commitName(hunk.upstreamCommit)] : [];
  return [{ code: targetOf(hunk) }, ...met];
}

/** A problem's place, cause and code, then the rest of its message and its hint. */
export function problemLines(problem: Problem): Line[] {
  const [cause = "", ...rest] = redact(problem.message).trimEnd().split(/\r?\n/);
  const place = problem.file && redact(problem.line ? `${problem.file}:${problem.line}` : problem.file);
  const hint = problem.hint ? redact(`hint: ${problem.hint}`).split(/\r?\n/) : [];
  return [
    [...(place ? [{ code: place }, ": "] : []), cause, { text: ` [${problem.code}]`, tone: "faint" }],
    ...[...rest, ...hint].map((line) => [line]),
  ];
}

/** What a tree's report says to do next. */
export function nextLines({ next }: TreeReport): string[] {
  return next ? redact(next).split("\n") : [];
}

/** The advice to drop a patch and its evidence, for a reader that sees nothing around it. Empty without advice. */
export function adviceMessage(patch: PatchReport): string[] {
  const advice = adviceOf(patch);
  return advice
    ? [
        `${patch.file} is probably obsolete: consider dropping it`,
        ...advice.reasons,
        ...againstLines(advice),
        ...touchedByLines(patch).map(plain),
      ]
    : [];
}

/** A finding for a reader that sees nothing around it. The first line stands alone. */
export function findingMessage(finding: Finding): string[] {
  if ("problem" in finding) return problemLines(finding.problem).map(plain);
  if (finding.kind === "gone") {
    const { patch, gone } = finding;
    return [`${patch.file} uses ${plain(goneWords(gone))}, at ${gone.path}:${gone.line}`];
  }
  if (finding.kind !== "sweep") return [claim(finding), ...reasons(finding.patch, finding.hunk).map(plain)];
  const { patch, sweep, site } = finding;
  return [`${patch.file} misses a new site of ${plain(sweepName(sweep))} at ${site.path}:${site.line}`, site.text];
}

/** The commits that changed a patch's lines, and that neither its advice nor any of its hunks names. */
export function otherCommitLines(patch: PatchReport, isAll = false): Line[] {
  const all = adviceOf(patch) ? [] : (patch.touchedBy ?? []);
  const named = new Set([patch, ...patch.hunks].map(({ upstreamCommit }) => upstreamCommit?.id));
  const touchedBy = all.filter(({ id }) => !named.has(id));
  return touchedByLines({ touchedBy }, isAll, touchedBy.length < all.length ? "also " : "");
}

function claim({ kind, patch, hunk }: FindingOf<Unresolved>): string {
  const at = hunk ? ` at ${targetOf(hunk)}` : "";
  if (kind === "blocked") return `${patch.file} is blocked by an earlier patch${at}`;
  if (kind === "proposed") return `${patch.file} ${hunk ? "has a proposal to review" : "can probably be dropped"}${at}`;
  return `${patch.file} ${hunk?.expected ? "does not apply" : "conflicts with upstream"}${at}`;
}
