import type { Bytes } from "../base/bytes.js";
import { indentOf } from "../patch/indentation.js";
import { trimSpaceEnd } from "../patch/mail.js";
import { isBlank, keyOf, type Line } from "./fragment.js";

/** One line as the page shows it and as the file has it. */
export interface Sample {
  shown: Bytes;
  real: Bytes;
  changed: boolean;
}

/** How far back the start of a statement is looked for, and how much of each line is read. */
const LOOK_BACK = 30;
const LINE_BYTES = 400;
/** Brackets that never close would otherwise push every line further right than the last. */
const MAX_INDENT = 100;

/** Gives added lines the indentation that the page lost, inferred from the replaced and neighbouring lines. */
export class Indenter {
  inferred = false;
  private readonly intact: boolean;
  /** A collapsed page leaves one space before a changed line that was indented, and none before the others. */
  private readonly marksIndented: boolean;
  /** For a page that only respelled indentation, such as tabs as spaces. */
  private readonly respelled = new Map<Bytes, Bytes>();
  private readonly unit: Bytes;

  constructor(
    private readonly lines: Bytes[],
    samples: Sample[],
    private readonly collapsed: boolean,
  ) {
    const pairs = samples.map(({ shown, real, changed }) => ({
      shown: indentOf(shown),
      real: indentOf(real),
      changed,
    }));
    this.intact = !collapsed && pairs.every(({ shown, real }) => shown === real);
    this.marksIndented = pairs.every(({ shown, real, changed }) => !changed || (shown === "") === (real === ""));
    for (const { shown, real } of pairs) this.respelled.set(shown, real);
    if (collapsed || pairs.some(({ shown, real }) => this.respelled.get(shown) !== real)) this.respelled.clear();
    this.unit = this.intact ? "" : commonStep(lines);
  }

  /** `output` is the new file so far, and `next` the first line of the old one that follows the change. */
  restore(added: Line[], replaced: Bytes[], output: Bytes[], next: number): Bytes[] {
    if (this.intact) return added.map((line) => line.text);
    const above = output.slice(-LOOK_BACK).filter(isCode);
    const below = this.lines.slice(next, next + LOOK_BACK).find(isCode) ?? "";
    const moved = new Map(replaced.map((line) => [keyOf(line), line]));
    return added.map(({ text }, index) => {
      if (isBlank(text)) return "";
      const shown = indentOf(text);
      const body = text.slice(shown.length);
      const counterpart = index === 0 || added.length === replaced.length ? replaced[index] : undefined;
      const indent = this.indentFor(shown, body, counterpart, above, below);
      const line = indent + withOldSpacing(body, this.collapsed ? moved.get(keyOf(body)) : undefined);
      if (isCode(line)) above.push(line);
      return line;
    });
  }

  private indentFor(shown: Bytes, body: Bytes, counterpart: Bytes | undefined, above: Bytes[], below: Bytes): Bytes {
    this.inferred = true;
    if (shown === "" && this.marksIndented) return "";
    const known = this.respelled.get(shown);
    if (known !== undefined) return known;
    // Deeper or shallower than any line that was seen, on a page whose indentation still has its length.
    const tabs = [...this.respelled].find(([, real]) => /^\t+$/.test(real));
    const width = tabs ? tabs[0].length / tabs[1].length : 0;
    if (Number.isInteger(width) && width > 1 && !shown.includes("\t")) {
      return "\t".repeat(Math.floor(shown.length / width)) + " ".repeat(shown.length % width);
    }
    const guess =
      counterpart && isCode(counterpart) && closes(counterpart) === closes(body)
        ? indentOf(counterpart)
        : fromNeighbours(body, above.slice(-LOOK_BACK), below, this.unit);
    if (guess !== "" || !this.marksIndented) return guess.slice(0, MAX_INDENT);
    return indentOf(below) || this.unit;
  }
}

