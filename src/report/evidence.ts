// The patch's message and what the target has of its lines, in words, for the report, the list and the screen.
import { count } from "../base/text.js";
import type { Line } from "./document.js";
import type { Evidence, PatchReport } from "./schema.js";

type Found = NonNullable<Evidence["atTarget"]>[number];

const VERBS = { added: "adds", removed: "removes", kept: "keeps" };
const BRIEF_LINES = 5;
const NAMED_SITES = 2;

/** Whether a person must judge a patch, and not only review proposals for its lines. */
export function isInDoubt({ status, method }: PatchReport): boolean {
  return status === "conflict" || (status === "proposed" && method !== undefined);
}

/** The message and the findings under their headings: briefly, or all. */
export function aboutPatch(patch: Evidence & { message?: string }, isWhole = false): Line[] {
  const most = isWhole ? Number.POSITIVE_INFINITY : BRIEF_LINES;
  const part = (heading: string, lines: Line[]): Line[] =>
    lines.length > 0 ? [[heading], ...lines.map((line) => ["  ", ...line])] : [];
  return [
    ...part("the patch's message:", messageLines(patch.message ?? "", most)),
    ...part("its lines and names at the target:", atTargetLines(patch, most)),
  ];
}

/** For a report that shows the subject and the conflicts already: only what those do not say. */
export function newsAbout({ message = "", subject, atTarget = [], hunks }: PatchReport): Line[] {
  const own = new Set(hunks.map(({ path, newPath = path }) => newPath));
  // A line that is somewhere has been taken or moved. A name tells something only if it has left the patch's files.
  const isNews = ({ kind, sites }: Found): boolean =>
    kind === "line" ? sites.length > 0 : !sites.some(({ path }) => own.has(path));
  const hasNews = atTargetLines({ atTarget: atTarget.filter(isNews) }).length > 0;
  return aboutPatch({
    message: message.startsWith(subject) ? message.slice(subject.length) : message,
    atTarget: hasNews ? atTarget.filter((found) => isNews(found) || isAddedLine(found)) : [],
  });
}

/** Up to `most` of the findings that can decide something, and a count of the patch's own lines that are nowhere. */
export function atTargetLines({ atTarget = [], unsearchedFiles }: Evidence, most = atTarget.length): Line[] {
  const isNew = ({ change, sites }: Found): boolean => change === "added" && sites.length === 0;
  const telling = atTarget.filter((found) => !isNew(found) && (found.inConflict || isAddedLine(found)));
  const shown = [...telling.filter(isAddedLine), ...telling.filter((found) => !isAddedLine(found))].slice(0, most);
  const added = atTarget.filter(isAddedLine);
  const nowhere = added.filter(isNew).length;
  const notes = [
    shown.length < telling.length && `and ${telling.length - shown.length} more, with --verbose`,
    nowhere > 0 && `adds ${count(nowhere, "line")} that the target lacks (of ${added.length} searched for)`,
    unsearchedFiles && `${count(unsearchedFiles, "file")} far from the patch's were not searched`,
  ];
  return [...shown.map(foundLine), ...notes.flatMap((text): Line[] => (text ? [[{ text, tone: "faint" }]] : []))];
}

function isAddedLine({ kind, change }: Found): boolean {
  return kind === "line" && change === "added";
}

function foundLine({ text, change, sites, moreSites = 0 }: Found): Line {
  const named = sites.slice(0, NAMED_SITES).map(({ path, line }) => `${path}:${line}`);
  const more = sites.length + moreSites - named.length;
  const where = named.length > 0 ? `${named.join(", ")}${more > 0 ? ` and ${more} more` : ""}` : "nowhere";
  return [
    { text: `${VERBS[change]} `, tone: "faint" },
    { code: text },
    { text: " → ", tone: "faint" },
    { code: where },
  ];
}

/** The first `most` lines of a message that are not blank. */
function messageLines(message: string, most: number): Line[] {
  const lines = message.split(/\r?\n/).filter((line) => line.trim() !== "");
  const more: Line[] =
    lines.length > most ? [[{ text: `and ${count(lines.length - most, "more line")}`, tone: "faint" }]] : [];
  return [...lines.slice(0, most).map((code): Line => [{ code }]), ...more];
}
