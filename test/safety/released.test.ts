import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openConflicts } from "../../src/commands/resolve.js";
import { listFiles, listFolder } from "../../src/system/files.js";
import { git, numbered, Repo } from "../support/git.js";
import { World } from "../support/world.js";
import { killedAt, start } from "./support.js";

/**
 * Each folder here holds projects as one release left them, and never changes. To add a release's, build it and run:
 * `FREEZE=VERSION TEST_BIN=ITS/patchq.js npx vitest run test/safety/released -t freeze`.
 */
const RELEASES = join(import.meta.dirname, "released");
const HAS_VARIANT = ["paused-variant", "handover"];
const GIT_DIRS = { checkout: "vendor/lib/.git", files: ".patchq/trees/lib/git" };

/** A project's files, and its tree's repository as text: the commits that upstream lacks, the refs and the index. */
interface Frozen {
  files: Record<string, string>;
  gitDir: string;
  commits: string;
  refs: string;
  index: string;
  /** A file of `resolve --export`, in base64. */
  handover?: string;
}

const f = (changes: Record<number, string> = {}) => ({ f: numbered(12, changes) });
const PATCHED = f({ 2: "patched" });
const ANSWERED = f({ 2: "upstream\npatched" });
/** With the patches 1.patch, v.patch (of the variant `v`) and 3.patch, after a bump in which the first two conflict. */
const BUMPED = f({ 2: "upstream\npatched", 7: "upstream", 12: "last" });
const BUMPED_VARIANT = f({ 2: "upstream\npatched", 7: "upstream\nvariant", 12: "last" });

describe.each(listFolder(RELEASES))("a project that %s left", (release) => {
  const stateOf = async (w: World) => (await w.json(0, "status")).trees[0];

  test.each(["paused", "paused-files"])("%s goes on with the answer given, as one step of undo", async (name) => {
    const w = thaw(release, name);
    const before = w.sources();
    expect(await stateOf(w)).toMatchObject({ state: "paused", at: "1.patch" });
    expect((await w.json(0, "resolve", "--list")).conflicts).toMatchObject([{ path: "f", state: "both" }]);
    await w.ok("rebase", "--continue");
    expect([w.files(), (await stateOf(w)).state]).toEqual([ANSWERED, "applied"]);
    await w.ok("undo");
    expect([w.sources(), w.files(), (await stateOf(w)).state]).toEqual([before, PATCHED, "applied"]);
  });

  test("paused can be given up", async () => {
    const w = thaw(release, "paused");
    await w.ok("rebase", "--abort");
    expect([w.files(), (await stateOf(w)).state]).toEqual([PATCHED, "applied"]);
  });

  test("rebased is applied, not stale, and has its edits taken in", async () => {
    const w = thaw(release, "rebased");
    expect(await stateOf(w)).toMatchObject({ state: "applied", stale: false, edits: [], hasCommits: false });
    expect((await w.report(0, "apply")).outcome).toBe("unchanged");
    w.edit(f({ 2: "upstream\nedited" }));
    await w.ok("refresh");
    expect(w.read("patches/lib/1.patch")).toContain("+edited\n");
  });

  test.each([
    ["the whole merge", {}],
    ["one conflict", { 11: "more" }],
  ])("rebased can be undone, and recalls the answer to %s", async (_, more) => {
    const w = thaw(release, "rebased");
    await w.ok("undo");
    expect(w.files()).toEqual(PATCHED);
    // Each kind of resolution must do without the other.
    const folder = ".patchq/trees/lib/resolutions";
    for (const key of listFolder(join(w.root, folder))) {
      if (w.read(`${folder}/${key}`).includes('"changes"') === 11 in more) w.remove(`${folder}/${key}`);
    }
    w.edit(f({ 2: "patched", ...more }));
    await w.ok("refresh");
    expect((await w.report(0, "rebase")).patches[0].hunks[0].method).toBe("remembered");
    expect(w.files()).toEqual(f({ 2: "upstream\npatched", ...more }));
  });

  test("killed is finished by the next command, and can then be undone", async () => {
    const w = thaw(release, "killed");
    expect(await w.ok("status")).toContain("[recovered]");
    expect([w.files(), (await stateOf(w)).state]).toEqual([ANSWERED, "applied"]);
    await w.ok("undo");
    expect(w.files()).toEqual(PATCHED);
  });

  test.each(["paused-variant", "handover"])("%s goes on with both answers, in every variant", async (name) => {
    const w = thaw(release, name);
    if (name === "handover") await w.exits(3, "resolve", "--import", "handover");
    expect(await stateOf(w)).toMatchObject({ state: "paused", at: "v.patch" });
    expect((await w.json(0, "resolve", "--list")).conflicts).toMatchObject([{ path: "f", state: "both" }]);
    expect((await openConflicts({ cwd: w.root })).patchOnBase()?.file).toBe("v.patch");
    await w.ok("rebase", "--continue");
    expect([w.files(), await w.patchNames()]).toEqual([BUMPED, ["1.patch", "v.patch", "3.patch"]]);
    await w.ok("apply", "--variant", "v");
    expect(w.files()).toEqual(BUMPED_VARIANT);
  });

  test("paused-merge goes on with the merged queue, which is not on disk yet", async () => {
    const w = thaw(release, "paused-merge");
    expect(w.read("patches/lib/1.patch")).toContain("<<<<<<<");
    expect(await w.patchNames()).toEqual(["1.patch", "v.patch", "3.patch"]);
    await w.ok("merge", "--continue");
    expect([w.files(), (await stateOf(w)).state]).toEqual([f({ 2: "current\nincoming", 12: "last" }), "applied"]);
    await w.ok("apply", "--variant", "v");
    expect(w.files()).toEqual(f({ 2: "current\nincoming", 7: "variant", 12: "last" }));
  });
});

