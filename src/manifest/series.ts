import type { Bytes } from "../base/bytes.js";
import { fromText, toText, withoutSpace } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { parseSeries } from "../import/series.js";
import { BYTE_ORDER_MARK } from "../patch/mail.js";
import type { ListLines, ListRow, NextEntry } from "./list-edit.js";
import { rowsOf, withComments } from "./list-edit.js";
import type { Manifest } from "./manifest.js";
import { isBaseFile } from "./manifest.js";

/** A manifest with the queue that its series file lists. */
export function withSeries(manifest: Manifest, series: string, source: Bytes): Manifest {
  const patches = parseSeries(source, series).map(({ file, strip }) => ({
    file,
    strip: strip === 1 ? undefined : strip,
  }));
  const lines = linesOf(source).flatMap((line, index) => (isEntry(line) ? [index + 1] : []));
  const own = patches.findIndex(({ file }) => isBaseFile(file) || `${manifest.folder}/${file}` === series);
  if (own >= 0) throw new PatchqError("series-invalid", "this file is no patch", { file: series, line: lines[own] });
  const isPatch = ({ file }: { file: string }): boolean =>
    patches.some((one) => `${manifest.folder}/${one.file}` === file);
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
