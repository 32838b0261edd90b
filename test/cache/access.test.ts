import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { kindOfFailure } from "../../src/cache/fetch-failure.js";
import { type Behaviour, serve, serveSilence } from "../safety/server.js";
import { bumpable, holding, withEnvironment, withGitConfig } from "../safety/support.js";
import { scratch } from "../support/git.js";
import { BIN, text, World } from "../support/world.js";

function file(content: string) {
  const path = join(scratch(), "file");
  fs.writeFileSync(path, content, { mode: 0o755 });
  return path;
}

describe("a fetch uses the host's", () => {
  const header = (url: string, token: string) => `[http "${url}"]\nextraHeader = Authorization: ${token}\n`;

  test("own header, from a file that it includes, and keeps it to itself", async () => {
    const { world } = bumpable();
    const { url } = await serve(world, { header: "s3cret" });
    world.host("config", `includeIf.gitdir:${world.root}/.git.path`, file(header(url, "s3cret")));
    expect(await world.ok("drift", "--fail-on=none")).not.toContain("s3cret");
    expect([world.root, world.cache].flatMap((folder) => holding(folder, "s3cret"))).toEqual([]);
  });

  test("conditional part of the user's configuration, with each header once", async () => {
    const { world } = bumpable();
    const { url } = await serve(world, { header: "all,work" });
    // The proxy is taken back by a later line.
    const work = file(`${header(url, "work")}[http]\nproxy = ${(await serveSilence()).host}\n`);
    const settings = `${header(url, "all")}[includeIf "gitdir:${world.root}/"]\npath = ${work}\n[http]\nproxy =\n`;
    await withGitConfig(settings, () => world.ok("check"));
  });

  test("header once, where the condition holds for upstream too, or a submodule has its own copy", async () => {
    const { world, pin, clean, bumped } = bumpable("mode: submodule\n");
    const { url } = await serve(world, { header: "s3cret" });
    const token = file(header(url, "s3cret"));
    world.upstream.git("branch", "old", pin);
    world.addSubmodule("-b", "old", `file://${world.upstream.path}`, "vendor/lib");
    world.host("remote", "add", "origin", url.replace("lib.git", "host.git"));
    const condition = `[includeIf "hasconfig:remote.*.url:${new URL(url).origin}/**"]\npath = ${token}`;
    await withGitConfig(condition, () => world.ok("apply"));
    world.host("config", "include.path", token);
    world.inTree("config", `http.${url}.extraHeader`, "Authorization: s3cret");
    // The submodule lacks the target's parent, so it fetches for itself.
    const between = world.upstream.commit(text(), "between", "later", clean);
    const target = world.upstream.git("commit-tree", "-p", between, "-m", "target", `${clean}^{tree}`).trim();
    world.upstream.git("branch", "-f", "later", target);
    await world.ok("rebase", "--to", target);
    expect(world.files()).toEqual(bumped);
  });

  test("insteadOf and credential helper, whose path starts at the top of the host", async () => {
    const { world } = bumpable();
    const { url } = await serve(world, { login: "me:s3cret" });
    world.replace("manifests/lib.yaml", url, "file:///no/such/lib.git");
    world.write(".git/logins", `${new URL(url).origin.replace("//", "//me:s3cret@")}\n`);
    world.host("config", `url.${url}.insteadOf`, "file:///no/such/lib.git");
    world.host("config", "credential.helper", "store --file=.git/logins");
    await world.ok("check");
  });

  test("header without an address only for the host's own server", async () => {
    const { world } = bumpable();
    const { url } = await serve(world, { header: "s3cret" });
    world.host("config", "http.extraHeader", "Authorization: s3cret");
    world.host("remote", "add", "origin", "https://example.com/host.git");
    expect(await world.exits(2, "check")).toContain("403");
    world.host("remote", "set-url", "origin", url.replace("lib.git", "host.git"));
    await world.ok("check");
  });
});

