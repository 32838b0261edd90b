import { resolve } from "node:path";
import { PatchqError } from "../base/error.js";
import { queueReport } from "../queue/queue-report.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { needsNoPerson, replayAtPin } from "../queue/replay-queue.js";
import { requireTrueName, staleness } from "../queue/staleness.js";
import type { Report } from "../report/schema.js";
import { readingOne } from "../session/access.js";
import type { ApplyOptions } from "../tree/apply-tree.js";
import { requireApart, writeBuildFolder } from "../tree/build-folder.js";
import { requireFilled } from "../tree/lfs-files.js";

/** Writes the pin plus the queue into a build folder, as plain files. */
export async function applyInto(options: ApplyOptions & { into: string }): Promise<Report> {
  const [named, ...more] = options.names ?? [];
  if (more.length > 0) throw new PatchqError("usage", "--into takes one tree at a time");
  const folder = resolve(options.cwd ?? ".", options.into);
  const tree = await readingOne(named, { ...options, variant: options.variant ?? [] }, async (session) => {
    requireApart(session, folder);
    await session.queue();
    await findRecipeBase(session);
    await requireTrueName(session);
    const result = await replayAtPin(session, await session.upstream.whole(session.pin));
    session.warnings.push(...staleness(session));
    if (!needsNoPerson(result.results)) return queueReport(session, result, "failed");
    const isChanged = await writeBuildFolder(session, result, folder, options.force ? "save" : "refuse");
    requireFilled(session);
    return { ...(await queueReport(session, result, isChanged ? "done" : "unchanged")), writtenTo: options.into };
  });
  return { version: 1, command: "apply", trees: [tree] };
}
