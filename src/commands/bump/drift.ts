import { required } from "../../base/collections.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import { shellWord } from "../../base/text.js";
import { allInOrder } from "../../base/turn.js";
import type { CommitNode } from "../../cache/history.js";
import { pinName } from "../../manifest/pin.js";
import { isGlob } from "../../manifest/upstream-schema.js";
import { atTargetOf, disputedIn } from "../../queue/at-target.js";
import { queueReport } from "../../queue/queue-report.js";
import { findRecipeBase } from "../../queue/recipe/base.js";
import { changedLicences } from "../../queue/recipe/licences.js";
import { foreseeReferences } from "../../queue/related/references.js";
import { staleness } from "../../queue/staleness.js";
import { warnIfUnbalanced } from "../../queue/unbalanced.js";
import { acceptNames } from "../../replay/accept.js";
import { isInDoubt } from "../../report/evidence.js";
import { findings } from "../../report/findings.js";
import type { Problem } from "../../report/schema.js";
import { type Report, reportSchema, type TreeReport } from "../../report/schema.js";
import { shardOf } from "../../report/shards.js";
import { keepingAll, planFor } from "../../sequencer/change-queue.js";
import { type ManyOptions, readingEach } from "../../session/access.js";
import type { Session } from "../../session/session.js";
import { chooseTrees, projectOf } from "../../session/trees.js";
import { changedBeside } from "../../upstream/compare-pins.js";
import { alsoBrings, divergence } from "../../upstream/divergence.js";
import { whyUnnameable } from "../../upstream/recipe-pin.js";
import type { Release, Revision } from "../../upstream/source.js";
import type { Upstream } from "../../upstream/upstream.js";
import { forecast, needsPersonAt, newestClear, tryReleases } from "./forecast.js";
import { prepareRebase } from "./prepare.js";

export type FailKind = "conflict" | "blocked" | "proposed" | "sweep" | "gone" | "behind";

export interface DriftOptions extends ManyOptions {
  to?: string;
  /** Predict a rebase that accepts these proposals; by default, those that the manifest names. */
  accept?: string[];
  /** Also try every release between the pin and the target. */
  releases?: boolean;
  /** What makes a tree fail; by default all but `behind`. */
  failOn?: FailKind[];
  /** An earlier report. What it already had does not count. */
  baseline?: unknown;
}

const DAY_SECONDS = 86_400;

/** Predicts `rebase`, with the same replay. Writes nothing in the project and needs no tree. */
export async function drift(given: DriftOptions = {}): Promise<Report> {
  const options = { ...given, accept: acceptNames(given.accept) };
  const baseline = options.baseline === undefined ? undefined : reportSchema.safeParse(options.baseline);
  if (baseline?.success === false) {
    throw new PatchqError("usage", "the baseline is not a patchq report", {
      hint: "make one with: patchq drift --json",
    });
  }
  const names = chooseTrees(projectOf(options), options.names, options);
  const isTable = names.length > 1 || options.shard !== undefined;
  const trees = await readingEach({ ...options, names, variant: [] }, async (session) => {
    const earlier =
      baseline && (baseline.data.trees.find(({ name }) => name === session.name) ?? session.report("judged"));
    return withResult(
      await driftOf(session, options, isTable),
      options.failOn ?? ["conflict", "blocked", "proposed", "sweep", "gone"],
      earlier,
    );
  });
  return { version: 1, command: "drift", shard: shardOf(options), trees };
}

