// What people do in a story. Two numbers choose each step's files, lines, patches and answers.
import { join } from "node:path";
import { expect } from "vitest";
import { scratch } from "../support/git.js";
import { World } from "../support/world.js";
import { BUILD, MANIFEST, type Model } from "./model.js";
import { VARIANTS } from "./model-oracle.js";

export type Step = (m: Model, x: number, y: number) => unknown;
/** Each step with how often it comes. */
export type Steps = Record<string, [number, Step]>;

const EDITS = ["replace", "insert", "delete"] as const;
const pick = <T>(list: readonly T[], x: number) => list[x % list.length];
const anyEntry = (m: Model, x: number) => pick(m.entries(), x) ?? { file: "none" };
const variantFlag = (variant?: string) => (variant ? ["--variant", variant] : []);
/** A patch's name, with the flag that its variant needs. */
const anyPatch = (m: Model, x: number) => [anyEntry(m, x).file, ...variantFlag(anyEntry(m, x).when)];
const lastPatch = (m: Model) => m.entries().findLast(({ when }) => !when)?.file ?? "none";
const newName = (m: Model) => `${m.token("patch")}.patch`;
const commit = (m: Model) => m.git("host", "add", "-A") && m.git("host", "commit", "-qm", "work");
const head = (w: World) => w.host("rev-parse", "HEAD").trim();

async function answer(m: Model, x: number) {
  const take = pick(["both", "both", "patch", "upstream"], x);
  const isTaken =
    (await m.patchq(["resolve", "--take", take], take !== "both")) !== 2 ||
    (await m.patchq(["resolve", "--take", pick(["patch", "patch", "upstream"], x)], true)) !== 2;
  return isTaken ? m.patchq(["resolve", "--continue"]) : 2;
}

/** Answers every pause, and says whether the operation is done. */
async function finish(m: Model, code: number, x: number) {
  let last = code;
  for (let round = 0; last === 3 && round < 8; round++) last = await answer(m, x);
  if (m.isPaused()) await m.patchq(["resolve", "--abort"]);
  return last === 0;
}

/** A new clone takes the pause over, and must come to the same queue with the same answers. */
async function handOver(m: Model) {
  const file = join(scratch(), "pause");
  if ((await m.patchq(["resolve", "--export", file])) === 2) return finish(m, 3, 0);
  const receiver = Object.assign(new World().useHash("sha1"), { cache: m.w.cache });
  for (const [path, text] of Object.entries({ ...m.w.sources(), [BUILD]: m.w.read(BUILD) })) receiver.write(path, text);
  m.history.push("# in a new clone");
  await m.run(receiver, ["resolve", "--import", file]);
  expect(m.tree(receiver), m.story("the paused trees differ")).toEqual(m.tree());
  let code = 3;
  for (let round = 0; code === 3 && round < 8; round++) {
    if ((await m.run(receiver, ["resolve", "--take", "both"])) === 2)
      await m.run(receiver, ["resolve", "--take", "patch"]);
    code = await m.run(receiver, ["resolve", "--continue"]);
  }
  m.history.push("# in the sender's clone");
  // A receiver has none of the sender's remembered answers.
  await m.run(m.w, ["resolve", "--forget"]);
  const isDone = await finish(m, 3, 0);
  if (isDone) expect(receiver.sources(), m.story("the receiver's queue differs")).toEqual(m.w.sources());
  return isDone;
}

