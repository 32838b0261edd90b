import { type Bytes, fromText } from "../base/bytes.js";
import { type FileChange, type FileVersion, versionId } from "../base/version.js";
import type { TreeEntry } from "../objects/model.js";
import { FOLDER } from "../objects/tree.js";
import { NOBODY } from "../patch/describe.js";
import type { Description } from "../patch/model.js";
import { quotePath } from "../patch/path.js";
import { isLarge, writeBlob, writeLargeBlob, writeLoose } from "./loose.js";
import { objectReader, readCommits } from "./reader.js";
import { TreeEditor } from "./tree-editor.js";

export interface NewCommit {
  description: Description;
  changes?: readonly FileChange[];
  /** Existing objects to put in place before the changes. */
  grafts?: readonly Graft[];
}

/** A tree at a path ("" for the root), or a file. */
export type Graft = { path: Bytes } & ({ tree: string } | TreeEntry);

export interface Written {
  commit: string;
  tree: string;
}

/** A patch that names no date gets this one, so that its commit has the same id on every machine. */
const NO_DATE = "946684800 +0000";

/** Writes a chain of commits as loose objects. No ref moves: the caller keeps what it wants. */
export async function writeCommits(
  gitDir: string,
  parent: string | undefined,
  commits: readonly NewCommit[],
): Promise<Written[]> {
  if (commits.length === 0) return [];
  const reader = objectReader(gitDir);
  let editor = new TreeEditor(reader, parent && (await readCommits(reader, [parent]))[0]?.tree);
  const paths = commits.flatMap(({ changes = [] }) => changes.flatMap(({ path, oldPath }) => [path, oldPath ?? path]));
  const written: Written[] = [];
  for (const { description, changes = [], grafts = [] } of commits) {
    for (const graft of grafts) {
      const entry = "tree" in graft ? { mode: FOLDER, id: graft.tree } : graft;
      if (graft.path === "") editor = new TreeEditor(reader, entry.id);
      else await editor.open([graft.path]).then(() => editor.set(graft.path, entry));
    }
    if (written.length === 0 || grafts.length > 0) await editor.open(paths);
    for (const { path, oldPath, after } of changes) if (oldPath !== undefined || !after) editor.set(oldPath ?? path);
    for (const { path, after } of changes)
      if (after) editor.set(path, { mode: after.mode, id: await store(gitDir, after) });
    const tree = editor.write((data) => writeLoose(gitDir, "tree", data));
    const commit = writeLoose(gitDir, "commit", commitText(tree, written.at(-1)?.commit ?? parent, description));
    written.push({ commit, tree });
  }
  return written;
}

async function store(gitDir: string, version: FileVersion): Promise<string> {
  if (isLarge(version)) await writeLargeBlob(gitDir, version);
  return version.mode === "160000" || isLarge(version) ? versionId(version) : writeBlob(gitDir, version.data);
}

function commitText(tree: string, parent: string | undefined, description: Description): Bytes {
  const { name, email } = description.author ?? NOBODY;
  const clean = (text: string): string => text.replace(/[<>\p{Cc}]/gu, "").trim();
  const date = /^\d{1,11} [+-](0\d|1[0-3])[0-5]\d$|^\d{1,11} [+-]1400$/.test(description.date ?? "")
    ? description.date
    : NO_DATE;
  const ident = fromText(`${clean(name) || clean(email) || NOBODY.name} <${clean(email)}> ${date}`);
  const message = fromText(`${[description.subject, description.body.trim()].filter(Boolean).join("\n\n")}\n`);
  const head = `tree ${tree}\n${parent ? `parent ${parent}\n` : ""}author ${ident}\ncommitter ${ident}\n`;
  return `${head}\n${message.replaceAll("\0", "")}`;
}

export function importPath(path: Bytes): Bytes {
  const quoted = quotePath(path);
  return quoted.startsWith('"') ? quoted : `"${quoted}"`;
}
