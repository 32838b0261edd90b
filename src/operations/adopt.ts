import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import { isWithin, listPaths } from "../base/paths.js";
import { count, redact, shortId } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { Host } from "../git/host.js";
import { gitDirOf, isRepository } from "../git/repository.js";
import { Worktree } from "../git/worktree.js";
import { writeHeader } from "../patch/description.js";
import type { Description } from "../patch/model.js";
import { writeDiff } from "../patch/write.js";
import type { Manifest } from "../project/manifest.js";
import type { PatchEntry } from "../project/manifest-schema.js";
import { queueInFolder } from "../project/patch-folder.js";
import type { Pin } from "../project/pin.js";
import type { Project } from "../project/project.js";
import { locate, type Upstream } from "../project/upstream.js";
import { Files } from "../replay/files.js";
import { readVersions } from "../replay/tree.js";
import type { Problem } from "../report/schema.js";
import { readLimited } from "../system/files.js";
import { Folder } from "../system/folder.js";
import { descriptionOf, readMade } from "./commits.js";
import { loadChanges, withRenames } from "./edits.js";
import { bestFit } from "./fit.js";
import { describeNew, Namer } from "./naming.js";
import { resolveRef, tagAt } from "./target.js";

/** An existing queue, in patchq's terms. */
export interface Adopted {
  patches: { entry: PatchEntry; source: Bytes }[];
  warnings: Problem[];
  /** Where the patch files stay, if they are in the project already. */
  folder?: string;
  fuzz?: number;
  /** Where the queue turned out to start. */
  pin?: Pin;
}

/** A folder of patches. Files keep their names and bytes; strip levels and fuzz are found by trying. */
export async function adoptPatches(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  folder: string,
): Promise<Adopted> {
  if (!fs.existsSync(folder)) throw new PatchqError("patch-missing", `${folder} does not exist`);
  const { entries, listing } = queueInFolder(folder);
  const sources = entries.map(({ file }) => {
    const source = readLimited(join(folder, file), LIMITS.patchBytes, join(folder, file));
    if (source === undefined)
      throw new PatchqError("patch-missing", `${file} is listed, and does not exist`, {
        file: join(folder, listing ?? ""),
      });
    return source;
  });
  const { tree } = await upstream.revision(manifest.pin);
  const attempt = async (fuzz: number): Promise<{ fuzz: number; failing: string[]; patches: Adopted["patches"] }> => {
    const files = new Files(tree);
    const [failing, patches]: [string[], Adopted["patches"]] = [[], []];
    for (const [index, { file, strip: stated }] of entries.entries()) {
      const source = sure(sources[index]);
      const { strip, applied, rejected } = await bestFit(source, join(folder, file), files, fuzz, stated);
      files.apply(applied.changes);
      if (rejected > 0) failing.push(file);
      patches.push({ entry: { file, strip: strip === 1 ? undefined : strip }, source });
    }
    return { fuzz, failing, patches };
  };
  await preload(tree, entries, sources);
  const exact = await attempt(0);
  let best = exact;
  for (const fuzz of [1, 2]) {
    const looser = best.failing.length > 0 ? await attempt(fuzz) : best;
    if (looser.failing.length < best.failing.length) best = looser;
  }

  const inside = project.relative(folder);
  const stays = inside && !isWithin(inside, manifest.tree) && !isWithin(manifest.tree, inside) ? inside : undefined;
  const fuzzed = exact.failing.filter((file) => !best.failing.includes(file));
  const warnings: Problem[] = [
    ...(entries.length === 0 ? [{ code: "no-patches", message: `${folder} holds no patches` }] : []),
    ...(best.fuzz > 0
      ? [
          {
            code: "fuzz",
            message: `\`fuzz: ${best.fuzz}\` is set, for ${listPaths(fuzzed.map(fromText))}`,
            hint: `make the context exact with: patchq export ${manifest.name} --in-place`,
          },
        ]
      : []),
    ...(stays && listing
      ? [
          {
            code: "series-retired",
            message: `the manifest now holds the order, and ${stays}/${listing} will not be kept up to date`,
          },
        ]
      : []),
  ];
  return { patches: best.patches, folder: stays, fuzz: best.fuzz, warnings };
}

/** Downloads in one round the files that the patches most likely name, rather than in one round a patch. */
async function preload(
  tree: Files["tree"],
  entries: readonly { file: string; strip?: number }[],
  sources: Bytes[],
): Promise<void> {
  await Promise.allSettled(
    entries.map(({ file, strip }, index) => bestFit(sure(sources[index]), file, new Files(tree), 0, strip)),
  );
}

