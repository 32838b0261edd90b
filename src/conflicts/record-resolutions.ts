import { type Bytes, toText } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import type { DiskChange } from "../git/worktree.js";
import { conflictKey } from "../replay/merge-buffer.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import { ResolutionStore } from "../state/resolutions.js";
import type { Conflicts } from "./conflicts.js";
import { isOverGitlink } from "./file-conflict.js";

/**
 * The answer to the whole merge is always kept. Single conflicts are kept too, unless the person also
 * changed something else: then each is only part of an answer, and would be wrong by itself.
 */
export function remember(
  session: Session,
  conflicts: Conflicts,
  changes: FileChange[],
  work: readonly DiskChange[],
): FileWrite[] {
  const { key, labels, gitlinks, fileConflicts } = conflicts.pause;
  if (!key) return [];
  const recorded = new ResolutionStore(session.project, session.name);
  const about = (paths: Bytes[]): { patch: string; paths: string[] } => ({
    patch: labels.patch,
    paths: paths.map(toText),
  });
  const hasGitlinks = gitlinks.length > 0 || fileConflicts.some(isOverGitlink);
  const paths = [...changes.map((change) => change.path), ...conflicts.paths()];
  const whole = hasGitlinks ? [] : recorded.remember(key, { ...about([...new Set(paths)]), changes });
  const disputed = new Set(fileConflicts.map((conflict) => conflict.path));
  if (!work.every(({ path }) => conflicts.isIntact(path) || disputed.has(path))) return whole;
  const answers = new Map<string, { path: Bytes; data: Bytes } | undefined>();
  for (const { conflict, text = "" } of conflicts.entries) {
    if (conflict.kind !== "lines") continue;
    const name = conflictKey(conflict);
    // Twin conflicts that were answered differently have no one answer.
    answers.set(
      name,
      answers.has(name) && answers.get(name)?.data !== text ? undefined : { path: conflict.path, data: text },
    );
  }
  return [
    ...whole,
    ...[...answers].flatMap(([name, answer]) =>
      answer ? recorded.remember(name, { ...about([answer.path]), data: answer.data }) : [],
    ),
  ];
}
