// The part of upstream that a manifest vendors: its subdir, what `also` adds, and what the filters leave.
import { posix } from "node:path";
import { emptyFoldersOf, recordEmptyFolders } from "../archive/empty-folders.js";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { hashOf } from "../base/hash.js";
import { foldersAbove, isWithin } from "../base/paths.js";
import type { Cache } from "../cache/cache.js";
import { partsMark } from "../cache/link.js";
import { isUnreachable } from "../cache/remote.js";
import { type Graft, type NewCommit, type Written, writeCommits } from "../git/commits.js";
import { locate } from "../manifest/location.js";
import type { Manifest } from "../manifest/manifest.js";
import { type Pin, pinName, revealed, topFolder } from "../manifest/pin.js";
import type { Commit } from "../objects/model.js";
import { blobIds, readVersions, Tree } from "../objects/tree.js";
import { flush, writtenSince } from "../system/flush.js";
import { fetchCommit } from "./git-source.js";
import type { SourceContext } from "./source.js";
import { type Submodule, submoduleGrafts } from "./submodules.js";

/** A path of upstream's, and where it is in the tree. "" is the top. */
export interface Mount {
  from: Bytes;
  to: Bytes;
}

export interface Link {
  path: Bytes;
  target: Bytes;
}

export function mountsOf({ subdir = "" }: Pin, { also }: Manifest): Mount[] {
  return [{ from: subdir, to: "" }, ...also].map(({ from, to }) => ({ from: fromText(from), to: fromText(to) }));
}

/** Where a path of upstream's is in the tree, before the filters. */
export function pathsInTree(mounts: readonly Mount[], path: Bytes): Bytes[] {
  return mounts
    .filter(({ from }) => isWithin(path, from))
    .map(({ from, to }) => [to, path.slice(from ? from.length + 1 : 0)].filter(Boolean).join("/"));
}

/** The ids of a commit that holds just what is vendored, and of its tree. Nothing where all of upstream is vendored. */
export async function vendoredPart(
  context: SourceContext & { isVendored(path: Bytes): boolean },
  pin: Pin,
  commit: Commit & { tree: string },
  isUpstreamsCommit: boolean,
): Promise<string[]> {
  const { manifest, cache, isVendored } = context;
  const { include, exclude, keep, submodules, also } = manifest;
  const isFiltered = include.length + exclude.length + keep.length > 0;
  const top = topFolder(pin);
  if (!top && !pin.subdir && !isFiltered && !submodules) return [];
  const mark = `view-${hashOf(commit.id, JSON.stringify([pin.subdir, include, exclude, keep, submodules, ...also]), ...(top ? [top] : []))}`;
  const known = cache.mark(mark);
  if (known) return known.split(" ");

  const write = (content: Omit<NewCommit, "description">): Promise<Written> =>
    cache.writing(async () => {
      const description = { subject: `Upstream at ${commit.id}`, body: "", date: commit.date };
      const start = Date.now();
      const [written] = await writeCommits(cache.gitDir, undefined, [{ description, ...content }]);
      // A mark will vouch for these objects. Some file systems round times down to two seconds.
      await flush(writtenSince(`${cache.gitDir}/objects`, start - 2000), [cache.gitDir]);
      return required(written);
    });
  const grafted = async (base: Tree, grafts: readonly Graft[]): Promise<Tree> =>
    new Tree(cache.reader, (await write({ grafts: [{ path: "", tree: base.id }, ...grafts] })).tree);
  const mounts = mountsOf(pin, manifest);
  let whole = await new Tree(cache.reader, commit.tree).folder(top);
  if (!whole) {
    const place = { file: manifest.file, line: manifest.lineOf("upstream", "top"), hint: "correct or remove `top`" };
    throw new PatchqError(
      "manifest-invalid",
      `the archive of ${pinName(pin)} has no ${pin.top} beside other files`,
      place,
    );
  }
  const parts = isUpstreamsCommit ? [commit.id] : [];
  if (submodules) {
    const found = await vendoredSubmodules(context, pin, whole);
    parts.push(...found.map((one) => one.commit));
    whole = await grafted(
      whole,
      found.map(({ path, tree }) => ({ path, tree })),
    );
  }
  let part = await whole.folder(fromText(pin.subdir ?? ""));
  if (!part)
    throw new PatchqError("unknown-ref", `${pin.source} has no folder ${pin.subdir} at ${pinName(pin) ?? commit.id}`);
  if (pin.subdir && also.length > 0)
    part = await grafted(part, await alsoGrafts(manifest, pinName(pin) ?? commit.id, whole, part));
  const paths = isFiltered ? [...(await part.files()).keys()] : [];
  const unwanted = paths.filter((path) => !isVendored(path));
  if (unwanted.length > 0 && unwanted.length === paths.length) {
    const hint = "globs start at the top of the tree, below any subdir; **/*.c matches at any depth";
    throw new PatchqError("manifest-invalid", `include and exclude leave no file of ${manifest.name}`, { hint });
  }
  const written = await write({ grafts: [{ path: "", tree: part.id }], changes: unwanted.map((path) => ({ path })) });
  const folders = emptyFoldersOf(cache, commit.id)
    .flatMap((path) => pathsInTree([{ from: top, to: "" }], path))
    .flatMap((path) => pathsInTree(mounts, path));
  await recordEmptyFolders(
    cache,
    written.commit,
    folders.filter((path) => path !== "" && isVendored(path)),
  );
  if (parts.length > 0) await cache.setMark(partsMark(written.commit), parts.join(" "));
  await cache.setMark(mark, `${written.commit} ${written.tree}`);
  return [written.commit, written.tree];
}

