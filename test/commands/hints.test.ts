import { expect, test } from "vitest";
import { text, World } from "../support/world.js";
import { applied, ONE } from "../support/worlds.js";

/** The words of the hinted command that follows `lead`, as a shell would run it. */
function hinted(said: string, lead: string) {
  const command = new RegExp(`${lead}: patchq (.*)`).exec(said)[1];
  expect(command).not.toMatch(/[|<>[\]]/);
  return command.split(" ");
}

test("going over edits does what was asked, and not what is the default", async () => {
  const w = await applied([text(), text(ONE)]);
  const wanted = w.upstream.commit(text({ 6: "neighbour" }));
  w.upstream.commit(text({ 30: "newest" }));
  w.edit(text({ ...ONE, 20: "edited" }));
  await w.ok(...hinted(await w.exits(2, "rebase", "--to", wanted, "--accept-proposals"), "overwrite them with"));
  expect(w.files()).toEqual(text({ ...ONE, 6: "neighbour" }));
});

test("going over edits at the same pin does not claim that the tree was left alone", async () => {
  const w = await applied([text(), text(ONE)]);
  w.edit(text({ ...ONE, 20: "edited" }));
  const said = await w.ok(...hinted(await w.exits(2, "rebase", "--to", w.pin), "overwrite them with"));
  expect(said).toContain("nothing to change in the queue");
  expect(said).toContain("the edited files are saved");
  expect(w.files()).toEqual(text(ONE));
});

test("going over edits to edit a patch names the patch", async () => {
  const w = await applied([text(), text(ONE), text({ ...ONE, 30: "two" })]);
  w.edit(text({ 20: "edited" }));
  await w.ok(...hinted(await w.exits(2, "edit", "1.patch"), "overwrite them with"));
  expect(w.files()).toEqual(text(ONE));
});

test.each([
  ["leave it deleted", {}],
  ["bring back the patched file", { gone: "patched\n" }],
])("a conflict over a whole file has a command of its own to %s", async (label, rest) => {
  const w = new World();
  w.queue([
    { ...text(), gone: "base\n" },
    { ...text(ONE), gone: "patched\n" },
  ]);
  const words = hinted(await w.exits(3, "rebase", "--to", w.upstream.commit(text())), label);
  expect(hinted(await w.exits(3, "rebase", "--continue"), label)).toEqual(words);
  await w.run(...words);
  await w.ok("rebase", "--continue");
  expect(await w.rebuilt()).toEqual({ ...text(ONE), ...rest });
});

test("an untracked file is offered to the patch that was just made", async () => {
  const w = await applied([text(), text(ONE)]);
  w.edit({ ...text({ ...ONE, 20: "edited" }), extra: "new\n" });
  expect(await w.ok("status")).toMatch(/patchq refresh lib\n.*patchq new lib.*\n.*--add PATH/);
  const words = hinted(await w.ok("new", "-m", "Second"), "add it to a patch");
  expect(words.at(-1)).toContain("Second");
  await w.ok(...words);
  expect((await w.rebuilt()).extra).toBe("new\n");
});
