import fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { PatchqError } from "../../base/error.js";
import { shellWord } from "../../base/text.js";
import { recipeNaming } from "../../check/build-files.js";
import { unlisted, warnOfFolder } from "../../check/check.js";
import { Host } from "../../host/host.js";
import { createManifest } from "../../manifest/create.js";
import { sourceAsWritten } from "../../manifest/location.js";
import { type Manifest, overlaps } from "../../manifest/manifest.js";
import { nameOrder } from "../../manifest/names/numbering.js";
import { LISTINGS } from "../../manifest/patch-folder.js";
import { writeBase } from "../../manifest/pin.js";
import { Project } from "../../manifest/project.js";
import { patchLocation } from "../../manifest/queue.js";
import { onDisk } from "../../manifest/queue-source.js";
import { parsePatch } from "../../patch/parse.js";
import { queueReport } from "../../queue/queue-report.js";
import { warnIfHostConverts } from "../../queue/related/line-ends.js";
import { needsNoPerson, replayAtPin } from "../../queue/replay-queue.js";
import { staleness } from "../../queue/staleness.js";
import type { Problem, Report, TreeReport } from "../../report/schema.js";
import { Session } from "../../session/session.js";
import { baseFileOf } from "../../session/shared-folder.js";
import { soundManifests } from "../../session/trees.js";
import type { FileWrite } from "../../state/file-write.js";
import { writeOver } from "../../state/file-write.js";
import { logged } from "../../state/log.js";
import { readBytes } from "../../system/files.js";
import { withProjectLock } from "../../transaction/lock.js";
import { commit } from "../../transaction/transaction.js";
import { settlePin } from "../../upstream/recipe-pin.js";
import { Upstream } from "../../upstream/upstream.js";
import { adoptEdited } from "./adopt-edited.js";
import { adoptFork } from "./adopt-fork.js";
import { adoptPatches } from "./adopt-patches.js";
import type { Adopted } from "./adopted.js";
import { manifestForRecipe } from "./from-recipe.js";
import { blankPin, type InitOptions, refuseMisuse, withDefaults } from "./options.js";

/** Writes a manifest, and adopts whatever patches there are already. If it cannot run, it writes nothing. */
export async function init(given: InitOptions): Promise<Report> {
  const cwd = resolve(given.cwd ?? ".");
  const { name } = given;
  refuseMisuse(given);
  const host = Project.find(cwd) ?? Project.host(cwd) ?? new Project(cwd);
  const named = manifestForRecipe(host, { ...given, cwd });
  const project = named ? host : (Project.find(cwd) ?? new Project(cwd));
  const file = project.manifestFile(name);
  const refuseTaken = (): void => {
    if (fs.existsSync(project.path(file)))
      throw new PatchqError("exists", `${file} exists`, { hint: "choose another name, or edit that manifest" });
  };
  refuseTaken();
  // The report needs it, and the search overlaps the download.
  Host.of(project).catch(() => undefined);
  const write = (options: InitOptions, manifest: Manifest, adopted: Adopted, registry?: string): Promise<Report> =>
    withProjectLock(
      project,
      async (notes) => {
        refuseTaken();
        const files = filesOf(project, manifest, adopted);
        await commit(project, { tree: name, files: [...files, ...logged({ project, name }, "init", files, {}).files] });
        const session = await Session.open(project, name, options, [...notes, ...adopted.warnings]);
        return { version: 1, command: "init", trees: [await reportOn(session, registry)] };
      },
      options,
    );
  if (named) {
    refuseOverlap(named, soundManifests(project));
    const settled = await settlePin(project, named, given);
    await (await Upstream.open(project, settled, given)).revision(settled.pin);
    return write(given, named, NOTHING);
  }
  const options = await withDefaults(project, withOwnPatches(project, { ...given, cwd }));
  const blank = createManifest(file, options, blankPin(project, options), NOTHING);
  const others = soundManifests(project);
  refuseOverlap(blank, others);
  // Other warnings come again when the session reads the pin.
  const strays: Problem[] = [];
  const upstream = await Upstream.open(project, blank, options, {
    warn: (code, message, more) => void (code === "stray-files" && strays.push({ code, message, ...more })),
  });
  const { pin, track, registry } = await upstream.source.firstPin(options);
  const manifestFor = (adopted: Adopted): Manifest =>
    createManifest(file, { ...options, track }, adopted.pin ?? pin, adopted);
  await upstream.revision(pin);
  const adopted = await adopt(project, manifestFor(NOTHING), upstream, options, others);
  const manifest = manifestFor(adopted);
  const sharer = others.find(({ folder }) => folder === manifest.folder && !adopted.folder);
  if (sharer)
    throw new PatchqError("exists", `${manifest.folder} holds the patches of ${sharer.name}`, {
      hint: "choose another name",
    });
  for (const { entry, source, unpacked } of adopted.patches) {
    const location = patchLocation(manifest, entry.file);
    upstream.assertVendors(
      parsePatch(source, { file: entry.file, strip: entry.strip, unpacked, mayBeBlank: true }),
      location,
    );
  }

  return write(options, manifest, { ...adopted, warnings: [...strays, ...adopted.warnings] }, registry);
}

