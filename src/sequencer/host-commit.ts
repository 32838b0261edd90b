import fs from "node:fs";
import { posix } from "node:path";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { printable, shellWord, shortId } from "../base/text.js";
import { Host } from "../git/host.js";
import { onlyInHostIndex } from "../git/user-files.js";
import type { Project } from "../manifest/project.js";
import { patchLocation } from "../manifest/queue.js";
import type { Report, TreeReport } from "../report/schema.js";
import { renderText } from "../report/text.js";
import { queueFiles } from "../session/host-ignores.js";
import { Session } from "../session/session.js";
import { isForeignPatch } from "../session/shared-folder.js";
import { loadManifest } from "../session/trees.js";
import { saveCopies } from "../state/saved.js";
import { writeAtomic } from "../system/files.js";

/** Commits one tree's manifest, patches and files in the host, with the report as the message. */
export async function commitToHost(
  project: Project,
  report: Report,
  { name, from, to, warnings }: TreeReport,
): Promise<void> {
  const session = await Session.open(project, name, {});
  const { manifest, workingCopy } = session;
  const host = await Host.find(project.root);
  // The manifest may have lost a patch in an earlier command too, and the commit must agree with it.
  const tracked = (await host?.tracked(manifest.folder))?.map((file) => patchLocation(manifest, file)) ?? [];
  const isForeign = isForeignPatch(project, manifest);
  const gone = tracked.filter(
    (path) => !fs.existsSync(project.path(path)) && !isForeign(posix.relative(manifest.folder, path)),
  );
  const references = (manifest.references ?? []).map(({ file }) => file);
  const { paths: inTree, forced, strays } = await workingCopy.hostPaths();
  const paths = [...queueFiles(session), ...references, ...gone, ...inTree];
  const label = (pin: TreeReport["to"]): string => pin?.ref ?? shortId(pin?.commit ?? "");
  const subject =
    from?.commit === to?.commit
      ? `Refresh the patches of ${name}`
      : `Update ${name} from ${label(from)} to ${label(to)}`;
  const scratch = (file: string): string => project.path(project.stateFile(name, file));
  let hint = "commit it yourself with git";
  try {
    writeAtomic(scratch("commit-message"), fromText(`${printable(subject)}\n\n${renderText(report, { width: 76 })}`));
    hint = `commit it yourself with: git commit -F ${shellWord(project.stateFile(name, "commit-message"))}`;
    const staged = host ? await onlyInHostIndex(host, project.root, paths) : [];
    warnings.push(...saveCopies(project, name, "what was only staged in the host is", staged));
    await host?.commit(paths, forced, strays, scratch("commit-message"), scratch("commit-paths"));
  } catch (thrown) {
    throw new PatchqError(
      "git-failed",
      `the ${report.command} is done, but was not committed\n${(thrown as Error).message}`,
      { hint },
    );
  }
}

/** A run that was killed between its change and its commit leaves the next one nothing to do, which must not pass for a commit. */
export async function warnIfUncommitted(project: Project, { name, warnings }: TreeReport): Promise<void> {
  const { file, folder } = loadManifest(project, name);
  if (!(await (await Host.find(project.root))?.hasChanges([file, folder]))) return;
  const message = `there was nothing to do, so nothing was committed, but ${file} or ${folder} has uncommitted changes`;
  warnings.push({ code: "not-committed", message, hint: "see them with: git status" });
}
