import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { digest, serve, tarball } from "../archive/support.js";
import { text, World } from "../support/world.js";

const MANIFEST = "manifests/lib.yaml";

/** Each release is a tag, on one line of history, and an archive in the host. */
function released(...tags: string[]) {
  const w = new World();
  for (const tag of tags) {
    w.upstream.git("tag", "-am", tag, tag, w.upstream.commit(text({ 30: tag })));
    fs.writeFileSync(join(w.root, `lib-${tag.replace(/^v/, "")}.tar.gz`), tarball(text({ 30: tag })));
  }
  return w;
}

async function pinned(w: World, kind: string, tag: string, ...flags: string[]) {
  const repo = `file://${w.upstream.path}`;
  if (kind === "git") return w.ok("init", "lib", repo, "--ref", tag, ...flags);
  await w.ok("init", "lib", "lib-{version}.tar.gz", "--ref", tag.replace(/^v/, ""), ...flags);
  w.replace(MANIFEST, "upstream:\n", `upstream:\n  repo: ${repo}\n`);
}

test.each(["git", "archive"])("%s: history says which release is newer", async (kind) => {
  const w = released("v21.04.1", "v21.04.2", "v3.1.0", "v3.2.0");
  await pinned(w, kind, "v21.04.1");
  const { behind } = await w.report(0, "drift");
  expect(behind?.releases.map((name) => name.replace("v", ""))).toEqual(["21.04.2", "3.1.0", "3.2.0"]);
  await w.ok("rebase", "--to", "v3.1.0");
  for (const _ of ["moves", "stays"]) {
    await w.ok("rebase", "--safe");
    await w.ok("apply");
    expect(w.files()).toEqual(text({ 30: "v3.2.0" }));
  }
});

test.each(["git", "archive"])("%s: tags of a new form count as behind, and the hint follows them", async (kind) => {
  const w = released("v1.20", "1.21", "1.22");
  await pinned(w, kind, "v1.20");
  expect(await w.ok("drift")).not.toContain("up to date");
  const [problem] = (await w.report(1, "drift", "--fail-on", "behind")).problems;
  const track = /`(track: .*?)`/.exec(problem.hint ?? "")?.[1];
  w.write(
    MANIFEST,
    w
      .read(MANIFEST)
      .replace(/ {2}track.*\n/, "")
      .replace("upstream:\n", `upstream:\n  ${track}\n`),
  );
  expect((await w.report(0, "drift")).to?.ref).toBe("1.22");
});

test("a release with no archive is passed over, but not all of several", async () => {
  const w = released("v1.0", "v1.1", "v1.2", "v1.3");
  await pinned(w, "archive", "v1.0");
  for (const version of ["1.1", "1.3"]) w.remove(`lib-${version}.tar.gz`);
  const { releases, warnings } = await w.report(0, "drift", "--releases");
  expect([releases?.map(({ ref }) => ref), warnings.map(({ code }) => code)]).toEqual([
    ["1.2"],
    ["no-archive", "no-archive"],
  ]);
  w.remove("lib-1.2.tar.gz");
  await w.exits(2, "drift");
});

