import { type Bytes, splitLines } from "../base/bytes.js";
import { diffLines } from "../patch/diff.js";
import { mapPosition } from "../replay/changes.js";
import type { Pause } from "../state/pause.js";
import { ended, lineEndOf, openText } from "./markers.js";
import { CHOICES, type Choice, type LineRegion, type RegionFile } from "./model.js";

export { CHOICES, type Choice };

/** What a choice puts in a conflict's place. Nothing, where that choice is not on offer. */
export function textOf(
  conflict: LineRegion,
  choice: Choice,
  labels: Pause["labels"],
  file?: RegionFile,
): Bytes | undefined {
  const { kind, upstream, patch } = conflict;
  if (!isOffered(conflict, choice)) return undefined;
  if (choice === "open") return openText(conflict, labels);
  if (choice === "proposal") return conflict.proposal?.lines.join("");
  if (choice === "upstream" || choice === "patch") return conflict[choice].join("");
  const [first, second] = choice === "both" ? [upstream, patch] : [patch, upstream];
  const merged = file?.pieces.findLast((piece): piece is Bytes => typeof piece === "string" && piece !== "");
  const eol = lineEndOf([...second, ...first, merged ?? ""]);
  if (kind === "lines") return oneAfterOther(first, second, eol);
  // Both sides of a rejected hunk include the hunk's context, which must not be doubled.
  let [at, text] = [0, ""];
  for (const { a, b } of diffLines(first, second)) {
    text += oneAfterOther(first.slice(at, a.end), second.slice(b.start, b.end), eol);
    at = a.end;
  }
  return text + first.slice(at).join("");
}

export function isOffered({ kind, proposal }: LineRegion, choice: Choice): boolean {
  if (kind === "merged") return choice === "upstream" || choice === "patch";
  return choice === "proposal" ? proposal !== undefined : kind !== "site" || !choice.startsWith("both");
}

function oneAfterOther(first: Bytes[], second: Bytes[], eol: Bytes): Bytes {
  const [head, rest] = [first.join(""), second.join("")];
  return rest ? ended(head, eol) + rest : head;
}

/**
 * Cuts a file on disk into one text for each region of the merge's result. The file is the only record of a person's
 * work, so any editor may change it; whatever was done to it, the texts join up to the file again.
 * `expected` is what each region would hold after the recorded choices alone.
 */
export function cutIntoRegions(
  data: Bytes,
  conflicted: RegionFile,
  labels: Pause["labels"],
  expected: readonly Bytes[],
): Bytes[] {
  if (data === expected.join("")) return [...expected];
  const changed = (texts: Bytes[]): number => texts.filter((text, index) => text !== expected[index]).length;
  const exact = cutAtMergedText(data, conflicted, labels);
  if (exact && changed(exact) === 1) return withoutNeighbours(exact, conflicted, labels);
  // Merged text that was edited may turn up again by chance, so the reading with fewer changes wins.
  const diffed = cutByDiff(data, conflicted, expected);
  return withoutNeighbours(exact && changed(exact) <= changed(diffed) ? exact : diffed, conflicted, labels);
}

/** Splits a file at the text between its conflicts. Nothing, if that text was edited too. */
function cutAtMergedText(data: Bytes, file: RegionFile, labels: Pause["labels"]): Bytes[] | undefined {
  const { pieces } = file;
  const texts: Bytes[] = [];
  let at = 0;
  for (const [index, piece] of pieces.entries()) {
    const text = typeof piece === "string" ? piece : conflictText(piece, pieces[index + 1], index + 2 >= pieces.length);
    if (text === undefined || !data.startsWith(text, at)) return undefined;
    texts.push(text);
    at += text.length;
  }
  return at === data.length ? texts : undefined;

  function conflictText(
    conflict: LineRegion,
    next: RegionFile["pieces"][number] | undefined,
    isLast: boolean,
  ): Bytes | undefined {
    const following = typeof next === "string" ? next : "";
    if (isLast && typeof next !== "object") return data.slice(at, Math.max(at, data.length - following.length));
    const known = CHOICES.flatMap((choice) => textOf(conflict, choice, labels, file) ?? []).sort(
      (a, b) => b.length - a.length,
    );
    const chosen = known.find((text) => data.startsWith(text, at) && data.startsWith(following, at + text.length));
    if (chosen !== undefined || following === "") return chosen;
    if (data.startsWith(following, at)) return "";
    const end = data.indexOf(`\n${following}`, at);
    return end < 0 ? undefined : data.slice(at, end + 1);
  }
}

function cutByDiff(data: Bytes, { pieces }: RegionFile, expected: readonly Bytes[]): Bytes[] {
  const written = expected.map(splitLines);
  const lines = splitLines(data);
  const edits = diffLines(written.flat(), lines);
  let [position, start] = [0, 0];
  return pieces.map((piece, index) => {
    position += written[index]?.length ?? 0;
    // An edit that runs over a conflict's edge counts as part of the conflict.
    const edge = mapPosition(position, edits, typeof piece === "string" ? "start" : "end");
    const from = start;
    start = index === pieces.length - 1 ? lines.length : Math.max(start, edge);
    return lines.slice(from, start).join("");
  });
}

/** Lines put next to a conflict that is still open are not its answer, and a later choice must keep them. */
function withoutNeighbours(texts: Bytes[], { pieces }: RegionFile, labels: Pause["labels"]): Bytes[] {
  for (const [index, piece] of pieces.entries()) {
    if (typeof piece === "string" || piece.kind === "merged") continue;
    const [text, open] = [texts[index] ?? "", openText(piece, labels)];
    const start = `\n${text}`.indexOf(`\n${open}`);
    if (start < 0) continue;
    const from = typeof pieces[index - 1] === "string" ? start : 0;
    const to = typeof pieces[index + 1] === "string" && open.endsWith("\n") ? start + open.length : text.length;
    if (from > 0) texts[index - 1] += text.slice(0, from);
    if (to < text.length) texts[index + 1] = text.slice(to) + texts[index + 1];
    texts[index] = text.slice(from, to);
  }
  return texts;
}
