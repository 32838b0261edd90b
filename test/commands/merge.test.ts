import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeOrders } from "../../src/merge/order.js";
import type { TreeReport } from "../../src/report/schema.js";
import { tryGit } from "../sequencer/model-upstream.js";
import { mail, text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

type Work = (w: World) => unknown;

/** Two branches do their work, and git starts to bring `other` into `main`. */
async function diverged(w: World, current: Work, incoming: Work, ...how: string[]) {
  w.commitHost();
  w.host("branch", "other");
  for (const [branch, work] of [
    ["other", incoming],
    ["main", current],
  ] as const) {
    w.host("checkout", "-q", branch);
    await w.ok("apply");
    await work(w);
    w.commitHost();
  }
  tryGit(w.root, ...(how.length > 0 ? how : ["merge", "--no-commit"]), "other");
  return w;
}

const edit =
  (from: string, to: string, ...command: string[]): Work =>
  (w) => {
    w.replace("vendor/lib/f", `${from}\n`, `${to}\n`);
    return w.ok(...command);
  };
const run =
  (...command: string[]): Work =>
  (w) =>
    w.ok(...command);
const all =
  (...works: Work[]): Work =>
  async (w) => {
    for (const work of works) await work(w);
  };

async function holds(w: World, files: object) {
  expect(w.host("ls-files", "--unmerged") + w.host("diff", "--name-only", "--ignore-submodules=dirty")).toBe("");
  await w.ok("check");
  expect(w.files()).toEqual(files);
}

const codesOf = ({ warnings }: TreeReport) => warnings.map(({ code }) => code);

const errorOf = async (w: World, ...args: string[]) => {
  const report = await w.json(2, ...args);
  return (report.error ?? report.trees[0].error).code;
};

test.each([["merge", "--no-commit"], ["rebase"], ["cherry-pick"]])(
  "two edits of one patch, in git %s",
  async (...how) => {
    const into = ["refresh", "--into", "1.patch"];
    const w = await diverged(await applied(), edit("line 2", "a\na", ...into), edit("line 15", "b", ...into), ...how);
    expect(await w.exits(2, "apply")).toMatch(/merge-markers[\s\S]*patchq merge/);
    await w.ok("merge");
    await holds(w, text({ ...TWO, 2: "a\na", 15: "b" }));
    expect((await w.report(0, "merge")).outcome).toBe("unchanged");
  },
);

test.each([
  ["a patch", edit("one", "a", "refresh"), edit("one", "b", "refresh")],
  ["the manifest", edit("line 12", "a", "new", "a.patch"), edit("line 20", "b", "new", "b.patch")],
])("each command that meets git's markers in %s names merge", async (_, current, incoming) => {
  const w = await diverged(await applied(undefined, "verify: 'true'\n"), current, incoming);
  const before = w.sources();
  const commands = [
    ...["apply", "check", "status", "list", "diff", "review", "drift", "rebase", "refresh", "resolve", "sbom"],
    ...["needed", "bisect --patches", "export --format mbox", "new n.patch", "show 1.patch", "edit 1.patch"],
    ...["drop 2.patch", "move 2.patch --first", "rename 2.patch x.patch", "squash 1.patch 2.patch"],
  ];
  const silent: string[] = [];
  for (const command of commands) {
    const { code, said } = await w.run(...command.split(" "));
    if ((code !== 2 && command !== "diff") || !/merge-markers[\s\S]*patchq merge/.test(said))
      silent.push(`${command}: ${said}`);
  }
  expect([silent, w.sources()]).toEqual([[], before]);
});

test.each(["checkout", "files", "submodule"])("two bumps, an edit and a new patch, in %s mode", async (mode) => {
  const w = new World();
  w.queue([text(), text(ONE), text(TWO)], `mode: ${mode}\n`);
  if (mode === "submodule") w.addSubmodule(`file://${w.upstream.path}`, "vendor/lib");
  await w.ok("apply");
  const [older, newer] = [w.upstream.commit(text({ 7: "up" })), w.upstream.commit(text({ 7: "upper", 30: "two" }))];
  const incoming = all(run("rebase", "--to", newer), edit("line 20", "new", "new", "3.patch"));
  await diverged(w, all(run("rebase", "--to", older), edit("one", "uno", "refresh")), incoming);
  await w.ok("merge");
  await holds(w, text({ 5: "uno", 7: "upper", 20: "new", 30: "two" }));
  expect(await w.patchNames()).toEqual(["1.patch", "3.patch"]);
});

test.each(["checkout", "files"])("a clone that has never applied the tree can merge, in %s mode", async (mode) => {
  const w = await applied(undefined, `mode: ${mode}\n`);
  await diverged(w, edit("one", "uno\nein", "refresh"), edit("line 20", "new", "new", "3.patch"));
  const clone = new World();
  clone.useHash(w.hash).host("pull", "-q", w.root, "main");
  tryGit(clone.root, "pull", "-q", "--no-rebase", "--no-commit", w.root, "other");
  await clone.ok("merge");
  await clone.ok("apply");
  await holds(clone, text({ 5: "uno\nein", 20: "new", 30: "two" }));
});

test("a merge that git has committed, with a file that upstream moved", async () => {
  const w = await applied();
  w.write("patches/lib/.base", `repo: file://${w.upstream.path}\ncommit: ${w.pin}\n`);
  const bump = run("rebase", "--to", w.upstream.commit({ g: text({ 18: "up" }).f }));
  await diverged(w, bump, edit("line 20", "new", "new", "3.patch"), "merge", "--no-edit");
  expect(w.host("rev-list", "--merges", "HEAD")).not.toBe("");
  await w.ok("merge");
  await holds(w, { g: text({ ...TWO, 18: "up", 20: "new" }).f });
});

test("renames, moves, drops, messages and equal names, with a series file and a reference", async () => {
  const w = new World();
  const references = 'references:\n  - {file: build, text: "apply {patch}"}\n  - {file: build, text: "pin {commit}"}\n';
  const pin = w.queue([text(), text(ONE), text(TWO), text({ ...TWO, 18: "three" })], references);
  w.write(
    "manifests/lib.yaml",
    w.read("manifests/lib.yaml").replace(/patches:[\s\S]*/, "series: patches/lib/series\n"),
  );
  w.write("patches/lib/series", "1.patch\n2.patch\n3.patch\n");
  w.write("patches/lib/1.patch", mail("One", "Why.", w.read("patches/lib/1.patch")));
  w.write("build", `pin ${pin}\napply 1.patch\napply 2.patch\napply 3.patch\n`);
  const next = w.upstream.commit(text({ 40: "up" }));
  await diverged(
    w,
    all(run("rename", "1.patch", "first.patch"), run("drop", "2.patch"), edit("line 11", "a", "new", "x.patch"), () => {
      w.replace("patches/lib/first.patch", "Why.", "Because.");
      w.replace("patches/lib/series", "x.patch", "# from a\nx.patch");
    }),
    all(
      run("move", "3.patch", "--first"),
      edit("one", "uno", "refresh"),
      edit("line 25", "b", "new", "x.patch"),
      run("rebase", "--to", next),
    ),
  );
  await w.ok("merge");
  await holds(w, text({ 5: "uno", 11: "a", 18: "three", 25: "b", 40: "up" }));
  expect(w.read("patches/lib/series")).toBe("3.patch\nfirst.patch\n# from a\nx.patch\nx-2.patch\n");
  expect(w.read("build")).toBe(`pin ${next}\napply 3.patch\napply first.patch\napply x.patch\napply x-2.patch\n`);
  expect(w.read("patches/lib/first.patch")).toMatch(/Because\.[\s\S]*\+uno/);
  expect(w.exists("patches/lib/1.patch")).toBe(false);
});

test.each(["checkout", "files"])(
  "a true conflict pauses, and leaves git's files until it is done, in %s mode",
  async (mode) => {
    const w = await applied(undefined, `mode: ${mode}\n`);
    const current = all(edit("one", "a", "refresh"), edit("line 12", "x", "new", "x.patch"));
    await diverged(w, current, all(edit("one", "b", "refresh"), edit("line 20", "y", "new", "y.patch")));
    const before = [w.sources(), w.files()];
    await w.exits(3, "merge");
    expect(w.sources()).toEqual(before[0]);
    await w.ok("merge", "--abort");
    expect([w.sources(), w.files()]).toEqual(before);
    await w.exits(3, "merge");
    await w.ok("resolve", "--take", "both");
    await w.ok("resolve", "--continue");
    await holds(w, text({ 5: "a\nb", 12: "x", 20: "y", 30: "two" }));
    await w.run("undo");
    expect([w.sources(), w.files()]).toEqual(before);
  },
);

test("once git has given up its merge, an abort does not bring git's markers back", async () => {
  const w = await applied(undefined, "mode: files\n");
  await diverged(w, edit("one", "a", "refresh"), edit("one", "b", "refresh"));
  await w.exits(3, "merge");
  w.host("merge", "--abort");
  await w.ok("merge", "--abort");
  await holds(w, text({ ...TWO, 5: "a" }));
});

test("a drop against an edit is refused until a side is preferred", async () => {
  const w = await diverged(await applied(), run("drop", "2.patch"), edit("two", "dos", "refresh"));
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text({ ...ONE, 30: "dos" }));
});

