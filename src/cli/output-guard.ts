import fs from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { PatchqError } from "../base/error.js";
import { isWithin } from "../base/paths.js";
import { isRepository } from "../git/repository.js";
import { locate } from "../manifest/location.js";
import type { Manifest } from "../manifest/manifest.js";
import { Project, STATE } from "../manifest/project.js";
import { onDisk } from "../manifest/queue-source.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { PATCH_NAME } from "../recipe/reading.js";
import { recipesIn } from "../recipe/recipes.js";
import { soundManifests } from "../session/trees.js";
import { ifPossible } from "../system/files.js";
import { workingCopyOf } from "../working-copy/modes.js";

/** A file, or a folder with all below it, in which a report would destroy something. */
interface GuardedPath {
  path: string;
  what: string;
  /** The user's own files may lie there too, such as a baseline beside the patches. */
  admits?: (inside: string) => boolean | Promise<boolean>;
}

/** Linux's limit. With more symlinks, the write fails anyway. */
const MOST_LINKS = 40;

/** Refuses an `--output` file that is, or leads through symlinks to, a part of a project or of a git repository. */
export async function guardOutputs(cwd: string, outputs: readonly { file: string }[]): Promise<void> {
  for (const { file } of outputs) {
    const what = (await Promise.all(linkChain(file).map((path) => partAt(path, cwd)))).find(Boolean);
    if (!what) continue;
    throw new PatchqError("unsafe-path", `refusing to write a report to ${relative(cwd, file) || "."}: it is ${what}`, {
      hint: "give --output a file outside the manifests, the patches, the trees and .patchq/",
    });
  }
}

async function partAt(path: string, cwd: string): Promise<string | undefined> {
  if (path.split(sep).includes(".git")) return "part of a git repository";
  // The file may lie in another project than the one that the command works on.
  const roots = new Set([cwd, dirname(path)].flatMap((folder) => ifPossible(() => Project.find(folder))?.root ?? []));
  for (const place of [...roots].flatMap((root) => placesOf(new Project(root)))) {
    const real = linkChain(place.path).find((one) => path === one || path.startsWith(one + sep));
    if (real !== undefined && !(await place.admits?.(relative(real, path)))) return place.what;
  }
  const host = Project.host(dirname(path));
  const inside = host?.relative(path);
  if (
    host &&
    inside &&
    fs.existsSync(path) &&
    (PATCH_NAME.test(inside) || recipesIn(inside, recipeFiles(onDisk(host))).length > 0)
  )
    return "a recipe or a patch";
  if (inside && isWithin(inside, STATE)) return "part of patchq's state";
  return undefined;
}

/** Manifests and patches are named one by one too, since each may be a symlink to somewhere else. */
function placesOf(project: Project): GuardedPath[] {
  const sound = new Map(soundManifests(project).map((manifest) => [manifest.name, manifest]));
  const ofTrees = project.names().flatMap((name): GuardedPath[] => {
    const manifest = sound.get(name);
    // A run that fails on an invalid manifest still writes its report, so that tree is guarded too.
    const { tree, folder } = manifest ?? project.declaredFolders(name);
    const patches = [".base", ...(manifest?.patches ?? []).map(({ file }) => file)];
    return [
      { path: project.manifestFile(name), what: `the manifest of ${name}` },
      {
        path: tree,
        what: `a file of the tree of ${name}`,
        admits: (inside) => isUntracked(project, manifest, tree, inside),
      },
      ...patches.map((file) => ({ path: join(folder, file), what: `part of the queue of ${name}` })),
      { path: folder, what: `among the patches of ${name}`, admits: isReportName },
      ...(manifest && ifPossible(() => fs.statSync(locate(project, manifest.pin.source)).isFile())
        ? [{ path: manifest.pin.source, what: `the archive of ${name}` }]
        : []),
    ];
  });
  return [
    ...ofTrees,
    { path: "manifests", what: "among the manifests", admits: isReportName },
    { path: STATE, what: "part of patchq's state" },
  ].map((place) => ({ ...place, path: resolve(project.root, place.path) }));
}

function isReportName(name: string): boolean {
  return /\.(json|sarif|xml|html|md|txt)$/.test(name);
}

/** Builds write into a tree, and so may a report. Without a repository, every existing file counts as tracked. */
async function isUntracked(
  project: Project,
  manifest: Manifest | undefined,
  tree: string,
  inside: string,
): Promise<boolean> {
  if (!fs.existsSync(join(project.path(tree), inside))) return true;
  const worktree = manifest && workingCopyOf(project, manifest).worktree;
  if (!worktree || !inside || !isRepository(worktree.gitDir)) return false;
  return (await worktree.list(["--cached", "--", inside.replaceAll(sep, "/")])).length === 0;
}

/** The real place of a name, and of each symlink from there on. The last need not exist: a write would create it. */
function linkChain(path: string, links = MOST_LINKS): string[] {
  const parent = dirname(path);
  if (parent === path || links === 0) return [path];
  const folder = ifPossible(() => fs.realpathSync.native(parent)) ?? linkChain(parent, links).at(-1) ?? parent;
  const own = join(folder, basename(path));
  const target = ifPossible(() => fs.readlinkSync(own));
  // This also gives the true spelling on a file system that ignores case.
  const real = ifPossible(() => fs.realpathSync.native(own));
  if (target === undefined) return [real ?? own];
  return [own, ...linkChain(resolve(folder, target), links - 1), ...(real ? [real] : [])];
}
