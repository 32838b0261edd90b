import { type Bytes, fromText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { count, printable, shortId } from "../base/text.js";
import { costWords } from "../report/cost.js";
import type { PatchReport, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type FileWrite, writeOver } from "../state/file-write.js";
import type { Plan } from "../state/plan.js";

/** The state file that holds a commit's message from the change until the commit is made. */
export const COMMIT_DUE = "commit-due";

type Change = Pick<TreeReport, "from" | "to" | "patches"> & Pick<Plan, "command" | "todo">;

/** The write that notes a change as still to be committed. With none, no earlier change is either. */
export function dueCommit({ project, name }: Session, change: Change | undefined): FileWrite[] {
  const message = change && fromText(`${printable(subjectOf(name, change))}\n\n${bodyOf(change.patches)}`);
  return writeOver(project, project.stateFile(name, COMMIT_DUE), message);
}

/** True of any change. */
export function plainSubject(name: string): string {
  return `Change the queue of ${name}`;
}

function subjectOf(name: string, { command, todo, from, to, patches }: Change): string {
  const [old, now] = [from, to].map((pin) => (from?.ref !== to?.ref && pin?.ref) || shortId(pin?.commit ?? ""));
  if (from?.commit !== to?.commit || (command === "rebase" && old !== now))
    return `Update ${name} from ${old} to ${now}`;
  const named = (files: string[]): string | undefined => (files.length > 1 ? `${files.length} patches` : files[0]);
  const [added, dropped] = ["added", "dropped"].map((action) =>
    named(patches.flatMap((patch) => (patch.action === action ? patch.file : []))),
  );
  const renamed = named(
    todo.flatMap(({ file, listed }) => (listed && listed.file !== file ? `${listed.file} to ${file}` : [])),
  );
  const deeds: Record<string, string | undefined> = {
    new: added && `Add ${added} to`,
    pick: added && `Backport ${added} to`,
    import: added && `Import ${added} into`,
    drop: dropped && `Drop ${dropped} from`,
    move: "Reorder the patches of",
    squash: "Squash patches of",
    split: "Split a patch of",
    rename: renamed ? `Rename ${renamed} in` : "Reword a patch of",
    resolve: "Repair the patches of",
    refresh: "Refresh the patches of",
    rebase: "Refresh the patches of",
  };
  // What was skipped at a pause may be the very thing that the command was to do.
  const isAsAsked = command === "drop" || patches.every(({ method }) => method !== "skipped");
  return isAsAsked && deeds[command] ? `${deeds[command]} ${name}` : plainSubject(name);
}

/** A paragraph on the files that had changed before the operation. */
export function earlierChanges(files: readonly string[]): Bytes {
  return files.length > 0
    ? fromText(`\nIt has changes that were made earlier, in ${listPaths(files.map(fromText))}.\n`)
    : "";
}

const NAMED_PATCHES = 20;

/** One line for each patch whose own change is different now. `review` shows the lines. */
function bodyOf(patches: readonly PatchReport[]): string {
  const lines = patches.flatMap((patch) => {
    const { file, action, status, interdiff, upstreamCommit } = patch;
    const taken =
      status === "upstreamed" &&
      `upstream has it${upstreamCommit ? ` in ${shortId(upstreamCommit.id)} (${upstreamCommit.subject})` : ""}`;
    const isChanged = interdiff?.some((line) => !line.startsWith("## "));
    const what = action === "added" || action === "dropped" ? action : isChanged && "changed";
    return what ? [printable(`- ${file}: ${[what, taken, costWords(patch)].filter(Boolean).join("; ")}`)] : [];
  });
  const [more, same] = [lines.length - NAMED_PATCHES, patches.length - lines.length];
  const other = lines.length > 0 ? "other " : "";
  return [
    ...lines.slice(0, NAMED_PATCHES),
    ...(more > 0 ? [`- and ${more} more`] : []),
    ...(same > 0 ? [`${count(same, `${other}patch makes`, `${other}patches make`)} the same change as before.`] : []),
    "",
  ].join("\n");
}
