import * as z from "zod/mini";
import { together } from "../base/turn.js";
import { Host } from "../git/host.js";
import { createRepository, gitDirOf, isRepository, revParse, setRefs } from "../git/repository.js";
import { giveCommit } from "../git/transfer.js";
import { type Route, Worktree } from "../git/worktree.js";
import { EMPTY_TREE } from "../replay/tree.js";
import { pathMatcher } from "./globs.js";
import type { Project } from "./project.js";

const BRANCH = "refs/heads/patchq";

/** Where a tree stands, as commits in its repository. */
export const positionSchema = z.object({
  /** What the patches go on. */
  root: z.string(),
  /** The last commit of the queue, or of the user's. */
  head: z.string(),
  /** The files: `head`, and any edits or conflict markers on top. */
  content: z.string(),
  /** In submodule mode, what the host's index records. */
  gitlink: z.optional(z.string()),
});

export const moveSchema = z.object({
  mode: z.enum(["checkout", "files", "submodule"]),
  folder: z.string(),
  gitDir: z.string(),
  /** Globs for the host's own files, which stay even if the position that is left behind had them. */
  spared: z.optional(z.array(z.string())),
  from: z.optional(positionSchema),
  to: z.optional(positionSchema),
  /** Refs that keep commits alive for `undo` and `--abort`. */
  keep: z.record(z.string(), z.string()),
});

export type Position = z.infer<typeof positionSchema>;
export type Move = z.infer<typeof moveSchema>;

export function worktreeOf(project: Project, { gitDir, folder }: Pick<Move, "gitDir" | "folder">): Worktree {
  return new Worktree(project.path(gitDir), project.path(folder));
}

export async function routeOf(project: Project, move: Omit<Move, "keep">): Promise<Route> {
  const isSpared = pathMatcher(move.spared ?? []);
  const [worktree, to] = [worktreeOf(project, move), move.to?.content ?? EMPTY_TREE];
  const [files, index] = await together([worktree.route(move.from?.content, to), worktree.indexAgainst(to)]);
  return { files: files.filter(({ path }) => !isSpared(path)), index };
}

/** Brings a tree's files, index and refs to a position. Safe to repeat after being cut short. */
export async function makeMove(project: Project, move: Move, route: Route): Promise<void> {
  const { mode, to, keep } = move;
  const worktree = worktreeOf(project, move);
  const refs = { ...keep, [BRANCH]: to?.head ?? null, "refs/heads/upstream": to?.root ?? null, HEAD: BRANCH };
  await worktree.take(route, to?.content ?? EMPTY_TREE);
  await setRefs(worktree.gitDir, refs);
  if (mode === "submodule" && to) await moveSubmodule(project, move.folder, worktree, to);
}

/** The submodule's own repository stays at the pin, and so sees the patches as uncommitted changes. */
async function moveSubmodule(
  project: Project,
  folder: string,
  files: Worktree,
  { root, gitlink }: Position,
): Promise<void> {
  const gitDir = gitDirOf(files.folder);
  const own = new Worktree(gitDir, files.folder);
  const host = await Host.find(project.root);
  if (!isRepository(gitDir)) {
    await createRepository(gitDir);
    // `git submodule update` fetches from here later on.
    const url = (await host?.submodule(folder))?.url;
    if (url) await own.git(["remote", "add", "--", "origin", url], { writes: true });
  }
  const isThere = (await revParse(gitDir, "HEAD")) === root;
  if (!isThere) await giveCommit(gitDir, root, { gitDir: files.gitDir });
  await own.setIndex(root);
  if (!isThere) await setRefs(gitDir, { HEAD: root });
  if (gitlink && host && (await host.gitlink(folder)) !== gitlink) await host.setGitlink(folder, gitlink);
}
