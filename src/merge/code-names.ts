// Names in source code, told by their spelling. No language is parsed, so each test here prefers to miss a name.

import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import type { LineList } from "../base/lines.js";
import { diffLines } from "../patch/diff.js";
import { trimSpace } from "../patch/mail.js";
import { hasWholeWord, LETTER, tally, wordsOf } from "./tokens.js";

/** Words joined into one name: a package, a namespace, a header's path or a version. */
const JOINED = `${LETTER}+(?:(?:[./-]|::)${LETTER}+)*`;
const NAMES = new RegExp(JOINED, "g");
const WORDS = new RegExp(`${LETTER}+`, "g");
const ONE_NAME = new RegExp(`^${JOINED}$`);
const COMMENT =
  /^[ \t]*(?:\*(?:[ \t/]|\r?$)|#(?![ \t]*(?:define|if|ifdef|ifndef|elif|include|undef)\b)|dnl |-- ).*|\/\*.*?(?:\*\/|$)|(?<!:)\/\/.*|<!--.*?(?:-->|$)/gm;
const PROSE =
  /^(?:.*\.(?:md|markdown|rst|adoc|texi|po|patch|diff|\d)|(?!CMakeLists).*\.txt|README.*|NEWS|ChangeLog|CHANGES)$/i;
const SHORTEST_NAME = 4;
/** A longer line is data, or made by a program. */
const LONGEST_LINE = 1000;
const MOST_PARTS = 12;
/** How many of a name's lines in one file are compared with what upstream wrote there. */
const MOST_VOTES = 20;

export function isProse(path: Bytes): boolean {
  return PROSE.test(posix.basename(path));
}

/** The names that a line uses outside comments. Of `a.b.c` they are the words, then `a.b`, then `a.b.c`. */
export function namesIn(line: Bytes): Bytes[] {
  if (line.length > LONGEST_LINE) return [];
  const code = line.replace(COMMENT, " ");
  const names = [...code.matchAll(NAMES)].flatMap(({ 0: joined, index }) => {
    const parts = [...joined.matchAll(WORDS)].slice(0, MOST_PARTS);
    const isCode = ({ 0: word, index: at }: RegExpExecArray): boolean =>
      !/^\d/.test(word) && (/_|.[A-Z]/.test(word) || code[index + at + word.length] === "(");
    const ends = parts.slice(1).map((part) => part.index + part[0].length);
    return [...parts.filter(isCode).map(([word]) => word), ...ends.map((end) => joined.slice(0, end))];
  });
  return names.filter((name) => name.length >= SHORTEST_NAME);
}

export function partsOf(name: Bytes): number {
  return wordsOf(name).length;
}

/** What stands before a name that is being used, where another word would be its type. */
const USING =
  /\b(?:return|new|else|throw|throws|case|import|if|ifdef|ifndef|elif|while|not|and|or|in|is|await|yield|goto|extends|implements|instanceof|delete|do|then)[ \t*&]+$/;
const TYPE_BEFORE = /(?:\w|\w>|\[\])(?:[ \t]+[*&]*|[*&]+[ \t]*)$/;
const KEYWORD_BEFORE =
  /\b(?:define|class|struct|enum|union|interface|trait|namespace|def|fn|func|function|macro|option|set|as|for|AC_DEFINE|AC_SUBST|AM_CONDITIONAL)[ \t([]+$/i;

/** Whether a line defines a word: as a macro, a type, a function, a variable, a key or an item of an enum. */
export function defines(line: Bytes, word: Bytes): boolean {
  if (line.length > LONGEST_LINE) return false;
  return [...line.matchAll(new RegExp(`(?<!${LETTER})${word}(?!${LETTER})`, "g"))].some(({ index }) => {
    const [before, after] = [line.slice(0, index), trimSpace(line.slice(index + word.length))];
    if (KEYWORD_BEFORE.test(before) || (/(?:^[ \t]*|\bself\.|-D)$/.test(before) && /^[:?]?=(?!=)/.test(after)))
      return true;
    if (trimSpace(before) === "")
      return /^(?::(?!:)|,$|\(\) *\{)/.test(after) || (before === "" && /^\([^;]*$/.test(after));
    return TYPE_BEFORE.test(before) && !USING.test(before) && /^(?:[=;,()[:]|$)/.test(after);
  });
}

/** For each line of a file that had a name, the new name that stands there now in an otherwise equal line. */
export function successorsOf(name: Bytes, before: LineList, after: LineList, had: (name: Bytes) => boolean): Bytes[] {
  const edits = diffLines(before, after).map(({ a, b }) => ({
    removed: before.slice(a.start, a.end),
    added: after.slice(b.start, b.end),
  }));
  const allAdded = edits.flatMap(({ added }) => added);
  const whole = new RegExp(`(?<!${LETTER})${name.replaceAll(".", "\\.")}(?!${LETTER})`);
  const uses = edits.flatMap(({ removed, added }) =>
    removed.filter((line) => hasWholeWord(line, name)).map((line) => ({ around: trimSpace(line).split(whole), added })),
  );
  return uses.slice(0, MOST_VOTES).flatMap(({ around, added }) => {
    const among = (lines: Bytes[]): Bytes[] =>
      [...new Set(lines.flatMap((line) => filling(around, trimSpace(line)) ?? []))].filter((other) => !had(other));
    // Sorted lines, such as imports, move when their name changes.
    const found = [added, allAdded].map(among).find((names) => names.length > 0) ?? [];
    const alike = found.length > 1 ? found.filter((other) => isAlike(name, other)) : found;
    return alike.length === 1 ? alike : [];
  });
}

/** The item that more than half of a list is, and how often. */
export function majorityOf(names: readonly Bytes[]): [Bytes, number] | undefined {
  return [...tally(names)].find(([, times]) => 2 * times > names.length);
}

/** The name that makes a line when it is put between these texts. */
function filling(around: Bytes[], line: Bytes): Bytes | undefined {
  const start = around[0]?.length ?? 0;
  const name = line.slice(start, start + (line.length - around.join("").length) / (around.length - 1));
  return around.join(name) === line && ONE_NAME.test(name) ? name : undefined;
}

function isAlike(a: Bytes, b: Bytes): boolean {
  const lastWord = (name: Bytes): Bytes | undefined => wordsOf(name).at(-1)?.replaceAll("_", "").toLowerCase();
  return lastWord(a) === lastWord(b);
}
