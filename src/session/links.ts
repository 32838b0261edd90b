import fs from "node:fs";
import { PatchqError } from "../base/error.js";
import { isWithin } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import { Project } from "../manifest/project.js";
import { patchLocation } from "../manifest/queue.js";
import type { FileWrite } from "../state/file-write.js";
import { ifExists } from "../system/files.js";
import type { Session } from "./session.js";
import { soundManifests } from "./trees.js";

/**
 * A write to a symlink goes to the file that it leads to, as in an editor, since a build may read that file by its own
 * name. Where others may use the file, only a person knows whether they are to get the change.
 */
export function throughLinks(session: Session, writes: readonly FileWrite[]): FileWrite[] {
  const { project } = session;
  return writes.map((write) => {
    const { path, before, after } = write;
    if (!before || !after || !isLink(project, path)) return write;
    const real = fs.realpathSync(project.path(path));
    const target = linkTarget(project, path);
    const obstacle = target === undefined ? "is outside the project" : obstacleTo(session, path, target, real);
    if (target !== undefined && obstacle === undefined) return { ...write, path: target };
    const [link, copy] = [shellWord(project.path(path)), shellWord(real)];
    const message = `${path} must be rewritten, and is a symlink to ${target ?? real}, which ${obstacle}`;
    throw new PatchqError("exists", message, {
      hint: `give this tree a copy of its own, and run the command again: rm ${link} && cp ${copy} ${link}`,
    });
  });
}

/** The project's file that a symlink leads to. */
export function linkTarget(project: Project, path: string): string | undefined {
  const real = isLink(project, path) ? ifExists(() => fs.realpathSync(project.path(path))) : undefined;
  return real && new Project(fs.realpathSync(project.root)).relative(real);
}

function isLink(project: Project, path: string): boolean {
  return ifExists(() => fs.lstatSync(project.path(path)).isSymbolicLink()) ?? false;
}

function obstacleTo({ project, manifest }: Session, link: string, target: string, real: string): string | undefined {
  if (manifest.recipe) return "other recipes may use";
  const manifests = soundManifests(project);
  if (/(^|\/)\.(git|patchq)\//i.test(target) || manifests.some(({ tree }) => isWithin(target, tree)))
    return "patchq must not write";
  const leadsThere = (path: string | undefined): boolean =>
    path !== undefined && path !== link && ifExists(() => fs.realpathSync(project.path(path))) === real;
  const user = manifests.find((one) =>
    [
      one.file,
      one.series,
      ...[".base", ...one.patches.map(({ file }) => file)].map((file) => patchLocation(one, file)),
    ].some(leadsThere),
  );
  return user && `${user.name} uses too`;
}
