import { type Audited, audit, type Cost, type Difference, lineCounts } from "../audit/audit.js";
import { type Bytes, toText } from "../base/bytes.js";
import { once, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { count } from "../base/text.js";
import type { FileChange, FileVersion } from "../base/version.js";
import type { UpstreamCommit } from "../objects/model.js";
import { decisionsIn } from "../promise/decisions.js";
import { Leeway } from "../promise/leeway.js";
import { misplacedBy } from "../promise/order.js";
import { beyondSweeps, sweptPaths } from "../replay/beyond-sweeps.js";
import { writesOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import { costWords, totalCost } from "../report/cost.js";
import type { PatchReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Pass, Start } from "./model.js";

const NAMED_LINES = 8;

export interface AuditedEntry extends Cost {
  entry: TodoEntry;
}

/** Audits the results before `end`, and refuses a lost or undone line that lies in nothing that a person decided. */
export async function auditPass(
  session: Session,
  { plan, base, target }: Start,
  pass: Pass,
  end?: number,
): Promise<AuditedEntry[]> {
  const results = pass.results.slice(0, end);
  const history = session.upstream.history(base, target);
  const costs = await audit(results.map(audited), { base: base.tree, target: target.tree, history });
  const faults = results.flatMap((result, index) => faultsIn(result, required(costs[index])));
  if (faults.length === 0 || plan.acceptLosses)
    return costs.map((cost, index) => ({ ...cost, entry: required(pass.todo[index]) }));
  throw undecided(
    session,
    faults,
    results.some(({ hunks }) => hunks.some(({ method }) => method === "remembered")),
  );
}

export function undecided(session: Session, faults: readonly string[], isRemembered = false): PatchqError {
  const message = ["nothing was written, because nobody decided this:", ...abridged(faults)];
  const accept = session.isPaused()
    ? `patchq resolve ${session.word} --continue --accept-losses`
    : "the same command with --accept-losses";
  const ways = [
    ...(isRemembered ? [`if a remembered answer is wrong: patchq resolve ${session.word} --forget`] : []),
    ...(session.isPaused() ? [`give up with: patchq resolve ${session.word} --abort`] : []),
    `if this is what you want, run ${accept}`,
  ];
  return new PatchqError("audit-failed", message.join("\n"), { hint: ways.join("\n") });
}

/** Gives each patch's report its counts. Those of edits go to the patch that takes the edits, or else to a warning. */
export function reportCosts(session: Session, entries: readonly AuditedEntry[], patches: PatchReport[]): void {
  const byFile = new Map(patches.map((patch) => [patch.file, Object.assign(patch, { lost: 0, undone: 0 })]));
  for (const { entry, ...differences } of entries) {
    const cost = lineCounts(differences);
    const patch = byFile.get(entry.action === "fixup" ? (entry.into ?? "") : entry.file);
    if (patch) Object.assign(patch, totalCost([patch, cost]));
    else if (costWords(cost)) session.warn("edits-changed", `the answer ${costWords(cost, "your edits")}`);
    // No interdiff shows what goes with a patch that is taken to be upstream's. A joined line may have its words in another order.
    const missing = [...differences.lost, ...differences.joined];
    if (patch?.action === "dropped" && patch.method && missing.length > 0)
      patch.notUpstream = abridged(missing.map(located));
  }
}

/** Edits and commits are in no patch file, so nothing else would keep the lines that they lose. */
export function saveLostWork(session: Session, entries: readonly AuditedEntry[]): void {
  for (const {
    entry: { listed, was, changes, resolution },
    lost,
  } of entries) {
    if ((listed && !was) || resolution?.kind === "drop") continue;
    const paths = new Set(lost.flatMap((difference) => difference.paths));
    session.save("the files as you had edited them are", writesOf(changes.filter(({ path }) => paths.has(path))));
  }
}

function located({ sign, line, paths }: Difference): string {
  return `${listPaths(paths)}: ${sign}${toText(line.slice(0, 100)).trimEnd()}`;
}

function abridged(lines: readonly string[]): string[] {
  const more = lines.length - NAMED_LINES;
  return [...lines.slice(0, NAMED_LINES), ...(more > 0 ? [`and ${count(more, "more line")}`] : [])];
}

function audited(result: PatchResult): Audited {
  const { applied, hunks, match } = result;
  const { old, now } = beyondSweeps(result);
  // A hunk that fails at its own base is in no whole-file change, so its own lines stand for it.
  const rejected = applied.hunks.flatMap(({ path, rejection }): FileChange[] => {
    const file = (lines: Bytes[]): FileVersion => ({ mode: "100644", data: lines.join("") });
    return rejection ? [{ path, before: file(rejection.expected), after: file(rejection.replacement) }] : [];
  });
  const moved = hunks.filter(({ path, placement }) => path !== placement.path);
  const taker: Partial<UpstreamCommit> | undefined = match?.commit;
  return {
    taken: taker?.changes,
    old: [...old, ...rejected],
    now,
    moved: new Map(moved.map(({ path, placement }) => [placement.path, path])),
  };
}

function faultsIn(result: PatchResult, { lost, undone, joined, reverted }: Cost): string[] {
  const { file, resolution } = result.applied;
  const leeway = once(() => new Leeway(decisionsIn(result)));
  const describe = (what: string, differences: Difference[]): string[] =>
    differences
      .filter(({ line, paths }) => !leeway().within(paths)(line))
      .map((difference) => `${file} would ${what}, in ${located(difference)}`);
  // An answer from the paused tree was checked against git's doing when it was given. A remembered one may not have been.
  const whole = resolution
    ? []
    : reverted
        .filter((path) => !sweptPaths(result).has(path))
        .map((path) => `${file} would undo all that upstream changed in ${toText(path)}`);
  return [
    ...whole,
    ...misplacedBy(result, leeway).map((path) => `${file} would put lines of ${toText(path)} in another place`),
    ...describe("lose its line", lost),
    ...describe("undo upstream's line", undone),
    ...describe("change a line", joined),
  ];
}
