// What each command must give. It uses nothing of patchq's: `git apply` makes the results, and no two lines of a story
// are alike, so a result is known by which lines it has and by their order.
import { parse } from "yaml";
import { appliedByGit, linesIn, type Texts, type Upstream } from "./model-upstream.js";

export const VARIANTS = ["", "win", "mac"];

export interface Entry {
  file: string;
  when?: string;
}

/** Whether a variant's result has a line. No answer means that both are right. */
export type Has = (variant: string, line: string) => boolean | undefined;

export interface State {
  release: number;
  entries: Entry[];
  has: Has;
}

export interface Queue extends State {
  patches: Texts;
  results: Record<string, Texts>;
  /** The lines of all variants. */
  lines: Set<string>;
}

export function entriesIn(manifest: string): Entry[] {
  const entries: (string | Entry)[] = parse(manifest, { schema: "failsafe" }).patches || [];
  return entries.map((one) => (typeof one === "string" ? { file: one } : { ...one, when: one.when?.toString() }));
}

/** patchq quotes an id that a YAML reader could take for a number. */
export const pinIn = (text = "") => /commit: "?(\w+)/.exec(text)?.[1];

/** The lines that a patch adds, or removes. */
export const linesOf = (patch: string, sign: "+" | "-") =>
  [...patch.matchAll(/^([+-])(\w.*)$/gm)].flatMap(([, first, line]) => (first === sign ? [line] : []));

export class Oracle {
  /** Every line that has been in a result. */
  readonly written = new Set<string>();
  private readonly known = new Map<string, Texts | undefined>();

  constructor(private readonly upstream: Upstream) {}

  /** Nothing, if the pin has left its base, git has left the files in pieces, or a variant does not apply. */
  queue(sources: Texts): Queue | undefined {
    const manifest = sources["manifests/lib.yaml"];
    const release = this.upstream.releases.findIndex(({ id }) => id === pinIn(manifest));
    if (release < 0 || pinIn(manifest) !== pinIn(sources["patches/lib/.base"]) || manifest.includes("<<<<<<<")) return;
    const entries = entriesIn(manifest);
    const patches = Object.fromEntries(entries.map(({ file }) => [file, sources[`patches/lib/${file}`]]));
    if (Object.values(patches).some((patch) => patch === undefined)) return;
    const results: Queue["results"] = {};
    for (const variant of VARIANTS) {
      const active = entries.filter(({ when }) => !when || when === variant).map(({ file }) => patches[file]);
      const key = JSON.stringify([release, active]);
      if (!this.known.has(key)) this.known.set(key, appliedByGit(this.upstream.releases[release].files, active));
      const result = this.known.get(key);
      if (!result) return;
      results[variant] = result;
    }
    const sets = new Map(VARIANTS.map((variant) => [variant, new Set(linesIn(results[variant]))]));
    const lines = new Set(Object.values(results).flatMap(linesIn));
    for (const line of lines) this.written.add(line);
    return { release, entries, patches, results, lines, has: (variant, line) => sets.get(variant)?.has(line) };
  }

  /** The queue's lines stay as they are, and all others follow upstream. */
  rebased(old: State, release: number): Has {
    return (variant, line) => {
      const had = old.has(variant, line);
      if (had === this.upstream.has(old.release, line)) {
        // Upstream may take a patch whose line a later patch takes back, and that one then still does.
        const patches = Object.values((old as Partial<Queue>).patches ?? {});
        const isTakenBack = patches.some((patch) => linesOf(patch, had ? "+" : "-").includes(line));
        return isTakenBack && had !== this.upstream.has(release, line) ? undefined : this.upstream.has(release, line);
      }
      const [taken, ...later] = this.upstream.changesOf(line, old.release, release);
      // Upstream may edit a line that it took. It may not take the line out of the queue by a revert.
      return taken && later.some(({ isRevert }) => !isRevert) ? undefined : had;
    };
  }

  dropped(old: Queue, file: string): Has {
    const { when } = old.entries.find((entry) => entry.file === file) ?? {};
    const [added, removed] = [linesOf(old.patches[file], "+"), linesOf(old.patches[file], "-")];
    return (variant, line) => {
      if ((when && when !== variant) || added.includes(line) === removed.includes(line)) return old.has(variant, line);
      return removed.includes(line);
    };
  }

