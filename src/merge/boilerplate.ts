import { type Bytes, splitLines } from "../base/bytes.js";
import { hasWord } from "./tokens.js";

const BLOCK_COMMENTS = Object.entries({
  "/*": "*/",
  "<!--": "-->",
  '"""': '"""',
  "'''": "'''",
  "(* ": "*)",
  "{- ": "-}",
  "--[[": "]]",
  "#[[": "]]",
});
const LINE_COMMENT = /^(?:\/\/|#(?![ \t]*(?:define|undef|include|import)\b)|--|;|%[ %]|!|\.\. |\.\\"|dnl\b|@?rem\b)/i;
const IMPORT = /^(?:#[ \t]*(?:include|import)|import|from [\w.]+ import|package|using|use|require|namespace)\b/;
const LICENCE = /copyright|licen[cs]e|spdx/i;

/**
 * The lines that tell a file from the others of its project. Unrelated files share their licence, other comments,
 * imports and braces. A file that has only imports is told by those, and one that has only comments by them, unless they
 * are a licence.
 */
export function withoutBoilerplate(data: Bytes): Bytes {
  const code: Bytes[] = [];
  const imports: Bytes[] = [];
  let closer: string | undefined;
  for (const line of splitLines(data)) {
    const text = line.replace(/^(?:\xef\xbb\xbf)?[ \t]*/, "");
    const opened = closer ? undefined : BLOCK_COMMENTS.find(([opener]) => text.startsWith(opener));
    closer ??= opened?.[1];
    if (closer) closer = text.includes(closer, opened?.[0].length) ? undefined : closer;
    else if (hasWord(text) && !LINE_COMMENT.test(text)) (IMPORT.test(text) ? imports : code).push(line);
  }
  return code.join("") || imports.join("") || (LICENCE.test(data) ? "" : data);
}
