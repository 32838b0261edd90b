import { toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../project/globs.js";
import type { Item } from "../project/plan.js";
import { stepFromChanges } from "../replay/step.js";
import type { Report } from "../report/schema.js";
import { pathInTree } from "./edits.js";
import { splitMessage, subjectFromName } from "./naming.js";
import type { CarryOptions } from "./rebase.js";
import { reshape } from "./reshape.js";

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
  return reshape("move", options, async ({ items, find, placeAfter }) => {
    const { before, after, first, last } = options;
    if ([before, after, first, last].filter((given) => given !== undefined && given !== false).length !== 1) {
      throw new PatchqError("usage", "say where the patch goes, with one of --before, --after, --first and --last");
    }
    const item = find(options.patch);
    const at = first ? 0 : before === undefined ? placeAfter(after) : items.indexOf(find(before));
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

function reword(item: Item, message: string | undefined): void {
  if (message === undefined) return;
  item.description = { ...item.description, ...splitMessage(message) };
  item.isReworded = true;
}