/** A fork's branch, from where it left upstream, as one patch for each commit. */
export async function adoptFork(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  options: { fork: string; branch?: string },
): Promise<Adopted> {
  if (manifest.pin.kind !== "git") throw new PatchqError("usage", "--fork needs a git upstream");
  const { id } = await resolveRef(
    { cache: upstream.cache, url: locate(project, options.fork) },
    options.branch ?? "HEAD",
  );
  await upstream.cache.fetchCommits(locate(project, options.fork), [id]);
  const [pin, tip] = [
    await upstream.revision(manifest.pin),
    await upstream.revision({ ...manifest.pin, source: options.fork, id }),
  ];
  const links = await upstream.between(pin, tip);
  const own = new Map(links.map((link) => [link.id, link]));
  const line: typeof links = [];
  for (let link = own.get(id); link; link = own.get(link.parents[0] ?? "")) line.unshift(link);
  // After a merge from upstream, the fork stands on the newest upstream commit that it merged.
  const footings = links.flatMap((link) => link.parents.filter((parent) => !own.has(parent)));
  const start = footings.includes(pin.commit.id)
    ? pin.commit.id
    : (footings.at(-1) ?? (links.length === 0 ? id : undefined));
  if (!start)
    throw new PatchqError("usage", `${redact(options.fork)} shares no history with upstream`, {
      hint: "check it out, and adopt the folder with --from-dir",
    });
  const base = await upstream.revision({ ...manifest.pin, id: start });
  const warnings: Problem[] = [];
  if (start !== pin.commit.id)
    warnings.push({ code: "fork-point", message: `the pin is ${shortId(start)}, where the fork left upstream` });

  const isStraight =
    line[0]?.parents[0] === start && line.every((link) => link.parents.slice(1).every((parent) => own.has(parent)));
  const made = isStraight
    ? await readMade(
        upstream.cache.reader,
        line.map((link) => link.id),
        fromText(manifest.pin.subdir ?? ""),
      )
    : [];
  const vendored = (changes: FileChange[]): FileChange[] =>
    withRenames(unpaired(changes).filter(({ path }) => upstream.isVendored(path)));
  const patches = made.map(({ commit, changes }) => ({
    description: descriptionOf(commit),
    changes: vendored(changes),
  }));
  if (!isStraight && links.length > 0) {
    const changes = await loadChanges(upstream.cache.reader, await base.tree.changesTo(tip.tree));
    patches.push({
      description: { ...descriptionOf(tip.commit), subject: "Changes in the fork", body: `As of ${id}.` },
      changes,
    });
    warnings.push({
      code: "fork-merges",
      message: `the fork merges upstream in, so its ${count(links.length, "commit")} are one patch`,
      hint: "rebase the fork first to get a patch for each",
    });
  }
  const ref = start === pin.commit.id ? manifest.pin.ref : await tagAt(upstream, start);
  return { patches: written(project, manifest, patches), pin: { ...base.pin, ref }, warnings };
}

function unpaired(changes: FileChange[]): FileChange[] {
  return changes.flatMap(({ path, oldPath, before, after }): FileChange[] =>
    oldPath === undefined
      ? [{ path, before, after }]
      : [
          { path: oldPath, before },
          { path, after },
        ],
  );
}

/** An edited copy of upstream. Files that git ignores there are taken for build output. */
export async function adoptFolder(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  folder: string,
): Promise<Adopted> {
  if (!fs.existsSync(folder)) throw new PatchqError("usage", `${folder} does not exist`);
  const { tree } = await upstream.revision(manifest.pin);
  const [expected, disk] = [await tree.files(), new Folder(folder)];
  const ignored = new Set(await ignoredIn(project, folder));
  const added = disk.list().filter((path) => !expected.has(path) && upstream.isVendored(path) && !ignored.has(path));
  const changed = [...expected].filter(([path, { mode, id }]) => {
    const found = mode === "160000" ? { mode, id } : disk.identify(path);
    return found?.id !== id || found.mode !== mode;
  });
  const before = await readVersions(
    tree.reader,
    changed.map(([, entry]) => entry),
  );
  const changes = withRenames([
    ...changed.map(([path], index) => ({ path, before: before[index], after: disk.read(path) })),
    ...added.map((path) => ({ path, after: disk.read(path) })),
  ]).filter((change) => change.before || change.after);
  const deleted = changes.filter((change) => !change.after).map((change) => change.path);
  const hint = "if they were only left out, undo this and give --include or --exclude";
  const warnings =
    deleted.length > 0 ? [{ code: "deleted-files", message: `the patch deletes ${listPaths(deleted)}`, hint }] : [];
  return {
    patches: written(project, manifest, [{ description: await describeNew(project, "Local changes"), changes }]),
    warnings,
  };
}

async function ignoredIn(project: Project, folder: string): Promise<Bytes[]> {
  if (isRepository(gitDirOf(folder)))
    return new Worktree(gitDirOf(folder), folder).list(["--others", "--ignored", "--exclude-standard"]);
  const inside = project.relative(folder);
  const paths = inside ? await (await Host.find(project.root))?.ignored(inside) : [];
  return (paths ?? []).map((path) => fromText(path.slice(`${inside}/`.length)));
}

function written(
  project: Project,
  manifest: Manifest,
  patches: { description: Description; changes: FileChange[] }[],
): Adopted["patches"] {
  const namer = new Namer(project.path(manifest.folder), []);
  return patches
    .filter(({ changes }) => changes.length > 0)
    .map(({ description, changes }) => ({
      entry: { file: namer.fromSubject(description.subject) },
      source: writeHeader(description) + writeDiff(changes),
    }));
}
