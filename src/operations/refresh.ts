import { toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { Host } from "../git/host.js";
import { pathMatcher } from "../project/globs.js";
import type { Item } from "../project/plan.js";
import { findPatch } from "../project/queue.js";
import type { TreeState } from "../project/vendored.js";
import { stepFromChanges } from "../replay/step.js";
import type { Report, TreeReport } from "../report/schema.js";
import { itemsFromCommits } from "./commits.js";
import { editsItem, loadEdits, namedFiles } from "./edits.js";
import { inspectTree } from "./inspect.js";
import { isSettled, itemsOf, judgementReport, lay } from "./judge.js";
import { leftoverMarker, OWN_MARKER } from "./markers.js";
import { describeNew, Namer, subjectFromName } from "./naming.js";
import { editedPins } from "./pins.js";
import { type CarryOptions, carrying, planFor, runFor } from "./rebase.js";
import { runPlan } from "./run-plan.js";
import type { Session } from "./session.js";
import { originOf, requireNoGitOperation } from "./tree-move.js";

export interface RefreshOptions extends CarryOptions {
  /** The patch that takes all the edits. */
  into?: string;
  /** Untracked files or folders to take in. */
  add?: string[];
  /** What the patches were written on, where `.base` is missing or wrong. */
  from?: string;
  /** Remove patches whose commits are gone, or that change nothing. */
  prune?: boolean;
}

export interface NewOptions extends CarryOptions, Pick<RefreshOptions, "add"> {
  patch: string;
  message?: string;
  after?: string;
}

/** Makes the patch files true again: takes in the tree's edits and commits, and follows an edited pin. */
export function refresh(options: RefreshOptions = {}): Promise<Report> {
  return carrying("refresh", options, (session) =>
    takeIn("refresh", session, options, async (items, edits, { applied }) => {
      const patches = items.filter((item) => !item.joins && !item.decision);
      const chosen = options.into === undefined ? undefined : findPatch(patches, options.into, session.name).file;
      // A patch that `new` left empty is waiting for these edits.
      const into = chosen ?? applied?.editing ?? patches.findLast((item) => item.changes.length === 0)?.file;
      if (edits.length > 0) items.splice(placeOfEdits(items, applied?.editing, session), 0, editsItem(edits, into));
    }),
  );
}

/** Starts a patch, with whatever edits the tree has. If it has none, the next `refresh` fills the patch. */
export function newPatch(options: NewOptions): Promise<Report> {
  return carrying("new", options, (session) =>
    takeIn("new", session, options, async (items, edits, { applied }, namer) => {
      const file = namer.exactly(options.patch);
      const description = await describeNew(session.project, options.message ?? subjectFromName(file));
      const after =
        options.after === undefined ? undefined : items.indexOf(findPatch(items, options.after, session.name)) + 1;
      items.splice(
        after ?? placeOfEdits(items, applied?.editing, session),
        0,
        stepFromChanges(file, description, edits),
      );
    }),
  );
}

type Place = (items: Item[], edits: FileChange[], state: TreeState, namer: Namer) => Promise<void>;

async function takeIn(command: string, session: Session, options: RefreshOptions, place: Place): Promise<TreeReport> {
  const { manifest, project } = session;
  const pins = await editedPins(session, options.from);
  const base = await session.upstream.revision(pins.base);
  const laid = await lay(session, base);
  if (!isSettled(laid))
    return judgementReport(session, { base, target: base, outcomes: laid, failsAtBase: true }, "failed");
  requireNoGitOperation(session);
  const state = await inspectTree(session, namedFiles(session, options.add));
  await requireKnownOrigin(session, state);
  const namer = new Namer(project.path(manifest.folder), manifest.patches);
  const hasQueueOfCommits = state.hasCommits && manifest.mode === "checkout";
  const items = hasQueueOfCommits
    ? await itemsFromCommits(session, state, itemsOf(laid), namer, options.prune)
    : itemsOf(laid);
  const edits = await loadEdits(session, state.edits);
  await place(items, edits, state, namer);
  for (const item of items) refuseMarkers(session, item);

  const plan = planFor(command, session, options, { ...pins, items, prune: options.prune });
  const start = async (): ReturnType<ReturnType<typeof runFor>["start"]> => {
    const origin = await originOf(session, state);
    return { origin, now: origin.position };
  };
  const report = await runPlan(session, plan, runFor(options, start));
  if (state.head) await warnOfUntracked(session);
  return report;
}

/** Edits are made on top of what is applied: the whole queue, or the part that `edit` left. */
function placeOfEdits(items: readonly Item[], editing: string | undefined, { vendored }: Session): number {
  const applied = new Set(vendored.applied()?.patches.map((patch) => patch.file));
  const at = items.findIndex((item) => item.file === editing);
  const next = items.findIndex((item, index) => index > at && item.origin !== undefined && !applied.has(item.origin));
  return at < 0 || next < 0 ? items.length : next;
}

/** With no snapshot, a difference may be an edit to the tree or a change to a patch that the tree has not seen. */
async function requireKnownOrigin({ manifest, project, word }: Session, state: TreeState): Promise<void> {
  if (!state.isStranger || state.edits.length === 0) return;
  const host = await Host.find(project.root);
  if (!host || (await host.tracked(manifest.folder)).length === 0 || !(await host.hasChanges([manifest.folder])))
    return;
  const message = `${manifest.tree} differs from the queue, whose files have uncommitted changes, and there is no record of which came first`;
  const hint = `if the patches are right: patchq apply ${word} --force; if the tree is, commit ${manifest.folder} and refresh again`;
  throw new PatchqError("tree-unusable", message, { hint });
}

function refuseMarkers({ manifest, word }: Session, { changes, origin, was }: Item): void {
  for (const { path, before, after } of origin === undefined || was ? changes : []) {
    const line = after && leftoverMarker(after.data, [before?.data ?? ""], OWN_MARKER);
    if (!line) continue;
    const hint = `edit them away, or start afresh with: patchq apply ${word} --force`;
    throw new PatchqError("unresolved", "conflict markers are left here", {
      file: `${manifest.tree}/${toText(path)}`,
      line,
      hint,
    });
  }
}

async function warnOfUntracked(session: Session): Promise<void> {
  const isKept = pathMatcher(session.manifest.keep);
  const untracked = (await session.vendored.worktree.untracked()).filter((path) => !isKept(path.replace(/\/$/, "")));
  if (untracked.length === 0) return;
  const hint = `to take one in, stage it, or run: patchq refresh ${session.word} --add ${shellWord(toText(untracked[0] ?? ""))}`;
  session.warn("untracked", `untracked files were left out: ${listPaths(untracked)}`, { hint });
}
