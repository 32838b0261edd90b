import { withVerdicts } from "../cache/verdicts.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import { rebaseQueue } from "../replay/rebase-queue.js";
import type { Session } from "../session/session.js";
import type { Revision } from "../upstream/source.js";
import { resolverOf } from "./resolver.js";

/** Merges patches from a base onto a target. `apply` and `check` use no recorded resolutions, so that every machine agrees. */
export function rebaseOnto(
  session: Session,
  patches: readonly AppliedPatch[],
  base: Revision,
  target: Revision,
  remembers: boolean,
): Promise<PatchResult[]> {
  const isBump = base.commit.id !== target.commit.id && session.upstream.hasHistory(base, target);
  const inputs = {
    base: base.tree,
    target: target.tree,
    history: isBump ? session.upstream.history(base, target) : undefined,
    targetCommit: isBump ? target.commit : undefined,
    resolver: remembers ? resolverOf(session, patches, { base, target }) : undefined,
    recorded: remembers ? session.resolutions : undefined,
    progress: session.options.progress,
  };
  if (!isBump || !remembers) return rebaseQueue(patches, inputs);
  return withVerdicts(session.upstream.cache, base.commit.id, (verdicts) =>
    rebaseQueue(patches, { ...inputs, verdicts }),
  );
}
