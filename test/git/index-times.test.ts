import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { setOneTime } from "../../src/git/index-times.js";
import { Worktree } from "../../src/git/worktree.js";
import { git, scratch } from "../support/git.js";

const PATHS = ["a", `d/${"long".repeat(50)}`, "e", "link"];

/** A tree whose files are an hour old, so that git trusts their times. */
function tree(version: number) {
  const folder = scratch();
  git(folder, ["init", "-q"]);
  fs.mkdirSync(join(folder, "d"));
  for (const path of PATHS.slice(0, -1)) fs.writeFileSync(join(folder, path), "one");
  fs.symlinkSync("a", join(folder, "link"));
  const old = new Date(Date.now() - 3_600_000);
  for (const path of PATHS) fs.lutimesSync(join(folder, path), old, old);
  git(folder, ["-c", `index.version=${version}`, "add", "-A"]);
  git(folder, ["update-index", "--skip-worktree", "a"]);
  const worktree = new Worktree(join(folder, ".git"), folder);
  const calls = vi.spyOn(worktree, "git");
  return {
    folder,
    touch: () => setOneTime(worktree, (all) => all),
    hasHashed: () => calls.mock.calls.some(([args]) => args.includes("--refresh")),
    times: () =>
      new Set(
        PATHS.slice(0, -1).map(
          (path) => fs.statSync(join(folder, path)).mtimeMs > +old + 1000 && fs.statSync(join(folder, path)).mtimeMs,
        ),
      ),
    suspects: () => git(folder, ["diff-files", "--name-only"]),
  };
}

test.each([2, 4])("an index of version %i knows the files' new time", async (version) => {
  const { folder, touch, hasHashed, times, suspects } = tree(version);
  const before = git(folder, ["ls-files", "--stage", "-t"]);
  await touch();
  expect([...times()]).toEqual([expect.any(Number)]);
  expect([suspects(), git(folder, ["ls-files", "--stage", "-t"])]).toEqual(["", before]);
  if (process.platform === "linux") expect(hasHashed()).toBe(version !== 4);
  expect(fs.existsSync(join(folder, ".git/index.lock"))).toBe(false);
});

test("an edit that keeps a file's size is not hidden, nor is a deletion", async () => {
  for (const edit of [(path: string) => fs.writeFileSync(path, "two"), fs.rmSync]) {
    const { folder, touch, suspects } = tree(4);
    edit(join(folder, "e"));
    await touch();
    expect(suspects()).toBe("e\n");
  }
});

test("another git's lock stays", async () => {
  const { folder, touch, times } = tree(4);
  fs.writeFileSync(join(folder, ".git/index.lock"), "theirs");
  await touch();
  expect([...times()]).toEqual([expect.any(Number)]);
  expect(fs.readFileSync(join(folder, ".git/index.lock"), "utf8")).toBe("theirs");
});
