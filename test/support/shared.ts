import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { gitSettings } from "./git.js";
import { World } from "./world.js";

interface Saved {
  world: World;
  restore: () => void;
  isInUse: boolean;
}

const saved = new Map<string, Saved>();
// Each test file has a temporary folder of its own.
let home = "";

/**
 * Builds a world in checkout mode once for a test file and a `key`, and gives later tests a copy. Its files name its
 * folders, so the copy takes their place, and a test that needs two at once builds the second. The copy's files have
 * new inodes, so no stamp holds for it.
 */
export async function shared<T extends World>(key: unknown, build: () => Promise<T>): Promise<T> {
  if (home !== tmpdir()) saved.clear();
  home = tmpdir();
  const name = JSON.stringify([key, gitSettings()]);
  let entry = saved.get(name);
  if (entry?.isInUse) return build();
  if (entry) {
    entry.restore();
    entry.world.inTree("update-index", "--refresh");
  } else {
    const world = await build();
    entry = { world, restore: snapshot([world.root, world.cache, world.upstream.path]), isInUse: false };
    saved.set(name, entry);
  }
  const used = Object.assign(entry, { isInUse: true });
  onTestFinished(({ task }) => {
    used.isInUse = false;
    // After a time-out the test may still be writing there.
    if (task.result?.state === "fail") saved.delete(name);
  });
  return Object.assign(Object.create(World.prototype), used.world, { upstream: used.world.upstream.copy() });
}

/** Reads folders into memory, and returns the way to put them back, with their modes, times and hard links. */
function snapshot(folders: string[]) {
  const steps: (() => void)[] = [];
  const firstNames = new Map<number, string>();
  const read = (path: string) => {
    const stat = fs.lstatSync(path);
    const first = firstNames.get(stat.ino);
    if (stat.isDirectory()) {
      steps.push(() => fs.mkdirSync(path));
      for (const name of fs.readdirSync(path)) read(join(path, name));
    } else if (stat.isSymbolicLink()) {
      const target = fs.readlinkSync(path, "buffer");
      steps.push(() => fs.symlinkSync(target, path));
    } else if (first) {
      steps.push(() => fs.linkSync(first, path));
    } else {
      const data = fs.readFileSync(path);
      firstNames.set(stat.ino, path);
      steps.push(() => {
        fs.writeFileSync(path, data, { mode: stat.mode });
        fs.utimesSync(path, stat.atimeMs / 1000, stat.mtimeMs / 1000);
      });
    }
  };
  for (const folder of folders) read(folder);
  return () => {
    for (const folder of folders) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    for (const step of steps) step();
  };
}
