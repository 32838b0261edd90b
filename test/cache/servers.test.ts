import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Behaviour, serve } from "../safety/server.js";
import { bumpable, holding, withEnvironment, withGitConfig } from "../safety/support.js";
import { scratch } from "../support/git.js";

const V0 = "[protocol]\nversion = 0\n";
const NO_FILTER = "[uploadpack]\nallowFilter = false\n";
const NO_IDS = `${V0}[uploadpack]\nallowAnySHA1InWant = false\n`;

describe("a server", () => {
  test.each([
    ["of protocol 0", V0, false],
    ["that refuses filters", NO_FILTER, false],
    ["that refuses unadvertised ids", NO_IDS, false],
    ["that refuses both", NO_IDS + NO_FILTER, false],
    ["of plain files", "", true],
  ])("%s is enough to check, apply and rebase", async (_, settings, dumb) => {
    const { world, clean, bumped, patched } = bumpable();
    world.upstream.git("update-server-info");
    await serve(world, { dumb });
    await withGitConfig(settings, async () => {
      expect(await world.ok("check")).not.toContain("damaged");
      expect(await world.ok("apply")).not.toContain("damaged");
      expect(world.files()).toEqual(patched);
      expect(await world.ok("rebase", "--to", clean)).not.toContain("damaged");
    });
    expect(world.files()).toEqual(bumped);
    world.inTree("fsck");
  });

  test("that breaks off is not asked for more, and the next run succeeds", async () => {
    const { world, patched } = bumpable();
    const behaviour: Behaviour = { pack: "cut" };
    const { wants } = await serve(world, behaviour);
    const said = await world.exits(2, "apply");
    expect(said).toContain("[fetch-failed]");
    expect(wants, said).toHaveLength(4);
    expect(new Set(wants).size).toBe(1);
    behaviour.pack = undefined;
    await world.ok("apply");
    expect(world.files()).toEqual(patched);
  });

  test("without the pin says so, and sends no file", async () => {
    const { world, pin } = bumpable();
    world.replace("manifests/lib.yaml", pin, "1".repeat(40));
    expect(await world.exits(2, "apply")).toContain(`has no commit ${"1".repeat(40)}`);
    const [{ path }] = (await world.json(0, "cache")).upstreams;
    expect(world.host("--git-dir", path, "cat-file", "--batch-check", "--batch-all-objects")).not.toContain("blob");
  });
});

describe("a ref outside the branches and tags", () => {
  test("is listed only when it is asked for", async () => {
    const { world, pin, clean } = bumpable();
    world.upstream.git("update-ref", "refs/pull/1/head", clean);
    world.upstream.git("update-ref", "refs/pull/2/head", pin);
    world.upstream.git("update-ref", "--no-deref", "HEAD", clean);
    const { answers } = await serve(world);
    for (const flags of [[], ["--offline"], ["--to=refs/pull/1/head"], ["--to=refs/pull/1/head", "--offline"]]) {
      expect((await world.json(0, "drift", ...flags)).trees[0].to.commit).toBe(clean);
    }
    expect(await world.exits(2, "drift", "--to=refs/pull/3/head")).toContain("[unknown-ref]");
    expect(Buffer.concat(answers).includes("refs/pull/2")).toBe(false);
  });

  test.each([
    ["refuses filters", NO_FILTER],
    ["refuses to leave out folders", '[uploadpackfilter "tree"]\nallow = false\n'],
    ["speaks protocol 0", V0],
  ])("is found on a server that %s", async (_, settings) => {
    const { world, clean } = bumpable();
    world.upstream.git("update-ref", "--no-deref", "HEAD", clean);
    await serve(world);
    const { trees } = await withGitConfig(settings, () => world.json(0, "drift"));
    expect(trees[0].to.commit).toBe(clean);
  });
});

describe("credentials", () => {
  test("in a URL reach the server, and neither the disk nor the output", async () => {
    const { world, conflicting } = bumpable();
    const behaviour = { login: "me:s3cret" };
    await serve(world, behaviour);
    world.replace("manifests/lib.yaml", "http://", "http://me:s3cret@");
    const commands = [["apply"], ["status"], ["list"], ["check"], ["drift"], ["cache"], ["log"]];
    let said = "";
    const found = () => [world.root, world.cache].flatMap((folder) => holding(folder, "s3cret"));
    for (const argv of commands) said += (await world.run(...argv)).said + (await world.run(...argv, "--json")).said;
    said += await world.exits(3, "rebase", "--to", conflicting, "--json");
    expect(found()).toEqual([join(world.root, "manifests/lib.yaml")]);
    said += await world.ok("rebase", "--skip");
    expect(found()).toEqual([join(world.root, "manifests/lib.yaml")]);
    behaviour.login = "me:changed";
    said += await withEnvironment({ GIT_TERMINAL_PROMPT: "0" }, () => world.exits(2, "drift"));
    expect(said).not.toContain("s3cret");
  });

  test("come from the user's helper, and insteadOf is followed", async () => {
    const { world, patched } = bumpable();
    const { url } = await serve(world, { login: "me:s3cret" });
    world.replace("manifests/lib.yaml", url, "file:///no/such/lib.git");
    const helper = '[credential]\nhelper = "!f() { echo username=me; echo password=s3cret; }; f"';
    await withGitConfig(`[url "${url}"]\ninsteadOf = file:///no/such/lib.git\n${helper}`, () => world.ok("apply"));
    expect(world.files()).toEqual(patched);
  });
});

describe("nothing runs", () => {
  const marker = () => join(scratch(), "ran");

  test.each([
    "--upload-pack=touch RAN",
    "-oProxyCommand=touch RAN:x",
    "ext::touch RAN",
    "$(touch RAN)",
    "x\ntouch RAN",
  ])("for a repository or ref of %j", async (text) => {
    const { world } = bumpable();
    const ran = marker();
    const word = text.replace("RAN", ran);
    await withGitConfig("[protocol]\nallow = always", async () => {
      await world.exits(2, "init", "--", "other", word);
      await world.exits(2, "init", "other", world.upstream.path, `--ref=${word}`);
      await world.exits(2, "drift", `--to=${word}`);
      await world.exits(2, "drift", `--to=refs/${word}`);
      await world.exits(2, "pick", "--", word);
      world.replace("manifests/lib.yaml", "patches:", `  track: ${JSON.stringify(word)}\npatches:`);
      await world.exits(2, "drift");
      world.replace("manifests/lib.yaml", `file://${world.upstream.path}`, JSON.stringify(word));
      await world.exits(2, "apply");
    });
    expect(fs.existsSync(ran)).toBe(false);
  });
});
