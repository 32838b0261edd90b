import type { Bytes } from "../base/bytes.js";
import type { Hunk } from "./model.js";

/** A hunk as the lines that it expects and the lines that it leaves. */
export interface Image {
  before: Bytes[];
  after: Bytes[];
  /** How many context lines stand before the first changed line, and after the last. */
  leading: number;
  trailing: number;
}

export function imageOf(hunk: Hunk): Image {
  const { lines } = hunk;
  const first = lines.findIndex((line) => line.sign !== " ");
  return {
    before: lines.filter((line) => line.sign !== "+").map((line) => line.text),
    after: lines.filter((line) => line.sign !== "-").map((line) => line.text),
    leading: first < 0 ? lines.length : first,
    trailing: first < 0 ? 0 : lines.length - 1 - lines.findLastIndex((line) => line.sign !== " "),
  };
}

export function withCrlf(image: Image): Image {
  const convert = (line: Bytes): Bytes => line.replace(/\r?\n$/, "\r\n");
  return { ...image, before: image.before.map(convert), after: image.after.map(convert) };
}

/** The same change with up to `top` and `bottom` context lines left off. */
export function withoutContext(image: Image, top: number, bottom: number): Image {
  const [head, tail] = [Math.min(top, image.leading), Math.min(bottom, image.trailing)];
  return {
    before: image.before.slice(head, image.before.length - tail),
    after: image.after.slice(head, image.after.length - tail),
    leading: image.leading - head,
    trailing: image.trailing - tail,
  };
}
