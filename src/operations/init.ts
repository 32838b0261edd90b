import fs from "node:fs";
import { posix, resolve } from "node:path";
import { fromText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import { Host } from "../git/host.js";
import { type Manifest, parseManifest, type TreeMode } from "../project/manifest.js";
import { blockItem } from "../project/manifest-edit.js";
import { type Pin, pinFields, writeBase } from "../project/pin.js";
import { Project } from "../project/project.js";
import { patchLocation } from "../project/queue.js";
import { isGlob } from "../project/releases.js";
import { commit, withProjectLock, writeOver } from "../project/transaction.js";
import { Upstream } from "../project/upstream.js";
import { yamlScalar } from "../project/yaml-scalar.js";
import type { Report } from "../report/schema.js";
import { ifExists, readBytes } from "../system/files.js";
import { type Adopted, adoptFolder, adoptFork, adoptPatches } from "./adopt.js";
import { isSettled, judgeAtPin, judgementReport } from "./judge.js";
import { logged } from "./logging.js";
import { type Options, Session } from "./session.js";
import { archivePin, resolveRef, sourceAsWritten } from "./target.js";

export interface InitOptions extends Options {
  name: string;
  /** A git URL or path, an archive's URL or path, or one of the host's submodules. */
  source: string;
  /** The tag, branch, tag glob or commit to pin; upstream's HEAD by default. */
  ref?: string;
  track?: string;
  /** Refuse an archive that has another checksum. */
  sha256?: string;
  /** A folder of patches to adopt. */
  patches?: string;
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

const ARCHIVE = /\.(tar(\.(gz|xz|bz2|zst|zstd))?|tgz|txz|tbz2?|tzst|zip|crate)(\?.*)?$/i;

/** Writes a manifest, and adopts whatever patches there are already. */
export async function init(given: InitOptions): Promise<Report> {
  const cwd = resolve(given.cwd ?? ".");
  const { name } = given;
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.+-]*$/u.test(name))
    throw new PatchqError("usage", `${name} cannot be a tree's name: use letters, digits and _ . + -`);
  if ([given.patches, given.fork, given.fromDir].filter(Boolean).length > 1)
    throw new PatchqError("usage", "give only one of --patches, --fork and --from-dir");
  const project = Project.find(cwd) ?? new Project(cwd);
  const file = project.manifestFile(name);
  const refuseTaken = (): void => {
    if (fs.existsSync(project.path(file)))
      throw new PatchqError("exists", `${file} exists`, { hint: "choose another name, or edit that manifest" });
  };
  refuseTaken();
  const options = await withDefaults(project, { ...given, cwd });
  const { pin, track, upstream } = await firstPin(project, options);
  const draft = (adopted: Adopted): Manifest =>
    parseManifest(name, file, manifestText(options, adopted.pin ?? pin, track, adopted));
  const empty = draft({ patches: [], warnings: [] });
  const adopted = await adopt(project, empty, upstream, options);
  const manifest = draft(adopted);

  const tree = await withProjectLock(project, async (notes) => {
    refuseTaken();
    const patches = adopted.patches.flatMap(({ entry, source }) => {
      const location = patchLocation(manifest, entry.file);
      if ((readBytes(project.path(location)) ?? source) !== source)
        throw new PatchqError("exists", `${location} exists, with other content`);
      return writeOver(project, location, source);
    });
    const base = writeOver(project, patchLocation(manifest, ".base"), writeBase(manifest.pin));
    const files = [...patches, ...base, ...writeOver(project, file, manifest.source)];
    await commit(project, { tree: name, files: [...files, ...logged({ project, name }, "init", files, {}).files] });
    const session = await Session.open(project, name, options, [...notes, ...adopted.warnings]);
    const judgement = await judgeAtPin(session);
    const report = await judgementReport(session, judgement, isSettled(judgement.outcomes) ? "done" : "failed");
    for (const patch of report.patches) patch.action = "added";
    return {
      ...report,
      next: report.next ?? `${file} is written; make the tree with: patchq apply ${shellWord(name)}`,
    };
  });
  return { version: 1, command: "init", trees: [tree] };
}

