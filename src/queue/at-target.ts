import { type Bytes, fromText, toText } from "../base/bytes.js";
import { needsPerson } from "../base/status.js";
import type { FileChange } from "../base/version.js";
import { isUnreachable } from "../cache/remote.js";
import { withVerdicts } from "../cache/verdicts.js";
import { hasWholeWord } from "../merge/tokens.js";
import { type Disputed, soughtFor } from "../replay/at-target.js";
import { Bump } from "../replay/bump.js";
import { withGoneNames } from "../replay/gone-names.js";
import type { PatchResult } from "../replay/model.js";
import { nearestTo } from "../replay/nearness.js";
import { findInTarget } from "../replay/target-search.js";
import type { Evidence, PatchReport } from "../report/schema.js";
import type { Session } from "../session/session.js";
import type { Revision } from "../upstream/source.js";

/** A line or a name with this many sites is not rare, and says nothing about one patch. */
const COMMON = 40;
const MOST_SITES = 6;
const MOST_FILES = 10_000;

interface Pins {
  base: Revision;
  target: Revision;
}

export interface OpenPatch {
  changes: readonly FileChange[];
  disputed: Disputed;
}

/** Where the target has the lines and rare names of some patches. One pass over its files serves them all. */
export async function atTargetOf(
  session: Session,
  patches: readonly OpenPatch[],
  pins: Pins | Promise<Pins>,
): Promise<Evidence[]> {
  if (patches.length === 0) return [];
  const sought = patches.map(({ changes, disputed }) => soughtFor(changes, disputed));
  const pathsOf = ({ changes }: OpenPatch): Bytes[] => changes.map(({ path, oldPath }) => oldPath ?? path);
  const texts = sought.flat().map(({ text }) => text);
  const search = { near: [...new Set(patches.flatMap(pathsOf))], enough: COMMON, mostFiles: MOST_FILES };
  const found = await searchingTarget(session, pins, "the patch's lines", (bump) =>
    findInTarget(bump, texts, { ...search, progress: session.options.progress }),
  );
  if (!found) return patches.map(() => ({}));
  return patches.map((patch, n) => ({
    atTarget: (sought[n] ?? []).flatMap(({ text, inConflict, ...rest }) => {
      const own = new Set(pathsOf(patch));
      const all = (found.sites.get(text) ?? []).toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
      // `a.b` says nothing more than `a.b.c` if it is found no more often.
      const isImplied = sought[n]?.some(
        (other) =>
          other.kind === "name" &&
          other.text !== text &&
          hasWholeWord(other.text, text) &&
          found.sites.get(other.text)?.length === all.length,
      );
      if (all.length >= COMMON || isImplied) return [];
      const nearest = [...all.filter(({ path }) => own.has(path)), ...nearestTo([...own], all, true), ...all];
      const sites = [...new Set(nearest)]
        .slice(0, MOST_SITES)
        .map((site) => ({ path: toText(site.path), line: site.line, text: toText(site.text) }));
      const moreSites = all.length - sites.length || undefined;
      return [{ text: toText(text), ...rest, inConflict: inConflict || undefined, sites, moreSites }];
    }),
    unsearchedFiles: found.unsearched || undefined,
  }));
}

/** What a patch's report leaves to a person. */
export function disputedIn({ hunks }: PatchReport): Disputed {
  const open = hunks.filter(({ status }) => needsPerson(status));
  const sides = open.flatMap(
    ({ conflicts, expected }) => conflicts ?? (expected ? [{ base: expected, patch: expected }] : []),
  );
  return {
    lines: sides.map(({ base, patch }) => ({ base: base.map(fromText), patch: patch.map(fromText) })),
    paths: open.flatMap(({ path, conflicts, expected }) => (conflicts || expected ? [] : [fromText(path)])),
  };
}

/**
 * Runs a search with what the cache has kept of earlier ones, so the steps of a pause read the target once. No search
 * changes a result, so files that cannot be fetched for it stop nothing.
 */
async function searchingTarget<T>(
  session: Session,
  pins: Pins | Promise<Pins>,
  what: string,
  search: (bump: Bump) => Promise<T>,
): Promise<T | undefined> {
  try {
    const { base, target } = await pins;
    return await withVerdicts(session.upstream.cache, `${base.commit.id}-names`, (verdicts) =>
      search(new Bump(base.tree, target.tree, verdicts)),
    );
  } catch (thrown) {
    if (!isUnreachable(thrown)) throw thrown;
    session.warnOnce({ code: "names-unchecked", message: `${what} were not looked for: ${thrown.message}` });
    return undefined;
  }
}

/** A bump's results with their gone names. The search may read the whole target, so it is no part of every replay. */
export async function findGoneNames(session: Session, results: PatchResult[], pins: Pins): Promise<PatchResult[]> {
  if (pins.base.tree.id === pins.target.tree.id) return results;
  const named = await searchingTarget(session, pins, "names that are gone", (bump) => withGoneNames(results, bump));
  return named ?? results;
}