test("pins that have moved apart need --to", async () => {
  const w = await applied();
  const left = w.upstream.commit(text({ 10: "left" }));
  tryGit(w.upstream.path, "branch", "left");
  tryGit(w.upstream.path, "update-ref", "refs/heads/main", w.pin);
  const right = tryGit(w.upstream.path, "commit-tree", "-p", w.pin, "-m", "right", `${w.pin}^{tree}`)?.trim() ?? "";
  tryGit(w.upstream.path, "update-ref", "refs/heads/main", right);
  await diverged(w, run("rebase", "--to", left), run("rebase", "--to", right));
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  await w.ok("merge", "--to", right);
  await holds(w, text(TWO));
});

test("a change follows its lines into the patch that the other side squashed them into", async () => {
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), run("drop", "2.patch"));
  expect(codesOf(await w.report(0, "merge"))).toEqual([]);
  await holds(w, text(ONE));
});

const MOVES = {
  split: [run("split", "2.patch", "--hunk", "2", "--as", "3.patch"), "3.patch"],
  squash: [run("squash", "1.patch", "2.patch"), "1.patch"],
} as const;

test.each([
  ["split", "current"],
  ["split", "incoming"],
  ["squash", "current"],
  ["squash", "incoming"],
] as const)("an edit follows its lines through a %s of the %s side", async (move, side) => {
  const [[work, heir], edited] = [MOVES[move], edit("two", "dos", "refresh")];
  const w = await applied([text(), text(ONE), text({ ...TWO, 18: "stays" })]);
  await (side === "current" ? diverged(w, work, edited) : diverged(w, edited, work));
  await w.ok("merge");
  await holds(w, text({ ...ONE, 18: "stays", 30: "dos" }));
  expect([(await w.patchNames()).at(-1), w.read(`patches/lib/${heir}`)]).toEqual([
    heir,
    expect.stringMatching(/^\+dos/m),
  ]);
});