test.each(["git", "archive"])("%s: a name that was edited without its id stops every build", async (kind) => {
  const w = released("v1.0", "v1.1");
  await pinned(w, kind, "v1.0");
  w.write(MANIFEST, w.read(MANIFEST).replace(/(ref: v|version: "?)1\.0/, "$11.1"));
  for (const command of ["apply", "sbom"]) expect(await w.exits(2, command)).toContain("patchq refresh lib");
  w.remove("patches/lib/.base");
  for (const command of ["apply", "apply --into out", "check", "sbom", "refresh"])
    expect(await w.exits(2, ...command.split(" "))).toMatch(/patchq rebase lib --to v?1\.1/);
  await w.ok("rebase", "--to", "v1.1");
  await w.ok("apply");
  expect(w.files()).toEqual(text({ 30: "v1.1" }));
});

/** A tree of plain files with one patch, as a fresh clone has it. */
async function cloned() {
  const w = released("v1.0", "v1.1");
  await pinned(w, "archive", "v1.0", "--mode", "files");
  await w.ok("apply");
  w.edit(text({ 5: "mine", 30: "v1.0" }));
  await w.ok("new", "1.patch");
  w.commitHost();
  for (const folder of [w.cache, join(w.root, ".patchq")]) fs.rmSync(folder, { recursive: true });
  return w;
}

const lastCommand = (said: string) => [...said.matchAll(/patchq (refresh.*)/g)].at(-1)?.[1].split(" ") ?? [];

test("the hints lead from a repacked archive to its new checksum", async () => {
  const w = await cloned();
  const repacked = tarball(text({ 30: "v1.0" }), "other");
  fs.writeFileSync(join(w.root, "lib-1.0.tar.gz"), repacked);
  const first = lastCommand(await w.exits(2, "apply"));
  w.write(MANIFEST, w.read(MANIFEST).replace(/sha256: .*/, `sha256: ${digest(repacked)}`));
  await w.ok(...lastCommand(await w.exits(2, ...first)));
  await w.ok("check");
});

test("the hint leads from a vanished archive to the next", async () => {
  const w = await cloned();
  w.remove("lib-1.0.tar.gz");
  const command = lastCommand(await w.exits(2, "rebase", "--to", "1.1"));
  w.replace(MANIFEST, 'version: "1.0"', 'version: "1.1"');
  const words = command.map((word) => word.replace("VERSION", "1.1"));
  expect(await w.exits(2, ...words.slice(0, -1))).toContain("tree-ambiguous");
  await w.ok(...words);
  expect(w.files()).toEqual(text({ 5: "mine", 30: "v1.1" }));
  await w.ok("check");
});

test("a repository that lacks a file is not called a wrong address", async () => {
  const w = new World();
  w.queue([text()]);
  const whole = join(w.root, "whole");
  w.host("clone", "-q", "--bare", "--filter=blob:none", `file://${w.upstream.path}`, whole);
  w.host("-C", whole, "remote", "remove", "origin");
  w.replace(MANIFEST, w.upstream.path, whole);
  const said = await w.exits(2, "apply");
  expect(said).toContain("incomplete or damaged");
  expect(said).not.toContain("check the address");
});

test("a checkout has upstream's own tag for its pin", async () => {
  const w = released("v1.0", "v1.1");
  await pinned(w, "git", "v1.0");
  await w.ok("apply");
  expect(w.inTree("describe").trim()).toBe("v1.0");
  await w.ok("rebase");
  expect(w.inTree("rev-parse", "v1.1")).toBe(w.upstream.git("rev-parse", "v1.1"));
});

test("a branch for upstream starts at the archive's tag", async () => {
  const w = released("v1.0", "v1.1");
  await pinned(w, "archive", "v1.0");
  await w.ok("apply");
  w.edit(text({ 5: "mine", 30: "v1.0" }));
  await w.ok("new", "1.patch");
  w.host("clone", "-q", w.upstream.path, "fork");
  await w.ok("export", "--branch", "all", "-o", "fork");
  await w.ok("export", "--branch", "one", "-o", "fork", "--patch", "1", "--onto", "1.1");
  expect(w.host("-C", "fork", "rev-parse", "all^", "one^")).toBe(w.upstream.git("rev-parse", "v1.0^{}", "v1.1^{}"));
});

test("a checksum that is another cached version's does not pass under the old version", async () => {
  const w = new World();
  const [old, next] = ["1.0", "1.1"].map((version) => {
    const data = tarball(text({ 1: version }));
    w.write(`lib-${version}.tar.gz`, data.toString("latin1"));
    return digest(data);
  });
  await w.ok("init", "lib", "lib-{version}.tar.gz", "--ref", "1.0");
  await w.ok("drift", "--to", "1.1");
  w.replace("manifests/lib.yaml", old, next);
  for (const command of ["sbom", "apply", "refresh"]) expect(await w.exits(2, command)).toContain("pin-mismatch");
  w.replace("manifests/lib.yaml", 'version: "1.0"', 'version: "1.1"');
  await w.ok("refresh");
  await w.ok("apply");
  expect(w.files()).toEqual(text({ 1: "1.1" }));
});

test("a tree stands in for an archive that may be zstd only once the archive is gone", async () => {
  const [w, { url, pages }] = [new World(), await serve()];
  pages["/lib.tar.zst"] = tarball(text());
  await w.ok("init", "lib", `${url}/lib.tar.zst`);
  await w.ok("apply");
  fs.rmSync(w.cache, { recursive: true });
  expect((await w.report(2, "check", "--offline")).error?.code).toBe("offline");
  delete pages["/lib.tar.zst"];
  await w.ok("check");
});
