import type { Bytes } from "../base/bytes.js";
import { describePatch } from "../patch/describe.js";
import { trimSpaceEnd } from "../patch/mail.js";
import type { Description } from "../patch/model.js";

/** The page's title is the subject. On a review, the summary is the body, and the comments are left out. */
export function describePage(preamble: Bytes[]): Description {
  const rows = preamble.map(trimSpaceEnd);
  const heading = rows.findIndex((row) => /^(Summary|Description):?$/.test(row));
  if (heading < 0) return describePatch(`${rows.join("\n")}\n`);
  const title = rows.slice(0, heading).find((row) => row !== "" && !isByline(row));
  const summary = rows.slice(heading + 1);
  const end = summary.findIndex((row) => isByline(row) || /^(Diff Detail|Event Timeline)$/.test(row));
  return describePatch(`${[title ?? "", "", ...(end < 0 ? summary : summary.slice(0, end))].join("\n")}\n`);
}

/** A user's name in brackets, above what that user wrote. */
function isByline(row: Bytes): boolean {
  return /^\[[^\] ]+\]$/.test(row);
}