/** The submodules of all of upstream's `tree` that the manifest vendors, fetched. */
export function vendoredSubmodules(context: SourceContext, pin: Pin, tree: Tree): Promise<Submodule[]> {
  const { project, manifest, cache } = context;
  const [mounts, isLeftOut] = [mountsOf(pin, manifest), pathMatcher([...manifest.exclude, ...manifest.keep])];
  const isWanted = (path: Bytes): boolean =>
    mounts.some(({ from }) => isWithin(from, path)) || pathsInTree(mounts, path).some((inTree) => !isLeftOut(inTree));
  const fetch = (url: string, id: string): Promise<void> => fetchCommit(context, [url], id, { blobs: true });
  return submoduleGrafts(cache, fetch, tree, locate(project, revealed(pin, manifest.pin)), isWanted);
}

/** An entry of `also` may take the place of a symlink, and of nothing else. */
async function alsoGrafts(
  { also, file, lineOf }: Manifest,
  version: string,
  whole: Tree,
  part: Tree,
): Promise<Graft[]> {
  const grafts: Graft[] = [];
  for (const [index, entry] of also.entries()) {
    const [from, path] = [fromText(entry.from), fromText(entry.to)];
    const place = { file, line: lineOf("upstream", "also", index) };
    const folder = await whole.folder(from);
    const found = folder ? { tree: folder.id } : await whole.entry(from);
    if (!found) {
      const hint = "paths in `also` start at the top of upstream; correct or remove this one";
      throw new PatchqError("unknown-ref", `upstream has no ${entry.from} at ${version}`, { ...place, hint });
    }
    const [present, ...above] = await part.entries([path, ...foldersAbove(path)]);
    if ((present && present.mode !== "120000") || above.some(Boolean) || (await part.folder(path))) {
      const hint = `give it another place with: { from: ${entry.from}, to: PATH }`;
      throw new PatchqError("manifest-invalid", `\`subdir\` has its own ${toText(path)} at ${version}`, {
        ...place,
        hint,
      });
    }
    // A commit must come with its files.
    if ("id" in found) await whole.reader.prefetch(blobIds([found]));
    grafts.push({ path, ...found });
  }
  return grafts;
}

/** The relative symlinks that point above the top of a tree. Nothing if their contents cannot be fetched. */
export async function linksThatLeave(cache: Cache, tree: Tree): Promise<Link[]> {
  const mark = `links-${tree.id}`;
  const known = cache.mark(mark);
  if (known !== undefined) return JSON.parse(known) as Link[];
  const links = [...(await tree.files())].filter(([, { mode }]) => mode === "120000");
  try {
    const targets = await readVersions(
      cache.reader,
      links.map(([, entry]) => entry),
    );
    const leaving = links
      .map(([path], index) => ({ path, target: required(targets[index]).data }))
      .filter(({ path, target }) => !target.startsWith("/") && isWithin(posix.join(posix.dirname(path), target), ".."));
    await cache.setMark(mark, JSON.stringify(leaving));
    return leaving;
  } catch (thrown) {
    if (isUnreachable(thrown)) return [];
    throw thrown;
  }
}
