import picomatch from "picomatch";
import { type Bytes, toText } from "./bytes.js";
import { isWithin, tidyPath } from "./paths.js";

/** Matches paths from the top of a tree. A glob that matches a folder matches all below it. */
export function pathMatcher(globs: readonly string[]): (path: Bytes) => boolean {
  if (globs.length === 0) return () => false;
  const names = globs.map(fromTop);
  const patterns = names.filter(Boolean).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true, nonegate: true, windows: false });
  return (path) => {
    const text = toText(path);
    // A name such as app/(test) means itself, though it also reads as a pattern.
    return matches(text) || names.some((name) => isWithin(text, name));
  };
}

/** The file or folder that holds all that a glob can match. */
export function globBase(glob: string): string {
  return picomatch.scan(fromTop(glob), { nonegate: true, unescape: true }).base;
}

function fromTop(glob: string): string {
  return tidyPath(glob).replace(/^\/+/, "");
}
