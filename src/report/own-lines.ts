import type { Bytes } from "../base/bytes.js";
import { countWhile, required } from "../base/collections.js";
import type { LineList } from "../base/lines.js";
import { type FileChange, type FileVersion, isText, versionId } from "../base/version.js";
import { type LineEdits, lineEdits } from "../replay/changes.js";

/** What a change does, without context: facts about the file, then each removed or added line after its sign. */
export function ownLines(change: FileChange): Bytes[] {
  return signedLines(factsOf(change), textEdits(change)).slice();
}

/** What a change does that is in no line of text. Each fact begins with a space. */
export function factsOf({ before, after, oldPath }: FileChange): Bytes[] {
  const hasLines: boolean = isText(after);
  const hasContent = after && !hasLines && before?.data !== after.data;
  return [
    ...(oldPath === undefined ? [] : [` renamed from ${oldPath}`]),
    ...(before?.mode === after?.mode
      ? []
      : [after ? ` ${before ? "new mode" : "new file"} ${after.mode}` : " deleted file"]),
    ...(hasLines && before?.mode === after?.mode && !isText(before) ? [" no longer binary"] : []),
    ...(hasContent ? [after.mode === "120000" ? ` link to ${after.data}` : ` content ${versionId(after)}`] : []),
  ];
}

/** A side that is not text has no lines. */
export function textEdits({ before, after }: Pick<FileChange, "before" | "after">): LineEdits {
  const text = (version?: FileVersion): FileVersion | undefined => (isText(version) ? version : undefined);
  return required(lineEdits({ before: text(before), after: text(after) }));
}

/** The lines are made when they are asked for: a patch may have millions, of which few have changed. */
export function signedLines(facts: Bytes[], lines: LineEdits): LineList {
  const runs = [{ first: 0, sign: "", source: facts as LineList, start: 0 }];
  let length = facts.length;
  for (const { a, b } of lines.edits) {
    runs.push({ first: length, sign: "-", source: lines.a, start: a.start });
    length += a.end - a.start;
    runs.push({ first: length, sign: "+", source: lines.b, start: b.start });
    length += b.end - b.start;
  }
  const line = (index: number): Bytes => {
    const { first, sign, source, start } = required(runs[countWhile(runs, (run) => run.first <= index) - 1]);
    return sign + source.at(start + index - first);
  };
  return {
    length,
    at: (index) => (index >= -length && index < length ? line((index + length) % length) : undefined),
    slice: (start = 0, end = length) =>
      Array.from({ length: Math.min(end, length) - start }, (_, n) => line(start + n)),
  };
}
