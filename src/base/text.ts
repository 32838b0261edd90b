import { LOGIN } from "./address.js";
import type { Text } from "./bytes.js";

/** Makes untrusted text safe on one line of a terminal: control and direction characters become visible. */
export function printable(text: Text): Text {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (character === "\t") return character;
    if (code < 0x20) return String.fromCharCode(0x2400 + code);
    return code === 0x7f ? "\u2421" : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

/** Removes the user name, password and query (which may hold a token) from every URL in a text. */
export function redact(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s"]+/g, (url) => url.replace(LOGIN, "").replace(/\?[^']*/, ""));
}

/** `count(2, "patch", "patches")` is "2 patches". */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

export function shortId(id: string): string {
  return id.slice(0, 10);
}

/** One word of a command that is offered for pasting into a shell. */
export function shellWord(word: Text): Text {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
