import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bumpable, pathsBelow, withEnvironment, withGitConfig } from "../safety/support.js";
import { type Files, git, scratch } from "../support/git.js";
import { World } from "../support/world.js";

describe("the user's setup", () => {
  const upstream: Files = {
    ".gitattributes": "* text eol=crlf ident filter=x\n",
    f: "$Id$\n",
    run: ["100755", "x\r\n"],
  };
  const patched: Files = { ...upstream, f: "$Id$\nmore\n", link: ["120000", "f"] };
  const build = () => {
    const world = new World();
    world.queue([upstream, patched]);
    return world;
  };
  const head = async (world: World) => {
    await world.ok("apply");
    expect(world.files()).toEqual(patched);
    return world.read("vendor/lib/.git/refs/heads/patchq");
  };

  test("changes no byte and no commit id, and runs no hook or filter", async () => {
    const plain = await head(build());
    const [world, tools] = [build(), scratch()];
    fs.mkdirSync(join(tools, "hooks"));
    for (const name of ["tool", "hooks/reference-transaction", "hooks/post-checkout", "hooks/post-index-change"]) {
      fs.writeFileSync(join(tools, name), `#!/bin/sh\ntouch ${tools}/ran\nexit 1\n`, { mode: 0o755 });
    }
    const settings = `[core]\nautocrlf = true\nsymlinks = false\nfileMode = false\nhooksPath = ${tools}/hooks
fsmonitor = ${tools}/tool\nsparseCheckout = true\nsplitIndex = true\nabbrev = 5\n[filter "x"]\nsmudge = ${tools}/tool
clean = ${tools}/tool\nrequired = true\n[init]\ntemplateDir = ${tools}\ndefaultObjectFormat = sha256\n[color]\nui = always
[commit]\ngpgSign = true\n[i18n]\ncommitEncoding = latin1\n[diff]\nexternal = ${tools}/tool\nnoprefix = true
[fetch]\nprune = true\npruneTags = true\nfsckObjects = true\nrecurseSubmodules = true\n[safe]\nbareRepository = explicit
[transfer]\nunpackLimit = 1000\n[user]\nname = Other\nuseConfigOnly = true`;
    const env = { TZ: "Asia/Tokyo", LANG: "de_DE.UTF-8", GIT_AUTHOR_DATE: "1 +0100", GIT_DEFAULT_HASH: "sha256" };
    expect(await withGitConfig(settings, () => withEnvironment(env, () => head(world)))).toBe(plain);
    expect(fs.existsSync(join(tools, "ran"))).toBe(false);
  });

  test("inside a hook of the host, leaves the host's repository alone", async () => {
    const { world, clean, bumped } = bumpable();
    world.commitHost();
    const dotGit = join(world.root, ".git");
    const contents = () => pathsBelow(dotGit, /^(?!info\/exclude)/).map((path) => [path, fs.readFileSync(path, "hex")]);
    const before = contents();
    const env = {
      GIT_DIR: dotGit,
      GIT_WORK_TREE: world.root,
      GIT_INDEX_FILE: join(dotGit, "index"),
      GIT_OBJECT_DIRECTORY: join(dotGit, "objects"),
      GIT_QUARANTINE_PATH: join(dotGit, "objects"),
      GIT_PREFIX: "sub/",
      GIT_NAMESPACE: "other",
      GIT_GLOB_PATHSPECS: "1",
      GIT_CONFIG_PARAMETERS: "'core.autocrlf'='true'",
      GIT_EDITOR: ":",
    };
    await withEnvironment(env, async () => {
      await world.ok("apply");
      await world.ok("rebase", "--to", clean);
    });
    expect(world.files()).toEqual(bumped);
    expect(contents()).toEqual(before);
    expect(world.host("status", "--porcelain")).not.toContain("vendor");
  });
});

describe("an upstream tree", () => {
  type Entry = [mode: string, name: string, content: string | Entry[]];

  /** Builds by hand what git itself would refuse to. */
  function pinned(entries: Entry[]) {
    const world = new World();
    const write = (content: Entry[2]): string => {
      const rows = (list: Entry[]) =>
        list.map(([mode, name, inner]) => `${mode} ${name}\0${Buffer.from(write(inner), "hex").toString("latin1")}`);
      const [type, data] = typeof content === "string" ? ["blob", content] : ["tree", rows(content).join("")];
      return git(world.upstream.path, ["hash-object", "-w", "--literally", "-t", type, "--stdin"], data).trim();
    };
    const commit = world.upstream.git("commit-tree", "-m", "trick", write(entries)).trim();
    world.upstream.git("update-ref", "refs/heads/main", commit);
    world.declare(commit, {});
    return world;
  }
  const planted: Entry[] = [["100644", "planted", "x"]];

  test.each(["..", ".git", ".GIT", "git~1", ".git ", "..\\..", "../.."])(
    "with a folder %j is refused",
    async (name) => {
      const world = pinned([["40000", name, planted]]);
      await world.exits(2, "apply");
      expect(pathsBelow(world.root, /planted/)).toEqual([]);
    },
  );

  test("with a symlink and a folder of one name writes nothing through it", async () => {
    const outside = scratch();
    const world = pinned([
      ["120000", "a", outside],
      ["40000", "a", planted],
    ]);
    await world.run("apply");
    await world.ok("status");
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test("whose symlink becomes a folder, and back, neither writes nor deletes through it", async () => {
    const [world, outside] = [new World(), scratch()];
    fs.writeFileSync(join(outside, "file"), "outside");
    const states: Files[] = [{ a: ["120000", outside] }, { "a/file": "inside" }, { a: ["120000", outside] }];
    for (const state of states) {
      world.declare(world.upstream.commit(state), {});
      await world.ok("apply");
      expect(world.files()).toEqual(state);
      expect(fs.readFileSync(join(outside, "file"), "utf8")).toBe("outside");
    }
  });

  test.each(["vendor", ".patchq"])("is not written through a symlink at %s", async (folder) => {
    const [{ world }, outside] = [bumpable(), scratch()];
    fs.symlinkSync(outside, join(world.root, folder));
    expect(await world.exits(2, "apply")).toContain(`${folder} is a symlink`);
    expect(fs.readdirSync(outside)).toEqual([]);
  });
});
