import { toText } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { toPatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { blobId } from "../base/version.js";
import { writeCommits } from "../git/commits.js";
import { pathMatcher } from "../project/globs.js";
import type { TreeMode } from "../project/manifest.js";
import type { PinFields } from "../project/manifest-schema.js";
import { pinFields, samePlace } from "../project/pin.js";
import { readPause } from "../project/plan.js";
import { withProjectLock } from "../project/transaction.js";
import type { TreeState } from "../project/vendored.js";
import { combine } from "../replay/files.js";
import type { Problem } from "../report/schema.js";
import { type ManyOptions, reading, settled } from "./access.js";
import { staleness } from "./apply-tree.js";
import { inspectTree } from "./inspect.js";
import { isSettled, judgeAtPin } from "./judge.js";
import type { Session } from "./session.js";
import { chooseTrees, projectOf } from "./trees.js";

export interface TreeStatus extends PinFields {
  name: string;
  manifest: string;
  mode: TreeMode;
  /** The tree's folder, relative to the root. */
  path: string;
  /** The commit id, or the archive's sha256. */
  pin: string;
  /** `outdated`: the manifest or a patch has changed since the tree was written. */
  state: "unapplied" | "applied" | "outdated" | "edited" | "editing" | "paused";
  /** The pin has left what the patches were written on. */
  stale: boolean;
  /** The git tree id of pin plus queue, applied or not. Missing when the queue does not apply or upstream cannot be had. */
  treeId?: string;
  /** `path` is missing for a patch that is read through `from`. */
  patches: { file: string; path?: string; applied: boolean }[];
  /** The patch at which `edit` or a pause stopped. */
  at?: string;
  hasCommits: boolean;
  edits: { path: string; change: "added" | "changed" | "deleted" }[];
  untracked: string[];
  warnings: Problem[];
}

export interface Status {
  version: 1;
  /** The project's root, absolute. */
  root: string;
  trees: TreeStatus[];
}

/** What is applied, edited, stale or paused, and what a build system needs to know. */
export async function status(options: ManyOptions = {}): Promise<Status> {
  const project = projectOf(options);
  const trees: TreeStatus[] = [];
  for (const name of chooseTrees(project, options.names, options))
    trees.push(await reading(project, name, options, statusOf));
  return { version: 1, root: project.root, trees };
}

async function statusOf(session: Session): Promise<TreeStatus> {
  const { project, manifest, vendored, options, warnings } = session;
  const queue = await session.queue();
  const pause = readPause(project, session.name);
  // Recognising plain files may write to the private repository.
  const look = (): Promise<TreeState> => inspectTree(session);
  const inspect = (): Promise<TreeState> =>
    manifest.mode === "checkout" ? settled(project, options, look) : withProjectLock(project, look);
  const { applied, head, edits, hasCommits }: TreeState = pause ? { edits: [], hasCommits: false } : await inspect();
  const treeId = await resultingTree(session);
  const written = new Map(applied?.patches.map(({ file, hash }) => [file, hash]));
  const patches = queue.map(({ file, location, entry, patch }) => ({
    file,
    path: entry.from ? undefined : location,
    applied: written.get(file) === blobId(patch.source),
  }));
  const isCurrent =
    applied &&
    samePlace(applied.pin, manifest.pin) &&
    patches.every((patch) => patch.applied) &&
    applied.treeId === (treeId ?? applied.treeId);
  const isKept = pathMatcher(manifest.keep);
  const untracked = head
    ? (await vendored.worktree.untracked()).filter((path) => !isKept(path.replace(/\/$/, "")))
    : [];
  const added = new Set(edits.map(({ path }) => path));
  const isEdited = edits.length > 0 || hasCommits;
  const { pin } = manifest;
  return {
    ...{ name: session.name, manifest: manifest.file, mode: manifest.mode, path: manifest.tree, pin: pin.id },
    ...pinFields({ ...pin, source: redact(pin.source) }),
    state: pause
      ? "paused"
      : applied?.editing
        ? "editing"
        : isEdited
          ? "edited"
          : !applied
            ? "unapplied"
            : isCurrent
              ? "applied"
              : "outdated",
    stale: staleness(session).length > 0,
    ...{ treeId, patches, hasCommits, warnings, at: pause ? pause.labels.patch || undefined : applied?.editing },
    edits: edits.map(({ path, before, after }) => ({
      path: toText(path),
      change: !before ? "added" : after ? "changed" : "deleted",
    })),
    untracked: untracked.filter((path) => !added.has(path)).map(toText),
  };
}

async function resultingTree(session: Session): Promise<string | undefined> {
  const { cache } = session.upstream;
  try {
    const { target, outcomes } = await judgeAtPin(session);
    if (!isSettled(outcomes)) {
      session.warn("does-not-apply", "the queue does not apply", {
        hint: `see why with: patchq check ${session.word}`,
      });
      return undefined;
    }
    const result = {
      description: { subject: "Pin plus queue", body: "" },
      changes: combine(outcomes.map(({ changes }) => changes)),
    };
    return sure((await cache.locked(() => writeCommits(cache.gitDir, target.root, [result])))[0]).tree;
  } catch (thrown) {
    const { code, message, details } = toPatchqError(thrown);
    if (code !== "offline" && code !== "fetch-failed") throw thrown;
    session.warn(code, message, details);
    return undefined;
  }
}
