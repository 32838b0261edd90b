import { groupBy } from "../base/collections.js";
import type { Status } from "../base/status.js";
import type { ReleaseReport } from "../report/schema.js";

interface Cell {
  text: string;
  tone: Status;
}

interface ReleaseRow {
  label: string;
  cells: Cell[];
}

/**
 * A row for each patch, then one that says whether a person is needed. Patches that are clean in every release share
 * one row. With more than `most` rows, so do all that fare alike.
 */
export function releaseRows(releases: ReleaseReport[], most = Number.POSITIVE_INFINITY): ReleaseRow[] {
  const hunks = releases.flatMap((release, column) => release.patches.map((hunk) => ({ ...hunk, column })));
  const rows = [...groupBy(hunks, ({ file }) => file)].map(([label, ofPatch]) => {
    const cells = releases.map((): Cell => ({ text: "", tone: "clean" }));
    for (const { column, status, newSites } of ofPatch) {
      const tone = newSites && (status === "clean" || status === "merged") ? "proposed" : status;
      cells[column] = { text: newSites ? `${status} +${newSites}` : status, tone };
    }
    return { label, cells };
  });
  const isQuiet = ({ cells }: ReleaseRow): boolean => cells.every(({ text }) => text === "clean");
  const others = rows.filter((row) => !isQuiet(row));
  const alike = groupBy(others, (row) => (others.length > most ? JSON.stringify(row.cells) : row));
  const shared = [...alike.values(), rows.filter(isQuiet)].flatMap((group) =>
    group.slice(0, 1).map((row) => (group.length > 1 ? { ...row, label: `${group.length} patches` } : row)),
  );
  const needs = releases.map(
    ({ needsPerson }): Cell => (needsPerson ? { text: "yes", tone: "conflict" } : { text: "no", tone: "clean" }),
  );
  return [...shared, { label: "needs a person", cells: needs }];
}

/** Explains the cells, where any needs it. */
export function releaseLegend(releases: ReleaseReport[]): string[] {
  return releases.some(({ patches }) => patches.some(({ newSites }) => newSites)) ? ["+N: new sweep sites"] : [];
}
