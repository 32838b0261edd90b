import type { Bytes } from "../base/bytes.js";
import type { UpstreamMatch } from "./model.js";

/** A match with its commits as ids. */
export interface KeptMatch extends Omit<UpstreamMatch, "commit" | "revert" | "unreverted"> {
  commit?: string;
  revert?: string;
  unreverted?: KeptMatch;
}

export interface Verdict {
  /** What history says about a patch, if anything. */
  match?: KeptMatch;
  /** For a patch that was dropped on that word: each hunk's path and line at the target. */
  places?: [Bytes, number][];
  /** For a conflict: the commit that caused it, and all that changed its lines. */
  blame?: KeptBlame;
  /** What a search of the bump gave, as JSON. */
  found?: string;
}

export interface KeptBlame {
  cause?: string;
  touching: string[];
  /** Those of them that change only white space there. */
  reformats: string[];
}

export interface Verdicts {
  get(key: string): Verdict | undefined;
  set(key: string, verdict: Verdict): void;
}
