// Where a bump's target has some lines or names, in any file.

import type { Bytes } from "../base/bytes.js";
import { chunks, groupBy, once } from "../base/collections.js";
import { countLines } from "../base/lines.js";
import { type Progress, withProgress } from "../base/progress.js";
import { isRegular, isText } from "../base/version.js";
import { LETTER, longestWord, tokenTexts } from "../merge/tokens.js";
import type { TreeEntry } from "../objects/model.js";
import { blobIds, readVersions } from "../objects/tree.js";
import { trimSpace } from "../patch/mail.js";
import type { Bump } from "./bump.js";
import { nearestTo } from "./nearness.js";
import { keyOf } from "./verdicts.js";

const BATCH = 500;
const LONGEST_SHOWN = 200;
/** V8 refuses a regular expression that is too large. */
const WORDS_AT_ONCE = 1000;
/** These would be downloaded only to be passed over. */
const NOT_TEXT = /\.(?:png|jpe?g|gif|ico|webp|pdf|ttf|otf|woff2?|mp[34]|ogg|wav|zip|jar|[gxt]z|tgz|bz2|zst)$/i;

export interface Site {
  path: Bytes;
  /** From 1. */
  line: number;
  /** That line, without its indentation, and cut short if it is long. */
  text: Bytes;
}

export interface Search {
  /** Files near these are read first. */
  near: readonly Bytes[];
  /** A text is no longer looked for once it has this many sites. With fewer, they are all that it has. */
  enough: number;
  mostFiles?: number;
  progress?: Progress;
}

/** Each text is kept by itself, so that any later search can use it. */
interface Kept {
  sites: Site[];
  enough: number;
  unsearched: number;
}

interface File {
  path: Bytes;
  after?: TreeEntry;
}

/** The sites of each text, token for token. `unsearched` counts the files past `mostFiles`. */
export async function findInTarget(
  bump: Bump,
  texts: Iterable<Bytes>,
  { near, enough, mostFiles = Number.POSITIVE_INFINITY, progress }: Search,
): Promise<{ sites: Map<Bytes, Site[]>; unsearched: number }> {
  const { target, verdicts } = bump;
  const keyFor = (text: Bytes, isPartial = false): string =>
    keyOf(["sites", target.id, text, isPartial && [mostFiles, near]]);
  const sites = new Map<Bytes, Site[]>();
  const sought = new Set<Bytes>();
  let unsearched = 0;
  for (const text of new Set(texts)) {
    const kept = [false, true]
      .flatMap((isPartial) => verdicts?.get(keyFor(text, isPartial))?.found ?? [])
      .map((json): Kept => JSON.parse(json))
      .find((found) => found.sites.length < found.enough || found.sites.length >= enough);
    sites.set(text, kept?.sites.slice(0, enough) ?? []);
    if (kept) unsearched = Math.max(unsearched, kept.unsearched);
    else sought.add(text);
  }
  const fresh = [...sought];
  const seen = new Set<Bytes>();
  const search = async (files: File[]): Promise<void> => {
    const unread = [...nearestTo(near, files), ...nearestTo(near, files, true), ...files].filter(
      ({ path, after }) => isRegular(after) && !NOT_TEXT.test(path) && !seen.has(path) && seen.add(path),
    );
    const room = Math.max(0, mostFiles - (seen.size - unread.length));
    const batches = chunks(unread.slice(0, room), BATCH);
    for (const [n, batch] of withProgress(progress, "Searching the target", [...batches.entries()])) {
      if (sought.size === 0) return;
      // Each download is as large as all before it: a text that is found early costs little, and a proof few rounds.
      if (Number.isInteger(Math.log2(n)))
        await target.reader.prefetch(blobIds(batches.slice(n, 2 * n).flatMap(entriesOf)));
      const find = textFinder(sought);
      for (const [at, version] of (await readVersions(target.reader, entriesOf(batch))).entries())
        for (const [text, site] of isText(version) ? find(version.data) : []) {
          if (!sought.has(text)) continue;
          if (sites.get(text)?.push({ path: batch[at]?.path ?? "", ...site }) === enough) sought.delete(text);
        }
    }
  };
  if (sought.size > 0) {
    const own = await target.entries(near);
    await search([...near.map((path, n) => ({ path, after: own[n] })), ...(await bump.changes())]);
  }
  if (sought.size > 0) await search([...(await target.files())].map(([path, after]) => ({ path, after })));
  const left = sought.size > 0 ? Math.max(0, seen.size - mostFiles) : 0;
  for (const text of fresh) {
    const kept: Kept = { sites: sites.get(text) ?? [], enough, unsearched: left };
    verdicts?.set(keyFor(text, left > 0), { found: JSON.stringify(kept) });
  }
  return { sites, unsearched: Math.max(unsearched, left) };
}

/** A copy, because a slice would keep its whole file in memory. */
function shortened(line: Bytes): Bytes {
  return [...trimSpace(line).slice(0, LONGEST_SHOWN)].join("");
}

function entriesOf(files: readonly File[]): File["after"][] {
  return files.map(({ after }) => after);
}

/** Makes the search for some texts in any file. Only a line that has every token of one is cut into tokens. */
function textFinder(texts: Iterable<Bytes>): (data: Bytes) => Generator<[Bytes, Omit<Site, "path">]> {
  const spaced = (tokens: Bytes[]): Bytes => ` ${tokens.join(" ")} `;
  const byWord = groupBy(
    [...texts].map((text) => ({ text, tokens: tokenTexts(text) })),
    ({ text }) => longestWord(text),
  );
  const patterns = chunks([...byWord.keys()].filter(Boolean), WORDS_AT_ONCE).map(
    (words) => new RegExp(`(?<!${LETTER})(?:${words.join("|")})(?!${LETTER})`, "g"),
  );
  return function* (data) {
    for (const pattern of patterns) {
      let [line, counted] = [1, 0];
      for (let match = pattern.exec(data); match; ) {
        const [start, end] = [
          data.lastIndexOf("\n", match.index) + 1,
          data.indexOf("\n", match.index) + 1 || data.length,
        ];
        const words = new Set<Bytes>();
        for (; match && match.index < end; match = pattern.exec(data)) words.add(match[0]);
        const content = data.slice(start, end);
        const whole = once(() => spaced(tokenTexts(content)));
        for (const { text, tokens } of [...words].flatMap((word) => byWord.get(word) ?? [])) {
          if (!tokens.every((token) => content.includes(token)) || !whole().includes(spaced(tokens))) continue;
          line += countLines(data.slice(counted, start));
          counted = start;
          yield [text, { line, text: shortened(content) }];
        }
      }
    }
  };
}
