import { createHash } from "node:crypto";
import { groupBy } from "../base/collections.js";
import { needsPerson, type Status } from "../base/status.js";
import type { GoneNameReport, HunkReport, PatchReport, Problem, SweepReport, TreeReport } from "./schema.js";

export type Unresolved = "conflict" | "blocked" | "proposed";

type Subject =
  /** Without a hunk, the finding is about the whole patch. */
  | { kind: Unresolved; patch: PatchReport; hunk?: HunkReport }
  | { kind: "sweep"; patch: PatchReport; sweep: SweepReport; site: SweepReport["newSites"][number] }
  | { kind: "gone"; patch: PatchReport; gone: GoneNameReport }
  | { kind: "problem" | "error"; problem: Problem };

export type Finding = Subject & {
  /** A hash of the tree's name, the kind and the subject; no line number or commit id goes into it. */
  fingerprint: string;
  /** The baseline had it. */
  known: boolean;
};

export type FindingOf<Kind extends Finding["kind"]> = Finding & { kind: Kind };

type Identify = (...identity: string[]) => Pick<Finding, "fingerprint" | "known">;

/** Everything in a tree's report that needs a person: its error, its problems, then each patch's in queue order. */
export function findings(tree: TreeReport): Finding[] {
  const identify = identifier(tree);
  const ofProblem = (kind: "problem" | "error", problem: Problem): Finding => ({
    kind,
    problem,
    ...identify(kind, problem.code, problem.file ?? "", gistOf(problem)),
  });
  return [
    ...(tree.error ? [ofProblem("error", tree.error)] : []),
    ...tree.problems.map((problem) => ofProblem("problem", problem)),
    ...tree.patches.flatMap((patch) => [
      ...unresolved(patch, identify),
      ...newSites(patch, identify),
      ...goneNames(patch, identify),
    ]),
  ];
}

/** Ids and counts change while a problem stays the same, but the digits of a release are its name. */
function gistOf({ code, message }: Problem): string {
  return code === "behind" ? message : message.replace(/\b(?:[0-9a-f]{7,}|\d+)\b/g, "");
}

export function isBehind(finding: Finding): boolean {
  return finding.kind === "problem" && finding.problem.code === "behind";
}

export function ofKind<Kind extends Finding["kind"]>(all: Finding[], ...kinds: Kind[]): FindingOf<Kind>[] {
  return all.filter((finding): finding is FindingOf<Kind> => kinds.includes(finding.kind as Kind));
}

/** One thing that a person would be asked about. */
export interface Question {
  kind: Finding["kind"];
  /** That of its proposal. */
  method?: string;
  finding: Finding;
}

/**
 * Findings go by hunk, and the screen by conflict. A hunk may have several conflicts, and several hunks may share one,
 * such as a conflict over their whole file.
 */
export function questionsIn(all: readonly Finding[]): Question[] {
  const questions = new Map<unknown, Question>();
  for (const finding of all) {
    const { kind } = finding;
    const hunk = kind === "conflict" || kind === "proposed" ? finding.hunk : undefined;
    if (!hunk || hunk.expected || !("patch" in finding)) {
      questions.set(finding, {
        kind,
        finding,
        method: kind === "proposed" ? (hunk ?? finding.patch).method : undefined,
      });
      continue;
    }
    const file = [finding.patch.file, hunk.newPath ?? hunk.path].join("\0");
    if (!hunk.conflicts) questions.set(file, { kind, finding, method: hunk.method });
    for (const { line, proposal, method = hunk.method } of hunk.conflicts ?? [])
      questions.set(`${file}\0${line}`, { kind: proposal ? "proposed" : "conflict", finding, method });
  }
  return [...questions.values()];
}

/** Errors and problems belong to no patch, and come under `undefined`. */
export function byPatch(all: Finding[]): Map<PatchReport | undefined, Finding[]> {
  return groupBy(all, (finding) => ("patch" in finding ? finding.patch : undefined));
}

/** What the baseline had, or what did not fail the command, is only a warning. */
export function levelOf(finding: Finding, tree: TreeReport): "error" | "warning" {
  if (finding.kind === "error") return "error";
  return finding.known || ["done", "unchanged", "judged"].includes(tree.outcome) ? "warning" : "error";
}

/** The line of the project, not of upstream, that a finding is about. */
export function placeOf(finding: Finding, tree: TreeReport): { file: string; line?: number } {
  if ("problem" in finding) return { file: finding.problem.file ?? tree.manifest, line: finding.problem.line };
  const { patch } = finding;
  const hunk = "hunk" in finding ? finding.hunk : undefined;
  if (patch.inTree && hunk) return { file: `${patch.location}/${hunk.newPath ?? hunk.path}`, line: hunk.line };
  return { file: patch.location, line: patch.borrowed ? undefined : hunk?.patchLine };
}

function unresolved(patch: PatchReport, identify: Identify): Finding[] {
  const { status, method } = patch;
  // A patch has a method of its own only where its status does not come from its hunks.
  const isWholePatch = method !== undefined;
  const found: Finding[] = [];
  if (isUnresolved(status) && (isWholePatch || !patch.hunks.some((hunk) => hunk.status === status))) {
    found.push({ kind: status, patch, ...identify(status, patch.file) });
  }
  // Equal hunks are numbered whatever their status, so that resolving one does not change the other's fingerprint.
  const occurrence = counter();
  for (const hunk of patch.hunks) {
    const twin = occurrence(hunk.fingerprint);
    if (!isUnresolved(hunk.status) || (isWholePatch && hunk.status === status && hunk.method === method)) continue;
    found.push({ kind: hunk.status, patch, hunk, ...identify(hunk.status, patch.file, hunk.fingerprint, `${twin}`) });
  }
  return found;
}

function newSites(patch: PatchReport, identify: Identify): Finding[] {
  return patch.sweeps
    .filter((sweep) => !sweep.extended)
    .flatMap((sweep) =>
      sweep.newSites.map((site) => ({
        kind: "sweep" as const,
        patch,
        sweep,
        site,
        ...identify("sweep", patch.file, sweep.from, sweep.to, site.path, site.text.replace(/\s+/g, "")),
      })),
    );
}

function goneNames(patch: PatchReport, identify: Identify): Finding[] {
  return (patch.goneNames ?? []).map((gone) => ({
    kind: "gone",
    patch,
    gone,
    ...identify("gone", patch.file, gone.name, gone.path),
  }));
}

/** Gives out fingerprints; one identity asked for twice gets two. */
export function identifier(tree: Pick<TreeReport, "name" | "known">): Identify {
  const known = new Set(tree.known);
  const occurrence = counter();
  return (...identity) => {
    const key = JSON.stringify([tree.name, ...identity]);
    const fingerprint = createHash("sha256")
      .update(`${key}${occurrence(key)}`)
      .digest("hex")
      .slice(0, 32);
    return { fingerprint, known: known.has(fingerprint) };
  };
}

/** Answers how often it was given the same key before. */
function counter(): (key: string) => number {
  const seen = new Map<string, number>();
  return (key) => {
    const before = seen.get(key) ?? 0;
    seen.set(key, before + 1);
    return before;
  };
}

function isUnresolved(status: Status): status is Unresolved {
  return needsPerson(status);
}
