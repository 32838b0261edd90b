import picomatch from "picomatch";
import { type Bytes, toText } from "../base/bytes.js";
import { isWithin } from "../base/paths.js";
import { tidyPath } from "./values.js";

/** Matches paths from the top of a tree. A glob that matches a folder matches all below it. */
export function pathMatcher(globs: readonly string[]): (path: Bytes) => boolean {
  if (globs.length === 0) return () => false;
  const names = globs.map((glob) => tidyPath(glob).replace(/^\/+/, ""));
  const patterns = names.filter(Boolean).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true, nonegate: true, windows: false });
  return (path) => {
    const text = toText(path);
    // A name such as app/(test) means itself, though it also reads as a pattern.
    return matches(text) || names.some((name) => isWithin(text, name));
  };
}
