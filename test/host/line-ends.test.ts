import { join } from "node:path";
import { expect, test } from "vitest";
import { type Files, git, numbered, scratch } from "../support/git.js";
import { follow } from "../support/hints.js";
import { text, World } from "../support/world.js";

const crlf = (changes: Record<number, string> = {}) => ({ f: numbered(40, changes).replaceAll("\n", "\r\n") });
const codes = (report: { warnings: { code: string }[] } | undefined) => report?.warnings.map(({ code }) => code);

/** A teammate's clone of the host. */
function cloneOf(w: World, autocrlf: string) {
  const root = scratch();
  git(root, ["clone", "-q", "--config", `core.autocrlf=${autocrlf}`, w.root, "."]);
  return new World(root);
}

async function treeInClone(w: World, autocrlf: string) {
  const mate = cloneOf(w, autocrlf);
  await mate.ok("apply");
  expect(codes(await mate.report(0, "check"))).toEqual([]);
  return mate.files();
}

const CONVERTING: [string, (w: World) => void][] = [
  ["core.autocrlf=true", (w) => w.host("config", "core.autocrlf", "yes")],
  ["core.autocrlf=input", (w) => w.host("config", "core.autocrlf", "input")],
  ["text=auto", (w) => w.write(".gitattributes", "* text=auto\n")],
  ["eol=lf", (w) => w.write("patches/lib/.gitattributes", "*.patch eol=lf")],
];

test.each(CONVERTING)("a patch to a CRLF file survives a host with %s", async (_, convert) => {
  const w = new World();
  w.queue([crlf()]);
  convert(w);
  await w.ok("apply");
  w.edit(crlf({ 5: "five" }));
  expect(codes(await w.report(0, "new", "a [b].patch"))).toContain("line-ends-kept");
  w.commitHost();
  for (const autocrlf of ["false", "true"]) expect(await treeInClone(w, autocrlf)).toEqual(crlf({ 5: "five" }));
});

test("the rule follows a renamed patch, is undone with it, and is in --commit", async () => {
  const w = new World();
  w.queue([crlf(), crlf({ 5: "five" })]);
  w.commitHost();
  w.host("config", "core.autocrlf", "true");
  expect(codes(await w.report(0, "check"))).toEqual([]);
  await w.ok("rename", "1.patch", "one.patch");
  expect(w.read("patches/lib/.gitattributes")).toBe("/.gitattributes merge=union\n/one.patch -text\n");
  await w.ok("undo");
  expect(w.exists("patches/lib/.gitattributes")).toBe(false);
  await w.ok("rename", "1.patch", "one.patch");
  await w.ok("rebase", "--commit", "--to", w.upstream.commit(crlf({ 30: "new" })));
  expect(w.host("status", "--porcelain")).toBe("");
  expect(await treeInClone(w, "false")).toEqual(crlf({ 5: "five", 30: "new" }));
});

test("a host that keeps bytes gets no rule", async () => {
  const w = new World();
  w.queue([crlf()]);
  await w.ok("apply");
  w.edit(crlf({ 5: "five" }));
  await w.ok("new", "1.patch");
  expect(w.exists("patches/lib/.gitattributes")).toBe(false);
});

test.each([
  ["git's", (patch: string) => patch],
  ["CRLF throughout", (patch: string) => patch.replace(/\r?\n/g, "\r\n")],
])("check tells the author of a patch that was damaged on commit (%s), and the hint mends it", async (_, save) => {
  const w = new World();
  w.declare(w.upstream.commit(crlf()), { "1.patch": save(w.upstream.diff(crlf(), crlf({ 5: "five" }))) });
  w.host("config", "core.autocrlf", "true");
  w.commitHost();
  const report = await w.report(0, "check");
  expect(codes(report)).toContain("host-converts");
  follow(w, report?.warnings, "host-converts");
  w.commitHost();
  expect(codes(await w.report(0, "check"))).not.toContain("host-converts");
  const mate = cloneOf(w, "false");
  await mate.ok("apply");
  expect(mate.files()).toEqual(crlf({ 5: "five" }));
});

test("init tells of a patch that a commit would damage", async () => {
  const w = new World();
  w.upstream.commit(crlf());
  w.host("config", "core.autocrlf", "true");
  w.write("edited/f", crlf({ 5: "five" }).f);
  const report = await w.report(0, "init", "lib", `file://${w.upstream.path}`, "--from-dir", join(w.root, "edited"));
  expect(codes(report)).toContain("host-converts");
});

