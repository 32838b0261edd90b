import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { count, shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { writesOf } from "../replay/files.js";
import type { Resolution, Write } from "../replay/model.js";
import type { Session } from "../session/session.js";
import { keptModesOf } from "../working-copy/user-git.js";
import type { Conflicts } from "./conflicts.js";
import { choiceHints, isOverGitlink, writesFor } from "./file-conflict.js";
import { leftoverMarker, OWN_MARKER } from "./markers.js";

/** The changes in the tree as the paused patch's result. Throws if a conflict is still open. */
export function resolutionOf(conflicts: Conflicts, changes: readonly FileChange[]): Resolution {
  requireResolved(conflicts, changes);
  if (changes.length === 0 && conflicts.withHunksLeftOut().size === 0)
    requireNothingClean(conflicts.session, conflicts.pause);
  const check = conflicts.balanceCheck();
  const { session, pause } = conflicts;
  const hint = `if that is a mistake, correct it after: patchq edit ${session.word} ${shellWord(pause.labels.patch)}`;
  for (const problem of changes.flatMap((change) => check(change) ?? [])) session.warnings.push({ ...problem, hint });
  // A gitlink is an empty folder on disk, so its result is taken from the record.
  const chosen = conflicts.entries.flatMap(({ conflict, state }): Write[] =>
    conflict.kind === "file" && state === "patch" && isOverGitlink(conflict) ? conflict.patch.writes : [],
  );
  const writes = [...writesOf(changes), ...writesOf(conflicts.pause.gitlinks), ...chosen];
  return { kind: "files", writes, methods: methodsOf(conflicts) };
}

/** The chosen sides go into the index before the tree is read, where files do not tell their modes or who added a CR. */
export async function stageChosenModes({ entries, merged, session: { workingCopy } }: Conflicts): Promise<void> {
  const files = [...entries, ...merged].flatMap(({ conflict, state }) => {
    if (conflict.kind !== "file" || state === "open" || state === "edited") return [];
    const last = new Map(writesFor(conflict, state).map(({ path, version }) => [path, version]));
    return [...last].flatMap(([path, version]) => (version && version.mode !== "160000" ? [{ path, version }] : []));
  });
  const kept = files.length > 0 ? await keptModesOf(workingCopy) : undefined;
  const hasModes = kept?.executable && kept.symlinks;
  await workingCopy.worktree.stage(hasModes ? files.filter(({ version }) => version.data.includes("\r\n")) : files);
}

/** The method of each hunk that merged or took its proposal, so that it is not reported as resolved by hand. */
function methodsOf({ pause, entries }: Conflicts): (string | null)[] {
  if (pause.match) return [];
  const accepted = new Set(
    entries.flatMap(({ conflict, state }) =>
      state !== "proposal" || conflict.kind === "question" || conflict.kind === "site"
        ? []
        : [`${conflict.kind === "file" ? "" : conflict.line}:${toText(conflict.path)}`],
    ),
  );
  return (pause.report.patches[pause.index]?.hunks ?? []).map(({ status, method, path, newPath, conflicts }) => {
    const lines = conflicts?.map(({ line }) => line) ?? [""];
    const isAccepted = status === "proposed" && lines.every((line) => accepted.has(`${line}:${newPath ?? path}`));
    return (status === "merged" || isAccepted ? method : undefined) ?? null;
  });
}

function requireResolved(conflicts: Conflicts, changes: readonly FileChange[]): void {
  const { manifest, word } = conflicts.session;
  const conflictedFiles = new Map(conflicts.pause.conflictedFiles.map((conflicted) => [conflicted.path, conflicted]));
  const marked = changes.flatMap(({ path, before, after }) => {
    const own = conflictedFiles
      .get(path)
      ?.pieces.map((piece) => (typeof piece === "string" ? piece : [...piece.upstream, "\n", ...piece.patch].join("")));
    const text = after?.data ?? "";
    const line = own ? leftoverMarker(text, own) : leftoverMarker(text, [before?.data ?? ""], OWN_MARKER);
    return line === undefined ? [] : [{ path, line }];
  });
  const [first] = marked;
  if (first) {
    const more = marked.length > 1 ? `, and in ${count(marked.length - 1, "more file")}` : "";
    const accept = proposalsAnswerAll(conflicts)
      ? `\nor accept the proposals with: patchq resolve ${word} --continue --accept-proposals`
      : "";
    const details = {
      file: `${manifest.tree}/${toText(first.path)}`,
      line: first.line,
      hint: `edit them away, or run: patchq resolve ${word}${accept}`,
    };
    throw new PatchqError("unresolved", `conflict markers are left here${more}`, details);
  }
  const [open] = conflicts.blocking();
  if (open?.conflict.kind !== "file") return;
  const proposal = `take the proposal: patchq resolve ${word} --at ${open.number} --take proposal`;
  const ways = [...choiceHints(word, open.number, open.conflict), ...(open.conflict.proposal ? [proposal] : [])];
  const hint = ways.join("\nor ");
  throw new PatchqError("unresolved", open.conflict.note, {
    file: `${manifest.tree}/${toText(open.conflict.path)}`,
    hint,
  });
}

/** Whether accepting the proposals would answer the open conflicts and do nothing else, such as dropping the patch. */
function proposalsAnswerAll(conflicts: Conflicts): boolean {
  const blocking = new Set(conflicts.blocking());
  const taken = conflicts
    .meantByAll(conflicts.entries, "proposal")
    .filter(({ state, conflict }) => state === "open" && conflict.kind !== "site")
    .filter((entry) => conflicts.offers(entry).includes("proposal"));
  return taken.length > 0 && taken.length === blocking.size && taken.every((entry) => blocking.has(entry));
}

/** After `git reset --hard` or `git stash` even the hunks that had no conflict are gone, which is unlikely to be meant as an answer. */
function requireNothingClean(
  { manifest, word }: Session,
  { report, index, labels, gitlinks }: Conflicts["pause"],
): void {
  const hadCleanHunks = report.patches[index]?.hunks.some(({ status }) => status === "clean" || status === "merged");
  if (!hadCleanHunks || gitlinks.length > 0) return;
  const message = `${manifest.tree} has nothing left of ${labels.patch}, not even the hunks that applied`;
  const hint = `drop the patch with: patchq resolve ${word} --skip\nor start over after: patchq resolve ${word} --abort`;
  throw new PatchqError("unresolved", message, { hint });
}
