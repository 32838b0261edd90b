import type { Bytes } from "../base/bytes.js";
import type { Range } from "../patch/model.js";
import { hasWord } from "./tokens.js";

/** Literals, keywords and built-in types of common languages, in lower case. Each use of one is its own choice. */
const RESERVED = new Set(
  `true false yes no y n on off enable enabled disable disabled none null nil nullptr undefined nan default auto
  if else elif elsif elseif then fi endif ifdef ifndef ifeq ifneq define undef include unless for foreach while until do
  done switch case break continue return goto yield await async try catch except finally throw raise pass end and or not
  in is as new delete this self super const constexpr static extern inline volatile register virtual override final
  public private protected let var val mut pub def fn func function class struct union enum typedef using import from
  export void bool boolean char short int long float double signed unsigned`.split(/\s+/),
);

/** Whether a token names something. Numbers, literals and keywords mean the same everywhere, so nobody renames them. */
export function isName(token: Bytes): boolean {
  return hasWord(token) && !/^\d/.test(token) && !RESERVED.has(token.toLowerCase());
}

/** What may stand between a setting and its value, or between two arguments. */
const SEPARATOR = /^[=:>,]$/;
const QUALIFIER = /^(?:\.|::|->)$/;
/** After these words comes a name that is defined elsewhere, and no choice of value. */
const REFERS = /^(?:import|from|include|use|using|namespace|return)$/;

/**
 * Whether some of a line's tokens are all that a setting is given, with or without a qualifier: `mode = Mode.FAST`,
 * `mode: "fast"`, `#define MODE fast`, `Mode fast`, `set(mode, FAST)` or `<mode>fast</mode>`.
 */
export function isWholeValue(tokens: readonly Bytes[], { start, end }: Range): boolean {
  let at = start;
  for (let skip = qualifierBefore(tokens, at); skip > 0; skip = qualifierBefore(tokens, at)) at -= skip;
  if (/^["']$/.test(tokens[at - 1] ?? "")) at--;
  const before = tokens[at - 1] ?? "";
  const isGiven = SEPARATOR.test(before) || (hasWord(before) && !REFERS.test(before)) || /^["']$/.test(before);
  const rest = tokens.slice(end, end + 4).join("");
  return isGiven && /^(?:["']|$|[;,)\]}#]|\/[/*]|<\/)/.test(rest);
}

/** How many tokens a qualifier such as `Mode.` or `Mode::` takes up before `at`, if there is one. */
function qualifierBefore(tokens: readonly Bytes[], at: number): number {
  const length = [1, 2].find((n) => at > n && QUALIFIER.test(tokens.slice(at - n, at).join("")));
  return length && hasWord(tokens[at - length - 1] ?? "") ? length + 1 : 0;
}
