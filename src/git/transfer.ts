// Moves objects between repositories through git, which is the only way that a repository of the user's is written.
import { PassThrough } from "node:stream";
import { PatchqError } from "../base/error.js";
import { shellWord, shortId } from "../base/text.js";
import { missingObjects } from "./reader.js";
import { git, succeeds } from "./run.js";

export interface CommitSource {
  /** A repository of patchq's that has the commit and all its files. */
  gitDir: string;
  /** Where the commit's history can be fetched: a `Remote`. */
  upstream?: { fetchInto(gitDir: string, commit: string): Promise<void> };
}

/**
 * Gives a user's repository one commit with its files, and moves no ref. A repository with full history keeps that:
 * it fetches the commits that it lacks from upstream. Only an empty or shallow one gets the commit without its parents.
 */
export async function giveCommit(gitDir: string, commit: string, source: CommitSource): Promise<void> {
  if (await hasCommit(gitDir, commit)) return;
  await assertSha1(gitDir);
  const [header = ""] = (await git(["cat-file", "commit", commit], { gitDir: source.gitDir })).split("\n\n");
  const parents = header.match(/(?<=^parent )\w+$/gm) ?? [];
  if ((await Promise.all(parents.map((parent) => hasCommit(gitDir, parent)))).every(Boolean)) {
    await copyObjects(source.gitDir, gitDir, [commit]);
  } else if (await hasFullHistory(gitDir)) {
    if (!source.upstream) {
      const hint = `fetch it with: git --git-dir=${shellWord(gitDir)} fetch origin ${commit}`;
      throw new PatchqError("unknown-ref", `${gitDir} lacks the history of ${shortId(commit)}`, { hint });
    }
    await source.upstream.fetchInto(gitDir, commit);
  } else {
    const flags = ["--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    const config = ["maintenance.auto=false", "protocol.file.allow=always", "protocol.version=2"];
    await git(["fetch", ...flags, "--", source.gitDir, commit], { gitDir, config, writes: true });
    // Git fetches no files for a commit that a ref already reaches.
    await copyObjects(source.gitDir, gitDir, [commit]);
  }
}

/**
 * Copies commits with their folders and files, as far as `from` has them and `to` does not. Parents are left out,
 * unless the commits are a range: `[tip, "^base"]`.
 */
export async function copyObjects(from: string, to: string, commits: readonly string[]): Promise<void> {
  const args = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--no-walk", "--stdin"];
  const listed = await git(args, { gitDir: from, input: `${commits.join("\n")}\n` });
  const ids = await missingObjects(to, listed.split("\n").filter(Boolean));
  if (ids.length === 0) return;
  const pack = new PassThrough();
  const input = `${ids.join("\n")}\n`;
  const results = await Promise.allSettled([
    git(["pack-objects", "--quiet", "--stdout", "--window=0"], { gitDir: from, input, output: pack }).finally(() =>
      pack.end(),
    ),
    // If this fails, the rest of the pack is thrown away so that the other process can end.
    git(["index-pack", "--stdin"], { gitDir: to, input: pack, writes: true }).finally(() => pack.unpipe().resume()),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** Whether a repository has a commit, its files, and its history as far back as the repository says that it goes. */
export async function hasCommit(gitDir: string, commit: string): Promise<boolean> {
  if ((await missingObjects(gitDir, [commit])).length > 0) return false;
  const walk = ["rev-list", "--objects", "--quiet", "--missing=allow-promisor"];
  return (
    (await succeeds([...walk, "--no-walk", commit, "--"], { gitDir })) &&
    succeeds([...walk, commit, "--not", "--all", "--"], { gitDir })
  );
}

export async function hasFullHistory(gitDir: string): Promise<boolean> {
  if ((await git(["rev-parse", "--is-shallow-repository"], { gitDir })).trim() === "true") return false;
  return (await git(["rev-list", "--max-count=1", "--all"], { gitDir })) !== "";
}

export async function assertSha1(gitDir: string): Promise<void> {
  const format = (await git(["rev-parse", "--show-object-format"], { gitDir })).trim();
  if (format === "sha1") return;
  throw new PatchqError("usage", `${gitDir} uses ${format} object ids, so it cannot hold upstream's SHA-1 commits`, {
    hint: "use a repository made with: git init --object-format=sha1",
  });
}
