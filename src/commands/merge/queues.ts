import type { Bytes } from "../../base/bytes.js";
import { groupBy, memoize, required } from "../../base/collections.js";
import { shellWord } from "../../base/text.js";
import type { FileChange } from "../../base/version.js";
import { samePlace } from "../../manifest/pin.js";
import type { PatchEntry } from "../../manifest/schema.js";
import { mergeOrders } from "../../merge/order.js";
import { pickChanged } from "../../merge/pick.js";
import { mergeText } from "../../merge/three-way.js";
import { describePatch } from "../../patch/describe.js";
import type { Description } from "../../patch/model.js";
import { messageOf } from "../../promise/merge.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import { matchPatches, splitHeader } from "../../queue/match-patches.js";
import { Bump } from "../../replay/bump.js";
import { patchFromChanges } from "../../replay/changes.js";
import { Files, pathsOf } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import type { PickEntry, TodoEntry } from "../../state/plan.js";
import type { Revision } from "../../upstream/source.js";
import { fateOf } from "./fates.js";
import { hasSameVariants, isMostlyFrom, isSplitFrom, splitInto, squashedInto } from "./moved-lines.js";
import { editOnTarget, editsOf, type PatchEdits } from "./patch-edits.js";
import { preferred, type Side, type SideName, type Sides, type Versions } from "./sides.js";

/** A patch of the merged queue, before it is replayed. */
export interface MergedPatch {
  versions: Versions;
  entry: PatchEntry;
  source: Bytes;
  /** One side's version of it and then, as a fixup, the other side's edits. */
  todo: TodoEntry[];
}

export interface MergedQueue {
  patches: MergedPatch[];
  /** The side that is on the merged pin already, and the one that may have to be rebased. */
  lead: Side;
  other: Side;
  /** The patches about whose lines or variants `--prefer` decided. */
  overruled: Set<Versions>;
  /** Those whose message is a side's by `--prefer`, or is gone with the patch. */
  withoutMessage: Set<Versions>;
  warnings: Problem[];
}

const NAMES = ["current", "incoming"] as const;

