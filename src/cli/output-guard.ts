import fs from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { parseDocument } from "yaml";
import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { soundManifests } from "../operations/trees.js";
import { Project, STATE } from "../project/project.js";
import { ifPossible, readLimited } from "../system/files.js";
import type { Call } from "./call.js";

/** A file, or a folder with all below it, in which a report would destroy something. */
interface Place {
  path: string;
  what: string;
  /** The user's own files may lie there too, such as a baseline beside the patches. */
  admitsReports?: boolean;
}

const REPORT_NAME = /\.(json|sarif|xml|html|md)$/;
/** As on Linux. Past it the write fails by itself. */
const MOST_LINKS = 40;

/** Refuses an `--output` file that is, or leads through symlinks to, a part of a project or of a git repository. */
export function guardOutputs(call: Call): void {
  const { cwd } = call.options;
  for (const { file } of call.outputs()) {
    const what = routeOf(file)
      .map((path) => partAt(path, cwd))
      .find(Boolean);
    if (!what) continue;
    throw new PatchqError("unsafe-path", `refusing to write a report to ${relative(cwd, file) || "."}: it is ${what}`, {
      hint: "give --output a file outside the manifests, the patches, the trees and .patchq/",
    });
  }
}

function partAt(path: string, cwd: string): string | undefined {
  if (path.split(sep).includes(".git")) return "part of a git repository";
  // The file may lie in another project than the one that the command works on.
  const roots = new Set([cwd, dirname(path)].flatMap((folder) => ifPossible(() => Project.find(folder))?.root ?? []));
  const holds = (place: Place): boolean =>
    !(place.admitsReports && REPORT_NAME.test(path)) &&
    routeOf(place.path).some((real) => path === real || path.startsWith(real + sep));
  return [...roots].flatMap((root) => placesOf(new Project(root))).find(holds)?.what;
}

/** Manifests and patches are named one by one too, since each may be a symlink to somewhere else. */
function placesOf(project: Project): Place[] {
  const sound = new Map(soundManifests(project).map((manifest) => [manifest.name, manifest]));
  const ofTrees = project.names().flatMap((name): Place[] => {
    const manifest = sound.get(name);
    const { tree, folder } = manifest ?? salvaged(project, name);
    const patches = [".base", ...(manifest?.patches ?? []).map(({ file }) => file)];
    return [
      { path: project.manifestFile(name), what: `the manifest of ${name}` },
      { path: tree, what: `in the tree of ${name}` },
      ...patches.map((file) => ({ path: join(folder, file), what: `part of the queue of ${name}` })),
      { path: folder, what: `among the patches of ${name}`, admitsReports: true },
      ...(manifest?.pin.kind === "archive" ? [{ path: manifest.pin.source, what: `the archive of ${name}` }] : []),
    ];
  });
  return [
    ...ofTrees,
    { path: "manifests", what: "among the manifests", admitsReports: true },
    { path: STATE, what: "part of patchq's state" },
  ].map((place) => ({ ...place, path: resolve(project.root, place.path) }));
}

/** A run that fails on a broken manifest still writes its report, so that tree needs guarding as well. */
function salvaged(project: Project, name: string): { tree: string; folder: string } {
  const file = project.manifestFile(name);
  const source = ifPossible(() => readLimited(project.path(file), LIMITS.manifestBytes, file)) ?? "";
  // A token takes at least a byte, so this stays within what the parser may be given.
  const document = parseDocument(toText(source.slice(0, LIMITS.manifestTokens)), { schema: "failsafe" });
  const field = (key: string, usual: string): string => {
    const value = document.get(key);
    return typeof value === "string" && value !== "" ? value : usual;
  };
  return { tree: field("tree", `vendor/${name}`), folder: field("folder", `patches/${name}`) };
}

/** The real place of a name, and of each symlink from there on. The last need not exist: a write would create it. */
function routeOf(path: string, links = MOST_LINKS): string[] {
  const parent = dirname(path);
  if (parent === path || links === 0) return [path];
  const folder = ifPossible(() => fs.realpathSync.native(parent)) ?? routeOf(parent, links).at(-1) ?? parent;
  const own = join(folder, basename(path));
  const target = ifPossible(() => fs.readlinkSync(own));
  // The system knows best, also how a name is spelled where case does not count.
  const real = ifPossible(() => fs.realpathSync.native(own));
  if (target === undefined) return [real ?? own];
  return [own, ...routeOf(resolve(folder, target), links - 1), ...(real ? [real] : [])];
}
