import { fromText } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { count, redact, shortId } from "../../base/text.js";
import { between, type CommitNode } from "../../cache/history.js";
import { locate } from "../../manifest/location.js";
import type { Manifest } from "../../manifest/manifest.js";
import type { Project } from "../../manifest/project.js";
import type { Problem } from "../../report/schema.js";
import { descriptionOf, loadChanges, readCommitChanges, vendoredChanges } from "../../tree/commit-changes.js";
import { resolveRef, tagAt } from "../../upstream/refs.js";
import type { Upstream } from "../../upstream/upstream.js";
import { type Adopted, writtenPatches } from "./adopted.js";

/** A fork's branch, from its fork point, as one patch for each commit. */
export async function adoptFork(
  project: Project,
  manifest: Manifest,
  upstream: Upstream,
  options: { fork: string; branch?: string },
): Promise<Adopted> {
  if (!upstream.source.history) throw new PatchqError("usage", "--fork needs a git upstream");
  const url = locate(project, options.fork);
  const { id } = await resolveRef({ cache: upstream.cache, url }, options.branch ?? "HEAD");
  const pin = await upstream.revision(manifest.pin);
  const tip = await upstream.elsewhere(url, id);
  const links = await upstream.between(pin, tip);
  const own = new Map(links.map((link) => [link.id, link]));
  const line: CommitNode[] = [];
  for (let link = own.get(id); link; link = own.get(link.parents[0] ?? "")) line.push(link);
  line.reverse();
  // After a merge from upstream, the fork is based on the newest upstream commit that it merged.
  const forkPoints = [...new Set(links.flatMap((link) => link.parents.filter((parent) => !own.has(parent))))];
  const start = links.length === 0 ? id : await newestOf(upstream, forkPoints);
  if (!start)
    throw new PatchqError("usage", `${redact(options.fork)} shares no history with upstream`, {
      hint: "check it out, and adopt the folder with --from-dir",
    });
  const base = await upstream.revision({ ...manifest.pin, id: start });
  const warnings: Problem[] = [];
  if (start !== pin.commit.id)
    warnings.push({
      code: "fork-point",
      message: `the pin is ${shortId(start)}, where the fork branches from upstream`,
    });

  const isStraight =
    line[0]?.parents[0] === start && line.every((link) => link.parents.slice(1).every((parent) => own.has(parent)));
  const made = isStraight
    ? await readCommitChanges(
        upstream.cache.reader,
        line.map((link) => link.id),
        fromText(manifest.pin.subdir ?? ""),
      )
    : [];
  const patches = made.map(({ commit, changes }) => ({
    description: descriptionOf(commit),
    changes: vendoredChanges(upstream, changes),
  }));
  if (!isStraight && links.length > 0) {
    const changes = await loadChanges(upstream.cache.reader, await base.tree.changesTo(tip.tree));
    patches.push({
      description: { ...descriptionOf(tip.commit), subject: "Changes in the fork", body: `As of ${id}.` },
      changes,
    });
    warnings.push({
      code: "fork-merges",
      message: `the fork merges upstream in, so its ${count(links.length, "commit")} are one patch`,
      hint: "rebase the fork first to get a patch for each",
    });
  }
  if (patches.every(({ changes }) => changes.length === 0)) {
    const hint = "if its changes are on another branch, run patchq undo, and name that with --branch";
    warnings.push({ code: "no-patches", message: "the fork changes nothing that is vendored", hint });
  }
  const ref = start === pin.commit.id ? manifest.pin.ref : await tagAt(upstream, start);
  return { patches: writtenPatches(project, manifest, patches), pin: { ...base.pin, ref }, warnings };
}

/** A side branch with an early fork point may be merged last, so the order in which the fork names them says nothing. */
async function newestOf({ cache }: Upstream, commits: readonly string[]): Promise<string | undefined> {
  let [newest] = commits;
  for (const commit of commits.slice(1)) {
    if (newest && (await between(cache, commit, newest)).length === 0) newest = commit;
  }
  return newest;
}
