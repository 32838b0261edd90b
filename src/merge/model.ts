import type { Bytes } from "../base/bytes.js";

/** One stretch of a three-way merge. In order, a merge's regions cover all three texts. */
export interface Region {
  /** Who changed these lines: nobody, one side, both alike, or both differently. */
  kind: "same" | "upstream" | "patch" | "both" | "conflict";
  base: Bytes[];
  upstream: Bytes[];
  patch: Bytes[];
  /** The index of the region's first line in each text. */
  start: { base: number; upstream: number; patch: number };
  /** A resolver's proposal, or that of a rule which raised this conflict where the lines merge cleanly. */
  proposal?: Proposal;
  /** The lines of the base and of upstream as they were, where declared sweeps have been made in them. */
  unswept?: Bytes[];
}

/** These names are in reports and in stored pauses, so none may be taken away. */
export const PROPOSAL_METHODS = [
  "adjacent",
  "words",
  "whitespace",
  "moved",
  "deleted",
  "sweep",
  "contained",
  "nearby",
  "block",
  "expression",
  "resolver",
] as const;

/** A likely resolution of one whole conflict. */
export interface Proposal {
  method: (typeof PROPOSAL_METHODS)[number];
  /** What takes the conflict's place. */
  lines: Bytes[];
  /** Where upstream moved the code, the patch's edit follows it: `find` is whole lines that occur once in `path`. */
  relocations?: Relocation[];
  /** It follows from a declared sweep, so nobody is asked. */
  isDeclared?: boolean;
}

export interface Relocation {
  path: Bytes;
  find: Bytes;
  replace: Bytes;
}

/** What the proposal rules may know beyond the conflict itself. */
export interface Surroundings {
  /** The file's path at the target. */
  path: Bytes;
  /** The whole merge that the conflict is part of. */
  regions: Region[];
  sweeps: Sweep[];
  /** Other files to which upstream may have moved code, at the base ("" when new) and at the target. */
  others: { path: Bytes; base: Bytes; upstream: Bytes }[];
}

/** One token sequence replaced by another. */
export interface Sweep {
  /** As written in the patch; white space between tokens does not count when matching. */
  from: Bytes;
  to: Bytes;
  /** The files, by their path after the patch, in which the replacement was made. */
  paths?: Bytes[];
}

/** A replacement that a patch makes three or more times. */
export type InferredSweep = Required<Sweep>;

/** A replacement that a patch's `Sweep:` header asks for. */
export interface DeclaredSweep extends Sweep {
  /** Its scope. With none, the whole tree. */
  globs: string[];
}
