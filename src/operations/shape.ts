import { fromText, toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { redact, shortId } from "../base/text.js";
import { pathMatcher } from "../project/globs.js";
import { samePlace } from "../project/pin.js";
import type { Item, Plan } from "../project/plan.js";
import { findPatch } from "../project/queue.js";
import type { Revision } from "../project/upstream.js";
import { stepFromChanges } from "../replay/step.js";
import type { Report, TreeReport } from "../report/schema.js";
import { applyTree } from "./apply-tree.js";
import { descriptionOf, readMade } from "./commits.js";
import { pathInTree } from "./edits.js";
import { isSettled, itemsOf, judgementReport, lay } from "./judge.js";
import { Namer, splitMessage, subjectFromName } from "./naming.js";
import { type CarryOptions, carrying, cleanStart, planFor, runFor } from "./rebase.js";
import { runPlan } from "./run-plan.js";
import type { Session } from "./session.js";
import { resolveRef } from "./target.js";

export interface Shaping {
  session: Session;
  base: Revision;
  items: Item[];
  namer: Namer;
  find(patch: string): Item;
}

type Shape = Pick<Plan, "items" | "subject" | "extras" | "keepsTree">;

/** Changes the list of patches at an unchanged pin. `change` may instead give a report, and then nothing is written. */
export function reshape(
  command: string,
  options: CarryOptions,
  change: (shaping: Shaping) => Promise<Shape | TreeReport>,
): Promise<Report> {
  return carrying(command, options, async (session) => {
    const { manifest } = session;
    requireFresh(session);
    const base = await session.upstream.revision(manifest.pin);
    const laid = await lay(session, base);
    const items = itemsOf(laid);
    const namer = Namer.of(session);
    const failure = (outcomes: typeof laid): Promise<TreeReport> =>
      judgementReport(session, { base, target: base, outcomes, failsAtBase: true }, "failed");
    // Dropping is a way to mend a queue, so it need not apply beforehand.
    if (!isSettled(laid) && command !== "drop") return failure(laid);
    const shape = await change({ session, base, items, namer, find: (patch) => findPatch(items, patch, session.name) });
    if ("outcome" in shape) return shape;
    const plan = planFor(command, options, {
      base: base.pin,
      target: base.pin,
      isRepair: !isSettled(laid),
      ...shape,
    });
    return runPlan(
      session,
      plan,
      runFor(options, options.dryRun ? undefined : cleanStart(session, options, `apply ${session.word}`)),
    );
  });
}

function requireFresh({ base, manifest, word }: Session): void {
  if (samePlace(base, manifest.pin) && (!manifest.pin.ref || base.ref === manifest.pin.ref)) return;
  throw new PatchqError("pin-mismatch", "the pin has left what the patches were written on", {
    file: manifest.file,
    hint: `first run: patchq refresh ${word}`,
  });
}

/** Puts the tree at one patch. The next `refresh` gives that patch the edits, and returns to the top. */
export function edit(options: CarryOptions & { patch: string }): Promise<Report> {
  return carrying("edit", options, async (session) => {
    requireFresh(session);
    const { file } = findPatch(session.manifest.patches, options.patch, session.name);
    const report = await applyTree(session, options, file);
    const next = `${session.manifest.tree} is at ${file}; edit it, then run: patchq refresh ${session.word}`;
    return report.outcome === "failed"
      ? report
      : { ...report, patches: report.patches.slice(0, report.patches.findIndex((p) => p.file === file) + 1), next };
  });
}

export function drop(options: CarryOptions & { patches: string[] }): Promise<Report> {
  return reshape("drop", options, async ({ items, find }) => {
    const dropped = options.patches.map(find);
    for (const item of dropped) item.decision = { kind: "drop" };
    return { items, subject: dropped.map(({ file }) => file).join(", ") };
  });
}

export interface MoveOptions extends CarryOptions {
  patch: string;
  before?: string;
  after?: string;
  first?: boolean;
  last?: boolean;
}

export function move(options: MoveOptions): Promise<Report> {
  return reshape("move", options, async ({ items, find }) => {
    const { before, after, first, last } = options;
    if ([before, after, first, last].filter((given) => given !== undefined && given !== false).length !== 1) {
      throw new PatchqError("usage", "say where the patch goes, with one of --before, --after, --first and --last");
    }
    const item = find(options.patch);
    const neighbour = before ?? after;
    const at =
      neighbour === undefined
        ? first
          ? 0
          : items.length
        : items.indexOf(find(neighbour)) + Number(after !== undefined);
    const others = (part: Item[]): Item[] => part.filter((other) => other !== item);
    return {
      items: [...others(items.slice(0, at)), item, ...others(items.slice(at))],
      subject: item.file,
      keepsTree: true,
    };
  });
}

/** Gives a patch another file name, another message, or both. */
export function rename(options: CarryOptions & { patch: string; to?: string; message?: string }): Promise<Report> {
  return reshape("rename", options, async ({ items, find, namer }) => {
    if (options.to === undefined && options.message === undefined)
      throw new PatchqError("usage", "give a new name, a new --message, or both");
    const item = find(options.patch);
    const was = item.file;
    if (options.to !== undefined && options.to !== was) item.file = namer.exactly(options.to);
    reword(item, options.message);
    return { items, subject: item.file === was ? was : `${was} to ${item.file}` };
  });
}

/** Folds patches into the first one named. One patch alone is folded into the patch before it. */
export function squash(options: CarryOptions & { patches: string[]; message?: string }): Promise<Report> {
  return reshape("squash", options, async ({ items, find }) => {
    const named = [...new Set(options.patches.map(find))];
    const members = options.patches.length === 1 ? [items[items.indexOf(sure(named[0])) - 1], ...named] : named;
    const [kept] = members;
    if (!kept || members.length < 2)
      throw new PatchqError("usage", "name two patches, or one that has a patch before it");
    const inOrder = items.filter((item) => members.includes(item));
    const first = sure(inOrder[0]);
    const said = inOrder
      .filter((item) => item !== kept)
      .flatMap(({ description }) => [description.subject, description.body]);
    const message = [kept.description.subject, kept.description.body, ...said].filter(Boolean).join("\n\n");
    // The patch that stays takes the earliest place, empty at first, so that the changes join it in their order.
    const host: Item = { ...kept, changes: [], hunks: [], was: kept.changes };
    reword(host, options.message ?? (said.some(Boolean) ? message : undefined));
    const folded = inOrder.map((item): Item => ({ ...item, joins: { into: kept.file } }));
    return {
      items: items.flatMap((item) => (item === first ? [host, ...folded] : members.includes(item) ? [] : [item])),
      subject: `${inOrder.flatMap((item) => (item === kept ? [] : item.file)).join(", ")} into ${kept.file}`,
      keepsTree: true,
    };
  });
}

/** Moves a patch's changes to some paths into a new patch just after it. */
export function split(
  options: CarryOptions & { patch: string; paths: string[]; as?: string; message?: string },
): Promise<Report> {
  return reshape("split", options, async ({ items, find, namer, session }) => {
    const item = find(options.patch);
    const isMeant = pathMatcher(options.paths.map((path) => toText(pathInTree(session, path))));
    const goes = item.changes.filter(({ path, oldPath = path }) => isMeant(path) || isMeant(oldPath));
    const stays = item.changes.filter((change) => !goes.includes(change));
    if (goes.length === 0 || stays.length === 0) {
      const hint = `see its files with: patchq show ${session.word} ${item.file} --stat`;
      throw new PatchqError(
        "usage",
        `those paths match ${goes.length === 0 ? "none" : "all"} of the files of ${item.file}`,
        { hint },
      );
    }
    const file = options.as === undefined ? namer.like(item.file) : namer.exactly(options.as);
    const subject = `${item.description.subject || subjectFromName(item.file)} (${options.paths.join(", ")})`;
    const description = {
      ...item.description,
      ...(options.message === undefined ? { subject } : splitMessage(options.message)),
    };
    const rest = {
      ...item,
      changes: stays,
      was: item.changes,
      hunks: item.hunks.filter((hunk) => stays.some(({ path }) => path === hunk.path)),
    };
    return {
      items: items.flatMap((other) => (other === item ? [rest, stepFromChanges(file, description, goes)] : [other])),
      subject: item.file,
    };
  });
}

/** Backports upstream commits as new patches that say where they came from. */
export function pick(options: CarryOptions & { commits: string[]; after?: string }): Promise<Report> {
  return reshape("pick", options, async ({ session, items, find, namer }) => {
    const { upstream, manifest } = session;
    if (manifest.pin.kind !== "git")
      throw new PatchqError("usage", "an archive has no commits to pick", {
        hint: `use: patchq import ${session.word} SOURCE`,
      });
    const picked: Item[] = [];
    for (const name of options.commits) {
      const { commit } = await upstream.revision(
        { ...manifest.pin, id: (await resolveRef(upstream, name)).id },
        { depth: 2 },
      );
      if (commit.parents.length > 1)
        throw new PatchqError("usage", `${shortId(commit.id)} is a merge; pick the commits that it brings`);
      await upstream.cache.fetchCommits(upstream.url, commit.parents);
      const made = sure((await readMade(upstream.cache.reader, [commit.id], fromText(manifest.pin.subdir ?? "")))[0]);
      const changes = made.changes.filter(
        ({ path, oldPath = path }) => upstream.isVendored(path) && upstream.isVendored(oldPath),
      );
      if (changes.length === 0)
        throw new PatchqError("usage", `${shortId(commit.id)} changes nothing that ${session.name} vendors`);
      const origin = `(cherry picked from commit ${commit.id})\nUpstream-Status: Backport [${redact(manifest.pin.source)} ${commit.id}]`;
      const description = { ...descriptionOf(commit), body: [commit.body, origin].filter(Boolean).join("\n\n") };
      picked.push(stepFromChanges(namer.fromSubject(commit.subject), description, changes));
    }
    items.splice(options.after === undefined ? items.length : items.indexOf(find(options.after)) + 1, 0, ...picked);
    return { items, subject: picked.map(({ file }) => file).join(", ") };
  });
}

function reword(item: Item, message: string | undefined): void {
  if (message === undefined) return;
  item.description = { ...item.description, ...splitMessage(message) };
  item.isReworded = true;
}
