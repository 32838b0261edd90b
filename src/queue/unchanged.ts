import { pinName } from "../manifest/pin.js";

import type { PatchReport, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** The report of a command that left the queue alone, and did not replay it. */
export async function unchangedReport(session: Session): Promise<TreeReport> {
  const { pin } = session.manifest;
  const to = { commit: pin.id, ref: pinName(pin) };
  const kept = (await session.wholeQueue()).map(({ file, location }): PatchReport => {
    return { file, location, subject: "", status: "clean", action: "kept", hunks: [], sweeps: [] };
  });
  return session.report("unchanged", { from: to, to, patches: kept });
}
