import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import { openConflicts } from "../../src/commands/resolve.js";
import { Controller } from "../../src/tui/controller.js";
import { Frames } from "../../src/tui/frames.js";
import type { Files } from "../support/git.js";
import { text, World } from "../support/world.js";

/** A project whose rebase has paused: `states` as for `World.queue`, then upstream's new files. */
export async function paused(states: Files[], upstream: Files, message = "Rework both ends") {
  const world = new World();
  world.queue(states);
  await world.exits(3, "rebase", "--to", world.upstream.commit(upstream, message));
  return world;
}

export const twoConflicts = () =>
  paused([text(), text({ 5: "patched five", 30: "patched thirty" })], text({ 5: "early", 30: "late" }));

/** The screen in this process: the real controller, reducer and views, without a terminal. */
export async function open(world: World, columns = 80, rows = 24, color = false) {
  const frames = new Frames(color);
  onTestFinished(() => frames.close());
  const size = { columns, rows };
  const options = { cwd: world.root };
  let frame = "";
  const controller = new Controller(
    await openConflicts(options),
    {
      size: () => ({ ...size }),
      show(state, board) {
        frame = frames.of(state, board);
      },
      away: (work) => work(),
      suspend: async () => undefined,
      clear: () => undefined,
    },
    options,
  );
  controller.show();
  const plain = () => stripVTControlCharacters(frame).replace(/ +$/gm, "");
  return {
    controller,
    text: plain,
    painted: () => frame,
    outcome: () => controller.report?.trees[0].outcome,
    /** Keys by their names in the key table, with spaces between. Returns the last frame. */
    async press(keys: string) {
      for (const key of keys.split(" ")) await controller.press(key);
      controller.show();
      return plain();
    },
    resize(columns: number, rows: number) {
      Object.assign(size, { columns, rows });
      controller.resize();
      return plain();
    },
  };
}
