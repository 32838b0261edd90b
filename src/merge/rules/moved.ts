import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { countWhile } from "../../base/collections.js";
import { diffLines } from "../../patch/diff.js";
import type { Edit, Range } from "../../patch/model.js";
import { alignLines, diffIgnoringSpace } from "../align.js";
import { follow, type Match } from "../follow.js";
import type { Region, Surroundings } from "../model.js";
import { ownPlaces, type PlaceListing, type Row } from "../places.js";
import { size, within } from "../ranges.js";
import { type Landing, toRelocations } from "../relocations.js";
import { restyle } from "../restyle.js";
import { substance } from "../tokens.js";
import { credit, type Rule } from "./rule.js";

/** What must have left one place and arrived at another to count as a move: a block, or all that upstream cut there. */
const BLOCK = { rows: 3, substance: 16 };
const WHOLE_CUT = { substance: 12 };

/** An edit to lines that upstream took away follows them to the one place where they turn up. */
export const moved: Rule = (conflict, around, next) => {
  if (!mayHaveMoved(conflict)) return next(conflict);
  const landings: Landing[] = [];
  const staying: Bytes[][] = [];
  let done = 0;
  for (const edit of diffLines(conflict.base, conflict.patch)) {
    const landing = land(conflict, edit, around);
    if (!landing) continue;
    landings.push(landing);
    staying.push(conflict.patch.slice(done, edit.b.start), within(conflict.base, edit.a));
    done = edit.b.end;
  }
  if (landings.length === 0) return next(conflict);
  const relocations = toRelocations(landings, around.path);
  const rest = relocations && next({ ...conflict, patch: staying.flat().concat(conflict.patch.slice(done)) });
  return credit("moved", rest && { ...rest, relocations });
};

/** Whether other files could matter: upstream took away lines that the patch edits, and did not just reword them. */
export function mayHaveMoved({ base, upstream, patch }: Region): boolean {
  const cut = new Uint8Array(base.length);
  for (const { a, b } of diffIgnoringSpace(base, upstream)) {
    if (size(a) > size(b) || size(a) >= BLOCK.rows) cut.fill(1, a.start, a.end);
  }
  for (const { a, b } of alignLines(base, upstream)) {
    if (withoutSpace(within(upstream, b).join("")) === "") cut.fill(1, a.start, a.end);
  }
  return diffLines(base, patch).some(({ a }) =>
    size(a) > 0 ? cut.subarray(a.start, a.end).includes(1) : cut[a.start - 1] === 1 && cut[a.start] === 1,
  );
}

function land(conflict: Region, edit: Edit, around: Surroundings): Landing | undefined {
  const source = ownPlaces(around.regions).base();
  const lines = { start: conflict.start.base + edit.a.start, end: conflict.start.base + edit.a.end };
  const edited = { start: firstRowFrom(source, lines.start), end: firstRowFrom(source, lines.end) };
  // An insertion has no lines of its own, so the two between which it goes are followed instead.
  const core =
    size(edited) > 0
      ? edited
      : { start: Math.max(edited.start - 1, 0), end: Math.min(edited.end + 1, source.rows.length) };
  const match = follow(source, core, around);
  if (!match || !convincing(source, match, conflict)) return undefined;

  const { listing, shift } = match;
  const counterpart = (row: Row): number => (listing.rows[row.index + shift] as Row).line;
  const [first, last] = [source.rows[core.start], source.rows[core.end - 1]] as [Row, Row];
  const start = counterpart(first) + lines.start - first.line;
  const end = size(edited) > 0 ? counterpart(last) + lines.end - last.line : start + size(lines);
  const replaced = within(conflict.base, edit.a);
  const [was, is] = [replaced, listing.lines.slice(start, end)].map((text) => withoutSpace(text.join("")));
  const pastLast = size(edited) === 0 && last.line >= lines.end && end > counterpart(last);
  if (start < 0 || end > listing.lines.length || was !== is || pastLast) return undefined;

  const examples = within(source.rows, match.run)
    .sort((a, b) => distance(a.index, core) - distance(b.index, core))
    .map((row) => ({ base: source.lines[row.line] as Bytes, upstream: listing.lines[counterpart(row)] as Bytes }));
  const added = within(conflict.patch, edit.b).map((line) => restyle(line, examples));
  const seam = [...listing.lines.slice(Math.max(start - 1, 0), start), ...added, ...listing.lines.slice(end, end + 1)];
  return seam.slice(0, -1).every((line) => line.endsWith("\n")) ? { listing, start, end, lines: added } : undefined;
}

function convincing(source: PlaceListing, { listing, shift, run }: Match, conflict: Region): boolean {
  const travelled = within(source.rows, run).filter((row) => row.changed && listing.rows[row.index + shift]?.changed);
  const letters = travelled.reduce((sum, row) => sum + substance(row.key), 0);
  if (travelled.length >= BLOCK.rows && letters >= BLOCK.substance) return true;
  const wholeCut = !source.rows[run.start - 1]?.changed && !source.rows[run.end]?.changed;
  return wholeCut && conflict.upstream.length < conflict.base.length && letters >= WHOLE_CUT.substance;
}

function firstRowFrom({ rows }: PlaceListing, line: number): number {
  return countWhile(rows, (row) => row.line < line);
}

function distance(index: number, range: Range): number {
  return Math.max(range.start - index, index - range.end + 1, 0);
}
