// Git 3.0 makes reftable and SHA-256 the defaults for new repositories.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { clearGitLocks } from "../../src/git/repository.js";
import { serve } from "../safety/server.js";
import { withGitConfig } from "../safety/support.js";
import { git, numbered, Repo, scratch } from "../support/git.js";
import { text, World } from "../support/world.js";

const lacksReftable = spawnSync("git", ["init", "-q", "--ref-format=reftable", scratch()]).status !== 0;
const withReftable = <T>(work: () => Promise<T>) => withGitConfig("[init]\ndefaultRefFormat = reftable", work);
const saved = (w: World) => Object.values(w.files(join(w.root, ".patchq/saved")));

describe.skipIf(lacksReftable)("with reftable", () => {
  const files = (changes = {}) => ({ ...text(changes), g: "g\n" });
  const submodule = () =>
    withReftable(async () => {
      const w = new World();
      w.queue([files(), files({ 5: "five" })], "mode: submodule\n");
      w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
      expect(w.inTree("rev-parse", "--show-ref-format")).toBe("reftable\n");
      await w.ok("apply");
      return w;
    });

  test("what is only staged in a submodule is saved", async () => {
    const w = await submodule();
    w.edit({ g: "only staged\n" });
    w.inTree("add", "g");
    w.edit({ g: "g\n" });
    await w.ok("rebase", "--to", w.upstream.commit(files({ 30: "new" })));
    expect([w.files(), saved(w)]).toEqual([files({ 5: "five", 30: "new" }), ["only staged\n"]]);
  });

  test("a commit in a submodule is noticed, and kept on a branch", async () => {
    const w = await submodule();
    await w.ok("apply");
    const own = w.inTree("commit-tree", "-p", "HEAD", "-m", "mine", "HEAD^{tree}").trim();
    w.inTree("update-ref", "--no-deref", "HEAD", own);
    await w.ok("apply", "--force");
    expect(w.inTree("for-each-ref", "--format=%(objectname)", "refs/heads/patchq-saved")).toBe(`${own}\n`);
  });

  test("an unfinished cherry-pick in a checkout stops a bump", async () => {
    const w = new World();
    const pin = w.queue([files(), files({ 5: "five" })]);
    await w.ok("apply");
    w.inTree("refs", "migrate", "--ref-format=reftable", "--no-reflog");
    const target = w.upstream.commit(files({ 30: "new" }));
    w.inTree("update-ref", "CHERRY_PICK_HEAD", pin);
    expect(await w.exits(2, "rebase", "--to", target)).toContain("cherry-pick");
    w.inTree("cherry-pick", "--quit");
    await w.ok("rebase", "--to", target);
    expect([w.files(), w.inTree("status", "--porcelain")]).toEqual([files({ 5: "five", 30: "new" }), ""]);
  });

  test("export moves no branch that is checked out, here or in a linked worktree", async () => {
    const w = new World();
    const pin = w.queue([text(), text({ 5: "five" })]);
    const [clone, linked] = [scratch(), join(scratch(), "linked")];
    git(clone, ["clone", "-q", "--ref-format=reftable", w.upstream.path, "."]);
    git(clone, ["worktree", "add", "-q", "-b", "side", linked, pin]);
    const args = ["export", "--format", "branch", "--force", "-o", clone, "--branch"];
    for (const branch of ["main", "side"]) {
      expect((await w.json(2, ...args, branch)).error.code).toBe("exists");
      expect(git(clone, ["rev-parse", branch]).trim()).toBe(pin);
    }
    await w.ok(...args, "free");
    expect(git(clone, ["rev-parse", "free^"]).trim()).toBe(pin);
  });

  test("the lock of a git that was killed is cleared", () => {
    const folder = scratch();
    git(folder, ["init", "-q", "--ref-format=reftable"]);
    fs.writeFileSync(join(folder, ".git/reftable/tables.list.lock"), "");
    clearGitLocks(join(folder, ".git"));
    git(folder, ["commit", "-q", "--allow-empty", "-m", "first"]);
    expect(git(folder, ["rev-list", "--count", "HEAD"])).toBe("1\n");
  });
});

describe("a SHA-256 host", () => {
  function hosted(mode: string) {
    const w = new World().useHash("sha256");
    w.queue([text(), text({ 5: "five" })], `mode: ${mode}\n`);
    return w;
  }

  test("that converts line ends passes check, and its edits keep upstream's line ends", async () => {
    const w = hosted("files");
    await w.ok("apply");
    w.write(".gitattributes", "vendor/** text eol=crlf\n");
    w.commitHost();
    w.remove("vendor");
    w.remove(".patchq");
    w.host("checkout", "-q", "--", "vendor");
    expect(w.read("vendor/lib/f")).toContain("five\r\n");
    await w.ok("check");
    w.replace("vendor/lib/f", "line 20\r", "twenty\r");
    expect(await w.exits(1, "check")).toContain("[files-differ]");
    await w.ok("refresh");
    expect(await w.rebuilt()).toEqual(text({ 5: "five", 20: "twenty" }));
  });

  test("takes a bump with --commit, and review reads its history", async () => {
    const w = hosted("files");
    await w.ok("apply");
    w.commitHost();
    await w.ok("rebase", "--commit", "--to", w.upstream.commit(text({ 7: "seven" })));
    expect(w.host("show", "HEAD:vendor/lib/f")).toBe(numbered(40, { 5: "five", 7: "seven" }));
    const [{ patches }] = (await w.json(0, "review", "--since", "HEAD^")).trees;
    expect(patches).toMatchObject([{ change: "unchanged" }]);
  });

  test.each(["apply", "check"])("cannot have a submodule, and %s says so", async (command) => {
    const w = hosted("submodule");
    expect(await w.exits(2, command)).toContain("[tree-unusable]");
    expect(w.exists("vendor/lib/f")).toBe(false);
  });
});

describe("a SHA-256 upstream", () => {
  function upstream() {
    const w = new World();
    fs.rmSync(w.upstream.path, { recursive: true });
    const id = new Repo(w.upstream.path, "sha256").commit(text());
    return { w, id };
  }

  test("is refused by name, over HTTP too", async () => {
    const { w, id } = upstream();
    w.declare("1".repeat(40), {});
    const { url } = await serve(w);
    expect(await w.exits(2, "apply")).toContain("SHA-256");
    w.replace("manifests/lib.yaml", "1".repeat(40), id);
    expect(await w.exits(2, "apply")).toContain("SHA-256");
    for (const repo of [url, w.upstream.path]) expect(await w.exits(2, "init", "other", repo)).toContain("SHA-256");
  });

  test("can be vendored as an archive", async () => {
    const { w } = upstream();
    w.upstream.git("archive", "--prefix=lib/", "-o", join(w.root, "lib.tar"), "main");
    await w.ok("init", "lib", "lib.tar");
    await w.ok("apply");
    expect(w.files()).toEqual(text());
  });
});