test("where a conflict in the file has an answer, a drop still follows a squash", async () => {
  const current = all(run("squash", "1.patch", "2.patch"), edit("one", "a", "refresh"));
  const w = await diverged(await applied(), current, all(run("drop", "2.patch"), edit("one", "b", "refresh")));
  await w.exits(3, "merge");
  await w.ok("resolve", "--take", "patch", "--continue");
  await holds(w, text({ 5: "b" }));
});

test.each([
  ["the patch", run("drop", "2.patch"), { 20: "line 20", 30: "two" }],
  ["that hunk", edit("two", "line 30", "refresh"), { 20: "twenty", 30: "two" }],
])("a change that upstream took stays when the other side drops %s", async (what, incoming, lines) => {
  const w = await applied([text(), text(ONE), text(what === "the patch" ? TWO : { ...TWO, 20: "twenty" })]);
  await diverged(w, run("rebase", "--to", w.upstream.commit(text({ 30: "two" }))), incoming);
  await w.ok("merge");
  await holds(w, text({ ...ONE, ...lines }));
});

const inVariant =
  (file: string): Work =>
  (w) =>
    w.replace("manifests/lib.yaml", `- ${file}`, `- {file: ${file}, when: win}`);

test.each([
  ["current", TWO],
  ["incoming", ONE],
])("a squash against a new `when` asks, and --prefer %s loses no line", async (side, plain) => {
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), inVariant("2.patch"));
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  await w.ok("merge", "--prefer", side);
  await holds(w, text(plain));
  await w.ok("apply", ...(side === "incoming" ? ["--variant", "win"] : []));
  expect(w.files()).toEqual(text(TWO));
});

