import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { listFiles } from "../../src/system/files.js";
import { git } from "../support/git.js";
import { World } from "../support/world.js";
import {
  type Entry,
  entriesIn,
  goesBack,
  type Has,
  linesOf,
  Oracle,
  pinIn,
  type Queue,
  type State,
  VARIANTS,
} from "./model-oracle.js";
import { linesIn, plain, type Texts, tryGit, Upstream } from "./model-upstream.js";

export type Mode = "checkout" | "files" | "submodule";

export const MANIFEST = "manifests/lib.yaml";
/** A build's file, which names the pin and the patches. */
export const BUILD = "build.txt";
const REFERENCES = `references:\n  - file: ${BUILD}\n    text: "pin {commit}"\n  - file: ${BUILD}\n    text: "use {patch}"\n`;
const KEEPING = ["move", "squash", "split", "rename"];

const tokensIn = (text: string) => new Set(text.match(/\b(user|up)-\d+\b/g));

/** A command that changes the queue, from its start through its pauses. */
interface Operation {
  args: string[];
  before?: Queue;
  build: string;
  /** The queues that the result is made of. */
  sources: Queue[];
  wanted?: (now: Queue) => Has;
  /** The tree as a person left it, and the variants that it may have been written with. */
  edited?: { tree: Texts; variants: string[] };
  /** The lines of its conflicts, and any others that an answer may have changed. */
  decided: Set<string>;
}

class Clone {
  /** Tokens deleted from the tree since anything else wrote there. */
  readonly deleted = new Set<string>();
  /** The queue on either side of each logged operation. */
  readonly log = new Map<number, { before?: Queue; after?: Queue }>();
  /** The variants whose result patchq wrote, while only a person's edits have followed. */
  written?: { variants: string[]; tree: Texts };
  operation?: Operation;
  /** The lines that were added or deleted by hand here. */
  readonly edited = new Set<string>();

  constructor(readonly w: World) {}
}

/** An upstream and two clones of the host. Every line that upstream or a user writes is a token of its own. */
export class Model {
  readonly upstream = new Upstream();
  readonly oracle = new Oracle(this.upstream);
  readonly clones: Clone[] = [];
  readonly history: string[] = [];
  /** What the last command printed. */
  said = "";
  /** Tokens that a person took out by hand or by an answer, and that may therefore be missing anywhere. */
  private readonly discarded = new Set<string>();
  /** The lines of all conflicts so far, which a remembered answer may decide again. */
  private readonly disputed = new Set<string>();
  private counter = 0;
  private turn = 0;

  /** `tally` counts the commands by their outcome. */
  constructor(
    readonly mode: Mode,
    private readonly tally: Map<string, number>,
  ) {}

  get w() {
    return this.clone.w;
  }

  get other() {
    return this.clones[1 - this.turn].w;
  }

  private get clone() {
    return this.clones[this.turn];
  }

  async start() {
    const first = new World();
    this.clones.push(new Clone(first));
    const { repo, releases, files } = this.upstream;
    const changed = (name: string, ...lines: number[]) =>
      lines.reduce((text, n) => text.replace(`${name} line ${n}\n`, `${this.token("user")}\n`), plain(name));
    const one = { ...files, a: changed("a", 3, 15) };
    const two = { ...one, b: changed("b", 9), d: `${this.token("user")}\n` };
    const three = { ...two, c: changed("c", 2, 12) };
    const patches = {
      "1.patch": repo.diff(files, one),
      "2.patch": repo.diff(one, two),
      "3.patch": repo.diff(two, three),
    };
    first.declare(releases[0].id, patches, `mode: ${this.mode}\n${REFERENCES}`);
    first.replace(MANIFEST, first.upstream.path, repo.path);
    first.write("patches/lib/.base", `repo: file://${repo.path}\ncommit: ${releases[0].id}\n`);
    first.write(BUILD, `name lib\n\npin ${releases[0].id}\n\nbegin\nend\n`);
    this.list([{ file: "1.patch" }, { file: "2.patch" }, { file: "3.patch", when: "win" }]);
    if (this.mode === "submodule") first.addSubmodule(`file://${repo.path}`, "vendor/lib");
    await this.patchq(["apply"]);
    first.commitHost();
    const second = Object.assign(new World().useHash(first.hash), { cache: first.cache });
    second.host("pull", "-q", first.root, "main");
    this.clones.push(new Clone(second));
  }

