import { posix } from "node:path";
import { plain } from "../report/document.js";
import { byPatch, type Finding, findings, levelOf } from "../report/findings.js";
import {
  adviceMessage,
  findingCounts,
  findingMessage,
  nextLines,
  otherCommitLines,
  problemLines,
  sourceOf,
} from "../report/phrases.js";
import type { PatchReport, Problem, Report, TreeReport } from "../report/schema.js";
import { draw } from "./figures.js";
import { escaped } from "./markup.js";
import { overview } from "./overview.js";
import { figuresOf } from "./sections.js";
import { painter } from "./terminal.js";

interface Case {
  name: string;
  file?: string;
  result?: { tag: "failure" | "error" | "skipped"; type?: string; message: string; lines: string[] };
}

interface Suite {
  name: string;
  cases: Case[];
  output: string[];
}

/** JUnit XML: a suite for each tree, with a case for its manifest and one for each patch, so that names last. */
export function renderJunit(report: Report, pathPrefix = ""): string {
  const suites = report.trees.map((tree) => treeSuite(report.command, tree, pathPrefix));
  if (report.error) {
    suites.unshift({ name: "patchq", cases: [{ name: report.command, result: errorOf(report.error) }], output: [] });
  }
  const totals = { name: `patchq ${report.command}`, ...tally(suites.flatMap(({ cases }) => cases)) };
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ ...totals, skipped: undefined })}>`,
    ...suites.flatMap(({ name, cases, output }) => [
      `  <testsuite${attributes({ name, ...tally(cases) })}>`,
      ...cases.map((one) => caseElement(name, one)),
      `    <system-out>${output.map(escaped).join("\n")}</system-out>`,
      "  </testsuite>",
    ]),
    "</testsuites>",
  ];
  return `${lines.join("\n")}\n`;
}

function treeSuite(command: string, tree: TreeReport, pathPrefix: string): Suite {
  const found = findings(tree);
  const ofPatch = byPatch(found);
  const manifest = {
    name: tree.manifest,
    file: posix.join(pathPrefix, tree.manifest),
    result: tree.error ? errorOf(tree.error) : resultOf(ofPatch.get(undefined), tree),
  };
  const patches = tree.patches.map((patch) => ({
    name: patch.file,
    file: posix.join(pathPrefix, patch.location),
    result: withEvidence(resultOf(ofPatch.get(patch), tree), patch),
  }));
  const { headline, facts } = overview(command, tree, found);
  const output = [
    plain(headline),
    ...tree.patches.flatMap(adviceMessage),
    ...[...facts, ...tree.warnings.flatMap(problemLines)].map(plain),
  ];
  return { name: tree.name, cases: [manifest, ...patches], output: [...output, ...nextLines(tree)] };
}

/** JUnit has no warning; a case with nothing worse is skipped, which viewers show without failing. */
function resultOf(found: Finding[] | undefined, tree: TreeReport): Case["result"] {
  if (!found) return undefined;
  const failing = found.find((finding) => levelOf(finding, tree) === "error");
  const canvas = { paint: painter(), width: 120, verbose: false };
  const lines = found.flatMap((finding) => {
    const [first, ...rest] = findingMessage(finding);
    const hunk = "hunk" in finding ? finding.hunk : undefined;
    const place = "hunk" in finding ? `${sourceOf(finding.patch, hunk)}: ` : "";
    const below = [...rest, ...figuresOf(hunk).flatMap((figure) => draw(figure, canvas))];
    return [`${place}${first}${finding.known ? " (known)" : ""}`, ...below.map((line) => `  ${line}`)];
  });
  const message = `${findingCounts(found)}${found.every(({ known }) => known) ? " (known)" : ""}`;
  return { tag: failing ? "failure" : "skipped", type: failing?.kind, message, lines };
}

function withEvidence(result: Case["result"], patch: PatchReport): Case["result"] {
  const commits = otherCommitLines(patch).map(plain);
  return result && { ...result, lines: [...adviceMessage(patch), ...result.lines, ...commits] };
}

function errorOf(problem: Problem): Case["result"] {
  const lines = problemLines(problem).map(plain);
  return { tag: "error", type: problem.code, message: lines[0] ?? "", lines };
}

function caseElement(classname: string, { name, file, result }: Case): string {
  const open = `    <testcase${attributes({ classname, name, file })}`;
  if (!result) return `${open}/>`;
  const { tag, type, message, lines } = result;
  const element = `<${tag}${attributes({ type, message })}>${lines.map(escaped).join("\n")}</${tag}>`;
  return `${open}>\n      ${element}\n    </testcase>`;
}

function tally(cases: Case[]): Record<string, number> {
  const having = (tag: string): number => cases.filter(({ result }) => result?.tag === tag).length;
  return { tests: cases.length, failures: having("failure"), errors: having("error"), skipped: having("skipped") };
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? "" : ` ${name}="${escaped(`${value}`)}"`))
    .join("");
}
