import fs from "node:fs";
import { join, resolve } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { toBuffer, toText } from "../base/bytes.js";
import { chunks, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { overlaps } from "../manifest/manifest.js";
import { withTrueName } from "../manifest/pin.js";
import { Project, STATE } from "../manifest/project.js";
import type { TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import { assertSafe } from "../patch/path.js";
import { writesOf } from "../replay/files.js";
import type { Report } from "../report/schema.js";
import { reading } from "../session/access.js";
import type { Options } from "../session/options.js";
import type { QueueResult } from "../session/replay-queue.js";
import { filesOf, needsNoPerson, queueReport, replayAtPin } from "../session/replay-queue.js";
import type { Session } from "../session/session.js";
import { staleness } from "../session/staleness.js";
import { chooseTree, projectOf, soundManifests } from "../session/trees.js";
import { WRITTEN_FILES_FORMAT } from "../state/formats.js";
import type { Stored } from "../state/record.js";
import { encodeRecord, readRecord } from "../state/record.js";
import { saveFromDisk } from "../state/saved.js";
import { ifExists, remove, writeAtomic } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { withLock } from "../system/lock.js";

export interface ApplyIntoOptions extends Options {
  name?: string;
  /** The folder to write to. */
  into: string;
  /** Overwrite files that patchq did not write, saving them first. */
  force?: boolean;
}

/** Writes the pin plus the queue into a build folder, as plain files. */
export async function applyInto(options: ApplyIntoOptions): Promise<Report> {
  const project = projectOf(options);
  const name = chooseTree(project, options.name, options);
  const folder = resolve(options.cwd ?? ".", options.into);
  const tree = await reading(project, name, { ...options, variant: options.variant ?? [] }, async (session) => {
    requireApart(session, folder);
    await session.queue();
    const result = await replayAtPin(
      session,
      await session.upstream.whole(withTrueName(session.manifest.pin, session.recordedBase)),
    );
    session.warnings.push(...staleness(session));
    if (!needsNoPerson(result.results)) return queueReport(session, result, "failed");
    const isChanged = await writeBuildFolder(session, result, folder, options.force ? "save" : "refuse");
    return queueReport(session, result, isChanged ? "done" : "unchanged");
  });
  return { version: 1, command: "apply", trees: [tree] };
}