test.each(["checkout", "files"])(
  "a clone whose checkout added CRs can edit and bump a queue in %s mode",
  async (mode) => {
    const w = new World();
    const blob = (byte: string) => ({ blob: `\0\r\n${byte}` });
    const [base, patched] = [
      { ...text(), ...blob("a"), g: "g\n" },
      { ...text({ 5: "five" }), ...blob("b"), g: "G\n", added: "new\n" },
    ];
    w.queue([base, patched], `mode: ${mode}\n`);
    await w.ok("apply");
    w.commitHost();
    const mate = cloneOf(w, "true");
    expect(mate.read("patches/lib/1.patch")).toContain("+five\r\n");
    await mate.ok("apply");
    await mate.ok("check");
    mate.replace("vendor/lib/f", "five", "FIVE");
    await mate.ok("refresh");
    await mate.ok("check");
    await mate.ok("rebase", "--to", w.upstream.commit({ ...base, ...text({ 30: "new" }) }));
    mate.commitHost();
    expect(mate.host("grep", "--cached", "-Il", "-e", "\r", "-e", "^patches:")).toBe("manifests/lib.yaml\n");
    expect(await treeInClone(mate, "false")).toEqual({ ...patched, ...text({ 5: "FIVE", 30: "new" }) });
  },
);

test("the rules of two branches merge", async () => {
  const w = new World();
  w.queue([crlf()]);
  w.host("config", "core.autocrlf", "true");
  w.commitHost();
  const start = w.host("rev-parse", "HEAD").trim();
  for (const line of [5, 30]) {
    w.host("checkout", "-qb", `line-${line}`, start);
    await w.ok("apply");
    w.edit(crlf({ [line]: "new" }));
    await w.ok("new", `${line}.patch`);
    w.commitHost();
  }
  expect(() => w.host("merge", "line-5")).toThrow();
  expect(w.host("diff", "--name-only", "--diff-filter=U")).toBe("manifests/lib.yaml\n");
  expect(w.host("check-attr", "text", "patches/lib/5.patch", "patches/lib/30.patch").match(/unset/g)).toHaveLength(2);
});

/** The user's git has written the whole tree with CRLF. In a submodule, that leaves it unpatched. */
async function converted(mode: string, states: Files[]) {
  const w = new World();
  w.queue(states, `mode: ${mode}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  else await w.ok("apply");
  w.commitHost();
  w.inTree("config", "core.autocrlf", "true");
  for (const name of Object.keys(w.files())) w.remove(`vendor/lib/${name}`);
  w.inTree("checkout", "--", ".");
  return w;
}

test.each(["files", "submodule"])("the CRs of a checkout get into no patch in %s mode", async (mode) => {
  const others = { g: numbered(9), h: "one\ntwo\n" };
  const w = await converted(mode, [
    { ...text(), ...others },
    { ...text({ 5: "five" }), ...others },
  ]);
  await w.ok("apply");
  w.replace("vendor/lib/h", "one\r\n", "ONE\r\n");
  w.inTree("mv", "g", "moved");
  await w.ok("new", "2.patch");
  await w.ok("rebase", "--to", w.upstream.commit({ ...text({ 30: "new" }), ...others, g: numbered(10) }));
  expect(await w.rebuilt()).toEqual({ ...text({ 5: "five", 30: "new" }), moved: numbered(10), h: "ONE\ntwo\n" });
});

test.each(["files", "submodule"])("a patch's own CRs survive a pause in %s mode", async (mode) => {
  const added = { "new.bat": "exit\r\n" };
  const w = await converted(mode, [text(), { ...text({ 5: "five", 30: "dos\r" }), ...added }]);
  await w.ok("apply", "--force");
  await w.exits(3, "rebase", "--to", w.upstream.commit(text({ 5: "new" })));
  w.edit(text({ 5: "both", 30: "dos\r" }));
  await w.ok("rebase", "--continue");
  expect(await w.rebuilt()).toEqual({ ...text({ 5: "both", 30: "dos\r" }), ...added });
});

test("a renamed file keeps the CRs that upstream gave it", async () => {
  const w = await converted("files", [crlf()]);
  w.inTree("mv", "f", "g");
  await w.ok("new", "1.patch");
  expect(await w.rebuilt()).toEqual({ g: crlf().f });
});
