import type { Bytes } from "../base/bytes.js";
import { countWhile } from "../base/collections.js";
import type { Lines } from "../base/lines.js";
import { type FileChange, isText, linesOf } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Description, Edit, Placement, Range } from "../patch/model.js";
import type { AppliedPatch } from "./model.js";

/** Edits with no more lines than this between them are written as one hunk. */
const SHARED_CONTEXT = 6;

/** A patch that has no file yet: an edit, a commit or a backport. */
export function patchFromChanges(file: string, description: Description, changes: FileChange[]): AppliedPatch {
  const hunks = changes.flatMap((change): Placement[] => {
    const whole = { path: change.path, patchLine: 1, fuzz: 0 };
    const spans: Range[] = [];
    for (const { a } of lineEdits(change)?.edits ?? []) {
      const last = spans.at(-1);
      if (last && a.start - last.end <= SHARED_CONTEXT) last.end = a.end;
      else spans.push({ ...a });
    }
    return spans.length > 0 ? spans.map((span) => ({ ...whole, range: span, core: span })) : [whole];
  });
  return { file, description, changes, hunks };
}

/** A change line by line, if it can be seen that way. */
export function lineEdits(change: Pick<FileChange, "before" | "after">): LineEdits | undefined {
  const { before, after } = change;
  if ((before && !isText(before)) || (after && !isText(after))) return undefined;
  const [a, b] = [linesOf(before), linesOf(after)];
  return { a, b, edits: diffLines(a, b) };
}

export interface LineEdits {
  a: Lines;
  b: Lines;
  edits: readonly Edit[];
}

export function removedLines({ a, edits }: LineEdits): Bytes[] {
  return edits.flatMap((edit) => a.slice(edit.a.start, edit.a.end));
}

export function addedLines({ b, edits }: LineEdits): Bytes[] {
  return edits.flatMap((edit) => b.slice(edit.b.start, edit.b.end));
}

/** Where a gap between lines ends up after some edits. A gap in or at an edit goes to the given side of it. */
export function mapPosition(position: number, edits: readonly Edit[], side: "start" | "end"): number {
  const passed = countWhile(edits, ({ a }) => a.end < position);
  const next = edits[passed];
  if (next && next.a.start <= position) {
    const isReplacement = next.a.start < next.a.end;
    if (isReplacement && position === next.a.start) return next.b.start;
    return isReplacement && position === next.a.end ? next.b.end : next.b[side];
  }
  const previous = edits[passed - 1];
  return previous ? position + previous.b.end - previous.a.end : position;
}
