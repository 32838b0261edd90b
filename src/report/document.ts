import type { Status } from "../base/status.js";
import type { ReleaseReport } from "./schema.js";

// What a report says to a person, before a format lays it out. Nothing in it is escaped yet.

export type Tone = Status | "strong" | "faint";

/** Prose, prose with a tone, or a name, path or command that is shown to the letter. */
export type Span = string | { text: string; tone: Tone } | { code: string };

export type Line = Span[];

export type Figure =
  | { kind: "change"; of: "upstream" | "patch" | "proposal"; label: string; before: string[]; after: string[] }
  | { kind: "mismatch"; expected: string[]; found: string[]; line: number }
  | { kind: "interdiff"; lines: string[] }
  | { kind: "releases"; releases: ReleaseReport[] };

export interface ReportEntry {
  line: Line;
  notes?: Line[];
  figures?: Figure[];
}

export interface Section {
  title: string;
  entries: ReportEntry[];
  /** Background, which a short report shows only if all else fits. */
  isAside?: boolean;
}

/** One tree's part of a document that shows everything, such as a review. */
export interface Card {
  headline: Line;
  facts: Line[];
  entries: ReportEntry[];
}

/** The first screen. */
export interface Overview {
  headline: Line;
  facts: Line[];
  steps: ReportEntry[];
}

export function plain(line: Line): string {
  return line.map((span) => (typeof span === "string" ? span : "code" in span ? span.code : span.text)).join("");
}

export function joined(lines: Line[], separator: string): Line {
  return lines.flatMap((line, index) => (index ? [separator, ...line] : line));
}