  switchClone() {
    this.turn = 1 - this.turn;
    this.history.push(`# in clone ${this.turn}`);
  }

  token(kind: string) {
    return `${kind}-${++this.counter}`;
  }

  /** Replaces, inserts or deletes a line, as an editor would. It often picks one that a user wrote. */
  edit(kind: "replace" | "insert" | "delete", file: number, line: number) {
    const files = Object.entries(this.tree()).filter(([, data]) => !data.includes("<<<<<<<"));
    if (files.length === 0) return;
    const [name, data] = files[file % files.length];
    const rows = data.split(/(?<=\n)/);
    const own = rows.flatMap((row, index) => (row.startsWith("user-") ? [index] : []));
    const at =
      (kind === "delete" || line % 2 === 0) && own.length > 0 ? own[(line >> 1) % own.length] : line % rows.length;
    const added = kind === "delete" ? "" : this.token("user");
    const gone = rows.splice(at, kind === "insert" ? 0 : 1, added && `${added}\n`).join("");
    for (const token of tokensIn(gone)) {
      this.discarded.add(token);
      this.clone.deleted.add(token);
    }
    this.clone.operation?.decided.add(gone.trim()).add(added);
    this.clone.edited.add(gone.trim()).add(added);
    this.w.edit({ [name]: rows.join("") });
    this.history.push(`# ${kind} ${name}:${at} ${gone.trim()} ${added}`);
  }

  /** Writes the list into the manifest and the build's file by hand. */
  list(entries: Entry[]) {
    const rows = entries.map(({ file, when }) => (when ? `  - file: ${file}\n    when: ${when}\n` : `  - ${file}\n`));
    this.w.write(MANIFEST, this.w.read(MANIFEST).replace(/^patches:.*/ms, `patches:\n${rows.join("")}`));
    this.listInBuild();
    this.clone.written = undefined;
    this.history.push(`# list: ${entries.map(({ file, when }) => (when ? `${file} (${when})` : file)).join(", ")}`);
  }

  git(where: "host" | "tree", ...args: string[]) {
    const { w, clone } = this;
    const inTree = where === "tree" && this.mode !== "files";
    if (inTree && !w.exists("vendor/lib/.git")) return false;
    const [tree, sources] = [this.tree(), w.sources()];
    const done = tryGit(inTree ? w.vendor : w.root, ...args) !== undefined;
    const isSameTree = isDeepStrictEqual(tree, this.tree());
    if (!isSameTree) clone.deleted.clear();
    if (!isSameTree || !isDeepStrictEqual(sources, w.sources())) {
      clone.written = undefined;
      if (clone.operation) Object.assign(clone.operation, { wanted: undefined, edited: undefined });
    }
    this.history.push(`git${inTree ? " -C vendor/lib" : ""} ${args.join(" ")}${done ? "" : " # refused"}`);
    return done;
  }

