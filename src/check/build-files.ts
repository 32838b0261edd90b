// The host's build files that name a queue's patches, whether the manifest has a reference to them or not.

import fs from "node:fs";
import { posix } from "node:path";
import { fromText, toText } from "../base/bytes.js";
import { groupBy, memoize, required } from "../base/collections.js";
import { pathMatcher } from "../base/globs.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import { Host } from "../host/host.js";
import type { Project } from "../manifest/project.js";
import { patchLocation } from "../manifest/queue.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { conditionOf } from "../queue/related/list-reference.js";
import { recipesIn } from "../recipe/recipes.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { soundManifests } from "../session/trees.js";
import { ifPossible, readBytes } from "../system/files.js";
import { type BuildFile, type Mention, mayMean, type Naming, PATCH_ENDING, readBuildFile } from "./mentions.js";
import { oldChecksums } from "./old-checksums.js";

/** Prose, tests and a CI's settings name single patches for other reasons, so only these files are read. */
const BUILD_FILES = [
  ...["CMakeLists.txt", "*.cmake", "*.cmake.in", "BUILD", "WORKSPACE", "*.bazel", "*.bzl", "source.json", "BUCK"],
  ...["[Mm]akefile", "GNUmakefile", "Makefile.am", "*.mk", "meson.build", "*.wrap", "*.gn", "*.gni", "DEPS"],
  ...["*.sh", "*.bash", "*.bat", "*.cmd", "*.ps1", "Dockerfile", "Dockerfile.*", "*.Dockerfile", "Containerfile"],
  ...["*.spec", "*.bb", "*.bbappend", "*.inc", "APKBUILD", "PKGBUILD", "*.ebuild", "*.nix", "Portfile"],
  ...["conandata.yml", "conanfile.py", "meta.yaml", "recipe.yaml", "setup.py", "build.rs", "*.gradle", "*.gradle.kts"],
];

interface Build {
  files: BuildFile[];
  /** The paths of the host's patch files, by their names. */
  patches: Map<string, string[]>;
}

/** For `check`: build files that would leave a patch out, miss one, or refuse one. Those in `faulty` are reported already. */
export async function checkBuildFiles(session: Session, faulty: readonly Problem[]): Promise<Problem[]> {
  const { manifest, project } = session;
  const namings = (await namingsOf(session)).filter(({ file }) => !faulty.some((one) => one.file === file.path));
  const problems: Omit<Problem, "code">[] = [];
  for (const naming of namings) {
    const { patches } = await buildOf(project);
    const found = [leftOut(session, naming), missing(session, naming, patches), await oldChecksums(session, naming)];
    problems.push(...found.flatMap((one) => (one ? { ...one, file: naming.file.path } : [])));
  }
  const hint = `correct the file; \`recipe\` or \`references\` in ${manifest.file} has patchq do that from then on\nif the file is right, add its path to \`ignore\``;
  return problems.map((problem) => ({ code: "build-mismatch", ...problem, hint }));
}

/** A recipe that lists the queue's patches, and so could stand in for the manifest. */
export async function recipeNaming(session: Session): Promise<string | undefined> {
  return (await namingsOf(session)).find(({ file, own }) => own.length > 0 && isRecipe(session, file))?.file.path;
}

async function namingsOf({ project, manifest }: Session): Promise<Naming[]> {
  if (manifest.recipe) return [];
  const { files, patches } = await buildOf(project);
  const isIgnored = pathMatcher(manifest.ignore ?? []);
  const paths = manifest.patches.flatMap(({ file, from }) => (from ? [] : patchLocation(manifest, file)));
  const queue = groupBy(paths, (path) => posix.basename(path));
  const ownOf = (file: BuildFile, mention: Mention): Naming["own"] => {
    const ours = queue.get(mention.name) ?? [];
    const all = ours.length > 0 ? new Set([...ours, ...(patches.get(mention.name) ?? [])]) : [];
    const path = nearest(
      file.path,
      [...all].filter((one) => mayMean(mention, one)),
    );
    return path !== undefined && ours.includes(path) ? [{ ...mention, path }] : [];
  };
  return files
    .filter(({ path }) => !isIgnored(fromText(path)))
    .map((file) => ({ file, own: file.mentions.flatMap((mention) => ownOf(file, mention)) }));
}

