import { execFileSync } from "node:child_process";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { fromText, toBuffer, toText } from "../../src/base/bytes.js";
import { PatchqError } from "../../src/base/error.js";
import { type FileChange, type FileVersion, type Mode, sameVersion } from "../../src/base/version.js";
import { applyPatch, patchPaths } from "../../src/patch/apply.js";
import { parsePatch } from "../../src/patch/parse.js";
import { type Files, git, scratch } from "../support/git.js";

export const lines = (...rows: string[]) => rows.map((row) => `${row}\n`).join("");
export const parse = (source: string, strip = 1) => parsePatch(source, { file: "x.patch", strip });
export const plain = (name: string, ...rows: string[]) => lines(`--- a/${name}`, `+++ b/${name}`, ...rows);
export const mail = (subject: string, body: string, diff: string) =>
  `From ${"1".repeat(40)} Mon Sep 17 00:00:00 2001\nFrom: Test <test@example.com>\nDate: Tue, 14 Nov 2023 22:13:20 +0000\n` +
  `Subject: [PATCH] ${subject}\n\n${body}---\n${diff}-- \n2.39.5\n\n`;

function versions(files: Files) {
  return new Map<string, FileVersion>(
    Object.entries(files).map(([path, entry]) => [
      fromText(path),
      typeof entry === "string" ? { mode: "100644", data: entry } : { mode: entry[0] as Mode, data: entry[1] },
    ]),
  );
}

export function reader(files: Files) {
  const tree = versions(files);
  return (path: string) => tree.get(path);
}

/** Applies a patch, and holds `patchPaths` to its word. */
export function apply(source: string, files: Files, options: { fuzz?: number; strip?: number } = {}) {
  const patch = parse(source, options.strip);
  const tree = versions(files);
  const declared = new Set(patchPaths(patch));
  const read = (path: string) => (declared.has(path) ? tree.get(path) : expect.unreachable(`${path} is undeclared`));
  const { changes, hunks } = applyPatch(patch, read, options);
  for (const { path, oldPath, after } of changes) {
    tree.delete(oldPath ?? path);
    if (after) tree.set(path, after);
  }
  const after: Files = {};
  for (const [path, { mode, data }] of tree) after[toText(path)] = mode === "100644" ? data : [mode, data];
  return { files: after, changes, hunks, rejections: hunks.flatMap((hunk) => hunk.rejection ?? []) };
}

/** The files after a patch that must apply in full. */
export function patched(source: string, files: Files, options: { fuzz?: number; strip?: number } = {}) {
  const result = apply(source, files, options);
  expect(result.rejections).toEqual([]);
  return result.files;
}

export function refusal(source: string, strip = 1) {
  try {
    parse(source, strip);
  } catch (error) {
    if (error instanceof PatchqError) return { code: error.code, message: error.message, ...error.details };
    throw error;
  }
  return expect.unreachable("the patch was accepted");
}

export function changesBetween(before: Files, after: Files): FileChange[] {
  const [a, b] = [versions(before), versions(after)];
  return [...new Set([...a.keys(), ...b.keys()])]
    .map((path) => ({ path, before: a.get(path), after: b.get(path) }))
    .filter((change) => !sameVersion(change.before, change.after));
}

export function checkOut(files: Files) {
  const folder = scratch();
  for (const [name, entry] of Object.entries(files)) {
    const [mode, data] = typeof entry === "string" ? ["100644", entry] : entry;
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (mode === "120000") symlinkSync(data, path);
    else writeFileSync(path, toBuffer(data));
    if (mode === "100755") chmodSync(path, 0o755);
  }
  return folder;
}

