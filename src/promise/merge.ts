import type { Bytes } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import type { FileChange, FileVersion } from "../base/version.js";
import type { Description } from "../patch/model.js";
import { combine } from "../replay/files.js";
import type { Decision } from "../replay/model.js";
import { renamedIn, withoutRenames } from "./compare.js";
import { Ledger } from "./ledger.js";
import { Leeway } from "./leeway.js";
import type { Breach, Result } from "./model.js";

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
}

export interface MergeClaims {
  claims: Claim[];
  /** The files that do not keep one name. */
  moving: Bytes[];
}

type Span = readonly [least: number, most: number];

/**
 * What a merged queue must do on `target`: the ancestor's change, and what each side did to it. A side's own work is
 * measured on its own pin. So a patch that left one side because upstream had it there is not a patch that was dropped.
 * `moved` are the files that upstream renamed, by both names.
 */
export function claimsOf(
  ancestor: MergeSide,
  sides: readonly [MergeSide, MergeSide],
  target: ReadUpstream,
  moved: Iterable<Bytes> = [],
): MergeClaims {
  const all = [ancestor, ...sides];
  const moving = new Set([...moved, ...renamedIn(all.flatMap(({ result }) => result))]);
  const [old, ...own] = all.map(({ result }) => byFile(result, moving));
  const keys = new Set([old, ...own].flatMap((files) => [...(files?.keys() ?? [])]));
  const claims = [...keys].flatMap((path) => {
    const bump = (from: ReadUpstream, to: ReadUpstream): Ledger =>
      Ledger.of((path === "" ? [...moving] : [path]).map((one) => ({ before: from(one), after: to(one) })));
    const [was, toTarget] = [Ledger.of(old?.get(path) ?? []), bump(ancestor.upstream, target)];
    const works = sides.map(({ upstream }, index) => ({
      is: Ledger.of(own[index]?.get(path) ?? []),
      toSide: bump(ancestor.upstream, upstream),
      onwards: bump(upstream, target),
    }));
    const lines = new Set([was, ...works.map(({ is }) => is)].flatMap((ledger) => [...ledger.lines.keys()]));
    return [...lines].map((line): Claim => {
      const [a = [0, 0], b = [0, 0]] = works.map(({ is, toSide, onwards }) => {
        const [least, most] = carried(was.net(line), toSide.net(line));
        return carried(is.net(line) - Math.min(Math.max(is.net(line), least), most), onwards.net(line));
      });
      const [kept, both] = [carried(was.net(line), toTarget.net(line)), together(a, b)];
      return { path, line, least: kept[0] + both[0], most: kept[1] + both[1] };
    });
  });
  return { claims, moving: [...moving] };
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

/** Where a merged queue has a line more or less often than the two sides call for. */
export function breachesOfMerge({ claims, moving }: MergeClaims, now: Result, decided: readonly Decision[]): Breach[] {
  const leeway = new Leeway(decided);
  // The merge itself may follow a file to a name that no side's patch has.
  const names = new Set([...moving, ...renamedIn(now)]);
  const [made, wanted] = [byFile(now, names), groupBy(claims, ({ path }) => (names.has(path) ? "" : path))];
  return [...new Set([...made.keys(), ...wanted.keys()])].flatMap((key) => {
    const paths = key === "" ? [...names] : [key];
    const isFree = leeway.within(paths);
    const [ledger, spans] = [Ledger.of(made.get(key) ?? []), groupBy(wanted.get(key) ?? [], ({ line }) => line)];
    return [...new Set([...ledger.lines.keys(), ...spans.keys()])].flatMap((line) => {
      const sum = (end: "least" | "most"): number => spans.get(line)?.reduce((all, one) => all + one[end], 0) ?? 0;
      const net = ledger.net(line);
      const isKept = (sum("least") <= net && net <= sum("most")) || isFree(line);
      return isKept ? [] : { path: made.get(key)?.at(-1)?.path ?? paths[0] ?? "", line, isExtra: net > sum("most") };
    });
  });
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
