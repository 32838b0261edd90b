import type { Bytes } from "../base/bytes.js";
import type { FileChange, FileVersion, Mode } from "../base/version.js";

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
export type ReadFile = (path: Bytes) => FileVersion | undefined;

export interface ApplyOptions {
  /** What a new file probably holds. That changes no result, and saves a second copy of the file. */
  likely?: ReadFile;
  /** How many context lines may be ignored at each end of a hunk. */
  fuzz?: number;
  /** `ignore` matches lines as `git apply --ignore-whitespace` does. */
  whitespace?: "exact" | "ignore";
  /** A deletion applies to a file that differs only in CRLF and LF. Git and GNU patch refuse that. */
  deletesAnyLineEnds?: boolean;
  /** Whether a hunk that needs this guess is rejected. By default every guess is taken, as git and GNU patch do. */
  refuses?: (guess: Guess, path: Bytes) => boolean;
}

export interface ApplyResult {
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
  /** The hunk matches only because white space was ignored. */
  ignoresSpace?: boolean;
  /** The hunk applies only by `deletesAnyLineEnds`. */
  hasOtherLineEnds?: boolean;
  rejection?: Rejection;
  guess?: Guess;
}

/** A choice that the patch leaves open, and how it is made unless it is refused. */
export interface Guess {
  code: "place-guessed" | "file-guessed" | "whitespace-ignored";
  /** As text. */
  message: string;
  /** It is no guess if the patch is known to have been written on this tree. */
  needsBase?: boolean;
  /** A sound patch can look just like this, and has no way to say more. Such a guess is never refused. */
  isUsual?: boolean;
}

/** Something in a patch file that was ignored on reading, and that its user should know of. */
export interface Blemish {
  code: "patch-blemish" | "diff-skipped";
  /** From 1. */
  line: number;
  message: string;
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
  wanted?: FileVersion | null;
}

/** A patch file, read. */
export interface Patch {
  /** As it is stored. */
  source: Bytes;
  /** What a compressed `source` holds. */
  unpacked?: Bytes;
  blemishes: Blemish[];
  /** Everything before the first section that is applied. */
  header: Bytes;
  sections: Section[];
  /** The name to give in errors, as text. */
  file: string;
  /** `source`, unpacked and with any encoded mail decoded. `header`, spans and line numbers refer to this. */
  text: Bytes;
}

/** What a patch says about one file. */
export interface Section {
  /** After stripping. Missing when the file is created. */
  oldPath?: Bytes;
  /** After stripping. Missing when the file is deleted. */
  newPath?: Bytes;
  /** `plain` has no git header: two differing paths are then two guesses at one file's name. */
  kind: "plain" | "git" | "rename" | "copy";
  /** The old and the new name of a plain diff, after stripping, where they differ. */
  names?: [Bytes, Bytes];
  /** The folders that stripping took off the file's name, with the last slash. */
  prefix?: Bytes;
  /** The same for the old name, if the section gives two. */
  oldPrefix?: Bytes;
  /** Only an empty old side says that the file is new, and `diff -U0` writes the same for lines added at the top. */
  mayExist?: boolean;
  oldMode?: Mode;
  newMode?: Mode;
  /** From the `index` line, perhaps abbreviated. */
  oldId?: string;
  newId?: string;
  hunks: Hunk[];
  binary?: BinaryData;
  /** The section's first line in the patch file, from 1. */
  line: number;
  /** The section's bytes in `Patch.text`. */
  span: Range;
  /** Which mail of an mbox holds the section, from 0. */
  mail: number;
  /** `git apply` or GNU `patch` may refuse these bytes, most often for damage that was repaired on reading. */
  repaired: boolean;
  /** Saved with CRLF. The hunks hold LF, and no longer say how the file's own lines end. */
  crlf: boolean;
}

export interface Hunk {
  /** The line of the patch file that holds the `@@`, from 1. */
  line: number;
  /** Where the pre-image and post-image are said to start, counted from 0. */
  oldStart: number;
  newStart: number;
  /** What follows the second `@@`: as a rule, the function that the hunk is in. */
  heading?: Bytes;
  /** Each line with its sign and a newline. A line that starts with `\` takes the newline off the one before. */
  body: Bytes;
  /** How many of the last lines are blank context that the counts promise and the end of the patch lacks. */
  trimmed: number;
}

export interface HunkLine {
  sign: " " | "-" | "+";
  /** With its newline, unless it is a last line that has none. */
  text: Bytes;
}

/** Inflated. A delta is in git's pack format. */
export interface BinaryData {
  kind: "literal" | "delta";
  data: Bytes;
}
