import { count } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import type { Written } from "../git/commits.js";
import type { TreeDiff } from "../git/worktree.js";
import { samePlace } from "../manifest/pin.js";
import { assertUnchanged, inputsOf } from "../queue/inputs.js";
import { warnIfHostIgnores } from "../queue/related/host-ignores.js";
import type { TreeReport } from "../report/schema.js";
import { pinReport, type Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import { withLinks } from "../state/file-write.js";
import { logged } from "../state/log.js";
import type { TodoEntry } from "../state/plan.js";
import type { Position } from "../state/snapshot.js";
import { commitCheckout, planCheckout } from "../tree/checkout.js";
import { recordSnapshot, snapshotOf, writePatchCommits } from "../tree/snapshot.js";
import { revisionName } from "../upstream/upstream.js";
import type { AuditedEntry } from "./audit-plan.js";
import { reportCosts, saveLostWork } from "./audit-plan.js";
import { compose, type Outline } from "./compose.js";
import { filesToStage, overGitsFiles, stageMerge } from "./merge-result.js";
import type { Replayed, RunOptions } from "./model.js";
import { clearPause } from "./pause.js";
import type { VariantPass } from "./variants.js";
import { variantResults } from "./variants.js";

/** The queue's commits, and the diff from the tree to them. */
interface Destination {
  written: Written[];
  to: Position;
  diff: TreeDiff;
}

/** A replay in which nobody is needed any more. */
export interface Finished {
  members: Outline[];
  passes: VariantPass[];
  audited: AuditedEntry[];
}

/** Writes a replay with no open conflict in one transaction. */
export async function writeResult(
  session: Session,
  replayed: Replayed,
  run: RunOptions,
  { members, passes, audited }: Finished,
): Promise<TreeReport> {
  const { plan, base, target } = replayed;
  await run.approve?.(undefined);
  // The patch files, the commits and the inspection of the tree are worked out at the same time.
  const starting = run.start();
  const [{ patchCommits, files: composed, patches }, { origin, now }, destination] = await allInOrder([
    compose(session, replayed, members, passes),
    starting,
    destinationOf(session, replayed, members, starting),
  ]);
  const files = plan.merge ? overGitsFiles(session, plan.merge, composed) : composed;
  const disk = session.onDisk();
  const snapshot = destination && snapshotOf(session, target, patchCommits, destination.written);
  const losesWork = origin.position !== undefined && origin.position.content !== origin.position.head;
  const log = files.length > 0 || losesWork ? logged(disk, summaryOf(replayed), files, origin) : undefined;
  const planned =
    destination &&
    (await planCheckout(session, now, destination.to, { force: run.force, keep: log?.keep, diff: destination.diff }));
  assertUnchanged(session, await inputsOf(session));
  reportCosts(session, audited, patches);
  saveLostWork(session, audited);
  warnOfLinks(disk, files);
  const writes = [
    ...files,
    ...(snapshot ? recordSnapshot(session, snapshot) : []),
    ...(run.files ?? []),
    ...clearPause(session),
    ...(log?.files ?? []),
  ];
  await commitCheckout(disk, writes, planned);
  if (plan.merge) await stageMerge(session, await filesToStage(session, plan.merge, files));
  warnOfSites(session, { ...replayed, results: [...replayed.results, ...variantResults(passes, [])] });
  await warnIfHostIgnores(
    session,
    files.flatMap(({ path, before, after }) => (after && !before ? [path] : [])),
  );
  const isStale = plan.isRepair && !samePlace(plan.base, session.manifest.pin);
  const next = isStale
    ? `rebase the repaired queue to the pin with: patchq refresh ${session.word}`
    : plan.merge &&
      `the result is staged; read it with: patchq review ${session.word}\nthen go on with git; see: git status`;
  const fields = { from: pinReport(base), to: pinReport(target), patches, treeId: snapshot?.treeId, next };
  return session.report(files.length > 0 || plan.merge ? "done" : "unchanged", fields);
}

/**
 * Nothing for a checkout that was never applied: it is not made just to hold the commits. It is made for a resolver's
 * answer, which is code that no person has written or read yet.
 */
async function destinationOf(
  session: Session,
  { target, results }: Replayed,
  members: readonly Outline[],
  starting: ReturnType<RunOptions["start"]>,
): Promise<Destination | undefined> {
  const { workingCopy } = session;
  const kept = members.filter((member) => !member.isDropped);
  const write = (): Promise<Written[]> => writePatchCommits(session, target, kept);
  const [{ now }, early] = await allInOrder([starting, workingCopy.isCheckedOut() ? write() : undefined]);
  const hasResolversAnswer = results.some(({ hunks }) => hunks.some(({ method }) => method === "resolver"));
  if (now === undefined && workingCopy.isQueueOfCommits && !hasResolversAnswer) return undefined;
  const written = early ?? (await write());
  const to = workingCopy.positionAt(target, written.at(-1)?.commit ?? target.root);
  return { written, to, diff: await workingCopy.diffOf({ from: now, to }) };
}

function summaryOf({ plan, base, target }: Replayed): string {
  if (!samePlace(base.pin, target.pin) && !plan.merge)
    return `${plan.command} from ${revisionName(base)} to ${revisionName(target)}`;
  return plan.subject ? `${plan.command} ${plan.subject}` : plan.command;
}

function warnOfSites(session: Session, { results, plan }: Replayed): void {
  const open = results.flatMap((result) => result.sweeps).filter((sweep) => !sweep.extended);
  const sites = open.reduce((sum, sweep) => sum + sweep.sites.length, 0);
  if (sites === 0) return;
  const again = ["patchq", plan.command, session.word, ...new Set([...(plan.repeat ?? []), "--extend-sweeps"])];
  // Answers to conflicts are remembered. A skip is not, and nor is an option that came with `--continue`.
  const isForgotten = ({ resolution, acceptProposals }: TodoEntry): boolean =>
    resolution?.kind === "drop" || (acceptProposals === true && !again.includes("--accept-proposals"));
  const caveat = plan.todo.some(isForgotten) ? " (skips and proposals from a pause are asked for again)" : "";
  const hint = `to extend the patch to them${caveat}: patchq undo && ${again.join(" ")}`;
  session.warn(
    "new-sweep-sites",
    `upstream added ${count(sites, "place")} that a patch's repeated edit does not cover`,
    { hint },
  );
}

function warnOfLinks(session: Session, files: readonly FileWrite[]): void {
  for (const { path, before, after } of withLinks(session.project, files)) {
    if (before?.link === undefined || !after) continue;
    const message = `this was a symlink and is now a file of its own; ${before.link} is unchanged`;
    session.warn("link-replaced", message, { file: path });
  }
}