test.each(["current", "incoming"])("both sides squash, and the %s one also gives the patch a variant", async (side) => {
  const squash = run("squash", "1.patch", "2.patch");
  const [w, both] = [await applied(), all(squash, inVariant("1.patch"))];
  await (side === "current" ? diverged(w, both, squash) : diverged(w, squash, both));
  await w.ok("merge");
  expect(w.read("manifests/lib.yaml")).toContain("when:");
  expect(w.read("patches/lib/1.patch").match(/^\+\w+/gm)).toEqual(["+one", "+two"]);
});

test("lines that one side squashed into a patch stay out of the variant that the other gave it", async () => {
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), inVariant("1.patch"));
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text({ 30: "two" }));
  await w.ok("apply", "--variant", "win");
  expect(w.files()).toEqual(text(TWO));
});

test("both parts of a split patch go into the variant that the other side gave it", async () => {
  const w = await applied([text(), text(ONE), text({ ...TWO, 18: "stays" })]);
  await diverged(w, all(MOVES.split[0], edit("two", "dos", "refresh")), inVariant("2.patch"));
  await w.ok("merge");
  await holds(w, text(ONE));
  await w.ok("apply", "--variant", "win");
  expect(w.files()).toEqual(text({ ...ONE, 18: "stays", 30: "dos" }));
});

test("a part of a split patch follows the other side's variant, though the rest got another", async () => {
  const w = await applied([text(), text(ONE), text({ ...TWO, 18: "stays" })]);
  const forMac: Work = () => w.replace("manifests/lib.yaml", "- 2.patch", "- {file: 2.patch, when: mac}");
  await diverged(w, all(MOVES.split[0], forMac), inVariant("2.patch"));
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text(ONE));
});

test("a part of a split patch that each side gives another variant needs --prefer", async () => {
  const w = await applied([text(), text(ONE), text({ ...TWO, 18: "stays" })]);
  const forMac: Work = async () => {
    const file = (await w.patchNames()).at(-1);
    w.replace("manifests/lib.yaml", `- ${file}`, `- {file: ${file}, when: mac}`);
  };
  await diverged(w, all(MOVES.split[0], forMac), inVariant("2.patch"));
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text(ONE));
});

test.each([
  ["has only a variant's patch left", ["1.patch"], "use 2.patch\nuse new.patch\n", []],
  ["has no patch left", ["1.patch", "2.patch"], "", ["reference-unplaced"]],
])("a new patch joins a reference, or is named, when the other side %s", async (_, dropped, listed, codes) => {
  const w = await applied(undefined, 'references:\n  - {file: build, text: "use {patch}"}\n');
  w.write("build", "begin\nuse 1.patch\nuse 2.patch\nend\n");
  inVariant("2.patch")(w);
  await diverged(
    w,
    run("drop", ...dropped, "--variant", "win"),
    edit("line 20", "new", "new", "new.patch", "--after", "1.patch"),
  );
  expect(codesOf(await w.report(0, "merge"))).toEqual(codes);
  expect(
    w
      .read("build")
      .match(/^use .*\n/gm)
      ?.sort()
      .join("") ?? "",
  ).toBe(listed);
});

test("dropping a patch by --prefer keeps the patch that the other side squashed into it", async () => {
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), run("drop", "1.patch"));
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text({ 30: "two" }));
});

