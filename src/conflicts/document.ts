// All that is needed to answer a pause, as one value: `resolve --list --json`.
import { type Bytes, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { atTargetOf, disputedIn } from "../queue/at-target.js";
import type { Cost } from "../report/cost.js";
import { CONTEXT_LINES, causesOf, shownLine, sidesOf } from "../report/outcomes.js";
import type { CauseReport, Evidence, PatchReport, Problem, TreeReport } from "../report/schema.js";
import { readPlan } from "../state/plan.js";
import { costOf } from "./answer-cost.js";
import type { Conflicts } from "./conflicts.js";
import { type Choice, type Entry, isNewSite } from "./model.js";
import { currentPatch, openCounts } from "./pause-report.js";
import { proposedDiff, shownDiff } from "./proposed-diff.js";

/** The target is searched for this many of the next patches that need a person too, so that their pauses need not. */
const MOST_AHEAD = 20;

/** Only a listing searches the target, so what an answer returns has no `atTarget`. */
export interface ConflictList extends Evidence {
  version: 1;
  tree: string;
  /** The tree's folder, from the project's root. Paths below are relative to it. */
  folder: string;
  from?: TreeReport["from"];
  to?: TreeReport["to"];
  patch: string;
  /** The patch's subject and message, with its headers. */
  message: string;
  /** Continuing will drop the patch. */
  dropped: boolean;
  /** What is open, in words: "2 conflicts, 1 proposal". */
  open: string;
  advice?: PatchReport["advice"];
  goneNames?: PatchReport["goneNames"];
  conflicts: ListedConflict[];
  /** The hunks that merged without a conflict, numbered after the conflicts. */
  merged: {
    number: number;
    path: string;
    /** Missing for a change to a whole file, which has a `note`. */
    line?: number;
    note?: string;
    state: "kept" | "left-out" | "edited";
    /** Upstream's lines, and what the patch makes of them, without newlines. */
    upstream?: string[];
    patch?: string[];
  }[];
  /** For each way on, patchq's arguments. */
  commands: Record<"continue" | "skip" | "abort", string[]> & { acceptProposals?: string[]; extendSweeps?: string[] };
  warnings: Problem[];
}

export interface ListedConflict {
  number: number;
  kind: Entry["conflict"]["kind"];
  path?: string;
  /** Where it starts in the tree's file now. */
  line?: number;
  state: Entry["state"];
  choices: Choice[];
  /** The method of the proposal, if there is one. */
  proposal?: string;
  /** The proposal as a diff from upstream's lines, wherever it lands. Empty if it changes none. */
  proposed?: string;
  note?: string;
  /** The three sides and the lines around them, without newlines. Missing unless the conflict is over lines. */
  base?: string[];
  upstream?: string[];
  patch?: string[];
  before?: string[];
  after?: string[];
  /** For a conflict over a whole file: what each side that still has the file did to it. */
  diffs?: Partial<Record<"upstream" | "patch", string>>;
  commits: CauseReport[];
  /** What the answer gives up, and what taking each side would. */
  cost?: Cost;
  costs?: Partial<Record<"upstream" | "patch", Cost>>;
  /** For each choice, patchq's arguments. */
  commands: Partial<Record<Choice, string[]>>;
}

export async function documentOf(conflicts: Conflicts): Promise<ConflictList> {
  await conflicts.loadMerged();
  const { session, pause, entries } = conflicts;
  const { name, word, manifest, warnings } = session;
  const patch = pause.kind === "conflict" ? currentPatch(conflicts) : undefined;
  const command = (flag: string, isOffered = true): string[] | undefined =>
    isOffered ? ["resolve", name, flag] : undefined;
  const proposed = conflicts
    .meantByAll(entries, "proposal")
    .filter((entry) => entry.state === "open" && conflicts.offers(entry).includes("proposal"));
  const hint = `its partner may be in a hunk that merged; list those with: patchq resolve ${word} --hunks`;
  return {
    version: 1,
    tree: name,
    folder: manifest.tree,
    from: pause.report.from,
    to: pause.report.to,
    patch: pause.labels.patch,
    message: conflicts.message,
    dropped: conflicts.isDropped(),
    open: openCounts(conflicts),
    advice: patch?.advice,
    goneNames: patch?.goneNames,
    conflicts: entries.map((entry) => listed(conflicts, entry)),
    merged: conflicts.merged.flatMap((entry) => mergedRow(conflicts, entry)),
    ...conflicts.evidence,
    commands: {
      continue: required(command("--continue")),
      skip: required(command("--skip")),
      abort: required(command("--abort")),
      acceptProposals: command(
        "--accept-proposals",
        proposed.some(({ conflict }) => conflict.kind !== "site"),
      ),
      extendSweeps: command(
        "--extend-sweeps",
        proposed.some(({ conflict }) => isNewSite(conflict)),
      ),
    },
    warnings: [...warnings, ...conflicts.unbalanced().map((problem) => ({ ...problem, hint }))],
  };
}

/** Searches the target for the paused patch's lines and names, once. */
export async function loadEvidence(conflicts: Conflicts): Promise<void> {
  const { session, pause } = conflicts;
  const plan =
    conflicts.evidence || pause.kind !== "conflict" ? undefined : readPlan(session.project, session.manifest);
  if (!plan || pause.kind !== "conflict") return;
  const { patches } = pause.report;
  const later = patches.slice(pause.index + 1).filter(({ status }) => needsPerson(status));
  const open = [required(patches[pause.index]), ...later.slice(0, MOST_AHEAD)].map((patch, n) => ({
    changes: (n === 0 ? plan.todo[pause.entry] : plan.todo.find(({ file }) => file === patch.file))?.changes ?? [],
    disputed: disputedIn(patch),
  }));
  const { upstream } = session;
  // The cache may have lost these, which must not keep the list from showing.
  const pins = (async () => ({
    base: await upstream.revision(plan.base),
    target: await upstream.revision(plan.target),
  }))();
  [conflicts.evidence] = await atTargetOf(session, open, pins);
}

function listed(conflicts: Conflicts, entry: Entry): ListedConflict {
  const { number, state, conflict } = entry;
  const choices = conflicts.offers(entry);
  const take = ["resolve", conflicts.session.name, "--at", String(number), "--take"];
  const commands = Object.fromEntries(choices.map((choice) => [choice, [...take, choice]]));
  const row = { number, kind: conflict.kind, state, choices };
  if (conflict.kind === "question") {
    const commits = [conflict.revert, conflict.commit].flatMap((commit) => causesOf({ commit }));
    return { ...row, note: `${conflict.note} (upstream: drop the patch; patch: keep it)`, commits, commands };
  }
  const costs = (["upstream", "patch"] as const).flatMap((side) => {
    const cost = choices.includes(side) && costOf(entry, side);
    return cost ? [[side, cost] as const] : [];
  });
  const place = { ...row, path: toText(conflict.path), line: conflicts.lineOf(entry) };
  const rest = {
    proposal: conflict.proposal?.method,
    proposed: proposedDiff(conflicts, entry),
    commits: causesOf(conflict),
    cost: costOf(entry),
    costs: costs.length > 0 ? Object.fromEntries(costs) : undefined,
    commands,
  };
  if (conflict.kind !== "file") {
    const { before, after } = conflicts.around(entry, CONTEXT_LINES);
    const gone: Bytes | undefined = conflict.goneName;
    const note = gone && `upstream renamed ${toText(gone)} (patch: use the new name)`;
    return { ...place, note, ...sidesOf(conflict, before.lines, after.lines), ...rest };
  }
  const { path, versions } = conflict;
  const sides = (["upstream", "patch"] as const).filter((side) => choices.includes(side));
  const diffs = (["upstream", "patch"] as const).flatMap((side) =>
    versions[side] ? [[side, shownDiff([{ path, before: versions.base, after: versions[side] }])]] : [],
  );
  const note = `${conflict.note} (${sides.map((side) => `${side}: ${conflict[side].label}`).join("; ")})`;
  return { ...place, note, diffs: Object.fromEntries(diffs), ...rest };
}

function mergedRow(conflicts: Conflicts, entry: Entry): ConflictList["merged"] {
  const { number, conflict, state } = entry;
  if (conflict.kind === "question") return [];
  const row = {
    number,
    path: toText(conflict.path),
    state: state === "patch" ? "kept" : state === "upstream" ? "left-out" : "edited",
  } as const;
  if (conflict.kind === "file") return [{ ...row, note: conflict.note }];
  const { upstream, patch } = conflict;
  return [{ ...row, line: conflicts.lineOf(entry), upstream: upstream.map(shownLine), patch: patch.map(shownLine) }];
}
