// A patch that is gone from one side was dropped, squashed into another, or taken by upstream. Each means something else.
import type { Bytes } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import type { FileChange } from "../../base/version.js";
import { samePlace } from "../../manifest/pin.js";
import { pickChanged } from "../../merge/pick.js";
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
  /** The patch that has its lines from now on, as the side has it that squashed them into it. */
  heir?: ListedPatch;
  /** The heir keeps the variants that it has on that side, whatever the other did to them. */
  fixesVariants?: boolean;
  /** A squash that does not stand: its patch, and the changes there that the other side's work calls for. */
  takenOut?: { from: ListedPatch; by: SideName; changes: FileChange[] };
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

const NAMES = ["current", "incoming"] as const;

/**
 * On each side, the patch's lines have a home: the patch itself, one that it was squashed into, or none. They stay in one
 * home, and leave the other. A squash stands unless the lines and their new patch would end up in different variants.
 */
export function fateOf(versions: Versions, context: FateContext): Fate {
  const [old, { sides, target }] = [required(versions.ancestor), context];
  const keeper = NAMES.find((side) => versions[side]);
  // Giving up a patch is not giving up one that was squashed into it.
  if (keeper && isInGivenUp(old, otherOf(keeper), context)) return { isKept: true, isOverruled: true };
  const homes = NAMES.flatMap((side) => homeOf(versions, side, context) ?? []);
  const squashes = homes.filter((home) => home.versions !== versions);
  const fitting = squashes.filter((home) => variantsOf(home.versions, context) === variantsOf(versions, context));
  const stayIn = (home: Home): Fate => {
    const loser = squashes.find((other) => other.versions !== home.versions);
    const takenOut = loser && { from: loser.patch, by: home.side, changes: inverse(old.applied.changes) };
    return home.versions === versions ? { isKept: true, takenOut } : { isKept: false, heir: home.patch, takenOut };
  };
  const [squash] = squashes;
  if (!keeper && homes.length < 2) return squash ? squashedAndDropped(old, squash, context) : { isKept: false };
  const dropper = keeper && otherOf(keeper);
  const { pin } = sides[dropper ?? "ancestor"].base;
  const isTaken = dropper && !squash && !samePlace(pin, sides.ancestor.base.pin) && hasResult(old, dropper, context);
  // Upstream may have reverted it since, so the merged pin decides.
  if (isTaken && !samePlace(pin, target.pin)) return { isKept: true };

  const own = keeper && versions[keeper];
  const isApart = squash ? fitting.length === 0 : own && !isTaken && !hasSameVariants(own, old);
  const hasNewMessage = own && messageOf(own.applied.description) !== messageOf(old.applied.description);
  const isEdited = keeper && context.isEdited(versions, keeper);
  if (!isEdited && !isApart && (!hasNewMessage || isTaken || squash)) {
    // Later patches may build on the lines, so of two homes they take the earlier.
    const [first] = fitting.sort((a, b) => context.all.indexOf(a.versions) - context.all.indexOf(b.versions));
    return first ? stayIn(first) : { isKept: false };
  }
  const deedOf = (side: SideName): [deed: string, reading: string] => {
    const home = homes.find((one) => one.side === side);
    if (!home) return ["no longer has that patch", `drop ${old.file}, with that change`];
    const file = home.patch.file;
    const cost = isEdited ? `, and lose the change to ${old.file}` : "";
    if (home.versions !== versions) return [`squashes ${old.file} into ${file}`, `keep the squash into ${file}${cost}`];
    const isOwnWhen = !hasSameVariants(home.patch, old);
    const what = isEdited
      ? file
      : !isApart
        ? `the message of ${file}`
        : `the variants of ${isOwnWhen ? file : squash?.patch.file}`;
    return [`changes ${what}`, `keep ${file}, with that change`];
  };
  const deeds = (keeper ? [keeper, otherOf(keeper)] : NAMES).map((side) => `${sides[side].label} ${deedOf(side)[0]}`);
  const cause = `${deeds.join(", and ")}${keeper ? "" : ", in other variants"}`;
  const winner = preferred(sides, cause, { current: deedOf("current")[1], incoming: deedOf("incoming")[1] });
  const home = homes.find(({ side }) => side === winner);
  const isOverruled = winner !== keeper || !squash || isApart;
  return { ...(home ? stayIn(home) : { isKept: false }), isOverruled, fixesVariants: isApart };
}

interface Home {
  side: SideName;
  patch: ListedPatch;
  versions: Versions;
}

function homeOf(versions: Versions, side: SideName, { sides, all }: FateContext): Home | undefined {
  const [old, { patches }] = [required(versions.ancestor), sides[side]];
  if (versions[side]) return { side, patch: versions[side], versions };
  const versionsOf = (patch: ListedPatch): Versions => all.find((one) => one[side] === patch) ?? { [side]: patch };
  // Another variant's patch may always have made the same change.
  const isNewTo = ({ ancestor }: Versions): boolean => !ancestor || !makesAll(ancestor, old);
  const patch = squashedInto(old, patches) ?? patches.find((one) => makesAll(one, old) && isNewTo(versionsOf(one)));
  return patch && { side, patch, versions: versionsOf(patch) };
}

/** The variants that a patch's lines get from the two sides' changes. If those conflict, there is no answer to compare. */
function variantsOf(versions: Versions, context: FateContext): string | object {
  const read = (patch?: ListedPatch): string => patch?.entry.when?.join() ?? "";
  if (!versions.ancestor) return read(versions.current ?? versions.incoming);
  const [a, b] = NAMES.map((side) => read(homeOf(versions, side, context)?.patch ?? versions.ancestor));
  return pickChanged(read(versions.ancestor), a, b)?.value ?? {};
}

/** Whether a side moved most of a patch's lines into one that the preferred side no longer has. */
function isInGivenUp(old: ListedPatch, side: SideName, { sides, all, isEdited }: FateContext): boolean {
  const isTaker = (versions: Versions): boolean => {
    const taker = versions[otherOf(side)] ? undefined : versions[side];
    return (
      !!taker && sharesFrom(old, taker, versions.ancestor).some((share) => share >= 0.5) && isEdited(versions, side)
    );
  };
  return sides.prefer === otherOf(side) && all.some(isTaker);
}

/** The lines that the other side no longer has leave the patch that they were squashed into. */
function squashedAndDropped(old: ListedPatch, { side, patch }: Home, { sides, moved }: FateContext): Fate {
  const by = otherOf(side);
  const isGone = ({ path, oldPath, before, after }: FileChange): boolean =>
    oldPath === undefined && !moved[by].has(path) && holds(before, sides[by].result(path, old.entry.when), after);
  const changes = inverse(old.applied.changes).filter(isGone);
  return { isKept: false, takenOut: { from: patch, by, changes } };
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
