import { toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { FileChange } from "../base/version.js";
import { pathMatcher } from "../manifest/globs.js";
import { applyPatch } from "../patch/apply.js";
import { writeHeader } from "../patch/header.js";
import type { Description, Placement } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { writeDiff } from "../patch/write.js";
import type { Report } from "../report/schema.js";
import type { CarryOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import { pathInTree } from "../session/edits.js";
import { credited, splitMessage, subjectFromName } from "../session/naming.js";
import type { Item } from "../state/plan.js";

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