/** Read once for all trees of a command. */
const buildOf = memoize(async (project: Project): Promise<Build> => {
  const host = await Host.of(project);
  const trees = soundManifests(project).map(({ tree, keep }) => ({ tree, isKept: pathMatcher(keep) }));
  const isUpstreams = (path: string): boolean =>
    trees.some(({ tree, isKept }) => isWithin(path, tree) && !isKept(fromText(path.slice(tree.length + 1))));
  const isRead = (path: string): boolean =>
    !isUpstreams(path) && !!ifPossible(() => fs.statSync(project.path(path)).size <= LIMITS.manifestBytes);
  const files = ((await host?.filesWith([".patch", ".diff"], BUILD_FILES)) ?? [])
    .filter(isRead)
    .map((path) => readBuildFile(path, readBytes(project.path(path)) ?? ""));
  const tracked = host && files.length > 0 ? (await host.tracked("")).map(toText) : [];
  const patches = tracked.filter((path) => PATCH_ENDING.test(path) && fs.existsSync(project.path(path)));
  return { files, patches: groupBy(patches, (path) => posix.basename(path)) };
});

/** Of several patches with one name, a file means the one that shares most folders with it. */
function nearest(file: string, paths: readonly string[]): string | undefined {
  const shared = (path: string): number => foldersAbove(path).filter((folder) => isWithin(file, folder)).length;
  const [first, second] = paths.toSorted((a, b) => shared(b) - shared(a));
  return first !== undefined && second !== undefined && shared(first) === shared(second) ? undefined : first;
}

function leftOut({ manifest }: Session, { file, own }: Naming): Omit<Problem, "code"> | undefined {
  if (own.length === 0) return undefined;
  const named = new Map(own.map((mention) => [mention.path, mention]));
  const [text, patterns] = [file.lines.join("\n"), file.mentions.filter(({ name }) => name.includes("*"))];
  const isCovered = (path: string): boolean =>
    named.has(path) || text.includes(posix.basename(path)) || patterns.some((pattern) => mayMean(pattern, path));
  const local = manifest.patches.filter(({ from }) => !from);
  // A build file for one system need not name another system's patches.
  for (const group of groupBy(local, conditionOf).values()) {
    const paths = group.map((entry) => patchLocation(manifest, entry.file));
    const last = paths.findLast((path) => named.has(path));
    const absent = last === undefined ? [] : paths.filter((path) => !isCovered(path));
    if (absent.length === 0) continue;
    const more = absent.length > 1 ? ` and ${absent.length - 1} more` : "";
    const message = `this file names some of the queue's patches, but not ${posix.basename(required(absent[0]))}${more}`;
    return { message, line: named.get(required(last))?.line };
  }
  return undefined;
}

function missing(
  session: Session,
  { file, own }: Naming,
  patches: Build["patches"],
): Omit<Problem, "code"> | undefined {
  const { project, manifest } = session;
  const { folder } = manifest;
  const spellings = new Set(own.map(({ spelling }) => spelling));
  const home = posix.dirname(file.path);
  const isBeside = home !== "." && [folder, posix.dirname(folder)].includes(home);
  // `version.patch` may be code, and `tmp.diff` a file that the build makes.
  const isList = isBeside && isRecipe(session, file);
  const isInFolder = ({ folders, spelling }: Mention): boolean =>
    spellings.has(spelling) ||
    (folders.length > 0 ? `/${folder}`.endsWith(`/${folders.join("/")}`) : isList && !spelling.includes("*"));
  const downloads = new Set(file.mentions.flatMap(({ name, isUrl }) => (isUrl ? name : [])));
  const exists = (mention: Mention): boolean =>
    downloads.has(mention.name) ||
    (patches.get(mention.name) ?? []).some((path) => mayMean(mention, path)) ||
    // A name with a space or a comma is read only from there on.
    manifest.patches.some(({ file: name }) => `/${name}`.endsWith(mention.name) && isCut(name, mention.name)) ||
    fs.existsSync(project.path(posix.join(folder, mention.name)));
  const gone = file.mentions.find((mention) => !/^\.|\*/.test(mention.name) && isInFolder(mention) && !exists(mention));
  return gone && { message: `this file names ${gone.name}, which does not exist`, line: gone.line };
}

function isCut(whole: string, end: string): boolean {
  return !/[\w.-]/.test(whole.charAt(whole.length - end.length - 1));
}

function isRecipe({ source }: Session, { path }: BuildFile): boolean {
  const files = recipeFiles(source);
  return recipesIn(path, files).some(({ format }) => format.isOwn?.(path, files) !== false);
}
