import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { withLock } from "../../src/system/lock.js";
import { type Behaviour, serve } from "../safety/server.js";
import { bumpable, killedAt, pathsBelow, start } from "../safety/support.js";
import { scratch } from "../support/git.js";

const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });

/** An `apply` in a process of its own, whose fetch the server holds up until `release`. */
async function stalled() {
  const fixture = bumpable();
  let release = () => {};
  const behaviour: Behaviour = {
    pack: new Promise((resolve) => {
      release = resolve;
    }),
  };
  const { packs } = await serve(fixture.world, behaviour);
  const run = start(fixture.world, ["apply"]);
  await until(() => packs.length > 0);
  return { ...fixture, run, release, packs };
}

describe("locks", () => {
  test("admit one holder at a time, and nested calls", async () => {
    const path = join(scratch(), "lock");
    const order: string[] = [];
    const hold = () =>
      withLock(path, async () => {
        order.push("in");
        await withLock(path, () => new Promise(setImmediate));
        order.push("out");
      });
    await Promise.all([hold(), hold(), hold()]);
    expect(order.join(" ")).toBe("in out in out in out");
    expect(fs.existsSync(path)).toBe(false);
  });

  test("are taken again by work that outlives its holder", async () => {
    const path = join(scratch(), "lock");
    let late: Promise<boolean> | undefined;
    await withLock(path, async () => {
      late = new Promise(setImmediate).then(() => withLock(path, async () => fs.existsSync(path)));
    });
    expect(await late).toBe(true);
  });

  test("of another machine hold only while their heartbeat is fresh", async () => {
    const path = join(scratch(), "lock");
    const holder = join(path, "elsewhere+1+1+0");
    fs.mkdirSync(path);
    fs.writeFileSync(holder, "");
    const waiting = vi.fn(() => fs.utimesSync(holder, 0, 0));
    await withLock(path, async () => {}, { waiting });
    expect(waiting.mock.calls).toEqual([["a process on another machine or in another container"]]);
  });

  test("make concurrent commands take turns", async () => {
    const { world, clean, bumped } = bumpable();
    const commands = [["apply"], ["rebase", "--to", clean], ["status"], ["apply"], ["check"]];
    for (const { code, said } of await Promise.all(commands.map((argv) => start(world, argv).ended))) {
      expect(code, said).toBe(0);
    }
    expect(world.files()).toEqual(bumped);
  });

  test("let projects share one cold cache", async () => {
    const { world, patched } = bumpable();
    const { packs } = await serve(world);
    const others = [bumpable().world, bumpable().world];
    for (const other of others) other.write("manifests/lib.yaml", world.read("manifests/lib.yaml"));
    await Promise.all(others.map((other) => start(other, ["apply"], { PATCHQ_CACHE: world.cache }).ended));
    expect(others.map((other) => other.files())).toEqual([patched, patched]);
    expect(packs).toHaveLength(1);
  });

  test("are held by the git of a killed run until it ends, and the next run names it", async () => {
    const { world, run, release, patched } = await stalled();
    run.child.kill("SIGKILL");
    const next = start(world, ["apply"]);
    await until(() => /Waiting for process \d+/.test(next.said()));
    expect(next.said()).not.toContain(`process ${run.child.pid},`);
    release();
    expect((await next.ended).code).toBe(0);
    expect(world.files()).toEqual(patched);
  });

  test("that another part of the same process holds are waited for in silence", async () => {
    const [path, said] = [join(scratch(), "lock"), []];
    const first = withLock(path, () => sleep(2000).then(() => said.push("first")));
    await withLock(path, async () => said.push("second"), { waiting: (holder) => said.push(holder) });
    await first;
    expect(said).toEqual(["first", "second"]);
  });

  test("of a git that was killed along with patchq are cleared", async () => {
    const { world, clean, bumped } = bumpable();
    await world.ok("apply");
    await killedAt(world, "vendor/lib/.git/objects/../", "rebase", "--to", clean);
    const [holder] = pathsBelow(join(world.root, ".patchq/lock"));
    fs.writeFileSync(`${holder}0`, join(world.vendor, ".git"));
    world.edit({ ".git/index.lock": "" });
    await world.ok("rebase", "--to", clean);
    expect(world.files()).toEqual(bumped);
  });

  test("of the user's own git are respected", async () => {
    const { world, clean, patched } = bumpable();
    await world.ok("apply");
    world.edit({ ".git/index.lock": "" });
    expect(await world.exits(2, "rebase", "--to", clean)).toContain("a git command is at work in vendor/lib");
    await world.ok("status");
    expect(world.files()).toEqual(patched);
    expect(world.exists("vendor/lib/.git/index.lock")).toBe(true);
  });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s during a fetch exits %d and stops git", async (signal, code) => {
  const { world, run, patched, packs, release } = await stalled();
  run.child.kill(signal);
  expect((await run.ended).code).toBe(code);
  const next = start(world, ["apply"]);
  await until(() => packs.length > 1);
  release();
  expect((await next.ended).code).toBe(0);
  expect(world.files()).toEqual(patched);
});

describe("versions", () => {
  test("a missing or old git is named", async () => {
    const { world } = bumpable();
    const PATH = scratch();
    expect((await start(world, ["apply"], { PATH }).ended).said).toContain("git was not found");
    fs.writeFileSync(join(PATH, "git"), "#!/bin/sh\necho git version 2.38.1\n", { mode: 0o755 });
    const { code, said } = await start(world, ["apply"], { PATH }).ended;
    expect(said).toContain("patchq needs git 2.39 or newer, and found git version 2.38.1");
    expect(code).toBe(2);
  });

  test("an old git is refused by a command that only reads", async () => {
    const { world } = bumpable();
    await world.ok("check");
    const folder = scratch();
    const script = 'case "$*" in *--version) sleep 1; echo git version 2.38.1;; *) PATH=$REAL exec git "$@";; esac';
    fs.writeFileSync(join(folder, "git"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const env = { PATH: `${folder}:${process.env.PATH}`, REAL: process.env.PATH };
    expect((await start(world, ["check"], env).ended).said).toContain("[git-missing]");
  });

  test("an old Node is named", async () => {
    const preload = "data:text/javascript,Object.defineProperty(process.versions,'node',{value:'18.19.0'})";
    const { code, said } = await start(bumpable().world, ["apply"], {}, ["--import", preload]).ended;
    expect(said).toContain("patchq needs Node 20 or newer, and this is Node 18.19.0");
    expect(code).toBe(2);
  });
});