/** Merges the lists, and the names and messages of the patches. Their lines are merged by the replay. */
export async function mergeQueues(sides: Sides, target: Revision): Promise<MergedQueue> {
  const { pin } = target;
  const { ancestor, current, incoming } = sides;
  const isIncomingAhead = !samePlace(current.base.pin, pin) && samePlace(incoming.base.pin, pin);
  const [lead, other] = isIncomingAhead ? (["incoming", "current"] as const) : NAMES;
  const oldPaths = ancestor.patches.flatMap(({ applied }) => pathsOf(applied.changes));
  const movesTo = async (side: Side): Promise<ReadonlyMap<Bytes, Bytes>> => {
    const { files } = await new Bump(ancestor.base.tree, side.base.tree).moves(oldPaths);
    await side.upstream.load([...oldPaths, ...files.values()]);
    return files;
  };
  const moved = { current: await movesTo(current), incoming: await movesTo(incoming) };
  const editsBy = (name: SideName): ((versions: Versions) => PatchEdits) =>
    memoize((versions: Versions) => editsOf(required(versions.ancestor), required(versions[name]), moved[name]));
  const known = { current: editsBy("current"), incoming: editsBy("incoming") };
  const edits: Edits = (versions, name) =>
    isUntouched(versions) ? { changes: [], adapted: new Set() } : known[name](versions);

  const atTarget = new Files(target.tree);
  const paths = NAMES.flatMap((name) => [
    ...moved[name].values(),
    ...sides[name].patches.flatMap(({ applied }) => pathsOf(applied.changes)),
  ]);
  await Promise.all(
    [atTarget, current.upstream, incoming.upstream].map((files) => files.load([...oldPaths, ...paths])),
  );
  const onTarget = (changes: FileChange[], name: SideName): FileChange[] =>
    changes.flatMap((edit) => editOnTarget(edit, sides[name].upstream, atTarget));

  const lists = versionsOf(sides);
  const movers = [lead, other].filter((name) => samePlace(sides[name].base.pin, pin));
  const followed = new Map(
    lists.ancestor.flatMap((versions) => {
      const found = followMoves(versions, movers, lists, (name) => onTarget(edits(versions, name).changes, name));
      return found ? [[versions, found]] : [];
    }),
  );
  const isEdited = (versions: Versions, side: SideName): boolean =>
    !followed.has(versions) && edits(versions, side).changes.length > 0;
  const fates = new Map(
    lists.ancestor.flatMap((versions) =>
      versions.current && versions.incoming
        ? []
        : [[versions, fateOf(versions, { sides, target, all: lists.ancestor, moved, isEdited })]],
    ),
  );
  // To drop a patch is to drop the parts that the other side split off it.
  for (const [whole, { isKept, isOverruled, heir }] of [...fates])
    for (const side of isOverruled && !isKept && !heir ? NAMES.filter((name) => whole[name]) : [])
      for (const part of lists[side].filter((one) => Object.keys(one).length === 1))
        if (isMostlyFrom(required(part[side]), required(whole.ancestor), whole[side]))
          fates.set(part, { isKept, isOverruled });
  const overruled = new Set([...fates].flatMap(([versions, { isOverruled }]) => (isOverruled ? [versions] : [])));
  const withoutMessage = new Set(
    [...fates].flatMap(([versions, { isKept, heir }]) => (isKept || heir ? [] : [versions])),
  );
  for (const [versions, { isKept }] of fates) if (isKept) followed.delete(versions);
  const kept = new Set([...lists.current, ...lists.incoming].filter((one) => fates.get(one)?.isKept ?? true));
  const [a, b] = [lists.current.filter((one) => kept.has(one)), lists.incoming.filter((one) => kept.has(one))];
  const readings = { current: "keep the current order", incoming: "take the incoming order" };
  const order =
    mergeOrders(lists.ancestor, a, b) ??
    required(
      mergeOrders(preferred(sides, "the two sides' moves contradict each other", readings) === "current" ? b : a, a, b),
    );

  const warnings: Problem[] = [];
  const files = uniqueNames(order, sides, warnings);
  const patches = order.map((versions, index): MergedPatch => {
    const file = required(files[index]);
    const mover = followed.get(versions)?.mover;
    const { from, changes, fixup } = mover
      ? { from: mover, changes: undefined, fixup: [] }
      : contentOf(versions, lead, other, edits);
    const patch = required(versions[from]);
    const isOwn = (one?: ListedPatch): boolean => one !== undefined && Object.values(versions).includes(one);
    const squashes = [...fates].filter(([, { heir }]) => isOwn(heir));
    const { source, ...message } = withMergedMessage(versions, patch, sides, () => withoutMessage.add(versions));
    const description = squashes
      .map(([origin]) => origin)
      .reduce(withNewMessage, message.description ?? patch.applied.description);
    if (messageOf(description) !== messageOf(message.description ?? patch.applied.description))
      Object.assign(message, { description, isReworded: true });
    const origin = splitFrom(versions, lists.ancestor);
    const whole = origin && !fates.get(origin)?.isOverruled ? { ...origin, ...versions } : versions;
    const onPreferred = (): unknown => overruled.add(versions);
    const fixed = squashes.find(([, { fixesVariants }]) => fixesVariants)?.[1].heir;
    if (fixed) onPreferred();
    const when = fixed ? whenOf(fixed) : mergedValue(whole, sides, "variants", whenOf, { onPreferred });
    const entry = { ...patch.entry, file, when: when?.split(",") };
    if (source !== patch.patch.source) entry.from = undefined;
    const pick: PickEntry = {
      ...patch.applied,
      ...(changes && { ...patchFromChanges(file, patch.applied.description, changes), was: patch.applied.changes }),
      ...{ ...message, action: "pick", file, listed: entry, note: noteOn(versions, sides, edits) },
      // Whether upstream has taken a patch was decided when its side moved the pin.
      cites: samePlace(sides[from].base.pin, pin) ? undefined : patch.applied.cites,
    };
    const fixupOf = (name: string, editor: SideName, edited: FileChange[] = []): TodoEntry[] => {
      const made = patchFromChanges(`${name} as edited in ${sides[editor].label}`, pick.description, edited);
      return edited.length > 0 ? [{ ...made, action: "fixup", into: file }] : [];
    };
    const followers = [...followed].flatMap(([origin, { editor, shares }]) =>
      fixupOf(origin === versions ? file : `${file}'s part of ${origin.ancestor?.file}`, editor, shares.get(versions)),
    );
    const removals = [...fates].flatMap(([origin, { heir, takenOut }]) => {
      if (!takenOut || !isOwn(takenOut.from) || isOwn(heir)) return [];
      const home = heir ?? origin[takenOut.by];
      const [at, own] = [order.findIndex((one) => one[takenOut.by] === home), home?.entry.when];
      // A patch that keeps the lines, and comes first in each of these variants, takes them back by itself.
      const isFirst = home && at >= 0 && at < index && (!own || entry.when?.every((one) => own.includes(one)));
      const name = `${file}'s part of ${origin.ancestor?.file}`;
      return isFirst ? [] : fixupOf(name, takenOut.by, onTarget(takenOut.changes, takenOut.by));
    });
    const todo = [pick, ...fixupOf(file, other, onTarget(fixup, other)), ...followers, ...removals];
    return { versions, entry, source, todo };
  });
  return { patches, lead: sides[lead], other: sides[other], overruled, withoutMessage, warnings };
}

