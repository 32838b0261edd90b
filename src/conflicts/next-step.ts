import { needsPerson } from "../base/status.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import { isEdits, type TodoEntry } from "../state/plan.js";
import { choiceHints } from "./file-conflict.js";

/** The ways on from a pause, with the command for each. With no `result`, it is `verify` that has not passed. */
export function nextStep({ word, manifest }: Session, command: string, result: PatchResult | undefined): string {
  const verb = `patchq ${["rebase", "refresh", "merge"].includes(command) ? command : "resolve"} ${word}`;
  const giveUp = `give up with: ${verb} --abort`;
  if (!result) return `fix the files in ${manifest.tree} and try again with: ${verb} --continue\n${giveUp}`;
  const { file } = result.applied;
  const skip = isEdits(result.applied as TodoEntry) ? "set the edits aside" : "drop the patch";
  const [wholeFile] = result.fileConflicts;
  const hasConflicts =
    wholeFile !== undefined ||
    result.conflictedFiles.some(({ pieces }) =>
      pieces.some((piece) => typeof piece !== "string" && piece.kind !== "site"),
    );
  const keep = hasConflicts
    ? `keep it, and resolve its conflicts, with: patchq resolve ${word}`
    : `keep it with: ${verb} --continue`;
  const ways = result.match
    ? [`drop ${file} with: ${verb} --skip`, keep]
    : [
        `resolve ${file} on screen, in a terminal, with: patchq resolve ${word}`,
        ...(wholeFile
          ? [...choiceHints(word, 1, wholeFile).map((hint) => `or ${hint}`), `then go on with: ${verb} --continue`]
          : [`or edit the marked files in ${manifest.tree}, then: ${verb} --continue`]),
        ...(hasProposals(result) ? [`accept the proposals with: ${verb} --continue --accept-proposals`] : []),
        ...(needsPerson(result.status) ? [`${skip} with: ${verb} --skip`] : []),
      ];
  return [...ways, giveUp].join("\n");
}

function hasProposals({ conflictedFiles, fileConflicts }: PatchResult): boolean {
  return [...conflictedFiles.flatMap(({ pieces }) => pieces), ...fileConflicts].some(
    (piece) => typeof piece !== "string" && piece.kind !== "site" && piece.proposal,
  );
}
