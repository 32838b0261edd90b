import { withGoneNames } from "../replay/gone-names.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Revision } from "../upstream/source.js";
import { searchingTarget } from "./at-target.js";

/** A bump's results with their gone names. The search may read the whole target, so it is no part of every replay. */
export async function findGoneNames(
  session: Session,
  results: PatchResult[],
  pins: { base: Revision; target: Revision },
): Promise<PatchResult[]> {
  if (pins.base.tree.id === pins.target.tree.id) return results;
  const named = await searchingTarget(session, pins, "names that are gone", (bump) => withGoneNames(results, bump));
  return named ?? results;
}
