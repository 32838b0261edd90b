import { PatchqError } from "../base/error.js";
import { needsPerson } from "../base/status.js";
import { patchReports, queueReport } from "../queue/queue-report.js";
import { needsNoPerson } from "../queue/replay-queue.js";
import { warnIfUnbalanced } from "../queue/unbalanced.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type AuditedEntry, auditPass } from "./audit-plan.js";
import { warnIfEmptied } from "./fixups.js";
import type { Replay } from "./model.js";
import { pinsOf, resultsOf } from "./replay-plan.js";

/** The report of a replay that can neither pause nor be written: a variant fails at its base, or a dry run has conflicts. */
export async function failureOf(session: Session, replay: Replay): Promise<TreeReport | undefined> {
  const pass = replay.passes.find(({ results }) => !needsNoPerson(results));
  if (!pass) return undefined;
  if (pass.failsAtBase) return queueReport(session, { ...replay, ...pass, failsAtBase: true }, "failed");
  const { file = "" } = pass.results.find(({ status }) => needsPerson(status))?.applied ?? {};
  if (!pass.own.has(file)) throw variantConflict(session, pass.variants, file);
  if (replay.stop !== undefined) return undefined;
  return session.report("failed", { ...pinsOf(replay), patches: await patchReports(session, resultsOf(replay)) });
}

/** Audits every variant, as far as the replay has come. Gives what each entry loses. */
export async function checkReplay(session: Session, replay: Replay): Promise<AuditedEntry[]> {
  const { passes, stop } = replay;
  const audited: AuditedEntry[] = [];
  for (const pass of passes) {
    const end = pass === passes.at(-1) ? stop : undefined;
    audited.push(...(await auditPass(session, replay, pass, end)));
    if (end !== undefined) return audited;
  }
  warnIfEmptied(
    session,
    passes.flatMap(({ members }) => members),
  );
  warnIfUnbalanced(session, resultsOf(replay));
  return audited;
}

export function variantConflict({ word }: Session, variants: readonly string[], file: string): PatchqError {
  const which = variants.length > 0 ? `the variant ${variants.join(", ")}` : "no variant";
  const hint = `a patch may not change or stand beside lines that only some of its variants have\ngive it a \`when\`, or put such an edit in a patch of its own: patchq new ${word} my-change --variant NAME`;
  const message = `nothing was written, because ${file} would not apply with ${which}`;
  return new PatchqError("variant-conflict", message, { hint });
}
