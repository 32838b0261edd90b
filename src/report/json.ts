import { redact } from "../base/text.js";
import type { Problem, Report } from "./schema.js";

export function renderJson(report: Report): string {
  const trees = report.trees.map((tree) => ({
    ...tree,
    repo: tree.repo && redact(tree.repo),
    next: tree.next && redact(tree.next),
    problems: tree.problems.map(redacted),
    warnings: tree.warnings.map(redacted),
    error: tree.error && redacted(tree.error),
  }));
  return jsonDocument({ ...report, trees, error: report.error && redacted(report.error) });
}

/** JSON that parses to exactly `value`, with whatever a terminal or a CI runner would obey written as an escape. */
export function jsonDocument(value: unknown): string {
  const text = JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f\p{Bidi_Control}\u2028\u2029]|#(?=#(?:vso|teamcity)?\[)/giu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `${text}\n`;
}

function redacted(problem: Problem): Problem {
  const { message, file, hint } = problem;
  return { ...problem, message: redact(message), file: file && redact(file), hint: hint && redact(hint) };
}
