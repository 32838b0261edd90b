import { posix } from "node:path";
import { ignoring } from "../base/error.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import { variantsOf } from "../manifest/manifest.js";
import { nameOrder } from "../manifest/names/numbering.js";
import { patchFilesIn } from "../manifest/patch-folder.js";
import { patchLocation, queueFiles } from "../manifest/queue.js";
import { isGoneFrom } from "../manifest/queue-source.js";
import { hasTag } from "../patch/tags.js";
import { queueReport } from "../queue/queue-report.js";
import { findRecipeBase } from "../queue/recipe/base.js";
import { changedLicences } from "../queue/recipe/licences.js";
import { warnIfHostIgnores } from "../queue/related/host-ignores.js";
import { warnIfHostConverts } from "../queue/related/line-ends.js";
import { nearPatches } from "../queue/related/near-patches.js";
import { checkReferences } from "../queue/related/references.js";
import { filesOf, needsNoPerson, type QueueResult, replayAtPin } from "../queue/replay-queue.js";
import { requireTrueName, staleness } from "../queue/staleness.js";
import type { Problem, TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { isForeignPatch } from "../session/shared-folder.js";
import { checkBuildFiles } from "./build-files.js";
import type { Finding } from "./finding.js";
import { checkRecipe, strayPatches } from "./recipe.js";
import { sitesLeft } from "./sweeps.js";

/** What `check` finds. */
export async function checkTree(session: Session): Promise<TreeReport> {
  const { workingCopy } = session;
  const { report, findings, queueResult } = await checkQueue(session);
  const problems = [
    ...findings.map(({ faults: _, ...problem }) => problem),
    ...(await workingCopy.checkPin(session)),
    ...(needsNoPerson(queueResult.results) ? await workingCopy.checkFiles(session, () => filesOf(queueResult)) : []),
  ];
  await warnOfFolder(session);
  await warnIfHostConverts(session, queueResult.results);
  if (session.isPaused())
    session.warn("paused", `an operation on ${session.name} is paused; this is the queue from before it`);
  const holds = problems.length === 0 && report.patches.every(({ status }) => !needsPerson(status));
  return { ...report, outcome: holds ? "judged" : "failed", problems };
}

/** All that does not depend on the tree on disk. `isDraft`: the queue is about to be committed. */
export async function checkQueue(
  session: Session,
  { isDraft = false } = {},
): Promise<{ report: TreeReport; findings: Finding[]; queueResult: QueueResult }> {
  await session.queue();
  await findRecipeBase(session);
  // With a `.base`, such a name is stale, which is a finding.
  if (!session.recordedBase) await requireTrueName(session);
  const queueResult = await replayAtPin(session);
  const applies = needsNoPerson(queueResult.results);
  const report = await withVariantReports(session, await reportOn(session, queueResult));
  const references = await checkReferences(session);
  // A queue can be changed without the archive that its build downloads.
  const ofRecipe = await (isDraft
    ? checkRecipe(session, applies).catch(ignoring("offline"))
    : checkRecipe(session, applies));
  const findings = [
    ...staleness(session),
    ...unlisted(session).map((one) => ({ ...one, faults: [{ file: one.file }] })),
    ...(await missingHeaders(session)),
    ...(ofRecipe ?? []),
    ...(applies ? await changedLicences(session, queueResult) : []),
    ...report.problems,
    ...references,
    ...(await checkBuildFiles(session, references)),
  ];
  return { report, findings, queueResult };
}

async function reportOn(session: Session, queueResult: QueueResult): Promise<TreeReport> {
  const { results, target } = queueResult;
  const problems = needsNoPerson(results) ? await sitesLeft(session, results, target.tree) : [];
  return { ...(await queueReport(session, queueResult, "judged")), problems };
}

/** One problem for each patch, of any variant, that lacks a header which the manifest requires. */
async function missingHeaders(session: Session): Promise<Finding[]> {
  const { manifest, word } = session;
  return (await session.wholeQueue()).flatMap(({ file, location, entry, patch }, index) => {
    const missing = [...new Set(manifest.require)].filter((name) => !hasTag(patch, name));
    if (missing.length === 0) return [];
    const lines = missing.map((name) => `"${name}: …"`).join(" and ");
    return {
      code: "missing-header",
      faults: missing.map((what) => ({ patch: file, what })),
      message: `${file} lacks ${missing.length > 1 ? "the headers" : "the header"} ${missing.join(", ")}, which the manifest requires`,
      ...(entry.from ? manifest.placeOfPatch(index) : { file: location, line: 1 }),
      hint: `add ${lines} to its message, above the diff; read it with: patchq show ${word} ${shellWord(file)}`,
    };
  });
}

/** Adds the result of each variant. A patch that is in several is reported where it does worst. */
async function withVariantReports(session: Session, report: TreeReport): Promise<TreeReport> {
  const patches = new Map(report.patches.map((patch) => [patch.file, patch]));
  const problems = new Map(report.problems.map((problem) => [problem.message, problem]));
  let { next } = report;
  for (const variant of variantsOf(session.manifest)) {
    const queueResult = await replayAtPin(session, undefined, [variant]);
    const found = await reportOn(session, queueResult);
    await warnIfHostConverts(session, queueResult.results);
    next ??= found.next;
    for (const problem of found.problems) problems.set(problem.message, problem);
    for (const patch of found.patches) {
      const known = patches.get(patch.file);
      const note = needsPerson(patch.status) ? `with the variant ${variant}` : patch.note;
      if (!known || (needsPerson(patch.status) && !needsPerson(known.status)))
        patches.set(patch.file, { ...patch, note });
    }
  }
  return {
    ...report,
    next,
    problems: [...problems.values()],
    patches: session.manifest.patches.flatMap(({ file }) => patches.get(file) ?? []),
  };
}

/** Warns of files that only look like patches, and of the queue's own that a clone would lack. */
export async function warnOfFolder(session: Session): Promise<void> {
  const { project, manifest, warnings } = session;
  const shown = (file: string): string => patchLocation(manifest, file);
  const isForeign = isForeignPatch(project, manifest);
  const near = manifest.recipe
    ? []
    : await nearPatches({ folder: project.path(manifest.folder), entries: manifest.patches, shown });
  warnings.push(...near.filter(({ file = "" }) => !isForeign(posix.relative(manifest.folder, file))));
  for (const problem of nameOrder(session.manifest, manifest.patches)) session.warnOnce(problem);
  await warnIfHostIgnores(session, queueFiles(session));
}

export function unlisted(session: Session): Problem[] {
  const { project, manifest, source } = session;
  if (manifest.recipe) return strayPatches(session, manifest.recipe);
  const listed = new Set(manifest.patches.flatMap(({ file, from }) => (from ? [] : [file])));
  const isForeign = isForeignPatch(project, manifest, source.files);
  return patchFilesIn(project.path(manifest.folder))
    .filter((file) => !listed.has(file) && !isForeign(file) && !isGoneFrom(source, patchLocation(manifest, file)))
    .map((file) => ({
      code: "unlisted-patch",
      message: "this patch file is not in the queue, so it is not applied",
      file: patchLocation(manifest, file),
      hint: `list it in ${manifest.series ?? manifest.file}, delete it, or match it with \`ignore\``,
    }));
}
