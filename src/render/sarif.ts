import { jsonDocument } from "../report/json.js";
import type { Report } from "../report/schema.js";
import { type Annotation, annotations, RULES } from "./annotations.js";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESULT_RULES: Annotation["rule"][] = ["conflict", "blocked", "proposed", "sweep", "gone", "problem", "advice"];

/** SARIF 2.1.0. Findings are results; errors and warnings are about the run, so they are its notifications. */
export function renderSarif(report: Report, pathPrefix?: string, version?: string): string {
  const all = annotations(report, pathPrefix);
  const notifications = all.filter(({ rule }) => !RESULT_RULES.includes(rule));
  // Either every result has a baselineState or none has.
  const hasBaseline = report.trees.some((tree) => tree.known);
  const results = all
    .filter(({ rule }) => RESULT_RULES.includes(rule))
    .map((one) => ({
      ruleId: `patchq/${one.rule}`,
      ruleIndex: RESULT_RULES.indexOf(one.rule),
      ...notice(one),
      // GitHub reads only the second, and left to itself would merge the findings that share a line.
      partialFingerprints: { "patchq/v1": one.fingerprint, primaryLocationLineHash: one.fingerprint },
      baselineState: hasBaseline ? (one.known ? "unchanged" : "new") : undefined,
    }));
  const rules = RESULT_RULES.map((rule) => ({
    id: `patchq/${rule}`,
    shortDescription: { text: RULES[rule].title },
    fullDescription: { text: RULES[rule].help },
    help: { text: RULES[rule].help },
    defaultConfiguration: { level: rule === "advice" ? "warning" : "error" },
  }));
  const invocation = {
    executionSuccessful: notifications.every(({ level }) => level !== "error"),
    toolExecutionNotifications: notifications.map(notice),
  };
  const run = { tool: { driver: { name: "patchq", version, rules } }, invocations: [invocation], results };
  return jsonDocument({ $schema: SCHEMA, version: "2.1.0", runs: [run] });
}

function notice({ level, message, file, line }: Annotation): object {
  // In a SARIF message, brackets make a link and braces a placeholder.
  const text = message
    .join("\n")
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&");
  if (!file) return { level, message: { text } };
  // Half a surrogate pair would make the encoding throw, and the round trip replaces it.
  const uri = Buffer.from(file).toString().split("/").map(encodeURIComponent).join("/");
  const physicalLocation = { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: line } };
  return { level, message: { text }, locations: [{ physicalLocation }] };
}
