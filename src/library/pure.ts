// Parse, apply and merge in memory, with no git and no files. The types here are kept apart from those of patch/ and
// merge/, which are free to change.
import { type Bytes, fromText, isBinary, toBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { Lines } from "../base/lines.js";
import { foldersAbove } from "../base/paths.js";
import type { FileVersion, Mode } from "../base/version.js";
import { mergedText, mergeLines } from "../merge/three-way.js";
import { applyPatch as applyParsed } from "../patch/apply.js";
import { describePatch } from "../patch/describe.js";
import { linesIn } from "../patch/hunk-body.js";
import type { Description, Patch } from "../patch/model.js";
import { parsePatch as parse } from "../patch/parse.js";
import { writesOf } from "../replay/files.js";
import { type BytesInput, bytesOf } from "./bytes.js";
import { type Keys, keys, requireKnown } from "./options.js";

export interface ParseOptions {
  /** The patch's name in errors and warnings. */
  file?: string;
  /** How many leading folders to remove from each path, as `patch -p` does. The default is 1. */
  strip?: number;
}

export interface ParsedPatch {
  description: Description;
  files: ParsedFile[];
  warnings: PatchWarning[];
}

export interface ParsedFile {
  /** Missing for a new file. */
  oldPath?: string;
  /** Missing for a deleted file. */
  newPath?: string;
  oldMode?: Mode;
  newMode?: Mode;
  /** `plain` is a diff with no git header. */
  kind: "plain" | "git" | "rename" | "copy";
  binary: boolean;
  hunks: ParsedHunk[];
}

export interface ParsedHunk {
  /** The first line of the hunk in the old and in the new file, from 1. An empty side lies before that line. */
  oldStart: number;
  newStart: number;
  /** `data` includes the newline, if the line has one. */
  lines: { sign: " " | "-" | "+"; data: Uint8Array }[];
}

export interface PatchWarning {
  code: string;
  message: string;
  /** The line of the patch, from 1. */
  line: number;
}

/** Reads a unified, context or git diff, or a mail that holds one. Throws if it is malformed. */
export function parsePatch(patch: BytesInput, options: ParseOptions = {}): ParsedPatch {
  const { header, sections, blemishes } = read(patch, options);
  const files = sections.map(({ oldPath, newPath, oldMode, newMode, kind, binary, hunks }) => ({
    oldPath: oldPath && pathText(oldPath),
    newPath: newPath && pathText(newPath),
    oldMode,
    newMode,
    kind,
    binary: binary !== undefined,
    hunks: hunks.map(({ oldStart, newStart, body }) => ({
      oldStart: oldStart + 1,
      newStart: newStart + 1,
      lines: linesIn({ body }).map(({ sign, text }) => ({ sign, data: toBuffer(text) })),
    })),
  }));
  return { description: describePatch(header), files, warnings: blemishes };
}

export interface ApplyPatchOptions extends ParseOptions {
  /** How many context lines may be ignored at each end of a hunk. The default is 0. */
  fuzz?: number;
}

/** A symlink's data is its target. */
export interface FileContent {
  data: Uint8Array;
  mode: Mode;
}

/** Bytes alone are a file that is not executable. */
export type FileInput = BytesInput | { data: BytesInput; mode: Mode };

export interface RejectedHunk {
  path: string;
  /** The line of the patch, from 1. */
  line: number;
  reason: string;
}

export type ApplyPatchResult =
  | { ok: true; files: Map<string, FileContent>; warnings: PatchWarning[] }
  | { ok: false; rejects: RejectedHunk[]; warnings: PatchWarning[] };

/** Applies a patch to files given by path. Returns all the files after it, or only the rejects if any hunk fails. */
export function applyPatch(
  patch: BytesInput,
  files: Iterable<readonly [path: string, file: FileInput]>,
  options: ApplyPatchOptions = {},
): ApplyPatchResult {
  const parsed = read(patch, options);
  const tree = new Map(Array.from(files, ([path, file]) => [fromText(path), versionOf(file, path)]));
  const { changes, hunks } = applyParsed(parsed, (path) => tree.get(path), { fuzz: wholeNumber(options.fuzz, "fuzz") });
  for (const { path, version } of writesOf(changes)) {
    if (version) tree.set(path, version);
    else tree.delete(path);
  }
  const folders = new Set([...tree.keys()].flatMap(foldersAbove));
  const isObstructed = (path: Bytes): boolean =>
    tree.has(path) && (folders.has(path) || foldersAbove(path).some((folder) => tree.has(folder)));
  const rejects = hunks.flatMap(({ path, patchLine: line, rejection }) => {
    const reason = rejection?.reason ?? (isObstructed(path) && "A file and a folder would have the same path.");
    return reason ? [{ path: toText(path), line, reason }] : [];
  });
  const guesses = hunks.flatMap(({ guess, patchLine: line }) =>
    guess ? [{ code: guess.code, message: guess.message, line }] : [],
  );
  const warnings = [...parsed.blemishes, ...guesses];
  if (rejects.length > 0) return { ok: false, rejects, warnings };
  const result = Array.from(
    tree,
    ([path, { data, mode }]) => [pathText(path), { data: toBuffer(data), mode }] as const,
  );
  return { ok: true, files: new Map(result), warnings };
}

/** Three versions of a file, or of a part of one: the base, upstream's, and the base with the patch applied. */
export interface MergeSides<Data> {
  base: Data;
  upstream: Data;
  patch: Data;
}

export interface MergeConflict extends MergeSides<Uint8Array> {
  /** Where the conflict starts in upstream's version, from 1. */
  line: number;
}

export type MergeResult = { ok: true; data: Uint8Array } | { ok: false; conflicts: MergeConflict[] };

/** A three-way merge by line. As in git, changes that overlap or touch conflict, and binary files are not merged. */
export function mergeFile(sides: MergeSides<BytesInput>): MergeResult {
  const base = bytesOf(sides.base, "base");
  const upstream = bytesOf(sides.upstream, "upstream");
  const patch = bytesOf(sides.patch, "patch");
  if (base === upstream) return { ok: true, data: toBuffer(patch) };
  if (base === patch || upstream === patch) return { ok: true, data: toBuffer(upstream) };
  if ([base, upstream, patch].some(isBinary))
    return { ok: false, conflicts: [conflictAt(1, [base], [upstream], [patch])] };
  const lines = new Lines(upstream);
  const regions = mergeLines(new Lines(base), lines, new Lines(patch));
  const conflicts = regions
    .filter(({ kind }) => kind === "conflict")
    .map((region) => conflictAt(region.start.upstream + 1, region.base, region.upstream, region.patch));
  return conflicts.length > 0 ? { ok: false, conflicts } : { ok: true, data: toBuffer(mergedText(regions, lines)) };
}

function conflictAt(line: number, base: Bytes[], upstream: Bytes[], patch: Bytes[]): MergeConflict {
  return {
    line,
    base: toBuffer(base.join("")),
    upstream: toBuffer(upstream.join("")),
    patch: toBuffer(patch.join("")),
  };
}

function read(patch: BytesInput, options: ParseOptions): Patch {
  requireKnown(options, keys("file", "strip", "fuzz") satisfies Keys<keyof ApplyPatchOptions>);
  const { file = "patch", strip } = options;
  return parse(bytesOf(patch, file), { file, strip: wholeNumber(strip, "strip") });
}

function versionOf(file: FileInput, path: string): FileVersion {
  const { data, mode } = typeof file === "object" && "mode" in file ? file : { data: file, mode: "100644" as const };
  if (!["100644", "100755", "120000", "160000"].includes(mode))
    throw new PatchqError("usage", `the mode of ${path} must be "100644", "100755", "120000" or "160000"`);
  return { data: bytesOf(data, path), mode };
}

/** Decoding a path that is not UTF-8 would give the name of another file. */
function pathText(path: Bytes): string {
  const text = toText(path);
  if (fromText(text) === path) return text;
  throw new PatchqError("usage", `the path ${text} is not UTF-8, so it cannot be returned as a string`);
}

function wholeNumber(value: number | undefined, name: string): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= 0)) return value;
  throw new PatchqError("usage", `${name} must be a whole number, 0 or more`);
}
