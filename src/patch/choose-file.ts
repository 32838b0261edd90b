import { type Bytes, toText } from "../base/bytes.js";
import { printable } from "../base/text.js";
import { linesIn } from "./hunk-body.js";
import type { Guess, ReadFile, Section } from "./model.js";

/** The files that a section reads and writes in one tree. */
interface Choice {
  from?: Bytes;
  to?: Bytes;
  /** `git apply` makes the same choice. */
  portable: boolean;
  guess?: Guess;
}

/** A plain diff's two names mean one file: the one that exists, or else git's choice. `hasContext` is asked of the whole patch. */
export function chooseFile(section: Section, read: ReadFile, hasContext: () => boolean): Choice {
  const { oldPath, newPath, names } = section;
  let choice: Choice = { from: oldPath, to: newPath, portable: true };
  if (names) {
    const usual = nameForGit(names);
    const other = usual === names[0] ? names[1] : names[0];
    const path = read(usual) || !read(other) || (oldPath === undefined && !section.mayExist) ? usual : other;
    choice = { from: oldPath && path, to: newPath && path, portable: path === usual };
    const isOpen = read(usual) ? read(other) !== undefined : oldPath === undefined && !read(other);
    if (isOpen && nameForPatch(names) !== path) {
      const [taken, left] = [path, other].map((name) => printable(toText(name)));
      const message = `the diff has two names for one file; git takes ${taken}, and GNU patch takes ${left}`;
      choice.guess = { code: "file-guessed", message };
    }
  }
  const present = section.mayExist && choice.to !== undefined ? read(choice.to)?.data : undefined;
  // A file that begins with the lines has them already, whichever was meant.
  if (
    !present ||
    present.startsWith(
      linesIn(section.hunks[0] ?? { body: "" })
        .map(({ text }) => text)
        .join(""),
    )
  )
    return choice;
  const message = `the file ${printable(toText(choice.to ?? ""))} exists, so this hunk may add lines at its top, or be meant to create it`;
  // Only `diff -U0` writes this for lines at the top, and that gives no hunk any context.
  const guess: Guess = { code: "place-guessed", message, ...(hasContext() ? { needsBase: true } : { isUsual: true }) };
  return { ...choice, from: choice.to, portable: false, guess };
}

/** The new name, unless it is the old one with an ending: `f` of `f` and `f.new`. */
export function nameForGit([from, to]: readonly [Bytes, Bytes]): Bytes {
  return to.startsWith(from) ? from : to;
}

/** The name with the fewest folders, then the shortest last part, then the shortest, then the old one. */
export function nameForPatch([from, to]: readonly [Bytes, Bytes]): Bytes {
  const [a, b] = [from.split("/"), to.split("/")];
  const order = a.length - b.length || (a.at(-1)?.length ?? 0) - (b.at(-1)?.length ?? 0) || from.length - to.length;
  return order <= 0 ? from : to;
}
