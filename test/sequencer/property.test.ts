import fs from "node:fs";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { splitLines } from "../../src/base/bytes.js";
import { type Files, git, numbered, scratch } from "../support/git.js";
import { text, type World } from "../support/world.js";
import { applied, TWO } from "../support/worlds.js";

const RUNS = Number(process.env.QUEUE_RUNS ?? 8);
const BASE: Files = { f: numbered(20), "d/a b": "x\n".repeat(12), dos: "a\r\nb\r\nc", bin: "\0\x01" };

const step = fc.record({
  kind: fc.constantFrom("lines", "lines", "lines", "lines", "mode", "move", "delete", "link"),
  path: fc.constantFrom("f", "f", "f", "d/a b", "dos", "bin", "d", "f/g"),
  at: fc.nat(20),
  length: fc.nat(2),
  added: fc.constantFrom("", "x\n", "new\n", "\n", "-- \n", "\xe9\r\n", "open", "a\nb\n"),
});
type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;
const steps = fc.array(step, { minLength: 1, maxLength: 4 });

function after(before: Files, edits: Step[]): Files {
  const files = { ...before };
  for (const { kind, path, at, length, added } of edits) {
    const entry = files[path] ?? "";
    const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
    for (const other of Object.keys(files))
      if (`${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`)) delete files[other];
    const edited = splitLines(data).toSpliced(at, length, added).join("");
    if (kind === "link") files[path] = ["120000", `target${at}`];
    else if (kind !== "delete")
      files[kind === "move" ? `moved${at}` : path] =
        (kind === "mode") !== (mode === "100755") ? ["100755", edited] : edited;
  }
  return { ...files, anchor: "stays\n" };
}

function statesOf(patches: Step[][]): Files[] {
  const states = [after(BASE, [])];
  for (const [n, edits] of patches.entries()) states.push({ ...after(states[n], edits), [`own${n}`]: `${n}\n` });
  return states;
}

function putInTree(w: World, files: Files) {
  for (const name of fs.readdirSync(w.vendor)) if (name !== ".git") w.remove(`vendor/lib/${name}`);
  for (const [path, entry] of Object.entries(files)) {
    const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
    w.edit({ [path]: data });
    fs.chmodSync(`${w.vendor}/${path}`, mode === "100755" ? 0o755 : 0o644);
    if (mode !== "120000") continue;
    w.remove(`vendor/lib/${path}`);
    fs.symlinkSync(data, `${w.vendor}/${path}`);
  }
  w.inTree("add", "-A");
}

const queues = fc.array(steps, { minLength: 1, maxLength: 3 }).map(statesOf);

it("apply then refresh, and a rebase to the same commit, change no byte", async () => {
  const property = fc.asyncProperty(queues, async (states) => {
    const w = await applied(states);
    const before = [w.sources(), w.files(), w.inTree("rev-parse", "HEAD")];
    await w.ok("refresh");
    await w.ok("rebase", "--to", w.pin);
    expect([w.sources(), w.files(), w.inTree("rev-parse", "HEAD")]).toEqual(before);
  });
  await fc.assert(property, { numRuns: RUNS / 2, endOnFailure: true });
});

it("a refresh gives patches that make exactly the edited tree, and undo restores every byte", async () => {
  const property = fc.asyncProperty(queues, steps, async (states, edits) => {
    const w = await applied(states);
    const edited = after(states[states.length - 1], [
      ...edits,
      { kind: "lines", path: "own0", at: 0, length: 0, added: "more\n" },
    ]);
    putInTree(w, edited);
    const before = w.sources();
    const { code, said } = await w.run("refresh");
    if (code !== 0) {
      expect(said).toContain("edit-unowned");
      await w.ok("refresh", "--into", `${states.length - 1}.patch`);
    }
    expect(w.files()).toEqual(edited);
    expect(await w.rebuilt()).toEqual(edited);
    await w.ok("undo");
    expect([w.sources(), w.files()]).toEqual([before, edited]);
  });
  await fc.assert(property, { numRuns: RUNS, endOnFailure: true });
});

it("reshaping keeps the tree or stops, and undo or --abort restores every byte", async () => {
  const command = fc.constantFrom("move 2 --first", "squash 2", "squash 2 1", "split 1 own0", "export --in-place");
  const property = fc.asyncProperty(fc.tuple(steps, steps).map(statesOf), command, async (states, words) => {
    const w = await applied(states);
    const before = w.sources();
    const { code, said } = await w.run(...words.split(" "));
    if (code === 0) expect(await w.rebuilt()).toEqual(states[2]);
    else if (code !== 3) expect(said).toMatch(/order-matters|match all/);
    await w.run(...(code === 3 ? ["resolve", "--abort"] : ["undo"]));
    expect([w.sources(), w.files()]).toEqual([before, states[2]]);
  });
  await fc.assert(property, { numRuns: RUNS, endOnFailure: true });
});

it("a rebase can be answered to the end, and then its patches make its tree, here and through git am", async () => {
  const answers = fc.array(fc.constantFrom("patch", "upstream"), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(queues, steps, answers, async (states, bump, sides) => {
    const w = await applied(states);
    const before = w.sources();
    w.upstream.commit(after(states[0], bump));
    let { code, said } = await w.run("rebase");
    for (const side of sides) if (code === 3) ({ code, said } = await w.run("resolve", "--take", side, "--continue"));
    expect(code, said).toBe(0);
    expect(await w.rebuilt()).toEqual(w.files());
    const clone = scratch();
    git(clone, ["clone", "-q", w.upstream.path, "."]);
    git(clone, ["am", "--keep-cr"], (await w.run("export")).stdout);
    expect(w.files(clone)).toEqual(w.files());
    await w.ok("undo");
    expect([w.sources(), w.files()]).toEqual([before, states[states.length - 1]]);
  });
  await fc.assert(property, { numRuns: RUNS / 2, endOnFailure: true });
});

it("git's settings make no difference to what is written", async () => {
  const attributes = `${scratch()}/attributes`;
  fs.writeFileSync(attributes, "* text eol=crlf ident -diff\n");
  const hostile = `[core]\nautocrlf = true\nabbrev = 20\nquotePath = false\nattributesFile = ${attributes}
[diff]\nnoprefix = true\ncontext = 9\nalgorithm = patience\nexternal = false\nrenames = copies\n[color]\nui = always
[apply]\nwhitespace = fix\n[commit]\ngpgSign = true\n[i18n]\ncommitEncoding = latin1\n[format]\nsignOff = true\n`;
  const config = process.env.GIT_CONFIG_GLOBAL ?? "";
  const usual = fs.readFileSync(config);
  onTestFinished(() => fs.writeFileSync(config, usual));

  const written = async (settings: string) => {
    const w = await applied();
    const next = w.upstream.commit(text({ 28: "upstream" }));
    for (const file of [config, `${w.vendor}/.git/config`]) fs.appendFileSync(file, settings);
    w.edit({ ...text({ ...TWO, 5: "ONE " }), é: "a\r\n$Id$\n" });
    w.inTree("add", "é");
    await w.ok("refresh", "--into", "1");
    await w.ok("rebase", "--to", next);
    return [w.read("patches/lib/1.patch"), w.read("patches/lib/2.patch"), w.files(), w.inTree("rev-parse", "HEAD")];
  };
  const plain = await written("");
  expect(await written(hostile)).toEqual(plain);
});
