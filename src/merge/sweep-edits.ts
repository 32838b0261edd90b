import { type Bytes, splitLines } from "../base/bytes.js";
import { type FileChange, type FileVersion, isText, linesOf } from "../base/version.js";
import { diffLines } from "../patch/diff.js";
import type { Region, Sweep } from "./model.js";
import { applySweeps } from "./sweeps.js";
import { mergeText } from "./three-way.js";
import { bracketDepth, take, tally, tokenTexts } from "./tokens.js";

/**
 * A conflict once some declared sweeps are made in the base and in upstream's lines. If nothing else was in dispute, it
 * has its answer. Otherwise a person sees only what still is.
 */
export function withSweepsMade(conflict: Region, sweeps: readonly Sweep[]): Region {
  const [base, upstream, patch] = [conflict.base.join(""), conflict.upstream.join(""), conflict.patch.join("")];
  const [sweptBase, sweptUpstream] = [applySweeps(sweeps, base), applySweeps(sweeps, upstream)];
  if (sweptBase === base && sweptUpstream === upstream) return conflict;
  const merged = isRewrapped(sweptBase, patch) ? sweptUpstream : mergeText(sweptBase, sweptUpstream, patch);
  if (merged !== undefined)
    return { ...conflict, proposal: { method: "sweep", lines: splitLines(merged), isDeclared: true } };
  const swept = { ...conflict, base: splitLines(sweptBase), upstream: splitLines(sweptUpstream) };
  // An occurrence that spans lines would shift every line after it.
  return swept.base.length === conflict.base.length && swept.upstream.length === conflict.upstream.length
    ? { ...swept, unswept: [...conflict.base, ...conflict.upstream] }
    : conflict;
}

/** A file halfway through a change: with only the edits that are nothing but the sweeps, or with only the others. */
export function halfway(
  { before, after }: FileChange,
  sweeps: readonly Sweep[],
  made: "sweeps" | "others",
): FileVersion | undefined {
  if (!isText(before) || !isText(after) || sweeps.length === 0) return made === "sweeps" ? before : after;
  const [a, b] = [linesOf(before), linesOf(after)];
  const pieces: Bytes[] = [];
  let done = 0;
  for (const edit of diffLines(a, b)) {
    const [removed, added] = [a.text(edit.a.start, edit.a.end), b.text(edit.b.start, edit.b.end)];
    pieces.push(a.text(done, edit.a.start), halfEdit(removed, added, sweeps, made));
    done = edit.a.end;
  }
  const [start, data] = [made === "sweeps" ? before : after, pieces.join("") + a.text(done)];
  return data === start.data ? start : { mode: start.mode, data };
}

function halfEdit(removed: Bytes, added: Bytes, sweeps: readonly Sweep[], made: "sweeps" | "others"): Bytes {
  const swept = applySweeps(sweeps, removed);
  if (swept === removed) return made === "sweeps" ? removed : added;
  if (isRewrapped(swept, added)) return made === "sweeps" ? added : removed;
  // The edit does more, so only its lines that are exactly a swept line count.
  const pairs = splitLines(removed).map((line) => ({ line, swept: applySweeps(sweeps, line) }));
  if (made === "sweeps") {
    const unused = tally(splitLines(added));
    return pairs.map(({ line, swept }) => (take(unused, swept) ? swept : line)).join("");
  }
  const originals = new Map(pairs.map(({ line, swept }) => [swept, line]));
  const unused = tally(pairs.map(({ swept }) => swept));
  return splitLines(added)
    .map((line) => (take(unused, line) ? originals.get(line) : line))
    .join("");
}

/** Whether two texts differ only in where a formatter broke their statements, as it does for a longer name. */
export function isRewrapped(a: Bytes, b: Bytes): boolean {
  return a === b || unwrapped(a) === unwrapped(b);
}

function unwrapped(text: Bytes): Bytes {
  const pieces: Bytes[] = [];
  let [depth, last] = [0, ""];
  for (const line of text.split("\n")) {
    const goesOn = depth > 0 || last === "=";
    pieces.push(goesOn ? (last === "(" ? "" : " ") + line.replace(/^[ \t]+/, "") : `\n${line}`);
    const tokens = tokenTexts(line);
    depth = Math.max(0, depth + bracketDepth(tokens.filter((token) => token === "(" || token === ")")));
    last = tokens.at(-1) ?? "";
  }
  return pieces.join("").replaceAll("\r", "");
}
