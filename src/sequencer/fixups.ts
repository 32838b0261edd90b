import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { FileChange } from "../base/version.js";
import { samePlace } from "../manifest/pin.js";
import { needsNoPerson } from "../queue/replay-queue.js";
import { absorb, type Stray } from "../replay/absorb.js";
import type { Session } from "../session/session.js";
import type { FixupEntry, Plan } from "../state/plan.js";
import type { Absorbed, Picked } from "./model.js";

const NAMED_STRAYS = 8;

/** Absorbs each fixup entry into the patches before them. While a conflict is open, fixups are left out. */
export function absorbFixups(session: Session, plan: Plan, { todo, results }: Picked): Absorbed[] {
  const members: Absorbed[] = [];
  const isSettled = needsNoPerson(results);
  for (const [index, result] of results.entries()) {
    const entry = required(todo[index]);
    if (entry.action === "fixup") {
      if (isSettled) absorbFixup(session, plan, members, entry, result.changes);
      continue;
    }
    // While the pin stays, upstream cannot have taken a patch: it is only empty, and goes when a person says so.
    const isOnlyEmpty = entry.action === "pick" && !entry.resolution && samePlace(plan.base, plan.target);
    const { description } = result;
    members.push({
      item: description
        ? { ...entry, description, isReworded: true, note: "a Sweep header no longer fit upstream" }
        : entry,
      result,
      changes: result.changes,
      isDropped: result.dropped && !isOnlyEmpty,
      folded: [],
    });
  }
  for (const member of plan.prune ? members : []) member.isDropped ||= member.changes.length === 0;
  return members;
}

export function warnIfEmptied(session: Session, members: readonly Absorbed[]): void {
  for (const { item, changes, isDropped } of members) {
    if (changes.length > 0 || isDropped || (item.was ?? item.changes).length === 0) continue;
    const hint = `remove it with: patchq drop ${session.word} ${shellWord(item.file)}`;
    session.warn("empty-patch", `${item.file} no longer changes anything`, { hint });
  }
}

function absorbFixup(
  session: Session,
  plan: Plan,
  members: Absorbed[],
  { into, listed, resolution }: FixupEntry,
  edits: FileChange[],
): void {
  const origin = listed?.file;
  const living = members.filter(({ item: entry, isDropped }) => !isDropped || entry.file === into);
  const named = living.findIndex(({ item: entry }) => entry.file === into);
  const { queue, strays } = absorb(
    living.map((member) => member.changes),
    edits,
    { into: named >= 0 ? named : undefined, unowned: living.length === 1 ? 0 : undefined },
  );
  if (strays.length > 0) throw strayError(session, plan, strays, living);
  for (const [place, member] of living.entries()) {
    member.changes = required(queue[place]);
    member.isDropped &&= member.changes.length === 0;
  }
  if (origin !== undefined && origin !== into)
    living[named]?.folded.push(resolution?.kind === "drop" ? `nothing of ${origin}, which was skipped` : origin);
}

function strayError(session: Session, plan: Plan, strays: Stray[], members: Absorbed[]): PatchqError {
  const places = strays.slice(0, NAMED_STRAYS).map(({ path, line, over }) => {
    const owner = members[over ?? -1]?.item.file;
    return `${path}${line ? `:${line}` : ""} ${owner ? `is written by ${owner}, which comes later` : "belongs to no patch"}`;
  });
  const more = strays.length > NAMED_STRAYS ? [`and ${strays.length - NAMED_STRAYS} more`] : [];
  const message = ["nothing was written, because an edit has no patch to go to:", ...places, ...more].join("\n");
  const lateEnough = strays.reduce((most, { over = members.length - 1 }) => Math.max(most, over), 0);
  return new PatchqError("edit-unowned", message, { hint: strayHint(session, plan, members[lateEnough]?.item.file) });
}

function strayHint(session: Session, { repeat = [], editOptions = [] }: Plan, patch: string | undefined): string {
  const command = (verb: string, ...words: string[]): string => ["patchq", verb, session.word, ...words].join(" ");
  const into = `--into ${shellWord(patch ?? "")}`;
  const create = command("new", "my-change", ...editOptions);
  if (session.isPaused()) {
    return patch === undefined
      ? `make a patch of it with: ${command("resolve", "--abort")} && ${create}`
      : `choose a patch, as in: ${command("resolve", "--continue", into)}`;
  }
  if (patch === undefined) return `make a patch of it with: ${create}`;
  return `choose a patch, as in: ${command("refresh", ...repeat, into)}\nor start one with: ${create}`;
}