const NOTHING: Adopted = { patches: [], warnings: [] };

/** A series file in the tree's usual folder is adopted unasked, and patches inside the tree make it plain files. */
function withOwnPatches(project: Project, options: InitOptions & { cwd: string }): InitOptions & { cwd: string } {
  const { name, cwd, fork, fromDir } = options;
  const usual = project.path(`patches/${name}`);
  const hasSeries =
    fork === undefined && fromDir === undefined && LISTINGS.some((file) => fs.existsSync(join(usual, file)));
  const patches = options.patches ?? (hasSeries ? usual : undefined);
  const tree = options.tree === undefined ? project.path(`vendor/${name}`) : resolve(cwd, options.tree);
  const isInTree = [patches ?? []].flat().some((path) => new Project(tree).relative(resolve(cwd, path)));
  return { ...options, patches, mode: options.mode ?? (isInTree ? "files" : undefined) };
}

function refuseOverlap({ tree }: Manifest, others: readonly Manifest[]): void {
  const other = others.find((one) => one.tree === tree || overlaps(tree, one.folder));
  if (!other) return;
  throw new PatchqError("exists", `${tree} is in use by ${other.name}`, { hint: "choose another folder with --tree" });
}

function adopt(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  options: InitOptions,
  others: readonly Manifest[],
): Promise<Adopted> | Adopted {
  const { cwd = ".", patches, fork, fromDir } = options;
  const taken = others.map(({ folder }) => folder);
  if (patches !== undefined) {
    const paths = [patches].flat().map((path) => resolve(cwd, path));
    return adoptPatches(project, manifest, upstream, { paths, taken, progress: options.progress });
  }
  if (fork !== undefined)
    return adoptFork(project, manifest, upstream, { ...options, fork: sourceAsWritten(project, fork, cwd) });
  return fromDir === undefined ? NOTHING : adoptEdited(project, manifest, upstream, resolve(cwd, fromDir));
}

function filesOf(project: Project, manifest: Manifest, adopted: Adopted): FileWrite[] {
  const patches = adopted.patches.flatMap(({ entry, source }) => {
    const location = patchLocation(manifest, entry.file);
    if ((readBytes(project.path(location)) ?? source) !== source)
      throw new PatchqError("exists", `${location} exists, with other content`);
    return writeOver(project, location, source);
  });
  const base = manifest.recipe
    ? []
    : writeOver(project, baseFileOf(onDisk(project), manifest), writeBase(adopted.base ?? manifest.pin));
  // The manifest goes first: it is how the next command finds the project, and with it a journal.
  return [...writeOver(project, manifest.file, manifest.source), ...patches, ...(adopted.needsBase ? [] : base)];
}

/** Warns now of whatever the first `check` would fail on. */
async function reportOn(session: Session, registry: string | undefined): Promise<TreeReport> {
  const { manifest, word } = session;
  const queueResult = await replayAtPin(session);
  const folder = shellWord(manifest.tree);
  const toPin = `bring it to the pin with: git -C ${folder} checkout ${manifest.pin.id} && git add ${folder}`;
  // The pin was chosen just now, so it is the submodule that should follow.
  const gitlink = (await session.workingCopy.checkPin(session)).map((problem) =>
    session.workingCopy.ownRepository() ? { ...problem, hint: toPin } : problem,
  );
  for (const problem of [...staleness(session), ...unlisted(session), ...gitlink]) session.warnings.push(problem);
  await warnOfFolder(session);
  await warnIfHostConverts(session, queueResult.results);
  const recipe = await recipeNaming(session);
  if (recipe)
    session.warn("recipe-found", "this recipe lists the same patches, and patchq will not edit it", {
      file: recipe,
      hint: `to work from the recipe instead, run: patchq undo && patchq init ${word} ${shellWord(relative(resolve(session.options.cwd ?? "."), session.project.path(recipe)))}`,
    });
  for (const problem of nameOrder(manifest, manifest.patches)) session.warnOnce(problem);
  if (manifest.pin.written !== undefined) {
    const hint = "remove them before you commit it, and use git's credential helper or .netrc";
    session.warn("credentials", "the manifest's URL holds credentials, or what looks like a token", {
      file: manifest.file,
      hint,
    });
  }
  const applies = needsNoPerson(queueResult.results);
  // Only a person can tell whether such a patch's files are in the right folder.
  const problems = session.warnings.filter(({ code }) => code === "strip-guessed");
  for (const problem of problems) session.warnings.splice(session.warnings.indexOf(problem), 1);
  const report = await queueReport(session, queueResult, applies && problems.length === 0 ? "done" : "failed");
  for (const patch of report.patches) patch.action = "added";
  const command = applies ? "make the tree with: patchq apply" : "rebase the queue onto the pin with: patchq refresh";
  const next = `${manifest.file} is written${registry ? `, from the registry ${registry}` : ""}; ${report.next ?? `${command} ${word}`}`;
  return { ...report, problems: [...report.problems, ...problems], next };
}
