import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { listFiles } from "../../src/system/files.js";
import { type Files, numbered, scratch } from "../support/git.js";
import { BIN, World } from "../support/world.js";

/** Starts the built command line in a process of its own. */
export function start(world: World, argv: string[], env: Record<string, string> = {}, nodeFlags: string[] = []) {
  const child = spawn(process.execPath, [...nodeFlags, BIN, ...argv], {
    cwd: world.root,
    env: { ...process.env, PATCHQ_CACHE: world.cache, ...env },
  });
  let said = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      said += chunk;
    });
  }
  const ended = new Promise<{ code: number | null; signal: string | null; said: string }>((resolve) =>
    child.on("close", (code, signal) => resolve({ code, signal, said })),
  );
  return { child, ended, said: () => said };
}

/** Runs a command that is killed before a step, given by number or by pattern. Says whether it got that far. */
export async function killedAt(world: World, step: number | string, ...argv: string[]) {
  const preload = ["--import", pathToFileURL(join(import.meta.dirname, "steps.mjs")).href];
  return (await start(world, argv, { KILL_AT: String(step) }, preload).ended).signal === "SIGKILL";
}

/** Remembers a project and its cache, and returns the way to put them back. */
export function checkpoint(world: World) {
  const copies = [world.root, world.cache].map((folder) => ({ folder, copy: scratch() }));
  for (const { folder, copy } of copies) fs.cpSync(folder, copy, { recursive: true, verbatimSymlinks: true });
  return () => {
    for (const { folder, copy } of copies) {
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      fs.cpSync(copy, folder, { recursive: true, verbatimSymlinks: true });
    }
  };
}

export const pathsBelow = (folder: string, pattern = /./) =>
  listFiles(folder)
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path));

/** The files below a folder that hold some text. */
export const holding = (folder: string, text: string) =>
  pathsBelow(folder).filter((path) => fs.lstatSync(path).isFile() && fs.readFileSync(path, "latin1").includes(text));

/** Runs `work` with more variables in this process's environment. */
export async function withEnvironment<T>(env: Record<string, string>, work: () => Promise<T>) {
  const before = { ...process.env };
  Object.assign(process.env, env);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(env)) {
      if (name in before) process.env[name] = before[name];
      else delete process.env[name];
    }
  }
}

/** Git settings on top of the tests' own, as a user's global configuration. */
export function withGitConfig<T>(settings: string, work: () => Promise<T>) {
  const file = join(scratch(), "gitconfig");
  fs.writeFileSync(file, `${fs.readFileSync(process.env.GIT_CONFIG_GLOBAL ?? "", "utf8")}${settings}\n`);
  return withEnvironment({ GIT_CONFIG_GLOBAL: file }, work);
}

const pinned = { f: numbered(40), g: numbered(9), "old/gone": "gone\n", still: "still\n" };
const first = { ...pinned, f: numbered(40, { 5: "five" }), g: numbered(9, { 2: "two" }) };

/** Two patches, a release that makes one of them change, and a release that conflicts with it. */
export function bumpable(extra = "") {
  const world = new World();
  const patched: Files = { ...first, "new/added": "added\n" };
  const pin = world.queue([pinned, first, patched], extra);
  const next = { f: numbered(40, { 8: "eight" }), g: pinned.g, old: "now a file\n", still: pinned.still };
  const clean = world.upstream.commit(next, "clean");
  const conflicting = world.upstream.commit({ ...next, f: numbered(40, { 5: "other" }) }, "conflicting");
  const bumped: Files = { ...next, f: numbered(40, { 5: "five", 8: "eight" }), g: first.g, "new/added": "added\n" };
  return { world, pin, clean, conflicting, patched, bumped };
}
