import type { Bytes } from "../base/bytes.js";
import { forEachLine } from "./hunk-body.js";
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
  const image: Image = { before: [], after: [], leading: 0, trailing: 0 };
  let hasChange = false;
  forEachLine(hunk, (sign, start, end) => {
    const text = hunk.body.slice(start, end);
    if (sign !== "+") image.before.push(text);
    if (sign !== "-") image.after.push(text);
    hasChange ||= sign !== " ";
    if (hasChange) image.trailing = sign === " " ? image.trailing + 1 : 0;
    else image.leading++;
  });
  return image;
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
