import type { Bytes } from "../base/bytes.js";
import { sure } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { listPaths } from "../base/paths.js";
import { STATE } from "../project/project.js";
import type { ChangedBy, TreeState } from "../project/vendored.js";
import { inspectFiles } from "./inspect-files.js";
import { inspectSubmodule } from "./inspect-submodule.js";
import { isNotedPartial } from "./partial-note.js";
import type { Session } from "./session.js";
import { TreeReader } from "./tree-reader.js";

export interface InspectOptions {
  /** Untracked files to take as edits. */
  named?: readonly Bytes[];
  /** Settles a doubt. Without it, differences count as edits, so that no command overwrites them unasked. */
  changedBy?: ChangedBy;
}

/** How the tree differs from what patchq, or the user's git, last wrote there. */
export async function inspectTree(session: Session, options: InspectOptions = {}): Promise<TreeState> {
  const { vendored, manifest } = session;
  const state = await vendored.inspect([manifest.pin.id, session.base.id], options.named);
  if (manifest.mode === "checkout" || !(state.isStranger || state.head)) return state;
  const reader = new TreeReader(session, options);
  const found = await (manifest.mode === "files" ? inspectFiles : inspectSubmodule)(reader, state);
  return withAbsentFiles(reader, await withPartialNote(reader, found, state), state);
}

/** Refuses to take edits from a tree that can be read in two ways. `command` is what the person ran. */
export function requireNoDoubt({ manifest, word }: Session, { doubt }: TreeState, command: string): void {
  if (!doubt) return;
  const ways = [
    `if you changed them, and the patches should follow: patchq ${command} --changed-by me`,
    doubt.isSeparable
      ? `if git did, and the patches are right: patchq ${command} --changed-by git`
      : `if the patches are right, save these files and write the tree again: patchq apply ${word} --force`,
  ];
  const message = `it is not clear who changed ${listPaths(doubt.paths)} in ${manifest.tree}: ${doubt.cause}`;
  throw new PatchqError("tree-ambiguous", message, { hint: ways.join("\n") });
}

/** With its record gone, a tree that `edit` or a pause left part of the way would pass for an edited one. */
async function withPartialNote(
  { session, changedBy }: TreeReader,
  found: TreeState,
  { isStranger }: TreeState,
): Promise<TreeState> {
  if (!isStranger || found.edits.length === 0 || changedBy === "me" || !(await isNotedPartial(session))) return found;
  const cause = `\`edit\` or a pause had stopped part of the way, and its record in ${STATE} is gone`;
  return { ...found, doubt: { paths: found.edits.map(({ path }) => path), cause, isSeparable: false } };
}

/** A file that the user's git does not track may be absent because a clone never had it, or through `git clean`. */
async function withAbsentFiles(reader: TreeReader, found: TreeState, recorded: TreeState): Promise<TreeState> {
  const { session, changedBy } = reader;
  const absent = found.edits.filter(({ after }) => !after).map(({ path }) => path);
  const user = absent.length > 0 && changedBy !== "me" ? await reader.userFiles() : undefined;
  const untracked = absent.filter((path) => user && !user.tracks(path));
  if (!user || untracked.length === 0) return found;

  // `git clean` spares no file of the kind that it deletes, so one that is still there shows that a person chose.
  const written = await session.vendored.worktree.route(undefined, sure(found.head));
  const { plain, ignored } = await user.untracked();
  const survives = (kind: Set<Bytes>): boolean => written.some(({ path }) => kind.has(path));
  const [hasPlain, hasIgnored] = [survives(plain), survives(ignored)];
  const missing: Bytes[] = [];
  for (const path of untracked) {
    const isChosen = hasPlain === hasIgnored ? hasPlain : (await user.ignores(path)) === hasIgnored;
    if (!isChosen) missing.push(path);
  }
  if (missing.length === 0) return found;

  const state = await reader.from(
    found,
    missing.map((path) => ({ path })),
  );
  const cause = "git does not track them, so `git clean` may have deleted them";
  session.warn(
    "files-missing",
    `${session.manifest.tree} lacks ${listPaths(missing)}, which git does not track; that is not taken as an edit`,
  );
  // With no record, patchq never wrote them here.
  const isCertain = recorded.isStranger || changedBy === "git";
  return isCertain ? state : { ...state, doubt: found.doubt ?? { paths: missing, cause, isSeparable: true } };
}
