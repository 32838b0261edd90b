import picomatch from "picomatch";
import { type Bytes, toText } from "../base/bytes.js";
import { tidyPath } from "./manifest-schema.js";

/** Matches paths from the top of a tree. A glob that matches a folder matches all below it. */
export function pathMatcher(globs: readonly string[]): (path: Bytes) => boolean {
  if (globs.length === 0) return () => false;
  const patterns = globs.map((glob) => tidyPath(glob).replace(/^\//, "")).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true, nonegate: true });
  return (path) => matches(toText(path));
}
