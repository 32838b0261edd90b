import { addressOf } from "../../base/address.js";
import { toText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { hashOf } from "../../base/hash.js";
import { redact, shellWord } from "../../base/text.js";
import { sameChanges } from "../../base/version.js";
import { readCommit } from "../../git/reader.js";

import { type Pin, samePlace, sourceOf } from "../../manifest/pin.js";
import { patchLocation } from "../../manifest/queue.js";
import { appliedQueue } from "../../queue/applied-queue.js";
import { inputsOf } from "../../queue/inputs.js";
import type { Session } from "../../session/session.js";
import { type Handover, treeFilesIn } from "../../state/handover.js";
import type { Pause } from "../../state/pause.js";
import { firstPass, type Plan, planOf } from "../../state/plan.js";
import { readBytes } from "../../system/files.js";

/** What tells one pause from any other: its tree, markers included, and the conflicts that answers are numbered by. */
export async function conflictsId({ workingCopy }: Session, pause: Pause): Promise<string> {
  const { tree } = await readCommit(workingCopy.worktree.reader, pause.position.content);
  const regions = pause.conflictedFiles.flatMap(({ path, pieces }) =>
    pieces.flatMap((piece) => (typeof piece === "string" ? [] : `${piece.kind}:${piece.line}:${path}`)),
  );
  const wholeFiles = pause.fileConflicts.map(({ path }) => path);
  return hashOf(tree, JSON.stringify([pause.labels.patch, Boolean(pause.match), wholeFiles, regions]));
}

export function misfit(cause: string, hint: string, file?: string): PatchqError {
  return new PatchqError("handover-misfit", `the hand-over does not fit, because ${cause}`, { file, hint });
}

/** The hand-over's plan for this clone's queue. Refuses one that was made for any other. */
export async function fittedPlan(session: Session, handover: Handover, trust: string | undefined): Promise<Plan> {
  const { manifest, upstream } = session;
  const inputs = inputsOf(await session.readQueue());
  const differing = Object.keys({ ...inputs, ...handover.inputs }).find(
    (file) => inputs[file] !== handover.inputs[file],
  );
  if (differing !== undefined) {
    const hint = "check out the commit that the sender is on, and ask for any change that they have not committed";
    throw misfit("the sender has another version of this file", hint, differing);
  }
  const plan = planOf(handover.plan, manifest.patches);
  const [base, target] = [ownPin(session, plan.base, trust), ownPin(session, plan.target, trust)];
  requireOwnFiles(session, handover, plan);
  await takeOwnPatches(session, { ...plan, base });
  if (samePlace(base, target)) return { ...plan, base, target };
  await upstream.source.checkName(target);
  const to = upstream.source.lastingName(target, target.version ?? target.source);
  return { ...plan, base, target, repeat: plan.command === "rebase" ? [`--to ${shellWord(to)}`] : undefined };
}

/** A file must not choose the address that patchq fetches from, and that the manifest will name. */
function ownPin({ manifest, base, word }: Session, pin: Pin, trust: string | undefined): Pin {
  const known = [manifest.pin, base].filter(({ kind, subdir }) => kind === pin.kind && subdir === pin.subdir);
  if (known.length === 0) throw misfit("it is for another upstream", "ask the sender for a new one");
  const own = known.find(({ source }) => source === pin.source);
  if (own) return { ...pin, written: own.written };
  const address = redact(pin.source);
  // A hand-over has no secrets, so they come from the manifest or from `trust`. A hint shows no query.
  if (trust !== undefined && addressOf(trust) === pin.source) return { ...pin, ...sourceOf(trust) };
  if (trust === address) return pin;
  const hint = `if that address is right: patchq resolve ${word} --import FILE --trust ${shellWord(address)}`;
  throw misfit(`it takes upstream from ${address}, which the manifest does not name`, hint);
}

function requireOwnFiles({ project, manifest, upstream }: Session, handover: Handover, plan: Plan): void {
  const hint = "ask the sender for a new one";
  const stray = treeFilesIn(handover).find(({ path, version }) => version && !upstream.isVendored(path));
  if (stray) throw misfit(`it writes ${toText(stray.path)}, which the manifest leaves out of the tree`, hint);
  const added = plan.todo.filter(({ action }) => action === "add");
  const leftovers = new Set(added.map(({ file }) => `${patchLocation(manifest, file)}.leftovers`));
  const extra = plan.extras?.find(({ path }) => !leftovers.has(path) || readBytes(project.path(path)) !== undefined);
  if (extra) throw misfit(`it would write ${extra.path}`, hint);
  const listed = new Set(manifest.patches.map(({ file }) => file));
  const unknown = plan.todo.find((one) => one.listed && !listed.has(one.listed.file));
  if (unknown) throw misfit(`the queue has no ${unknown.listed?.file}`, hint);
}

/** What each patch did before is read from this clone, so that the closing summary shows all that the file changes. */
async function takeOwnPatches(session: Session, plan: Plan): Promise<void> {
  const inPlan = new Set(firstPass(plan).map(({ listed }) => listed?.file));
  const missing = (await session.queue(plan.variants)).find(({ file }) => !inPlan.has(file));
  if (missing) throw misfit(`it leaves out ${missing.file}`, "ask the sender for a new one");
  const { patches } = await appliedQueue(session.with({ warnings: [] }), plan.base, plan.variants);
  const own = new Map(patches.map(({ file, applied }) => [file, applied.changes]));
  for (const entry of plan.todo) {
    const changes = entry.listed && own.get(entry.listed.file);
    if (changes && !sameChanges(changes, entry.was ?? entry.changes)) entry.was = changes;
  }
}
