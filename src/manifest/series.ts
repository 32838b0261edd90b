import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { fromText, toText, withoutSpace } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { pathMatcher } from "../base/globs.js";
import { isWithin } from "../base/paths.js";
import { parseSeries } from "../import/series.js";
import { BYTE_ORDER_MARK } from "../patch/mail.js";
import { unsafeReason } from "../patch/path.js";
import type { ListLines, ListRow, NextEntry } from "./list-edit.js";
import { rowsOf, withComments } from "./list-edit.js";
import type { Manifest } from "./manifest.js";
import { isBaseFile } from "./manifest.js";
import { STATE } from "./project.js";

/** A manifest with the queue that its series file lists. */
export function withSeries(manifest: Manifest, series: string, source: Bytes): Manifest {
  const patches = parseSeries(source, series).map(({ file, strip }) => ({
    file,
    strip: strip === 1 ? undefined : strip,
  }));
  const lines = linesOf(source).flatMap((line, index) => (isEntry(line) ? [index + 1] : []));
  const paths = new Set<string>();
  for (const [index, { file }] of patches.entries()) {
    const path = posix.join(manifest.folder, file);
    const isOwn = isBaseFile(posix.basename(file)) || path === series || path === manifest.file;
    const fault = isOwn ? "is no patch" : paths.has(path) ? "is listed twice" : outsideFault(manifest, path);
    if (fault) throw new PatchqError("series-invalid", `this file ${fault}`, { file: series, line: lines[index] });
    paths.add(path);
  }
  const isPatch = ({ file }: { file: string }): boolean => paths.has(file);
  const reference = manifest.references?.findIndex(isPatch) ?? -1;
  if (reference >= 0)
    throw new PatchqError("manifest-invalid", "patchq writes this patch itself, so it cannot be a reference", {
      file: manifest.file,
      line: manifest.lineOf("references", reference, "file"),
    });
  return {
    ...manifest,
    patches,
    seriesSource: source,
    placeOfPatch: (index) => ({ file: series, line: lines[index] ?? 1 }),
  };
}

/** patchq rewrites a patch, so one outside the folder must be a file of the project that nothing else writes. */
function outsideFault({ folder, tree, keep }: Manifest, path: string): string | undefined {
  if (isWithin(path, folder)) return undefined;
  if (unsafeReason(fromText(path)) || isWithin(path, STATE)) return "is outside the project's own files";
  const isVendored = isWithin(path, tree) && !pathMatcher(keep)(fromText(path.slice(tree.length + 1)));
  return isVendored ? "is in the tree; name it in `keep`" : undefined;
}

/** The series file with another queue. Comments, options and line ends stay as they are. */
export function editSeries({ patches, series = "", seriesSource = "" }: Manifest, next: readonly NextEntry[]): Bytes {
  const rows = rowsOf(patches, next);
  if (
    rows.length === patches.length &&
    rows.every(({ entry, old }, n) => old?.index === n && old.entry.file === entry.file)
  )
    return seriesSource;
  const eol = /\r\n|\r|\n/.exec(seriesSource)?.[0] ?? "\n";
  const mark = seriesSource.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const items: ListLines[] = [];
  let [head, comments] = [mark, ""];
  for (const line of linesOf(seriesSource.slice(mark.length))) {
    const ended = /[\r\n]$/.test(line) ? line : line + eol;
    if (isEntry(line)) items.push({ comments, body: ended });
    comments = isEntry(line) ? "" : comments + ended;
    // A comment at the top that a blank line sets apart is about the file, and does not move with the first patch.
    if (items.length === 0 && withoutSpace(line) === "") [head, comments] = [head + comments, ""];
  }
  const write = ({ entry: { file, strip, when }, old }: ListRow): Bytes => {
    if (/\s|^#/.test(file) || when) {
      const message = when
        ? "a series file cannot say that a patch belongs to a variant"
        : `a series file cannot list the name ${file}`;
      throw new PatchqError("series-invalid", message, { file: series });
    }
    if (!old) return `${fromText(file)}${strip === undefined ? "" : ` -p${strip}`}${eol}`;
    const { body } = required(items[old.index]);
    return old.entry.file === file ? body : body.replace(/[^ \t\r\n]+/, () => fromText(file));
  };
  const listed = withComments(items, rows, write);
  return items.length > 0 ? head + listed + comments : head + comments + listed;
}

/** The words of a series file's comments. A patch that is named there was switched off on purpose. */
export function commentedOut({ seriesSource = "" }: Manifest): Set<string> {
  const comments = linesOf(seriesSource).filter((line) => !isEntry(line));
  return new Set(comments.flatMap((line) => toText(line).split(/[\s#]+/)));
}

function linesOf(source: Bytes): Bytes[] {
  return source.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

function isEntry(line: Bytes): boolean {
  return /^\s*[^\s#]/.test(toText(line));
}
