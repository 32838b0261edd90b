import fc from "fast-check";
import { test } from "vitest";
import { type Mode, Model } from "./model.js";

/** `PATCHQ_LONG=200 npx vitest run test/queue/model` tries that many stories in each mode. */
const RUNS = Number(process.env.PATCHQ_LONG ?? 3);

type Step = (m: Model, x: number, y: number) => unknown;

const anyPatch = (m: Model, x: number) => m.patches()[x % Math.max(m.patches().length, 1)] ?? "none";
const newName = (m: Model) => `${m.token("patch")}.patch`;
const commit = (m: Model) => m.git("host", "add", "-A") && m.git("host", "commit", "-qm", "work");

async function answer(m: Model, x: number) {
  const take = ["both", "both", "patch", "upstream"][x % 4];
  if ((await m.patchq(["resolve", "--take", take], take !== "both")) === 0) await m.patchq(["resolve", "--continue"]);
}

async function pull(m: Model) {
  m.git("host", "pull", "-q", "--no-rebase", "--no-commit", "--no-recurse-submodules", m.remote.path, "main");
  if (!m.git("host", "rev-parse", "-q", "--verify", "MERGE_HEAD")) return;
  if (await m.merge()) m.git("host", "commit", "-qm", "merge");
  else m.git("host", "merge", "--abort");
}

/** Both clones commit a change of their own, which a random story seldom brings about. */
async function diverge(m: Model, x: number, y: number) {
  for (const turn of [0, 1]) {
    if (m.isPaused()) return;
    await m.patchq(["apply"]);
    m.edit((["replace", "insert", "delete"] as const)[(x + turn) % 3], x + turn * (y % 2), y + 5 * turn);
    await m.patchq((y + turn) % 3 ? ["refresh", "--into", m.patches().at(-1) ?? "none"] : ["new", newName(m)]);
    if (m.isPaused()) return;
    commit(m);
    if (turn === 1) return pull(m);
    m.git("host", "push", "-q", m.remote.path, "main");
    m.switchClone();
  }
}

function stashPop(m: Model, where: "host" | "tree") {
  // A conflict leaves git's markers, which is another test's subject.
  if (!m.git(where, "stash", "pop", "-q") && m.git(where, "rev-parse", "--verify", "stash"))
    m.git(where, "reset", "-q", "--hard");
}

/** Each with how often it comes. */
const STEPS: Record<string, [number, Step]> = {
  replace: [5, (m, x, y) => m.edit("replace", x, y)],
  insert: [4, (m, x, y) => m.edit("insert", x, y)],
  delete: [2, (m, x, y) => m.edit("delete", x, y)],
  refresh: [
    7,
    (m, x) =>
      m.isPaused() ? answer(m, x) : m.patchq(["refresh", ...(x % 2 ? [] : ["--into", m.patches().at(-1) ?? "none"])]),
  ],
  "refresh after git": [2, (m) => m.patchq([m.isPaused() ? "resolve" : "refresh", "--changed-by", "git"])],
  new: [4, (m) => m.patchq(m.isPaused() ? ["resolve", "--continue"] : ["new", newName(m)])],
  apply: [3, (m) => m.patchq(["apply"])],
  force: [1, (m) => m.patchq(["apply", "--force"])],
  status: [1, (m) => m.patchq(["status"])],
  edit: [2, (m, x) => m.patchq(["edit", anyPatch(m, x)])],
  drop: [1, (m, x) => m.patchq(m.isPaused() ? ["resolve", "--skip"] : ["drop", anyPatch(m, x)], true)],
  move: [1, (m, x) => m.patchq(["move", anyPatch(m, x), "--first"])],
  undo: [2, (m) => m.patchq(m.isPaused() ? ["resolve", "--abort"] : ["undo"])],
  rebase: [
    5,
    (m, x, y) => {
      m.release(x, y);
      if (y % 2) m.release(x % 2, [3, 9][x % 2]);
      return m.patchq(["rebase", ...(x % 3 ? [] : ["--commit"])]);
    },
  ],
  commit: [3, commit],
  "hand over": [
    4,
    (m) => {
      // Committing a tree that is half-way is a mistake that `check` is there to catch.
      if (m.isPaused()) return;
      commit(m);
      m.git("host", "push", "-q", m.remote.path, "main");
      m.switchClone();
      return pull(m);
    },
  ],
  diverge: [4, diverge],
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

const names = fc.oneof(...Object.entries(STEPS).map(([name, [weight]]) => ({ weight, arbitrary: fc.constant(name) })));
const story = fc.array(fc.tuple(names, fc.nat(11), fc.nat(13)), { minLength: 16, maxLength: 24 });

test.each<Mode>(["checkout", "files", "submodule"])(
  "in %s mode, no order of patchq's commands, git's and edits gives a wrong tree or loses a line",
  { timeout: RUNS * 120_000 },
  async (mode) => {
    const holds = fc.asyncProperty(fc.noBias(story), async (steps) => {
      const model = new Model(mode);
      await model.start();
      for (const [name, x, y] of steps) await STEPS[name][1](model, x, y);
    });
    // A story takes seconds, and its transcript is in the failure, so it is not shrunk.
    await fc.assert(holds, { numRuns: RUNS, endOnFailure: true });
  },
);
