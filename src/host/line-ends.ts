// Which files the host's git would not keep byte for byte.
import { type Bytes, fromText, type Text } from "../base/bytes.js";
import { allInOrder } from "../base/turn.js";
import { importPath } from "../git/commits.js";
import { pathsIn } from "../git/listing.js";
import { below, foldersOf, type Host } from "./host.js";

/** Those of these text files in which `git add` would turn CRLF into LF. They need not exist yet. */
export async function losingCr(host: Host, paths: readonly Text[]): Promise<Text[]> {
  const input = paths.map((path) => `${fromText(path)}\0`).join("");
  const [{ autocrlf }, attributes, staged] = await allInOrder([
    host.settings(),
    host.git(["check-attr", "-z", "--stdin", "text", "crlf", "eol"], { input }),
    host.rows(["--eol"], foldersOf(paths)),
  ]);
  // For each path and attribute in turn: the path, the attribute and its value.
  const fields = attributes.split("\0");
  const hasCr = new Set(
    staged.flatMap(({ fields: [end = ""], path }) => (/^i\/(crlf|mixed)$/.test(end) ? [path] : [])),
  );
  return paths.filter((path, index) => {
    const values = [2, 5, 8].map((field) => fields[index * 9 + field]);
    const rule = values.find((value) => value !== "unspecified") ?? (autocrlf === "false" ? "unset" : "auto");
    // Where git guesses, it leaves a file alone that it has with CRLF already.
    return rule !== "unset" && !(rule === "auto" && hasCr.has(fromText(path)));
  });
}

/** The files below a folder whose bytes a commit and a checkout would not keep, by path from there. */
export async function convertedFiles(host: Host, folder: Text): Promise<Bytes[]> {
  const specs = ["ident", "filter=lfs"].map((attribute) => `:(literal,attr:${attribute})${folder}`);
  const [{ autocrlf }, rows, byFilter] = await allInOrder([
    host.settings(),
    host.rows(["--cached", "--others", "--eol"], [folder]),
    host.git(["ls-files", "-z", "--cached", "--others", "--", ...specs]),
  ]);
  const byEnding = rows.flatMap(({ fields: [, onDisk, attribute = "", eol], path }) => {
    const isText = attribute.startsWith("attr/text") || (attribute === "attr/" && autocrlf !== "false");
    const wantsCrlf = eol === "eol=crlf" || (autocrlf === "true" && eol !== "eol=lf");
    return isText && (onDisk === "w/mixed" || onDisk === (wantsCrlf ? "w/lf" : "w/crlf")) ? [path] : [];
  });
  return below(folder, [...new Set([...byEnding, ...pathsIn(byFilter)])]);
}

/**
 * What `git add` would store for those of these files on disk that it changes in more than their line ends: by `ident`,
 * an encoding or a filter. Git LFS is left out, because its pointers are of no use in a patch.
 */
export async function filteredOnceAdded(host: Host, paths: readonly Bytes[]): Promise<Map<Bytes, Bytes>> {
  const stored = new Map<Bytes, Bytes>();
  if (paths.length === 0) return stored;
  const input = paths.map((path) => `${path}\0`).join("");
  const attributes = ["filter", "ident", "working-tree-encoding"];
  const fields = (await host.git(["check-attr", "-z", "--stdin", ...attributes], { input })).split("\0");
  for (const [index, path] of paths.entries()) {
    const values = [2, 5, 8].map((field) => fields[index * 9 + field]);
    if (values[0] === "lfs" || values.every((value) => value === "unspecified" || value === "unset")) continue;
    // Git fails on a file that is not in the stated encoding, which it therefore did not write.
    const options = { input: `${importPath(fromText(host.prefix) + path)}\n`, allow: [128] };
    const id = (await host.git(["hash-object", "-w", "--stdin-paths"], options)).trim();
    const [data] = id === "" ? [] : await host.blobs([id]);
    if (data !== undefined) stored.set(path, data);
  }
  return stored;
}

/** The id that `git add` would give a file on disk. */
export async function idOnceAdded(host: Host, path: Bytes): Promise<string> {
  const input = `${importPath(fromText(host.prefix) + path)}\n`;
  return (await host.git(["hash-object", "--stdin-paths"], { input })).trim();
}
