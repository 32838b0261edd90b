import { addTo, groupBy, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { needsPerson } from "../base/status.js";
import type { NextEntry } from "../manifest/list-edit.js";
import { isActive, variantsOf } from "../manifest/manifest.js";
import { applyQueueAt, needsNoPerson, rebaseOnto, todoOf } from "../queue/replay-queue.js";
import { patchFromChanges } from "../replay/changes.js";
import type { PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Plan, TodoEntry } from "../state/plan.js";
import { absorbFixups, type Member } from "./fixups.js";
import type { Replayed } from "./model.js";

/** The queue with one variant, or with none, after the plan's own replay. */
export interface VariantPass extends Replayed {
  session: Session;
  /** The patches that this pass decides. The others are as an earlier pass left them. */
  own: Set<string>;
  /** This variant's queue fails where it was written, and `results` say how. */
  failsAtBase: boolean;
}

/** A patch of the new queue whose change is decided. */
type Decided = Pick<Member, "item" | "changes" | "isDropped">;

/**
 * Replays the queue once for each variant that the plan left out. A patch is rebased by the first pass that includes it,
 * and is then taken as it is. `plan.variantTodo` gains the entries that it needs, so that a pause keeps their answers.
 */
export async function replayVariants(
  session: Session,
  { plan, base, target }: Replayed,
  members: readonly Decided[],
): Promise<VariantPass[]> {
  const { manifest } = session;
  const names = variantsOf(manifest);
  if (names.length === 0 || plan.isRepair) return [];
  const decided = new Map(members.map((member) => [member.item.file, member]));
  const order = wholeOrder(
    session,
    plan,
    members.map(({ item }) => ({
      entry: { ...item.listed, file: item.file, when: item.listed ? item.listed.when : plan.when },
      was: item.listed?.file,
    })),
  );
  const filesFor = (variants: readonly string[]): string[] =>
    order.flatMap(({ entry }) => (isActive(entry, variants) ? [entry.file] : []));
  const seen = new Set([filesFor(session.variants).join("\n")]);
  const passes: VariantPass[] = [];
  for (const variants of [[], ...names.map((name) => [name])]) {
    const files = filesFor(variants);
    if (seen.has(files.join("\n"))) continue;
    seen.add(files.join("\n"));
    const own = new Set(files.filter((file) => !decided.has(file)));
    const other = session.withVariants(variants);
    // A merge has no one base, and its plan has an entry for every patch.
    const atBase = own.size > 0 && !plan.merge ? await applyQueueAt(other, base) : [];
    const pass = { session: other, base, target, own };
    if (!needsNoPerson(atBase)) {
      passes.push({ ...pass, plan, results: atBase, failsAtBase: true });
      continue;
    }
    const { acceptProposals, extendSweeps } = plan;
    const entries = new Map(
      [
        ...todoOf(other, atBase).map((entry) => ({ ...entry, acceptProposals, extendSweeps })),
        ...(plan.variantTodo ?? []),
      ].map((entry) => [entry.file, entry]),
    );
    const fixups = groupBy(entries.values(), (entry) => (entry.action === "fixup" ? entry.into : undefined));
    const todo = files.flatMap((file) =>
      own.has(file)
        ? [required(entries.get(file)), ...(fixups.get(file) ?? [])]
        : asDecided(required(decided.get(file))),
    );
    for (const { action, file } of todo) if (action === "fixup") own.add(file);
    plan.variantTodo = [...new Set([...(plan.variantTodo ?? []), ...todo.filter(({ file }) => own.has(file))])];
    const results = await rebaseOnto(other, todo, base, target, true);
    passes.push({ ...pass, plan: { ...plan, todo }, results, failsAtBase: false });
    for (const { item, changes, result } of absorbFixups(other.quiet(), { ...plan, todo }, results))
      if (own.has(item.file))
        decided.set(item.file, { item, changes, isDropped: result.dropped && changes.length === 0 });
  }
  return passes;
}

/** The results that a report should add for the other variants: their own patches, and any other that fails there. */
export function variantResults(passes: readonly VariantPass[], reported: readonly PatchResult[]): PatchResult[] {
  const failing = new Set(reported.flatMap(({ applied, status }) => (needsPerson(status) ? [applied.file] : [])));
  return passes.flatMap(({ results, own }) =>
    results.filter(({ applied: { file }, status }) => own.has(file) || (status === "conflict" && !failing.has(file))),
  );
}

/** The new list with the patches of the other variants put back in, each after all that it followed: it may build on any. */
export function wholeOrder(
  { manifest, variants }: Session,
  { command }: Plan,
  next: readonly NextEntry[],
): NextEntry[] {
  const places = new Map(next.map(({ was }, index) => [was, index]));
  const followers = new Map<number, NextEntry[]>();
  let last = -1;
  for (const entry of manifest.patches) {
    if (!isActive(entry, variants)) addTo(followers, last, { entry, was: entry.file });
    else last = Math.max(last, places.get(entry.file) ?? -1);
    // The new part of a split patch is among those that were followed.
    if (command === "split" && next[last + 1] && next[last + 1]?.was === undefined) last++;
  }
  return [...(followers.get(-1) ?? []), ...next.flatMap((one, index) => [one, ...(followers.get(index) ?? [])])];
}

export function variantConflict({ variants, word }: Session, file: string): PatchqError {
  const which = variants.length > 0 ? `the variant ${variants.join(", ")}` : "no variant";
  const hint = `a patch may not change or stand beside lines that only some of its variants have\ngive it a \`when\`, or put such an edit in a patch of its own: patchq new ${word} my-change --variant NAME`;
  return new PatchqError("variant-conflict", `nothing was written, because ${file} would not apply with ${which}`, {
    hint,
  });
}

function asDecided({ item: { file, description, listed }, changes, isDropped }: Decided): TodoEntry[] {
  if (isDropped) return [];
  const applied = patchFromChanges(file, description, changes);
  return [listed ? { ...applied, action: "pick", listed } : { ...applied, action: "add" }];
}

/** For a forecast: a replay's results, and then those of the other variants. */
export async function withVariantResults(session: Session, replayed: Replayed): Promise<PatchResult[]> {
  const { plan, results } = replayed;
  const members = plan.todo.flatMap((item, index) => {
    const { changes, dropped } = required(results[index]);
    return item.action === "fixup" ? [] : [{ item, changes, isDropped: dropped }];
  });
  return [...results, ...variantResults(await replayVariants(session, replayed, members), results)];
}
