import { type Bytes, toText } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { type FileChange, sameVersion, versionId } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import { lineEdits } from "../replay/changes.js";
import { shownLine } from "./outcomes.js";

/** How a patch's own removed and added lines differ from before. Moved context is no difference. */
export function interdiff(
  before: readonly FileChange[],
  after: readonly FileChange[],
  moved: ReadonlyMap<Bytes, Bytes>,
): string[] | undefined {
  const old = groupBy(before, (change) => moved.get(change.path) ?? change.path);
  const now = groupBy(after, (change) => change.path);
  const rows = [...new Set([...old.keys(), ...now.keys()])].sort().flatMap((path) => {
    const [was, is] = [old.get(path)?.[0], now.get(path)?.[0]];
    const title = was && was.path !== path ? `## ${toText(was.path)} => ${toText(path)}` : `## ${toText(path)}`;
    const isSame = sameVersion(was?.before, is?.before) && sameVersion(was?.after, is?.after);
    const [a, b] = isSame ? [[], []] : [ownLines(was), ownLines(is)];
    const lines = diffLines(a, b).flatMap((edit) => [
      ...a.slice(edit.a.start, edit.a.end).map((line) => `-${shownLine(line)}`),
      ...b.slice(edit.b.start, edit.b.end).map((line) => `+${shownLine(line)}`),
    ]);
    return lines.length > 0 || (was && was.path !== path) ? [title, ...lines] : [];
  });
  return rows.length > 0 ? rows : undefined;
}

function ownLines(change: FileChange | undefined): Bytes[] {
  if (!change) return [];
  const { before, after, oldPath } = change;
  const facts = [
    ...(oldPath === undefined ? [] : [` renamed from ${oldPath}`]),
    ...(before?.mode === after?.mode
      ? []
      : [after ? ` ${before ? "new mode" : "new file"} ${after.mode}` : " deleted file"]),
  ];
  const lines = lineEdits(change);
  if (!lines) return [...facts, ...(after && before?.data !== after.data ? [` content ${versionId(after)}`] : [])];
  const marked = (sign: string, text: Bytes[]): Bytes[] => text.map((line) => sign + line);
  return facts.concat(
    lines.edits.flatMap(({ a, b }) => [
      ...marked("-", lines.a.slice(a.start, a.end)),
      ...marked("+", lines.b.slice(b.start, b.end)),
    ]),
  );
}
