// A line that holds both sides' changes is the same as neither side's line, so a count of lines calls it lost and undone.
// Here the same question is asked of its tokens.
import type { Bytes } from "../base/bytes.js";
import { addTo } from "../base/collections.js";
import { take, tally, tokenize } from "../merge/tokens.js";
import { diffLines } from "../patch/diff.js";
import type { Range } from "../patch/model.js";
import type { Replaced, Tally } from "./tally.js";

/** In bytes. A longer edit is judged by its lines alone. */
const LONGEST_EDIT = 1 << 16;

/** What an edit does to one of the lines that it removes, or has done to one that it adds. */
interface Rewording {
  /** Each token that goes or comes, after its sign. */
  tokens: Bytes[];
  /** Each change of white space between two tokens that stay. */
  gaps: Bytes[];
  /** Each run of tokens that goes, with the run that takes its place. */
  replacements: Bytes[];
  /** Whether anything of the line is on the edit's other side. */
  survives: boolean;
}

type Rewordings = Record<keyof Replaced, [Bytes, Rewording][]>;

/** Tells, for a line and a number of its occurrences, how many of them hold both changes. */
type Count = (line: Bytes, times: number) => number;

/** `was` and `is` are a patch before and after, and `beneath` is how the files under it changed. */
export function joinedLines(was: Tally, is: Tally, beneath: Tally): { ofPatch: Count; ofUpstream: Count } {
  const differs = (line: Bytes): boolean => was.net(line) !== is.net(line);
  const old = rewordings(was.edits.filter(({ removed }) => removed.length > 0));
  const before = rewordings(was.edits.filter(({ removed, added }) => removed.some(differs) || added.some(differs)));
  const now = rewordings(is.edits.filter(({ removed, added }) => removed.some(differs) || added.some(differs)));
  const isReplaced = (line: Bytes): boolean => differs(line) && was.times("-", line) > 0;
  const byUpstream = rewordings(beneath.edits.filter(({ removed }) => removed.some(isReplaced))).removed;

  // A line that both patches have accounts for itself. Only what the new one adds beyond that, or no longer removes, is left.
  const steps = (lines: [Bytes, Rewording][]): Bytes[] => {
    const spare = new Map(lines.map(([line]) => [line, is.net(line) - was.net(line)]));
    return lines.flatMap(([line, { tokens, gaps }]) => (take(spare, line) ? [...tokens, ...gaps] : []));
  };
  const reworded = byUpstream.filter(([line, { survives }]) => survives && isReplaced(line));
  const stillMade = tally([...steps(now.added), ...reworded.flatMap(([, { tokens }]) => withoutMoves(tokens))]);
  const madeBefore = tally(steps(before.removed));
  const repeatable = new Set(old.removed.flatMap(([, { survives, replacements }]) => (survives ? replacements : [])));
  const isRepeat = ({ survives, replacements, gaps }: Rewording): boolean =>
    survives && gaps.length === 0 && replacements.length > 0 && replacements.every((each) => repeatable.has(each));
  return {
    // The patch's line may have taken upstream's white space, unless that is all that the patch changed in it.
    ofPatch: counter(before.added, ({ tokens, gaps }) => takeAll(stillMade, tokens.length > 0 ? tokens : gaps)),
    // A replacement that the patch made in one line may be made in any number of upstream's, as by a sweep.
    ofUpstream: counter(now.removed, (line) => isRepeat(line) || takeAll(madeBefore, [...line.tokens, ...line.gaps])),
  };
}

function counter(lines: [Bytes, Rewording][], isJoined: (line: Rewording) => boolean): Count {
  const byText = new Map<Bytes, Rewording[]>();
  for (const [line, rewording] of lines) addTo(byText, line, rewording);
  return (line, times) =>
    (byText.get(line) ?? []).reduce((sum, each) => sum + Number(sum < times && isJoined(each)), 0);
}

/** A token that both goes and comes has only moved. */
function withoutMoves(tokens: Bytes[]): Bytes[] {
  const counts = tally(tokens);
  return tokens.filter((token) => !take(counts, (token.startsWith("+") ? "-" : "+") + token.slice(1)));
}

