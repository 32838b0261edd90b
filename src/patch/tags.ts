// The "Name: value" lines by which a patch says where it comes from and what it fixes.
import { type Bytes, toText } from "../base/bytes.js";
import { describePatch, oneLine } from "./describe.js";
import { splitHeader } from "./message.js";
import type { Description, Patch } from "./model.js";

/** Each kind of header gives these in its own way: a mail has `From`, where DEP-3 has `Author`. */
const DESCRIBED = new Map<string, keyof Description>([
  ["author", "author"],
  ["from", "author"],
  ["date", "date"],
  ["subject", "subject"],
  ["description", "subject"],
]);

/** Whether a patch has a header of that name, with a value. */
export function hasTag(patch: Patch, name: string): boolean {
  const field = DESCRIBED.get(name.toLowerCase());
  return field ? Boolean(describePatch(patch.header)[field]) : tagValues(patch, name).length > 0;
}

/** The ids in a patch's `CVE` headers. An id elsewhere in the message may be one that the patch does not fix. */
export function cvesOf(patch: Patch): string[] {
  const ids = tagValues(patch, "CVE").flatMap((value) => value.match(/\bCVE-\d{4}-\d{4,}\b/gi) ?? []);
  return [...new Set(ids.map((id) => id.toUpperCase()))];
}

/** Whether a patch says that it is upstream's own change, in the way of OpenEmbedded, DEP-3 or `git cherry-pick -x`. */
export function isBackport(patch: Patch): boolean {
  const [status] = tagValues(patch, "Upstream-Status");
  if (status !== undefined) return /^backport\b/i.test(status);
  return (
    tagValues(patch, "Origin").some((origin) => /^(?:upstream|backport)\b/i.test(origin)) ||
    /^\(cherry picked from commit [0-9a-f]{7,}\)/m.test(patch.header)
  );
}

/** `name` has only letters, digits and hyphens. A line may be a comment, or indented as `git show` does. */
export function tagValues(patch: Patch, name: string): string[] {
  const tag = new RegExp(`^(# ?| {4}|)${name}:(.*(?:\\n\\1[ \\t]+\\S.*)*)`, "gim");
  return headersOf(patch)
    .flatMap((header) => Object.values(splitHeader(header)))
    .flatMap((part) => [...part.matchAll(tag)].map(([, , value = ""]) => oneLine(toText(value))))
    .filter((value) => value !== "");
}

/** A patch file that is an mbox has a header for each mail. */
function headersOf({ header, sections, text }: Patch): Bytes[] {
  const later = sections.flatMap(({ mail, span }, index) => {
    const previous = sections[index - 1];
    return previous && previous.mail !== mail ? [text.slice(previous.span.end, span.start)] : [];
  });
  return [header, ...later];
}
