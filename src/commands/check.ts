import type { Bytes } from "../base/bytes.js";
import { versionId } from "../base/version.js";
import { patchFilesIn } from "../manifest/patch-folder.js";
import { patchLocation } from "../manifest/queue.js";
import type { TreeEntry } from "../objects/model.js";
import { writesOf } from "../replay/files.js";
import type { Problem, Report, TreeReport } from "../report/schema.js";
import { type ManyOptions, readingEach } from "../session/access.js";
import { queueFiles, warnIfHostIgnores } from "../session/host-ignores.js";
import { nearPatches } from "../session/near-patches.js";
import { needsNoPerson, type QueueResult, queueReport, replayAtPin } from "../session/replay-queue.js";
import type { Session } from "../session/session.js";
import { staleness } from "../session/staleness.js";

/** The gate for CI: the queue applies at the pin and is not stale, no patch is unlisted, and committed files match. */
export async function check(options: ManyOptions = {}): Promise<Report> {
  return { version: 1, command: "check", trees: await readingEach(options, checkTree) };
}

async function checkTree(session: Session): Promise<TreeReport> {
  const { workingCopy } = session;
  await session.queue();
  const queueResult = await replayAtPin(session);
  const applies = needsNoPerson(queueResult.results);
  const problems = [
    ...staleness(session),
    ...unlisted(session),
    ...(await workingCopy.checkPin(session)),
    ...(applies ? await workingCopy.checkFiles(session, () => filesOf(queueResult)) : []),
  ];
  await warnOfFolder(session);
  if (session.isPaused())
    session.warn("paused", `an operation on ${session.name} is paused; this is the queue from before it`);
  return {
    ...(await queueReport(session, queueResult, applies && problems.length === 0 ? "judged" : "failed")),
    problems,
  };
}

/** Warns of files that only look like patches, and of the queue's own that a clone would lack. */
export async function warnOfFolder(session: Session): Promise<void> {
  const { project, manifest, warnings } = session;
  const shown = (file: string): string => patchLocation(manifest, file);
  warnings.push(...(await nearPatches({ folder: project.path(manifest.folder), entries: manifest.patches, shown })));
  await warnIfHostIgnores(session, queueFiles(session));
}

export function unlisted({ project, manifest }: Session): Problem[] {
  const listed = new Set(manifest.patches.flatMap(({ file, from }) => (from ? [] : [file])));
  return patchFilesIn(project.path(manifest.folder))
    .filter((file) => !listed.has(file))
    .map((file) => ({
      code: "unlisted-patch",
      message: "this patch file is not in the queue, so it is not applied",
      file: patchLocation(manifest, file),
      hint: `list it in ${manifest.file}, delete it, or end its name with .disabled`,
    }));
}

async function filesOf({ target, results }: QueueResult): Promise<Map<Bytes, TreeEntry>> {
  const files = await target.tree.files();
  for (const { path, version } of results.flatMap((result) => writesOf(result.changes))) {
    if (version) files.set(path, { mode: version.mode, id: versionId(version) });
    else files.delete(path);
  }
  return files;
}
