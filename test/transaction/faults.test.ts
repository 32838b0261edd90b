import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { interceptSteps } from "../safety/steps.mjs";
import { bumpable, checkpoint, killedAt, pathsBelow } from "../safety/support.js";
import { numbered } from "../support/git.js";
import type { World } from "../support/world.js";

/** Trying every step of every command takes many minutes: `EVERY_STEP=1 npx vitest run test/transaction/faults`. */
const EVERY_STEP = Boolean(process.env.EVERY_STEP);
const SEED = Number(process.env.PATCHQ_SEED ?? 1);

type Fixture = ReturnType<typeof bumpable>;
/** Prepares a project, and returns the command to interrupt. */
type Scenario = (fixture: Fixture) => Promise<string[]>;

const applied =
  (...argv: string[]): Scenario =>
  async ({ world }) => {
    await world.ok("apply");
    return argv;
  };
const edited =
  (...argv: string[]): Scenario =>
  async ({ world }) => {
    await world.ok("apply");
    world.edit({ g: numbered(9, { 2: "edited" }) });
    return argv;
  };
const paused =
  (...argv: string[]): Scenario =>
  async ({ world, conflicting }) => {
    await world.ok("apply");
    await world.exits(3, "rebase", "--to", conflicting);
    world.edit({ f: numbered(40, { 5: "settled" }) });
    return argv;
  };
const rebase: Scenario = (fixture) => applied("rebase", "--to", fixture.clean)(fixture);

/** Upstream moved the patched lines to another file, so that an answer writes two files. */
const moved =
  (...answers: string[]): Scenario =>
  async ({ world }) => {
    const body = (size: number) => numbered(8, { 4: `read(block, ${size});` }).replaceAll("line", "moved statement");
    world.remove("patches");
    world.queue([512, 4096].map((size) => ({ a: numbered(20) + body(size), b: "other\n" })));
    await world.exits(3, "rebase", "--to", world.upstream.commit({ a: numbered(20), b: `other\n${body(512)}` }));
    for (const answer of answers.slice(0, -1)) await world.ok("resolve", "--take", answer);
    return ["resolve", "--at", "1", "--take", ...answers.slice(-1)];
  };

const SCENARIOS: [name: string, scenario: Scenario, manifest?: string][] = [
  ["the first apply", async () => ["apply"]],
  ["rebase", rebase],
  ["rebase of plain files", rebase, "mode: files\n"],
  [
    "rebase of a submodule",
    (fixture) => {
      const { world, pin } = fixture;
      world.addSubmodule(`file://${world.upstream.path}`, "vendor/lib");
      world.inTree("checkout", "-q", pin);
      world.commitHost();
      return rebase(fixture);
    },
    "mode: submodule\n",
  ],
  ["a rebase that pauses", (fixture) => applied("rebase", "--to", fixture.conflicting)(fixture)],
  ["rebase --continue", paused("rebase", "--continue")],
  ["rebase --abort", paused("rebase", "--abort")],
  ["rebase --skip", paused("rebase", "--skip")],
  ["apply --force", edited("apply", "--force")],
  ["refresh", edited("refresh")],
  ["new", edited("new", "three.patch", "-m", "Three")],
  ["edit", applied("edit", "1.patch")],
  ["drop", applied("drop", "2.patch")],
  ["move", applied("move", "2.patch", "--first")],
  ["rename", applied("rename", "1.patch", "one.patch")],
  ["squash", applied("squash", "1.patch", "2.patch")],
  ["split", applied("split", "1.patch", "g", "--as", "g.patch")],
  [
    "pick",
    (fixture) => {
      const { upstream } = fixture.world;
      const base = upstream.commit({ still: "still\n" }, "base", "side");
      return applied("pick", upstream.commit({ still: "picked\n" }, "Pick me", "side", base))(fixture);
    },
  ],
  [
    "import",
    (fixture) => {
      fixture.world.write("more.patch", fixture.world.upstream.diff({ still: "still\n" }, { still: "imported\n" }));
      return applied("import", "lib", "more.patch")(fixture);
    },
  ],
  [
    "undo",
    async (fixture) => {
      await fixture.world.ok(...(await rebase(fixture)));
      return ["undo"];
    },
  ],
  [
    "init",
    async ({ world, pin }) => {
      fs.renameSync(`${world.root}/patches/lib`, `${world.root}/adopted`);
      world.remove("manifests");
      return ["init", "lib", world.upstream.path, "--ref", pin, "--patches", "adopted"];
    },
  ],
  ["resolve --take of a moved edit", moved("proposal")],
  ["resolve --take that takes a moved edit back", moved("proposal", "patch")],
  [
    "resolve --take of a file against a folder",
    async ({ world }) => {
      const target = world.upstream.commit({ f: numbered(40), g: numbered(9), new: "in the way\n" });
      await world.exits(3, "rebase", "--to", target);
      return ["resolve", "--take", "patch"];
    },
  ],
  [
    "export --in-place",
    (fixture) => {
      fixture.world.replace("patches/lib/1.patch", "@@ -2,7 +2,7", "@@ -3,7 +3,7");
      return applied("export", "--in-place")(fixture);
    },
  ],
];

const LONG = { timeout: 1_200_000 };

