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

/** Whether some of a line's tokens are all that a setting is given, as in `mode = fast`, `mode: "fast"` or `#define MODE fast`. */
export function isWholeValue(tokens: readonly Bytes[], { start, end }: Range): boolean {
  const at = /^["']$/.test(tokens[start - 1] ?? "") ? start - 1 : start;
  const [second = "", first = ""] = [tokens[at - 2], tokens[at - 1]];
  const isAssigned = first === "=" || (first === ":" && second !== ":") || (at === 3 && tokens[1] === "define");
  const rest = tokens.slice(end, end + 4).join("");
  return isAssigned && /^["']?(?:$|[;,)#]|\/[/*])/.test(rest);
}
