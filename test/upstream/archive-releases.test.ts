import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Project } from "../../src/manifest/project.js";
import { Session } from "../../src/session/session.js";
import { pinValues } from "../../src/upstream/pin-values.js";
import { digest, serve, sri, tarball } from "../archive/support.js";
import type { Files } from "../support/git.js";
import { text, World } from "../support/world.js";

const MANIFEST = "manifests/lib.yaml";
const MINE = { 5: "a line that the patch adds" };

/** Each release is a tag and an archive. The pin is 1.0, with one patch. */
async function project(keys: (w: World) => string, checksum = (data: Buffer) => `sha256: ${digest(data)}`) {
  const [w, server] = [new World(), await serve()];
  const release = (version: string, files: Files, packed = files, subject = version) => {
    const commit = w.upstream.commit(files, subject);
    w.upstream.git("tag", `v${version}`, commit);
    const data = tarball({ ...packed, configure: version });
    server.pages[`/lib-${version}.tar.gz`] = data;
    server.pages["/"] =
      `${server.pages["/"] ?? ""}<a href="lib-${version}.tar.gz">x</a><a href="lib-${version}.tar.gz.sig">`;
    return { commit, data };
  };
  const first = release("1.0", text());
  w.write("patches/lib/1.patch", w.upstream.diff(text(), text(MINE)));
  const pin = `  archive: ${server.url}/lib-{version}.tar.gz\n  version: 1.0\n  ${checksum(first.data)}\n`;
  w.write(MANIFEST, `upstream:\n${pin}${keys(w)}patches:\n  - 1.patch\n`);
  return { w, server, release, first };
}

const withRepo = (w: World) => `  repo: file://${w.upstream.path}\n`;

describe("an archive with {version}", () => {
  test("is bisected by its releases", async () => {
    const { w, release } = await project((w) => `${withRepo(w)}verify: '! grep -q broken f'\n`);
    for (const minor of [1, 2, 3, 4]) release(`1.${minor}`, text({ 30: minor < 3 ? "fine" : "broken" }));
    expect((await w.json(1, "bisect")).trees[0].culprit).toEqual({ release: "1.3" });
  });

  test.each([
    ["tags", withRepo],
    ["its folder", () => "  track: v*\n"],
  ])("finds its releases by %s", async (_, keys) => {
    const { w, server, release } = await project(keys);
    expect((await w.report(0, "drift", "--fail-on", "behind")).behind?.releases).toEqual([]);
    release("1.9", text({ 30: "a" }));
    release("1.10", text({ 30: "b" }));
    release("2.0rc1", text({ 5: "c" }));
    const behind = { to: { ref: "1.10" }, behind: { releases: ["1.9", "1.10"] }, problems: [{ code: "behind" }] };
    expect(await w.report(1, "drift", "--fail-on", "behind")).toMatchObject(behind);
    expect(server.requests.map(({ path }) => path)).not.toContain("/lib-1.9.tar.gz");
    expect(await w.report(1, "drift", "--fail-on", "behind", "--offline")).toMatchObject(behind);
    expect((await w.report(0, "drift", "--releases")).newestClearRelease).toBe("1.10");
  });

  test.each([
    ["sha256", (data: Buffer) => `sha256: ${digest(data)}`],
    ["sha512", (data: Buffer) => `sha512: ${digest(data, "sha512")}`],
    ["integrity", (data: Buffer) => `integrity: ${sri(data, "sha384")}`],
  ])("is bumped with its %s, through a pause", async (_, checksum) => {
    const { w, release } = await project(() => "", checksum);
    const { data } = release("1.1", text({ 5: "other" }));
    await w.exits(2, "rebase");
    expect((await w.json(2, "rebase", "--to", "../1")).error.code).toBe("unknown-ref");
    await w.exits(3, "rebase", "--to", "v1.1");
    w.edit(text(MINE));
    await w.ok("resolve", "--continue");
    expect(w.read(MANIFEST)).toContain(`{version}.tar.gz\n  version: "1.1"\n  ${checksum(data).split(" ")[0]}`);
    expect(w.read(MANIFEST)).toContain(checksum(data).split(" ")[1]);
    expect(await w.rebuilt()).toEqual({ ...text(MINE), configure: "1.1" });
  });

  test("is stale when only `version` was edited, and refresh follows it", async () => {
    const { w, release } = await project(withRepo);
    release("1.1", text({ 30: "a" }));
    await w.ok("rebase");
    const { data } = release("1.2", text({ 30: "b" }));
    w.replace(MANIFEST, '"1.1"', "1.2");
    expect((await w.report(1, "check")).problems).toMatchObject([{ code: "stale", line: 3 }]);
    await w.ok("refresh");
    expect(w.read(MANIFEST)).toContain(digest(data));
    await w.ok("check");
  });

  test("names the commit that upstreamed a patch, and believes only the archive", async () => {
    const { w, release } = await project(withRepo);
    const { commit } = release("1.1", text(MINE), text(MINE), "Take the patch");
    expect((await w.report(0, "drift")).patches).toMatchObject([
      { status: "upstreamed", upstreamCommit: { id: commit } },
    ]);
    release("1.2", text({ ...MINE, 30: "a" }), text({ 30: "a" }));
    expect((await w.report(1, "drift")).patches).toMatchObject([{ status: "conflict", method: "reverted" }]);
  });

  test("goes on without history when the repository is gone, but does not call the pin current", async () => {
    const { w, release } = await project((w) => `  repo: ${w.root}/gone\n`);
    release("1.1", text({ 30: "a" }));
    expect((await w.report(0, "drift", "--to", "1.1")).warnings).toMatchObject([{ code: "no-history" }]);
    await w.exits(2, "drift", "--fail-on", "behind");
  });

  test("is adopted by init, and has every value that a build may name", async () => {
    const { w, server, first } = await project(withRepo);
    await w.ok("init", "other", `${server.url}/lib-{version}.tar.gz`, "--ref", "1.0");
    expect(w.read("manifests/other.yaml")).toContain(digest(first.data));
    const { manifest, upstream } = await Session.open(new Project(w.root), "lib", {});
    expect(await pinValues(manifest.pin, upstream, new Set(["sha512", "commit", "archive"]))).toEqual({
      ...{ commit: first.commit, ref: "v1.0", version: "1.0", archive: `${server.url}/lib-1.0.tar.gz` },
      ...{ sha256: digest(first.data), sha512: digest(first.data, "sha512"), integrity: sri(first.data, "sha256") },
    });
  });
});

