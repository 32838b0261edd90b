import type { Bytes } from "../base/bytes.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { shortId } from "../base/text.js";
import type { HostHistory } from "../host/host-history.js";
import { type Manifest, parseManifest } from "../manifest/manifest.js";
import type { Project } from "../manifest/project.js";
import { patchLocation, type Queue } from "../manifest/queue.js";
import { onDisk } from "../manifest/queue-source.js";
import { findRecipe } from "../manifest/recipes/catalog.js";
import { namesRecipe } from "../manifest/recipes/stand-in.js";
import { withSeries } from "../manifest/series.js";
import type { Options } from "../session/options.js";
import { Session } from "../session/session.js";
import { baseBesideManifest } from "../session/shared-folder.js";
import { soundManifests } from "../session/trees.js";
import { recipeAtCommit } from "./recipe/history.js";

/** One tree's queue as a commit of the host has it. */
export interface QueueAtRevision {
  commit: string;
  session: Session;
  queue: Queue;
}

/** Nothing, if the commit has no such tree. The session's warnings are its own, since nobody can act on them. */
export async function openAtRevision(
  project: Project,
  name: string,
  commit: string,
  { history, options }: { history: HostHistory; options: Options },
): Promise<QueueAtRevision | undefined> {
  const manifests = await history.read(commit, [`manifests/${name}.yaml`, `manifests/${name}.yml`]);
  const [file, source] = [...manifests].find(([, data]) => data !== undefined) ?? [];
  const open = async (files: Map<string, Bytes | undefined>): Promise<QueueAtRevision> => {
    const session = await Session.open(project, name, { ...options, variant: [] }, [], files);
    const referring = session.manifest.references?.map((reference) => reference.file) ?? [];
    for (const [path, data] of await history.read(commit, referring)) files.set(path, data);
    return { commit, session, queue: await session.readQueue() };
  };
  if (file === undefined || source === undefined || namesRecipe(source)) {
    const now = project.names().includes(name)
      ? soundManifests(project, [name])[0]?.recipe
      : findRecipe(onDisk(project), name);
    const then = now && (await recipeAtCommit(project, history, commit, now));
    // The recipe that is there now may have had another file.
    return now && then?.at
      ? inCommit(commit, () => open(new Map([[now.file, undefined], ...manifests, ...then.files])))
      : undefined;
  }
  return inCommit(commit, async () => {
    let manifest: Manifest = parseManifest(name, file, source);
    const { series } = manifest;
    const listing = await history.read(commit, series ? [series] : []);
    if (series) manifest = withSeries(manifest, series, listing.get(series) ?? "");
    const local = manifest.patches.flatMap((entry) => (entry.from ? [] : [entry.file]));
    const inFolder = [".base", `.${name}.base`, ...local].map((one) => patchLocation(manifest, one));
    const rest = await history.read(commit, [...inFolder, baseBesideManifest(manifest)]);
    return open(new Map([...manifests, ...listing, ...rest]));
  });
}

/** An error's file and hint would otherwise be taken for those on disk. */
async function inCommit<T>(commit: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const { code, message, details } = toPatchqError(thrown);
    if (!details.file) throw thrown;
    const hint = `the fault is in that commit; see it with: git show ${shortId(commit)}`;
    throw new PatchqError(code, `in the host's commit ${shortId(commit)}: ${message}`, { ...details, hint });
  }
}