/** What a real tool makes of a patch. */
export function patchedBy(tool: "git" | "patch", source: string, files: Files, strip = 1) {
  const folder = checkOut(files);
  if (tool === "git") git(folder, ["apply", `-p${strip}`], source);
  else {
    const flags = [`-p${strip}`, "-F0", "--force", "--no-backup-if-mismatch"];
    execFileSync("patch", flags, { cwd: folder, input: toBuffer(source), stdio: "pipe" });
  }
  const after: Files = {};
  const walk = (under: string) => {
    for (const name of readdirSync(join(folder, under)).map((each) => join(under, each))) {
      const path = join(folder, name);
      const stat = lstatSync(path);
      if (stat.isDirectory()) walk(name);
      else if (stat.isSymbolicLink()) after[name] = ["120000", readlinkSync(path)];
      else after[name] = stat.mode & 0o100 ? ["100755", readFileSync(path, "latin1")] : readFileSync(path, "latin1");
    }
  };
  walk("");
  return after;
}

/** Lines that look alike, or like the syntax of a patch. */
const line = fc.constantFrom(
  ...["a", "a", "b", "", "", "}", "\tx", "int f(void)", "caf\xe9", "crlf\r", "- ", "--", "-- a/f", "++ b/f"],
  ...["@@ -1 +1 @@", "\\ No newline at end of file", "diff --git a/f b/f", "a line long enough to find a rename by"],
);
const text = fc
  .tuple(fc.array(line, { maxLength: 30, size: "max" }), fc.constantFrom("", "", "", "end"))
  .map(([rows, end]) => lines(...rows) + end);
export const FILE_NAMES = ["f", "g", "dir/h", "dir/a b", "é 文", 'q"\\', "tab\there", "a/b/f", "b b/c"];
export const textEntry = fc.oneof(
  { weight: 4, arbitrary: text },
  text.map((data): Files[string] => ["100755", data]),
);
export const linkEntry = fc.constantFrom<Files[string]>(["120000", "f"], ["120000", "../elsewhere"]);
export const binaryEntry = fc
  .uint8Array({ maxLength: 60 })
  .map(
    (bytes) =>
      `\0${Array.from({ length: 300 }, (_, at) => (at * at) % 977).join()}${Buffer.from(bytes).toString("latin1")}`,
  );
export const gitlinkEntry = fc.constantFrom<Files[string]>(["160000", "1".repeat(40)], ["160000", "2".repeat(40)]);

/** A tree, and a second made from it by edits, moves, copies, swaps, replacements and deletions. */
export function treePairs(entry: fc.Arbitrary<Files[string]>, names = FILE_NAMES) {
  const name = fc.constantFrom(...names);
  const kind = fc.constantFrom("edit", "edit", "edit", "move", "copy", "swap", "put", "delete");
  const step = fc.record({
    kind,
    from: fc.nat(),
    to: name,
    entry,
    at: fc.nat(30),
    drop: fc.nat(2),
    add: fc.array(line, { maxLength: 2 }),
  });
  return fc
    .tuple(
      fc.array(fc.tuple(name, entry), { minLength: 1, maxLength: 6 }),
      fc.array(step, { minLength: 1, maxLength: 8 }),
    )
    .map(([entries, steps]): [Files, Files] => {
      const after = new Map(entries);
      for (const { kind, from, to, entry, at, drop, add } of steps) {
        const [path, old] = [...after][from % Math.max(after.size, 1)] ?? [to, entry];
        const other = after.get(to);
        if (kind === "move" || kind === "delete") after.delete(path);
        if (kind === "swap" && other !== undefined) after.set(path, other);
        if (kind === "move" || kind === "copy" || kind === "swap") after.set(to, old);
        if (kind === "put") after.set(to, entry);
        if (kind === "edit" && typeof old === "string")
          after.set(
            path,
            old
              .split("\n")
              .toSpliced(at, drop, ...add)
              .join("\n"),
          );
      }
      return [asTree([...new Map(entries)]), asTree([...after])];
    });
}

/** A name cannot be both a file and a folder. */
function asTree(entries: [string, Files[string]][]): Files {
  return Object.fromEntries(entries.filter(([path]) => !entries.some(([other]) => path.startsWith(`${other}/`))));
}
