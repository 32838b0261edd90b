import pLimit from "p-limit";
import { type Audited, audit, type Difference, lineCounts } from "../audit/audit.js";
import { Tally } from "../audit/tally.js";
import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { getOrCreate, required } from "../base/collections.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { type FileChange, sameVersion } from "../base/version.js";
import { HostHistory } from "../host/host-history.js";
import type { Manifest } from "../manifest/manifest.js";
import { pinName, samePlace } from "../manifest/pin.js";
import { YamlFile } from "../manifest/yaml-file.js";
import { mergeWholeFiles } from "../merge/pick.js";
import { describePatch } from "../patch/describe.js";
import { diffLines } from "../patch/diff.js";
import { type AppliedQueue, appliedQueue, type ListedPatch } from "../queue/applied-queue.js";
import { openAtRevision } from "../queue/at-revision.js";
import { matchPatches, splitHeader } from "../queue/match-patches.js";
import { staleness } from "../queue/staleness.js";
import { Bump } from "../replay/bump.js";
import { pathsOf } from "../replay/files.js";
import { interdiff } from "../report/interdiff.js";
import { shownLine } from "../report/outcomes.js";
import type { PatchReview, Review, TreeReview } from "../report/review.js";
import { type ManyOptions, reading } from "../session/access.js";
import type { Session } from "../session/session.js";
import { chooseTrees, projectOf } from "../session/trees.js";
import { changedBeside } from "../upstream/compare-pins.js";
import { alsoBrings, divergence } from "../upstream/divergence.js";

export interface ReviewOptions extends ManyOptions {
  /** A commit of the host; `REV...` is where HEAD branched from REV. By default HEAD. */
  since?: string;
}

/** How each patch's own change differs from what a commit of the host has. Needs no tree, and writes nothing. */
export async function review(options: ReviewOptions = {}): Promise<Review> {
  const project = projectOf(options);
  const history = await HostHistory.open(project, "review");
  const since = await commitMeant(history, options.since ?? "HEAD");
  const present = project.names();
  const removed = [...(await history.files(since, "manifests")).keys()]
    .flatMap((file) => /^([^./][^/]*)\.ya?ml$/.exec(toText(file))?.[1] ?? [])
    .filter((name) => !present.includes(name));
  const chosen = present.length > 0 || removed.length === 0 ? chooseTrees(project, options.names, options) : [];
  const isAll = !options.names?.length && chosen.length === present.length;
  const limit = pLimit(options.jobs ?? 4);

  const reviewOne = async (name: string): Promise<TreeReview> => {
    try {
      const old = (await openAtRevision(project, name, since, { history, options }))?.session;
      if (old && removed.includes(name)) return await compare(old, undefined);
      return await reading(project, name, options, (session) => compare(old, session));
    } catch (thrown) {
      const { code, message, details } = toPatchqError(thrown);
      if (code === "interrupted") throw thrown;
      return { name, patches: [], settings: [], warnings: [], error: { code, message, ...details } };
    }
  };
  const trees = await Promise.all([...chosen, ...(isAll ? removed : [])].map((name) => limit(reviewOne, name)));
  return { version: 1, command: "review", since, trees };
}

async function commitMeant(history: HostHistory, typed: string): Promise<string> {
  if (!typed.endsWith("...")) return history.commit(typed);
  const other = typed.slice(0, -"...".length);
  const [base] = await history.mergeBases(await history.commit(other), await history.commit("HEAD"));
  if (base) return base;
  throw new PatchqError("unknown-ref", `HEAD and ${other} have no common ancestor`, {
    hint: "if the clone is shallow, fetch more of it with: git fetch --unshallow",
  });
}

async function compare(old: Session | undefined, now: Session | undefined): Promise<TreeReview> {
  const session = required(now ?? old);
  const pinOf = ({ manifest: { pin } }: Session): TreeReview["to"] => ({ commit: pin.id, ref: pinName(pin) });
  const patches = (await unchangedPatches(old, now)) ?? (await comparePatches(old, now));
  return {
    name: session.name,
    from: old && pinOf(old),
    to: now && pinOf(now),
    patches,
    settings: old && now ? changedSettings(old.manifest, now.manifest) : [],
    alsoBrings: old && now && (await besidePatches(old, now)),
    warnings: now ? [...staleness(now), ...now.warnings] : [],
  };
}

