import { groupBy, required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { count, printable, shellWord } from "../base/text.js";
import { ALSO_BRINGS, alsoBringsEntries } from "../report/also-brings.js";
import { costWords, patchCostWords } from "../report/cost.js";
import type { Figure, Line, ReportEntry, Section } from "../report/document.js";
import { aboutPatch, newsAbout } from "../report/evidence.js";
import { byPatch, type Finding, type FindingOf, findings, ofKind, type Unresolved } from "../report/findings.js";
import {
  adviceOf,
  againstLines,
  declareLines,
  explained,
  findingCounts,
  goneWords,
  methodCounts,
  nextLines,
  otherCommitLines,
  problemLines,
  reasons,
  resolvedAt,
  sourceOf,
  statusCounts,
  statusWord,
  sweepName,
  targetOf,
  touchedByLines,
} from "../report/phrases.js";
import type { HunkReport, PatchReport, Problem, TreeReport } from "../report/schema.js";
import { purposeOf } from "./overview.js";

/** What follows the first screen, most pressing first. Empty sections are left out. */
export function sections(command: string, tree: TreeReport, all: Finding[], verbose: boolean): Section[] {
  const paused = tree.outcome === "paused" ? tree.patches[tree.pausedAt ?? -1] : undefined;
  const open = all.filter((finding) => "patch" in finding && finding.patch === paused);
  const known = all.filter((finding) => finding.known);
  const found = all.filter((finding) => !finding.known && !("patch" in finding && finding.patch === paused));
  const purpose = purposeOf(command, tree);
  const forecast = purpose === "forecast";
  const finished = purpose === "change" && ["done", "unchanged", "judged"].includes(tree.outcome);
  const section = (title: string, entries: ReportEntry[]): Section[] => (entries.length ? [{ title, entries }] : []);
  const aside = (title: string, entries: ReportEntry[]): Section[] =>
    section(title, entries).map((one) => ({ ...one, isAside: true }));
  const proposals = ofKind(found, "proposed").map(verbose ? unresolvedEntry : proposalEntry);
  const problems = ofKind(found, "problem").map((finding) => marked(problemEntry(finding.problem), finding));
  return [
    ...section("Problems", problems),
    ...section("Conflicts", ofKind(found, "conflict").map(unresolvedEntry)),
    ...aside("Blocked", ofKind(found, "blocked").map(unresolvedEntry)),
    ...section("Proposals", proposals),
    ...aside("About the patches", evidenceEntries(tree, [...found, ...open], verbose)),
    ...section("Patches", finished ? tree.patches.filter(isNews).map(summaryEntry) : []),
    ...section("Answered", finished ? [] : tree.patches.flatMap(answeredEntries)),
    ...aside("Already upstream", forecast ? tree.patches.flatMap(upstreamedEntries) : []),
    ...section("New sites that the patches do not cover", siteEntries(ofKind(found, "sweep"))),
    ...section("Names that are gone", goneEntries(ofKind(found, "gone"))),
    ...aside("Sweeps that can be declared", tree.patches.flatMap(declareEntries)),
    ...aside("Declared sweeps", finished ? [] : tree.patches.flatMap(declaredEntries)),
    ...aside(ALSO_BRINGS, alsoBringsEntries(tree, verbose)),
    ...aside("Known from the baseline", [
      ...ofKind(known, "problem").map((finding) => marked(problemEntry(finding.problem), finding)),
      ...(["conflict", "blocked"] as const).flatMap((kind) => ofKind(known, kind).map(unresolvedEntry)),
      ...ofKind(known, "proposed").map(verbose ? unresolvedEntry : proposalEntry),
      ...siteEntries(ofKind(known, "sweep")),
      ...goneEntries(ofKind(known, "gone")),
      ...adviceEntries(tree, knownPatches(tree), verbose),
    ]),
    ...section("Placed with fuzz", tree.patches.flatMap(fuzzEntries)),
    ...aside("Upstream status", forecast ? tree.patches.flatMap(statusEntries) : []),
    ...section("Releases", releaseEntries(tree)),
    ...section("Every hunk", verbose ? tree.patches.map(everyHunkEntry) : []),
    // Last, because that is what a terminal still shows.
    ...section(`Open in ${printable(paused?.file ?? "")}: ${findingCounts(open)}`, [
      ...siteEntries(ofKind(open, "sweep")),
      ...goneEntries(ofKind(open, "gone")),
      ...ofKind(open, "proposed").map(verbose ? unresolvedEntry : proposalEntry),
      ...ofKind(open, "blocked", "conflict").map(unresolvedEntry),
    ]),
  ];
}

function evidenceEntries({ patches }: TreeReport, found: Finding[], verbose: boolean): ReportEntry[] {
  const asked = byPatch(found);
  return patches.flatMap((patch) => {
    if (!asked.has(patch)) return [];
    const about = !patch.atTarget ? [] : verbose ? aboutPatch(patch, true) : newsAbout(patch);
    const notes = [...otherCommitLines(patch, verbose), ...about];
    const subject: Line = patch.subject ? [": ", { code: patch.subject }] : [];
    return notes.length > 0 ? [{ line: [{ code: patch.file }, ...subject], notes }] : [];
  });
}

/** The patches that are probably obsolete, with the evidence. It comes before all else, since a drop ends a patch's conflicts. */
export function adviceSection(tree: TreeReport, verbose = false): Section {
  const known = new Set(knownPatches(tree));
  const fresh = tree.patches.filter((patch) => !known.has(patch));
  return { title: "Advice: these patches are probably obsolete", entries: adviceEntries(tree, fresh, verbose) };
}

/** The patches whose findings are all in the baseline. */
function knownPatches(tree: TreeReport): PatchReport[] {
  if (!tree.known?.length) return [];
  return [...byPatch(findings(tree))].flatMap(([patch, found]) =>
    patch && found.every(({ known }) => known) ? [patch] : [],
  );
}

function adviceEntries({ name, outcome }: TreeReport, patches: PatchReport[], verbose: boolean): ReportEntry[] {
  return patches.flatMap((patch): ReportEntry[] => {
    const advice = adviceOf(patch);
    if (!advice) return [];
    const how: Line = ["if so, run ", { code: `patchq drop ${shellWord(name)} ${shellWord(patch.file)}` }];
    const notes = [
      ...[...advice.reasons, ...againstLines(advice)].map((fact) => [fact]),
      ...touchedByLines(patch, verbose),
    ];
    return [{ line: [{ code: patch.file }], notes: outcome === "paused" ? notes : [...notes, how] }];
  });
}

export function problemEntry(problem: Problem): ReportEntry {
  const [line = [], ...notes] = problemLines(problem);
  return { line, notes };
}

export function nextEntries(tree: TreeReport): ReportEntry[] {
  return tree.next ? [{ line: [{ code: nextLines(tree).join(" ") }] }] : [];
}

/** Both changes and any proposal, or the expected lines and those found. */
export function figuresOf(hunk: HunkReport | undefined): Figure[] {
  if (hunk?.expected) return [{ kind: "mismatch", expected: hunk.expected, found: hunk.found ?? [], line: hunk.line }];
  const inPlace = (hunk?.conflicts ?? []).flatMap((conflict) => [
    change("upstream", `upstream's change, at line ${conflict.line}`, conflict.base, conflict.upstream),
    change("patch", "the patch's change", conflict.base, conflict.patch),
    ...proposalFigures(conflict, "proposed change to upstream"),
  ]);
  return [...inPlace, ...movedFigures(hunk)];
}

/** Where the edit follows the code, its old place is shown only if it changes too. */
function proposalFigures(conflict: NonNullable<HunkReport["conflicts"]>[number], label: string): Figure[] {
  const { upstream, proposal, method } = conflict;
  const isOnlyElsewhere = method === "moved" && proposal?.join("\n") === upstream.join("\n");
  return proposal && !isOnlyElsewhere ? [change("proposal", label, upstream, proposal)] : [];
}

function movedFigures(hunk: HunkReport | undefined): Figure[] {
  return (hunk?.movedEdits ?? []).map(({ path, before, after }) =>
    change("proposal", printable(`proposed change in ${path}`), before, after),
  );
}

function change(of: "upstream" | "patch" | "proposal", label: string, before: string[], after: string[]): Figure {
  return { kind: "change", of, label, before, after };
}

function unresolvedEntry(finding: FindingOf<Unresolved>): ReportEntry {
  const { kind, patch, hunk } = finding;
  const whole = kind === "proposed" ? ": drop the whole patch" : ": the whole patch";
  const line = hunk ? hunkLine(patch, hunk) : [{ code: sourceOf(patch) }, whole];
  return marked({ line, notes: reasons(patch, hunk), figures: figuresOf(hunk) }, finding);
}

/** Only what accepting would do to upstream's lines, since that is what there is to review. */
function proposalEntry(finding: FindingOf<Unresolved>): ReportEntry {
  const { patch, hunk } = finding;
  if (!hunk?.conflicts?.length) return unresolvedEntry(finding);
  const figures = [...hunk.conflicts.flatMap((conflict) => proposalFigures(conflict, "")), ...movedFigures(hunk)];
  return marked({ line: hunkLine(patch, hunk), notes: reasons(patch, hunk), figures }, finding);
}

function hunkLine(patch: PatchReport, hunk: HunkReport): Line {
  return [{ code: sourceOf(patch, hunk) }, ": ", { code: targetOf(hunk) }];
}

function marked(entry: ReportEntry, finding: Finding): ReportEntry {
  return { ...entry, line: [...entry.line, ...knownMark(finding)] };
}

function knownMark(finding: Finding): Line {
  return finding.known ? [{ text: " (known)", tone: "faint" }] : [];
}

function siteEntries(sites: FindingOf<"sweep">[]): ReportEntry[] {
  return [...groupBy(sites, ({ patch }) => patch)].flatMap(([patch, ofPatch]) =>
    [...groupBy(ofPatch, ({ sweep }) => sweep)].map(([sweep, ofSweep]) => ({
      line: [{ code: patch.file }, ": ", ...sweepName(sweep)],
      notes: ofSweep.map((finding) => [{ code: `${finding.site.path}:${finding.site.line}` }, ...knownMark(finding)]),
    })),
  );
}

function goneEntries(uses: FindingOf<"gone">[]): ReportEntry[] {
  return [...groupBy(uses, ({ patch, gone }) => `${patch.file}\0${gone.name}`).values()].map((ofName) => {
    const { patch, gone } = required(ofName[0]);
    return {
      line: [{ code: patch.file }, " uses ", ...goneWords(gone)],
      notes: ofName.map((finding) => [{ code: `${finding.gone.path}:${finding.gone.line}` }, ...knownMark(finding)]),
    };
  });
}

/** A sweep that was extended to only some of its sites is in the report twice. */
function declareEntries({ file, sweeps }: PatchReport): ReportEntry[] {
  const distinct = new Map(sweeps.flatMap((sweep) => (sweep.header ? [[sweep.header, sweep] as const] : [])));
  return [...distinct.values()].map((sweep) => ({
    line: [{ code: file }, ": ", ...sweepName(sweep)],
    notes: declareLines(sweep),
  }));
}

function declaredEntries({ file, sweeps }: PatchReport): ReportEntry[] {
  return sweeps
    .filter(({ declared, extended }) => declared && extended)
    .map((sweep) => ({
      line: [{ code: file }, ": ", ...sweepName(sweep), ` is made at ${count(sweep.newSites.length, "new site")}`],
    }));
}

function fuzzEntries(patch: PatchReport): ReportEntry[] {
  return patch.hunks
    .filter((hunk) => hunk.method === "fuzz" && !needsPerson(hunk.status))
    .map((hunk) => ({ line: [...hunkLine(patch, hunk), hunk.note ? ` (${hunk.note})` : ""] }));
}

/** For a report that lists no finished patches: a forecast, or a pause. */
function answeredEntries(patch: PatchReport): ReportEntry[] {
  const hunks = patch.hunks.filter(({ method }) => method === "resolved" || method === "remembered");
  const cost = patchCostWords(patch);
  if (patch.method === "skipped") return [{ line: [{ code: patch.file }], notes: reasons(patch) }];
  if (!hunks.length && !cost) return [];
  const notes = hunks.map((hunk): Line => [`${hunk.method}: `, ...resolvedAt(hunk)]);
  return [{ line: [{ code: patch.file }, ...costSpans(patch, ": ")], notes }];
}

function costSpans(patch: PatchReport, lead: string): Line {
  const text = patchCostWords(patch);
  return text ? [lead, { text, tone: "proposed" }] : [];
}

function upstreamedEntries(patch: PatchReport): ReportEntry[] {
  if (patch.status === "upstreamed") return [{ line: [{ code: patch.file }], notes: reasons(patch) }];
  const taken = patch.hunks.filter((hunk) => hunk.status === "upstreamed");
  if (!taken.length) return [];
  const line = [{ code: patch.file }, `: ${taken.length} of ${count(patch.hunks.length, "hunk")}`];
  return [{ line, notes: taken.map(resolvedAt) }];
}

function statusEntries({ file, upstreamStatus }: PatchReport): ReportEntry[] {
  return upstreamStatus ? [{ line: [{ code: file }, ": ", { code: upstreamStatus }] }] : [];
}

function releaseEntries({ releases, patches }: TreeReport): ReportEntry[] {
  if (!releases?.length) return [];
  const line = [`${count(patches.length, "patch", "patches")} against ${count(releases.length, "release")}`];
  return [{ line, figures: [{ kind: "releases", releases }] }];
}

function isNews(patch: PatchReport): boolean {
  return (
    (patch.action ?? "kept") !== "kept" ||
    patch.status !== "clean" ||
    patch.note !== undefined ||
    costWords(patch) !== ""
  );
}

/** Methods that leave a reviewer nothing to doubt, or that have a section of their own. */
const ROUTINE = new Set(["merged", "three-way", "rename", "fuzz"]);

function summaryEntry(patch: PatchReport): ReportEntry {
  const { action = "kept" } = patch;
  const hunks = action === "dropped" && patch.method ? [] : patch.hunks.filter((hunk) => hunk.status !== "clean");
  const methods = hunks.length ? `; hunks: ${methodCounts(hunks.map((hunk) => hunk.method ?? hunk.status))}` : "";
  const byMethod = groupBy(hunks, (hunk) => hunk.method ?? hunk.status);
  const notes = [
    ...reasons(patch),
    ...[...byMethod].flatMap(([method, resolved]): Line[] =>
      ROUTINE.has(method) ? [] : [[explained(method)], ...resolved.map((hunk) => ["  ", ...resolvedAt(hunk)])],
    ),
    ...patch.sweeps.flatMap((sweep): Line[] =>
      sweep.extended && sweep.newSites.length
        ? [
            ["extended ", ...sweepName(sweep), ` to ${count(sweep.newSites.length, "new site")}`],
            ...sweep.newSites.map((site) => ["  ", { code: `${site.path}:${site.line}` }]),
          ]
        : [],
    ),
  ];
  const figures: Figure[] = patch.interdiff?.length ? [{ kind: "interdiff", lines: patch.interdiff }] : [];
  // The notes have those lines themselves, and the overview has their number.
  const cost = patch.notUpstream ? [] : costSpans(patch, "; ");
  return { line: [{ code: patch.file }, ": ", { text: action, tone: "strong" }, ...cost, methods], notes, figures };
}

function everyHunkEntry(patch: PatchReport): ReportEntry {
  return {
    line: [{ code: sourceOf(patch) }, ": ", ...statusCounts(patch.hunks.length ? patch.hunks : [patch])],
    notes: patch.hunks.map((hunk) => [
      { text: statusWord(hunk).padEnd(11), tone: hunk.status },
      { code: targetOf(hunk) },
      { text: ` (${hunk.method ? `${hunk.method}, ` : ""}patch line ${hunk.patchLine})`, tone: "faint" },
    ]),
  };
}
