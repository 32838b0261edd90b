// The host's build files that name a queue's patches, whether the manifest has a reference to them or not.

import fs from "node:fs";
import { posix } from "node:path";
import { fromText, toText } from "../base/bytes.js";
import { groupBy, memoize, once, required } from "../base/collections.js";
import { pathMatcher } from "../base/globs.js";
import { LIMITS } from "../base/limits.js";
import { foldersAbove, isWithin, listPaths } from "../base/paths.js";
import { Host } from "../host/host.js";
import { upstreamsIn } from "../manifest/manifest.js";
import type { Project } from "../manifest/project.js";
import { patchLocation } from "../manifest/queue.js";
import { existsIn, onDisk, type QueueSource } from "../manifest/queue-source.js";
import { recipeFiles } from "../manifest/recipes/files.js";
import { conditionOf } from "../queue/related/list-reference.js";
import { recipesIn } from "../recipe/recipes.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { soundManifests } from "../session/trees.js";
import { ifPossible, readBytes } from "../system/files.js";
import type { Finding } from "./finding.js";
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

const buildFileMatcher = once(() => pathMatcher(BUILD_FILES.map((name) => `**/${name}`)));

export function isBuildFile(path: string): boolean {
  return buildFileMatcher()(fromText(posix.basename(path)));
}

interface Build {
  files: BuildFile[];
  /** The paths of the host's patch files, by their names. */
  patches: Map<string, string[]>;
}

/** For `check`: build files that would leave a patch out, miss one, or refuse one. Those in `faulty` are reported already. */
export async function checkBuildFiles(session: Session, faulty: readonly Problem[]): Promise<Finding[]> {
  const { manifest, source } = session;
  const namings = (await namingsOf(session)).filter(({ file }) => !faulty.some((one) => one.file === file.path));
  const problems: Omit<Finding, "code">[] = [];
  for (const naming of namings) {
    const [{ patches }, file] = [await buildOf(source), naming.file.path];
    for (const one of [
      leftOut(session, naming),
      missing(session, naming, patches),
      await oldChecksums(session, naming),
    ])
      if (one) problems.push({ ...one, file, faults: one.faults?.map((at) => ({ ...at, file })) });
  }
  const hint = `correct the file; \`recipe\` or \`references\` in ${manifest.file} has patchq do that from then on\nif the file is right, add its path to \`ignore\``;
  return problems.map((problem) => ({ code: "build-mismatch", ...problem, hint }));
}

/** A recipe that lists the queue's patches, and so could stand in for the manifest. */
export async function recipeNaming(session: Session): Promise<string | undefined> {
  // The search reads all of the host's build files.
  if (session.manifest.patches.length === 0) return undefined;
  return (await namingsOf(session)).find(({ file, own }) => own.length > 0 && isRecipe(session, file))?.file.path;
}

async function namingsOf({ source, manifest }: Session): Promise<Naming[]> {
  if (manifest.recipe) return [];
  const { files, patches } = await buildOf(source);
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

/** What is on disk is read once for all trees of a command. */
function buildOf(source: QueueSource): Promise<Build> {
  return source.files.size > 0 ? buildIn(source) : buildOnDisk(source.project);
}

const buildOnDisk = memoize((project: Project) => buildIn(onDisk(project)));

const buildIn = memoize(async (source: QueueSource): Promise<Build> => {
  const { project } = source;
  const host = await Host.of(project);
  const trees = soundManifests(project).map(upstreamsIn);
  const isUpstreams = (path: string): boolean => trees.some((has) => has(path));
  const sizeOf = (path: string): number | undefined =>
    source.files.has(path) ? source.files.get(path)?.length : ifPossible(() => fs.statSync(project.path(path)).size);
  const withGiven = (paths: string[]): string[] => [...new Set([...paths, ...source.files.keys()])];
  const files = withGiven((await host?.filesWith([".patch", ".diff"], BUILD_FILES)) ?? [])
    .filter((path) => isBuildFile(path) && !isUpstreams(path) && (sizeOf(path) ?? Infinity) <= LIMITS.manifestBytes)
    .map((path) => readBuildFile(path, source.files.get(path) ?? readBytes(project.path(path)) ?? ""));
  const tracked = host && files.length > 0 ? (await host.tracked("")).map(toText) : [];
  const patches = withGiven(tracked).filter((path) => PATCH_ENDING.test(path) && existsIn(source, path));
  return { files, patches: groupBy(patches, (path) => posix.basename(path)) };
});

/** Of several patches with one name, a file means the one that shares most folders with it. */
function nearest(file: string, paths: readonly string[]): string | undefined {
  const shared = (path: string): number => foldersAbove(path).filter((folder) => isWithin(file, folder)).length;
  const [first, second] = paths.toSorted((a, b) => shared(b) - shared(a));
  return first !== undefined && second !== undefined && shared(first) === shared(second) ? undefined : first;
}

function leftOut({ manifest }: Session, { file, own }: Naming): Omit<Finding, "code"> | undefined {
  if (own.length === 0) return undefined;
  const named = new Map(own.map((mention) => [mention.path, mention]));
  const [text, patterns] = [file.lines.join("\n"), file.mentions.filter(({ name }) => name.includes("*"))];
  const isCovered = (path: string): boolean =>
    named.has(path) || text.includes(posix.basename(path)) || patterns.some((pattern) => mayMean(pattern, path));
  const local = manifest.patches.filter(({ from }) => !from);
  // A build file for one system need not name another system's patches.
  const gaps = [...groupBy(local, conditionOf).values()].flatMap((group) => {
    const last = group.map((entry) => patchLocation(manifest, entry.file)).findLast((path) => named.has(path));
    const absent = group.map((entry) => entry.file).filter((patch) => !isCovered(patchLocation(manifest, patch)));
    return last !== undefined && absent.length > 0 ? { absent, line: named.get(last)?.line } : [];
  });
  if (!gaps[0]) return undefined;
  const { absent, line } = gaps[0];
  const more = absent.length > 1 ? ` and ${absent.length - 1} more` : "";
  const message = `this file names some of the queue's patches, but not ${posix.basename(required(absent[0]))}${more}`;
  return { message, line, faults: gaps.flatMap((gap) => gap.absent.map((patch) => ({ patch, what: "left out" }))) };
}

function missing(
  session: Session,
  { file, own }: Naming,
  patches: Build["patches"],
): Omit<Finding, "code"> | undefined {
  const { source, manifest } = session;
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
  const isThere = (mention: Mention): boolean =>
    downloads.has(mention.name) ||
    (patches.get(mention.name) ?? []).some((path) => mayMean(mention, path)) ||
    // A name with a space or a comma is read only from there on.
    manifest.patches.some(({ file: name }) => `/${name}`.endsWith(mention.name) && isCut(name, mention.name)) ||
    existsIn(source, posix.join(folder, mention.name));
  const gone = file.mentions.filter((one) => !/^\.|\*/.test(one.name) && isInFolder(one) && !isThere(one));
  const names = [...new Set(gone.map(({ name }) => name))];
  const message = `this file names ${listPaths(names.map(fromText))}, which ${names.length > 1 ? "do" : "does"} not exist`;
  return gone[0] && { message, line: gone[0].line, faults: names.map((what) => ({ what })) };
}

function isCut(whole: string, end: string): boolean {
  return !/[\w.-]/.test(whole.charAt(whole.length - end.length - 1));
}

function isRecipe({ source }: Session, { path }: BuildFile): boolean {
  const files = recipeFiles(source);
  return recipesIn(path, files).some(({ format }) => format.isOwn?.(path, files) !== false);
}