describe.each(SCENARIOS)("%s", (name, scenario, manifest) => {
  test("leaves the old state or the new after a kill or a full disk", LONG, async () => {
    const fixture = bumpable(manifest);
    const { world } = fixture;
    const argv = await scenario(fixture);
    const turn = SCENARIOS.findIndex(([other]) => other === name);
    const { before, after, code, faults } = await rehearse(world, argv, () => observe(world), turn);
    for await (const label of faults) {
      const found = await observe(world);
      if (JSON.stringify(found) === JSON.stringify(before)) {
        const again = await world.run(...argv);
        // An `init` that was journalled before anything else was written is finished by the next one.
        if (!again.said.includes("[recovered]")) expect(again.code, `${label}\n${again.said}`).toBe(code);
        expect(await observe(world), label).toEqual(after);
      } else expect(found, label).toEqual(after);
      expect(pathsBelow(world.root, /^(manifests|patches|vendor)\/.*(patchq-draft|\.lock$)/), label).toEqual([]);
    }
  });
});

test.each(["quilt", "mbox", "branch"])("an export as %s that was cut short can be run again", LONG, async (format) => {
  const { world, pin, clean } = bumpable();
  // A pin with a parent, which the exported repository will lack.
  world.replace("manifests/lib.yaml", pin, clean);
  await world.ok("refresh", "--from", pin);
  const argv = ["export", "--format", format, "--output", "out/it"];
  const look = async () => {
    if (format !== "branch" || !world.exists("out")) return world.files(`${world.root}/out`);
    return [fs.readdirSync(`${world.root}/out/it`), world.host("-C", "out/it", "log", "--patch", "lib-patches")];
  };
  const { after, faults } = await rehearse(world, argv, look, format.length, /\/out\//);
  for await (const label of faults) {
    const again = await world.run(...argv);
    expect(again.code, `${label}\n${again.said}`).toBe(0);
    expect(await look(), label).toEqual(after);
  }
});

test("a rebase --commit that was cut short is committed when run again", LONG, async () => {
  const { world, clean } = bumpable("mode: files\n");
  await world.ok("apply");
  world.commitHost();
  const argv = ["rebase", "--to", clean, "--commit"];
  const { after, faults } = await rehearse(world, argv, () => observe(world), 1, /commit-message/);
  for await (const label of faults) {
    const again = await world.ok(...argv);
    expect(world.host("status", "--porcelain"), `${label}\n${again}`).toBe("");
    expect(await observe(world), label).toEqual(after);
  }
});

/**
 * Runs a command undisturbed, to see its steps and its result. `faults` then runs it once for each fault, from
 * the same start. `begin` matches the first step that changes what a user sees.
 */
async function rehearse<T>(
  world: World,
  argv: string[],
  look: () => Promise<T>,
  turn: number,
  begin = /journal|answer/,
) {
  const restore = checkpoint(world);
  const before = await look();
  restore();
  const steps: string[] = [];
  const { code } = await withFaults(world, argv, ({ what }) => steps.push(what) < 0);
  const after = await look();
  expect(after).not.toEqual(before);

  const kinds = {
    kill: (step: number) => killedAt(world, step, ...argv),
    "one failed write": (step: number) => fill(world, argv, (count) => count === step),
    "a disk that stays full": (step: number) => fill(world, argv, (count) => count >= step),
  };
  async function* faults() {
    for (const [index, [fault, inject]] of Object.entries(kinds).entries()) {
      for (const step of chosen(steps, begin, turn + index)) {
        restore();
        await inject(step);
        yield `${fault} at step ${step}, ${steps[step]}`;
      }
    }
  }
  return { before, after, code, faults: faults() };
}

/** Without `EVERY_STEP`, two of the three faults are tried at one step from `begin` on, which the seed picks. */
function chosen(steps: string[], begin: RegExp, turn: number): number[] {
  if (EVERY_STEP) return [...steps.keys()];
  const first = steps.findIndex((what) => begin.test(what));
  return turn % 3 === 0 ? [] : [first + ((turn * 7 + SEED) % (steps.length - first))];
}

async function withFaults(world: World, argv: string[], onStep: Parameters<typeof interceptSteps>[0]) {
  const stop = interceptSteps(onStep);
  return world.run(...argv).finally(stop);
}

async function fill(world: World, argv: string[], isFull: (count: number) => boolean) {
  let count = 0;
  const { code, said } = await withFaults(world, argv, () => isFull(count++));
  expect(code, said).not.toBe(70);
  if (code === 2) expect(said).toMatch(/no space left/i);
}

/** All that a user can see, as the next command finds it. */
async function observe(world: World) {
  if (!world.exists("manifests/lib.yaml")) return { patches: pathsBelow(`${world.root}/patches`) };
  const [{ state, at, treeId, edits, hasCommits }] = (await world.json(0, "status")).trees;
  const answers = state === "paused" && (await world.json(0, "resolve", "--list")).conflicts;
  const sources = JSON.stringify(world.sources()).replace(/Date: [^\\]*/g, "");
  const log = (await world.json(0, "log")).operations.map(({ summary }: { summary: string }) => summary);
  const isCheckout = state !== "unapplied" && world.exists("vendor/lib/.git");
  // A change that is taken back leaves edits staged, so only the paths are compared.
  const view = isCheckout && world.inTree("status", "--porcelain", "--branch").replace(/^.../gm, "");
  const gitlink = world.host("ls-files", "--stage", "vendor/lib");
  // A repository that was being made is no part of the tree, and the next `apply` clears it away.
  const files = Object.entries(world.files()).filter(([path]) => !path.startsWith(".git.patchq-draft/"));
  return { gitlink, answers, state, at, treeId, edits, hasCommits, sources, log, view, files };
}
