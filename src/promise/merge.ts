import type { Bytes } from "../base/bytes.js";
import { groupBy, once } from "../base/collections.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import type { Description } from "../patch/model.js";
import { combine, inverse, writesOf } from "../replay/files.js";
import type { Decision, PatchResult, Write } from "../replay/model.js";
import { renamedIn, shortfallOf, withoutRenames } from "./compare.js";
import { decisionsIn } from "./decisions.js";
import { Ledger } from "./ledger.js";
import { Leeway } from "./leeway.js";
import { type Breach, inWords, pathsIn, type Result } from "./model.js";
import { isInOrder, touchedBy } from "./order.js";

/** What a merged queue must hold. It is worked out from the three queues, before the merge. */
export interface MergePromise {
  /** For no variant, and for each one. `overruled` has the edited lines that a new `when` takes along. */
  variants: (MergeClaims & { variant?: string; overruled: Decision[] })[];
  messageLines: string[];
}

type ReadUpstream = (path: Bytes) => FileVersion | undefined;

/** One variant of one queue of a merge. */
export interface MergeSide {
  result: Result;
  upstream: ReadUpstream;
}

/** How often a merged queue must add a line to upstream; below zero, remove it. Other lines stay as upstream has them. */
export interface Claim {
  /** "" stands for all the files that do not keep one name. */
  path: Bytes;
  line: Bytes;
  least: number;
  most: number;
  /** Both sides' queues add it, or both remove it. */
  isCommon?: boolean;
}

export interface MergeClaims {
  claims: Claim[];
  /** The files that do not keep one name. */
  moving: Bytes[];
  /** What all three queues do alike, to a file that upstream has left alone. Its lines need no claims. */
  settled?: FileChange[];
  /** A side's files. The merged ones must have their lines in this order, apart from the `loose` ones. */
  orders?: (Write & { loose: Bytes[] })[];
}

interface Circumstances {
  /** The files that upstream renamed, by both names. */
  moved?: Iterable<Bytes>;
  /** The lines about which a person has preferred one side. They may be as that side has them, and in no third way. */
  preference?: { side: number; disputed: readonly Decision[] };
  /** Other lines whose place is open. */
  unplaced?: readonly Decision[];
}

type Span = readonly [least: number, most: number];

/**
 * What a merged queue must do on `target`: the ancestor's change, and what each side did to it. A side's own work is
 * measured on its own pin. So a patch that left one side because upstream had it there is not a patch that was dropped.
 */
export function claimsOf(
  ancestor: MergeSide,
  sides: readonly [MergeSide, MergeSide],
  target: ReadUpstream,
  { moved = [], preference, unplaced = [] }: Circumstances = {},
): MergeClaims {
  const all = [ancestor, ...sides];
  const moving = new Set([...moved, ...renamedIn(all.flatMap(({ result }) => result))]);
  const [old, ...own] = all.map(({ result }) => byFile(result, moving));
  const settled = [...(old ?? [])].flatMap(([path, [change]]) => {
    const isAlike = (files: typeof old): boolean => {
      const [twin] = files?.get(path) ?? [];
      return !!twin && sameVersion(twin.before, change?.before) && sameVersion(twin.after, change?.after);
    };
    return path !== "" && change && own.every(isAlike) && sameVersion(change.before, target(path)) ? change : [];
  });
  for (const { path } of settled) for (const files of [old, ...own]) files?.delete(path);
  const keys = [...new Set([old, ...own].flatMap((files) => [...(files?.keys() ?? [])]))];
  const disputes = new Leeway(preference?.disputed);
  const claims = keys.flatMap((path) => {
    const paths = path === "" ? [...moving] : [path];
    const bump = (from: ReadUpstream, to: ReadUpstream): Ledger =>
      Ledger.of(paths.map((one) => ({ before: from(one), after: to(one) })));
    const [was, toTarget] = [Ledger.of(old?.get(path) ?? []), bump(ancestor.upstream, target)];
    const works = sides.map(({ upstream }, index) => ({
      is: Ledger.of(own[index]?.get(path) ?? []),
      toSide: bump(ancestor.upstream, upstream),
      onwards: bump(upstream, target),
    }));
    const lines = new Set([was, ...works.map(({ is }) => is)].flatMap((ledger) => [...ledger.lines.keys()]));
    const isDisputed = disputes.within(paths);
    return [...lines].map((line): Claim => {
      const [a = [0, 0], b = [0, 0]] = works.map(({ is, toSide, onwards }) => {
        const [least, most] = carried(was.net(line), toSide.net(line));
        return carried(is.net(line) - Math.min(Math.max(is.net(line), least), most), onwards.net(line));
      });
      const [kept, both] = [carried(was.net(line), toTarget.net(line)), together(a, b)];
      const bySide = works.map(({ is, onwards }) => carried(is.net(line), onwards.net(line)));
      const preferred = (preference && isDisputed(line) && bySide[preference.side]) || [];
      const ends = [kept[0] + both[0], kept[1] + both[1], ...preferred];
      const isCommon = bySide.every(([least]) => least > 0) || bySide.every(([, most]) => most < 0);
      return { path, line, least: Math.min(...ends), most: Math.max(...ends), isCommon };
    });
  });
  const open = groupBy([...(preference?.disputed ?? []), ...unplaced], ({ path }) => path);
  const orders = keys.flatMap((path) => {
    const regions = open.get(path) ?? [];
    if (path === "" || regions.some(({ lines }) => !lines)) return [];
    const [was, ...versions] = [old, ...own].map((files, index) => {
      const [change] = files?.get(path) ?? [];
      return change ? change.after : all[index]?.upstream(path);
    });
    const bumps = sides.map(({ upstream }) => ({ before: upstream(path), after: target(path) }));
    return versions.flatMap((version, index) => {
      // A side that left the file alone says nothing that the other does not.
      if (sameVersion(version, was) && (index > 0 || !sameVersion(versions[1], was))) return [];
      const others = touchedBy([{ before: was, after: versions[1 - index] }, ...bumps]);
      return { path, version, loose: [...others, ...regions.flatMap(({ lines = [] }) => lines)] };
    });
  });
  return { claims, moving: [...moving], settled, orders };
}

