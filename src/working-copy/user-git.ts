// What the user's git, the host's or a submodule's, says of a tree's files. In a checkout there is none.
import type { Bytes } from "../base/bytes.js";
import { memoize } from "../base/collections.js";
import type { KeptModes, Mode } from "../base/version.js";
import { diskSettings, keptByBoth } from "../host/disk-settings.js";
import { newlyStagedModes, UserFiles } from "../host/user-files.js";
import { ConvertedFiles } from "./converted-files.js";
import type { WorkingCopy } from "./working-copy.js";

export async function userFilesOf(workingCopy: WorkingCopy): Promise<UserFiles | undefined> {
  const user = await workingCopy.userGit();
  return user && UserFiles.read(user.host, user.folder);
}

/** The files that the user's git tracks. Staging a new file there is how it gets into a patch. */
export async function trackedByUser(workingCopy: WorkingCopy): Promise<Bytes[]> {
  const user = await workingCopy.userGit();
  return user ? (await user.host.tracked(user.folder)).filter((path) => !workingCopy.isKept(path)) : [];
}

export async function unmergedByUser(workingCopy: WorkingCopy): Promise<Set<Bytes>> {
  const user = await workingCopy.userGit();
  return new Set((await user?.host.index(user.folder, "--unmerged"))?.map(({ path }) => path));
}

export async function convertedByUser(workingCopy: WorkingCopy): Promise<ConvertedFiles | undefined> {
  const user = await workingCopy.userGit();
  return user && new ConvertedFiles(user.host, user.folder, workingCopy.worktree);
}

/**
 * The id in the user's git for each file that it takes for unchanged, and for the `unstaged` ones whose line ends it
 * would convert. With converted line ends, that is not the id of the bytes on disk.
 */
export async function storedByUser(workingCopy: WorkingCopy, unstaged: readonly Bytes[]): Promise<Map<Bytes, string>> {
  return (await convertedByUser(workingCopy))?.ids(unstaged) ?? new Map();
}

/** Where the user's git cannot read modes from the disk, those that are staged there and not yet committed. */
export async function stagedByUser(workingCopy: WorkingCopy): Promise<Map<Bytes, Mode> | undefined> {
  const user = await workingCopy.userGit();
  if (!user) return undefined;
  const kept = await user.host.settings();
  return kept.executable && kept.symlinks ? undefined : newlyStagedModes(user.host, user.folder, kept);
}

const ownSettings = memoize(({ worktree }: WorkingCopy) => diskSettings(worktree));

/** What the tree's files can tell of their modes, by the settings of its repository and of the user's. */
export async function keptModesOf(workingCopy: WorkingCopy): Promise<KeptModes> {
  return keptByBoth(await ownSettings(workingCopy), await (await workingCopy.userGit())?.host.settings());
}
