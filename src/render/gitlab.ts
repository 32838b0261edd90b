import { jsonDocument } from "../report/json.js";
import type { Report } from "../report/schema.js";
import { annotations } from "./annotations.js";

/** A GitLab code quality report. */
export function renderGitlab(report: Report, pathPrefix = ""): string {
  const issues = annotations(report, pathPrefix).map(({ rule, level, title, message, file, line, fingerprint }) => ({
    type: "issue",
    check_name: `patchq/${rule}`,
    description: `${title}: ${message.join("; ")}`,
    categories: ["Compatibility"],
    severity: level === "warning" ? "minor" : rule === "error" ? "blocker" : rule === "conflict" ? "critical" : "major",
    fingerprint,
    // GitLab requires a path even for an error that has no file.
    location: { path: file ?? (pathPrefix || "."), lines: { begin: line } },
  }));
  return jsonDocument(issues);
}
