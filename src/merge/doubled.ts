import { type Bytes, withoutSpace } from "../base/bytes.js";
import { countWhile, once } from "../base/collections.js";
import type { Region } from "./model.js";
import { NEAR } from "./nearby.js";
import { hasWord, lineKeys, tally } from "./tokens.js";

/**
 * Turns each insertion of the patch that upstream also made nearby into a conflict, whose proposal leaves the doubled
 * lines out. A merge by line sees two separate edits there, and would keep both. The same goes for lines that both
 * sides move, at any distance.
 */
export function markDoubled(regions: Region[]): Region[] {
  const byUpstream = regions.filter(({ kind, upstream }) => kind === "upstream" && upstream.length > 0);
  if (byUpstream.length === 0) return regions;
  const old = once(() => tally(regions.flatMap(({ base }) => lineKeys(base))));
  const isNew = (key: Bytes): boolean => !old().has(key);
  const moved = once(() =>
    movedByUpstream(regions, byUpstream).filter((run) => run.some((key) => old().get(key) === 1)),
  );
  return regions.map((region) => {
    if (region.kind !== "patch" || region.base.length > 0) return region;
    const at = region.start.base;
    const first = countWhile(byUpstream, ({ start, base }) => start.base + base.length < at - NEAR);
    const last = countWhile(byUpstream, ({ start }) => start.base <= at + NEAR);
    for (const other of byUpstream.slice(first, last)) {
      const lines = withoutDoubles(region.patch, other, isNew);
      if (lines) return { ...region, kind: "conflict", proposal: { method: "nearby", lines } };
    }
    const twice = new Set(
      moved()
        .filter((run) => hasRun(region.patch, run))
        .flat(),
    );
    if (twice.size === 0) return region;
    const lines = region.patch.filter((line) => !twice.has(withoutSpace(line)));
    return { ...region, kind: "conflict", proposal: { method: "moved", lines: lines.some(hasWord) ? lines : [] } };
  });
}

/** The runs of lines that both sides take from their place, and that upstream has at another. */
function movedByUpstream(regions: readonly Region[], byUpstream: readonly Region[]): Bytes[][] {
  const cut = regions.filter(({ kind, patch }) => kind === "both" && !patch.some(hasWord));
  if (cut.length === 0) return [];
  const brought = tally(byUpstream.flatMap(({ upstream }) => lineKeys(upstream)));
  return cut.map(({ base }) => lineKeys(base)).filter((run) => run.length > 0 && run.every((key) => brought.has(key)));
}

function hasRun(lines: readonly Bytes[], run: readonly Bytes[]): boolean {
  return `\n${lineKeys(lines).join("\n")}\n`.includes(`\n${run.join("\n")}\n`);
}

/** A line that the file had before, such as `return 0;`, counts only where it is all that both sides add. */
function withoutDoubles(inserted: Bytes[], other: Region, isNew: (key: Bytes) => boolean): Bytes[] | undefined {
  const [own, added] = [lineKeys(inserted), lineKeys(other.upstream)];
  const found = new Set(added);
  const doubled = own.filter((key) => found.has(key));
  if (doubled.length === 0) return undefined;
  if (other.base.length === 0 && own.join("\n") === added.join("\n")) return [];
  // A line of a larger block belongs to that block. Only a flat list, as of includes, can give up some of its lines.
  if (!isFlat([...inserted, ...other.upstream]) || !doubled.every(isNew)) return undefined;
  return doubled.length === own.length
    ? []
    : inserted.filter((line) => !hasWord(line) || !found.has(withoutSpace(line)));
}

/** All at one indentation, and with nothing that opens or closes a block. */
function isFlat(lines: readonly Bytes[]): boolean {
  const filled = lines.filter((line) => withoutSpace(line) !== "");
  const isBlock = (line: Bytes): boolean => /^(?:#(?:if|el|endif)|\/\*|\*)|[{}]/.test(withoutSpace(line));
  return new Set(filled.map((line) => /^[ \t]*/.exec(line)?.[0])).size === 1 && !filled.some(isBlock);
}
