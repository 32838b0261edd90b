import fs from "node:fs";
import { type Bytes, fromText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { listPaths } from "../../base/paths.js";
import { redact, shellWord, shortId } from "../../base/text.js";
import { HostHistory } from "../../host/host-history.js";
import { openAtRevision, type QueueAtRevision } from "../../queue/at-revision.js";
import { inputsOf } from "../../queue/inputs.js";
import { unchangedReport } from "../../queue/queue-report.js";
import type { Problem, Report, TreeReport } from "../../report/schema.js";
import { planFor, runFrom } from "../../sequencer/change-queue.js";
import { refuseMergeCommit, stageMerge } from "../../sequencer/merge-result.js";
import { verified } from "../../sequencer/run-operation.js";
import { runPlan } from "../../sequencer/run-plan.js";
import { inTurn } from "../../session/access.js";
import { repairingCache } from "../../session/repair-cache.js";
import { Session } from "../../session/session.js";
import { chooseTrees, isTreeName, projectOf, soundManifests } from "../../session/trees.js";
import { logNumbers, type Merged, readLogEntry } from "../../state/log.js";

import { saveCopies } from "../../state/saved.js";
import { withProjectLock } from "../../transaction/lock.js";
import { ancestorOf, isSameQueue } from "./ancestors.js";
import { mergeCommits } from "./commits.js";
import { Disk } from "./disk.js";
import { mergedFiles } from "./files.js";
import { type MergeOptions, type Merging, mergePlan } from "./plan.js";
import { mergeQueues } from "./queues.js";
import { mergedPin, requirePreference, type SideName, type Sides, sidesOf } from "./sides.js";
import { requireEditsInPatches, startAfterGit } from "./trees.js";

export type { MergeOptions };

/** Merges the queues of the two commits that git is merging, and stages the result in the host. */
export async function merge(options: MergeOptions = {}): Promise<Report> {
  if (options.commit) refuseMergeCommit();
  const project = projectOf(options);
  const names = chooseTrees(project, options.names, options);
  if (options.to !== undefined && names.length > 1)
    throw new PatchqError("usage", "--to is for one tree", { hint: `name one of: ${names.join(", ")}` });
  const history = await HostHistory.open(project, "merge");
  const recipe = names.find((name) =>
    !project.names().includes(name) ? isTreeName(name, options) : soundManifests(project, [name])[0]?.recipe,
  );
  if (recipe)
    throw new PatchqError("usage", `${recipe} is a recipe, and merge joins only the queues of manifests`, {
      hint: `merge its files with git, then run: patchq check ${shellWord(recipe)}`,
    });
  const commits = await mergeCommits(history, options);
  const trees = await inTurn(project, names, async (name) => {
    const report = await repairingCache(project, name, options, (watch) =>
      withProjectLock(
        project,
        (notes) => mergeTree({ project, history, commits, options }, name, notes, watch),
        options,
      ),
    );
    return verified(project, options, report);
  });
  return { version: 1, command: "merge", trees };
}

async function mergeTree(
  merging: Merging,
  name: string,
  warnings: Problem[],
  watch: (session: Session) => Session,
): Promise<TreeReport> {
  const { project, history, commits, options } = merging;
  const onDisk = (): Promise<Session> => Session.open(project, name, options, warnings);
  if (fs.existsSync(project.path(project.stateFile(name, "pause")))) (await onDisk()).assertNotPaused();
  const merged = {
    current: shortId(commits.current),
    incoming: shortId(commits.incoming),
    choices: choicesOf(options),
  };
  const disk = new Disk(project, history, commits);
  const queues = await queuesToMerge(merging, name);
  const earlier = queues && !options.force ? filesOfEarlierMerge(merging, name, merged, disk) : undefined;
  if (!queues || earlier) {
    const session = await onDisk();
    // That run may have been killed before it could stage them.
    if (earlier && !options.dryRun && !commits.isCommitted) await stageMerge(session, earlier);
    return unchangedReport(session);
  }

  watch(queues.current.session);
  const sides = await sidesOf(queues, options.prefer);
  const ownFiles = [...new Set(Object.values(queues).flatMap(({ queue }) => [...queue.files.keys()]))];
  if (commits.isCommitted && !options.force && (await disk.changedByHand(ownFiles)).length > 0) {
    const session = await onDisk();
    const hint = `to merge it afresh: patchq merge ${session.word} --force`;
    session.warn("merged-already", "HEAD is a merge, and its queue has been resolved or changed since", { hint });
    return unchangedReport(session);
  }
  if (!options.force) await requireEditsInPatches(history, sides);
  const { upstream } = sides.current.session;
  const pin =
    options.to === undefined ? await mergedPin(sides) : await upstream.source.resolve(options.to, options.cwd);
  const target = await upstream.target(pin);
  const queue = await mergeQueues(sides, target);
  requirePreference(sides);
  const { files } = await mergedFiles({ sides, queue, pin, disk });
  const all = new Map([...(await leftBehind(sides, ownFiles, disk)), ...files]);
  warnings.push(...queue.warnings, ...(await requireNoHandWork(merging, name, all, disk)));

  const session = watch(await Session.open(project, name, { ...options, variant: [] }, warnings, all));
  const start = options.dryRun ? undefined : await startAfterGit(session, sides, history, commits, options.force);
  const planned = await mergePlan(sides, queue, target);
  const fields = {
    ...planned.fields,
    subject: `${merged.incoming} into ${merged.current}${merged.choices}`,
    repeat: repeated(options),
    replaces: inputsOf({ files: new Map([...all.keys()].map((file) => [file, disk.read(file)])) }),
  };
  const plan = planFor(session, "merge", options, fields, { ...planned.kind, merged });
  return runPlan(session, plan, runFrom(options, start && (async () => start)));
}

/** Nothing, if at most one side changed the tree, because then git's merge is right. */
async function queuesToMerge(
  merging: Merging,
  name: string,
): Promise<Record<"ancestor" | SideName, QueueAtRevision> | undefined> {
  const { project, commits, history, options } = merging;
  const [current, incoming] = await Promise.all(
    [commits.current, commits.incoming].map((commit) => openAtRevision(project, name, commit, merging)),
  );
  const refuse = (cause: string, hint: string): never => {
    throw new PatchqError("merge-ambiguous", `nothing was written, because ${cause}`, { hint });
  };
  if (isSameQueue(current, incoming) && options.to === undefined) return undefined;
  const ancestor = await ancestorOf(merging, name, commits.ancestors);
  // Git has merged several ancestors as text, so its result may be wrong even then.
  const isOneSided = !ancestor?.isVirtual && (isSameQueue(ancestor, current) || isSameQueue(ancestor, incoming));
  if (!current || !incoming || !ancestor) {
    if (isOneSided) return undefined;
    const cause = ancestor ? `one side removed ${name}, and the other changed it` : `both sides added ${name}`;
    return refuse(cause, `take one side's files, as in: git checkout HEAD -- ${shellWord(project.manifestFile(name))}`);
  }
  const isRight = isOneSided && options.to === undefined;
  return isRight && (await history.host.unmerged([current.session.manifest.tree])).length === 0
    ? undefined
    : { ancestor, current, incoming };
}

/** What a run of this very merge wrote, if that is still on disk. */
function filesOfEarlierMerge(
  { project, options }: Merging,
  name: string,
  { current, incoming, choices }: Merged,
  disk: Disk,
): string[] | undefined {
  for (const number of logNumbers(project)) {
    const { tree, summary, files, merged } = required(readLogEntry(project, number));
    if (tree !== name) continue;
    const isIntact = files.length > 0 && files.every(({ path, after }) => disk.read(path) === after?.data);
    if (!isIntact || merged?.current !== current || merged.incoming !== incoming) return undefined;
    if (choices === "" || choices === merged.choices) return files.map(({ path }) => path);
    throw new PatchqError("usage", `the queues are merged already, with other choices: ${summary}`, {
      hint: `to merge them again: patchq undo && ${["patchq merge", shellWord(name), ...repeated(options)].join(" ")}`,
    });
  }
  return undefined;
}

/** The sides' files are deleted unless the merged queue has them, or a side keeps one without listing it. */
async function leftBehind(sides: Sides, files: string[], disk: Disk): Promise<Map<string, Bytes | undefined>> {
  const left = new Map<string, Bytes | undefined>(files.map((file) => [file, undefined]));
  for (const { commit, queue } of [sides.incoming, sides.current]) {
    const unlisted = files.filter((file) => !queue.files.has(file));
    const committed = await disk.load(commit, unlisted);
    for (const file of unlisted) if (committed.get(file) !== undefined) left.set(file, committed.get(file));
  }
  return left;
}

/** The merge is made from commits, so it knows nothing of what was done to these files since. */
async function requireNoHandWork(
  { project, options }: Merging,
  name: string,
  result: ReadonlyMap<string, Bytes | undefined>,
  disk: Disk,
): Promise<Problem[]> {
  const changed = await disk.changedByHand([...result.keys()].filter((file) => disk.read(file) !== result.get(file)));
  if (changed.length > 0 && !options.force) {
    const message = `${listPaths(changed.map(fromText))} changed after git's merge, and would be overwritten`;
    const hint = `save a copy and merge the two commits with: patchq merge ${shellWord(name)} --force`;
    throw new PatchqError("queue-changed", message, { hint });
  }
  const copies = changed.map((file) => ({
    path: fromText(file),
    version: { mode: "100644" as const, data: disk.read(file) ?? "" },
  }));
  return options.dryRun ? [] : saveCopies(project, name, "the files that were changed by hand are", copies);
}

/** The flags that make a difference to the result, for the log. */
function choicesOf({ to, prefer, ancestor }: MergeOptions): string {
  return repeated({ to: to && redact(to), prefer, ancestor })
    .map((flag) => ` ${flag}`)
    .join("");
}

function repeated({ to, prefer, current, incoming, ancestor }: MergeOptions): string[] {
  const given = Object.entries({ to, prefer, current, incoming, ancestor });
  return given.flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag} ${shellWord(value)}`]));
}