/** `isTable`: the report has a row for each tree, which names the newest release that needs no person. */
async function driftOf(session: Session, options: DriftOptions, isTable: boolean): Promise<TreeReport> {
  const { upstream, manifest } = session;
  await findRecipeBase(session);
  session.warnings.push(...staleness(session));
  const atBase = await prepareRebase(session, options.to);
  if (atBase.failsAtBase) return queueReport(session, atBase, "failed");
  const { base, target } = atBase;
  const start = {
    base,
    target,
    plan: planFor(session, "drift", { accept: options.accept }, keepingAll(session, atBase)),
  };
  // `rebase` would refuse a target that the recipe cannot name.
  const unnameable = whyUnnameable(manifest, target.pin);
  const pin = await upstream.revision(manifest.pin);
  const [results, { ahead, pinOnly, brought, newer }] = await allInOrder([
    forecast(session, start, false),
    distanceBetween(upstream, pin, target),
  ]);
  warnIfUnbalanced(session, results);
  const report = await queueReport(session, { base, target, results, failsAtBase: false }, "judged");
  // A table of trees shows no details, and must not download each one whole.
  const open = report.patches.flatMap((patch, n) =>
    !isTable && isInDoubt(patch)
      ? [{ patch, changes: required(results[n]).applied.changes, disputed: disputedIn(patch) }]
      : [],
  );
  for (const [n, evidence] of (await atTargetOf(session, open, atBase)).entries())
    Object.assign(required(open[n]).patch, evidence);
  if (unnameable) report.problems.push(unnameable);
  session.warnings.push(...(await changedLicences(session, { target, results })));
  const taken = new Set(results.flatMap(({ applied, status }) => (status === "upstreamed" ? applied.file : [])));
  const staying = manifest.patches.flatMap((entry) => (taken.has(entry.file) ? [] : { entry, was: entry.file }));
  report.problems.push(...(await foreseeReferences(session, base.pin, target.pin, staying)));
  const followed = options.to ?? manifest.track;
  const isBranch = followed !== undefined && !isGlob(followed) && !target.commit.id.startsWith(followed.toLowerCase());
  if (report.to && isBranch && target.commit.id !== pin.commit.id) report.to.ref ??= followed;

  report.alsoBrings = brought;
  if (!newer) {
    if (options.failOn?.includes("behind")) report.problems.push(...unknownDistance(session, target, options.to));
    return report;
  }
  const days = Math.max(0, Math.floor((target.commit.committed - pin.commit.committed) / DAY_SECONDS));
  // With newer releases that `track` misses, the distance is unknown, and the pin is not up to date.
  if (session.warnings.some(({ code }) => code === "track-outdated")) return report;
  report.behind = {
    commits: ahead.length,
    pinOnly: pinOnly.length,
    days,
    releases: newer.map(({ name }) => name),
  };
  if (!options.releases) {
    if (isTable && needsPersonAt(results)) report.newestClearRelease = (await newestClear(session, start, newer))?.name;
    return report;
  }
  if (newer.length > LIMITS.releases) {
    const older = newer.slice(0, -LIMITS.releases);
    session.warn("releases-left-out", `only the newest ${LIMITS.releases} of ${newer.length} releases are shown`, {
      hint: `see the older ones with: patchq drift ${session.word} --releases --to ${shellWord(required(older.at(-1)).name)}`,
    });
  }
  report.releases = [];
  for await (const [release] of tryReleases(session, start, newer.slice(-LIMITS.releases)))
    report.releases.unshift(release);
  return { ...report, newestClearRelease: report.releases.findLast((release) => !release.needsPerson)?.ref };
}

interface Distance {
  ahead: CommitNode[];
  pinOnly: CommitNode[];
  brought: TreeReport["alsoBrings"];
  newer?: Release[];
}

async function distanceBetween(upstream: Upstream, pin: Revision, target: Revision): Promise<Distance> {
  const [{ ahead, pinOnly }, beside] = await allInOrder([
    divergence(upstream, pin, target),
    changedBeside(upstream, pin, target),
  ]);
  const [brought, newer] = await allInOrder([
    alsoBrings(upstream, { pin, target }, { ahead, pinOnly }, beside),
    upstream.source.releases(target, new Set(ahead.map(({ id }) => id))),
  ]);
  return { ahead, pinOnly, brought, newer };
}

/** With no list of releases, only a target that was named can show that the pin is current. */
function unknownDistance({ manifest }: Session, target: Revision, to: string | undefined): Problem[] {
  const { file, pin } = manifest;
  if (to !== undefined)
    return target.pin.id === pin.id
      ? []
      : [{ code: "behind", message: `the pin is behind ${pinName(target.pin)}`, file }];
  const message = "patchq cannot tell whether the pin is behind, because it has no list of releases";
  const hint = "write {version} in `archive`, and add `version` and upstream's `repo`";
  return [{ code: "releases-unknown", message, file, line: manifest.lineOf("upstream", "archive"), hint }];
}

function withResult(tree: TreeReport, failOn: readonly FailKind[], earlier: TreeReport | undefined): TreeReport {
  const { behind, to } = tree;
  if (failOn.includes("behind") && (behind?.commits || behind?.releases.length)) {
    tree.problems.push({ code: "behind", message: `the pin is behind ${to?.ref ?? "upstream"}`, file: tree.manifest });
  }
  const renamed = failOn.includes("behind") && tree.warnings.find(({ code }) => code === "track-outdated");
  if (renamed) tree.problems.push({ ...renamed, code: "behind" });
  const old = new Set(earlier && findings(earlier).map(({ fingerprint }) => fingerprint));
  const known = earlier && findings(tree).flatMap(({ fingerprint }) => (old.has(fingerprint) ? [fingerprint] : []));
  const counts = findings({ ...tree, known }).some(
    (finding) => !finding.known && (finding.kind === "problem" || failOn.some((kind) => kind === finding.kind)),
  );
  // A queue that fails at its own base says nothing about the target, which no option can make a success.
  return { ...tree, known, outcome: counts || tree.outcome === "failed" ? "failed" : "judged" };
}
