import { required } from "../../base/collections.js";
import { everyVariant, isActive } from "../../manifest/manifest.js";
import { shortfallOf } from "../../promise/compare.js";
import { Ledger } from "../../promise/ledger.js";
import { claimsOf, type MergePromise, type MergeSide, messageOf, newLinesOf } from "../../promise/merge.js";
import type { ListedPatch } from "../../queue/applied-queue.js";
import { Bump } from "../../replay/bump.js";
import { editedRegions } from "../../replay/decisions.js";
import { Files, pathsOf } from "../../replay/files.js";
import type { Decision } from "../../replay/model.js";
import type { Revision } from "../../upstream/source.js";
import type { MergedQueue } from "./queues.js";
import type { Side, Sides, Versions } from "./sides.js";

/** What the merged queue must hold. Of the merge's own work, only the choices that a person made have a part in it. */
export async function promiseOf(sides: Sides, target: Revision, queue: MergedQueue): Promise<MergePromise> {
  const { ancestor, current, incoming } = sides;
  const all = [ancestor, current, incoming];
  const patches = all.flatMap((side) => side.patches);
  const paths = [...new Set(patches.flatMap(({ applied }) => pathsOf(applied.changes)))];
  const trees = [current.base.tree, incoming.base.tree, target.tree];
  const bumps = all.flatMap((side) =>
    (side === ancestor ? trees : [target.tree]).map((tree) =>
      new Bump(side.base.tree, tree).moves(side.patches.flatMap(({ applied }) => pathsOf(applied.changes))),
    ),
  );
  const moved = (await Promise.all(bumps)).flatMap(({ files }) => [...files].flat());
  const atTarget = new Files(target.tree);
  await Promise.all(
    [atTarget, ...all.map(({ upstream }) => upstream)].map((files) => files.load([...paths, ...moved])),
  );

  const regionsOf = (versions: Versions): Decision[] =>
    Object.values(versions).flatMap(({ applied }) => editedRegions(applied.changes));
  const preference = sides.prefer && {
    side: sides.prefer === "current" ? 0 : 1,
    disputed: [...queue.overruled].flatMap(regionsOf),
  };
  const variants = everyVariant({ patches: patches.map(({ entry }) => entry) }).map((names) => {
    const of = (side: Side): MergeSide => ({
      result: side.changesWith(names),
      upstream: (path) => side.upstream.upstream(path),
    });
    const crossing = queue.patches.filter((patch) =>
      Object.values(patch.versions).some(({ entry }) => isActive(entry, names) !== isActive(patch.entry, names)),
    );
    const unplaced = crossing.flatMap(({ versions }) => regionsOf(versions));
    const circumstances = { moved, preference, unplaced };
    return {
      variant: names[0],
      overruled: crossing.flatMap(({ versions }) => editedLines(versions, sides)),
      ...claimsOf(of(ancestor), [of(current), of(incoming)], (path) => atTarget.upstream(path), circumstances),
    };
  });
  const messagesOf = (some: readonly ListedPatch[]): string[] =>
    some.map(({ applied }) => messageOf(applied.description));
  const unread = new Set([...queue.withoutMessage].flatMap((versions) => Object.values(versions)));
  const written = [...current.patches, ...incoming.patches].filter((patch) => !unread.has(patch));
  return { variants, messageLines: newLinesOf(messagesOf(ancestor.patches), messagesOf(written)) };
}

/** An edit goes with its patch into the variants that the other side gave it. A line that only changed patches does not. */
function editedLines(versions: Versions, sides: Sides): Decision[] {
  const total = ({ patches }: Side): Ledger => Ledger.of(patches.flatMap(({ applied }) => applied.changes));
  return (["current", "incoming"] as const).flatMap((name) => {
    const [old = [], now] = [versions.ancestor, versions[name]].map((patch) => patch?.applied.changes);
    const regions = now ? [...shortfallOf(old, now), ...shortfallOf(now, old)] : [];
    if (regions.length === 0) return [];
    const [was, is] = [total(sides.ancestor), total(sides[name])];
    return regions.map(({ path, lines }) => ({
      path,
      lines: required(lines).filter((line) => was.net(line) !== is.net(line)),
    }));
  });
}
