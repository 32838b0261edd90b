import type { Bytes } from "../base/bytes.js";

/** Python and its dialects, YAML, makefiles, and other languages whose blocks are made by indentation. */
const ENDINGS = new Set(
  `py pyi pyw pyx pxd pxi bzl bazel star bb bbappend bbclass sage mojo gd yaml yml mk mak make am
   hs lhs cabal purs elm agda idr lean fs fsi fsx nim nims scala coffee sass styl pug haml slim f for`.split(/\s+/),
);

/** Whether a line means something else at another depth. An indented file with no ending may be a script or a build file. */
export function indentationMatters(path: Bytes, data: Bytes): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  const [stem = "", ...endings] = name.replace(/\.(in|j2|jinja2?|tmpl|tpl)$/, "").split(".");
  const ending = endings.at(-1);
  if (/^(gnu)?makefile$/.test(stem)) return true;
  return ending === undefined ? /^[ \t]+[^ \t\r\n]/m.test(data) : ENDINGS.has(ending);
}

export function indentOf(line: Bytes): Bytes {
  return line.slice(0, line.search(/[^ \t]|$/));
}

export function endingOf(line: Bytes): Bytes {
  if (line.endsWith("\r\n")) return "\r\n";
  return line.endsWith("\n") ? "\n" : "";
}
