import type { Bytes } from "../base/bytes.js";

/** A bracket, a block comment or an `#if` that has no partner. */
export interface Imbalance {
  /** The token as it is written: `{`, `#endif` and so on. */
  token: string;
  /** In the result, from 1. */
  line: number;
}

/** One file before and after a merge. A file that does not exist is empty. */
export type MergeSides = Record<"base" | "upstream" | "patch" | "result", Bytes>;

type Pair = "comment" | "nested comment" | "#if" | "{" | "(" | "[";

/** For each kind of pair, the first token that breaks it, and its offset. */
type Faults = Map<Pair, { token: string; at: number }>;

/** A broken comment hides or uncovers brackets, so it is the cause to name. */
const CAUSES_FIRST: Pair[] = ["comment", "nested comment", "#if", "{", "(", "["];
const OPENERS: Record<string, Pair> = { "}": "{", ")": "(", "]": "[" };

/** Files in which `#` starts a comment, and a slash before a star is a glob. */
const HASH_COMMENTS =
  /(^|\/)((gnu)?makefile[^/]*|cmakelists\.txt|configure|build|workspace|kconfig|dockerfile)$|\.(py|pyi|pyx|sh|bash|rb|pl|pm|cmake|mk|mak|am|ac|m4|ya?ml|toml|bzl|bazel|build|gni?|conf|cfg|nix|tcl)(\.in)?$/i;
// A string ends on its line and has a bounded length, so that an apostrophe in prose costs little and hides little.
const COMMON = String.raw`\\[^]|"(?:[^"\\\n]|\\[^]){0,2000}"|'(?:[^'\\\n]|\\.){0,200}'|[(){}[\]]`;
const C_TOKEN = new RegExp(String.raw`/\*|\*/(?![*/])|//.*|^[ \t]*#[ \t]*(?:if(?:n?def)?|endif)\b|${COMMON}`, "gm");
const HASH_TOKEN = new RegExp(String.raw`"""|'''|(?<![$\w{])#.*|${COMMON}`, "g");

/**
 * What no longer pairs up in a merge's result, although that kind of token did on all three sides. This is a scan and
 * not a parser: where it misreads a language, it misreads the three sides too, and then says nothing.
 */
export function findImbalance(path: Bytes, { result, ...sides }: MergeSides): Imbalance | undefined {
  const texts = [...new Set(Object.values(sides))];
  if (texts.includes(result)) return undefined;
  const faults = faultsIn(path, result);
  for (const text of texts) if (faults.size > 0) for (const pair of faultsIn(path, text).keys()) faults.delete(pair);
  const [first] = CAUSES_FIRST.flatMap((pair) => faults.get(pair) ?? []);
  return first && { token: first.token, line: result.slice(0, first.at).split("\n").length };
}

function faultsIn(path: Bytes, text: Bytes): Faults {
  const faults: Faults = new Map();
  const unclosed = new Map<Pair, number[]>(CAUSES_FIRST.map((pair) => [pair, []]));
  const fault = (pair: Pair, token: string, at: number): unknown => faults.has(pair) || faults.set(pair, { token, at });
  const scanner = new RegExp(HASH_COMMENTS.test(path) ? HASH_TOKEN : C_TOKEN);
  for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
    const { 0: token, index: at } = match;
    const directive = scanner.multiline ? /^\s*#\s*(if|endif)/.exec(token)?.[1] : undefined;
    const closed = directive === "endif" ? "#if" : token.length === 1 ? OPENERS[token] : undefined;
    if (token === "/*" || token === '"""' || token === "'''") {
      const end = text.indexOf(token === "/*" ? "*/" : token, scanner.lastIndex);
      // A comment that lost its end runs on to the end of the next one.
      if (end < 0) fault("comment", token, at);
      else if (token === "/*" && text.slice(at + 2, end).includes("/*")) fault("nested comment", token, at);
      scanner.lastIndex = end < 0 ? text.length : end + token.length;
    } else if (token === "*/") fault("comment", token, at);
    else if (closed) {
      if (unclosed.get(closed)?.pop() === undefined) fault(closed, directive ? "#endif" : token, at);
    } else if (directive || token.length === 1) unclosed.get(directive ? "#if" : (token as Pair))?.push(at);
  }
  for (const [pair, offsets] of unclosed) for (const at of offsets.slice(-1)) fault(pair, pair, at);
  return faults;
}
