import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { needsPerson } from "../base/status.js";
import type { Commit } from "../objects/model.js";
import type { Description, Placement } from "../patch/model.js";
import type { HunkResult, LineConflict, PatchResult } from "../replay/model.js";
import type { CauseReport, CommitReport, HunkReport, PatchReport } from "./schema.js";

type PatchFacts = Pick<PatchReport, "location" | "borrowed" | "inTree" | "upstreamStatus"> & {
  /** Each hunk's changed lines, in the order of the patch file. */
  hunkTexts?: readonly string[];
};

/** One patch's result as the report has it, with bytes decoded to text. */
export function patchReport(result: PatchResult, { hunkTexts, ...facts }: PatchFacts): PatchReport {
  const { applied, match } = result;
  const isSkipped = applied.resolution?.kind === "drop" && !match;
  return {
    file: applied.file,
    ...facts,
    subject: applied.description.subject,
    status: result.status,
    method: isSkipped ? "skipped" : match?.method,
    note: match?.note,
    partial: match?.partial,
    upstreamCommit: match?.commit && commitReport(match.commit),
    revertCommit: match?.revert && commitReport(match.revert),
    message: needsPerson(result.status) ? messageOf(applied.description, facts.upstreamStatus) : undefined,
    advice: result.advice,
    touchedBy: result.touchedBy?.map(commitReport),
    hunks: result.hunks.map((hunk, index) =>
      hunkReport(hunk, hashOf(applied.file, hunk.placement.path, hunkTexts?.[index] ?? "")),
    ),
    sweeps: result.sweeps.map(({ from, to, sites, extended, declared, header }) => ({
      from: toText(from),
      to: toText(to),
      newSites: sites.map((site) => ({ path: toText(site.path), line: site.line, text: shownLine(site.text) })),
      extended,
      declared: declared && true,
      header,
    })),
    goneNames: result.goneNames?.map(({ name, renamedTo, path, line }) => ({
      name: toText(name),
      renamedTo: renamedTo && toText(renamedTo),
      path: toText(path),
      line,
    })),
  };
}

/** `upstreamStatus` may stand outside the message, below its `---`. */
export function messageOf({ subject, body }: Description, upstreamStatus?: string): string {
  const text = [subject, body.trim()].filter(Boolean).join("\n\n");
  const value = upstreamStatus?.replace(/^[^:]*: /, "").split(" ")[0];
  return value === undefined || text.includes(value) ? text : `${text}\n\n${upstreamStatus}`.trimStart();
}

/** How many lines are given on each side of a conflict. */
export const CONTEXT_LINES = 6;

type Sides<Line> = Record<"base" | "upstream" | "patch", Line[]>;

/** A conflict's three sides, and any lines around them. */
export function sidesOf(
  { base, upstream, patch }: Sides<Bytes>,
  before?: Bytes[],
  after?: Bytes[],
): Sides<string> & { before?: string[]; after?: string[] } {
  const around = before && after && { before: before.map(shownLine), after: after.map(shownLine) };
  return { base: base.map(shownLine), upstream: upstream.map(shownLine), patch: patch.map(shownLine), ...around };
}

export function causesOf({ commit, causes }: Pick<LineConflict, "commit" | "causes">): CauseReport[] {
  const all: LineConflict["causes"] = causes?.length ? causes : commit && [{ commit }];
  return (all ?? []).map(({ commit, onlyReformats }) => ({ id: commit.id, message: messageOf(commit), onlyReformats }));
}

export function commitReport({ id, subject, author, date }: Commit): CommitReport {
  const time = new Date(Number.parseInt(date, 10) * 1000);
  return { id, subject, author: author.name, date: (Number.isNaN(time.getTime()) ? new Date(0) : time).toISOString() };
}

function hunkReport(hunk: HunkResult, fingerprint: string): HunkReport {
  const { placement, status, method, note, blockedBy, line } = hunk;
  const rejection: Placement["rejection"] = method === "resolved" ? undefined : placement.rejection;
  const conflicts = hunk.conflicts.map((conflict) => ({
    line: conflict.line,
    ...sidesOf(conflict),
    proposal: conflict.proposal?.lines.map(shownLine),
    method: conflict.proposal?.method,
    commits: conflict.commit && causesOf(conflict),
  }));
  const movedEdits = (needsPerson(status) ? hunk.relocations : undefined)?.map(({ path, find, replace }) => ({
    path: toText(path),
    before: shownLines(find),
    after: shownLines(replace),
  }));
  const elsewhere = movedEdits?.map(({ path }) => path) ?? [];
  return {
    path: toText(placement.path),
    newPath: hunk.path === placement.path ? undefined : toText(hunk.path),
    ...{ line, patchLine: placement.patchLine, status, method, blockedBy, fingerprint },
    note:
      note ??
      (elsewhere.length > 0 ? `the edit would follow the code to ${[...new Set(elsewhere)].join(", ")}` : undefined),
    upstreamCommit: hunk.commit && commitReport(hunk.commit),
    answeredLine: conflicts.length > 0 ? undefined : hunk.conflictLine,
    conflicts: conflicts.length > 0 ? conflicts : undefined,
    movedEdits,
    expected: rejection?.expected.map(shownLine),
    found: rejection?.found.map(shownLine),
  };
}

export function shownLine(line: Bytes): string {
  return toText(line).replace(/\n$/, "");
}

export function shownLines(text: Bytes): string[] {
  return splitLines(text).map(shownLine);
}
