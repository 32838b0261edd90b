import { type Bytes, fromText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { hasCode, ignoring, PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { commitStaged, onlyStaged, stageContent } from "../host/commit.js";
import { Host } from "../host/host.js";
import { HostHistory } from "../host/host-history.js";
import type { Project } from "../manifest/project.js";
import type { Problem, TreeReport } from "../report/schema.js";
import { loadManifest } from "../session/trees.js";
import { newestEntryOf } from "../state/log.js";
import { saveCopies } from "../state/saved.js";
import { readBytes, remove, writeAtomic } from "../system/files.js";
import { lendTerminal } from "../system/terminal.js";
import { withProjectLock } from "../transaction/lock.js";
import { commitsOf, type QueueCommit } from "./content.js";
import { judgeCommit, refusalOf } from "./findings.js";
import { COMMIT_DUE, earlierChanges, plainSubject } from "./message.js";

/** Commits one tree's manifest, patches and files in the host. */
export async function commitToHost(project: Project, tree: TreeReport): Promise<void> {
  const message = readBytes(project.path(project.stateFile(tree.name, COMMIT_DUE)));
  await commit(project, tree.name, message ?? fromText(`${plainSubject(tree.name)}\n`), tree.warnings);
  tree.hostCommit = (await required(await Host.of(project)).git(["rev-parse", "HEAD"])).trim();
}

/** Makes the commit that an earlier run owes, if its files are still as it left them. Says whether it did. */
export async function commitIfDue(project: Project, name: string, warnings: Problem[]): Promise<boolean> {
  const message = readBytes(project.path(project.stateFile(name, COMMIT_DUE)));
  const files = message === undefined ? [] : (newestEntryOf(project, name)?.files ?? []);
  const isAsLeft = files.length > 0 && files.every(({ path, after }) => readBytes(project.path(path)) === after?.data);
  if (!message || !isAsLeft || !(await (await Host.of(project))?.hasChanges(files.map(({ path }) => path))))
    return false;
  await commit(project, name, message, warnings);
  warnings.push({ code: "recovered", message: `committed the change to ${name} that an earlier run had made` });
  return true;
}

/**
 * The operation was made on top of any uncommitted changes to the queue, so those get a commit of their own first. If they
 * cannot stand alone, as a pin that was edited by hand, they are part of the operation, and its message says so.
 */
async function commit(project: Project, name: string, message: Bytes, warnings: Problem[]): Promise<void> {
  const history = await HostHistory.open(project, "--commit");
  const [{ host }, file] = [history, project.stateFile(name, "commit-message")];
  let [outcome, hint] = ["was not committed", "commit it yourself with git"];
  // A hook or a signing program may ask something.
  const giveBack = lendTerminal();
  try {
    const { refusal, earlier, before, after } = await withProjectLock(project, async () => {
      const { operation, draft, refusal } = await judgeCommit({ project, name });
      return { refusal, ...(await commitsOf(operation, draft, history)) };
    });
    writeAtomic(project.path(file), message + earlierChanges(earlier));
    if (refusal) {
      hint = `see it with: patchq check ${shellWord(name)}\nthen correct it, stage all with git, and run: git commit -F ${shellWord(file)}`;
      throw new PatchqError("check-failed", refusal);
    }
    hint = `run the command again, or commit it yourself with: git commit -F ${shellWord(file)}`;
    warnings.push(...saveCopies(project, name, "what was only staged in the host is", await onlyStaged(host, after)));
    const commitApart = async (content: QueueCommit): Promise<unknown> =>
      !(await refusalOf(content, after.session, history)) &&
      commitStaged(host, content, fromText(`${plainSubject(name)}\n`) + earlierChanges(earlier), (draft) =>
        stageContent(draft, content, []),
      );
    const isApart = before && (await commitApart(before).catch(ignoring()));
    if (isApart) writeAtomic(project.path(file), message);
    // Only now, because a `git gc` from a hook of the first commit would see only that commit's index.
    await stageContent(host, after, warnings);
    const altered = await commitStaged(host, after, message + earlierChanges(isApart ? [] : earlier));
    remove(project.path(project.stateFile(name, COMMIT_DUE)));
    if (altered.length === 0) return;
    [outcome, hint] = ["its commit is not what was staged", "see the commit with: git show"];
    throw new PatchqError("git-failed", `a hook changed ${listPaths(altered)}`);
  } catch (thrown) {
    if (hasCode(thrown, "interrupted")) throw thrown;
    const code = hasCode(thrown, "check-failed") ? "check-failed" : "git-failed";
    throw new PatchqError(code, `the change is done, but ${outcome}\n${(thrown as Error).message}`, { hint });
  } finally {
    giveBack();
  }
}

/** For an operation that changed nothing. An earlier run may owe its commit; any other change is not this one's to commit. */
export async function commitEarlier(project: Project, { name, warnings }: TreeReport): Promise<void> {
  if (await commitIfDue(project, name, warnings)) return;
  const { file, folder } = loadManifest(project, name);
  if (!(await (await Host.of(project))?.hasChanges([file, folder]))) return;
  const message = `there was nothing to do, so nothing was committed, but ${file} or ${folder} has uncommitted changes`;
  warnings.push({ code: "not-committed", message, hint: "see them with: git status" });
}