/** Runs a command with `--commit` beside other work, which must stay out of the commit and on the disk. */
async function committing(m: Model, run: () => Promise<boolean>) {
  const { w } = m;
  const [old, sources] = [m.filesAt("HEAD"), w.sources()];
  w.write("notes", "other work\n");
  w.host("add", "notes");
  w.replace(BUILD, "name lib", "name other");
  const isDone = await run();
  w.replace(BUILD, "name other", "name lib");
  const now = m.filesAt("HEAD");
  const queue = m.queue();
  if (m.said.includes("[check-failed]")) m.count("commits that would fail check");
  else if (isDone && queue && JSON.stringify(sources) !== JSON.stringify(w.sources())) {
    const vendored = m.mode === "files" ? Object.entries(queue.results[""]) : [];
    const tree = Object.fromEntries(vendored.map(([name, text]) => [`vendor/lib/${name}`, text]));
    const rest = Object.fromEntries(
      Object.entries(old).filter(([path]) => !/^(manifests|patches|vendor)\//.test(path)),
    );
    expect(now, m.story("the commit is wrong")).toEqual({ ...rest, ...w.sources(), ...tree, [BUILD]: w.read(BUILD) });
    const parent = Object.entries(m.filesAt("HEAD~")).filter(([path]) => /^(manifests|patches)\//.test(path));
    if (!w.host("log", "-1", "--format=%b").includes("made earlier"))
      expect(Object.fromEntries(parent), m.story("the commit has earlier changes")).toEqual(sources);
    if (m.mode === "submodule")
      expect(w.host("rev-parse", "HEAD:vendor/lib").trim(), m.story()).toBe(m.upstream.releases[queue.release].id);
  } else expect(now, m.story("there is a commit for nothing")).toEqual(old);
  w.host("rm", "-qf", "notes");
  return isDone;
}

/** Runs a command to its end: at times with `--commit`, and at times through a hand-over. */
function carryOut(m: Model, args: string[], x: number, y: number) {
  const run = async (...flags: string[]) => {
    const code = await m.patchq([...args, ...flags], args[0] === "drop");
    return code === 3 && y % 5 === 1 ? handOver(m) : finish(m, code, x + y);
  };
  // The first patch of a queue is added to the build's file by hand, and no commit passes `check` before that.
  return (x + 2 * y) % 7 === 0 && lastPatch(m) !== "none" ? committing(m, () => run("--commit")) : run();
}

function release(m: Model, file: number, line: number) {
  const [name, token] = [pick([..."abce"], file), m.token("up")];
  m.upstream.replace(name, line, token);
  m.history.push(`# upstream: ${name}:${line} is ${token}`);
}

function take(m: Model, x: number) {
  const path = `patches/lib/${anyEntry(m, x).file}`;
  if (!m.w.exists(path) || !m.upstream.take(m.w.read(path))) return;
  m.history.push(`# upstream takes ${path}`);
  m.count("upstream takes a patch");
}

function revert(m: Model) {
  if (!m.upstream.revert()) return;
  m.history.push("# upstream reverts the last patch that it took");
  m.count("upstream reverts a patch");
}

/** Gives a patch other variants, unless a variant would then not apply. */
function changeWhen(m: Model, x: number, y: number) {
  if (m.isPaused() || !m.queue() || m.entries().length === 0) return;
  const [entries, manifest] = [m.entries(), m.w.read(MANIFEST)];
  const { file, when: old = "" } = pick(entries, x);
  const when = pick(
    VARIANTS.filter((one) => one !== old),
    y,
  );
  m.list(entries.map((entry) => (entry.file === file ? { file, when } : entry)));
  if (m.queue()) return m.count("when changes");
  m.list(entries);
  m.w.write(MANIFEST, manifest);
}

function squashArgs(m: Model, x: number, y: number) {
  const peers = (n: number) =>
    m.entries().filter((one, at, all) => at !== n % all.length && one.when === anyEntry(m, n).when);
  const at = [x, x + 1, x + 2].find((n) => peers(n).length > 0) ?? x;
  const [{ file, when }, other] = [anyEntry(m, at), pick(peers(at), y) ?? { file: "none" }];
  return ["squash", file, other.file, ...variantFlag(when)];
}

function splitArgs(m: Model, x: number, y: number) {
  const hunks = (n: number) => m.w.sources()[`patches/lib/${anyEntry(m, n).file}`]?.match(/^@@/gm)?.length ?? 0;
  const at = [x, x + 1, x + 2].find((n) => hunks(n) > 1) ?? x;
  return ["split", ...anyPatch(m, at), "--hunk", `${1 + (y % (hunks(at) || 1))}`, "--as", newName(m)];
}

/** Pulls from the other clone, and says whether the merge could be made. */
async function pull(m: Model, commit = "main", x = 0) {
  const isPulled = m.git(
    "host",
    "pull",
    "-q",
    "--no-rebase",
    "--no-commit",
    "--no-recurse-submodules",
    m.other.root,
    commit,
  );
  if (!m.w.exists(".git/MERGE_HEAD")) return isPulled;
  let code = m.isPaused() ? 2 : await m.patchq(["merge"]);
  if (code === 2 && m.said.includes("--prefer"))
    code = await m.patchq(["merge", "--prefer", pick(["current", "incoming"], x)]);
  if (code === 2 || !(await finish(m, code, 0))) {
    m.git("host", "merge", "--abort");
    return false;
  }
  m.w.host("add", BUILD);
  expect(m.git("host", "commit", "-qm", "merge"), m.story("git cannot commit the merge")).toBe(true);
  return true;
}

async function editAndSave(m: Model, x: number, y: number, variant: string | undefined, args: string[]) {
  if (!m.isWritten(variant)) await m.patchq(["apply", ...variantFlag(variant)]);
  m.edit(pick(EDITS, x + y), x, y);
  if (await carryOut(m, args, x, y)) return;
  const isUnowned = m.said.includes("[edit-unowned]");
  if (!isUnowned || !(await carryOut(m, ["new", newName(m), ...variantFlag(variant)], x, y)))
    await m.patchq(["apply", "--force"]);
}

function bump(m: Model, x: number, y: number) {
  return carryOut(m, ["rebase"], x, y);
}

/** One finished piece of work. */
export const WORK: Steps = {
  edit: [6, (m, x, y) => editAndSave(m, x, y, undefined, ["refresh"])],
  "edit a variant": [
    2,
    (m, x, y) => editAndSave(m, x % 2 ? 2 : x, y, m.entries().find(({ when }) => when)?.when, ["refresh"]),
  ],
  new: [2, (m, x, y) => editAndSave(m, x, y, undefined, ["new", newName(m)])],
  squash: [3, (m, x, y) => carryOut(m, squashArgs(m, x, y), x, y)],
  split: [3, (m, x, y) => carryOut(m, splitArgs(m, x, y), x, y)],
  move: [1, (m, x, y) => carryOut(m, ["move", ...anyPatch(m, x), y % 2 ? "--first" : "--last"], x, y)],
  rename: [1, (m, x, y) => carryOut(m, ["rename", anyEntry(m, x).file, newName(m), ...anyPatch(m, x).slice(1)], x, y)],
  drop: [2, (m, x, y) => m.entries().length > 2 && carryOut(m, ["drop", ...anyPatch(m, x)], x, y)],
  when: [3, changeWhen],
  bump: [
    3,
    (m, x, y) => {
      release(m, x, y);
      return bump(m, x, y);
    },
  ],
  taken: [
    3,
    (m, x, y) => {
      take(m, x);
      if (y % 4 === 0) release(m, x, y);
      if (y % 4 === 1) revert(m);
      return bump(m, x, y);
    },
  ],
  reverted: [
    2,
    (m, x, y) => {
      revert(m);
      return bump(m, x, y);
    },
  ],
};

/** Commits the work as the manual says: in `files` mode, with the tree of no variant. */
async function save(m: Model) {
  if (m.mode === "files" && JSON.stringify(m.tree()) !== JSON.stringify(m.queue()?.results[""])) {
    let code = await m.patchq(["apply"]);
    // After a pull, a change by hand may give the very queue that patchq last wrote. Git's files then look like its undoing.
    const isInDoubt = code === 2 && (await m.w.run("diff")).said.includes("they lack the latest changes to the queue");
    if (isInDoubt && m.w.host("status", "--porcelain", "vendor") === "") code = await m.patchq(["apply", "--force"]);
    expect(code, m.story("a clean tree cannot be applied")).toBe(0);
  }
  if (m.mode === "submodule")
    m.git("host", "add", "-A", "--", ".", ":!vendor") && m.git("host", "commit", "-qm", "work");
  else commit(m);
}

/** Gives this clone the other's last commit, whatever it had. */
async function follow(m: Model) {
  m.git("host", "fetch", "-q", "--no-recurse-submodules", m.other.root, "main");
  m.git("host", "reset", "-q", "--hard", "FETCH_HEAD");
}

/** A meeting of the two clones. Both start and end on one commit, and `work` does some finished pieces of work. */
export const MEETINGS: Record<string, [number, (m: Model, work: () => Promise<void>, x: number) => Promise<void>]> = {
  merge: [
    4,
    async (m, work, x) => {
      await workApart(m, work);
      await pull(m, "main", x);
    },
  ],
  "criss-cross": [
    2,
    async (m, work, x) => {
      await workApart(m, work);
      const first = head(m.w);
      if (!(await pull(m, "main", x))) return;
      m.switchClone();
      if (!(await pull(m, first, x))) return;
      await workApart(m, work);
      await pull(m, "main", x);
    },
  ],
  "pull, then undo": [
    1,
    async (m, work) => {
      await workApart(m, work, follow);
      m.switchClone();
      await pull(m);
      if ((await m.patchq(["undo"])) !== 0) return;
      m.expectOnlyOwnEdits(m.queue() ?? expect.fail(m.story("git cannot apply the queue")));
      await m.patchq(["apply", "--force"]);
      await save(m);
    },
  ],
};

async function workApart(m: Model, work: () => Promise<void>, between?: (m: Model) => Promise<void>) {
  await work();
  await save(m);
  m.switchClone();
  await between?.(m);
  await work();
  await save(m);
}

export async function meet(m: Model, name: string, work: () => Promise<void>, x: number) {
  await MEETINGS[name][1](m, work, x);
  m.switchClone();
  await follow(m);
}

/** Both clones commit a change of their own, which a random story seldom brings about. */
async function diverge(m: Model, x: number, y: number) {
  for (const turn of [0, 1]) {
    if (m.isPaused()) return;
    await m.patchq(["apply"]);
    m.edit(pick(EDITS, x + turn), x + turn * (y % 2), y + 5 * turn);
    await m.patchq((y + turn) % 3 ? ["refresh", "--into", lastPatch(m)] : ["new", newName(m)]);
    if (m.isPaused()) return;
    commit(m);
    if (turn === 1) return pull(m);
    m.switchClone();
  }
}

function stashPop(m: Model, where: "host" | "tree") {
  // A conflict leaves git's markers, which is another test's subject.
  if (!m.git(where, "stash", "pop", "-q") && m.git(where, "rev-parse", "--verify", "stash"))
    m.git(where, "reset", "-q", "--hard");
}

/** Single commands of patchq's and git's, and edits, which come at any moment. */
export const MUDDLE: Steps = {
  replace: [5, (m, x, y) => m.edit("replace", x, y)],
  insert: [4, (m, x, y) => m.edit("insert", x, y)],
  delete: [2, (m, x, y) => m.edit("delete", x, y)],
  refresh: [
    7,
    (m, x) => (m.isPaused() ? answer(m, x) : m.patchq(["refresh", ...(x % 2 ? [] : ["--into", lastPatch(m)])])),
  ],
  "refresh after git": [2, (m) => m.patchq([m.isPaused() ? "resolve" : "refresh", "--changed-by", "git"])],
  new: [4, (m) => m.patchq(m.isPaused() ? ["resolve", "--continue"] : ["new", newName(m)])],
  apply: [3, (m, x) => m.patchq(["apply", ...variantFlag(x % 3 ? undefined : "win")])],
  force: [1, (m) => m.patchq(["apply", "--force"])],
  status: [1, (m) => m.patchq(["status"])],
  edit: [2, (m, x) => m.patchq(["edit", ...anyPatch(m, x)])],
  drop: [1, (m, x) => m.patchq(m.isPaused() ? ["resolve", "--skip"] : ["drop", ...anyPatch(m, x)], true)],
  move: [1, (m, x) => m.patchq(["move", ...anyPatch(m, x), "--first"])],
  squash: [1, (m, x, y) => m.patchq(squashArgs(m, x, y))],
  split: [1, (m, x, y) => m.patchq(splitArgs(m, x, y))],
  when: [1, changeWhen],
  undo: [3, (m) => m.patchq(m.isPaused() ? ["resolve", "--abort"] : ["undo"])],
  rebase: [
    5,
    (m, x, y) => {
      if (y % 4 === 0) take(m, x);
      if (y % 4 === 2) revert(m);
      release(m, x, y);
      if (y % 2) release(m, x % 2, [3, 9][x % 2]);
      return m.patchq(["rebase", ...(x % 3 ? [] : ["--commit"])]);
    },
  ],
  commit: [3, commit],
  "pull from the other": [
    4,
    (m) => {
      // Committing a tree that is half-way is a mistake that `check` is there to catch.
      if (m.isPaused()) return;
      commit(m);
      m.switchClone();
      return pull(m);
    },
  ],
  diverge: [3, diverge],
  stash: [2, (m, x) => m.git(x % 2 ? "host" : "tree", "stash", "-q")],
  "stash pop": [1, (m, x) => stashPop(m, x % 2 ? "host" : "tree")],
  checkout: [2, (m, x) => m.git(x % 2 ? "host" : "tree", "checkout", "-q", ".")],
  "checkout of the tree": [1, (m) => m.git("host", "checkout", "-q", "--", "vendor")],
  reset: [1, (m, x) => m.git(x % 2 ? "host" : "tree", "reset", "-q", "--hard")],
  clean: [2, (m, x, y) => m.git(x % 2 ? "host" : "tree", "clean", y % 2 ? "-qfdx" : "-qfd")],
  "other commit": [1, (m) => m.git("host", "reset", "-q", "--keep", "HEAD~1")],
  "submodule update": [
    2,
    (m, x) => m.git("host", "submodule", "update", "-q", "--init", ...(x % 2 ? ["--force"] : [])),
  ],
};
