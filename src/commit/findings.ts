// `--commit` must not be what makes `check` fail. A finding that the host has already is no reason to hold back a bump.

import { groupBy } from "../base/collections.js";
import { ignoring } from "../base/error.js";
import { needsPerson } from "../base/status.js";
import { checkQueue } from "../check/check.js";
import type { Finding } from "../check/finding.js";
import { HostHistory } from "../host/host-history.js";
import { appliedQueue } from "../queue/applied-queue.js";
import { openAtRevision } from "../queue/at-revision.js";
import { matchPatches } from "../queue/match-patches.js";
import type { Session } from "../session/session.js";
import type { FileWrite } from "../state/file-write.js";
import { asCommitted } from "./as-committed.js";
import { type Draft, draftOf, type Operation, operationOn } from "./content.js";

/** Judges the commit of the tree's last operation or, for a dry run, of the `unwritten` changes. It writes nothing. */
export async function judgeCommit(
  { project, name }: Pick<Session, "project" | "name">,
  unwritten?: FileWrite[],
): Promise<{ operation: Operation; draft: Draft; refusal?: string }> {
  const history = await HostHistory.open(project, "--commit");
  const operation = await operationOn(project, name, unwritten);
  const draft = await draftOf(operation.left, operation, history);
  return { operation, draft, refusal: await refusalOf(draft, operation.found, history) };
}

/** Why a commit must not be made: it would add a finding to those of the last commit or, for a tree that is new there, of `other`. */
export async function refusalOf(draft: Draft, other: Session, history: HostHistory): Promise<string | undefined> {
  const { session, files } = draft;
  const { project, name, options } = session;
  const found = await findingsOf(await asCommitted(session, files, history));
  if (found.length === 0) return undefined;
  const known = await openAtRevision(project, name, "HEAD", { history, options })
    .then(async (last) => faultsOf(await asCommitted(last?.session ?? other, last ? [] : files, history), session))
    .catch(ignoring());
  const left = groupBy(known ?? [], (key) => key);
  const fresh = found.find((finding) => keysOf(finding).some((key) => !left.get(key)?.pop()));
  return fresh && `the commit would fail \`check\`: ${fresh.file ?? name}: ${fresh.message}`;
}

/** The faults of an earlier queue, with each patch named as in the `later` one. */
async function faultsOf(earlier: Session, later: Session): Promise<string[]> {
  const found = await findingsOf(earlier);
  const names = new Map<string, string>();
  if (found.some(({ faults }) => faults?.some(({ patch }) => patch))) {
    const pairs = matchPatches((await appliedQueue(earlier)).patches, (await appliedQueue(later)).patches);
    for (const [old, next] of pairs) names.set(old.file, next.file);
  }
  return found.flatMap((finding) => keysOf(finding, (patch) => names.get(patch) ?? `${patch}, which is gone`));
}

function keysOf({ code, message, faults = [{ what: message }] }: Finding, nameOf = (patch: string) => patch): string[] {
  return faults.map(({ patch, file, text, what }) => JSON.stringify([code, patch && nameOf(patch), file, text, what]));
}

/** Only the build can write its generated records, and vcpkg does so from the commit. The operation has warned of them. */
async function findingsOf(session: Session): Promise<Finding[]> {
  const { findings, report } = await checkQueue(session.with({ warnings: [] }), { isDraft: true });
  return [
    ...findings.filter(({ code }) => code !== "record-outdated"),
    ...report.patches.flatMap(({ file: patch, status }): Finding[] =>
      needsPerson(status) ? [{ code: "does-not-apply", message: `${patch} does not apply`, faults: [{ patch }] }] : [],
    ),
  ];
}
