import { type Bytes, fromText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { isWithin, listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { commitStaged, stage, stagedEntries, stagedPaths, stageVersions } from "../host/commit.js";
import { Host } from "../host/host.js";
import { onlyInHostIndex, unchangedFiles } from "../host/user-files.js";
import type { Project } from "../manifest/project.js";
import { breachesOfCommit } from "../promise/commit.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { Session } from "../session/session.js";
import { loadManifest } from "../session/trees.js";
import { newestEntryOf } from "../state/log.js";
import { saveCopies } from "../state/saved.js";
import { readBytes, remove, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { lendTerminal } from "../system/terminal.js";
import { withProjectLock } from "../transaction/lock.js";
import { type CommitContent, changedEarlier, commitContent } from "./commit-content.js";
import { COMMIT_DUE, commitMessage, earlierChanges } from "./commit-message.js";

/** Commits one tree's manifest, patches and files in the host. */
export async function commitToHost(project: Project, { command }: Report, tree: TreeReport): Promise<void> {
  await commit(project, tree.name, { command, message: commitMessage(tree.name, tree) }, tree.warnings);
  tree.hostCommit = (await required(await Host.of(project)).git(["rev-parse", "HEAD"])).trim();
}

/** Makes the commit that an earlier run owes, if its files are still as it left them. Says whether it did. */
export async function commitIfDue(project: Project, name: string, warnings: Problem[]): Promise<boolean> {
  const message = readBytes(project.path(project.stateFile(name, COMMIT_DUE)));
  const files = message === undefined ? [] : (newestEntryOf(project, name)?.files ?? []);
  const isAsLeft = files.length > 0 && files.every(({ path, after }) => readBytes(project.path(path)) === after?.data);
  if (!message || !isAsLeft || !(await (await Host.of(project))?.hasChanges(files.map(({ path }) => path))))
    return false;
  await commit(project, name, { command: "earlier change", message }, warnings);
  warnings.push({ code: "recovered", message: `committed the change to ${name} that an earlier run had made` });
  return true;
}

async function commit(
  project: Project,
  name: string,
  { command, message }: { command: string; message: Bytes },
  warnings: Problem[],
): Promise<void> {
  const host = required(await Host.of(project));
  const messageFile = project.stateFile(name, "commit-message");
  let [outcome, hint] = ["was not committed", "commit it yourself with git"];
  // A hook or a signing program may ask something.
  const giveBack = lendTerminal();
  try {
    const session = await Session.open(project, name, { offline: true });
    const written = newestEntryOf(project, name)?.files ?? [];
    const content = await withProjectLock(project, () => commitContent(session, host, written));
    const { own, gone, tree, kept, instead } = content;
    const paths = [...own, ...gone, ...tree.paths];
    writeAtomic(
      project.path(messageFile),
      message + earlierChanges(await changedEarlier(session, host, written, gone)),
    );
    hint = `run the command again, or commit it yourself with: git commit -F ${shellWord(messageFile)}`;
    const staged = (await onlyInHostIndex(host, paths)).filter(({ path }) => !kept.includes(path));
    warnings.push(...saveCopies(project, name, "what was only staged in the host is", staged));
    await stage(host, { paths: own, forced: [], strays: [] }, warnings);
    await stage(host, { ...tree, strays: [...tree.strays, ...kept] }, warnings);
    await stageVersions(host, new Map([...instead, ...gone.map((path) => [path, undefined] as const)]));
    const approve = (draft: Host): Promise<void> => requirePromise(session, draft, content);
    const altered = await commitStaged(host, { paths, kept }, project.path(messageFile), approve);
    remove(project.path(project.stateFile(name, COMMIT_DUE)));
    if (altered.length === 0) return;
    [outcome, hint] = ["its commit is not what was staged", "see the commit with: git show"];
    throw new PatchqError("git-failed", `a hook changed ${listPaths(altered)}`);
  } catch (thrown) {
    if (toPatchqError(thrown).code === "interrupted") throw thrown;
    throw new PatchqError("git-failed", `the ${command} is done, but ${outcome}\n${(thrown as Error).message}`, {
      hint,
    });
  } finally {
    giveBack();
  }
}

/** `draft` is the host with the index that is about to be committed. */
async function requirePromise(
  { project, manifest, workingCopy }: Session,
  draft: Host,
  { own, gone, vendored }: CommitContent,
): Promise<void> {
  const [folder, named] = [fromText(manifest.tree), new Set([...own, ...gone])];
  const isVendored = (path: Bytes): boolean =>
    isWithin(path, folder) && !workingCopy.isKept(path.slice(folder.length + 1));
  const staged = vendored ? await stagedEntries(draft, manifest.tree) : [];
  const files = new Map([...staged].filter(([path]) => isVendored(path)));
  // A host may convert what it commits, as with Git LFS. Such a file is right if git takes it for the right one on disk.
  const differing = [...files].filter(([path, { id }]) => id !== vendored?.get(path)?.id);
  const asOnDisk = differing.length > 0 ? await unchangedFiles(draft, manifest.tree) : undefined;
  const disk = new Folder(project.root);
  for (const [path, { mode }] of differing) {
    const found = asOnDisk?.has(path.slice(folder.length + 1)) && disk.identify(path, vendored?.get(path)?.id);
    if (found) files.set(path, { mode, id: found.id });
  }
  const breaches = breachesOfCommit(
    { changed: await stagedPaths(draft), files },
    { isOwn: (path) => named.has(path) || isVendored(path), files: vendored ?? new Map() },
  );
  if (breaches.length > 0)
    throw new PatchqError("git-failed", `git would not commit ${listPaths(breaches)} as the queue has it`);
}

/** For an operation that changed nothing. An earlier run may owe its commit; any other change is not this one's to commit. */
export async function commitEarlier(project: Project, { name, warnings }: TreeReport): Promise<void> {
  if (await commitIfDue(project, name, warnings)) return;
  const { file, folder } = loadManifest(project, name);
  if (!(await (await Host.of(project))?.hasChanges([file, folder]))) return;
  const message = `there was nothing to do, so nothing was committed, but ${file} or ${folder} has uncommitted changes`;
  warnings.push({ code: "not-committed", message, hint: "see them with: git status" });
}