/** Uses up some items of a tally if it has them all, and otherwise none. */
function takeAll(counts: Map<Bytes, number>, items: Bytes[]): boolean {
  const hasAll = items.length > 0 && [...tally(items)].every(([item, times]) => (counts.get(item) ?? 0) >= times);
  return hasAll && items.every((item) => take(counts, item));
}

function rewordings(edits: readonly Replaced[]): Rewordings {
  const length = (lines: Bytes[]): number => lines.reduce((sum, line) => sum + line.length, 0);
  const each = edits.filter(({ removed, added }) => length(removed) + length(added) <= LONGEST_EDIT).map(rewordingsIn);
  return { removed: each.flatMap(({ removed }) => removed), added: each.flatMap(({ added }) => added) };
}

function rewordingsIn({ removed, added }: Replaced): Rewordings {
  const [a, b] = [new Side(removed), new Side(added)];
  const end = { a: { start: a.tokens.length, end: -1 }, b: { start: b.tokens.length, end: -1 } };
  let [x, y] = [0, 0];
  for (const edit of [...diffLines(a.tokens, b.tokens), end]) {
    const [first, isLast] = [x, edit === end];
    for (; x < edit.a.start + Number(isLast); x++, y++) {
      const lines = [a.lineOf(x), b.lineOf(y)];
      if (x < edit.a.start) for (const line of lines) line.survives = true;
      const isBetweenKept = x > first || (x === 0 && y === 0);
      if (isBetweenKept && a.gapBefore(x) !== b.gapBefore(y))
        for (const line of lines) line.gaps.push(`${a.gapBefore(x)}>${b.gapBefore(y)}`);
    }
    if (isLast) break;
    const replacement = `${a.text(edit.a)}\n${b.text(edit.b)}`;
    a.note(edit.a, "-", b.signed(edit.b, "+"), replacement);
    b.note(edit.b, "+", a.signed(edit.a, "-"), replacement);
    [x, y] = [edit.a.end, edit.b.end];
  }
  return { removed: a.lines, added: b.lines };
}

/** The lines on one side of an edit, as tokens. A blank line is one empty token. */
class Side {
  readonly lines: [Bytes, Rewording][] = [];
  readonly tokens: Bytes[] = [];
  private readonly owners: Rewording[] = [];
  private readonly gaps: Bytes[] = [""];

  constructor(lines: readonly Bytes[]) {
    for (const line of lines) {
      const owner = untouched();
      this.lines.push([line, owner]);
      const tokens = tokenize(line);
      let done = 0;
      for (const { text, start, end } of tokens.length > 0 ? tokens : [{ text: "", start: 0, end: 0 }]) {
        this.gaps.push(`${this.gaps.pop()}${line.slice(done, start)}`, "");
        this.tokens.push(text);
        this.owners.push(owner);
        done = end;
      }
      this.gaps[this.tokens.length] = line.slice(done);
    }
  }

  /** Past the last token, the last line. */
  lineOf(token: number): Rewording {
    return this.owners[token] ?? this.owners.at(-1) ?? untouched();
  }

  gapBefore(token: number): Bytes {
    return this.gaps[token] ?? "";
  }

  text({ start, end }: Range): Bytes {
    return this.tokens.slice(start, end).join(" ");
  }

  signed({ start, end }: Range, sign: string): Bytes[] {
    return this.tokens.slice(start, end).map((token) => sign + token);
  }

  /** The other side's tokens count for the line at which the edit starts, or else which it ends. */
  note(own: Range, sign: string, others: Bytes[], replacement: Bytes): void {
    const first = this.lineOf(own.start < own.end ? own.start : Math.max(own.start - 1, 0));
    const lines = new Set([first, ...this.owners.slice(own.start, own.end)]);
    for (const line of lines) line.replacements.push(replacement);
    for (const [index, token] of this.signed(own, sign).entries()) this.lineOf(own.start + index).tokens.push(token);
    for (const token of others) first.tokens.push(token);
  }
}

function untouched(): Rewording {
  return { tokens: [], gaps: [], replacements: [], survives: false };
}