test("drift --fail-on behind fails where no releases can be listed", async () => {
  const w = new World();
  fs.writeFileSync(join(w.root, "lib.tar.gz"), tarball(text()));
  await w.ok("init", "lib", "lib.tar.gz");
  expect((await w.report(1, "drift", "--fail-on", "behind")).problems).toMatchObject([{ code: "releases-unknown" }]);
  await w.ok("drift");
});

const SUM = `sha256: ${"a".repeat(64)}`;
const GIT = `repo: up\ncommit: ${"a".repeat(40)}`;

test.each([
  [`archive: a-{version}.tgz\n${SUM}`, 2],
  [`archive: a.tgz\n${SUM}\nversion: 1`, 4],
  [`archive: a-{version}-{major}.tgz\n${SUM}\nversion: 1`, 2],
  [`archive: a-{version}.tgz\n${SUM}\nversion: ../1`, 4],
  [`archive: a-{version}.tgz\n${SUM}\nversion: 1\ntrack: main`, 5],
  [`archive: a.tgz\n${SUM}\nrepo: up`, 4],
  [`archive: a.tgz\n${SUM}\nsha512: ${"a".repeat(128)}`, 4],
  ["archive: a.tgz\nintegrity: sha256-AAAA", 3],
  [`archive: a.tgz\n${SUM}\npackage: pkg:npm/a`, 4],
  [`package: pkg:npm/a\n${SUM}`, 2],
  [`version: 1\n${SUM}\npackage: pkg:npm/a@1`, 4],
  [`version: 1\n${SUM}\npackage: pkg:cargo/a`, 4],
  [`version: 1\n${SUM}\npackage: a`, 4],
  [`${GIT}\nversion: 1`, 4],
  [`${GIT}\nskip: {a: b}`, 4],
  [`${GIT}\nalso: [LICENSE]`, 4],
  [`${GIT}\nsubdir: c\nalso:\n- a\n- ../b`, 7],
  [`${GIT}\nsubdir: c\nalso:\n- a\n- {from: b}`, 7],
  [`${GIT}\nsubdir: c\nalso:\n- a\n- {from: b, to: a/b}`, 7],
])("refuses %j at line %i", async (keys, line) => {
  const w = new World();
  w.write(MANIFEST, `upstream:\n${keys.replace(/^/gm, "  ")}\n`);
  expect((await w.report(2, "check")).error).toMatchObject({ code: "manifest-invalid", line });
});
