import { type Bytes, fromText, toBuffer } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { type FileChange, type FileVersion, versionId } from "../base/version.js";
import type { TreeEntry } from "../objects/model.js";
import { NOBODY } from "../patch/describe.js";
import type { Description } from "../patch/model.js";
import { quotePath } from "../patch/path.js";
import { isLarge, writeBlob, writeLargeBlob } from "./loose.js";
import { git } from "./run.js";
import { type CommitDraft, smallCommits } from "./small-trees.js";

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
const SCRATCH = "refs/patchq/scratch";

/** Writes a chain of commits with at most one git process. No ref moves: the caller keeps what it wants. */
export async function writeCommits(
  gitDir: string,
  parent: string | undefined,
  commits: readonly NewCommit[],
): Promise<Written[]> {
  for (const { after } of commits.flatMap(({ changes = [] }) => changes))
    if (after && isLarge(after)) await writeLargeBlob(gitDir, after);
  const idOf = (version: FileVersion): string =>
    version.mode === "160000" || isLarge(version) ? versionId(version) : writeBlob(gitDir, version.data);
  const drafts = commits.map(({ description, changes = [] }) => ({
    ...commitText(description),
    edits: [
      ...changes.flatMap(({ path, oldPath, after }) =>
        oldPath !== undefined || !after ? [{ path: oldPath ?? path }] : [],
      ),
      ...changes.flatMap(({ path, after }) => (after ? [{ path, entry: { mode: after.mode, id: idOf(after) } }] : [])),
    ] as CommitDraft["edits"],
  }));
  function* stream(): Generator<Bytes> {
    for (const [index, { description, grafts = [] }] of commits.entries()) {
      yield commitHeader(description, index + 1, index === 0 ? parent : undefined);
      for (const graft of grafts)
        yield `M ${"tree" in graft ? `040000 ${graft.tree}` : `${graft.mode} ${graft.id}`} ${importPath(graft.path)}\n`;
      for (const { path, entry } of required(drafts[index]).edits)
        yield `${entry ? `M ${entry.mode} ${entry.id}` : "D"} ${importPath(path)}\n`;
      yield commitFooter(index + 1);
    }
  }
  if (commits.length === 0) return [];
  const small = parent && !commits.some(({ grafts }) => grafts) && (await smallCommits(gitDir, parent, drafts));
  return small || fastImport(gitDir, [toBuffer([...stream()].join(""))]);
}

/** Feeds `git fast-import`, and returns the commits that the stream ended with `commitFooter`. */
export async function fastImport(gitDir: string, stream: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<Written[]> {
  async function* input(): AsyncGenerator<Buffer> {
    yield* stream;
    yield toBuffer(`reset ${SCRATCH}\n\ndone\n`);
  }
  const config = ["pack.compression=1", "core.ignoreCase=false"];
  const output = await git(["fast-import", "--quiet", "--done"], { gitDir, input: input(), config, writes: true });
  const written = output.matchAll(/^(\w{40})\n040000 tree (\w{40})/gm);
  return [...written].map(([, commit, tree]) => ({ commit: required(commit), tree: required(tree) }));
}

export function commitHeader(description: Description, mark: number, parent?: string): Bytes {
  const { signature, message } = commitText(description);
  const start = `commit ${SCRATCH}\nmark :${mark}\n${signature}data ${message.length}\n${message}`;
  return parent ? `${start}from ${parent}\n` : start;
}

function commitText(description: Description): Pick<CommitDraft, "signature" | "message"> {
  const { name, email } = description.author ?? NOBODY;
  const clean = (text: string): string => text.replace(/[<>\p{Cc}]/gu, "").trim();
  const date = /^\d{1,11} [+-](0\d|1[0-3])[0-5]\d$|^\d{1,11} [+-]1400$/.test(description.date ?? "")
    ? description.date
    : NO_DATE;
  const ident = fromText(`${clean(name) || clean(email) || NOBODY.name} <${clean(email)}> ${date}`);
  const message = fromText(`${[description.subject, description.body.trim()].filter(Boolean).join("\n\n")}\n`);
  return { signature: `author ${ident}\ncommitter ${ident}\n`, message: message.replaceAll("\0", "") };
}

export function commitFooter(mark: number): Bytes {
  return `\nget-mark :${mark}\nls :${mark} ""\n`;
}

export function importPath(path: Bytes): Bytes {
  const quoted = quotePath(path);
  return quoted.startsWith('"') ? quoted : `"${quoted}"`;
}
