import { type Bytes, toText } from "../base/bytes.js";
import { hasCode } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import type { FileChange } from "../base/version.js";
import { writeDiff } from "../patch/write.js";
import type { Problem } from "../report/schema.js";
import { writingOne } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { Session } from "../session/session.js";
import { readPause } from "../state/pause.js";
import { loadEdits, namedFiles, warnOfUntracked } from "../tree/edits.js";
import { inspectTree } from "../tree/inspect.js";

export interface DiffOptions extends Options {
  name?: string;
  /** Untracked files or folders to include. */
  add?: string[];
}

export interface PendingEdits {
  name: string;
  paths: string[];
  diff: Bytes;
  warnings: Problem[];
}

/** The edits that no patch has yet. During a pause, what the paused patch would become. */
export function diff(options: DiffOptions = {}): Promise<PendingEdits> {
  return writingOne(options.name, options, async (session) => {
    const changes = await pendingChanges(session, await namedFiles(session, options.add));
    const paths = changes.map(({ path }) => toText(path));
    return { name: session.name, paths, diff: writeDiff(changes), warnings: session.warnings };
  });
}

async function pendingChanges(session: Session, named: Bytes[]): Promise<FileChange[]> {
  const { workingCopy, manifest, word } = session;
  const pause = readPause(session.project, session.name);
  if (pause) return loadEdits(session, await workingCopy.editsFrom(pause.position.head, named));
  const state = await inspectTree(session, { named });
  await warnOfGitMarkers(session);
  if (!state.head) return [];
  if (state.doubt) {
    const message = `it is not clear who changed ${listPaths(state.doubt.paths)} in ${manifest.tree}: ${state.doubt.cause}`;
    session.warn("tree-ambiguous", message, { hint: `see what to do with: patchq status ${word}` });
  }
  await workingCopy.syncIndex(state);
  await warnOfUntracked(session);
  // Commits in the tree are in no patch either.
  const written = state.hasCommits && workingCopy.isQueueOfCommits ? state.snapshot?.head : undefined;
  return loadEdits(session, written ? await workingCopy.editsFrom(written, named) : state.edits);
}

/** Edits can be shown, and so rescued, while the patches are unreadable. But git's merge may have made some of them. */
async function warnOfGitMarkers(session: Session): Promise<void> {
  try {
    await session.wholeQueue();
  } catch (thrown) {
    if (!hasCode(thrown)) throw thrown;
    if (thrown.code === "merge-markers") session.warn(thrown.code, thrown.message, thrown.details);
  }
}
