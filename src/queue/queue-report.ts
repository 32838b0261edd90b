import { toText } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import type { Manifest } from "../manifest/manifest.js";
import { pinName, samePlace } from "../manifest/pin.js";
import { patchLocation } from "../manifest/queue.js";
import { upstreamStatus } from "../patch/describe.js";
import { changedText } from "../patch/hunk-body.js";
import type { Patch } from "../patch/model.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import { patchReport } from "../report/outcomes.js";
import type { PatchReport, TreeReport } from "../report/schema.js";
import { pinReport, type Session } from "../session/session.js";
import type { TodoEntry } from "../state/plan.js";
import type { Revision } from "../upstream/source.js";
import type { QueueResult } from "./replay-queue.js";

export async function queueReport(
  session: Session,
  { base, target, results, failsAtBase, variants = session.variants }: QueueResult,
  outcome: TreeReport["outcome"],
): Promise<TreeReport> {
  const needsBase = results.some(({ applied }) =>
    applied.hunks.some((hunk) => hunk.rejection && hunk.guess?.needsBase),
  );
  const elsewhere =
    samePlace(base.pin, session.manifest.pin) && !needsBase
      ? ""
      : `; if the patches were written on the pin, say so with: patchq refresh ${session.word} --from ${session.manifest.pin.id}`;
  return session.report(outcome, {
    from: pinReport(base),
    to: pinReport(failsAtBase ? base : target),
    patches: await patchReports(session, results),
    next: failsAtBase
      ? ((await submoduleAdvice(session.manifest, base, results)) ??
        `the queue fails where it was written; repair it with: patchq resolve ${session.word}${variants.map((name) => ` --variant ${name}`).join("")}${elsewhere}`)
      : undefined,
  });
}

export async function patchReports(session: Session, results: readonly PatchResult[]): Promise<PatchReport[]> {
  const { manifest } = session;
  const queue = await session.listed();
  return results.map((result) => {
    const { file, listed, action }: AppliedPatch & Partial<TodoEntry> = result.applied;
    const [origin, joins] = [listed?.file ?? file, action === "fixup"];
    const queued = joins ? undefined : queue.get(origin);
    const borrowed = queue.get(origin)?.entry.from ? true : undefined;
    const inTree = joins && !queue.has(origin) ? true : undefined;
    return patchReport(result, {
      location: inTree ? manifest.tree : borrowed ? manifest.file : patchLocation(manifest, joins ? origin : file),
      borrowed,
      inTree,
      upstreamStatus: queued && upstreamStatus(queued.patch.header),
      hunkTexts: queued && hunkTexts(queued.patch),
    });
  });
}

function hunkTexts({ sections }: Patch): string[] {
  return sections.flatMap(({ hunks }) => (hunks.length === 0 ? [""] : hunks.map(changedText)));
}

/** The report of a command that left the queue alone, and did not replay it. */
export async function unchangedReport(session: Session): Promise<TreeReport> {
  const { pin } = session.manifest;
  const to = { commit: pin.id, ref: pinName(pin) };
  const kept = (await session.wholeQueue()).map(({ file, location }): PatchReport => {
    return { file, location, subject: "", status: "clean", action: "kept", hunks: [], sweeps: [] };
  });
  return session.report("unchanged", { from: to, to, patches: kept });
}

/** The way on for a queue that fails because it patches files of upstream's submodules, which the tree lacks. */
async function submoduleAdvice(
  { file, mode, submodules }: Manifest,
  base: Revision,
  results: readonly PatchResult[],
): Promise<string | undefined> {
  const rejected = results.flatMap(({ applied }) => applied.hunks.filter(({ rejection }) => rejection));
  const folders = [...new Set(rejected.flatMap(({ path }) => foldersAbove(path)))];
  const entries = await base.tree.entries(folders);
  const folder = folders.find((_, index) => entries[index]?.mode === "160000");
  if (folder === undefined) return undefined;
  const cause = `a patch changes a file in ${toText(folder)}, which is a submodule of upstream`;
  if (submodules) return `${cause} that is left out, by \`exclude\` or by upstream's \`update = none\``;
  const modeToo = mode === "submodule" ? ", and choose another `mode`" : "";
  return `${cause}; to fill it in, write \`submodules: true\` under \`upstream\` in ${file}${modeToo}`;
}