function adopt(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  options: InitOptions,
): Promise<Adopted> | Adopted {
  const { cwd = ".", patches, fork, fromDir } = options;
  if (patches !== undefined) return adoptPatches(project, manifest, upstream, resolve(cwd, patches));
  if (fork !== undefined)
    return adoptFork(project, manifest, upstream, { ...options, fork: sourceAsWritten(project, fork, cwd) });
  return fromDir === undefined
    ? { patches: [], warnings: [] }
    : adoptFolder(project, manifest, upstream, resolve(cwd, fromDir));
}

/** A submodule says where it is from and at which commit, and an edited folder in the project says where the tree is. */
async function withDefaults(project: Project, options: InitOptions & { cwd: string }): Promise<InitOptions> {
  const inProject = (path: string | undefined): string | undefined =>
    (path && project.relative(resolve(options.cwd, path))) || undefined;
  const tree = options.tree === undefined ? undefined : (inProject(options.tree) ?? options.tree);
  const edited = inProject(options.fromDir);
  if (edited && !tree && !fs.existsSync(project.path(`${edited}/.git`)) && (options.mode ?? "files") === "files")
    return { ...options, tree: edited, mode: "files" };
  const asPath = inProject(options.source);
  const place =
    options.mode === "submodule" && !(asPath && fs.existsSync(project.path(asPath)))
      ? (tree ?? `vendor/${options.name}`)
      : asPath;
  const host = place && fs.existsSync(project.path(place)) ? await Host.find(project.root) : undefined;
  const gitlink = place && (await host?.gitlink(place));
  if (!place || !gitlink) return { ...options, tree };
  const source = place === asPath ? await host?.submoduleUrl(place) : options.source;
  if (!source) throw new PatchqError("usage", `.gitmodules gives no URL for ${place}`);
  return { ...options, source, tree: tree ?? place, mode: options.mode ?? "submodule", ref: options.ref ?? gitlink };
}

async function firstPin(
  project: Project,
  options: InitOptions,
): Promise<{ pin: Pin; track?: string; upstream: Upstream }> {
  const { name, cwd = ".", ref, include = [], exclude = [], keep = [], submodules = false } = options;
  const subdir = options.subdir && posix.normalize(options.subdir).replace(/\/$/, "");
  const isFile = ifExists(() => fs.statSync(resolve(cwd, options.source)).isFile()) === true;
  const kind = ARCHIVE.test(options.source) || isFile || options.sha256 ? "archive" : "git";
  const blank: Pin = { kind, source: sourceAsWritten(project, options.source, cwd), id: "", subdir };
  const upstream = await Upstream.open(project, { name, pin: blank, include, exclude, keep, submodules }, options);
  if (kind === "archive") {
    if (ref !== undefined) throw new PatchqError("usage", "an archive has no refs, so --ref does not go with it");
    return {
      pin: { ...(await archivePin(project, upstream, options.source, cwd, options.sha256?.toLowerCase())), subdir },
      track: options.track,
      upstream,
    };
  }
  const { id, tag, branch } = await resolveRef(upstream, ref ?? options.track ?? "HEAD");
  return { pin: { ...blank, id, ref: tag }, track: options.track ?? (ref && isGlob(ref) ? ref : branch), upstream };
}

function manifestText(
  options: InitOptions,
  pin: Pin,
  track: string | undefined,
  { patches, folder, fuzz }: Adopted,
): string {
  const { name, include, exclude, keep, submodules, tree, mode } = options;
  const lines = (indent: string, fields: Record<string, string | string[] | number | boolean | undefined>): string[] =>
    Object.entries(fields).flatMap(([key, value]) => {
      if (Array.isArray(value))
        return value.length > 0 ? [`${indent}${key}:`, ...value.map((item) => `${indent}  - ${yamlScalar(item)}`)] : [];
      return value ? [`${indent}${key}: ${typeof value === "string" ? yamlScalar(value) : value}`] : [];
    });
  const unless = (value: string | undefined, usual: string): string | undefined =>
    value === usual ? undefined : value;
  const head = [
    "upstream:",
    ...lines("  ", { ...pinFields(pin), track, include, exclude, submodules }),
    ...lines("", {
      tree: unless(tree, `vendor/${name}`),
      folder: unless(folder, `patches/${name}`),
      mode: unless(mode, "checkout"),
      keep,
      fuzz,
    }),
    patches.length > 0 ? "patches:\n" : "patches: []\n",
  ];
  return fromText(head.join("\n")) + patches.map(({ entry }) => blockItem(entry, "  ", "\n")).join("");
}
