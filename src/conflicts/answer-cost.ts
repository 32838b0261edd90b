import { costOfAnswer } from "../audit/audit.js";
import type { Bytes } from "../base/bytes.js";
import { getOrCreate, memoize } from "../base/collections.js";
import { countLines } from "../base/lines.js";
import { type FileVersion, isText, sameVersion } from "../base/version.js";
import type { FileConflict } from "../replay/model.js";
import type { Cost } from "../report/cost.js";
import type { Entry, LineRegion } from "./model.js";

/**
 * What an entry's answer gives up, or what another answer would, counted as the audit will count it. Undefined where
 * the conflict's own lines cannot tell, as for an edit that follows the code elsewhere.
 */
export function costOf({ conflict, state, text }: Entry, answer = state): Cost | undefined {
  if (conflict.kind === "question" || conflict.kind === "site" || answer === "open") return undefined;
  if (conflict.kind === "file")
    return answer === "upstream" || answer === "patch" ? fileCost(conflict, answer) : undefined;
  if (answer === "edited") return lineCost(conflict, text ?? "");
  if (answer === "upstream") return lineCost(conflict, conflict.upstream.join(""));
  if (answer === "both" || answer === "both-patch-first") return { lost: 0, undone: 0 };
  const { proposal } = conflict;
  // A rejected hunk's patch side is its proposal, where it has one.
  if (conflict.kind === "misfit" && proposal) return undefined;
  if (answer === "patch") return { ...lineCost(conflict, conflict.patch.join("")), ...NONE_LOST };
  return proposal && !proposal.relocations ? lineCost(conflict, proposal.lines.join("")) : undefined;
}

const NONE_LOST = { lost: 0, lostRemovals: undefined };

/** The screen asks again for every frame. */
const knownCosts = memoize((_: LineRegion) => new Map<Bytes, Cost>());

function lineCost(region: LineRegion, result: Bytes): Cost {
  const { base, upstream, patch, replacement = patch } = region;
  return getOrCreate(knownCosts(region), result, () =>
    costOfAnswer({ base: base.join(""), upstream: upstream.join(""), patch: replacement.join(""), result }),
  );
}

function fileCost({ versions, upstream, patch }: FileConflict, side: "upstream" | "patch"): Cost {
  const text = (version?: FileVersion): Bytes => (isText(version) ? version.data : "");
  const costOfFile = (result: FileVersion | undefined): Cost =>
    [result, versions.base, side === "upstream" ? versions.patch : versions.upstream].every(
      (one) => !one || isText(one),
    )
      ? costOfAnswer({
          ...{ base: text(versions.base), upstream: text(versions.upstream), patch: text(versions.patch) },
          result: text(result),
        })
      : { lost: 0, undone: 0 };
  // Besides the conflicted file, upstream's choice writes the files that the patch's choice would delete.
  const present = upstream.writes.filter(({ version }) => version);
  const own = versions.upstream ? present[0] : present.find(({ version }) => sameVersion(version, versions.patch));
  if (side === "upstream") {
    const { lost, lostRemovals } = costOfFile(own?.version);
    return { lost, lostRemovals, undone: 0, overruled: lost === 0 ? "patch" : undefined };
  }
  const cost = costOfFile(patch.writes.findLast(({ version }) => version)?.version);
  const undone = present
    .filter((write) => write !== own)
    .reduce((sum, { version }) => sum + countLines(text(version)), cost.undone);
  return { ...cost, ...NONE_LOST, undone, overruled: undone === 0 ? "upstream" : undefined };
}
