import * as z from "zod/mini";
import { Host } from "../git/host.js";
import { linkObjects } from "../git/objects.js";
import { createRepository, gitDirOf, isRepository, revParse, setRefs } from "../git/repository.js";
import { Worktree } from "../git/worktree.js";
import type { EntryChange } from "../replay/source.js";
import { EMPTY_TREE } from "../replay/tree.js";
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

export function routeOf(project: Project, move: Move): Promise<EntryChange[]> {
  return worktreeOf(project, move).route(move.from?.content, move.to?.content ?? EMPTY_TREE);
}

/** Brings a tree's files, index and refs to a position. Safe to repeat after being cut short. */
export async function makeMove(project: Project, move: Move, route: readonly EntryChange[]): Promise<void> {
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
  if (!isRepository(gitDir)) await createRepository(gitDir);
  if (!(await revParse(gitDir, root))) linkObjects(files.gitDir, gitDir, root);
  await new Worktree(gitDir, files.folder).setIndex(root);
  if ((await revParse(gitDir, "HEAD")) !== root) await setRefs(gitDir, { HEAD: root });
  const host = gitlink ? await Host.find(project.root) : undefined;
  if (gitlink && host && (await host.gitlink(folder)) !== gitlink) await host.setGitlink(folder, gitlink);
}
