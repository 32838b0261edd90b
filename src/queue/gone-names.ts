import { PatchqError } from "../base/error.js";
import { withVerdicts } from "../cache/verdicts.js";
import { Bump } from "../replay/bump.js";
import { withGoneNames } from "../replay/gone-names.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Revision } from "../upstream/source.js";

/**
 * A bump's results with their gone names. The search may read the whole target, so it is no part of every replay. It
 * changes no result, so files that cannot be fetched for it stop nothing.
 */
export async function findGoneNames(
  session: Session,
  results: PatchResult[],
  { base, target }: { base: Revision; target: Revision },
): Promise<PatchResult[]> {
  if (base.tree.id === target.tree.id) return results;
  try {
    return await withVerdicts(session.upstream.cache, `${base.commit.id}-names`, (verdicts) =>
      withGoneNames(results, new Bump(base.tree, target.tree, verdicts)),
    );
  } catch (thrown) {
    if (!(thrown instanceof PatchqError) || !["offline", "fetch-failed"].includes(thrown.code)) throw thrown;
    const message = `names that are gone were not looked for: ${thrown.message}`;
    session.warnOnce({ code: "names-unchecked", message });
    return results;
  }
}