test("a command asks for a password once, right or wrong, and the user's helper may store it", async () => {
  const { world, clean } = bumpable();
  const behaviour = { login: "me:pa$s 'w" };
  await serve(world, behaviour);
  const [log, store] = [file(""), file("")];
  const askpass = file(
    `#!/bin/sh\necho "\${1%% *}" >>${log}\ncase $1 in User*) echo me;; *) echo "pa\\$s 'w";; esac\n`,
  );
  const prompts = async (code: number, ...argv: string[]) => {
    fs.writeFileSync(log, "");
    await withEnvironment({ GIT_ASKPASS: askpass }, () => world.exits(code, ...argv));
    return fs.readFileSync(log, "utf8");
  };
  expect(await prompts(0, "rebase", "--to", clean)).toBe("Username\nPassword\n");
  expect([world.root, world.cache].flatMap((folder) => holding(folder, "pa$s"))).toEqual([]);
  world.host("config", "credential.helper", `store --file=${store}`);
  expect(await prompts(1, "drift")).toBe("Username\nPassword\n");
  expect(await prompts(1, "drift")).toBe("");
  fs.writeFileSync(store, "");
  behaviour.login = "me:changed";
  expect(await prompts(2, "drift")).toBe("Username\nPassword\n");
});

describe("an outage", () => {
  test("is waited out with the same request, and never answered with a larger one", async () => {
    const { world, patched } = bumpable();
    const behaviour: Behaviour = { failures: [502, 503, 429, 500] };
    const { wants } = await serve(world, behaviour);
    expect(await world.exits(2, "apply")).toContain("[fetch-failed]");
    expect(wants).toHaveLength(4);
    behaviour.failures = [502];
    await world.ok("apply");
    expect(new Set(wants).size).toBe(1);
    expect(world.files()).toEqual(patched);
  });

  test.each([
    ["a web server", "http://SILENT/lib.git", ""],
    ["a git daemon", "git://SILENT/lib.git", ""],
    ["a proxy", "https://SILENT/lib.git", "SILENT"],
  ])("of %s that stays silent ends after one wait", async (_, url, proxy) => {
    const { world } = bumpable();
    const { host, retries } = await serveSilence();
    world.replace("manifests/lib.yaml", `file://${world.upstream.path}`, url.replace("SILENT", host));
    const env = { PATCHQ_TIMEOUT: "1", https_proxy: proxy.replace("SILENT", host) };
    expect(await withEnvironment(env, () => world.exits(2, "drift"))).toContain("PATCHQ_TIMEOUT");
    expect(retries).toEqual([]);
  });

  test("in one project's fetch does not hold up another that has what it needs", async () => {
    const { world, clean, conflicting, patched } = bumpable();
    const behaviour: Behaviour = {};
    const { packs } = await serve(world, behaviour);
    const other = Object.assign(new World(), { cache: world.cache });
    for (const folder of ["manifests", "patches"])
      fs.cpSync(join(world.root, folder), join(other.root, folder), { recursive: true });
    await world.ok("apply");
    await world.ok("drift", "--to", clean);
    let release = () => {};
    behaviour.pack = new Promise((resolve) => {
      release = resolve;
    });
    const sent = packs.length;
    const stuck = world.run("drift", "--to", conflicting);
    await vi.waitFor(() => expect(packs.length).toBeGreaterThan(sent), 60_000);
    world.upstream.git("tag", "v2", clean);
    await other.ok("apply");
    await other.ok("drift", "--to", "v2");
    expect(other.files()).toEqual(patched);
    release();
    expect((await stuck).code).toBe(1);
  });

  test.each([
    ["fatal: remote error: upload-pack: not our ref 1111", "refused"],
    ["error: Server does not allow request for unadvertised object 1111", "refused"],
    ["error: RPC failed; HTTP 400 curl 22 The requested URL returned error: 400", "refused"],
    ["fatal: unable to access 'https://example.com/': The requested URL returned error: 504", "passing"],
    ["fatal: unable to access 'https://example.com/': CONNECT tunnel failed, response 502", "passing"],
    ["Connection reset by 192.0.2.1 port 22\nfatal: Could not read from remote repository.", "passing"],
    ["fatal: unable to access 'https://example.com/index-pack/': Could not resolve host: example.com", "closed"],
    ["fatal: remote error: The server is unable to handle this request due to load.", "passing"],
    [
      "fetch-pack: unexpected disconnect while reading sideband packet\nfatal: protocol error: bad pack header",
      "passing",
    ],
    ["Permission denied (publickey).\nfatal: Could not read from remote repository.", "closed"],
    ["fatal: repository 'https://example.com/' not found", "closed"],
  ])("is told from a refusal: %j is %s", (message, kind) => expect(kindOfFailure(message)).toBe(kind));
});

