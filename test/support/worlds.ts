import type { Files } from "./git.js";
import { text, World } from "./world.js";

/** The lines of `f` that the first patch, and the first two, replace. */
export const ONE = { 5: "one" };
export const TWO = { ...ONE, 30: "two" };

/** A project with a patch from each state to the next, and its tree in place. */
export async function applied(states: Files[] = [text(), text(ONE), text(TWO)], extra = "") {
  const world = new World();
  const pin = world.queue(states, extra);
  await world.ok("apply");
  return Object.assign(world, { pin });
}