test("a refusal names every dispute that --prefer would decide, and what that would lose", async () => {
  const w = await applied();
  const bump = run("rebase", "--to", w.upstream.commit(text(ONE)));
  await diverged(w, all(bump, edit("two", "dos", "refresh")), run("squash", "1.patch", "2.patch"));
  expect(await w.exits(2, "merge")).toMatch(
    /keep 1.patch.*lose the change to 2.patch: patchq merge lib --prefer incoming/,
  );
});

test("a new message follows its patch into a squash, and is not dropped unasked", async () => {
  const reword = run("rename", "2.patch", "-m", "Check the length\n\nCVE: CVE-2000-0001");
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), reword);
  await w.ok("merge");
  expect(w.read("patches/lib/1.patch")).toContain("\nCVE: CVE-2000-0001\n");
  expect(await errorOf(await diverged(await applied(), run("drop", "2.patch"), reword), "merge")).toBe(
    "merge-ambiguous",
  );
});

test.each([
  ["the patch", TWO],
  ["a hunk", { ...TWO, 20: "twenty" }],
])("%s that one side has from upstream stays when the other kept it past a revert", async (_, lines) => {
  const w = await applied([text(), text(ONE), text(lines)]);
  const took = w.upstream.commit(text({ 30: "two" }));
  const reverted = w.upstream.commit(text({ 40: "later" }));
  const keep: Work = async (w) => {
    if ((await w.run("rebase", "--to", reverted)).code === 3) await w.ok("resolve", "--take", "patch", "--continue");
  };
  await diverged(w, keep, run("rebase", "--to", took));
  await w.ok("merge");
  await holds(w, text({ ...lines, 40: "later" }));
});

test("after a criss-cross, a remembered answer does not settle what the two sides answered differently", async () => {
  const w = await diverged(await applied(), edit("one", "m", "refresh"), edit("one", "o", "refresh"));
  const join = async (answer: string) => {
    await w.exits(3, "merge");
    w.edit(text({ ...TWO, 5: answer }));
    await w.ok("resolve", "--continue");
    w.commitHost();
  };
  const first = w.host("rev-parse", "HEAD").trim();
  await join("main's answer");
  w.host("checkout", "-q", "other");
  await w.ok("apply");
  tryGit(w.root, "merge", "--no-commit", first);
  await join("other's answer");
  tryGit(w.root, "merge", "--no-commit", "main");
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
});

test("after a criss-cross, what each side dropped stays out", async () => {
  const w = await diverged(
    await applied(),
    edit("line 12", "m", "new", "m.patch"),
    edit("line 20", "o", "new", "o.patch"),
  );
  const join = async (...command: string[]) => {
    await w.ok("merge");
    w.commitHost();
    await w.ok(...command);
    w.commitHost();
  };
  const first = w.host("rev-parse", "HEAD").trim();
  await join("drop", "o.patch");
  w.host("checkout", "-q", "other");
  await w.ok("apply");
  tryGit(w.root, "merge", "--no-commit", first);
  await join("drop", "m.patch");
  tryGit(w.root, "merge", "--no-commit", "main");
  await w.ok("merge");
  await holds(w, text(TWO));
});

test("git can give up its merge during a pause that has changed a file which git merged cleanly", async () => {
  const w = await applied(
    [text(), text(ONE), text(TWO)].map((files) => ({ ...files, g: "g\n" })),
    "mode: files\n",
  );
  const added: Work = (w) => {
    w.edit({ g: "new\n" });
    return w.ok("new", "g.patch");
  };
  await diverged(w, edit("one", "a", "refresh"), all(edit("one", "b", "refresh"), added));
  await w.exits(3, "merge");
  w.host("merge", "--abort");
  await w.ok("merge", "--abort");
  await holds(w, { ...text({ ...TWO, 5: "a" }), g: "g\n" });
});

test("a drop follows a squash also when both sides bump", async () => {
  const w = await applied();
  const [older, newer] = [w.upstream.commit(text({ 15: "up" })), w.upstream.commit(text({ 15: "upper" }))];
  const current = all(run("squash", "1.patch", "2.patch"), run("rebase", "--to", newer));
  await diverged(w, current, all(run("drop", "2.patch"), run("rebase", "--to", older)));
  await w.ok("merge");
  await holds(w, text({ ...ONE, 15: "upper" }));
});

