import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GLOBAL_FLAGS, namesOf } from "../../src/cli/flags.js";
import { COMMANDS } from "../../src/cli/table.js";
import { listFiles } from "../../src/system/files.js";
import { scratch } from "../support/git.js";
import { text, World } from "../support/world.js";
import { applied, ONE, TWO } from "../support/worlds.js";

const SOURCE = join(import.meta.dirname, "../../src");

test("every command that a message in the source offers has the flags that it is given", () => {
  let seen = 0;
  for (const file of listFiles(SOURCE).filter((one) => /\.tsx?$/.test(one))) {
    const source = fs.readFileSync(join(SOURCE, file), "utf8").replace(/\$\{(?:[^{}]|\{[^{}]*\})*\}/g, "X");
    for (const [hint, verb, rest] of source.matchAll(/(?:: |&& )patchq ([a-z]+)((?: [\w.^=/*-]+| '[^']*')*)/g)) {
      const command = COMMANDS.find(({ name }) => name === verb);
      // In a sentence about patchq, the verb ends with s.
      if (!command && /^(help|cannot|\w+s)$/.test(verb)) continue;
      expect(command, `${file}: ${hint}`).toBeDefined();
      const known = ["--help", ...Object.values({ ...command.flags, ...GLOBAL_FLAGS }).flatMap(namesOf)];
      for (const flag of rest.match(/(?<= )--?[a-z][a-z-]*[a-z](?= |$)|(?<= )-[a-z]\b/g) ?? [])
        expect(known, `${file}: ${hint}`).toContain(flag);
      seen++;
    }
  }
  expect(seen).toBeGreaterThan(100);
});

/** The command lines in some output. Each is one or more commands, joined by `&&`. */
function offered(said: string) {
  const lines = said.matchAll(/(?:: |Run |run )(patchq (?:'[^']*'|[^\n,;'])*)/g);
  const wordsOf = (command: string) => command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
  return [...new Set([...lines].map(([, line]) => line))].map((line) =>
    line.split(" && ").map((one) => wordsOf(one).slice(1)),
  );
}

const EMPTY = [text()];
const conflicting = (w: World) => w.upstream.git("tag", "v2.0", w.upstream.commit(text({ 5: "theirs" })));
const clean = (w: World) => w.upstream.git("tag", "v2.0", w.upstream.commit(text({ 18: "new" })));
const edited = (w: World) => w.edit({ f: w.read("vendor/lib/f").replace("line 18", "edited") });
const untracked = (w: World) => w.edit({ "sub/new file": "x\n" });

const SITUATIONS: [string, string, (w: World) => unknown, states?: unknown[], extra?: string][] = [
  ["an edit and no patch", "status", edited, EMPTY],
  ["an edit and no patch", "refresh", edited, EMPTY],
  ["an edit and no patch", "rebase --to v2.0", (w) => [edited(w), clean(w)], EMPTY],
  ["an edit and no patch, in files mode", "check", edited, EMPTY, "mode: files\n"],
  [
    "an edit of no patch's lines",
    "refresh",
    (w) => w.edit({ g: "edited\n" }),
    [{}, ONE, TWO].map((one) => ({ ...text(one), g: "g\n" })),
  ],
  ["a new file and no patch", "diff", untracked, EMPTY],
  ["a new file", "refresh", untracked],
  ["a new file, from its folder", "diff", (w) => [untracked(w), Object.assign(w, { cwd: join(w.vendor, "sub") })]],
  ["a conflict ahead", "drift --to v2.0", conflicting],
  ["a pause", "drop 2", async (w) => [conflicting(w), await w.exits(3, "rebase", "--to", "v2.0")]],
  [
    "an edited pin",
    "check",
    (w) =>
      w
        .ok("rename", "1", "a")
        .then(() => w.replace("manifests/lib.yaml", w.pin, w.upstream.commit(text({ 18: "new" })))),
  ],
  ["git's habit", "rebase v2.0", clean],
  ["git's habit", "rebase lib --onto v2.0 -n", clean],
  ["git's habit", "review HEAD~1", (w) => [w.commitHost(), w.host("commit", "--allow-empty", "-qm", "more")]],
  ["git's habit", "diff vendor/lib/f", edited],
  ["quilt's habit", "refresh 1.patch", edited],
  ["quilt's habit", "top", () => {}],
];

test.each(SITUATIONS)(
  "with %s, each command that `%s` offers works when pasted",
  async (_, typed, prepare, states, extra) => {
    const w = await applied(states, extra);
    await prepare(w);
    const { said } = await w.run(...typed.split(" "));
    const lines = offered(said);
    expect(lines, said).not.toEqual([]);
    const copy = scratch();
    fs.cpSync(w.root, copy, { recursive: true });
    for (const [index, line] of lines.entries()) {
      if (index > 0) {
        fs.rmSync(w.root, { recursive: true });
        fs.cpSync(copy, w.root, { recursive: true });
      }
      for (const words of line) {
        const pasted = await w.run(...words);
        expect([0, 3], `${said}\n$ patchq ${words.join(" ")}\n${pasted.said}`).toContain(pasted.code);
      }
    }
  },
);

test.each([
  ["pop", "patchq edit PATCH"],
  ["push -a", "patchq apply"],
  ["cherry-pick abc", "patchq pick COMMIT"],
  ["rebase -i", "move, squash"],
  ["rebase lob", "did you mean lib?"],
  ["rebase lib v1.3 --dry-run", "patchq rebase lib --to v1.3 --dry-run"],
  ["review main...HEAD", "patchq review --since main..."],
  ["apply fix.patch", "patchq import fix.patch"],
  ["diff lib.h", "patchq which lib.h"],
  ["edit lib.h", "patchq which lib.h"],
  ["log lib", "whole project: patchq log"],
  ["diff 2", "patchq show 2"],
  ["init ms ms@2.1.2", "patchq init ms pkg:npm/ms@2.1.2"],
  ["init @babel/core@7.0.0", "patchq init core pkg:npm/%40babel/core@7.0.0"],
  ["init six six==1.16.0", "patchq init six pkg:pypi/six@1.16.0"],
  ["init ../zlib.git", "patchq init zlib ../zlib.git"],
  ["init zlib ../zlib.git v1.3", "patchq init zlib ../zlib.git --ref v1.3"],
])("`%s` gets the hint %s", async (typed, hint) => {
  const w = new World();
  w.write("manifests/lib.yaml", `upstream: { repo: up, commit: ${"a".repeat(40)} }\n`);
  if (typed.startsWith("review")) w.commitHost();
  const { error, trees } = await w.json(2, ...typed.split(" "));
  expect((error ?? trees[0].error).hint).toContain(hint);
});

test("new names a patch after its message", async () => {
  const w = await applied(EMPTY);
  await w.exits(2, "new");
  await w.ok("new", "-m", "Fix a/b: the $build\n\nWhy.");
  await w.ok("new", "lib", "-m", "Fix a/b: the $build");
  expect(await w.patchNames()).toEqual([
    expect.stringMatching(/^(0001-)?Fix-a-b-the-build\.patch$/),
    expect.stringMatching(/^0002-Fix-a-b-the-build\.patch$|build-2\.patch$/),
  ]);
});
