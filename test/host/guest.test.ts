import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { batchParser, wholeContent } from "../../src/git/batch.js";
import { commitStaged, stage } from "../../src/host/commit.js";
import { Host, userIdentity } from "../../src/host/host.js";
import { HostHistory } from "../../src/host/host-history.js";
import { idOnceAdded } from "../../src/host/line-ends.js";
import { UserFiles, unchangedFiles } from "../../src/host/user-files.js";
import { World } from "../support/world.js";

afterEach(() => vi.unstubAllEnvs());

/** A project in a folder of its host, with a tree whose name is not ASCII. */
async function project() {
  const w = new World();
  w.write("sub/é/f", "f\n");
  const host = await Host.find(join(w.root, "sub"));
  const commit = async () => {
    const files = { paths: ["\xc3\xa9"], forced: [], strays: [] };
    await stage(host, files, []);
    await commitStaged(host, { own: files.paths, instead: new Map(), tree: files, kept: [] }, "Add\n");
  };
  return { w, host, commit };
}

test("a command looks for its host once", async () => {
  const w = new World();
  expect(await Host.of(w)).toBe(await Host.of(w));
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 keeps its bytes", async () => {
  const { w, host, commit } = await project();
  const name = "caf\xe9";
  fs.writeFileSync(Buffer.concat([Buffer.from(`${w.root}/sub/é/`), Buffer.from(name, "latin1")]), "x\n");
  await commit();
  expect(await host.tracked("é")).toEqual([name, "f"]);
  w.write("sub/é/f", "edited\n");
  expect([...(await unchangedFiles(host, "é")).keys()]).toEqual([name]);
  expect((await UserFiles.read(host, "é")).tracks(name)).toBe(true);
  expect(await host.blobs([await idOnceAdded(host, `\xc3\xa9/${name}`)])).toEqual(["x\n"]);
});

test("the settings of `git -c` count, and those of `git --literal-pathspecs` do not", async () => {
  const { w, host, commit } = await project();
  vi.stubEnv("GIT_CONFIG_PARAMETERS", "'user.name=Bot' 'core.autocrlf=input'");
  vi.stubEnv("GIT_LITERAL_PATHSPECS", "1");
  await commit();
  expect(w.host("log", "--format=%an")).toBe("Bot\n");
  expect(await userIdentity(w.root)).toMatchObject({ name: "Bot" });
  expect(await host.settings()).toMatchObject({ autocrlf: "input" });
});

test("a hook that refuses without a word fails the commit, and having nothing to commit does not", async () => {
  const { w, commit } = await project();
  await commit();
  await commit();
  fs.writeFileSync(join(w.root, ".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  w.write("sub/é/f", "edited\n");
  await expect(commit()).rejects.toMatchObject({ code: "git-failed" });
});

test("a host with no commit has no files, and a damaged one is an error", async () => {
  const { w, host, commit } = await project();
  expect((await UserFiles.read(host, "é")).committed.size).toBe(0);
  expect(await new HostHistory(host).versions("é/f", "é", 9)).toEqual([]);
  await commit();
  expect(await new HostHistory(host).versions("é/f", "é", 9)).toEqual(["f\n"]);
  w.remove(`.git/objects/${w.host("rev-parse", "HEAD:sub").trim().replace(/^../, "$&/")}`);
  await expect(UserFiles.read(host, "é")).rejects.toMatchObject({ code: "git-failed" });
});

test("cat-file's answers are read the same in chunks of any size", () => {
  const output = Buffer.from("ab blob 3\na\nb\nHEAD:x 1 missing\ncd blob 0\n\ndangling 2\nxy\n");
  for (let size = 1; size <= output.length; size++) {
    const seen = [];
    const take = batchParser(
      (header) => wholeContent(header.size, (data) => seen.push(`${header.type}:${data}`)),
      () => seen.push("missing"),
    );
    for (let at = 0; at < output.length; at += size) take(output.subarray(at, at + size));
    expect(seen).toEqual(["blob:a\nb", "missing", "blob:", "dangling:xy"]);
  }
});

test.skipIf(process.platform === "win32")(
  "a commit does not wait for a process that its hook left running",
  async () => {
    const { w, commit } = await project();
    fs.writeFileSync(join(w.root, ".git/hooks/post-commit"), "#!/bin/sh\nsleep 600 &\necho $! >left\n", {
      mode: 0o755,
    });
    await commit();
    process.kill(Number(w.read("left")));
    expect(w.host("log", "--format=%s")).toBe("Add\n");
  },
);