test("an edit follows its patch into the variant that the other side gave it", async () => {
  const w = await diverged(
    await applied(),
    inVariant("2.patch"),
    edit("line 20", "new", "refresh", "--into", "2.patch"),
  );
  await w.ok("merge");
  await holds(w, text(ONE));
  await w.ok("apply", "--variant", "win");
  expect(w.files()).toEqual(text({ ...TWO, 20: "new" }));
});

test("an edit with no patch that both sides have is not merged away", async () => {
  const w = await applied(
    [text(), text(ONE), text(TWO)].map((files) => ({ ...files, g: "g\n" })),
    "mode: files\n",
  );
  w.commitHost();
  w.host("branch", "other");
  for (const [branch, work] of [
    ["other", edit("two", "dos", "refresh")],
    ["main", edit("one", "uno", "refresh")],
  ] as const) {
    w.host("checkout", "-q", branch);
    await w.ok("apply");
    await work(w);
    w.commitHost();
  }
  // The same hot fix, below both branches.
  const fixed = (commit: string, ...parents: string[]) => {
    w.host("checkout", "-q", "--detach", commit);
    w.edit({ g: "hot fix\n" });
    w.host("add", "-A");
    return w.host("commit-tree", ...parents, "-m", "fixed", w.host("write-tree").trim()).trim();
  };
  const base = fixed("main^");
  const [incoming, current] = [fixed("other", "-p", base), fixed("main", "-p", base)];
  w.host("checkout", "-qf", current);
  tryGit(w.root, "merge", "--no-commit", incoming);
  expect(await errorOf(w, "merge")).toBe("tree-edited");
  expect(w.files().g).toBe("hot fix\n");
});

test.each([
  ["merge", "--squash"],
  ["cherry-pick", "-n"],
])("after git %s %s, an earlier merge at HEAD is not taken for the one that is meant", async (...how) => {
  const current = edit("one", "uno", "refresh");
  const w = await diverged(await applied(), current, edit("line 20", "new", "new", "3.patch"), "log");
  const side = w.host("commit-tree", "-p", "HEAD^", "-m", "side", "HEAD^^{tree}").trim();
  w.host("merge", "-q", "--no-ff", "--no-edit", side);
  tryGit(w.root, ...how, "other");
  expect(await errorOf(w, "merge")).toBe("usage");
  await w.ok("merge", "--incoming", "other");
  await holds(w, text({ ...TWO, 5: "uno", 20: "new" }));
});

test("a second run with another --prefer is not answered with the first one's result", async () => {
  const w = await diverged(await applied(), run("drop", "2.patch"), edit("two", "dos", "refresh"));
  await w.ok("merge", "--prefer", "current");
  expect((await w.report(0, "merge", "--prefer", "current")).outcome).toBe("unchanged");
  expect(await errorOf(w, "merge", "--prefer", "incoming")).toBe("usage");
  await w.ok("undo");
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text({ ...ONE, 30: "dos" }));
});

test("both sides edit a variant's patch", async () => {
  const w = new World();
  w.queue([text(), text(ONE), text(TWO)]);
  w.replace("manifests/lib.yaml", "- 2.patch", "- {file: 2.patch, when: win}");
  const editThere = (from: string, to: string) =>
    all(run("apply", "--variant", "win"), edit(from, to, "refresh", "--into", "2.patch"));
  await diverged(w, editThere("line 27", "a\na"), editThere("line 33", "b"));
  await w.ok("merge");
  await w.ok("apply", "--variant", "win");
  await holds(w, text({ ...TWO, 27: "a\na", 33: "b" }));
});

