import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { Project } from "../../src/manifest/project.js";
import { readStamp } from "../../src/state/stamp.js";
import type { Files } from "./git.js";
import { shared } from "./shared.js";
import { text, World } from "./world.js";

/** The lines of `f` that the first patch, and the first two, replace. */
export const ONE = { 5: "one" };
export const TWO = { ...ONE, 30: "two" };

/** A project with a patch from each state to the next, and its tree in place. */
export function applied(states?: Files[], extra = "") {
  // Where the user's git writes the files too, patchq reads their times and inodes.
  if (states || /mode: (files|submodule)/.test(extra)) return freshlyApplied(states, extra);
  return shared(extra, () => freshlyApplied(undefined, extra));
}

/** The same, and never a copy. */
async function freshlyApplied(states: Files[] = [text(), text(ONE), text(TWO)], extra = "") {
  const world = new World();
  const pin = world.queue(states, extra);
  await world.ok("apply");
  return Object.assign(world, { pin });
}

/** Applies the queue until `apply` has a stamp to answer from. */
export async function applyAndStamp(world: World) {
  await world.ok("apply");
  await sleep(15);
  await world.ok("apply");
  expect(await readStamp(new Project(world.root), "lib", "apply")).toBeDefined();
}
