// A patch that is gone from one side was dropped, squashed into another, or taken by upstream. Each means something else.
import type { Bytes } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import type { FileChange } from "../../base/version.js";
import { samePlace } from "../../manifest/pin.js";
import { messageOf } from "../../promise/merge.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import { inverse, writesOf } from "../../replay/files.js";
import type { Revision } from "../../upstream/source.js";
import { hasSameVariants, holds, makesAll, sharesFrom, squashedInto } from "./moved-lines.js";
import { preferred, type SideName, type Sides, type Versions } from "./sides.js";

/** What becomes of a patch of the ancestor that at least one side no longer has. */
export interface Fate {
  isKept: boolean;
  /** `--prefer` gave up what one side did to it. */
  isOverruled?: boolean;
  /** The patch that one side squashed it into. */
  squashed?: ListedPatch;
  /** The changes that one side's work calls for in `squashed`, and that side. */
  takenOut?: { by: SideName; changes: FileChange[] };
}

export interface FateContext {
  sides: Sides;
  target: Revision;
  /** The ancestor's patches. */
  all: readonly Versions[];
  /** Where each side's upstream has the files that it moved. */
  moved: Record<SideName, ReadonlyMap<Bytes, Bytes>>;
  /** Whether a side changed the patch's lines, other than by edits that follow them to another patch. */
  isEdited(versions: Versions, side: SideName): boolean;
}

export function fateOf(versions: Versions, context: FateContext): Fate {
  const old = required(versions.ancestor);
  const keeper = versions.current ? "current" : versions.incoming && "incoming";
  if (!keeper) return goneFromBoth(old, context);
  const { sides, target } = context;
  const [patch, dropper] = [required(versions[keeper]), otherOf(keeper)];
  const squashed = squashedInto(old, sides[dropper].patches);
  const { pin } = sides[dropper].base;
  const isTaken = !squashed && !samePlace(pin, sides.ancestor.base.pin) && hasResult(old, dropper, context);
  // Upstream may have reverted it since, so the merged pin decides.
  if (isTaken && !samePlace(pin, target.pin)) return { isKept: true };
  const hasNewVariants = !isTaken && !hasSameVariants(patch, old);
  const hasNewMessage = messageOf(patch.applied.description) !== messageOf(old.applied.description);
  const changed = context.isEdited(versions, keeper)
    ? patch.file
    : hasNewVariants
      ? `the variants of ${patch.file}`
      : hasNewMessage && !isTaken && !squashed && `the message of ${patch.file}`;
  const takenOut = squashed && { by: keeper as SideName, changes: inverse(old.applied.changes) };
  // New variants of the patch that took it in were not meant for its lines, so keeping them takes the squash back.
  const taker = squashed && context.all.find((other) => other[dropper] === squashed)?.[keeper];
  if (taker && !hasSameVariants(taker, old) && sides.prefer === keeper) return { isKept: true, squashed, takenOut };
  if (!changed) return { isKept: false, squashed };
  const deed = squashed ? `squashes it into ${squashed.file}` : "no longer has that patch";
  const cause = `${sides[keeper].label} changes ${changed}, and ${sides[dropper].label} ${deed}`;
  const giveUp = squashed ? "squash it, without that change" : "drop it, with that change";
  const readings = { current: "", incoming: "", [keeper]: "keep it", [dropper]: giveUp };
  if (preferred(sides, cause, readings) === dropper) {
    // It may have taken in a patch that the dropping side still has. Then only its own lines go.
    const isShared = (other: Versions): boolean =>
      other[dropper] !== undefined && sharesFrom(patch, required(other.ancestor), other[keeper]).length > 0;
    if (squashed || !context.all.some(isShared)) return { isKept: false, isOverruled: true };
    const changes = isTaken ? [] : inverse(old.applied.changes);
    return { isKept: true, isOverruled: true, squashed: patch, takenOut: { by: dropper, changes } };
  }
  return { isKept: true, isOverruled: !squashed, squashed, takenOut };
}

/** Where one side squashed it and the other dropped it, its lines leave the patch that has them now. */
function goneFromBoth(old: ListedPatch, { sides, all, moved }: FateContext): Fate {
  for (const by of ["current", "incoming"] as const) {
    const squashed = squashedInto(old, sides[otherOf(by)].patches);
    // A side that made the same squash, and then gave the patch other variants, has dropped nothing.
    const own = squashed && all.find((versions) => versions[otherOf(by)] === squashed)?.[by];
    if (own && makesAll(own, old)) continue;
    const isGone = ({ path, oldPath, before, after }: FileChange): boolean =>
      oldPath === undefined && !moved[by].has(path) && holds(before, sides[by].result(path, old.entry.when), after);
    const changes = squashed ? inverse(old.applied.changes).filter(isGone) : [];
    if (changes.length > 0) return { isKept: false, squashed, takenOut: { by, changes } };
  }
  return { isKept: false };
}

function hasResult(old: ListedPatch, side: SideName, { sides, moved }: FateContext): boolean {
  const writes = writesOf(old.applied.changes);
  const isThere = ({ path, version }: (typeof writes)[number]): boolean =>
    holds(old.under(path), sides[side].result(moved[side].get(path) ?? path, old.entry.when), version);
  return writes.length > 0 && writes.every(isThere);
}

function otherOf(side: SideName): SideName {
  return side === "current" ? "incoming" : "current";
}