test.runIf(process.env.FREEZE).each([
  ["paused", "checkout"],
  ["paused-files", "files"],
  ["rebased", "checkout"],
  ["killed", "checkout"],
  ["paused-variant", "checkout"],
  ["handover", "checkout"],
  ["paused-merge", "checkout"],
] as const)("freeze %s", async (name, mode) => {
  const { w, commits } = withUpstream(name);
  const run = async (code: number, ...argv: string[]) => expect((await start(w, argv).ended).code).toBe(code);
  await run(0, "init", "lib", "upstream.git", "--ref", commits[0], "--mode", mode);
  await run(0, "apply");
  w.edit(PATCHED);
  await run(0, "new", "1.patch", "-m", "Patch it");
  const addPatches = async (first: string) => {
    w.edit(f({ 2: first, 7: "variant" }));
    await run(0, "new", "v.patch", "-m", "Vary it");
    w.replace("manifests/lib.yaml", "- v.patch", "- file: v.patch\n    when: [v]");
    await run(0, "apply");
    w.edit(f({ 2: first, 12: "last" }));
    await run(0, "new", "3.patch", "-m", "End it");
  };
  if (name === "paused-merge") {
    w.write(".gitignore", "upstream.git\nvendor\n");
    w.commitHost();
    w.host("branch", "other");
    w.edit(f({ 2: "current" }));
    await run(0, "refresh");
    w.commitHost();
    w.host("checkout", "-q", "other");
    await run(0, "apply");
    w.edit(f({ 2: "incoming" }));
    await run(0, "refresh");
    w.commitHost();
    await addPatches("incoming");
    w.commitHost();
    w.host("checkout", "-q", "-");
    await run(0, "apply");
    expect(() => w.host("merge", "other")).toThrow();
    await run(3, "merge");
  } else {
    if (HAS_VARIANT.includes(name)) await addPatches("patched");
    await run(3, "rebase");
  }
  await run(0, "resolve", "--take", "both");
  let handover: string | undefined;
  if (HAS_VARIANT.includes(name)) {
    await run(3, "rebase", "--continue");
    await run(0, "resolve", "--take", "both");
  }
  if (name === "handover") {
    await run(0, "resolve", "--export", "handover");
    handover = fs.readFileSync(join(w.root, "handover"), "base64");
    await run(0, "rebase", "--abort");
    for (const own of ["handover", ".patchq/trees/lib/resolutions"]) w.remove(own);
  }
  if (name === "rebased") await run(0, "rebase", "--continue");
  if (name === "killed") expect(await killedAt(w, "git update-ref", "rebase", "--continue")).toBe(true);

  const gitDir = GIT_DIRS[mode];
  const own = (...args: string[]) => w.host("--git-dir", gitDir, ...args);
  const refs = own("for-each-ref", "--format=update %(refname) %(objectname)");
  const objects = own("cat-file", "--batch-all-objects", "--batch-check");
  const fetched = commits.filter((id) => objects.includes(id));
  const made = [...objects.matchAll(/^(\w+) commit/gm)].map(([, id]) => id).filter((id) => !commits.includes(id));
  // A journal names commits that no ref has yet.
  for (const [index, id] of made.entries()) own("update-ref", `refs/frozen/${index}`, id);
  const isKept = (path: string) =>
    path.startsWith(`${gitDir}/`)
      ? /\/(HEAD|patchq-applied|patchq-supplied\/\w+|info\/attributes)$/.test(path) && !path.includes("/logs/")
      : !/^(\.git|upstream\.git|\.patchq\/lock)\/|stamp$/.test(path);
  const frozen: Frozen = {
    files: Object.fromEntries(listFiles(w.root).flatMap((path) => (isKept(path) ? [[path, w.read(path)]] : []))),
    gitDir,
    commits: own("fast-export", "--reference-excluded-parents", "--glob=refs/frozen/*", "--not", ...fetched),
    refs,
    index: own("ls-files", "--stage"),
    handover,
  };
  const folder = join(RELEASES, process.env.FREEZE ?? "");
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(frozen, undefined, 2)}\n`, { flag: "wx" });
});

/** Upstream lies inside the project, so that no state names a path of the machine. */
function withUpstream(name: string) {
  const w = new World();
  const upstream = new Repo(join(w.root, "upstream.git"));
  const bumped = f({ 2: "upstream", ...(HAS_VARIANT.includes(name) && { 7: "upstream" }) });
  return { w, commits: [upstream.commit(f()), upstream.commit(bumped)] };
}

/** Puts a frozen project back with git alone. */
function thaw(release: string, name: string) {
  const frozen: Frozen = JSON.parse(fs.readFileSync(join(RELEASES, release, `${name}.json`), "utf8"));
  const { w } = withUpstream(name);
  const own = (args: string[], input = "") => git(w.root, ["--git-dir", frozen.gitDir, ...args], input);
  // In the formats that patchq gives a tree's repository, whatever git's defaults are.
  w.host(
    "-c",
    "init.defaultRefFormat=files",
    "init",
    "-q",
    "--bare",
    "--object-format=sha1",
    "--template=",
    frozen.gitDir,
  );
  own(["config", "core.bare", "false"]);
  own(["fetch", "-q", "upstream.git", "main"]);
  own(["fast-import", "--quiet"], frozen.commits);
  own(["update-ref", "--stdin"], frozen.refs);
  own(["update-index", "--index-info"], frozen.index);
  for (const [path, content] of Object.entries(frozen.files)) w.write(path, content);
  if (frozen.handover) fs.writeFileSync(join(w.root, "handover"), frozen.handover, "base64");
  return w;
}
