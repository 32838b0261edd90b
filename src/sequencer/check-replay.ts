import { differingPaths } from "../audit/results.js";
import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { applyQueueAt, needsNoPerson, patchReports, queueReport } from "../queue/replay-queue.js";
import { warnIfUnbalanced } from "../queue/unbalanced.js";
import { combine, inverse, pathsOf } from "../replay/files.js";
import type { PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type AuditedEntry, auditPass } from "./audit-plan.js";
import { warnIfEmptied } from "./fixups.js";
import { kindOf } from "./kinds.js";
import type { Pass, Replay } from "./model.js";
import { pinsOf, resultsOf } from "./replay-plan.js";

/** The report of a replay that can neither pause nor be written: a variant fails at its base, or a dry run has conflicts. */
export async function failureOf(session: Session, replay: Replay): Promise<TreeReport | undefined> {
  const pass = replay.passes.find(({ results }) => !needsNoPerson(results));
  if (!pass) return undefined;
  if (pass.failsAtBase) return queueReport(session, { ...replay, ...pass, failsAtBase: true }, "failed");
  const { file = "" } = pass.results.find(({ status }) => needsPerson(status))?.applied ?? {};
  if (!pass.own.has(file)) throw variantConflict(session, pass, file);
  if (replay.stop !== undefined) return undefined;
  return session.report("failed", { ...pinsOf(replay), patches: await patchReports(session, resultsOf(replay)) });
}

/** Refuses a wrong result, in any variant, as far as the replay has come. Gives what each entry loses. */
export async function checkReplay(session: Session, replay: Replay): Promise<AuditedEntry[]> {
  const { plan, passes, stop } = replay;
  if (plan.keepsTree && needsNoPerson(passes[0].results)) await requireSameTree(session, replay);
  const audited: AuditedEntry[] = [];
  for (const pass of passes) {
    const end = pass === passes.at(-1) ? stop : undefined;
    audited.push(...(await auditPass(session, replay, pass, end)));
    if (end !== undefined) return audited;
    requireAbsorbed(session, pass);
  }
  warnIfEmptied(
    session,
    passes.flatMap(({ members }) => members),
  );
  warnIfUnbalanced(session, resultsOf(replay));
  kindOf(plan).check?.(session, plan, resultsOf(replay));
  return audited;
}

export function variantConflict({ word }: Session, { variants }: Pass, file: string): PatchqError {
  const which = variants.length > 0 ? `the variant ${variants.join(", ")}` : "no variant";
  const hint = `a patch may not change or stand beside lines that only some of its variants have\ngive it a \`when\`, or put such an edit in a patch of its own: patchq new ${word} my-change --variant NAME`;
  const message = `nothing was written, because ${file} would not apply with ${which}`;
  return new PatchqError("variant-conflict", message, { hint });
}

function requireAbsorbed({ word }: Session, { results, members }: Pass): void {
  const astray = differingPaths(
    results.map(({ changes }) => changes),
    members.map(({ changes }) => changes),
  );
  if (astray.length === 0) return;
  const message = `nothing was written, because the patches with your edits in them would not give the edited ${listPaths(astray)}`;
  const hint = `put the edits in a patch of their own: patchq new ${word} my-change`;
  throw new PatchqError("audit-failed", message, { hint });
}

/** A patch that takes back an earlier one's change merges cleanly in front of it, and then takes back nothing. */
async function requireSameTree(session: Session, { plan, base, passes: [{ results }] }: Replay): Promise<void> {
  const net = (patches: readonly PatchResult[]): FileChange[] => combine(patches.map(({ changes }) => changes));
  const before = await applyQueueAt(session, base, await session.queue(plan.variants));
  const paths = pathsOf(combine([inverse(net(before)), net(results)]));
  if (paths.length === 0) return;
  const isAnswered = ({ applied, hunks }: PatchResult): boolean =>
    applied.resolution !== undefined || hunks.some(({ method }) => method === "remembered");
  if (results.some(isAnswered)) {
    const hint = "if that was not meant: patchq undo";
    session.warn("tree-changed", `with these answers, the ${plan.command} changes ${listPaths(paths)}`, { hint });
    return;
  }
  const message = `nothing was written, because in that order the patches leave ${listPaths(paths)} different`;
  const hint = `one patch builds on another; see them with: patchq which ${shellWord(`${session.manifest.tree}/${toText(paths[0] ?? "")}`)}`;
  throw new PatchqError("order-matters", message, { hint });
}
