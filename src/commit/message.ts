import { type Bytes, fromText } from "../base/bytes.js";
import { listPaths } from "../base/paths.js";
import { count, printable, shortId } from "../base/text.js";
import { costWords } from "../report/cost.js";
import type { PatchReport, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { type FileWrite, writeOver } from "../state/file-write.js";

/** The state file that holds a commit's message from the change until the commit is made. */
export const COMMIT_DUE = "commit-due";

type Change = Pick<TreeReport, "from" | "to" | "patches">;

export function commitMessage(name: string, { from, to, patches }: Change): Bytes {
  const label = (pin: TreeReport["to"]): string => pin?.ref ?? shortId(pin?.commit ?? "");
  const subject =
    from?.commit === to?.commit
      ? `Refresh the patches of ${name}`
      : `Update ${name} from ${label(from)} to ${label(to)}`;
  return fromText(`${printable(subject)}\n\n${bodyOf(patches)}`);
}

/** A paragraph on the files that had changed before the operation. */
export function earlierChanges(files: readonly string[]): Bytes {
  return files.length > 0
    ? fromText(`\nIt has changes that were made earlier, in ${listPaths(files.map(fromText))}.\n`)
    : "";
}

/** The write that notes a change as still to be committed. With none, no earlier change is either. */
export function dueCommit(session: Session, change: Change | undefined): FileWrite[] {
  return writeOver(session.project, session.stateFile(COMMIT_DUE), change && commitMessage(session.name, change));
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
