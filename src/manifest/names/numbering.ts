import { shellWord } from "../../base/text.js";
import type { Manifest } from "../manifest.js";
import { variantsOf } from "../manifest.js";

/** The numbers that patch files' names start with. A build that loops over sorted names takes its order from them. */

import { posix } from "node:path";
import { fromText } from "../../base/bytes.js";
import type { Problem } from "../../report/schema.js";
import { packageNameOrder } from "./package-names.js";

const NUMBER = /^(\d{1,15})([a-z]{0,2})([-_.])/;
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

/** The start of `0012a-name.patch`. The letters put a patch between two numbers that leave no room. */
interface Label {
  digits: string;
  letters: string;
  separator: string;
}

/** How one queue numbers its names. */
export class Numbering {
  /** Most names have a number. */
  readonly isUsed: boolean;
  /** Most names have a number and then words, unlike `1.patch`. */
  readonly hasWords: boolean;
  private readonly widths: Set<number>;
  private readonly width: number;
  private readonly separator: string;
  private readonly step: number;
  private highest: number;

  constructor(private readonly files: readonly string[]) {
    this.widths = new Set(files.flatMap((file) => /^\d+(?=[-_.])/.exec(file)?.[0].length ?? []));
    const labels = files.flatMap((file) => this.labelOf(file) ?? []);
    const worded = labels.filter(({ separator }) => separator !== ".");
    const numbers = labels.map(({ digits }) => Number(digits));
    this.isUsed = 2 * labels.length >= files.length;
    this.hasWords = worded.length > 0 && 2 * worded.length >= files.length;
    this.width = (this.isUsed ? labels.at(-1)?.digits.length : undefined) ?? 4;
    this.widths.add(this.width);
    this.separator = worded.at(-1)?.separator ?? "-";
    this.highest = numbers.reduce((most, number) => Math.max(most, number), 0);
    this.step = numbers.length > 1 && this.highest > 0 && numbers.every((number) => number % 10 === 0) ? 10 : 1;
  }

  hasNumber(file: string): boolean {
    return this.labelOf(file) !== undefined;
  }

  withoutNumber(file: string): string {
    return (this.labelOf(file)?.separator ?? ".") === "." ? file : file.replace(NUMBER, "");
  }

  /** Numbered names for a patch that goes after `previous`, or last if there is no `next`. The best comes first. */
  namesFor(words: string, previous: string | undefined, next: string | undefined): string[] {
    const label = previous === undefined ? undefined : this.labelOf(previous);
    const number = next === undefined ? this.highest : Number(label?.digits ?? 0);
    const limit = Number((next !== undefined && this.labelOf(next)?.digits) || Number.POSITIVE_INFINITY);
    const starts = [number + this.step, number + 1]
      .filter((each) => each < limit)
      .map((each) => String(each).padStart(label?.digits.length ?? this.width, "0"));
    if (label) {
      const stems = [label.letters.slice(0, -1), label.letters].filter((letters) => letters.length < 2);
      starts.push(
        ...stems.flatMap((stem) => LETTERS.map((letter) => label.digits + stem + letter)),
        label.digits + label.letters,
      );
    }
    const names = starts.map((start) => start + this.separator + words);
    // Where even letters leave no room, a longer form of the previous name still sorts directly after it.
    const stem = label && previous?.replace(/\.[^./]*$/, "");
    if (stem) names.push(...["", "0", "00", "000", "0000"].map((zeros) => `${stem}_${zeros}${words}`));
    const fitting = names.filter((name) => sortsBetween(previous, name, next));
    return [...fitting, ...names, String(this.highest + 1).padStart(this.width, "0") + this.separator + words];
  }

  /** Later numbers go on from this name's. */
  record(file: string): void {
    this.highest = Math.max(this.highest, Number(this.labelOf(file)?.digits ?? 0));
  }

  /** Every name, numbered by its place. Where the numbers start, their step and their width stay, as far as they can. */
  renumbered(): string[] {
    const { files, step } = this;
    const first = files.some((file) => /^0+[-_.]/.test(file)) ? 0 : step;
    const width = Math.max(this.width, String(first + step * (files.length - 1)).length);
    const isBare = files.every((file) => /^\d+\.\w+$/.test(file));
    return files.map((file, index) => {
      const digits = String(first + step * index).padStart(width, "0");
      const name = posix.basename(file);
      const words = this.withoutNumber(name).replace(/^\d+[-_]/, (number) => (name === file ? number : ""));
      return isBare ? file.replace(/^\d+/, digits) : posix.join(posix.dirname(file), digits + this.separator + words);
    });
  }

  private labelOf(file: string): Label | undefined {
    const [, digits = "", letters = "", separator = ""] = NUMBER.exec(file) ?? [];
    // The width tells `0003a-fix` from `3d-fix`.
    return this.widths.has(digits.length) ? { digits, letters, separator } : undefined;
  }
}

/** In the order of bytes, as make, CMake and a shell in the C locale sort. */
export function sortsBetween(previous: string | undefined, name: string, next: string | undefined): boolean {
  const bytes = fromText(name);
  return (previous === undefined || fromText(previous) < bytes) && (next === undefined || bytes < fromText(next));
}

/** A warning if the names are numbered, and sort in another order than the queue's. `tree` is a shell word. */
export function nameOrder(manifest: Manifest, queue: readonly { file: string }[]): Problem[] {
  // Such a build reads a list, and does not loop over the files.
  const hasList =
    manifest.recipe ||
    manifest.series !== undefined ||
    manifest.references?.some(({ text }) => text.includes("{patch}"));
  if (hasList || variantsOf(manifest).length > 0) return [];
  const files = queue.map(({ file }) => file);
  const at = files.findIndex((file, index) => !sortsBetween(files[index - 1], file, undefined));
  if (!new Numbering(files).hasWords) return packageNameOrder(files, shellWord(manifest.name));
  if (at < 0) return [];
  const message = `${files[at]} comes after ${files[at - 1]} in the queue, but before it by name, so a loop over the files applies them in another order`;
  return [
    {
      code: "name-order",
      message,
      hint: `number the names in the queue's order with: patchq rename ${shellWord(manifest.name)} --renumber`,
    },
  ];
}