/** What is left of a change in a line's count after upstream has changed it too. That may be the same change, or another. */
function carried(own: number, upstream: number): Span {
  return own > 0 ? [Math.max(own - Math.max(upstream, 0), 0), own] : [own, Math.min(own - Math.min(upstream, 0), 0)];
}

/** Both sides may have made the same change, which then counts once. */
function together(a: Span, b: Span): Span {
  const sums = a.flatMap((x) => b.flatMap((y) => carried(x, y).map((rest) => rest + y)));
  return [Math.min(...sums), Math.max(...sums)];
}

/** How a merged queue breaks its promise. `resultOf` gives it in one variant, and `messages` are those of its patches. */
export function faultsOfMerge(
  { variants, messageLines }: MergePromise,
  resultOf: (variant?: string) => Result,
  results: readonly PatchResult[],
  messages: readonly Description[],
): string[] {
  const shortfall = ({ applied, changes }: PatchResult): Decision[] => shortfallOf(applied.changes, changes);
  // Upstream may have changed a line since it took the patch.
  const decided = results.flatMap((one) => [...decisionsIn(one), ...(one.match ? shortfall(one) : [])]);
  const present = results.flatMap(shortfall);
  const dropped = results.flatMap(({ applied, dropped }) => (dropped ? applied.description : []));
  return [
    ...variants.flatMap(({ variant, overruled, ...claims }) =>
      breachesOfMerge(claims, resultOf(variant), [...decided, ...overruled], present).map((one) =>
        inWords(one, variant),
      ),
    ),
    ...missingFrom([...messages, ...dropped].map(messageOf), messageLines).map(
      (line) => `no patch's message would have the line: ${line}`,
    ),
  ];
}

/**
 * Where a merged queue has a line more or less often than the two sides call for, or in another place. `present` are the
 * changes that the replay found to be made already. Their count is not known, but one that both sides make must be there.
 */
export function breachesOfMerge(
  { claims, moving, settled = [], orders = [] }: MergeClaims,
  now: Result,
  decided: readonly Decision[],
  present: readonly Decision[] = [],
): Breach[] {
  const [leeway, found] = [new Leeway(decided), new Leeway(present)];
  // The merge itself may follow a file to a name that no side's patch has.
  const names = new Set([...moving, ...renamedIn(now)]);
  const [made, wanted] = [
    byFile([inverse(settled), ...now], names),
    groupBy(claims, ({ path }) => (names.has(path) ? "" : path)),
  ];
  const isSettled = new Set(settled.map(({ path }) => path));
  const miscounted = [...new Set([...made.keys(), ...wanted.keys()])].flatMap((key) => {
    const paths = key === "" ? [...names] : [key];
    const [isFree, isPresent] = [leeway.within(paths), found.within(paths)];
    const [ledger, spans] = [Ledger.of(made.get(key) ?? []), groupBy(wanted.get(key) ?? [], ({ line }) => line)];
    return [...new Set([...ledger.lines.keys(), ...spans.keys()])].flatMap((line) => {
      const sum = (end: "least" | "most"): number => spans.get(line)?.reduce((all, one) => all + one[end], 0) ?? 0;
      const net = ledger.net(line);
      const isLost = isSettled.has(key) || (net === 0 && spans.get(line)?.every(({ isCommon }) => isCommon));
      const isKept = (sum("least") <= net && net <= sum("most")) || isFree(line) || (isPresent(line) && !isLost);
      return isKept ? [] : { path: made.get(key)?.at(-1)?.path ?? paths[0] ?? "", line, isExtra: net > sum("most") };
    });
  });
  const files = new Map(now.flatMap(writesOf).map(({ path, version }) => [path, version]));
  const kept = settled.map(({ path, after }) => ({ path, version: after, loose: [] }));
  const misplaced = [...orders, ...kept].filter(({ path, version, loose }) => {
    const [isFree, others] = [leeway.within([path]), once(() => new Set(loose))];
    return !isInOrder(version, files.get(path), (line) => others().has(line) || isFree(line));
  });
  return [...miscounted, ...pathsIn(misplaced).map((path) => ({ path }))];
}

export function messageOf({ subject, body }: Description): string {
  return `${subject}\n\n${body}`.trim();
}

/** The lines that a side wrote into the patches' messages. Each must be in some message of the merged queue. */
export function newLinesOf(ancestor: readonly string[], sides: readonly string[]): string[] {
  const old = new Set(linesOfMessages(ancestor));
  return [...new Set(linesOfMessages(sides))].filter((line) => !old.has(line));
}

export function missingFrom(messages: readonly string[], lines: readonly string[]): string[] {
  const found = new Set(linesOfMessages(messages));
  return lines.filter((line) => !found.has(line));
}

function linesOfMessages(messages: readonly string[]): string[] {
  return messages.flatMap((message) => message.split("\n").flatMap((line) => line.trim() || []));
}

function byFile(result: Result, moving: ReadonlySet<Bytes>): Map<Bytes, FileChange[]> {
  return groupBy(withoutRenames(combine(result)), ({ path }) => (moving.has(path) ? "" : path));
}
