import { groupBy } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import { count, shellWord, shortId } from "../base/text.js";
import { ACCEPT_NAMES, isSafe } from "../replay/accept.js";
import { alsoBringsFact } from "../report/also-brings.js";
import { costWords, ONLY_HERE, rememberedHunks, totalCost } from "../report/cost.js";
import { joined, type Line, type Overview, type ReportEntry, type Span } from "../report/document.js";
import { type Finding, isBehind, ofKind, questionsIn } from "../report/findings.js";
import { findingCounts, methodCounts, pinLabel, statusCounts } from "../report/phrases.js";
import type { TreeReport } from "../report/schema.js";

/** A `gate` asks whether the queue applies, a `forecast` what a bump would meet; a `change` rewrites the queue. */
export function purposeOf(command: string, tree: TreeReport): "gate" | "forecast" | "change" {
  if (command === "apply" || command === "check" || command === "export") return "gate";
  const dryRun = command === "rebase" && (tree.outcome === "judged" || tree.outcome === "failed");
  return command === "drift" || dryRun ? "forecast" : "change";
}

/** The answer, the facts behind it and what to do, in a number of lines that does not grow with the queue. */
export function overview(command: string, tree: TreeReport, found: Finding[]): Overview {
  const headline: Line = [{ text: tree.name, tone: "strong" }, ": ", ...headlineOf(command, tree, found)];
  const purpose = purposeOf(command, tree);
  if (tree.outcome === "error" || purpose === "gate") return { headline, facts: [], steps: [] };
  const facts = [...distance(tree), ...tallies(tree, found), ...caveats(tree), ...alsoBringsFact(tree)];
  if (tree.hostCommit) facts.push(["Committed as ", { code: shortId(tree.hostCommit) }]);
  return { headline, facts, steps: purpose === "forecast" ? whatToDo(tree, found) : [] };
}

const PAST = new Map([
  ["rebase", "rebased"],
  ["refresh", "refreshed"],
  ["resolve", "resolved"],
  ["merge", "merged the queues"],
  ["new", "added a patch"],
  ["edit", "ready to edit"],
  ["drop", "shortened the queue"],
  ["move", "reordered the queue"],
  ["rename", "renamed"],
  ["squash", "squashed patches"],
  ["split", "split a patch"],
  ["pick", "picked from upstream"],
  ["import", "imported"],
  ["init", "started a queue"],
]);

function headlineOf(command: string, tree: TreeReport, found: Finding[]): Line {
  const { outcome, from, to } = tree;
  const target = pinLabel(to ?? from);
  const isBump = from && to && from.commit !== to.commit;
  const revisions = isBump ? [" from ", ...pinLabel(from), " to ", ...target] : [" on ", ...target];
  const patches = count(tree.patches.length, "patch", "patches");
  const applies = `${patches} ${tree.patches.length === 1 ? "applies" : "apply"}`;
  const causes = found.length ? `: ${findingCounts(found)}` : "";
  const bad = (text: string): Span => ({ text, tone: "conflict" });
  const good = (text: string): Span => ({ text, tone: "clean" });
  if (outcome === "error") return [bad(`${command} could not run`)];
  if (command === "abort") return [good("aborted"), "; the queue is as it was, on ", ...target];
  if (command === "init" && outcome === "failed") {
    const fails = tree.patches.some(({ status }) => needsPerson(status));
    return [
      "the manifest is written, but ",
      bad(fails ? "the queue fails" : "the queue needs a look"),
      ...revisions,
      causes,
    ];
  }
  if (outcome === "paused")
    return [{ text: "paused", tone: "proposed" }, isBump ? " while moving" : "", ...(to ? revisions : []), causes];

  const purpose = purposeOf(command, tree);
  if (purpose === "forecast") {
    const subject = [isBump ? "moving to " : "the queue on ", ...target];
    const dryRun = command === "drift" ? "" : " (nothing was changed)";
    const usesRecorded = rememberedHunks(tree.patches.flatMap(({ hunks }) => hunks)) > 0;
    const clear = good(usesRecorded ? "needs no person in this clone" : "needs no person");
    if (failsAtBase(tree, found))
      return [...subject, " ", bad("does not apply"), causes, "; no other revision was checked", dryRun];
    // Unlike drift, a rebase does not fail for new sites or gone names.
    if (command === "rebase" && found.length && found.every(({ kind }) => kind === "sweep" || kind === "gone"))
      return [
        ...subject,
        " ",
        good("would finish"),
        ` and leave ${findingCounts(found)}${ofKind(found, "gone").length ? "" : " uncovered"}`,
        dryRun,
      ];
    if (found.length && found.every(isBehind)) return [bad("the pin is behind"), "; ", ...subject, " ", clear];
    if (found.length) return [...subject, " ", bad("needs a person"), causes, dryRun];
    // With no distance, drift had no releases to compare the pin with.
    const isCurrent = !isBump && (command !== "drift" || tree.behind !== undefined);
    return !isCurrent ? [...subject, " ", clear, dryRun] : [good("up to date"), " at ", ...target];
  }
  if (outcome === "failed") {
    return [bad(`${command} failed`), ...revisions, causes, command === "check" ? "" : "; nothing was changed"];
  }
  if (purpose === "gate") {
    if (outcome === "unchanged" && !to && !from) return ["an operation is paused, so the files stay as they are"];
    const where = (word: string): Line => (tree.writtenTo ? [word, { code: tree.writtenTo }] : []);
    if (command === "export") return [good("exported"), ` ${patches}`, ...where(" to ")];
    if (command === "check" || outcome === "judged") return [good(applies), " on ", ...target];
    return [good(outcome === "done" ? "applied" : "already has"), ` ${patches} on `, ...target, ...where(", in ")];
  }
  if (outcome === "unchanged" && command !== "edit")
    return [good("nothing to change in the queue"), `; ${patches} on `, ...target];
  return outcome === "judged"
    ? [good(`${command} would succeed`), ...revisions, " (nothing was changed)"]
    : [good(PAST.get(command) ?? "done"), ...revisions];
}

