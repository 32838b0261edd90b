import type { Bytes } from "../base/bytes.js";
import type { FileChange, Version } from "../base/version.js";

/** Lines `start` up to but not including `end`, counted from 0. */
export interface Range {
  start: number;
  end: number;
}

/** Lines `a` of one text became lines `b` of another. One of the two may be empty. */
export interface Edit {
  a: Range;
  b: Range;
}

/** What a patch file says about itself. All of it is text. */
export interface Description {
  /** Without `[PATCH n/m]`. Empty when the file has none. */
  subject: string;
  body: string;
  author?: { name: string; email: string };
  /** Seconds since the epoch and a zone, as git writes them: "1700000000 +0100". */
  date?: string;
}

/** The files that a patch is applied to. */
export type ReadFile = (path: Bytes) => Version | undefined;

export interface AppliedPatch {
  /** The net effect, one entry for each file. A rejected hunk is left out and the others take effect. */
  changes: FileChange[];
  /** One for each hunk of the patch file, in order; a section without text hunks counts as one. */
  hunks: Placement[];
}

export interface Placement {
  /** The file's path after the patch (for a deletion, the deleted path). */
  path: Bytes;
  /** The line of the patch file that holds the `@@`, or else the section's first line, from 1. */
  patchLine: number;
  /** Where the hunk lies in the file before the patch, context included. Missing for a whole-file section. */
  range?: Range;
  /** The part of `range` from the first to the last changed line. */
  core?: Range;
  /** How many context lines were ignored at an end. */
  fuzz: number;
  rejection?: Rejection;
}

/** Why a hunk does not apply. For `mismatch` and `ambiguous`, `range` is where `found` lies. */
export interface Rejection {
  kind: "mismatch" | "ambiguous" | "missing-file" | "file-exists" | "whole-file";
  /** One plain sentence, as text. */
  reason: string;
  /** The hunk's pre-image and post-image, and the nearest lines in the file. */
  expected: Bytes[];
  replacement: Bytes[];
  found: Bytes[];
  /** For a whole-file section, what the patch would leave (null: no file), where that can be known. */
  wanted?: Version | null;
}
