import { count, shortId } from "../base/text.js";
import type { Line, ReportEntry } from "./document.js";
import type { AlsoBrings, TreeReport } from "./schema.js";

export const ALSO_BRINGS = "What else the bump brings";
const MOST_NAMED = 8;

/** One line for the first screen, so that a bump which needs no person is not taken for one that changes nothing else. */
export function alsoBringsFact({ alsoBrings }: Pick<TreeReport, "alsoBrings">): Line[] {
  if (!alsoBrings) return [];
  const { submodules, licenses, lostCommits, alteredCommits = [] } = alsoBrings;
  const parts = [
    submodules.length > 0 && `changes ${count(submodules.length, "submodule")}`,
    licenses.length > 0 && `changes ${count(licenses.length, "licence or notice file")}`,
    lostCommits.length > 0 && `loses ${count(lostCommits.length, "commit")} of the pin`,
    alteredCommits.length > 0 && `has ${count(alteredCommits.length, "commit")} of the pin only in another form`,
  ].filter(Boolean);
  const listed = [parts.slice(0, -1).join(", "), parts.at(-1)].filter(Boolean).join(", and ");
  return [[{ text: `The bump also ${listed}`, tone: "proposed" }]];
}

export function alsoBringsEntries({ alsoBrings }: Pick<TreeReport, "alsoBrings">, verbose: boolean): ReportEntry[] {
  const { submodules = [], licenses = [], lostCommits = [], alteredCommits = [] } = alsoBrings ?? {};
  const some = (title: string, lines: Line[]): ReportEntry[] => {
    const more = verbose ? 0 : lines.length - MOST_NAMED;
    const notes = more > 0 ? [...lines.slice(0, MOST_NAMED), [`and ${more} more; --verbose lists them`]] : lines;
    return lines.length > 0 ? [{ line: [title], notes }] : [];
  };
  return [
    ...some("Submodules", submodules.map(submoduleLine)),
    ...some(
      "Licence and notice files",
      licenses.map(({ path, change }) => [{ code: path }, ` is ${change}`]),
    ),
    ...some("Commits of the pin that have no equivalent at the target", lostCommits.map(commitLine)),
    ...some(
      "Commits of the pin that the target has under the same subject, but with another change",
      alteredCommits.map(commitLine),
    ),
  ];
}

function commitLine({ id, subject }: AlsoBrings["lostCommits"][number]): Line {
  return [{ code: shortId(id) }, ` ${subject}`];
}

function submoduleLine({ path, change, from, to, fromUrl, toUrl }: AlsoBrings["submodules"][number]): Line {
  const moves: Line =
    from && to ? [" moves from ", { code: shortId(from) }, " to ", { code: shortId(to) }] : [` is ${change}`];
  const source: Line = toUrl ? [", and comes from ", { code: toUrl }] : [];
  return [{ code: path }, ...moves, ...source, ...(toUrl && fromUrl ? [" instead of ", { code: fromUrl }] : [])];
}