/** A queue that fails where it was written is reported against that revision, whatever the target was. */
function failsAtBase({ from, to }: TreeReport, found: Finding[]): boolean {
  return from?.commit === to?.commit && ofKind(found, "conflict").length > 0;
}

const NAMED_RELEASES = 4;

function distance({ behind, from, releases, newestClearRelease }: TreeReport): Line[] {
  const lines: Line[] = [];
  if (behind?.commits) {
    const days = behind.days > 0 ? ` and ${count(behind.days, "day")}` : "";
    lines.push(["The pin, ", ...pinLabel(from), `, is ${count(behind.commits, "commit")}${days} behind`]);
  }
  if (behind?.pinOnly) lines.push([`The pin has ${count(behind.pinOnly, "commit")} that the target lacks`]);
  if (behind?.releases.length) {
    const newest = behind.releases.slice(-NAMED_RELEASES).map((ref) => [{ code: ref }]);
    const older = behind.releases.length > NAMED_RELEASES ? "…, " : "";
    lines.push([`${count(behind.releases.length, "newer release")}: ${older}`, ...joined(newest, ", ")]);
  }
  if (newestClearRelease) lines.push(["The newest release that needs no person is ", { code: newestClearRelease }]);
  else if (releases?.length) lines.push(["Every newer release needs a person"]);
  return lines;
}

function tallies(tree: TreeReport, found: Finding[]): Line[] {
  const { patches } = tree;
  const hunks = patches.flatMap((patch) => patch.hunks);
  const actions = groupBy(patches, (patch) => patch.action);
  const lines: Line[] = [];
  if (patches.length) {
    const allHunks = actions.has(undefined)
      ? statusCounts(patches)
      : [[...actions].map(([action, some]) => `${some.length} ${action}`).join(", ")];
    lines.push([`${count(patches.length, "patch", "patches")}: `, ...allHunks]);
  }
  // These are the hunks as they were before any edit joined them, which says something only if they met a change.
  if (hunks.length && (tree.from?.commit !== tree.to?.commit || hunks.some(({ status }) => status !== "clean")))
    lines.push([`${count(hunks.length, "hunk")}: `, ...statusCounts(hunks)]);
  if (tree.known && found.length) {
    const known = found.filter((finding) => finding.known).length;
    lines.push([`Against the baseline: ${found.length - known} new, ${known} known`]);
  }
  return lines;
}

