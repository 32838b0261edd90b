// Upstream's files of Git LFS. Commits and patches hold their pointers, and the cache holds their content.
import fs from "node:fs";
import { join, posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { hasCode } from "../base/error.js";
import { MOST_POINTER_BYTES, type Pointer, parsePointer, pointerText } from "../base/lfs.js";
import { folderOf, isWithin } from "../base/paths.js";
import type { FileVersion } from "../base/version.js";
import { Access } from "../cache/access.js";
import { isUnreachable } from "../cache/remote.js";
import { writeCommits } from "../git/commits.js";
import { attributeFiles, filteredByLfs } from "../git/lfs.js";
import { treeOf } from "../git/reader.js";
import { setRefs } from "../git/repository.js";
import { git } from "../git/run.js";
import { withEmptyRepository } from "../git/scratch.js";
import { locate } from "../manifest/location.js";
import { topFolder } from "../manifest/pin.js";
import type { ObjectReader, TreeEntry } from "../objects/model.js";
import { readVersions } from "../objects/tree.js";
import type { Write } from "../replay/model.js";
import { findProgram } from "../system/programs.js";
import type { Revision, SourceContext } from "./source.js";
import { type Mount, mountsOf } from "./vendored-part.js";

const REMOTE = "patchq-upstream";
const SETTINGS = ".lfsconfig";
const EVERY_FILE: Rules = { attributes: [[".gitattributes", "* filter=lfs\n"]], mounts: [{ from: "", to: "" }] };

export interface LfsFiles {
  /** By their paths in the tree. */
  files: LfsFile[];
  /** Upstream's .lfsconfig, which may name another server. */
  settings?: Bytes;
  /** What says which paths are LFS files. Missing if upstream has none. */
  rules?: Rules;
  /** Upstream's rules could not be fetched, so these are all the pointers. Some may be plain files. */
  isGuess?: boolean;
}

interface Rules {
  /** Upstream's .gitattributes files, by their paths there. */
  attributes: [path: Bytes, text: Bytes][];
  mounts: Mount[];
}

export interface LfsFile extends Pointer {
  path: Bytes;
}

/** The files that a clone would fill in. Without its `revision`, only what the cache remembers of a root is known. */
export async function lfsFilesOf(context: SourceContext, root: string, revision?: Revision): Promise<LfsFiles> {
  const mark = `lfs-${root}`;
  const known = context.cache.mark(mark);
  if (known) return JSON.parse(known) as LfsFiles;
  if (!revision) return { files: [] };
  try {
    const found = await findLfsFiles(context, revision);
    await context.cache.setMark(mark, JSON.stringify(found));
    return found;
  } catch (thrown) {
    // A .gitattributes above `subdir` is not among the files that were fetched for the tree.
    if (!isUnreachable(thrown)) throw thrown;
    const files = await pointersAmong(EVERY_FILE, await revision.tree.files(), context.cache.reader);
    return { files, rules: EVERY_FILE, isGuess: true };
  }
}

async function findLfsFiles({ cache, manifest }: SourceContext, revision: Revision): Promise<LfsFiles> {
  const { pin, commit, root, tree } = revision;
  const mounts = mountsOf(pin, manifest).map(({ from, to }) => ({
    from: [topFolder(pin), from].filter(Boolean).join("/"),
    to,
  }));
  const listed = await attributeFiles(cache.gitDir, commit.id);
  for (const [path, entry] of manifest.submodules ? await attributeFiles(cache.gitDir, root) : [])
    listed.set(pathUpstream(mounts, path), entry);
  const concerned = [...listed].filter(([path]) =>
    mounts.some(({ from }) => isWithin(path, from) || isWithin(from, folderOf(path))),
  );
  const texts = await readVersions(
    cache.reader,
    concerned.map(([, entry]) => entry),
  );
  const attributes: Rules["attributes"] = concerned.map(([path], index) => [path, required(texts[index]).data]);
  if (!attributes.some(([, text]) => text.includes("filter=lfs"))) return { files: [] };

  const rules = { attributes, mounts };
  const files = await pointersAmong(rules, await tree.files(), cache.reader);
  const whole = await treeOf(cache.reader, commit.id);
  const [settings] = await whole.versions([SETTINGS]);
  return { files, settings: settings?.data, rules };
}

async function pointersAmong(
  rules: Rules,
  entries: ReadonlyMap<Bytes, TreeEntry>,
  reader: ObjectReader,
): Promise<LfsFile[]> {
  const plain = [...entries].filter(([, { mode }]) => mode.startsWith("100")).map(([path]) => path);
  const named = await filtered(rules, plain);
  const sizes = await reader.sizes(named.map((path) => required(entries.get(path)).id));
  const paths = named.filter((_, index) => required(sizes[index]) <= MOST_POINTER_BYTES);
  const versions = await readVersions(
    reader,
    paths.map((path) => entries.get(path)),
  );
  return paths.flatMap((path, index) => fileOf(path, required(versions[index])));
}

/** The LFS files once the queue has made these writes. A backport may bring a new pointer, and a patch may move one. */
export async function afterWrites(known: LfsFiles, writes: () => Promise<readonly Write[]>): Promise<LfsFiles> {
  if (!known.rules) return known;
  const written = new Map((await writes()).map(({ path, version }) => [path, version]));
  const pointers = [...written].flatMap(([path, version]) => (version ? fileOf(path, version) : []));
  const paths = new Set(
    await filtered(
      known.rules,
      pointers.map(({ path }) => path),
    ),
  );
  const files = [
    ...known.files.filter(({ path }) => !written.has(path)),
    ...pointers.filter(({ path }) => paths.has(path)),
  ];
  return { ...known, files };
}

function fileOf(path: Bytes, { data }: FileVersion): LfsFile[] {
  const pointer = parsePointer(data);
  return pointer ? [{ ...pointer, path }] : [];
}

async function filtered({ attributes, mounts }: Rules, paths: readonly Bytes[]): Promise<Bytes[]> {
  if (paths.length === 0) return [];
  const found = await filteredByLfs(
    new Map(attributes),
    paths.map((path) => pathUpstream(mounts, path)),
  );
  return paths.filter((path) => found.has(pathUpstream(mounts, path)));
}

function pathUpstream(mounts: readonly Mount[], path: Bytes): Bytes {
  const { from, to } = required(mounts.findLast((mount) => isWithin(path, mount.to)));
  return posix.join(from, `./${path.slice(to.length)}`).replace(/\/$/, "");
}

/** Where the cache has a file's content, if it does. */
export function lfsContent({ cache }: SourceContext, { sha256 }: Pointer): string | undefined {
  const path = join(cache.gitDir, "lfs", "objects", sha256.slice(0, 2), sha256.slice(2, 4), sha256);
  return fs.existsSync(path) ? path : undefined;
}

/** Fetches the content of those files that the cache lacks. If some may still be missing, says why. */
export async function fetchLfsFiles(
  context: SourceContext,
  { files, settings }: LfsFiles,
): Promise<string | undefined> {
  const { cache, manifest, project } = context;
  const missing = files.filter((file) => !lfsContent(context, file));
  if (missing.length === 0) return undefined;
  const unwanted = whyPointersStay();
  if (unwanted) return unwanted;
  if (cache.network.offline) return "--offline forbids the download";
  if (!manifest.repo) return "the manifest names no `repo` to ask for the content";
  const url = locate(project, manifest.repo);
  const texts = new Map(missing.map((file) => [file.path, pointerText(file)]));
  if (settings) texts.set(SETTINGS, settings);
  const changes = [...texts].map(([path, data]) => ({ path, after: { mode: "100644" as const, data } }));
  // git-lfs reads every blob of a commit, and writes to the repository's settings. So it gets one with only these.
  const fetch = async (gitDir: string): Promise<void> => {
    const [written] = await writeCommits(gitDir, undefined, [{ description: { subject: "LFS", body: "" }, changes }]);
    await setRefs(gitDir, { HEAD: required(written).commit });
    // Given with `-c`, this would also hold for an upstream on this machine.
    await git(["config", "lfs.storage", join(cache.gitDir, "lfs")], { gitDir });
    await Access.of(project).run(url, ["lfs", "fetch", REMOTE, "HEAD"], {
      gitDir,
      // With GIT_DIR, git-lfs takes this repository for an upstream on this machine.
      startsInGitDir: true,
      config: ["safe.bareRepository=all"],
      secrets: [{ key: `remote.${REMOTE}.url`, value: url }],
      // It has time limits of its own, and shows no progress through a pipe.
      silence: false,
    });
  };
  try {
    cache.network.progress?.("Fetching files of Git LFS");
    await cache.writing(() => withEmptyRepository(fetch));
    return "git-lfs did not fetch the content";
  } catch (thrown) {
    if (hasCode(thrown, "fetch-failed")) return thrown.message.replaceAll("\n", ": ");
    throw thrown;
  } finally {
    cache.network.progress?.();
  }
}

/** Why a clone on this machine would have only the pointers too. */
function whyPointersStay(): string | undefined {
  if (wantsPointers()) return "GIT_LFS_SKIP_SMUDGE is set";
  return findProgram("git-lfs") ? undefined : "git-lfs is not installed";
}

export function wantsPointers(): boolean {
  return /^(1|true|on|yes|t)$/i.test(process.env.GIT_LFS_SKIP_SMUDGE ?? "");
}
