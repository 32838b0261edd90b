import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Bytes, fromText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { isText } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import { linkObjects } from "../git/objects.js";
import { createRepository, gitDirOf, isRepository, revParse, setRefs } from "../git/repository.js";
import { git } from "../git/run.js";
import { writeHeader } from "../patch/description.js";
import { writeDiff } from "../patch/write.js";
import type { Revision } from "../project/upstream.js";
import { combine } from "../replay/files.js";
import type { Report, TreeReport } from "../report/schema.js";
import { listFolder, readBytes, writeAtomic } from "../system/files.js";
import { reading } from "./access.js";
import { staleness } from "./apply-tree.js";
import { isSettled, judgeAtPin, judgementReport } from "./judge.js";
import { Namer, subjectFromName } from "./naming.js";
import type { CarryOptions } from "./rebase.js";
import type { Options, Session } from "./session.js";
import { reshape } from "./shape.js";
import { commitOf, type Layer, layersOf } from "./snapshot.js";
import { chooseTree, projectOf } from "./trees.js";

export type ExportForm = "patches" | "mbox" | "quilt" | "diff" | "branch";

export interface ExportOptions extends Options {
  name?: string;
  form: ExportForm;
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

/** The queue in a form for other tools. Every patch is written afresh, with exact context and `-p1` paths. */
export function exportQueue(options: ExportOptions): Promise<Exported> {
  const project = projectOf(options);
  return reading(project, chooseTree(project, options.name, options), options, async (session) => {
    await session.queue();
    session.warnings.push(...staleness(session));
    const judgement = await judgeAtPin(session);
    const wrap = (tree: TreeReport): Report => ({ version: 1, command: "export", trees: [tree] });
    if (!isSettled(judgement.outcomes)) return { report: wrap(await judgementReport(session, judgement, "failed")) };
    const layers = (await layersOf(session, judgement.outcomes)).filter(({ changes }) => changes.length > 0);
    const bytes = await writeForm(session, judgement.target, layers, options);
    return { report: wrap(await judgementReport(session, judgement, "done")), bytes };
  });
}

/** Regenerates every patch file exactly: line numbers, context, index lines and diffstat. */
export function regenerate(options: CarryOptions = {}): Promise<Report> {
  return reshape("export", options, async ({ items }) => ({
    items: items.map((item) => ({ ...item, isRegenerated: true })),
    subject: "--in-place",
  }));
}

async function writeForm(
  session: Session,
  pin: Revision,
  layers: Layer[],
  options: ExportOptions,
): Promise<Bytes | undefined> {
  const { form, force } = options;
  const output = options.output === undefined ? undefined : resolve(options.cwd ?? ".", options.output);
  const mail = ({ file, description, changes }: Layer): Bytes =>
    `${writeHeader({ ...description, subject: description.subject || subjectFromName(file) }, [...changes])}${writeDiff(changes)}-- \npatchq\n\n`;
  if (form === "branch") {
    await writeBranch(session, pin, layers, output ?? session.project.path(session.manifest.tree), options);
    return undefined;
  }
  if (form === "mbox" || form === "diff") {
    const bytes =
      form === "mbox" ? layers.map(mail).join("") : writeDiff(combine(layers.map(({ changes }) => changes)));
    if (output === undefined) return bytes;
    writeFiles(new Map([[output, bytes]]), force);
    return undefined;
  }
  if (output === undefined)
    throw new PatchqError("usage", `${form} is a folder of files`, { hint: "name one with --output DIR" });
  const namer = new Namer(undefined, []);
  const names = layers.map(({ file, description }) =>
    form === "quilt"
      ? namer.like(file.replace(/[\s#]/g, "_"))
      : namer.fromSubject(description.subject || subjectFromName(file)),
  );
  const files = new Map(layers.map((layer, index) => [join(output, sure(names[index])), mail(layer)]));
  if (form === "quilt") files.set(join(output, "series"), fromText(names.map((name) => `${name}\n`).join("")));
  const binary = layers.find(({ changes }) =>
    changes.some(
      ({ before, after }) =>
        before?.data !== after?.data && [before, after].some((v) => v && v.mode !== "120000" && !isText(v)),
    ),
  );
  if (form === "quilt" && binary)
    session.warn(
      "not-text",
      `${binary.file} changes a binary file or a submodule, which quilt and GNU patch cannot apply`,
    );
  const stale = listFolder(output).filter((name) => name.endsWith(".patch") && !files.has(join(output, name)));
  if (stale.length > 0)
    session.warn("other-patches", `${options.output} also holds ${stale.join(", ")}, which this export did not write`);
  writeFiles(files, force);
  return undefined;
}

function writeFiles(files: ReadonlyMap<string, Bytes>, force: boolean | undefined): void {
  const clash = [...files].find(([path, bytes]) => (readBytes(path) ?? bytes) !== bytes);
  if (clash && !force) throw new PatchqError("exists", `${clash[0]} exists`, { hint: "overwrite it with --force" });
  for (const [path, bytes] of files) writeAtomic(path, bytes);
}

async function writeBranch(
  { upstream, name }: Session,
  pin: Revision,
  layers: Layer[],
  repository: string,
  options: ExportOptions,
): Promise<void> {
  const ref = `refs/heads/${options.branch ?? `${name}-patches`}`;
  await git(["check-ref-format", ref]).catch(() =>
    Promise.reject(new PatchqError("usage", `${options.branch} cannot be a branch's name`)),
  );
  const isNew = listFolder(repository).length === 0;
  const found = isRepository(repository) ? repository : gitDirOf(repository);
  if (!isNew && !isRepository(found))
    throw new PatchqError("usage", `${repository} is neither a git repository nor empty`);
  if (isNew && options.output === undefined)
    throw new PatchqError("usage", "there is no checkout to put the branch in", {
      hint: "name a repository with --output DIR",
    });
  if (isNew) {
    fs.mkdirSync(dirname(found), { recursive: true });
    await createRepository(found);
  }
  const gitDir = resolve(found, (readBytes(join(found, "commondir")) ?? "").trim());
  if (!(await revParse(gitDir, pin.root))) {
    await upstream.cache.complete(pin.tree.id, pin.commit.id);
    await upstream.cache.locked(async () => linkObjects(upstream.cache.gitDir, gitDir, pin.root));
  }
  const tip = (await writeCommits(gitDir, pin.root, layers.map(commitOf))).at(-1)?.commit ?? pin.root;
  const now = await revParse(gitDir, ref);
  if (now && now !== tip && (!options.force || readBytes(join(found, "HEAD")) === `ref: ${fromText(ref)}\n`)) {
    throw new PatchqError("exists", `the branch ${ref.slice("refs/heads/".length)} exists`, {
      hint: "name another with --branch, or, unless it is checked out, move it with --force",
    });
  }
  await setRefs(gitDir, { [fromText(ref)]: tip });
}
