import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import type { FileChange } from "../base/version.js";
import { pathMatcher } from "../manifest/globs.js";
import { applyPatch } from "../patch/apply.js";
import { writeHeader } from "../patch/header.js";
import type { Description, Placement } from "../patch/model.js";
import { parsePatch } from "../patch/parse.js";
import { writeDiff } from "../patch/write.js";
import type { Report } from "../report/schema.js";
import type { ChangeOptions } from "../sequencer/change-queue.js";
import { reshape } from "../sequencer/reshape.js";
import { pathInTree } from "../session/edits.js";
import { credited, splitMessage, subjectFromName } from "../session/naming.js";
import type { TodoEntry } from "../state/plan.js";

export interface SplitOptions extends ChangeOptions {
  patch: string;
  paths: string[];
  as?: string;
  message?: string;
}

/** Moves a patch's changes to some paths into a new patch just after it. */
export function split(options: SplitOptions): Promise<Report> {
  return reshape("split", options, async ({ todo, find, namer, session }) => {
    const entry = find(options.patch);
    const matches = pathMatcher(options.paths.map((path) => toText(pathInTree(session, path))));
    const moved = entry.changes.filter(({ path, oldPath = path }) => matches(path) || matches(oldPath));
    const kept = entry.changes.filter((change) => !moved.includes(change));
    if (moved.length === 0 || kept.length === 0) {
      const hint = `see its files with: patchq show ${session.word} ${entry.file} --stat`;
      throw new PatchqError(
        "usage",
        `those paths match ${moved.length === 0 ? "none" : "all"} of the files of ${entry.file}`,
        { hint },
      );
    }
    const file = options.as === undefined ? namer.like(entry.file) : namer.exactly(options.as);
    const subject = `${entry.description.subject || subjectFromName(entry.file)} (${options.paths.join(", ")})`;
    const message = options.message === undefined ? { subject } : splitMessage(options.message);
    const description = required((await credited(session.project, [{ ...entry.description, ...message }]))[0]);
    const part: TodoEntry = {
      action: "add",
      file,
      description,
      changes: moved,
      hunks: hunksAsWritten(file, description, moved),
    };
    const rest = {
      ...entry,
      changes: kept,
      was: entry.changes,
      hunks: entry.hunks.filter((hunk) => kept.some(({ path }) => path === hunk.path)),
    };
    return {
      todo: todo.flatMap((other) => (other === entry ? [rest, part] : [other])),
      subject: entry.file,
    };
  });
}

/** The hunks that the new patch file will have. Edits that lie close together share one. */
function hunksAsWritten(file: string, description: Description, changes: FileChange[]): Placement[] {
  const before = new Map(changes.map((change) => [change.oldPath ?? change.path, change.before]));
  const patch = parsePatch(writeHeader(description) + writeDiff(changes), { file });
  return applyPatch(patch, (path) => before.get(path)).hunks.map(({ rejection: _, ...hunk }) => hunk);
}