  /** Runs patchq and holds it to its promises. `discards`: the command is a person's decision to let lines go. */
  async patchq(args: string[], discards = false): Promise<number> {
    const { w, clone } = this;
    const [verb] = args;
    const before = { tree: this.tree(), queue: this.queue(), sources: w.sources(), isPaused: this.isPaused() };
    if (!before.isPaused) clone.operation = this.begin(args, before.queue, before.tree);
    const { operation } = clone;
    const code = await this.run(w, args);
    if (this.said.includes("[audit-failed]")) return this.doubtRefusal(args);
    if (code === 1 || code === 2 || (code === 3 && !this.isPaused())) {
      expect(w.sources(), this.story("a command that failed has changed the queue")).toEqual(before.sources);
      return code;
    }
    if (discards)
      for (const line of [...linesIn(before.tree), ...(before.queue?.lines ?? [])]) this.discarded.add(line);
    if (operation) this.noteDecisions(operation, verb === "resolve" && discards);
    if (verb !== "merge" && operation?.args[0] !== "merge") this.expectKept(before.tree);
    if (verb === "status" || args.includes("--export")) return code;
    const deleted = [...clone.deleted];
    clone.deleted.clear();
    clone.written = undefined;
    if (this.isPaused() || verb === "edit" || args.includes("--abort")) {
      expect(w.sources(), this.story("the queue has changed")).toEqual(before.sources);
      return code;
    }

    const now = this.queue();
    const newest = this.newestLogged();
    if (verb !== "undo" && !clone.log.has(newest)) clone.log.set(newest, { before: operation?.before, after: now });
    if (verb === "undo") for (const number of clone.log.keys()) if (number > newest) clone.log.delete(number);
    if (!now) {
      const isStale = pinIn(w.read(MANIFEST)) !== pinIn(w.read("patches/lib/.base"));
      if (!isStale && operation?.sources.length) expect.fail(this.story("git cannot apply the queue"));
      return code;
    }
    if (operation) this.judge(operation, now);
    if (verb === "undo" || operation?.args[0] === "merge") return code;

    const isNeeded = (line: string) => tokensIn(line).size > 0 && !now.lines.has(line) && !this.discarded.has(line);
    const upstream = this.upstream.releases[now.release].lines;
    expect(
      [...upstream].filter((line) => line.startsWith("up") && isNeeded(line)),
      this.story("undone"),
    ).toEqual([]);
    const isOwn = (line: string) => this.upstream.releases.every(({ lines }) => !lines.has(line));
    expect([...(before.queue?.lines ?? [])].filter(isOwn).filter(isNeeded), this.story("left the queue")).toEqual([]);
    const tree = this.tree();
    const named = verb === "apply" ? [args.includes("--variant") ? args[args.indexOf("--variant") + 1] : ""] : VARIANTS;
    const variants = named.filter((one) =>
      Object.entries(now.results[one]).every(([name, text]) => tree[name] === text),
    );
    if (variants.length > 0) clone.written = { variants, tree };
    else if (Object.keys(tree).length > 0)
      expect(tree, this.story("not the queue's tree")).toEqual(now.results[named[0]]);
    const takesEdits = (verb === "refresh" || verb === "new") && !args.includes("git") && !before.isPaused;
    const cameBack = deleted.filter((token) => linesIn(tree).includes(token));
    if (takesEdits) expect(cameBack, this.story("lines that came back")).toEqual([]);
    return code;
  }

  /** Runs patchq in any clone, and only rules out what is never right. */
  async run(w: World, args: string[]) {
    const { code, said } = await w.run(...args);
    this.said = said;
    const cause = code === 1 || code === 2 ? (/\[[a-z-]+\]/.exec(said)?.[0] ?? "") : "";
    this.history.push(`patchq ${args.join(" ")} # ${code}${cause && ` ${said.split("\n")[0]}`}`);
    this.count(
      `${[args[0], ...args.filter((arg) => /^--(commit|abort|import|prefer)/.test(arg))].join(" ")}: ${code} ${cause}`,
    );
    expect(code, this.story()).toBeLessThanOrEqual(3);
    expect(said, this.story()).not.toMatch(/\[(git-failed|io|state-invalid)\]/);
    if (!said.includes("[check-failed]")) return code;
    // The change is made. A build's file that needs a line by hand is all that may keep it from being committed.
    expect(said, this.story()).toContain(`would fail \`check\`: ${BUILD}`);
    return 0;
  }

  count(what: string) {
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
  }

  story(fault = "") {
    return `${fault}\n${this.history.join("\n")}\n${this.said}`;
  }

  isPaused(w = this.w) {
    return w.exists(".patchq/trees/lib/pause");
  }

  /** Whether patchq's last command left the tree with just this variant. */
  isWritten(variant = "") {
    return this.clone.written?.variants.join() === variant;
  }

  entries() {
    expect(this.w.read(MANIFEST), this.story("git's markers are still there")).not.toContain("<<<<<<<");
    return entriesIn(this.w.read(MANIFEST));
  }

  tree(w = this.w) {
    return w.files() as Texts;
  }

  queue() {
    return this.oracle.queue(this.w.sources());
  }

  /** The files of one of the host's commits. */
  filesAt(commit: string): Texts {
    const blobs = [...this.w.host("ls-tree", "-r", commit).matchAll(/^\d+ blob (\w+)\t(.*)$/gm)];
    const batch = git(this.w.root, ["cat-file", "--batch"], blobs.map(([, id]) => `${id}\n`).join(""));
    const texts = batch.split(/^[0-9a-f]{40,} blob \d+\n/m).slice(1);
    return Object.fromEntries(blobs.map(([, , path], n) => [path, texts[n].slice(0, -1)]));
  }

