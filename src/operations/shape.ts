import { toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { FileChange } from "../base/version.js";
import { applyPatch } from "../patch/apply.js";
import { NOBODY } from "../patch/describe.js";
import { redescribe, writeHeader } from "../patch/header.js";
import type { Description, Placement } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { writeDiff } from "../patch/write.js";
import { pathMatcher } from "../project/globs.js";
import type { Report } from "../report/schema.js";
import type { Item } from "../state/plan.js";
import { dropEntry } from "../state/plan.js";
import { pathInTree } from "./edits.js";
import { credited, splitMessage, subjectFromName } from "./naming.js";
import type { CarryOptions } from "./rebase.js";
import { reshape } from "./reshape.js";
import type { Session } from "./session.js";

export function drop(options: CarryOptions & { patches: string[] }): Promise<Report> {
  return reshape("drop", options, async ({ items, find }) => {
    const dropped = options.patches.map(find);
    return {
      items: items.map((item) => (dropped.includes(item) ? dropEntry(item) : item)),
      subject: dropped.map(({ file }) => file).join(", "),
    };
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
  return reshape("rename", options, async ({ items, find, namer, session }) => {
    if (options.to === undefined && options.message === undefined)
      throw new PatchqError("usage", "give a new name, a new --message, or both");
    const item = find(options.patch);
    const was = item.file;
    if (options.to !== undefined && options.to !== was) item.file = namer.exactly(options.to);
    await reword(session, item, options.message);
    return { items, subject: item.file === was ? was : `${was} to ${item.file}` };
  });
}

/** Folds patches into the first one named. One patch alone is folded into the patch before it. */
export function squash(options: CarryOptions & { patches: string[]; message?: string }): Promise<Report> {
  return reshape("squash", options, async ({ items, find, session }) => {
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
    await reword(session, host, options.message ?? (said.some(Boolean) ? message : undefined));
    const folded = inOrder.map((item): Item => ({ ...item, action: "fixup", into: kept.file }));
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
    const message = options.message === undefined ? { subject } : splitMessage(options.message);
    const description = sure((await credited(session.project, [{ ...item.description, ...message }]))[0]);
    const part: Item = {
      action: "add",
      file,
      description,
      changes: goes,
      hunks: hunksAsWritten(file, description, goes),
    };
    const rest = {
      ...item,
      changes: stays,
      was: item.changes,
      hunks: item.hunks.filter((hunk) => stays.some(({ path }) => path === hunk.path)),
    };
    return {
      items: items.flatMap((other) => (other === item ? [rest, part] : [other])),
      subject: item.file,
    };
  });
}

/** The hunks that the new patch file will have. Edits that lie close together share one. */
function hunksAsWritten(file: string, description: Description, changes: FileChange[]): Placement[] {
  const before = new Map(changes.map((change) => [change.oldPath ?? change.path, change.before]));
  const patch = parsePatch(writeHeader(description) + writeDiff(changes), { file });
  return applyPatch(patch, (path) => before.get(path)).hunks.map(({ rejection: _, ...hunk }) => hunk);
}

async function reword(session: Session, item: Item, message: string | undefined): Promise<void> {
  if (message === undefined) return;
  const description = { ...item.description, ...splitMessage(message) };
  const header = (await session.queue()).find(({ file }) => file === item.listed?.file)?.patch.header ?? "";
  // A header that can do without an author stays without: the patch may be someone else's.
  const needsAuthor = redescribe(header, description).includes(`<${NOBODY.email}>`);
  item.description = needsAuthor ? sure((await credited(session.project, [description]))[0]) : description;
  item.isReworded = true;
}