test("settings that conflict are left to a person, and work done since git's merge is not overwritten", async () => {
  const setting =
    (value: string): Work =>
    (w) =>
      w.replace("manifests/lib.yaml", "patches:", `verify: ${value}\npatches:`);
  const current = all(setting("a"), edit("line 12", "x", "new", "x.patch"));
  const w = await diverged(await applied(), current, all(setting("b"), edit("line 20", "y", "new", "y.patch")));
  expect(await errorOf(w, "list")).toBe("merge-markers");
  expect(await errorOf(w, "merge")).toBe("merge-ambiguous");
  w.write("manifests/lib.yaml", w.host("show", "HEAD:manifests/lib.yaml").replace("verify: a", "verify: c"));
  w.replace("vendor/lib/f", "line 1\n", "unsaved\n");
  expect(await errorOf(w, "merge")).toBe("tree-edited");
  w.replace("patches/lib/y.patch", "+y", "+z");
  expect(await errorOf(w, "merge")).toBe("queue-changed");
  await w.ok("merge", "--force");
  await holds(w, text({ ...TWO, 12: "x", 20: "y" }));
  expect(w.read("manifests/lib.yaml")).toContain("verify: c");
});

test.each<[string, Work]>([
  ["line", (w) => w.replace("vendor/lib/f", "line 20\n", "no patch\n")],
  ["mode", (w) => fs.chmodSync(`${w.vendor}/f`, 0o755)],
])("a vendored file's %s that a side edited without a patch is not merged away", async (_, byHand) => {
  const incoming = all(edit("two", "dos", "refresh"), byHand);
  const w = await diverged(await applied(undefined, "mode: files\n"), edit("one", "uno", "refresh"), incoming);
  expect(await errorOf(w, "merge")).toBe("tree-edited");
});

test("a merged order holds every item once, and is a side's own if the other changed nothing", () => {
  const list = fc.shuffledSubarray([..."abcdefg"]);
  const property = fc.property(list, list, list, (old, a, b) => {
    const merged = mergeOrders(old, a, b);
    if (merged) expect(merged.toSorted()).toEqual([...new Set([...a, ...b])].sort());
    const same = old.filter((item) => a.includes(item));
    expect([mergeOrders(old, a, same), mergeOrders(old, same, a)]).toEqual([a, a]);
  });
  fc.assert(property);
});

const THREE = { ...TWO, 38: "three" };

test.each([
  ["1.patch", { 30: "two", 38: "three" }],
  ["3.patch", ONE],
])("squashes into two patches merge when the side of the second gives %s a variant", async (file, plain) => {
  const w = await diverged(
    await applied([text(), text(ONE), text(TWO), text(THREE)]),
    run("squash", "1.patch", "2.patch"),
    all(run("squash", "3.patch", "2.patch"), inVariant(file)),
  );
  await w.ok("merge");
  await holds(w, text(plain));
  await w.ok("apply", "--variant", "win");
  expect(w.files()).toEqual(text(THREE));
});

test("a squash stands when the other side gives both patches one variant", async () => {
  const both = all(inVariant("1.patch"), inVariant("2.patch"));
  const w = await diverged(await applied(), run("squash", "1.patch", "2.patch"), both);
  await w.ok("merge");
  await holds(w, text());
  expect(w.read("patches/lib/1.patch").match(/^\+\w+/gm)).toEqual(["+one", "+two"]);
});

test("dropping a patch by --prefer drops the part that the other side split off it", async () => {
  const w = await applied([text(), text(ONE), text({ ...TWO, 18: "stays" })]);
  await diverged(w, MOVES.split[0], run("drop", "2.patch"));
  await w.ok("merge", "--prefer", "incoming");
  await holds(w, text(ONE));
});

test.each(["checkout", "files"])("undo gives git its conflicts back, so git can abort, in %s mode", async (mode) => {
  const w = await applied(undefined, `mode: ${mode}\n`);
  const incoming = all(edit("line 20", "y", "new", "y.patch"), edit("line 7", "z", "refresh", "--into", "1.patch"));
  await diverged(w, all(edit("line 12", "x", "new", "x.patch"), edit("one", "a", "refresh")), incoming);
  const index = w.host("ls-files", "--stage");
  expect(index).toMatch(/ 3\tmanifests/);
  await w.ok("merge");
  await w.ok("undo");
  expect(w.host("ls-files", "--stage")).toBe(index);
  w.host("merge", "--abort");
  expect(w.host("status", "--porcelain")).toBe("");
  await w.ok("apply");
  expect(w.files()).toEqual(text({ ...TWO, 5: "a", 12: "x" }));
});
