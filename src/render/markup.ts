import { printable } from "../base/text.js";

/**
 * One line as XML or HTML text, or as a quoted attribute. XML 1.0 has no way to write most control characters,
 * half a surrogate pair or U+FFFE, so they are replaced. `::` and `##` become references for the sake of CI logs.
 */
export function escaped(line: string): string {
  return printable(line)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"']|:(?=:)|#(?=#)/g, (character) => `&#${character.charCodeAt(0)};`);
}