async function besidePatches(old: Session, now: Session): Promise<TreeReview["alsoBrings"]> {
  const { upstream } = now;
  // Two upstreams have no objects in common to compare.
  if (samePlace(old.base, now.base) || old.upstream.cache.gitDir !== upstream.cache.gitDir) return undefined;
  const [pin, target] = [await old.upstream.revision(old.base), await upstream.target(now.base)];
  const beside = await changedBeside(upstream, pin, target);
  return alsoBrings(upstream, { pin, target }, await divergence(upstream, pin, target), beside);
}

/** Most trees are not part of a pull request, and upstream is not asked about those. */
async function unchangedPatches(old?: Session, now?: Session): Promise<PatchReview[] | undefined> {
  if (!old || !now || !samePlace(old.base, now.base)) return undefined;
  const [before, after] = await Promise.all([old.wholeQueue(), now.wholeQueue()]);
  const isSame =
    JSON.stringify(old.manifest.patches) === JSON.stringify(now.manifest.patches) &&
    after.every(({ patch }, index) => patch.source === before[index]?.patch.source);
  if (!isSame) return undefined;
  return after.map(({ file, patch }) => ({
    ...{ file, subject: describePatch(patch.header).subject },
    ...{ change: "unchanged", lost: 0, undone: 0 },
  }));
}

async function comparePatches(old: Session | undefined, now: Session | undefined): Promise<PatchReview[]> {
  const { upstream } = required(now ?? old);
  // Asked for first, so that the target comes with its history.
  if (old && now && !samePlace(old.base, now.base)) await upstream.target(now.base);
  const [before, after] = [old && (await appliedQueue(old)), now && (await appliedQueue(now))];
  if (now && after?.failing[0]) {
    throw new PatchqError("patch-malformed", `${after.failing[0]} does not apply, so what it changes is not known`, {
      hint: `see why with: patchq check ${now.word}`,
    });
  }
  if (before?.failing[0])
    now?.warn("does-not-apply", `${before.failing[0]} did not apply before, so the hunks that failed are shown as new`);
  const [earlier, later] = [before?.patches ?? [], after?.patches ?? []];
  const became = matchPatches(earlier, later);
  const origins = new Map([...became].map(([was, is]) => [is, was]));
  const pairs: { was?: ListedPatch; is?: ListedPatch }[] = [
    ...later.map((is) => ({ was: origins.get(is), is })),
    ...earlier.flatMap((was) => (became.has(was) ? [] : [{ was }])),
  ];
  const [base, target] = [required(before ?? after).base, required(after ?? before).base];
  const paths = earlier.flatMap(({ applied }) => pathsOf(applied.changes));
  const moved = (await new Bump(base.tree, target.tree).moves(paths)).files;
  const changes = pairs.map(({ was, is }) => ({
    old: was?.applied.changes ?? [],
    now: is?.applied.changes ?? [],
    moved,
  }));
  const costs = await audit(changes, { base: base.tree, target: target.tree, history: upstream.history(base, target) });
  const lostPaths = costs.flatMap(({ lost }) => lost.flatMap(({ paths }) => paths));
  const intact = before && after ? await patchedAsBefore(before, after, lostPaths) : new Set();
  const reordered = movedPatches(
    earlier.flatMap((was) => became.get(was) ?? []),
    later.filter((is) => origins.has(is)),
  );
  return pairs.map(({ was, is }, index): PatchReview => {
    const { file, applied } = required(is ?? was);
    const { lost: taken, undone } = required(costs[index]);
    // After a split or a squash, another patch has the lines.
    const lost = taken.filter(({ paths }) => was?.entry.when || !paths.every((path) => intact.has(path)));
    const lines = is && interdiffOf(was, is, moved);
    const isChanged = lines?.some((line) => !line.startsWith("## "));
    const [hadWhen, when] = [was?.entry.when ?? [], is?.entry.when ?? []];
    return {
      file,
      subject: applied.description.subject,
      change: !was ? "added" : !is ? "dropped" : isChanged ? "changed" : "unchanged",
      renamedFrom: was && was.file !== file ? was.file : undefined,
      moved: (is && reordered.has(is)) || undefined,
      when: is && hadWhen.join() !== when.join() ? when : undefined,
      interdiff: lines,
      message: was && is && changedLines(splitHeader(was).message, splitHeader(is).message),
      ...lineCounts({ lost, undone }),
      lostIn: filesOf(lost, required(changes[index])),
      undoneIn: filesOf(undone, required(changes[index])),
    };
  });
}