  /** What the command is to give, as far as that follows from the story. */
  private begin(args: string[], before: Queue | undefined, tree: Texts): Operation {
    const { oracle, clone } = this;
    const [verb, patch] = args;
    const build = this.w.read(BUILD);
    const operation: Operation = { args, before, build, sources: before ? [before] : [], decided: new Set() };
    if (verb === "merge") return { ...operation, before: undefined, ...this.beginMerge(args) };
    if (!before) return operation;
    if (verb === "undo") {
      const { before: found, after: left } = clone.log.get(this.newestLogged()) ?? {};
      if (!found || !left) return { ...operation, sources: [] };
      const isLast = isDeepStrictEqual([left.results, left.entries], [before.results, before.entries]);
      return { ...operation, wanted: () => (isLast ? found : oracle.merged(left, found, before)).has };
    }
    if (verb === "refresh" || verb === "new") {
      const { written } = clone;
      if (!written || args.includes("git")) return operation;
      const [old, now] = [linesIn(written.tree), linesIn(tree)];
      const isEdited = (line: string) => old.includes(line) !== now.includes(line);
      const wanted = () => (variant: string, line: string) => (isEdited(line) ? undefined : before.has(variant, line));
      return { ...operation, wanted, edited: { tree, variants: written.variants } };
    }
    if (verb === "rebase") return { ...operation, wanted: (now) => oracle.rebased(before, now.release) };
    if (verb === "drop") return { ...operation, wanted: () => oracle.dropped(before, patch) };
    return verb === "resolve" ? operation : { ...operation, wanted: () => before.has };
  }

  private beginMerge(args: string[]): Partial<Operation> {
    const at = (commit: string) => this.oracle.queue(this.filesAt(commit));
    const ancestorOf = (a: string, b: string): State | undefined => {
      const [first, second, third] = this.w.host("merge-base", "--all", a, b).trim().split("\n");
      if (!second) return at(first);
      this.count("criss-cross");
      const [old, x, y] = [ancestorOf(first, second), at(first), at(second)];
      return old && x && y && !third ? this.oracle.merged(old, x, y) : undefined;
    };
    const [old, a, b] = [ancestorOf("HEAD", "MERGE_HEAD"), at("HEAD"), at("MERGE_HEAD")];
    if (!old || !a || !b) return { sources: [] };
    // `--prefer` gives up what the other side did, and nothing else.
    const [preferred, other] = args.includes("current") ? [a, b] : [b, a];
    const { has, release } = this.oracle.merged(old, a, b);
    // The preferred side may have a line only because its pin is older.
    const views = [preferred.has, this.oracle.rebased(preferred, release)];
    const agreed = (now: Queue): Has => {
      const isExcused = goesBack(old, other, preferred, now);
      return (variant, line) =>
        views.every((view) => view(variant, line) === has(variant, line)) && !isExcused(variant, line)
          ? has(variant, line)
          : undefined;
    };
    if (args.includes("--prefer")) return { sources: [a, b], wanted: agreed };
    // Whichever variants a new line ends up in, it is in one.
    const isNew = (line: string) =>
      line.startsWith("user") &&
      (a.lines.has(line) || b.lines.has(line)) &&
      VARIANTS.every((variant) => old.has(variant, line) === false) &&
      this.upstream.releases.every(({ lines }) => !lines.has(line));
    const wanted = (now: Queue) => (variant: string, line: string) =>
      (isNew(line) && !now.lines.has(line)) || has(variant, line);
    return { sources: [a, b], wanted };
  }

  /** An answer that takes one side may drop a patch or settle a whole file, where no markers show the lines. */
  private noteDecisions({ decided, sources }: Operation, isOneSided: boolean) {
    const marked = Object.values(this.tree()).flatMap((text) => text.match(/^<{7}.*?^>{7}/gms) ?? []);
    const patches = isOneSided ? sources.flatMap((queue) => Object.values(queue.patches)) : [];
    const lines = [
      ...marked.flatMap((text) => text.split("\n")),
      ...patches.flatMap((patch) => [...linesOf(patch, "+"), ...linesOf(patch, "-")]),
    ];
    for (const line of lines) this.disputed.add(line);
    for (const line of /remembered/.test(this.said) ? this.disputed : lines) decided.add(line);
  }

