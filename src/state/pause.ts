import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import type { Project } from "../manifest/project.js";
import type { PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { ANSWER_FORMAT, CHOICES_FORMAT, PAUSE_FORMAT, PLAN_FORMAT } from "./formats.js";
import type { Stored } from "./record.js";
import { encodeRecord, readRecord } from "./record.js";
import type { Position, StartingPoint } from "./snapshot.js";

/** An operation that waits for a person: at a conflict, or because `verify` has not passed. */
export type Pause = ConflictPause | VerifyPause;

interface PauseFields extends Disputes {
  command: string;
  /** The hash of every file that the operation read. */
  inputs: Record<string, string>;
  origin: StartingPoint;
  position: Position;
  labels: { base: string; upstream: string; patch: string };
  report: TreeReport;
  /** The paused patch of `report`, which lists one pass. */
  index: number;
}

export interface ConflictPause extends PauseFields {
  kind: "conflict";
  /** The entry of the plan's `todo` that needs a person. Its `when` says whether that is in the first pass. */
  entry: number;
}

/** It stands past the last patch, and has no disputes. */
export interface VerifyPause extends PauseFields {
  kind: "verify";
}

/** What a person is asked about one patch. */
export interface Disputes extends Pick<PatchResult, "conflictedFiles" | "fileConflicts" | "match" | "key"> {
  /** The patch's changes to gitlinks, which a look at the disk would miss. */
  gitlinks: FileChange[];
  /** What was put on disk for each whole-file conflict, to tell whether a person has resolved it by hand. */
  shown: { path: Bytes; id?: string }[];
}

export type Answer = Stored<typeof ANSWER_FORMAT>;

export function encodePause({ conflictedFiles, match, ...fields }: Pause): Bytes {
  return encodeRecord(PAUSE_FORMAT, { ...fields, drafts: conflictedFiles, verdict: match }).join("");
}

export function readPause(project: Project, name: string): Pause | undefined {
  const stored = readRecord(PAUSE_FORMAT, project.path(project.stateFile(name, "pause")));
  if (!stored) return undefined;
  const { drafts, verdict, entry, ...rest } = stored;
  const fields = { ...rest, conflictedFiles: drafts, match: verdict };
  if (stored.index >= stored.report.patches.length) return { ...fields, kind: "verify" };
  return { ...fields, kind: "conflict", entry: entry ?? entryInRelease(project, name, fields) };
}

/** Release 0.1.0 named another variant's entry only by its label. */
function entryInRelease(project: Project, name: string, { index, labels }: PauseFields): number {
  const plan = readRecord(PLAN_FORMAT, project.path(project.stateFile(name, "plan")));
  const at = plan?.variantItems?.findIndex(({ file }) => file === labels.patch) ?? -1;
  return plan && at >= 0 ? plan.items.length + at : index;
}

/** The choices made so far that the files alone do not show, by conflict number. */
export function readChoices(project: Project, name: string): Record<string, string> {
  return readRecord(CHOICES_FORMAT, project.path(project.stateFile(name, "choices"))) ?? {};
}

/** The answer to some conflicts that is being written, or was when a run was cut short. */
export function readAnswer(project: Project, name: string): Answer | undefined {
  return readRecord(ANSWER_FORMAT, project.path(project.stateFile(name, "answer")));
}
