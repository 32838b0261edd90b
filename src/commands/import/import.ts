import { type Bytes, fromText, toText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { ignoring, PatchqError } from "../../base/error.js";
import { isWithin, listPaths } from "../../base/paths.js";
import { count } from "../../base/text.js";
import type { WarningCode } from "../../base/warnings.js";
import { type ImportTree, type Recovery, recoverPage } from "../../import/recover.js";
import { bestFit, certainFits, type Fit, type FitOptions, guessNote, rootsOf } from "../../import/strip-level.js";
import { credited, subjectFromName } from "../../manifest/names/naming.js";
import { patchLocation } from "../../manifest/queue.js";
import { readVersions } from "../../objects/tree.js";
import { describePatch } from "../../patch/describe.js";
import { indentationMatters } from "../../patch/indentation.js";
import { warnOfPatch } from "../../queue/patch-warnings.js";
import { queueReport } from "../../queue/queue-report.js";
import { replayAtPin } from "../../queue/replay-queue.js";
import { Files, writesOf } from "../../replay/files.js";
import type { Problem, Report } from "../../report/schema.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { reshape, type Shaping } from "../../sequencer/reshape.js";
import { pinReport, type Session } from "../../session/session.js";
import type { Plan, TodoEntry } from "../../state/plan.js";
import { addEntry } from "../../state/plan.js";
import { gather, type Input } from "./sources.js";

export interface ImportOptions extends ChangeOptions {
  /** A file, a folder, an mbox or a URL; or the bytes themselves. */
  source: string | { bytes: Bytes };
  after?: string;
  /** Add the fragments that can be placed, and save the rest beside the patch. */
  partial?: boolean;
}

const ADD_THE_REST = "add the rest, and keep these beside the patch, by running the command again with --partial";
const TAKE_GUESSES = "correct the patch, or take patchq's guess by running the command again with --accept-proposals";

/** Adds patches to the queue. Clean ones keep their bytes; anything else is recovered against the tree. */
export function importPatches(options: ImportOptions): Promise<Report> {
  return reshape("import", options, async (shaping) => {
    const { session, base, todo, placeAfter } = shaping;
    const at = placeAfter(options.after);
    shaping.namer.after(todo[at - 1]?.file);
    const files = new Files(base.tree);
    for (const entry of todo.slice(0, at)) files.apply(entry.changes);
    const added: TodoEntry[] = [];
    const extras: NonNullable<Plan["extras"]> = [];
    const problems: Problem[] = [];
    const guesses: Problem[] = [];
    const inputs = await gather(options.source, options, session.warnings);
    const roots = await neighbourRoots(inputs, files, session);
    for (const input of inputs) {
      if (await isQueued(input, session)) continue;
      const clean = await cleanEntry(input, files, shaping, roots, guesses);
      const tree = importTree(files, [...todo.slice(0, at), ...added]);
      const recovery = clean ? undefined : await recoverPage(input.bytes, tree, { file: input.shown });
      const entry = recovery ? await recoveredEntry(input, recovery, shaping) : clean;
      for (const guess of guessesIn(clean, recovery)) guesses.push({ ...guess, file: input.shown });
      if (recovery && recovery.leftovers.length > 0) {
        for (const { pageLine: line, path, reason } of recovery.leftovers)
          problems.push({ code: "unplaced", message: path ? `${path}: ${reason}` : reason, file: input.shown, line });
        const file = entry?.file ?? nameFor(input, recovery, shaping);
        extras.push({ path: `${patchLocation(session.manifest, file)}.leftovers`, data: leftoverText(recovery) });
      }
      if (!entry) continue;
      files.apply(entry.changes);
      added.push(entry);
    }
    const unplaced = options.partial && added.length > 0 ? [] : problems;
    const undecided = options.acceptProposals ? [] : guesses;
    if (unplaced.length > 0 || undecided.length > 0) {
      const ways = [
        ...(unplaced.length > 0 && added.length > 0 ? [ADD_THE_REST] : []),
        ...(undecided.length > 0 ? [TAKE_GUESSES] : []),
      ];
      session.warnings.length = 0;
      const next = ways.join("\n") || undefined;
      return session.report("failed", { problems: [...unplaced, ...undecided], next, from: pinReport(base) });
    }
    for (const problem of [...problems, ...guesses]) session.warnings.push(problem);
    for (const { path } of extras)
      session.warn("leftovers", `the fragments that could not be placed are saved in ${path}`);
    if (added.length === 0) return queueReport(session, await replayAtPin(session, base), "unchanged");
    todo.splice(at, 0, ...added);
    return { todo, extras, subject: added.map(({ file }) => file).join(", ") };
  });
}

/** The choices that could give the code another meaning than its author's. */
function guessesIn(clean: TodoEntry | undefined, recovery: Recovery | undefined): Problem[] {
  const depths = recovery ? doubtfulDepths(recovery) : [];
  const message = `indentation was lost, and it has meaning in ${listPaths(depths)}`;
  if (depths.length > 0) return [{ code: "inferred-indentation", message }];
  return (clean?.hunks ?? []).flatMap(({ guess, patchLine: line }) =>
    guess && !guess.isUsual ? { code: guess.code, message: guess.message, line } : [],
  );
}

function doubtfulDepths({ inferredIndentation, changes }: Recovery): Bytes[] {
  const results = new Map(changes.map(({ path, after }) => [path, after?.data]));
  return inferredIndentation.filter((path) => indentationMatters(path, results.get(path) ?? ""));
}

/** Importing the same file or folder twice adds only what is new. */
async function isQueued({ shown, bytes }: Input, session: Session): Promise<boolean> {
  const same = (await session.queue()).find(({ patch }) => (patch.unpacked ?? patch.source) === bytes);
  if (same) session.warn("already-there", `this is in the queue already, as ${same.file}`, { file: shown });
  return same !== undefined;
}

/** Where the paths begin in the queue, and in the patches that are imported together. */
async function neighbourRoots(inputs: readonly Input[], files: Files, session: Session): Promise<FitOptions["roots"]> {
  const queued = (await session.queue()).map(({ patch, entry }) => ({ patch, strip: entry.strip ?? 1 }));
  const fit = ({ bytes, shown, strip }: Input): Promise<Fit> => bestFit(bytes, files, { file: shown, fuzz: 0, strip });
  return rootsOf([...queued, ...certainFits(await Promise.allSettled(inputs.length > 1 ? inputs.map(fit) : []))]);
}

/** The patch with its own bytes, if it is clean and applies. A strip level that is not certain joins `guesses`. */
async function cleanEntry(
  input: Input,
  files: Files,
  { session, namer, todo }: Shaping,
  roots: FitOptions["roots"],
  guesses: Problem[],
): Promise<TodoEntry | undefined> {
  const { shown, name, path, strip, bytes } = input;
  const { project, manifest } = session;
  const subdir = manifest.pin.subdir && fromText(manifest.pin.subdir);
  const fit = await bestFit(bytes, files, {
    file: shown,
    fuzz: manifest.fuzz,
    whitespace: manifest.whitespace,
    strip,
    subdir,
    roots,
  }).catch(ignoring("patch-malformed", "not-a-patch"));
  // A page with a subject and an unreadable diff would look like a patch that changes nothing.
  if (!fit || fit.rejected > 0 || fit.patch.sections.length === 0) return undefined;
  session.upstream.assertVendors(fit.patch, shown);
  if (fit.isGuess) guesses.push({ code: "strip-guessed", ...guessNote(fit), file: shown });
  const [level, ...others] = new Set(manifest.patches.map((entry) => entry.strip ?? 1));
  if (level !== undefined && others.length === 0 && level !== fit.strip) {
    const message = `this patch needs -p${fit.strip}, and the rest of the queue -p${level}; a build that uses one level for all will fail on it`;
    session.warn("strip-differs", message, { file: shown });
  }
  warnOfPatch(
    session,
    shown,
    fit.patch,
    fit.applied.hunks.filter(({ guess }) => guess?.isUsual),
  );
  const description = describePatch(fit.patch.header);
  const inProject = path && project.relative(path);
  const inFolder = inProject && isWithin(inProject, manifest.folder) && inProject.slice(manifest.folder.length + 1);
  const isInPlace = inFolder && !todo.some((entry) => entry.file === inFolder);
  const file = isInPlace ? inFolder : name === undefined ? namer.fromSubject(description.subject) : namer.unique(name);
  return {
    action: "add",
    file,
    description,
    ...fit.applied,
    source: bytes,
    // The file must record the choice, or it would be open again in the queue.
    isRegenerated: fit.applied.hunks.some(({ guess }) => guess && !guess.isUsual) || undefined,
    strip: fit.strip === 1 ? undefined : fit.strip,
  };
}

async function recoveredEntry(input: Input, recovery: Recovery, shaping: Shaping): Promise<TodoEntry | undefined> {
  const [{ shown }, { session }] = [input, shaping];
  const { changes, alreadyThere, proved, leftovers } = recovery;
  const note = (code: WarningCode, message: string): void => session.warn(code, message, { file: shown });
  if (changes.length === 0) {
    if (leftovers.length === 0) note("already-there", "the tree already has this change, so nothing was added");
    return undefined;
  }
  const stray = changes.find(({ path, after }) => after && !session.upstream.isVendored(path));
  if (stray) {
    const message = `${toText(stray.path)} is left out of the tree by the manifest's include, exclude or keep`;
    throw new PatchqError("manifest-invalid", message, { file: shown });
  }
  const proof =
    proved.length > 0
      ? `; the index lines prove the result for ${proved.length} of ${count(changes.length, "file")}`
      : "";
  note(
    "recovered",
    `this is not a clean patch for the tree; it was read as ${recovery.layout}, and ${count(recovery.placed, "fragment")} placed${proof}`,
  );
  if (alreadyThere > 0) note("already-there", `the tree already has ${count(alreadyThere, "fragment")} of it`);
  const doubtful = new Set(doubtfulDepths(recovery));
  const restyled = recovery.inferredIndentation.filter((path) => !doubtful.has(path));
  if (restyled.length > 0)
    note("inferred-indentation", `indentation was lost, and is inferred in ${listPaths(restyled)}`);
  for (const { path, pageLine: line } of recovery.besideBlank) {
    const message = `the page does not show whether these lines go above or below a blank line of ${toText(path)}`;
    session.warn("blank-line-guessed", message, { file: shown, line });
  }
  const [description] = await credited(session.project, [
    { ...recovery.description, subject: subjectOf(input, recovery) },
  ]);
  return addEntry(nameFor(input, recovery, shaping), required(description), changes);
}

function subjectOf({ name, shown }: Input, { description }: Recovery): string {
  return description.subject || subjectFromName(name ?? shown);
}

function nameFor(input: Input, recovery: Recovery, { namer }: Shaping): string {
  return input.name === undefined ? namer.fromSubject(subjectOf(input, recovery)) : namer.inOrder(input.name);
}

function leftoverText({ leftovers }: Recovery): Bytes {
  const heading = ({ pageLine, path, reason }: Recovery["leftovers"][number]): Bytes =>
    fromText(`### line ${pageLine} of the page${path ? `, ${path}` : ""}: ${reason}\n`);
  return leftovers.map((leftover) => `${heading(leftover)}${leftover.text}\n`).join("");
}

/** The tree at the place of insertion. A search of all of it must not keep all of it, so upstream's files bypass `Files`. */
function importTree(files: Files, before: readonly TodoEntry[]): ImportTree {
  const written = new Map(
    before.flatMap((entry) => writesOf(entry.changes)).map(({ path, version }) => [path, version]),
  );
  return {
    paths: async () =>
      [...new Set([...(await files.tree.files()).keys(), ...written.keys()])].filter(
        (path) => !written.has(path) || written.get(path),
      ),
    async read(paths) {
      const entries = await Promise.all(paths.map((path) => (written.has(path) ? undefined : files.tree.entry(path))));
      const versions = await readVersions(files.tree.reader, entries);
      return paths.map((path, index) => written.get(path) ?? versions[index]);
    },
  };
}
