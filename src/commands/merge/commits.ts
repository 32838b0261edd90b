import fs from "node:fs";
import { PatchqError } from "../../base/error.js";
import type { HostHistory } from "../../host/host-history.js";

export interface CommitOptions {
  /** The host's commit to merge in. By default, the one that git is merging, rebasing, picking or reverting. */
  incoming?: string;
  /** The commit that it is merged into; HEAD by default. */
  current?: string;
  /** What both sides started from; their merge base by default. */
  ancestor?: string;
}

/** The host's commits that a merge is about. */
export interface MergeCommits {
  /** Several after a criss-cross merge. */
  ancestors: string[];
  current: string;
  incoming: string;
  /** Trees whose files git may have written, and that are therefore nobody's work. */
  byGit: string[];
  /** HEAD is the merge already. */
  isCommitted?: boolean;
}

export async function mergeCommits(history: HostHistory, options: CommitOptions): Promise<MergeCommits> {
  const found = options.incoming ? { incoming: await history.commit(options.incoming) } : await underWay(history);
  const { incoming, isCommitted }: Found = found;
  const current = await history.commit(options.current ?? (isCommitted ? "HEAD^" : "HEAD"));
  const named = options.ancestor ?? ("ancestor" in found ? found.ancestor : undefined);
  const ancestors = named ? [await history.commit(named)] : await history.mergeBases(current, incoming);
  if (ancestors.length === 0) {
    throw new PatchqError("unknown-ref", "the two commits have no common ancestor", {
      hint: "if the clone is shallow, fetch more of it with: git fetch --unshallow\nor name one with --ancestor",
    });
  }
  const merged = [
    await history.find("AUTO_MERGE", "tree"),
    named && !options.incoming ? undefined : await history.mergedTree(current, incoming),
  ];
  return { ancestors, current, incoming, isCommitted, byGit: [current, incoming, ...merged.flatMap((id) => id ?? [])] };
}

interface Found {
  incoming: string;
  ancestor?: string;
  isCommitted?: boolean;
}

async function underWay(history: HostHistory): Promise<Found> {
  const byHand = "patchq merge --current REV --incoming REV --ancestor REV";
  const several = (): PatchqError =>
    new PatchqError("merge-ambiguous", "git's operation involves more than two commits", {
      hint: `say which are meant: ${byHand}`,
    });
  const parentOf = async (commit: string): Promise<string> => {
    const [parent, other] = await history.parents(commit);
    if (!parent || other) throw several();
    return parent;
  };
  const mergeHead = await history.gitFile("MERGE_HEAD");
  if (mergeHead && fs.readFileSync(mergeHead, "utf8").trim().includes("\n")) throw several();
  if (mergeHead) return { incoming: await history.commit("MERGE_HEAD") };
  // REBASE_HEAD outlives a rebase, and is also set where `edit` has stopped after a commit that is merged already.
  const isRebasing =
    ((await history.gitFile("rebase-merge")) && !(await history.gitFile("rebase-merge/amend"))) ||
    (await history.gitFile("rebase-apply"));
  const picked =
    (await history.find("CHERRY_PICK_HEAD")) ?? (isRebasing ? await history.find("REBASE_HEAD") : undefined);
  if (picked) return { incoming: picked, ancestor: await parentOf(picked) };
  const reverted = await history.find("REVERT_HEAD");
  if (reverted) return { incoming: await parentOf(reverted), ancestor: reverted };
  // Git has a message ready for a squash, or for a cherry-pick with no commit. A merge at HEAD is then an earlier one.
  const isPending = (await history.gitFile("SQUASH_MSG")) ?? (await history.gitFile("MERGE_MSG"));
  const head = isPending ? undefined : await history.find("HEAD");
  const [, second, third] = head ? await history.parents(head) : [];
  if (third) throw several();
  if (second) return { incoming: second, isCommitted: true };
  throw new PatchqError(
    "usage",
    isPending
      ? "git has not recorded which commit it is bringing in"
      : "git has no merge, rebase or cherry-pick under way, and HEAD is no merge",
    {
      hint: [
        "after a rebase that did not stop: patchq merge --current BRANCH-REBASED-ONTO --incoming ORIG_HEAD",
        "after a cherry-pick that did not stop: patchq merge --current HEAD^ --incoming REV --ancestor REV^",
        "after git cherry-pick --no-commit: patchq merge --incoming REV --ancestor REV^",
        "after git merge --squash: patchq merge --incoming BRANCH",
      ].join("\n"),
    },
  );
}