/** The three lists, in which the versions of one patch are one object. */
function versionsOf({ ancestor, current, incoming }: Sides): Record<Side["name"], Versions[]> {
  const known = new Map<ListedPatch, Versions>(ancestor.patches.map((patch) => [patch, { ancestor: patch }]));
  for (const side of [current, incoming]) {
    for (const [old, patch] of matchPatches(ancestor.patches, side.patches))
      known.set(patch, Object.assign(required(known.get(old)), { [side.name]: patch }));
  }
  const added = new Map(current.patches.flatMap((patch) => (known.has(patch) ? [] : [[patch.file, patch]])));
  for (const patch of added.values()) known.set(patch, { current: patch });
  for (const patch of incoming.patches.filter((one) => !known.has(one))) {
    const twin = added.get(patch.file);
    const isSame = twin && (twin.patch.source === patch.patch.source || makesSameChange(twin, patch));
    known.set(patch, Object.assign(isSame ? required(known.get(twin)) : {}, { incoming: patch }));
  }
  const listOf = ({ patches }: Side): Versions[] => patches.map((patch) => required(known.get(patch)));
  return { ancestor: listOf(ancestor), current: listOf(current), incoming: listOf(incoming) };
}

/** Whether every queue that has a patch has the same text. Most patches are so, and need no merge to show that. */
function isUntouched(versions: Versions): boolean {
  const all = Object.values(versions);
  return all.every(({ patch, entry }) => patch.source === all[0]?.patch.source && entry.strip === all[0].entry.strip);
}

function makesSameChange(a: ListedPatch, b: ListedPatch): boolean {
  const pathsIn = ({ applied }: ListedPatch): string => pathsOf(applied.changes).sort().join("\0");
  return pathsIn(a) === pathsIn(b) && editsOf(a, b, new Map()).changes.length === 0;
}

/** The patch that one side split a new one from, if the other side changed its variants: that holds for both parts. */
function splitFrom(part: Versions, old: readonly Versions[]): Versions | undefined {
  if (part.ancestor || (part.current && part.incoming)) return undefined;
  const [splitter, other] = part.current ? NAMES : (["incoming", "current"] as const);
  return old.find((whole) => {
    const [was, changed] = [required(whole.ancestor), whole[other]];
    const hasNewVariants = changed && !hasSameVariants(changed, was);
    return hasNewVariants && isSplitFrom(required(part[splitter]), was, whole[splitter]);
  });
}

/** One side's edits to a patch whose lines the other side, the mover, has split off or squashed. */
interface Followed {
  mover: SideName;
  editor: SideName;
  /** The edits that each patch takes. */
  shares: Map<Versions, FileChange[]>;
}

/** `movers` are the sides that are on the merged pin, so that their files can be compared with the edits. */
function followMoves(
  versions: Versions,
  movers: readonly SideName[],
  lists: Record<SideName, Versions[]>,
  editsBy: (side: SideName) => FileChange[],
): Followed | undefined {
  const old = required(versions.ancestor);
  if (NAMES.some((name) => versions[name]?.patch.source === old.patch.source)) return undefined;
  for (const mover of movers) {
    const editor = mover === "current" ? "incoming" : "current";
    if (!versions[editor]) continue;
    const own = versions[mover];
    const candidates = own
      ? lists[mover].slice(lists[mover].indexOf(versions)).filter((one) => !one.ancestor)
      : lists[mover].filter((one) => !one.ancestor || one[editor]);
    const patches = candidates.map((one) => required(one[mover]));
    if (patches.length === 0) continue;
    const squashed = own ? undefined : squashedInto(old, patches);
    const shares = groupBy(editsBy(editor), (edit) => {
      const taker = own ? splitInto(edit, own, patches) : squashed;
      return taker ? required(candidates[patches.indexOf(taker)]) : versions;
    });
    if ([...shares.keys()].some((one) => one !== versions)) return { mover, editor, shares };
  }
  return undefined;
}

type Edits = (versions: Versions, side: SideName) => PatchEdits;

/** Whose version of a patch is replayed, with other changes if need be, and which edits of the other side follow it. */
function contentOf(
  versions: Versions,
  lead: SideName,
  other: SideName,
  edits: Edits,
): { from: SideName; changes?: FileChange[]; fixup: FileChange[] } {
  const [old, first, second] = [versions.ancestor, versions[lead], versions[other]];
  if (!old || !first || !second || isUntouched(versions)) return { from: first ? lead : other, fixup: [] };
  const [byLead, byOther] = [edits(versions, lead), edits(versions, other)];
  const touched = ({ changes, adapted }: PatchEdits): Set<Bytes> => new Set([...pathsOf(changes), ...adapted]);
  const [leadPaths, otherPaths] = [touched(byLead), touched(byOther)];
  if (leadPaths.size === 0 && (otherPaths.size > 0 || first.patch.source === old.patch.source))
    return { from: other, fixup: [] };
  // Where only the other side had to adapt the patch, the lead's version would meet the same conflict again.
  const inPlace = ({ applied }: ListedPatch): Map<Bytes, FileChange> =>
    new Map(applied.changes.flatMap((change) => (change.oldPath === undefined ? [[change.path, change]] : [])));
  const [own, adapted] = [inPlace(first), inPlace(second)];
  const taken = new Set(
    [...byOther.adapted].filter((path) => !leadPaths.has(path) && own.has(path) && adapted.has(path)),
  );
  const changes = first.applied.changes.map((change) => (taken.has(change.path) && adapted.get(change.path)) || change);
  const fixup = byOther.changes.filter(({ path }) => !taken.has(path));
  return { from: lead, changes: taken.size > 0 ? changes : undefined, fixup };
}

