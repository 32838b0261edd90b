import fs from "node:fs";
import { posix } from "node:path";
import { fromText, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { count, printable, shellWord, shortId } from "../base/text.js";
import { commitStaged, stage } from "../host/commit.js";
import { Host } from "../host/host.js";
import { onlyInHostIndex } from "../host/user-files.js";
import type { Project } from "../manifest/project.js";
import { queueFiles } from "../manifest/queue.js";
import { attributesFile } from "../queue/related/line-ends.js";
import { costWords } from "../report/cost.js";
import type { PatchReport, Report, TreeReport } from "../report/schema.js";
import { linkTarget } from "../session/links.js";
import { Session } from "../session/session.js";
import { isForeignPatch } from "../session/shared-folder.js";
import { loadManifest } from "../session/trees.js";
import { logNumbers, readLogEntry } from "../state/log.js";
import { saveCopies } from "../state/saved.js";
import { writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { lendTerminal } from "../system/terminal.js";

/** Commits one tree's manifest, patches and files in the host. */
export async function commitToHost(
  project: Project,
  report: Report,
  { name, from, to, patches, warnings }: TreeReport,
): Promise<void> {
  const session = await Session.open(project, name, { offline: true });
  const { manifest, workingCopy } = session;
  const host = required(await Host.of(project));
  // The manifest may have lost a patch in an earlier command too, and the commit must agree with it.
  const { recipe } = manifest;
  // A recipe's folder may hold other things, and its file may have had another name.
  const tracked = recipe ? [] : await host.tracked(manifest.folder);
  const written = recipe
    ? (readLogEntry(project, logNumbers(project)[0] ?? 0)?.files ?? []).map(({ path }) => path)
    : [];
  const changed = await onDiskOrTracked(project, host, written);
  const [isForeign, folder] = [isForeignPatch(project, manifest), new Folder(project.path(manifest.folder))];
  const gone = tracked
    .filter((file) => !folder.stat(file) && !isForeign(toText(file)))
    .map((file) => `${fromText(manifest.folder)}/${file}`);
  const references = (manifest.references ?? []).map(({ file }) => file);
  const inTree = await workingCopy.hostPaths();
  const attributes = [attributesFile(session)].filter((path) => fs.existsSync(project.path(path)));
  const paths = [
    ...[...queueFiles(session), ...attributes, ...references, ...changed].map(fromText),
    ...[...queueFiles(session), ...references].flatMap((path) => linkTarget(project, path) ?? []).map(fromText),
    ...gone,
    ...inTree.paths,
  ];
  const label = (pin: TreeReport["to"]): string => pin?.ref ?? shortId(pin?.commit ?? "");
  const subject =
    from?.commit === to?.commit
      ? `Refresh the patches of ${name}`
      : `Update ${name} from ${label(from)} to ${label(to)}`;
  const scratch = (file: string): string => project.path(project.stateFile(name, file));
  let hint = "commit it yourself with git";
  // A hook or a signing program may ask something.
  const giveBack = lendTerminal();
  try {
    writeAtomic(scratch("commit-message"), fromText(`${printable(subject)}\n\n${bodyOf(patches)}`));
    hint = `commit it yourself with: git commit -F ${shellWord(project.stateFile(name, "commit-message"))}`;
    const staged = await onlyInHostIndex(host, paths);
    warnings.push(...saveCopies(project, name, "what was only staged in the host is", staged));
    await stage(host, { ...inTree, paths }, warnings);
    await commitStaged(host, { ...inTree, paths }, scratch("commit-message"));
  } catch (thrown) {
    throw new PatchqError(
      "git-failed",
      `the ${report.command} is done, but was not committed\n${(thrown as Error).message}`,
      { hint },
    );
  } finally {
    giveBack();
  }
}

async function onDiskOrTracked(project: Project, host: Host, paths: readonly string[]): Promise<string[]> {
  const isTracked = async (path: string): Promise<boolean> =>
    (await host.tracked(posix.dirname(path))).includes(fromText(posix.basename(path)));
  const kept = await Promise.all(
    paths.map(async (path) => (fs.existsSync(project.path(path)) || (await isTracked(path)) ? [path] : [])),
  );
  return kept.flat();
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
  return [
    ...lines.slice(0, NAMED_PATCHES),
    ...(more > 0 ? [`- and ${more} more`] : []),
    ...(same > 0 ? [`${count(same, "patch makes", "patches make")} the same change as before.`] : []),
    "",
  ].join("\n");
}

/** A run that was killed between its change and its commit leaves the next one nothing to do, which must not pass for a commit. */
export async function warnIfUncommitted(project: Project, { name, warnings }: TreeReport): Promise<void> {
  const { file, folder } = loadManifest(project, name);
  if (!(await (await Host.of(project))?.hasChanges([file, folder]))) return;
  const message = `there was nothing to do, so nothing was committed, but ${file} or ${folder} has uncommitted changes`;
  warnings.push({ code: "not-committed", message, hint: "see them with: git status" });
}
