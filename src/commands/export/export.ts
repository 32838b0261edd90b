import fs from "node:fs";
import { join, resolve } from "node:path";
import { type Bytes, fromText } from "../../base/bytes.js";
import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { type FileChange, type FileVersion, isText } from "../../base/version.js";
import { credited, Namer, subjectFromName } from "../../manifest/names/naming.js";
import { writeHeader } from "../../patch/header.js";
import { writeDiff } from "../../patch/write.js";
import { inputsOf } from "../../queue/inputs.js";
import { staleness } from "../../queue/staleness.js";
import { combine } from "../../replay/files.js";
import type { Report, TreeReport } from "../../report/schema.js";
import type { ChangeOptions } from "../../sequencer/change-queue.js";
import { reshape } from "../../sequencer/reshape.js";
import { readingOne } from "../../session/access.js";
import type { Options } from "../../session/options.js";
import type { Session } from "../../session/session.js";
import { ifExists, listFolder, readBytes, writeAtomic } from "../../system/files.js";
import type { PatchCommit } from "../../tree/snapshot.js";
import { isCloneOfOrigin, writeBranch } from "./branch.js";
import { type SelectOptions, selectAll, selectForUpstream } from "./selection.js";

const FORMS = ["patches", "mbox", "quilt", "diff", "branch"] as const;
export type ExportForm = (typeof FORMS)[number];

export interface ExportOptions extends Options, SelectOptions {
  name?: string;
  /** By default `branch` if that is given, else `patches` if `output` is given, else `mbox`. */
  format?: ExportForm;
  /** The same as `format`. */
  form?: ExportForm;
  /** A folder for `patches` and `quilt`, a file for `mbox` and `diff`, a repository for `branch`. */
  output?: string;
  branch?: string;
  /** Overwrite files or a branch that exist. */
  force?: boolean;
}

export interface Exported {
  report: Report;
  /** An mbox or diff that was given no `output`. */
  bytes?: Bytes;
}

/**
 * The queue in a form for other tools. Every patch is regenerated, with exact context and `-p1` paths.
 * With `patches` or `onto` the export is for upstream, so its paths start at upstream's top and not at `subdir`.
 */
export function exportQueue(options: ExportOptions): Promise<Exported> {
  const { output, branch } = options;
  const form = options.format ?? options.form ?? (branch ? "branch" : output ? "patches" : "mbox");
  if (!FORMS.includes(form))
    throw new PatchqError("usage", `there is no export format ${form}`, {
      hint: `the formats are ${FORMS.join(", ")}`,
    });
  return readingOne(options.name, { ...options, variant: options.variant ?? [] }, async (session) => {
    await session.queue();
    session.warnings.push(...staleness(session));
    const isBranch = form === "branch";
    const isForUpstream =
      options.onto !== undefined ||
      (options.patches ?? []).length > 0 ||
      (isBranch && output !== undefined && (await isCloneOfOrigin(session, resolve(options.cwd ?? ".", output))));
    const { report, content } = await (isForUpstream
      ? selectForUpstream(session, options, isBranch)
      : selectAll(session));
    const wrap = (tree: TreeReport): Report => ({ version: 1, command: "export", trees: [tree] });
    if (!content) return { report: wrap(report) };
    const filled = content.patches.filter(({ changes }) => changes.length > 0);
    const descriptions = await credited(
      session.project,
      filled.map(({ description }) => description),
    );
    const patches = filled.map((patch, index) => ({ ...patch, description: required(descriptions[index]) }));
    if (isBranch) {
      const next = await writeBranch(session, content.target, patches, options);
      return { report: wrap({ ...report, next }) };
    }
    const files =
      form === "mbox" || form === "diff" ? oneFile(form, patches) : folderOf(session, form, patches, options);
    if (output === undefined) return { report: wrap(report), bytes: files.get("") };
    await writeFiles(session, resolve(options.cwd ?? ".", output), files, options.force);
    return { report: wrap({ ...report, writtenTo: output }) };
  });
}

