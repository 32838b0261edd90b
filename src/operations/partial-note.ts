import fs from "node:fs";
import { resolve } from "node:path";
import { hashOf } from "../base/hash.js";
import { Host } from "../git/host.js";
import { remove, writeAtomic } from "../system/files.js";
import type { Session } from "./session.js";

/**
 * Notes whether the tree stands part of the way up the queue, for `edit` or a pause. The note is in the host's git
 * folder, because `git clean -x` deletes all other state and leaves the files.
 */
export async function notePartial(session: Session, isPartial: boolean): Promise<void> {
  const file = await noteOf(session);
  if (file && isPartial) writeAtomic(file, "");
  else if (file) remove(file);
}

export async function isNotedPartial(session: Session): Promise<boolean> {
  const file = await noteOf(session);
  return file !== undefined && fs.existsSync(file);
}

/** A checkout keeps its record in its own repository, and needs no note. */
async function noteOf({ project, manifest }: Session): Promise<string | undefined> {
  const host = manifest.mode === "checkout" ? undefined : await Host.find(project.root);
  const file = await host?.run(["rev-parse", "--git-path", `patchq-partial-${hashOf(host.prefix, manifest.tree)}`]);
  return file && resolve(project.root, file.trim());
}
