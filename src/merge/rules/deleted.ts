import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { diffLines } from "../../patch/diff.js";
import { size, within } from "../collections.js";
import type { Region } from "../model.js";
import { livesOn } from "../places.js";
import { hasWord } from "../tokens.js";
import type { Rule } from "./rule.js";

/** Upstream deleted the lines that the patch edits, and nothing like them turns up elsewhere: the edit goes too. */
export const deleted: Rule = (conflict, around, next) => {
  const { base, upstream, patch } = conflict;
  const byUpstream = diffLines(base, upstream);
  if (patch.length === 0 && byUpstream.every((edit) => withoutSpace(within(upstream, edit.b).join("")) === "")) {
    const gone = byUpstream.flatMap((edit) => within(base, edit.a));
    return livesOn(gone, around) ? undefined : { method: "deleted", lines: [] };
  }
  if (base.length === 0 || withoutSpace(upstream.join("")) !== "") return next(conflict);
  const lines = patchedLines(conflict);
  return lines && !livesOn(lines, around) ? { method: "deleted", lines: upstream } : undefined;
};

/** The lines that the patch changes or inserts between; nothing if it adds code at an edge, which may stand alone. */
function patchedLines({ base, patch }: Region): Bytes[] | undefined {
  const edits = diffLines(base, patch);
  if (edits.some(({ a, b }) => size(b) > size(a) && (a.start === 0 || a.end === base.length))) return undefined;
  return edits.flatMap(({ a }) => {
    const own = within(base, a).filter(hasWord);
    return own.length > 0 ? own : base.slice(Math.max(a.start - 2, 0), a.end + 2);
  });
}
