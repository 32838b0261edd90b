// The last check before a write. It reads the new queue from its bytes, as the next command will, and hands the result
// trees to `promise/`.
import { type Bytes, toText } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { needsPerson } from "../base/status.js";
import { shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { everyVariant, isActive, variantsOf } from "../manifest/manifest.js";
import { samePlace } from "../manifest/pin.js";
import { patchLocation, type QueueFile, readQueue } from "../manifest/queue.js";
import type { ProjectFiles } from "../manifest/queue-source.js";
import type { PatchEntry } from "../manifest/schema.js";
import type { Tree } from "../objects/tree.js";
import { patchPaths } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import type { ApplyOptions } from "../patch/model.js";
import { breachesOf, shortfallOf } from "../promise/compare.js";
import { breachesOfMerge, messageOf, missingFrom } from "../promise/merge.js";
import type { Breach, Result } from "../promise/model.js";
import { reachOf } from "../promise/reach.js";
import { applyOptionsOf } from "../queue/patch-warnings.js";
import { applyQueue } from "../replay/apply-queue.js";
import { editedRegions } from "../replay/decisions.js";
import { inverse, pathsOf } from "../replay/files.js";
import type { Decision, PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import { readManifest } from "../session/trees.js";
import type { MergeFields, Plan, TodoEntry } from "../state/plan.js";
import { undecided } from "./audit-plan.js";
import { variantConflict } from "./check-replay.js";
import { decisionsIn } from "./decisions.js";
import type { Replay } from "./model.js";

/** The commands that change only the order, grouping, names or form of the patches. */
const KEEPING = new Set(["move", "squash", "split", "rename", "export"]);

/** One variant of the queue that is about to be written. */
interface Written {
  variants: readonly string[];
  /** It is the variant that the command was run with. */
  isOwn: boolean;
  now: Result;
}

/** Refuses `files` unless, in every variant, they give the result that was audited, and that the command promises. */
export async function requirePromise(
  session: Session,
  replay: Replay,
  files: ProjectFiles,
  entries: PatchEntry[],
): Promise<void> {
  const { plan, base, target, passes } = replay;
  const patches = await readBack(session, files, entries);
  // A hunk whose place is a guess must give the intended file all the same.
  const options = { ...(await applyOptionsOf(session)), refuses: undefined };
  const listed = await session.wholeQueue();
  // The promise of a bump or a repair is the audit, which has passed.
  const isAtSamePin = plan.kind === "rebase" && samePlace(plan.base, plan.target);
  const reach = isAtSamePin ? reachOf(listed, patches, pathsOf(plan.todo.flatMap(askedBy).flat())) : undefined;
  const isJudged = (path: Bytes): boolean => reach?.has(path) ?? true;
  const judged = (queue: readonly QueueFile[]): QueueFile[] =>
    queue.filter(({ patch }) => patchPaths(patch).some(isJudged));
  const apply = applier(target.tree, judged(patches), options);
  // A new patch may start a variant.
  const own = [...plan.variants, ...(plan.when ?? []).filter((name) => !variantsOf(session.manifest).includes(name))];
  const others = everyVariant({ patches: [...session.manifest.patches, ...patches.map(({ entry }) => entry)] });
  const written: Written[] = [];
  for (const variants of plan.kind === "repair" ? [own] : [own, ...others]) {
    const results = await apply(variants);
    const pass = variants === own ? passes[0] : passes.find((one) => one.variants.join() === variants.join());
    const replayed = pass?.results.map(({ changes }) => changes.filter(({ path }) => isJudged(path)));
    requireAsReplayed(session, results, replayed, { variants, isOwn: variants === own });
    written.push({ variants, isOwn: variants.join() === own.join(), now: changesOf(results) });
  }
  if (plan.kind === "merge") requireMerged(session, { ...replay, plan }, written, patches);
  if (isAtSamePin) {
    const applyOld = applier(base.tree, judged(listed), options);
    const judge = KEEPING.has(plan.command) ? requireUnchanged : requireChanged;
    for (const one of written) {
      const old = await applyOld(one.variants);
      if (!old.some(({ status }) => needsPerson(status))) judge(session, replay, changesOf(old), one);
    }
  }
}

/** A recipe's list has been read back by the code that edits it. A patch whose bytes stay is not parsed again. */
async function readBack(session: Session, files: ProjectFiles, entries: PatchEntry[]): Promise<QueueFile[]> {
  const source = { project: session.project, files };
  const { recipe } = session.manifest;
  const manifest = recipe ? { ...session.manifest, patches: entries } : readManifest(source, session.name);
  const keyOf = ({ file, strip, from }: PatchEntry): string => JSON.stringify([file, strip, from]);
  const known = new Map((await session.wholeQueue()).map((queued) => [keyOf(queued.entry), queued]));
  const stays = (entry: PatchEntry): boolean => {
    const [old, location] = [known.get(keyOf(entry)), patchLocation(manifest, entry.file)];
    return old !== undefined && (!files.has(location) || files.get(location) === old.patch.source);
  };
  const changed = { ...manifest, patches: manifest.patches.filter((entry) => !stays(entry)) };
  for (const queued of (await readQueue(source, { manifest: changed }, session.options)).patches)
    known.set(keyOf(queued.entry), queued);
  return manifest.patches.map((entry) => ({ ...required(known.get(keyOf(entry))), entry }));
}

/** Variants with the same patches share one result. */
function applier(
  tree: Tree,
  patches: readonly QueueFile[],
  options: ApplyOptions,
): (variants: readonly string[]) => Promise<PatchResult[]> {
  const known = new Map<string, Promise<PatchResult[]>>();
  return (variants) => {
    const queue = patches.filter(({ entry }) => isActive(entry, variants));
    return getOrCreate(known, queue.map(({ file }) => file).join("\n"), () => applyQueue(tree, queue, options));
  };
}

/** A patch that several variants share is written for one of them, and must apply to the others by its context alone. */
function requireAsReplayed(
  session: Session,
  results: readonly PatchResult[],
  replayed: Result | undefined,
  { variants, isOwn }: Omit<Written, "now">,
): void {
  const breaches = replayed ? breachesOf({ old: replayed, now: changesOf(results) }) : [];
  const wrong =
    results.find(({ status }) => needsPerson(status)) ??
    results.findLast(({ changes }) => pathsOf(changes).includes(breaches[0]?.path ?? ""));
  if (!wrong && breaches.length === 0) return;
  if (wrong && !isOwn) throw variantConflict(session, variants, wrong.applied.file);
  const cause =
    breaches.length > 0 ? `would not give the intended ${listPaths(pathsIn(breaches))}` : "would not all apply";
  const hint = `if you have edits, put them in a patch of their own: patchq new ${session.word} my-change`;
  throw new PatchqError("audit-failed", `nothing was written, because the new patches ${cause}`, { hint });
}

/** A patch that takes back an earlier one's change merges cleanly in front of it, and then takes back nothing. */
function requireUnchanged(session: Session, replay: Replay, old: Result, { now }: Written): void {
  const differing = pathsIn(breachesOf({ old, now }));
  if (differing.length === 0) return;
  const paths = pathsIn(breachesOf({ old, now, decided: resultsIn(replay).flatMap(decisionsIn) }));
  if (paths.length === 0) {
    const message = `with these answers, the ${replay.plan.command} changes ${listPaths(differing)}`;
    session.warnOnce({ code: "tree-changed", message, hint: "if that was not meant: patchq undo" });
    return;
  }
  const message = `nothing was written, because in that order the patches leave ${listPaths(paths)} different`;
  const hint = `one patch builds on another; see them with: patchq which ${shellWord(`${session.manifest.tree}/${toText(paths[0] ?? "")}`)}`;
  throw new PatchqError("order-matters", message, { hint });
}

function requireChanged(session: Session, replay: Replay, old: Result, { variants, isOwn, now }: Written): void {
  const { plan } = replay;
  const asked: FileChange[][] = [];
  // A drop is one of the asked changes, and needs no leeway.
  const decided = resultsIn(replay).flatMap((result) => (isSkipped(result.applied) ? [] : leewayOf(result)));
  for (const entry of plan.todo) {
    // Edits were made in one variant. Another has those that went into the patches which it shares.
    if (entry.action === "fixup" && !isOwn) decided.push(...editedRegions(entry.changes));
    else if (isActive(entry.action === "add" ? plan : (entry.listed ?? {}), variants)) asked.push(...askedBy(entry));
  }
  refuse(session, plan, breachesOf({ old, now, asked, decided }), variants);
}

/** What an entry of a plan is to change in the result. */
function askedBy(entry: TodoEntry): FileChange[][] {
  const { action, changes, was } = entry;
  if (action === "add" || action === "fixup") return isSkipped(entry) ? [] : [changes];
  if (isSkipped(entry)) return [inverse(was ?? changes)];
  return was ? [inverse(was), changes] : [];
}

function requireMerged(
  session: Session,
  replay: Replay & { plan: Plan & MergeFields },
  written: readonly Written[],
  patches: readonly QueueFile[],
): void {
  const { plan } = replay;
  const results = resultsIn(replay);
  const decided = results.flatMap(leewayOf);
  for (const { variant, overruled, ...claims } of plan.promise?.variants ?? []) {
    const ofVariant = (name?: string): Written | undefined => written.find((one) => one.variants[0] === name);
    const { now } = required(ofVariant(variant) ?? ofVariant());
    refuse(session, plan, breachesOfMerge(claims, now, [...decided, ...overruled]), variant ? [variant] : []);
  }
  const messages = [
    ...patches.map(({ patch }) => describePatch(patch.header)),
    ...results.flatMap(({ applied, dropped }) => (dropped ? applied.description : [])),
  ];
  const missing = missingFrom(messages.map(messageOf), plan.promise?.messageLines ?? []);
  if (missing.length > 0 && !plan.acceptLosses)
    throw undecided(
      session,
      missing.map((line) => `no patch's message would have the line: ${line}`),
    );
}

function refuse(session: Session, plan: Plan, breaches: readonly Breach[], variants: readonly string[]): void {
  if (breaches.length === 0 || plan.acceptLosses) return;
  const which = variants.length > 0 ? `with the variant ${variants.join(", ")}, ` : "";
  const describe = ({ path, line, isExtra }: Breach): string =>
    line === undefined
      ? `${which}${toText(path)} would have lines in another place`
      : `${which}${toText(path)} would ${isExtra ? "have" : "lack"} the line: ${toText(line.slice(0, 100)).trimEnd()}`;
  throw undecided(session, breaches.map(describe));
}

/** What a person decided, and what the audit found to be there already. */
function leewayOf(result: PatchResult): Decision[] {
  return [...decisionsIn(result), ...shortfallOf(result.applied.changes, result.changes)];
}

function isSkipped({ resolution }: Pick<TodoEntry, "resolution">): boolean {
  return resolution?.kind === "drop";
}

function resultsIn({ passes }: Replay): PatchResult[] {
  return passes.flatMap(({ results }) => results);
}

function changesOf(results: readonly PatchResult[]): Result {
  return results.map(({ changes }) => changes);
}

function pathsIn(breaches: readonly Breach[]): Bytes[] {
  return [...new Set(breaches.map(({ path }) => path))];
}
