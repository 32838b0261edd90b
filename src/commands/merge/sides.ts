import { PatchqError } from "../../base/error.js";
import { redact, shellWord, shortId } from "../../base/text.js";
import { type Pin, pinName, revealed, samePlace, sourceOf, withTrueName } from "../../manifest/pin.js";
import { pickChanged } from "../../merge/pick.js";
import { type AppliedQueue, appliedQueue, type ListedPatch } from "../../queue/applied-queue.js";
import type { QueueAtRevision } from "../../queue/at-revision.js";
import { staleness } from "../../queue/staleness.js";

export type SideName = "current" | "incoming";

/** One of the three queues of a merge. */
export interface Side extends QueueAtRevision, AppliedQueue {
  name: SideName | "ancestor";
  /** As a message names it. */
  label: string;
  pin: Pin;
}

export interface Sides {
  ancestor: Side;
  current: Side;
  incoming: Side;
  /** The person's answer to all that the two sides did differently to the list. */
  prefer?: SideName;
  /** Each such thing, with what either answer would do about it. */
  disputes: Map<string, Record<SideName, string>>;
}

/** One patch, as each of the three queues has it. */
export type Versions = Partial<Record<Side["name"], ListedPatch>>;

export async function sidesOf(queues: Record<Side["name"], QueueAtRevision>, prefer?: SideName): Promise<Sides> {
  return {
    ancestor: await sideOf("ancestor", queues.ancestor),
    current: await sideOf("current", queues.current),
    incoming: await sideOf("incoming", queues.incoming),
    prefer,
    disputes: new Map(),
  };
}

async function sideOf(name: Side["name"], queue: QueueAtRevision): Promise<Side> {
  const { session, commit } = queue;
  const label = `${name} (${shortId(commit)})`;
  const applied = await appliedQueue(session);
  const isMisnamed = samePlace(session.base, session.manifest.pin) && staleness(session).length > 0;
  if (name !== "ancestor" && (applied.failing[0] || isMisnamed)) {
    const fault = applied.failing[0] ? `${applied.failing[0]} does not apply` : "the pin's name and id disagree";
    throw new PatchqError("merge-ambiguous", `${fault} in the ${label} queue`, {
      hint: `give up git's merge, and repair that branch first; there, see: patchq check ${session.word}`,
    });
  }
  return { ...queue, ...applied, name, label, pin: withTrueName(session.manifest.pin, session.recordedBase) };
}

/** The side that the person prefers. Without one, the work goes on only to find the other disputes: see `requirePreference`. */
export function preferred(sides: Sides, cause: string, readings: Record<SideName, string>): SideName {
  sides.disputes.set(cause, readings);
  return sides.prefer ?? "current";
}

/** One answer decides every dispute, so the refusal names them all. */
export function requirePreference({ prefer, disputes, current }: Sides): void {
  if (prefer || disputes.size === 0) return;
  const ways = (["current", "incoming"] as const).map((side) => {
    const readings = new Set([...disputes.values()].map((one) => one[side]));
    return `to ${[...readings].join("; and to ")}: patchq merge ${current.session.word} --prefer ${side}`;
  });
  const message = `nothing was written, because ${[...disputes.keys()].join("\nand because ")}`;
  throw new PatchqError("merge-ambiguous", message, { hint: ways.join("\n") });
}

/** The pin that only one side moved or, if both did, the one whose history holds the other. */
export async function mergedPin(sides: Sides): Promise<Pin> {
  const { ancestor, current, incoming } = sides;
  const picked = pickChanged(ancestor.pin, current.pin, incoming.pin, samePlace)?.value;
  const pin = picked ?? (await newerPin(sides));
  if (!picked) return pin;
  // Apart from any bump, a side may have changed upstream's address or the pin's name.
  const field = (key: "source" | "ref" | "version"): string | undefined => {
    const fieldOf = (side: Side): string | undefined => (key === "source" ? revealed(side.pin) : side.pin[key]);
    const [was, a, b] = [ancestor, current, incoming].map(fieldOf);
    if (key !== "source" && !samePlace(current.pin, incoming.pin)) return pin[key];
    const readings = { current: "keep the current one", incoming: "take the incoming one" };
    const cause = `both sides changed upstream's ${key === "source" ? "address" : key}`;
    return (pickChanged(was, a, b) ?? { value: fieldOf(sides[preferred(sides, cause, readings)]) }).value;
  };
  return { ...pin, ...sourceOf(field("source") ?? pin.source), ref: field("ref"), version: field("version") };
}

async function newerPin({ ancestor, current, incoming }: Sides): Promise<Pin> {
  const { upstream, word } = current.session;
  const [was, a, b] = [
    await upstream.revision(ancestor.pin),
    await upstream.target(current.pin),
    await upstream.target(incoming.pin),
  ];
  if (a.pin.subdir === b.pin.subdir && a.pin.source === b.pin.source && upstream.hasHistory(a, b)) {
    const isBehind = async (one: typeof a, other: typeof a): Promise<boolean> =>
      (await upstream.between(other, one)).length === 0 && (await upstream.between(one, other)).length > 0;
    // A side that went back to an older version had a reason.
    for (const [older, newer] of [
      [a, b],
      [b, a],
    ] as const)
      if ((await isBehind(older, newer)) && !(await isBehind(older, was))) return newer.pin;
  }
  const names = [a, b].map(({ pin }) => pinName(pin) ?? shortId(pin.id));
  const ways = [a, b].map(
    ({ pin }) =>
      `patchq merge ${word} --to ${shellWord(pin.kind === "git" ? (pin.ref ?? pin.id) : (pin.version ?? redact(pin.source)))}`,
  );
  throw new PatchqError(
    "merge-ambiguous",
    `nothing was written, because the sides moved the pin to ${names.join(" and to ")}`,
    {
      hint: `say which is meant: ${ways.join("\nor: ")}`,
    },
  );
}
