import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import type { Project } from "../manifest/project.js";
import type { PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { ANSWER_FORMAT, CHOICES_FORMAT, PAUSE_FORMAT } from "./formats.js";
import type { Stored } from "./record.js";
import { encodeRecord, readRecord } from "./record.js";
import type { Position, StartingPoint } from "./snapshot.js";

/** An operation that waits for a person: at a conflict, or because `verify` has not passed. */
export type Pause = ConflictPause | VerifyPause;

interface PauseFields {
  command: string;
  /** The hash of every file that the operation read. */
  inputs: Record<string, string>;
  origin: StartingPoint;
  position: Position;
  labels: { base: string; upstream: string; patch: string };
  report: TreeReport;
}

export interface ConflictPause extends PauseFields, Disputes {
  kind: "conflict";
  /** The entry of the plan that needs a person. */
  index: number;
}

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

/** A pause as the conflict screen sees it. One for `verify` stands past the last patch, and has no conflicts. */
export function withDisputes(pause: Pause): Omit<ConflictPause, "kind"> {
  if (pause.kind === "conflict") return pause;
  return {
    ...pause,
    index: pause.report.patches.length,
    conflictedFiles: [],
    fileConflicts: [],
    gitlinks: [],
    shown: [],
  };
}

export function encodePause(pause: Pause): Bytes {
  const { conflictedFiles, match, ...fields } = withDisputes(pause);
  return encodeRecord(PAUSE_FORMAT, { ...fields, drafts: conflictedFiles, verdict: match }).join("");
}

export function readPause(project: Project, name: string): Pause | undefined {
  const stored = readRecord(PAUSE_FORMAT, project.path(project.stateFile(name, "pause")));
  if (!stored) return undefined;
  const { drafts, verdict, ...fields } = stored;
  if (stored.index >= stored.report.patches.length) return { ...fields, kind: "verify" };
  return { ...fields, kind: "conflict", conflictedFiles: drafts, match: verdict };
}

/** The choices made so far that the files alone do not show, by conflict number. */
export function readChoices(project: Project, name: string): Record<string, string> {
  return readRecord(CHOICES_FORMAT, project.path(project.stateFile(name, "choices"))) ?? {};
}

/** The answer to some conflicts that is being written, or was when a run was cut short. */
export function readAnswer(project: Project, name: string): Answer | undefined {
  return readRecord(ANSWER_FORMAT, project.path(project.stateFile(name, "answer")));
}
