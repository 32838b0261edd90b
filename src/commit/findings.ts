// `--commit` must not be what makes `check` fail. A finding that the host has already is no reason to hold back a bump.

import { groupBy } from "../base/collections.js";
import { ignoring } from "../base/error.js";
import { needsPerson } from "../base/status.js";
import { checkTree } from "../check/check.js";
import type { HostHistory } from "../host/host-history.js";
import { openAtRevision } from "../queue/at-revision.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** `check` reads stray patches and build files from the disk, and a commit has only some of those. */
const FROM_DISK = new Set(["unlisted-patch", "build-mismatch"]);

/** A finding that a commit of `session` would add to those of the last commit or, for a tree that is new there, of `other`. */
export async function newFinding(session: Session, other: Session, history: HostHistory): Promise<Problem | undefined> {
  const { project, name, options, source } = session;
  const all = await findingsOf(session);
  const committed = await history.read(
    "HEAD",
    all.flatMap(({ code, file = "" }) => (FROM_DISK.has(code) && !source.files.has(file) ? file : [])),
  );
  const found = all.filter(({ code, file = "" }) => !FROM_DISK.has(code) || committed.get(file) !== undefined);
  if (found.length === 0) return undefined;
  const old = await openAtRevision(project, name, "HEAD", { history, options })
    .then((last) => findingsOf(last?.session ?? other))
    .catch(ignoring());
  // A change may rename patches and recipes, so findings are counted, and not matched by their words.
  const kindOf = ({ code, file }: Problem): string => (FROM_DISK.has(code) ? `${code} ${file}` : code);
  const known = groupBy(old ?? [], kindOf);
  const more = [...groupBy(found, kindOf)].find(([kind, some]) => some.length > (known.get(kind)?.length ?? 0))?.[1];
  return more?.find(({ message }) => !old?.some((one) => one.message === message)) ?? more?.[0];
}

/** Only the build can write its generated records, and vcpkg does so from the commit. The operation has warned of them. */
async function findingsOf(session: Session): Promise<Problem[]> {
  const { problems, patches } = await checkTree(session, { onlyQueue: true });
  return [
    ...problems.filter(({ code }) => code !== "record-outdated"),
    ...patches.flatMap(({ file, status }): Problem[] =>
      needsPerson(status) ? [{ code: "does-not-apply", message: `${file} does not apply` }] : [],
    ),
  ];
}