/** Regenerates every patch file exactly: line numbers, context, index lines and diffstat. */
export function regenerate(options: ChangeOptions = {}): Promise<Report> {
  return reshape("export", options, async ({ todo }) => ({
    todo: todo.map((entry) => ({ ...entry, isRegenerated: true })),
    subject: "--in-place",
  }));
}

/** A key is a path below the output, so "" is the output itself. */
function oneFile(form: "mbox" | "diff", patches: PatchCommit[]): Map<string, Bytes> {
  const bytes =
    form === "mbox" ? patches.map(mailOf).join("") : writeDiff(combine(patches.map(({ changes }) => changes)));
  return new Map([["", bytes]]);
}

function folderOf(
  session: Session,
  form: "patches" | "quilt",
  patches: PatchCommit[],
  { output, cwd = "." }: ExportOptions,
): Map<string, Bytes> {
  if (output === undefined)
    throw new PatchqError("usage", `--format ${form} writes a folder of files`, { hint: "name one with --output DIR" });
  const namer = new Namer(undefined, []);
  const nameOf = (patch: PatchCommit): string =>
    form === "quilt" ? namer.like(patch.file.replace(/[\s#]/g, "_")) : namer.fromSubject(subjectOf(patch));
  const files = new Map(patches.map((patch) => [nameOf(patch), mailOf(patch)]));
  const stale = listFolder(resolve(cwd, output)).filter((name) => name.endsWith(".patch") && !files.has(name));
  if (stale.length > 0)
    session.warn("other-patches", `${output} also holds ${stale.join(", ")}, which this export did not write`);
  if (form === "patches") return files;
  for (const { file } of patches.filter(({ changes }) => changes.some(needsGit)))
    session.warn("not-text", `${file} changes a binary file or a submodule, which quilt and GNU patch cannot apply`);
  return files.set("series", fromText([...files.keys()].map((name) => `${name}\n`).join("")));
}

function mailOf(patch: PatchCommit): Bytes {
  const header = writeHeader({ ...patch.description, subject: subjectOf(patch) }, [...patch.changes]);
  return `${header}${writeDiff(patch.changes)}-- \npatchq\n\n`;
}

function subjectOf({ file, description }: PatchCommit): string {
  return description.subject || subjectFromName(file);
}

function needsGit({ before, after }: FileChange): boolean {
  const isOpaque = (version?: FileVersion): boolean =>
    version !== undefined && version.mode !== "120000" && !isText(version);
  return before?.data !== after?.data && (isOpaque(before) || isOpaque(after));
}

async function writeFiles(
  session: Session,
  output: string,
  files: ReadonlyMap<string, Bytes>,
  force?: boolean,
): Promise<void> {
  const isFolder = ifExists(() => fs.statSync(output).isDirectory());
  if (isFolder === files.has(""))
    throw new PatchqError(
      "usage",
      `${output} is ${isFolder ? "a folder, and this format is one file" : "a file, and this format is a folder"}`,
    );
  const writes = [...files].map(([name, bytes]) => ({ path: join(output, name), bytes }));
  const clashes = writes.filter(({ path, bytes }) => (readBytes(path) ?? bytes) !== bytes).map(({ path }) => path);
  const inputs = inputsOf(await session.readQueue());
  const own = clashes.find((path) => Object.hasOwn(inputs, session.project.relative(path) ?? ""));
  if (own !== undefined) {
    const hint = `to regenerate the queue's files, in a way that can be undone: patchq export ${session.word} --in-place`;
    throw new PatchqError("exists", `${own} is one of the queue's own files`, { hint });
  }
  if (clashes.length > 0 && !force)
    throw new PatchqError("exists", `${clashes[0]} exists`, { hint: "overwrite it with --force" });
  for (const { path, bytes } of writes) writeAtomic(path, bytes);
}
