import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { type FileChange, type FileVersion, isText } from "../base/version.js";
import type { Description } from "../patch/model.js";
import { NO_FILE, TreeSearch } from "./anchor-loose.js";
import { describePage } from "./description.js";
import type { Page, Section } from "./fragment.js";
import { TreeNames } from "./names.js";
import { readPage, splitRows } from "./page.js";
import type { PlaceResult } from "./place.js";
import { RecoveredTree, type Tally } from "./recovered-tree.js";

/** The files that the change is for. Each call may be a download, so there are few of them. */
export interface ImportTree {
  paths(): Promise<Bytes[]>;
  read(paths: Bytes[]): Promise<(FileVersion | undefined)[]>;
}

export interface Recovery extends Tally {
  layout: string;
  description: Description;
  changes: FileChange[];
}

const SCAN_BATCH = 2000;

/** Finds the change that a saved page or a damaged diff shows, and applies the parts whose place is certain. */
export async function recoverPage(source: Bytes, tree: ImportTree, options: { file: string }): Promise<Recovery> {
  const { file } = options;
  if (source.length > LIMITS.pageBytes) throw tooLarge(formatSize(LIMITS.pageBytes), file);
  const rows = splitRows(source);
  if (rows.length > LIMITS.pageRows) throw tooLarge(`${LIMITS.pageRows} lines`, file);
  const paths = await tree.paths();
  const names = new TreeNames(paths);

  const read = async (contextRows: number[]): Promise<{ page: Page; search: TreeSearch }> => {
    const hints = { isFile: (name: Bytes): boolean => names.isFile(name), contextRows: new Set(contextRows) };
    const page = source.includes("\0") ? undefined : readPage(rows, hints);
    if (!page) throw notAPatch(source, file);
    const loose = page.sections.flatMap((section) => section.fragments).filter(({ frame }) => frame.kind === "loose");
    if (loose.length > LIMITS.pageLooseFragments)
      throw tooLarge(`${LIMITS.pageLooseFragments} changes without hunk headers`, file);
    return { page, search: await searchTree(page, tree, paths) };
  };
  const first = await read([]);
  const misread = first.search.contextRows();
  const { page, search } = misread.length > 0 ? await read(misread) : first;
  const placements = search.placements();

  const named = names.translate(page.sections.filter((section) => !isUnnamed(section)));
  const wanted = new Set([
    ...placements.flatMap(({ place }) => place?.path ?? []),
    ...named.flatMap((section) => section.names.concat(section.newName ?? [])),
  ]);
  const files = await readFiles(
    tree,
    paths.filter((path) => wanted.has(path)),
  );
  const sizes = named.map(({ names }) => Math.max(0, ...names.map((name) => files.get(name)?.data.length ?? 0)));
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.fileBytes) {
    throw tooLarge(`changes to ${formatSize(LIMITS.fileBytes)} of files, counting a file each time it comes up,`, file);
  }
  const recovered = new RecoveredTree(page, rows, files, names);
  recovered.addUnnamed(placements);
  for (const section of named) recovered.addSection(section);

  // Prose with a list in it reads as removed lines that are in no file.
  const isList = ({ fragment, reason }: PlaceResult): boolean =>
    (reason === NO_FILE || fragment.damage !== undefined) &&
    fragment.lines.every(({ sign, text }) => sign === "-" && /^( |-|$)/.test(text));
  if (named.length === 0 && placements.every(isList)) throw notAPatch(source, file);
  return {
    layout: page.layout,
    description: describePage(page.preamble),
    changes: recovered.changes(),
    ...recovered.tally(),
  };
}

function isUnnamed(section: Section): boolean {
  return section.names.length === 0 && section.fragments.some(({ frame }) => frame.kind === "loose");
}

async function searchTree(page: Page, tree: ImportTree, paths: Bytes[]): Promise<TreeSearch> {
  const fragments = page.sections.filter(isUnnamed).flatMap((section) => section.fragments);
  const search = new TreeSearch(fragments);
  for (let start = 0; fragments.length > 0 && start < paths.length; start += SCAN_BATCH) {
    for (const [path, version] of await readFiles(tree, paths.slice(start, start + SCAN_BATCH))) {
      if (isText(version)) search.search(path, version.data);
    }
  }
  return search;
}

async function readFiles(tree: ImportTree, paths: Bytes[]): Promise<Map<Bytes, FileVersion | undefined>> {
  const versions = paths.length > 0 ? await tree.read(paths) : [];
  return new Map(paths.map((path, index) => [path, versions[index]]));
}

function tooLarge(limit: string, file: string): PatchqError {
  return new PatchqError("too-large", `A page may hold ${limit} at most.`, { file });
}

function notAPatch(source: Bytes, file: string): PatchqError {
  const cause = source.includes("\0")
    ? "It holds NUL bytes, as UTF-16 text and compressed files do. Save it as UTF-8 text."
    : "Give a unified diff, or a page that shows one, saved as plain text and not as HTML.";
  return new PatchqError("not-a-patch", `No change can be read from this file. ${cause}`, { file });
}
