import { posix } from "node:path";
import { count, printable, redact } from "../base/text.js";
import { ONLY_HERE, patchCostWords, rememberedHunks } from "../report/cost.js";
import { plain } from "../report/document.js";
import { type Finding, findings, identifier, levelOf, placeOf } from "../report/findings.js";
import { adviceMessage, findingMessage, problemLines } from "../report/phrases.js";
import type { HunkReport, PatchReport, Problem, Report, TreeReport } from "../report/schema.js";

/** A finding or a warning, pinned to a line of the host repository. */
export interface Annotation {
  rule: Finding["kind"] | "advice" | "warning";
  level: "error" | "warning";
  title: string;
  /** Printable lines, of which the first stands alone. */
  message: string[];
  /** Only an error of the whole run can lack one. */
  file?: string;
  line: number;
  fingerprint: string;
  /** Set when there was a baseline. */
  known?: boolean;
  hunk?: HunkReport;
}

export const RULES: Record<Annotation["rule"], { title: string; help: string }> = {
  error: { title: "Could not run", help: "patchq could not check the queue. The message names the cause." },
  advice: {
    title: "Probably obsolete",
    help: "Upstream seems not to need this patch. Check the evidence, then run patchq drop.",
  },
  problem: { title: "Problem with the queue", help: "The manifest, the patch files and the tree do not agree." },
  conflict: { title: "Conflict", help: "A hunk does not fit upstream's lines. Resolve it with patchq resolve." },
  blocked: { title: "Blocked hunk", help: "The hunk lies on an earlier patch's unresolved hunk. Resolve that first." },
  proposed: {
    title: "Proposal to review",
    help: "A rule has a likely answer. Review it, then name its method in patchq rebase --accept.",
  },
  sweep: {
    title: "New sweep site",
    help: "Upstream added a place that the patch's repeated edit misses. Run patchq rebase --extend-sweeps.",
  },
  gone: {
    title: "Gone name",
    help: "A line that the patch adds uses a name that upstream no longer has. Mend the line after the rebase.",
  },
  warning: { title: "Warning", help: "Nothing failed, but the queue deserves a look." },
};

const RANKS = Object.keys(RULES);

/** Advice to drop, then new before known and worst first, because services show only the first few. */
export function annotations(report: Report, pathPrefix = ""): Annotation[] {
  const ofRun = report.error ? ofProblems(undefined, "error", [report.error]) : [];
  const ofTrees = report.trees.flatMap((tree) => [
    ...tree.patches.flatMap((patch) => ofAdvice(patch, tree)),
    ...findings(tree).map((finding) => ofFinding(finding, tree)),
    ...ofProblems(tree, "warning", [...tree.warnings, ...tree.patches.flatMap(caveats)]),
  ]);
  const rank = ({ rule, level }: Annotation): number =>
    RANKS.indexOf(rule) + (level === "error" || rule === "advice" ? 0 : RANKS.length);
  return [...ofRun, ...ofTrees]
    .map((one) => ({ ...one, file: one.file && redact(inHost(one.file, pathPrefix)) }))
    .sort((a, b) => rank(a) - rank(b));
}

/** The other formats say these in their overview, which a list of annotations lacks. */
function caveats(patch: PatchReport): Problem[] {
  const { file, location } = patch;
  const [remembered, cost] = [rememberedHunks(patch.hunks), patchCostWords(patch)];
  const message = `${count(remembered, "hunk")} of ${file} ${remembered === 1 ? "is" : "are"} resolved ${ONLY_HERE}`;
  return [
    ...(remembered ? [{ code: "remembered" as const, message, file: location }] : []),
    ...(cost ? [{ code: "given-up" as const, message: `${file}: ${cost}`, file: location }] : []),
  ];
}

function inHost(file: string, pathPrefix: string): string {
  return posix.isAbsolute(file) || file.includes("://") ? file : posix.join(pathPrefix, file);
}

function ofAdvice(patch: PatchReport, tree: TreeReport): Annotation[] {
  const message = adviceMessage(patch).map(printable);
  if (message.length === 0) return [];
  const { fingerprint } = identifier(tree)("advice", patch.file);
  const title = printable(`${tree.name}: ${RULES.advice.title}`);
  return [{ rule: "advice", level: "warning", title, message, file: patch.location, line: 1, fingerprint }];
}

function ofFinding(finding: Finding, tree: TreeReport): Annotation {
  const { file, line } = placeOf(finding, tree);
  return {
    rule: finding.kind,
    level: levelOf(finding, tree),
    title: printable(`${tree.name}: ${RULES[finding.kind].title}${finding.known ? " (known)" : ""}`),
    message: findingMessage(finding).map(printable),
    file,
    line: Math.max(line ?? 1, 1),
    fingerprint: finding.fingerprint,
    known: tree.known && finding.known,
    hunk: "hunk" in finding ? finding.hunk : undefined,
  };
}

/** These are no findings of a tree, but services want a fingerprint for them all the same. */
function ofProblems(tree: TreeReport | undefined, rule: "error" | "warning", problems: Problem[]): Annotation[] {
  const name = tree?.name ?? "patchq";
  const identify = identifier({ name });
  return problems.map((problem) => ({
    rule,
    level: rule,
    title: printable(`${name}: ${RULES[rule].title}`),
    message: problemLines(problem).map((line) => printable(plain(line))),
    file: problem.file ?? tree?.manifest,
    line: Math.max(problem.line ?? 1, 1),
    fingerprint: identify(`other ${rule}`, problem.code, problem.file ?? "").fingerprint,
  }));
}
