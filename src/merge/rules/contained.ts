import { type Bytes, withoutSpace } from "../../base/bytes.js";
import { ALIKE, alignLines, diffIgnoringSpace, sameText } from "../align.js";
import type { Region } from "../model.js";
import { size, within } from "../ranges.js";
import { hasWord, resemblance, take, tally, wordsOf } from "../tokens.js";
import type { Rule } from "./rule.js";

const MOST_COMPARISONS = 10_000;

/** Upstream's side already has every line that the patch adds, and no trace of those that it removes. */
export const contained: Rule = (conflict, _around, next) =>
  holdsPatch(conflict) ? { method: "contained", lines: conflict.upstream } : next(conflict);

function holdsPatch({ base, upstream, patch }: Region): boolean {
  const [before, found, wanted] = [base, upstream, patch].map((lines) => withoutSpace(lines.join("")));
  if (before === wanted) return false;
  if (found === wanted) return true;

  const edits = diffIgnoringSpace(base, patch);
  const upstreamKeys = keys(upstream);
  const text = `\n${upstreamKeys.join("\n")}\n`;
  let from = 0;
  for (const edit of edits) {
    // A bare deletion is left to the rule that first makes sure that the lines did not move.
    const added = keys(within(patch, edit.b)).join("\n");
    const at = hasWord(added) ? text.indexOf(`\n${added}\n`, from) : -1;
    if (at < 0) return false;
    from = at + added.length + 1;
  }

  const touched = new Set(edits.flatMap((edit) => keys([...within(base, edit.a), ...within(patch, edit.b)])));
  const [inUpstream, inPatch, inBase] = [tally(upstreamKeys), tally(keys(patch)), tally(keys(base))];
  for (const key of touched) {
    const change = (inPatch.get(key) ?? 0) - (inBase.get(key) ?? 0);
    const lead = (inUpstream.get(key) ?? 0) - (inPatch.get(key) ?? 0);
    if (hasWord(key) && (change === 0 ? lead !== 0 : change * lead < 0)) return false;
  }

  const aligned = alignLines(base, patch);
  const indented = new Set(upstream);
  const respaced = aligned.filter(({ a, b, paired }) => paired && sameText(base[a.start], patch[b.start]));
  if (respaced.some(({ b }) => !indented.has(patch[b.start] as Bytes))) return false;

  const removed = aligned.filter((edit) => !edit.paired && size(edit.a) > 0).flatMap((edit) => within(base, edit.a));
  const extra = upstream.filter((line) => !take(inPatch, withoutSpace(line))).map(wordsOf);
  if (removed.length * extra.length > MOST_COMPARISONS) return false;
  return !removed.map(wordsOf).some((line) => extra.some((other) => resemblance(line, other) >= ALIKE));
}

function keys(lines: Bytes[]): Bytes[] {
  return lines.map(withoutSpace).filter((key) => key !== "");
}
