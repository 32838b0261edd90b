import type { Bytes } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { shortId } from "../../base/text.js";
import { blobId } from "../../base/version.js";
import { Host } from "../../host/host.js";
import { HostHistory } from "../../host/host-history.js";
import { parseManifest } from "../../manifest/manifest.js";
import { type Pin, sameName, samePlace } from "../../manifest/pin.js";
import { applyQueueAt } from "../../queue/replay-queue.js";
import { requireTrueName } from "../../queue/staleness.js";
import type { Session } from "../../session/session.js";
import { tagAt } from "../../upstream/refs.js";

const MOST_VERSIONS = 200;

/** For `refresh`: what the patches were written on, and where the manifest, as someone edited it, wants them. */
export async function editedPins(session: Session, from: string | undefined): Promise<{ base: Pin; target: Pin }> {
  if (from !== undefined) session.hasBase = true;
  const { base, target } = await (from === undefined ? followedPins(session) : pinsFrom(session, from));
  return { base, target: await followGitlink(session, base, target) };
}

async function followedPins(session: Session): Promise<{ base: Pin; target: Pin }> {
  const base = session.recordedBase ?? (await inferBase(session));
  const { pin } = session.manifest;
  // A commit that was edited alone gets its own name. Any other name that stays is about to be vouched for by `.base`.
  const keepsName = sameName(base, pin) && (base.id === pin.id || pin.kind !== "git");
  if (!session.recordedBase && keepsName) await requireTrueName(session);
  return { base, target: await session.upstream.source.followEdit(base) };
}

async function pinsFrom(session: Session, from: string): Promise<{ base: Pin; target: Pin }> {
  const { manifest, upstream, recordedBase, options } = session;
  const { pin } = manifest;
  const base = from === pin.id ? pin : await upstream.source.resolve(from, options.cwd);
  // Where only the name was edited, and `from` is that name, the manifest's id is that of neither.
  const isRenamed = recordedBase?.id === pin.id && !sameName(recordedBase, pin) && sameName(base, pin);
  const target = await upstream.source.followEdit(isRenamed ? recordedBase : pin);
  return { base: isRenamed && from !== pin.id ? target : base, target };
}

/** In submodule mode the host's gitlink is a second pin, and whichever differs from the base is followed. */
async function followGitlink({ manifest, workingCopy, upstream }: Session, base: Pin, target: Pin): Promise<Pin> {
  const gitlink = await workingCopy.gitlink();
  if (!gitlink || gitlink === target.id || gitlink === base.id) return target;
  if (target.id === base.id) return { ...target, id: gitlink, ref: target.ref && (await tagAt(upstream, gitlink)) };
  const message = `the pin moved to ${shortId(target.id)} and the submodule to ${shortId(gitlink)}`;
  throw new PatchqError("pin-mismatch", message, {
    file: manifest.file,
    line: manifest.lineOf("upstream", "commit"),
    hint: "make them agree",
  });
}

/** With no `.base`: the likeliest of the pins that this project has had on which the queue applies. */
async function inferBase(session: Session): Promise<Pin> {
  const { pin } = session.manifest;
  const tried: Pin[] = [];
  for await (const [candidate, reason] of likelyBases(session)) {
    if (candidate.kind !== pin.kind || tried.some((other) => samePlace(other, candidate))) continue;
    tried.push(candidate);
    const revision = await session.upstream.revision(candidate).catch(() => undefined);
    if (!revision || (await applyQueueAt(session, revision)).failsAtBase) continue;
    if (samePlace(candidate, pin)) return candidate;
    const hint = `if that is wrong: patchq undo && patchq refresh ${session.word} --from REV`;
    session.warn(
      "base-inferred",
      `there is no .base, so the patches are assumed to be written on ${shortId(candidate.id)}, ${reason}`,
      { hint },
    );
    return candidate;
  }
  return pin;
}

async function* likelyBases(session: Session): AsyncGenerator<[Pin, string]> {
  const { manifest, project, workingCopy } = session;
  const snapshot = workingCopy.snapshot();
  const hashes = new Set(snapshot?.patches.map((patch) => patch.hash));
  const isAsApplied = (await session.queue()).every(({ patch }) => hashes.has(blobId(patch.source)));
  const pinIn = (text: Bytes | undefined): Pin[] => {
    try {
      return [parseManifest(manifest.name, manifest.file, text ?? "").pin];
    } catch {
      return [];
    }
  };
  const isOutdated = snapshot && (!samePlace(snapshot.pin, manifest.pin) || !sameName(snapshot.pin, manifest.pin));
  if (isOutdated && isAsApplied) yield [snapshot.pin, "the pin last applied here"];
  const host = await Host.of(project);
  const history = host && new HostHistory(host);
  if (history && !(await host.hasChanges([manifest.folder]))) {
    for (const pin of (await history.versions(manifest.file, manifest.folder, 1)).flatMap(pinIn))
      yield [pin, "the pin when they were last committed"];
  }
  yield [manifest.pin, "the pin"];
  if (snapshot) yield [snapshot.pin, "the pin last applied here"];
  for (const text of (await history?.versions(manifest.file, manifest.file, MOST_VERSIONS)) ?? []) {
    const [earlier] = pinIn(text).filter((pin) => !samePlace(pin, manifest.pin));
    if (earlier) return yield [earlier, "the manifest's previous pin"];
  }
}
