import { count } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import { dueCommit } from "../commit/message.js";
import type { TreeDiff } from "../git/worktree.js";
import { onDisk } from "../manifest/queue-source.js";
import { assertUnchanged, inputsOf } from "../queue/inputs.js";
import { warnIfHostIgnores } from "../queue/related/host-ignores.js";
import type { TreeReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { logged } from "../state/log.js";
import type { TodoEntry } from "../state/plan.js";
import type { Position } from "../state/snapshot.js";
import { commitCheckout, planCheckout } from "../tree/checkout.js";
import { type QueueCommits, recordSnapshot, snapshotFrom, writeQueue } from "../tree/snapshot.js";
import { checkoutDiff } from "../working-copy/moves.js";
import { isCheckedOut } from "../working-copy/supply.js";
import { type AuditedEntry, reportCosts, saveLostWork } from "./audit-plan.js";
import { compose } from "./compose.js";
import { kindOf } from "./kinds.js";
import type { Replay, RunOptions } from "./model.js";
import { clearPause } from "./pause.js";
import { pinsOf, resultsOf } from "./replay-plan.js";

/** The queue's commits, and the diff from the tree to them. */
interface Destination {
  commits: QueueCommits;
  to: Position;
  diff: TreeDiff;
}

/** Writes a replay with no open conflict in one transaction. */
export async function writeResult(
  session: Session,
  replay: Replay,
  run: RunOptions,
  audited: AuditedEntry[],
): Promise<TreeReport> {
  const { plan } = replay;
  const kind = kindOf(plan);
  await run.approve?.(undefined);
  // The patch files, the commits and the inspection of the tree are worked out at the same time.
  const starting = run.origin();
  const standing = starting.then(({ position }) => run.now ?? position);
  const [{ written, files, patches }, origin, now, destination] = await allInOrder([
    compose(session, replay),
    starting,
    standing,
    destinationOf(session, replay, standing),
  ]);
  const snapshot = destination && snapshotFrom(session, destination.commits, written, plan.variants);
  const losesWork = origin.position !== undefined && origin.position.content !== origin.position.head;
  const { summary, merged } = kind.log(replay);
  const more = { merged, inputs: inputsOf(await session.readQueue()), left: snapshot };
  const log = files.length > 0 || losesWork ? logged(session, summary, files, origin, more) : undefined;
  const planned =
    destination &&
    (await planCheckout(session, now, destination.to, { force: run.force, keep: log?.keep, diff: destination.diff }));
  assertUnchanged(session, more.inputs);
  assertUnchanged(session, plan.replaces, onDisk(session.project));
  reportCosts(session, audited, patches);
  saveLostWork(session, audited);
  const writes = [
    ...files,
    ...(snapshot ? recordSnapshot(session, snapshot) : []),
    ...(run.files ?? []),
    ...clearPause(session),
    ...(files.length > 0 ? dueCommit(session, plan.commit ? { ...plan, ...pinsOf(replay), patches } : undefined) : []),
    ...(log?.files ?? []),
  ];
  await commitCheckout(session, writes, planned);
  const fields = {
    ...pinsOf(replay),
    patches,
    treeId: snapshot?.treeId,
    ...(await kind.finish?.(session, plan, files)),
  };
  warnOfSites(session, replay);
  await warnIfHostIgnores(
    session,
    files.flatMap(({ path, before, after }) => (after && !before ? [path] : [])),
  );
  return session.report(files.length > 0 ? "done" : "unchanged", fields);
}

/**
 * Nothing for a checkout that was never applied: it is not made just to hold the commits. It is made for a resolver's
 * answer, which is code that no person has written or read yet.
 */
async function destinationOf(
  session: Session,
  { target, passes: [{ results, members }] }: Replay,
  standing: Promise<Position | undefined>,
): Promise<Destination | undefined> {
  const { workingCopy } = session;
  const kept = members.filter(({ isDropped }) => !isDropped);
  const write = (): Promise<QueueCommits> => writeQueue(session, target, kept);
  const [now, early] = await allInOrder([standing, isCheckedOut(workingCopy) ? write() : undefined]);
  const hasResolversAnswer = results.some(({ hunks }) => hunks.some(({ method }) => method === "resolver"));
  if (now === undefined && workingCopy.isQueueOfCommits && !hasResolversAnswer) return undefined;
  const commits = early ?? (await write());
  const to = workingCopy.positionAt(target, commits.head);
  return { commits, to, diff: await checkoutDiff(workingCopy, { from: now, to }) };
}

function warnOfSites(session: Session, replay: Replay): void {
  const { plan } = replay;
  const open = resultsOf(replay)
    .flatMap((result) => result.sweeps)
    .filter((sweep) => !sweep.extended);
  const sites = open.reduce((sum, sweep) => sum + sweep.sites.length, 0);
  if (sites === 0) return;
  const again = ["patchq", plan.command, session.word, ...new Set([...(plan.repeat ?? []), "--extend-sweeps"])];
  // Answers to conflicts are remembered. A skip is not, and nor is an option that came with `--continue`.
  const isForgotten = ({ resolution, acceptProposals, accept }: TodoEntry): boolean =>
    resolution?.kind === "drop" ||
    (acceptProposals === true && !again.includes("--accept-proposals")) ||
    (accept !== undefined &&
      accept.join() !== session.manifest.accept?.join() &&
      !again.includes(`--accept ${accept.join()}`));
  const caveat = plan.todo.some(isForgotten) ? " (skips and proposals from a pause are asked for again)" : "";
  const hint = `to extend the patch to them${caveat}: patchq undo && ${again.join(" ")}`;
  session.warn(
    "new-sweep-sites",
    `upstream added ${count(sites, "place")} that a patch's repeated edit does not cover`,
    { hint },
  );
}
