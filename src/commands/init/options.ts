import fs from "node:fs";
import { posix, resolve } from "node:path";
import { PatchqError } from "../../base/error.js";
import { Host } from "../../host/host.js";
import { isUrl, looksLikeArchive, sourceAsWritten } from "../../manifest/location.js";
import type { TreeMode } from "../../manifest/manifest.js";
import { isPackageUrl, splitVersion } from "../../manifest/package-url.js";
import type { Pin } from "../../manifest/pin.js";
import { sourceOf, VERSION_PLACEHOLDER } from "../../manifest/pin.js";
import type { Project } from "../../manifest/project.js";
import type { Options } from "../../session/options.js";
import { ifExists } from "../../system/files.js";

export interface InitOptions extends Options {
  name: string;
  /** A git URL or path, an archive's URL or path, a package URL, or one of the host's submodules. */
  source: string;
  /** The tag, branch, tag glob, commit or version to pin; upstream's HEAD by default. */
  ref?: string;
  track?: string;
  /** Refuse an archive that has another checksum. */
  sha256?: string;
  /** The patches to adopt, in order: patch files, folders of them or series files. */
  patches?: string | string[];
  /** A fork to adopt, one patch for each commit, and its branch. */
  fork?: string;
  branch?: string;
  /** An edited copy of upstream, whose difference from the pin becomes the first patch. */
  fromDir?: string;
  tree?: string;
  mode?: TreeMode;
  subdir?: string;
  include?: string[];
  exclude?: string[];
  keep?: string[];
  submodules?: boolean;
}

/** A submodule says where it is from and at which commit, and an edited folder in the project says where the tree is. */
export async function withDefaults(project: Project, given: InitOptions & { cwd: string }): Promise<InitOptions> {
  const inProject = (path: string | undefined): string | undefined =>
    (path && project.relative(resolve(given.cwd, path))) || undefined;
  const options = {
    ...given,
    tree: inProject(given.tree) ?? given.tree,
    mode: given.mode ?? (given.keep ? "files" : undefined),
  };
  if (isPackageUrl(given.source)) {
    const [source, version] = splitVersion(given.source);
    if (version && given.ref !== undefined)
      throw new PatchqError("usage", "give the version in the package URL or with --ref, not both");
    Object.assign(options, { source, ref: version ?? given.ref });
  }
  const { tree, mode } = options;
  const edited = inProject(options.fromDir);
  const isPlain = edited && !fs.existsSync(project.path(`${edited}/.git`));
  if (isPlain && (tree ?? edited) === edited && (mode ?? "files") === "files")
    return { ...options, tree: edited, mode: "files" };
  const asPath = isUrl(options.source) ? undefined : inProject(options.source);
  const host = asPath || mode === "submodule" ? await Host.of(project) : undefined;
  const named = asPath && (await host?.gitlink(asPath));
  if (named) {
    const settings = await host?.submodule(asPath);
    if (!settings) throw new PatchqError("usage", `.gitmodules gives no URL for ${asPath}`);
    const track = options.track ?? (settings.branch === "." ? undefined : settings.branch);
    return {
      ...options,
      source: settings.url,
      tree: tree ?? asPath,
      mode: mode ?? "submodule",
      ref: options.ref ?? named,
      track,
    };
  }
  // A submodule that points at the fork is at a commit that upstream does not have.
  const gitlink =
    mode === "submodule" && options.fork === undefined
      ? await host?.gitlink(tree ?? `vendor/${options.name}`)
      : undefined;
  return { ...options, ref: options.ref ?? gitlink };
}

/** The pin with a placeholder for its id, so that the options can be checked before anything is fetched. */
export function blankPin(project: Project, options: InitOptions): Pin {
  const { source, cwd = ".", sha256, ref } = options;
  const subdir = (options.subdir && posix.normalize(options.subdir).replace(/^\.?\/?$|\/$/, "")) || undefined;
  const id = sha256 ?? "0".repeat(64);
  if (isPackageUrl(source)) return { kind: "package", ...sourceOf(source), id, version: "0", subdir };
  const written = sourceOf(sourceAsWritten(project, source, cwd));
  if (source.includes(VERSION_PLACEHOLDER)) {
    if (ref === undefined && options.track === undefined)
      throw new PatchqError("usage", "the archive's address holds {version}", { hint: "name the version with --ref" });
    return { kind: "archive", ...written, id, version: "0", subdir };
  }
  const stat = isUrl(source) ? undefined : ifExists(() => fs.statSync(resolve(cwd, source)));
  const isArchive = stat ? stat.isFile() : looksLikeArchive(source) || sha256 !== undefined;
  if (isArchive && ref !== undefined)
    throw new PatchqError("usage", "an archive has no refs, so --ref does not go with it", {
      hint: "to name its version with --ref, write {version} in its address",
    });
  if (!isArchive && sha256 !== undefined)
    throw new PatchqError("usage", `--sha256 is for an archive, and ${source} is a folder`);
  return { kind: isArchive ? "archive" : "git", ...written, id: isArchive ? id : "0".repeat(40), subdir };
}

export function refuseMisuse({ name, patches, fork, fromDir, branch }: InitOptions): void {
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.+-]*$/u.test(name))
    throw new PatchqError("usage", `${name} cannot be a tree's name: use letters, digits and _ . + -`);
  if ([patches, fork, fromDir].filter((given) => given !== undefined).length > 1)
    throw new PatchqError("usage", "give only one of --patches, --fork and --from-dir");
  if (Array.isArray(patches) && patches.length === 0) throw new PatchqError("usage", "--patches names no file");
  if (branch !== undefined && fork === undefined)
    throw new PatchqError("usage", "--branch names a branch of --fork", { hint: "name upstream's branch with --ref" });
}