function noteOn(versions: Versions, sides: Sides, edits: Edits): string | undefined {
  const having = NAMES.filter((name) => versions[name]);
  const acting = versions.ancestor ? having.filter((name) => edits(versions, name).changes.length > 0) : having;
  const who = acting.map((name) => sides[name].label).join(" and ");
  return who ? `${versions.ancestor ? "edited" : "added"} in ${who}` : undefined;
}

function mergedValue<T extends string | undefined>(
  versions: Versions,
  sides: Sides,
  what: string,
  read: (patch: ListedPatch) => T,
  { merge, onPreferred }: { merge?: (ancestor: T, a: T, b: T) => T | undefined; onPreferred?: () => void } = {},
): T {
  const { ancestor, current, incoming } = versions;
  if (!current || !incoming) return read(required(current ?? incoming));
  const [a, b] = [read(current), read(incoming)];
  const picked = ancestor ? pickChanged(read(ancestor), a, b) : a === b && { value: a };
  if (picked) return picked.value;
  const readings = { current: `keep the current ${what}`, incoming: `take the incoming ${what}` };
  const cause = `the two sides changed the ${what} of ${(ancestor ?? current).file} differently`;
  const merged = ancestor && merge?.(read(ancestor), a, b);
  if (merged !== undefined) return merged;
  onPreferred?.();
  return preferred(sides, cause, readings) === "current" ? a : b;
}

function whenOf({ entry }: ListedPatch): string | undefined {
  return entry.when?.join();
}

/** Two people may give different patches one name, and then the later one gets a number. */
function uniqueNames(order: readonly Versions[], sides: Sides, warnings: Problem[]): string[] {
  const wanted = order.map((versions) => mergedValue(versions, sides, "name", ({ file }) => file));
  const [taken, seen] = [new Set(wanted), new Set<string>()];
  return wanted.map((name) => {
    let file = name;
    for (let number = 2; seen.has(name) && taken.has(file); number++)
      file = name.replace(/(\.(patch|diff)(\.\w+)?)?$/, (ending) => `-${number}${ending}`);
    if (file !== name) {
      const hint = `choose a better name with: patchq rename ${sides.current.session.word} ${shellWord(file)} NEW-NAME`;
      warnings.push({
        code: "patch-renamed",
        message: `each side has a ${name} of its own, so the later one is now ${file}`,
        hint,
      });
    }
    taken.add(file);
    seen.add(name);
    return file;
  });
}

/** The message of a squashed patch, with what the other side did meanwhile to the message of one of its parts. */
function withNewMessage(description: Description, { ancestor, current, incoming }: Versions): Description {
  const [old, now] = [ancestor, current ?? incoming].map((patch) => patch && messageOf(patch.applied.description));
  if (old === undefined || now === undefined || old === now) return description;
  const body = `\n\n${description.body}\n\n`;
  const isQuoted = old !== "" && body.includes(`\n\n${old}\n\n`);
  const merged = isQuoted ? body.replace(`\n\n${old}\n\n`, () => `\n\n${now}\n\n`) : body + now;
  return { ...description, body: merged.replace(/^\n+/, "").trimEnd() };
}

function withMergedMessage(
  versions: Versions,
  listed: ListedPatch,
  sides: Sides,
  onPreferred: () => void,
): { source: Bytes } & Partial<Pick<TodoEntry, "description" | "isReworded">> {
  const { source, text, header } = listed.patch;
  const own = splitHeader(listed);
  const message = mergedValue(versions, sides, "message", (patch) => splitHeader(patch).message, {
    merge: mergeText,
    onPreferred,
  });
  if (message === own.message) return { source };
  const description = describePatch(message);
  // The header of a compressed patch or an encoded mail cannot be replaced as bytes.
  if (text !== source) return { source, description, isReworded: true };
  const dashes = [...message.matchAll(/^---\r?\n/gm)].at(-1);
  const at = dashes ? dashes.index + dashes[0].length : message.length;
  return { source: message.slice(0, at) + own.stat + message.slice(at) + text.slice(header.length), description };
}
