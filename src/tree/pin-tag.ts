import { fromText } from "../base/bytes.js";
import { revParse } from "../git/repository.js";
import { git, succeeds } from "../git/run.js";
import type { Session } from "../session/session.js";
import { readBytes, writeAtomic } from "../system/files.js";
import type { Revision } from "../upstream/source.js";
import { hasRevision } from "../working-copy/supply.js";

/**
 * Gives a checkout its pin's tag, as a clone of that tag has it, for a build that runs `git describe`. An annotated tag
 * is upstream's own object, so that a later `git fetch --tags` agrees with it.
 */
export async function tagPin({ workingCopy, upstream }: Session, { pin, root }: Revision): Promise<void> {
  const { gitDir } = workingCopy.worktree;
  const record = `${gitDir}/patchq-tag`;
  if (!pin.ref || !workingCopy.isQueueOfCommits) return;
  const [ref, line] = [`refs/tags/${pin.ref}`, fromText(`${root} ${pin.ref}`)];
  if (readBytes(record) === line || !(await succeeds(["check-ref-format", ref], {}))) return;
  const [present, object] = await Promise.all([
    revParse(gitDir, ref),
    root === pin.id ? upstream.cache.tagObject(upstream.url, pin.ref, root) : undefined,
  ]);
  // A tag of that name on a commit that patchq did not bring is the user's.
  if (!present || (present !== root && hasRevision(workingCopy, present))) {
    const args = ["hash-object", "-t", "tag", "-w", "--literally", "--stdin"];
    const id = object ? (await git(args, { gitDir, input: object, writes: true })).trim() : root;
    await succeeds(["update-ref", ref, id], { gitDir, writes: true });
  }
  writeAtomic(record, line);
}
