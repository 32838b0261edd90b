// Reads which patches a build file names, in any language. Nothing is evaluated: a variable stands for any text.

import { type Bytes, toText } from "../base/bytes.js";
import { COMMENT_SIGN } from "../manifest/references/text.js";

export interface Mention {
  line: number;
  /** The file's name, with `*` for each variable. */
  name: string;
  /** The folders before the name, from the last variable on. */
  folders: string[];
  /** The quote and the path before the name. The items of one list have the same. */
  spelling: string;
  isUrl: boolean;
}

export interface BuildFile {
  path: string;
  /** Without comments. */
  lines: string[];
  mentions: Mention[];
}

/** A build file, and those of its mentions that mean a patch of the queue. */
export interface Naming {
  file: BuildFile;
  own: (Mention & { path: string })[];
}

export const PATCH_ENDING = /\.(patch|diff)(\.(gz|xz|bz2|zst))?$/;

const VARIABLE = /[$%]?\{[^{}\s]{0,200}\}|\$\([\w.-]{1,200}\)|[$%]\w+/g;
const WORD = /(["']?)([\w.+@~/:*\u0080-\uffff-]+)/g;
const LONGEST_PATH = 4096;

export function readBuildFile(path: string, data: Bytes): BuildFile {
  // An RPM's changelog tells of patches that are long gone.
  const [text = ""] = toText(data).split(/^%changelog\b/m, 1);
  const lines = text.split("\n").map((line) => line.split(COMMENT_SIGN, 1)[0] ?? "");
  return { path, lines, mentions: lines.flatMap((line, index) => mentionsIn(line, index + 1)) };
}

function mentionsIn(text: string, line: number): Mention[] {
  const mentions: Mention[] = [];
  for (const [, quote, word = ""] of text.replace(VARIABLE, "*").matchAll(WORD)) {
    if (word.length > LONGEST_PATH || !PATCH_ENDING.test(word)) continue;
    // A colon parts a Bazel label.
    const folders = word.replace(/^file:/, "").split(/[/:]/);
    const name = folders.pop() ?? "";
    const known = folders.slice(folders.findLastIndex((folder) => /[*@]|^\.\.$/.test(folder)) + 1);
    mentions.push({
      line,
      name,
      folders: known.filter((folder) => folder !== "" && folder !== "."),
      spelling: quote + word.slice(0, -name.length),
      isUrl: /(?<!file):\/\//.test(word),
    });
  }
  return mentions;
}

/** Whether a mention may mean this file of the project. A build may have the project in a folder of its own. */
export function mayMean({ name, folders, isUrl }: Mention, path: string): boolean {
  const [own = "", ...above] = path.split("/").reverse();
  const [head = "", ...rest] = name.split("*");
  const isNamed = rest.length === 0 ? name === own : own.startsWith(head) && own.endsWith(rest.at(-1) ?? "");
  return !isUrl && isNamed && above.slice(0, folders.length).every((folder, n) => folder === folders.at(-1 - n));
}