  /** `release` is the merged pin: the newer one, unless a side went back. */
  merged(old: State, a: State, b: State): State {
    const moved = [a, b].filter(({ release }) => release !== old.release);
    const release = moved.length > 0 ? Math.max(...moved.map((side) => side.release)) : old.release;
    const [lead, other] = a.release === release ? [a, b] : [b, a];
    const [first, last] = [Math.min, Math.max].map((end) => end(old.release, a.release, b.release));
    const hasNewWhen = new Map([a, b].map((side) => [side, this.hasNewWhen(old, side)]));
    const has: Has = (variant, line) => {
      // An edit goes with its patch into the variants that the other side gave it.
      // A queue that added a line may remove it, once upstream has taken it.
      const editIn = (state: State) =>
        this.scope(state, line).replaceAll("1", this.upstream.has(state.release, line) ? "-" : "+");
      const isCarried = (editor: State, mover: State) => hasNewWhen.get(mover) && editIn(editor) !== editIn(old);
      if (isCarried(a, b) || isCarried(b, a)) return undefined;
      const [was, led, followed] = [old, lead, other].map((side) => side.has(variant, line));
      if (led === followed) return led;
      if (was === undefined || led === undefined || followed === undefined) return undefined;
      const changes = this.upstream.changesOf(line, first, last).length;
      if (changes === 0) return !was;
      if (changes > 1 || release < last || other.release < old.release) return undefined;
      if (followed === this.rebased(old, other.release)(variant, line)) return led;
      return this.rebased(other, release)(variant, line);
    };
    const entries = [...a.entries, ...b.entries].filter(({ file, when }, _, all) => {
      const isOld = old.entries.some((one) => one.file === file && one.when === when);
      return !isOld || all.every((one) => one.file !== file || one.when === when);
    });
    return { release, entries, has };
  }

  /** How `now` differs from what is wanted, outside the lines that a person decided. `sources` give the order. */
  faults(now: Queue, wanted: Has, sources: Queue[], decided: ReadonlySet<string>) {
    const all = new Set([...this.written, ...this.upstream.releases[now.release].lines]);
    return VARIANTS.flatMap((variant) => {
      const isJudged = (line: string) => !decided.has(line);
      const wrong = [...all]
        .filter((line) => isJudged(line) && wanted(variant, line) === !now.has(variant, line))
        .map((line) => `${now.has(variant, line) ? "has" : "lacks"} ${line}`);
      for (const [name, text] of Object.entries(now.results[variant])) {
        const olds = sources.map((source) => linesIn({ name: source.results[variant][name] ?? "" }));
        // An earlier answer may have moved a line on one side of a merge, so that no order suits both.
        const isSwapped = (row: string) =>
          olds.some((one) => olds.some((other) => after(row, one).some((next) => after(next, other).includes(row))));
        const rows = linesIn({ text }).filter(isJudged);
        const swapped = new Set(rows.filter(isSwapped));
        // Such a line may stand anywhere, but still only once.
        const ordered = (some: string[]) =>
          [some.filter((row) => !swapped.has(row)), some.filter((row) => swapped.has(row)).sort()].join();
        for (const old of olds) {
          const [x, y] = [rows.filter((row) => old.includes(row)), old.filter((row) => rows.includes(row))];
          // An earlier answer may have left a line twice.
          const once = (row: string) => old.indexOf(row) === old.lastIndexOf(row) && sources.every(hasOnce(row));
          if (ordered(x.filter(once)) !== ordered(y.filter(once)))
            wrong.push(`has ${name}'s lines twice or out of order`);
        }
      }
      return wrong.map((fault) => `${variant || "no variant"} ${fault}`);
    });
  }

  /** The variants in which the queue adds or removes the line. */
  private scope(state: State, line: string) {
    return VARIANTS.map((variant) => Number(state.has(variant, line) !== this.upstream.has(state.release, line))).join(
      "",
    );
  }

  private hasNewWhen(old: State, side: State) {
    const isMoved = (line: string) => {
      const [was, is] = [this.scope(old, line), this.scope(side, line)];
      return was !== is && was.includes("1") && is.includes("1");
    };
    const isChanged = ({ file, when }: Entry) => old.entries.some((one) => one.file === file && one.when !== when);
    return side.entries.some(isChanged) || [...this.written].some(isMoved);
  }
}

/**
 * A side may edit a patch and take it out of a variant. If `--prefer` keeps the patch in that variant, the edit may be there
 * too. That excuses only the lines of this patch, and only in a variant where the preferred side and the result have it.
 */
export function goesBack(old: State, overruled: Queue, preferred: Queue, now: Queue): Has {
  const changesIn = (patch = "") => patch.match(/^[+-]\w.*$/gm) ?? ([] as string[]);
  const known = new Set(Object.values(preferred.patches).flatMap(changesIn));
  return (variant, line) =>
    overruled.entries.some(({ file, when }) => {
      const changes = changesIn(overruled.patches[file]);
      if (!when || when === variant || !changes.some((change) => change.slice(1) === line)) return false;
      // After a squash, a split or a rename, the patch is known by the lines that it had before the edit.
      const own = [...changes, ...changesIn((old as Partial<Queue>).patches?.[file])].filter((one) => known.has(one));
      return [preferred, now].every(({ entries, patches }) =>
        entries.some(
          (entry) =>
            (!entry.when || entry.when === variant) &&
            (entry.file === file || changesIn(patches[entry.file]).some((change) => own.includes(change))),
        ),
      );
    });
}

const after = (line: string, lines: string[]) => (lines.includes(line) ? lines.slice(lines.lastIndexOf(line) + 1) : []);

const hasOnce = (line: string) => (queue: Queue) =>
  Object.values(queue.results).every((files) => linesIn(files).filter((one) => one === line).length < 2);
