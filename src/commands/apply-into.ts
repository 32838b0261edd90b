import { resolve } from "node:path";
import { PatchqError } from "../base/error.js";
import { withTrueName } from "../manifest/pin.js";
import { needsNoPerson, queueReport, replayAtPin } from "../queue/replay-queue.js";
import { staleness } from "../queue/staleness.js";
import { requireTrueName } from "../queue/true-name.js";
import type { Report } from "../report/schema.js";
import { reading } from "../session/access.js";
import { chooseTree, projectOf } from "../session/trees.js";
import type { ApplyOptions } from "../tree/apply-tree.js";
import { requireApart, writeBuildFolder } from "../tree/build-folder.js";
import { requireFilled } from "../tree/lfs-files.js";

/** Writes the pin plus the queue into a build folder, as plain files. */
export async function applyInto(options: ApplyOptions & { into: string }): Promise<Report> {
  const project = projectOf(options);
  const [named, ...more] = options.names ?? [];
  if (more.length > 0) throw new PatchqError("usage", "--into takes one tree at a time");
  const name = chooseTree(project, named, options);
  const folder = resolve(options.cwd ?? ".", options.into);
  const tree = await reading(project, name, { ...options, variant: options.variant ?? [] }, async (session) => {
    requireApart(session, folder);
    await session.queue();
    await requireTrueName(session);
    const result = await replayAtPin(
      session,
      await session.upstream.whole(withTrueName(session.manifest.pin, session.recordedBase)),
    );
    session.warnings.push(...staleness(session));
    if (!needsNoPerson(result.results)) return queueReport(session, result, "failed");
    const isChanged = await writeBuildFolder(session, result, folder, options.force ? "save" : "refuse");
    requireFilled(session);
    return { ...(await queueReport(session, result, isChanged ? "done" : "unchanged")), writtenTo: options.into };
  });
  return { version: 1, command: "apply", trees: [tree] };
}