  private faultsOf({ args, wanted, sources, decided, edited, before }: Operation, now: Queue) {
    const faults = wanted ? this.oracle.faults(now, wanted(now), sources, decided) : [];
    if (decided.size > 0 || !wanted) return faults;
    if (KEEPING.includes(args[0]) && !isDeepStrictEqual(now.results, before?.results))
      faults.push("the result changed");
    const isAsLeft = (variant: string) =>
      Object.entries(now.results[variant]).every(([name, text]) => edited?.tree[name] === text);
    if (edited && !edited.variants.some(isAsLeft)) faults.push("the result is not the tree as it was left");
    return faults;
  }

  private judge(operation: Operation, now: Queue) {
    const { args, build, before, wanted } = operation;
    expect(this.faultsOf(operation, now), this.story("the result is wrong")).toEqual([]);
    if (wanted && args[0] !== "apply") this.count("results judged line by line");
    const listed = (text: string) => [...text.matchAll(/^use (.*)$/gm)].map(([, file]) => file);
    const names = (queue: Queue) => queue.entries.map(({ file }) => file);
    const matches = (text: string, queue?: Queue) =>
      queue && text.includes(this.upstream.releases[queue.release].id) && `${listed(text)}` === `${names(queue)}`;
    // The first patch of a queue or of a variant has no run of lines to join, and patchq asks for it by hand.
    if (/\[(reference-unplaced|check-failed)\]/.test(this.said)) this.listInBuild();
    else if (args[0] === "merge" ? operation.sources.length > 0 : matches(build, before) && args[0] !== "undo")
      expect(matches(this.w.read(BUILD), now), this.story(`wrong references:\n${this.w.read(BUILD)}`)).toBe(true);
  }

  /** The audit may refuse only a merge, and only one whose result is wrong. So this has it write that result. */
  private async doubtRefusal(args: string[]) {
    const { w } = this;
    const refusal = this.story("the audit refuses ordinary work");
    const { operation } = this.clone;
    if (operation?.args[0] !== "merge") return expect.fail(refusal);
    const code = await this.run(w, [...args, "--accept-losses"]);
    const now = code === 0 && this.queue();
    if (now && operation.wanted) expect(this.faultsOf(operation, now), refusal).not.toEqual([]);
    await this.run(w, code === 0 ? ["undo"] : ["merge", "--abort"]);
    return 2;
  }

  /** Any other difference would go into a patch with the next `refresh`, and take a teammate's change back. */
  expectOnlyOwnEdits(queue: Queue) {
    const tree = linesIn(this.tree());
    const [nearest] = VARIANTS.map((variant) =>
      [...tree, ...queue.lines].filter(
        (line) => tree.includes(line) !== queue.has(variant, line) && !this.clone.edited.has(line),
      ),
    ).sort((a, b) => a.length - b.length);
    expect(nearest, this.story("the tree differs from the queue in other lines")).toEqual([]);
  }

  private listInBuild() {
    const rows = this.entries().map(({ file }) => `use ${file}\n`);
    this.w.write(BUILD, this.w.read(BUILD).replace(/^begin\n.*/ms, `begin\n${rows.join("")}end\n`));
  }

  private newestLogged() {
    return Math.max(0, ...listFiles(join(this.w.root, ".patchq/log")).map(Number));
  }

  /** A user's line must be in the tree, a patch, a saved copy or branch, a paused operation, or that user's git. */
  private expectKept(tree: Texts) {
    const { w } = this;
    const folders = ["patches", ".patchq/saved", ...(this.isPaused() ? [".patchq/trees/lib"] : [])];
    const places = [
      () => Object.values(this.tree()),
      // If git has since taken a line out of the patches, the tree may follow.
      () => [...this.discarded, ...this.oracle.written],
      () => folders.flatMap((top) => listFiles(join(w.root, top)).map((file) => w.read(`${top}/${file}`))),
      () => [tryGit(w.root, "log", "-p", "-m", "--all", "--reflog")],
      () => [w.exists("vendor/lib/.git") && tryGit(w.vendor, "log", "-p", "-m", "--branches", "--glob=stash*")],
    ];
    let lost = linesIn(tree).filter((line) => line.startsWith("user"));
    for (const place of places) {
      const found = tokensIn(lost.length > 0 ? place().join("\n") : "");
      lost = lost.filter((line) => !found.has(line));
    }
    expect(lost, this.story("lines that are nowhere")).toEqual([]);
  }
}
