// What the readers of several formats share.

import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { BYTE_ORDER_MARK } from "../patch/mail.js";
import type { Item, Listing, Origin, Outdated, Reading, RecipeFiles } from "./model.js";
import {
  group,
  known,
  matchesIn,
  type Place,
  placeIn,
  type Source,
  spanOf,
  textOf,
  unread,
  type Value,
  written,
} from "./value.js";

export const PATCH_NAME = /\.(patch|diff)(\.(gz|bz2|xz|zst))?$/;
export const ARCHIVE_NAME = /\.(tar(\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz|zip|crate)$/i;
const COMMIT = /^[0-9a-f]{40}$/i;

/** A byte order mark is read as white space of the same length, so that places stay right. */
export function open(files: RecipeFiles, path: string): Source | undefined {
  const text = files.read(path);
  return text === undefined
    ? undefined
    : { path, text: text.startsWith(BYTE_ORDER_MARK) ? `\r\r\r${text.slice(3)}` : text };
}

export function mustOpen(files: RecipeFiles, path: string): Source {
  const source = open(files, path);
  if (source) return source;
  throw unread(startOf({ path, text: "" }), `${path} does not exist`);
}

export function exists(files: RecipeFiles, path: string): boolean {
  return files.list(posix.dirname(path)).includes(posix.basename(path));
}

export function startOf(source: Source): Place {
  return placeIn(source, 0, 0);
}

/** A recipe with a fixed file name is named by its folder. At the project's root, only its text has the name. */
export function namedByFolder(path: string, fileName: string, inText: () => string | undefined): string[] {
  if (path === fileName) return [inText() ?? "package"];
  return path.endsWith(`/${fileName}`) ? path.split("/").slice(-2, -1) : [];
}

/** An archive, with the repository that its address shows it to come from. */
export function archiveAt(address: Value, fileName?: Bytes): Origin {
  const text = known(address);
  const origin = { address, fileName: fileName ?? posix.basename(text) };
  const codeload = /^https?:\/\/codeload\.github\.com\/([^/]+\/[^/]+)\/(?:tar\.gz|zip)\/(?:refs\/tags\/)?([^?]+)/d;
  if (codeload.test(text))
    return {
      ...origin,
      ...gitAt(
        `https://github.com/${codeload.exec(text)?.[1]}`,
        group(address, /\/(?:tar\.gz|zip)\/(?:refs\/tags\/)?([^?]*[^?/])/d),
      ),
    };
  for (const [repoPattern, revisionPattern] of FORGES) {
    const repo = repoPattern.exec(text)?.[0];
    if (repo) return { ...origin, ...gitAt(repo, revisionPattern && group(address, revisionPattern)) };
  }
  return origin;
}

/** A repository, and the revision that the archive is made from. A release's own files are made by its authors. */
const FORGES: [RegExp, RegExp?][] = [
  [/^https?:\/\/.+?(?=\/-\/archive\/)/, /\/-\/archive\/(.+)\/[^/]+$/d],
  // GitHub lets any file name follow the revision. A tag may hold a slash too, but seldom a digit before it.
  [
    /^https?:\/\/(?:www\.)?(?:github\.com|codeberg\.org)\/[^/]+\/[^/]+(?=\/archive\/)/,
    /^(?:[^/]*\/){5}archive\/(?:refs\/tags\/)?((?:.*\d[^/]*|[a-f]{40})(?=\/[^/]+$)|.+(?=\.(?:tar\.gz|zip)$))/d,
  ],
  [/^https?:\/\/bitbucket\.org\/[^/]+\/[^/]+(?=\/get\/)/, /\/get\/(.+)\.(?:tar\.gz|tar\.bz2|zip)$/d],
  [/^https?:\/\/(?:github\.com|codeberg\.org)\/[^/]+\/[^/]+(?=\/releases\/download\/)/],
];

export function gitAt(repo: Bytes, revision: Value | undefined): Origin {
  return revision && COMMIT.test(known(revision)) ? { repo, commit: revision } : { repo, tag: revision };
}

/** The item for a word that names a patch below `base`. */
export function itemOf(base: string, name: Value, word: Value | Place = name): Item {
  const when = name.find((piece) => piece.when)?.when;
  if (when?.length === 0) throw unread(name, "this patch is applied under a condition that is no plain variant");
  const text = toText(known(name.map((piece) => ({ ...piece, when: undefined }))));
  if (/^[a-z+]+:\/\//.test(text)) throw unread(name, `this patch is downloaded: ${text}`);
  const [place, path] = ["source" in word ? word : spanOf(word), posix.join(base, text)];
  if (!place || /[*?]|^\//.test(text) || path.startsWith("../"))
    throw unread(name, `${text} is not one file of this project`);
  return { path, when, place, name };
}

/** The patches of a build that applies a whole folder: as its `series` lists them, or else in the order of their names. */
export function folderQueue(
  files: RecipeFiles,
  folder: string,
  isPatch: (name: string) => boolean,
): Pick<Reading, "patches" | "listings"> {
  const series = open(files, `${folder}/series`);
  if (!series) {
    const names = files.list(folder).filter((name) => !name.startsWith(".") && isPatch(name));
    return {
      patches: names
        .map(fromText)
        .sort()
        .map((name) => ({ path: `${folder}/${toText(name)}` })),
      listings: [],
    };
  }
  const items = matchesIn(series, /^([^#\s]\S*).*/dgm).map(([line, name]) =>
    itemOf(folder, written(name as Place), line),
  );
  const anchor = placeIn(series, series.text.trimEnd().length, series.text.trimEnd().length);
  const listing: Listing = { items, anchor, spell: ({ path }) => nameFrom(folder, path) };
  return { patches: items, listings: [listing] };
}

export function nameFrom(base: string, path: string): Bytes {
  return fromText(posix.relative(base, path));
}

/** A new item is quoted as the last one is. */
export function quotedLike(place: Place | undefined, text: Bytes): Bytes {
  const quote = /^["']/.exec(place ? textOf(written(place)) : "")?.[0] ?? "";
  return quote + text + quote;
}

/** The folder that holds all of these paths. */
export function commonFolder(paths: readonly string[], otherwise: string): string {
  let folder = paths[0] === undefined ? otherwise : posix.dirname(paths[0]);
  while (folder !== "." && !paths.every((path) => path.startsWith(`${folder}/`))) folder = posix.dirname(folder);
  return folder;
}

/** Refuses a recipe that has a pattern in it. */
export function refuse(source: Source, pattern: RegExp, reason: string): void {
  const at = source.text.search(pattern);
  if (at >= 0) throw unread(placeIn(source, at, at), reason);
}

export const KEEPS_TOP_FOLDER = "the build unpacks the archive in a way of its own";

/** A generated file, if it exists and does not pass a test. */
export function outdatedFile(
  files: RecipeFiles,
  file: string,
  command: string,
  isCurrent: (text: string) => boolean,
): Outdated[] {
  const text = files.read(file);
  return text === undefined || isCurrent(text) ? [] : [{ file, command }];
}
