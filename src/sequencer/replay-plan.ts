import { addTo, groupBy, required } from "../base/collections.js";
import { needsPerson } from "../base/status.js";
import type { NextEntry } from "../manifest/list-edit.js";
import { everyVariant, isActive, type Manifest } from "../manifest/manifest.js";
import { withoutSweepHeaders } from "../merge/sweep-header.js";
import { findGoneNames } from "../queue/at-target.js";
import { rebaseOnto } from "../queue/rebase-onto.js";
import { applyQueueAt, needsNoPerson, todoOf } from "../queue/replay-queue.js";
import { patchFromChanges } from "../replay/changes.js";
import type { PatchResult } from "../replay/model.js";
import type { TreeReport } from "../report/schema.js";
import { pinReport, type Session } from "../session/session.js";
import { firstPass, laterPasses, type Plan, type TodoEntry } from "../state/plan.js";
import { absorbFixups } from "./fixups.js";
import { kindOf } from "./kinds.js";
import type { Member, Pass, Replay, RunOptions, Start } from "./model.js";
import { memberOf } from "./patch-text.js";

/**
 * Replays a plan with its own variants, and then with each other one. A patch is rebased by the first pass that
 * includes it, and is then taken as it is. A dry run goes on past conflicts. A trial only asks whether
 * a target needs a person, so it does not look for gone names.
 */
export async function replayPlan(
  session: Session,
  start: Start,
  {
    dryRun,
    reviewFrom = Number.POSITIVE_INFINITY,
    isTrial,
  }: Pick<RunOptions, "dryRun" | "reviewFrom"> & { isTrial?: boolean },
): Promise<Replay> {
  const { base, target } = start;
  const kind = kindOf(start.plan);
  const stopIn = (results: PatchResult[], isReviewed = (index: number) => index >= reviewFrom): number | undefined => {
    const hasSites = ({ applied, conflictedFiles }: PatchResult): boolean =>
      !applied.resolution && conflictedFiles.length > 0;
    const at = results.findIndex((one, index) => needsPerson(one.status) || (hasSites(one) && isReviewed(index)));
    return at < 0 || dryRun ? undefined : at;
  };
  const { plan, ...first } = await kind.replay(
    session,
    start,
    (found) => needsNoPerson(found) && stopIn(found) === undefined,
  );
  const named = async (results: PatchResult[]): Promise<PatchResult[]> =>
    isTrial || !kind.findsGoneNames ? results : findGoneNames(session, results, start);
  first.results = await named(first.results);
  let stop = stopIn(first.results);
  const decided = new Map<string, Member>();
  const listed = await session.listed();
  const decide = (pass: Omit<Pass, "members">): Pass => {
    const members = stop === undefined ? absorbFixups(session, plan, pass).map((one) => memberOf(one, listed)) : [];
    for (const member of members) if (pass.own.has(member.file)) decided.set(member.file, member);
    return { ...pass, members };
  };
  const passes: Replay["passes"] = [decide({ ...first, variants: plan.variants, own: filesOf(first.todo) })];

  const next = passes[0].members.map(({ item: { file, listed } }) => ({
    entry: { file, when: listed ? listed.when : plan.when },
    was: listed?.file,
  }));
  const order = wholeOrder(session.manifest, plan, next).map(({ entry }) => entry);
  const filesWith = (variants: readonly string[]): string[] =>
    order.flatMap((entry) => (isActive(entry, variants) ? entry.file : []));
  const seen = new Set([filesWith(plan.variants).join("\n")]);
  const others = laterPasses(plan);
  const { acceptProposals, accept, extendSweeps } = plan;
  for (const variants of kind.isFailing ? [] : everyVariant(session.manifest)) {
    const files = filesWith(variants);
    if (stop !== undefined || seen.has(files.join("\n"))) continue;
    seen.add(files.join("\n"));
    const [open, planned] = [files.filter((file) => !decided.has(file)), filesOf(others)];
    const lacking = new Set(open.filter((file) => !planned.has(file)));
    const atBase = lacking.size > 0 ? await applyQueueAt(session, base, variants) : undefined;
    if (atBase?.failsAtBase) {
      passes.push({ ...atBase, variants, todo: [], own: new Set(open), members: [] });
      if (dryRun) continue;
      break;
    }
    for (const entry of atBase ? todoOf(session, atBase) : [])
      if (lacking.has(entry.file)) others.push({ ...entry, acceptProposals, accept, extendSweeps });
    const entries = groupBy(others, (entry) => (entry.action === "fixup" ? entry.into : entry.file));
    const todo = files.flatMap((file) =>
      decided.has(file) ? asDecided(required(decided.get(file))) : required(entries.get(file)),
    );
    const own = filesOf(todo.filter(({ file }) => !decided.has(file)));
    const results = await named(await rebaseOnto(session, todo, base, target, true));
    stop = stopIn(results, (index) => Number.isFinite(reviewFrom) && own.has(required(todo[index]).file));
    passes.push(decide({ variants, todo, results, own }));
  }
  return { plan: { ...plan, todo: [...firstPass(plan), ...others] }, base, target, passes, stop };
}

function filesOf(todo: readonly TodoEntry[]): Set<string> {
  return new Set(todo.map(({ file }) => file));
}

function asDecided({ item: { file, description, listed }, changes, isDropped }: Member): TodoEntry[] {
  if (isDropped) return [];
  const applied = patchFromChanges(
    file,
    withoutSweepHeaders(description, () => true),
    changes,
  );
  return [listed ? { ...applied, action: "pick", listed } : { ...applied, action: "add" }];
}

/** Each patch's result in the pass that decides it, and any other in which it fails. */
export function resultsOf({ passes: [first, ...later] }: Replay): PatchResult[] {
  const failing = new Set(first.results.flatMap(({ applied, status }) => (needsPerson(status) ? applied.file : [])));
  const added = later.flatMap(({ results, own }) =>
    results.filter(({ applied: { file }, status }) => own.has(file) || (status === "conflict" && !failing.has(file))),
  );
  return [...first.results, ...added];
}

export function pinsOf({ base, target }: Start): Pick<TreeReport, "from" | "to"> {
  return { from: pinReport(base), to: pinReport(target) };
}

/** The new list with the patches of the other variants put back in, each after all that it followed: it may build on any. */
export function wholeOrder(
  { patches, recipe }: Manifest,
  { command, variants }: Plan,
  next: readonly NextEntry[],
): NextEntry[] {
  const places = new Map(next.map(({ was }, index) => [was, index]));
  const followers = new Map<number, NextEntry[]>();
  let last = -1;
  for (const entry of patches) {
    if (!isActive(entry, variants)) addTo(followers, last, { entry, was: entry.file });
    else last = Math.max(last, places.get(entry.file) ?? -1);
    // The new part of a split patch is among those that were followed.
    if (command === "split" && next[last + 1] && next[last + 1]?.was === undefined) last++;
    // A recipe's plain list usually comes before its conditional patches, and only that list has room for a new one.
    while (recipe && next[last + 1] && next[last + 1]?.was === undefined && !next[last + 1]?.entry.when) last++;
  }
  return [...(followers.get(-1) ?? []), ...next.flatMap((one, index) => [one, ...(followers.get(index) ?? [])])];
}