/** What a good headline must not hide: resolutions that only this clone has, and lines that were given up. */
function caveats({ name, outcome, patches, releases = [] }: TreeReport): Line[] {
  const remembered = rememberedHunks(patches.flatMap(({ hunks }) => hunks));
  const usingRecorded = releases.filter((release) => release.remembered).map(({ ref }) => [{ code: ref }]);
  const cost = costWords(totalCost(patches));
  const lines: Line[] = [];
  const resolved = `${count(remembered, "hunk is", "hunks are")} resolved`;
  // Once the answers are in the patch files, other clones have them too.
  if (remembered && outcome === "done")
    lines.push(
      [{ text: `${resolved} by remembered answers`, tone: "proposed" }],
      ["To be asked again, undo this and run ", { code: `patchq resolve ${shellWord(name)} --forget` }],
    );
  else if (remembered) lines.push([{ text: `${resolved} ${ONLY_HERE}`, tone: "proposed" }]);
  if (usingRecorded.length) lines.push(["Hunks at ", ...joined(usingRecorded, ", "), ` are resolved ${ONLY_HERE}`]);
  if (cost) lines.push([{ text: `The result ${cost}`, tone: "proposed" }]);
  return lines;
}

function whatToDo(tree: TreeReport, found: Finding[]): ReportEntry[] {
  const [blocked, sites] = [ofKind(found, "blocked"), ofKind(found, "sweep")];
  const questions = questionsIn(found);
  const conflicts = ofKind(
    questions.flatMap(({ kind, finding }) => (kind === "conflict" ? finding : [])),
    "conflict",
    "proposed",
  );
  const [safe, others]: [string[], string[]] = [[], []];
  for (const { kind, finding, method = "other" } of questions)
    if (kind === "proposed" && "patch" in finding) (isSafe(method, finding.patch) ? safe : others).push(method);
  const entries: ReportEntry[] = [];
  if (failsAtBase(tree, found)) entries.push({ line: ["Run ", { code: `patchq resolve ${shellWord(tree.name)}` }] });
  // `--to` takes a revision, and only a git upstream has a distance.
  if (tree.behind && tree.to && tree.to.commit !== tree.from?.commit) {
    const names = new Set([...safe.map(() => "safe"), ...acceptedNames(tree)]);
    const flags = `${names.size ? ` --accept ${[...names].join(",")}` : ""}${sites.length ? " --extend-sweeps" : ""}`;
    // In full, since a server cannot be asked for an abbreviated id.
    const target = shellWord(tree.to.ref ?? tree.to.commit);
    entries.push({ line: ["Run ", { code: `patchq rebase ${shellWord(tree.name)} --to ${target}${flags}` }] });
  }
  if (safe.length)
    entries.push({
      line: [{ code: "--accept safe" }, ` takes ${count(safe.length, "proposal")}: ${methodCounts(safe)}`],
    });
  if (others.length)
    entries.push({
      line: [`Review ${count(others.length, "proposal")} on the conflict screen: ${methodCounts(others)}`],
    });
  if (sites.length) {
    const files = count(new Set(sites.map(({ site }) => site.path)).size, "file");
    entries.push({ line: [{ code: "--extend-sweeps" }, ` covers ${findingCounts(sites)} in ${files}`] });
  }
  const gone = ofKind(found, "gone");
  if (gone.length) {
    const offers = gone.some((use) => use.gone.renamedTo) ? "; the conflict screen offers upstream's new names" : "";
    entries.push({ line: [`Mend ${findingCounts(gone)} in the patches' own lines${offers}`] });
  }
  if (conflicts.length) {
    entries.push(byHand(conflicts.map(({ patch, hunk }) => hunk?.newPath ?? hunk?.path ?? patch.location)));
  }
  if (blocked.length) entries.push({ line: [`${findingCounts(blocked)} can be checked only after that`] });
  return entries;
}

/** What `--accept` must name for the proposals that a forecast took as accepted. */
function acceptedNames({ patches }: TreeReport): string[] {
  return ACCEPT_NAMES.flatMap((name) =>
    patches
      .filter((patch) => [patch, ...patch.hunks].some(({ status, method }) => method === name && !needsPerson(status)))
      .map((patch) => (isSafe(name, patch) ? "safe" : name)),
  );
}

const NAMED_FILES = 6;

function byHand(paths: string[]): ReportEntry {
  const files = [...groupBy(paths, (path) => path)].sort(([, a], [, b]) => b.length - a.length);
  const named = files.length > NAMED_FILES ? files.slice(0, NAMED_FILES - 1) : files;
  const notes = named.map(([path, uses]): Line => [{ code: path }, uses.length > 1 ? ` (${uses.length})` : ""]);
  if (named.length < files.length) notes.push([`and ${count(files.length - named.length, "more file")}`]);
  const work = { text: `Resolve ${count(paths.length, "conflict")} by hand`, tone: "conflict" as const };
  if (files.length === 1) return { line: [work, ", in ", { code: paths[0] ?? "" }] };
  return { line: [work, `, in ${count(files.length, "file")}:`], notes };
}