function fromNeighbours(body: Bytes, above: Bytes[], below: Bytes, unit: Bytes): Bytes {
  const previous = trimSpaceEnd(above.at(-1) ?? "");
  const open = openBracket(above);
  if (/^[}\])]/.test(body) && open) return indentOf(above[statementStart(above, open.line)] ?? "");
  if (open?.bracket === "(" && open.followed && !unit.includes("\t")) return " ".repeat(open.column + 1);

  const start = indentOf(above[statementStart(above, above.length - 1)] ?? "");
  if (opens(previous)) return closes(body) ? start : start + unit;
  if (closes(body)) return start.slice(0, Math.max(start.length - unit.length, 0));
  if (firstWord(body) !== "" && firstWord(body) === firstWord(below)) return indentOf(below);
  // The one statement under a condition without braces is followed by the condition's own level.
  const condition = above[statementStart(above, statementStart(above, above.length - 1) - 1)] ?? "";
  const braceless = previous.endsWith(";") && opens(condition) && !/[{:]$/.test(trimSpaceEnd(condition));
  return braceless ? indentOf(condition) : start;
}

/** The innermost bracket that is still open after the last line. */
function openBracket(lines: Bytes[]): { line: number; column: number; bracket: string; followed: boolean } | undefined {
  let depth = 0;
  for (let line = lines.length - 1; line >= 0; line--) {
    const text = trimSpaceEnd(lines[line]?.slice(0, LINE_BYTES) ?? "");
    for (let column = text.length - 1; column >= 0; column--) {
      const bracket = text.charAt(column);
      if (")]}".includes(bracket)) depth++;
      if ("([{".includes(bracket) && depth-- === 0) {
        return { line, column, bracket, followed: column < text.length - 1 };
      }
    }
  }
  return undefined;
}

/** Steps back from a line that closes parentheses to the line that opened them. */
function statementStart(lines: Bytes[], last: number): number {
  let depth = 0;
  for (let line = last; line >= 0; line--) {
    const text = lines[line]?.slice(0, LINE_BYTES) ?? "";
    depth += text.split(")").length - text.split("(").length;
    if (depth <= 0) return line;
  }
  return last;
}

function opens(line: Bytes): boolean {
  const text = trimSpaceEnd(line.slice(0, LINE_BYTES));
  if (/^[ \t]*(\/\/|\/\*|\*|#)/.test(text)) return false;
  if (/([{([:=]|\b(then|do|else))$/.test(text)) return true;
  return /^(if|else|elseif|for|foreach|while|function|macro)$/.test(firstWord(text)) && text.endsWith(")");
}

function closes(line: Bytes): boolean {
  return /^[ \t]*([}\])]|(end(if|foreach|while|function|macro)?|else|elseif|elif|fi|done|esac|except|finally)\b)/.test(
    line,
  );
}

/** Preprocessor lines and comments in the first column say nothing about the depth of the code. */
function isCode(line: Bytes): boolean {
  return !line.startsWith("#") && !isBlank(line);
}

function firstWord(line: Bytes): Bytes {
  return /^[ \t]*(\w*)/.exec(line)?.[1] ?? "";
}

/** A line that was only moved gets back the spacing inside it as well. */
function withOldSpacing(body: Bytes, old: Bytes | undefined): Bytes {
  const oldBody = trimSpaceEnd(old?.slice(indentOf(old).length) ?? "");
  return oldBody.replace(/[ \t]+/g, " ") === body ? oldBody : body;
}

/** What the file most often adds to the indentation from one line to the next. */
function commonStep(lines: Bytes[]): Bytes {
  const counts = new Map<Bytes, number>();
  let [previous, best] = ["", "  "];
  for (const indent of lines.filter(isCode).map(indentOf)) {
    const step = indent.startsWith(previous) ? indent.slice(previous.length) : "";
    previous = indent;
    if (step === "" || step === " " || step.length > 8) continue;
    counts.set(step, (counts.get(step) ?? 0) + 1);
    if ((counts.get(step) ?? 0) > (counts.get(best) ?? 0)) best = step;
  }
  return best;
}