/** As in the first variant that has the patch, and then in each in which it does something else, or did. */
function interdiffOf(
  was: ListedPatch | undefined,
  is: ListedPatch,
  moved: ReadonlyMap<Bytes, Bytes>,
): string[] | undefined {
  const between = (old: FileChange[] | undefined, now: FileChange[]): string[] =>
    interdiff(old ?? [], now, moved, { isExact: true }) ?? [];
  const first = between(was?.applied.changes, is.applied.changes);
  const others = [...is.inVariant].flatMap(([variant, now]) => {
    const old = was?.inVariant.get(variant);
    const departs = (patch?: ListedPatch, changes?: FileChange[]): boolean =>
      Boolean(patch && changes && interdiff(patch.applied.changes, changes, new Map(), { isExact: true }));
    if (!(departs(is, now) || departs(was, old))) return [];
    const lines = between(old ?? was?.applied.changes, now);
    if (lines.join() === first.join()) return [];
    return [
      variant ? `## (with the variant ${variant})` : "## (with no variant)",
      ...(lines.length > 0 ? lines : [" (no change)"]),
    ];
  });
  return first.length + others.length > 0 ? [...first, ...others] : undefined;
}

/** Those of the files to which the two queues, each as a whole, make the same change. */
async function patchedAsBefore(old: AppliedQueue, now: AppliedQueue, paths: Bytes[]): Promise<Set<Bytes>> {
  const unique = [...new Set(paths)];
  await Promise.all([old, now].map(({ upstream }) => upstream.load(unique)));
  return new Set(
    unique.filter((path) => {
      const merged = mergeWholeFiles(old.upstream.upstream(path), now.upstream.upstream(path), old.result(path));
      return merged && sameVersion(merged.value, now.result(path));
    }),
  );
}

/** The audit names every file in which the patch changes such a line, also those where it does so as before. */
function filesOf(differences: readonly Difference[], { old, now, moved }: Audited): string[] | undefined {
  const newName = (path: Bytes): Bytes => moved?.get(path) ?? path;
  const tallies = new Map<Bytes, Tally[]>();
  const differsIn = (file: Bytes, line: Bytes): boolean => {
    const [was, is] = getOrCreate(tallies, file, () =>
      [old, now].map((changes) => new Tally(changes.filter(({ path }) => newName(path) === file))),
    );
    return was?.net(line) !== is?.net(line);
  };
  const files = differences.flatMap(({ line, paths }) => paths.map(newName).filter((file) => differsIn(file, line)));
  return files.length > 0 ? [...new Set(files)].sort().map(toText) : undefined;
}

/** The fewest patches whose move explains the new order. */
function movedPatches(oldOrder: ListedPatch[], newOrder: ListedPatch[]): Set<ListedPatch> {
  const names = (order: ListedPatch[]): string[] => order.map(({ file }) => `${file}\n`);
  return new Set(diffLines(names(oldOrder), names(newOrder)).flatMap(({ b }) => newOrder.slice(b.start, b.end)));
}

function changedLines(before: Bytes, after: Bytes): string[] | undefined {
  // A mail's first line names the commit that it was made from.
  const linesOf = (text: Bytes): Bytes[] => splitLines(text.replace(/^From \w{40,64} .*\n/, ""));
  const [a, b] = [linesOf(before), linesOf(after)];
  const lines = diffLines(a, b).flatMap((edit) => [
    ...a.slice(edit.a.start, edit.a.end).map((line) => `- ${shownLine(line)}`),
    ...b.slice(edit.b.start, edit.b.end).map((line) => `+ ${shownLine(line)}`),
  ]);
  return lines.length > 0 ? lines : undefined;
}

/** The pin's move is told apart, and so is the list of patches. */
const TOLD_APART = /^(patches|recipe|upstream|upstream\.(commit|ref|version|sha256|sha512|integrity))$/;

function changedSettings(old: Manifest, now: Manifest): TreeReview["settings"] {
  const settingsOf = ({ source, file, recipe, pin, fuzz }: Manifest): Map<string, string> => {
    // A recipe's own diff shows the rest, in its build's words.
    const own = { fuzz, upstream: { subdir: pin.subdir } };
    const top = file === recipe?.file ? own : (new YamlFile(source, file).value() as { upstream?: object });
    const below = Object.entries(top.upstream ?? {}).map(([key, value]): [string, unknown] => [
      `upstream.${key}`,
      value,
    ]);
    const all = [...below, ...Object.entries(top)].filter(([key]) => !TOLD_APART.test(key));
    return new Map(all.map(([key, value]) => [key, JSON.stringify(value)]));
  };
  const [before, after] = [settingsOf(old), settingsOf(now)];
  const shown = (json: string | undefined): string | undefined => json && redact(json);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => before.get(key) !== after.get(key))
    .map((key) => ({ key, before: shown(before.get(key)), after: shown(after.get(key)) }));
}
