import { pinName } from "../manifest/pin.js";
import { patchLocation } from "../manifest/queue.js";
import type { PatchReport, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** The report of a command that left the queue alone, and did not replay it. */
export async function unchangedReport(session: Session): Promise<TreeReport> {
  const { pin, patches } = session.manifest;
  await session.wholeQueue();
  const to = { commit: pin.id, ref: pinName(pin) };
  const kept = patches.map(({ file }): PatchReport => {
    const location = patchLocation(session.manifest, file);
    return { file, location, subject: "", status: "clean", action: "kept", hunks: [], sweeps: [] };
  });
  return session.report("unchanged", { from: to, to, patches: kept });
}