describe("a pin that a force-push removed", () => {
  async function rewritten(isApplied: boolean) {
    const world = new World();
    const pin = world.queue([text(), text({ 5: "five" })]);
    if (isApplied) await world.ok("apply");
    const next = world.upstream.commit(text({ 30: "thirty" }), "rewritten", "new");
    world.upstream.git("branch", "-M", "new", "main");
    world.upstream.git("gc", "-q", "--prune=now");
    fs.rmSync(world.cache, { recursive: true });
    return { world, pin, next };
  }

  test("can be left with the command that the error gives", async () => {
    const { world, pin, next } = await rewritten(false);
    world.write("patches/lib/.base", `repo: file://${world.upstream.path}\ncommit: ${pin}\n`);
    const command = ["refresh", "lib", "--from", next];
    expect(await world.exits(2, "rebase")).toContain(`patchq ${command.join(" ")}`);
    world.replace("manifests/lib.yaml", pin, next);
    expect(await world.exits(2, "refresh")).toContain(`patchq ${command.join(" ")}`);
    await world.ok(...command);
    await world.ok("check");
    await world.ok("apply");
    expect(world.files()).toEqual(text({ 5: "five", 30: "thirty" }));
  });

  test("is rebased from by a clone that has the tree", async () => {
    const { world, next } = await rewritten(true);
    await world.ok("rebase", "--to", next);
    expect(world.files()).toEqual(text({ 5: "five", 30: "thirty" }));
  });
});

test.skipIf(process.platform === "win32")("a read-only cache serves what it has, and names what it lacks", async () => {
  const { world, clean, conflicting, bumped } = bumpable();
  await world.ok("apply");
  await world.ok("rebase", "--to", clean);
  await world.ok("undo");
  world.remove("vendor");
  world.remove(".patchq");
  world.upstream.git("tag", "v2", clean);
  // Permissions do not bind root, so another user runs a copy of the command.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  const [bin, home] = [scratch(), scratch()];
  fs.cpSync(dirname(BIN), bin, { recursive: true });
  execFileSync("chmod", ["-R", "a+rX", dirname(home)]);
  if (user.uid) execFileSync("chown", ["-R", `${user.uid}`, world.root, home]);
  execFileSync("chmod", ["-R", "a-w", world.cache]);
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+w", world.cache]));
  const env = { ...process.env, PATCHQ_CACHE: world.cache, HOME: home, TMPDIR: home };
  const run = (...argv: string[]) =>
    spawnSync(process.execPath, [join(bin, "patchq.js"), ...argv], { cwd: world.root, env, encoding: "utf8", ...user });
  for (const argv of [["check"], ["apply"], ["status"], ["drift", "--to", "v2"], ["rebase", "--to", "v2"]]) {
    const { status, stderr, error } = run(...argv);
    expect(status, `${argv}: ${error ?? stderr}`).toBe(0);
  }
  expect(world.files()).toEqual(bumped);
  expect(run("drift", "--to", conflicting)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("PATCHQ_CACHE"),
  });
});

test("settings that CI gives in the environment reach fetches, and stop no work on the host", async () => {
  const { world, clean } = bumpable();
  const [real, gone] = [`file://${world.upstream.path}`, `file://${scratch()}/gone`];
  world.replace("manifests/lib.yaml", real, gone);
  world.host("add", "-A");
  world.host("commit", "-qm", "Add lib");
  const settings = {
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: `url.${real}.insteadOf`,
    GIT_CONFIG_VALUE_0: gone,
    GIT_CONFIG_KEY_1: "credential.helper",
    GIT_CONFIG_VALUE_1: "!true",
  };
  await withEnvironment(settings, async () => {
    await world.ok("rebase", "--to", clean, "--commit");
    expect((await world.report(0, "review", "--since", "HEAD^")).to?.commit).toBe(clean);
  });
});
