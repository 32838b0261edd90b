import type { Text } from "./bytes.js";

/** Every stable error code, with what it means. The reference page is generated from this list. */
export const ERROR_CODES = {
  usage: "The command line is wrong.",
  "no-project": "No folder at or above this one holds manifests/, and the repository has no recipe.",
  "unknown-tree": "No manifest or recipe has that name, or several trees exist and none was named.",
  "unknown-patch": "No patch in the queue has that name, or several do.",
  "manifest-invalid": "A manifest cannot be read or breaks a rule.",
  "patch-missing": "A manifest or series lists a patch file that does not exist.",
  "patch-malformed": "A patch file is damaged beyond safe repair.",
  "not-a-patch": "A file holds no diff.",
  "series-invalid": "A series file cannot be read.",
  "recipe-unread": "A recipe holds something that only its build can work out.",
  "recipe-unwritable": "A change cannot be written into a recipe so that it reads back as intended.",
  "unsafe-path": "A path would leave the tree, enter .git or pass through a symlink.",
  "name-unusable": "The file system forbids a file's name, or takes two names for one.",
  "too-large": "Input is over a stated limit.",
  exists: "The name is already taken.",
  "git-missing": "Git is not installed, or is too old.",
  "git-failed": "A git command failed.",
  "fetch-failed": "Upstream could not be reached, or lacks the commit.",
  "unknown-ref": "Upstream has no such branch, tag or commit.",
  "pin-mismatch": "The commit, ref and gitlink disagree about the pin.",
  offline: "Something is not in the cache, and --offline forbids fetching it.",
  "archive-invalid": "An archive is damaged, of an unknown kind, or holds an entry that escapes.",
  "checksum-mismatch": "An archive does not have the pinned checksum.",
  "tree-edited": "The tree holds edits or commits that the command would overwrite.",
  "tree-unusable": "The tree is in a state that patchq cannot add to the queue.",
  "tree-ambiguous": "Files in the tree may have been changed by a person or put back by git.",
  "edit-unowned": "An edit belongs to no patch, or to several.",
  "reference-mismatch": "A file under `references` does not name the pin or the queue as the manifest says.",
  "variant-conflict": "A change would leave a patch that does not apply with one of the variants.",
  "order-matters": "Reordering the patches would change the tree.",
  "audit-failed": "The new queue would lose a change or undo upstream's, and no resolution explains it.",
  "check-failed": "`--commit` made no commit, because it would fail `check`. The change itself is made.",
  "queue-changed": "Files changed since the operation that is being continued or undone.",
  "merge-markers": "Git left conflict markers in a manifest, series, patch or .base.",
  "merge-ambiguous": "Two branches changed a queue in ways that can be merged in more than one way.",
  "handover-invalid": "A file for `resolve --import` is damaged, unsafe, or from a newer release.",
  "handover-misfit": "A hand-over was made for another queue, or its operation meets other conflicts here.",
  paused: "An operation is paused for a person.",
  "not-paused": "Nothing is paused.",
  unresolved: "Conflicts are still open.",
  "nothing-to-undo": "The operation log is empty.",
  "state-invalid": "State under .patchq/ is damaged or was written by a newer release.",
  io: "The file system refused a read or a write.",
  interrupted: "The run was interrupted.",
  bug: "A fault in patchq.",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** Where the error is, and what to do next. */
export interface ErrorDetails {
  file?: Text;
  line?: number;
  /** What to do next, with a command that can be pasted. */
  hint?: Text;
}

export class PatchqError extends Error {
  override readonly name = "PatchqError";

  constructor(
    readonly code: ErrorCode,
    message: Text,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

/** Anything thrown, as a PatchqError: a refusal by the operating system is `io`, and the rest are bugs. */
export function toPatchqError(thrown: unknown): PatchqError {
  if (thrown instanceof PatchqError) return thrown;
  if (thrown instanceof Error && "syscall" in thrown) return new PatchqError("io", thrown.message);
  return new PatchqError("bug", thrown instanceof Error ? (thrown.stack ?? thrown.message) : String(thrown));
}

/** Whether patchq gave up with one of these codes or, if none is named, for any cause but an interrupt. */
export function hasCode(thrown: unknown, ...codes: ErrorCode[]): thrown is PatchqError {
  return (
    thrown instanceof PatchqError && (codes.length > 0 ? codes.includes(thrown.code) : thrown.code !== "interrupted")
  );
}

/** For `catch`: gives nothing for an error that `hasCode` accepts, and throws any other again. */
export function ignoring(...codes: ErrorCode[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (!hasCode(thrown, ...codes)) throw thrown;
  };
}
