import { posix } from "node:path";
import { isBuildFile } from "../check/build-files.js";
import { PATCH_ENDING } from "../check/mentions.js";
import type { HostHistory } from "../host/host-history.js";
import { upstreamsIn } from "../manifest/manifest.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { linkTarget } from "../session/links.js";
import type { Session } from "../session/session.js";
import { listFiles, readBytes } from "../system/files.js";

/**
 * The session, with what `check` reads around the queue as a commit will have it. That takes its `own` files from the session,
 * and all others from the last commit. A file that git finds unchanged is still read from the disk, where no filter hides it.
 */
export async function asCommitted(session: Session, own: readonly string[], history: HostHistory): Promise<Session> {
  const { project, manifest, source } = session;
  const { recipe, folder } = manifest;
  // Other trees may list patches of the same folder.
  const folders = ["manifests", folder, ...(recipe ? [recipe.home ?? folder, posix.dirname(recipe.file)] : [])];
  const namesIn = (one: string): string[] => (recipe ? recipeFiles(source).list(one) : listFiles(project.path(one)));
  const near = [...folders.flatMap((one) => namesIn(one).map((name) => posix.join(one, name))), ...own];
  const isUpstreams = upstreamsIn(manifest);
  const isRead = (path: string): boolean =>
    !isUpstreams(path) && (isBuildFile(path) || PATCH_ENDING.test(path) || folders.includes(posix.dirname(path)));
  const tracked = new Set(await history.host.indexed(near));
  const differing = [...(await history.host.changed()).filter(isRead), ...near.filter((path) => !tracked.has(path))];
  const isOwn = new Set(own.flatMap((path) => [path, linkTarget(project, path) ?? path]));
  const others = differing.filter((path) => !isOwn.has(path) && !source.files.has(path));
  const files = await history.read("HEAD", others);
  for (const path of differing) if (isOwn.has(path)) files.set(path, readBytes(project.path(path)));
  for (const [path, data] of source.files)
    for (const name of [path, (data && linkTarget(project, path)) || path]) files.set(name, data);
  return session.with({ source: { project, files } });
}
