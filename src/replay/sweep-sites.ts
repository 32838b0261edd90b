import type { Bytes } from "../base/bytes.js";
import { isWithin } from "../base/paths.js";
import { sameSweep, writeSweep } from "../merge/sweep-header.js";
import { applySweep } from "../merge/sweeps.js";
import { take, tally } from "../merge/tokens.js";
import type { MergeBuffer } from "./merge-buffer.js";
import type { HunkResult, PatchResult, SweepFinding, Write } from "./model.js";
import type { Names } from "./names.js";
import { globsFor, type ScopedSweep } from "./sweep-scope.js";

type Site = SweepFinding["sites"][number];

/** Each sweep's new sites in the buffer, where they are either extended or offered for review. */
export function findSites(sweeps: ScopedSweep[], buffer: MergeBuffer, extend: boolean, names: Names): SweepFinding[] {
  return sweeps.map((sweep) => {
    const paths = new Set(sweep.scope.map((path) => names.locate(path)));
    const sites = [...paths].sort().flatMap((path) => buffer.sweep(sweep, path, extend));
    return { from: sweep.from, to: sweep.to, sites, extended: extend && sites.length > 0 };
  });
}

/**
 * A person's resolution already has the sites that were extended during the pause, so no search finds them there. They
 * are those of the merge (`offered`) that are not `left`, and whose new line is in the resolution.
 * A sweep that was extended to only some of its sites gives two findings.
 */
export function withResolvedSites(left: SweepFinding[], offered: SweepFinding[], resolution: Write[]): SweepFinding[] {
  const written = new Map(resolution.map(({ path, version }) => [path, version?.data ?? ""]));
  const swept = (text: Bytes, finding: SweepFinding): Bytes => applySweep(finding, text);
  const keyOf = ({ path, text }: Site): Bytes => `${path}\0${text}`;
  return left.flatMap((finding, index) => {
    const open = tally(finding.sites.map(keyOf));
    const isMade = ({ path, text }: Site): boolean =>
      [swept(text, finding), left.reduce(swept, text)].some((line) => written.get(path)?.includes(line));
    const sites = offered[index]?.sites.filter((site) => !take(open, keyOf(site)) && isMade(site)) ?? [];
    if (sites.length === 0) return [finding];
    if (finding.sites.length > 0 && !finding.extended) return [{ ...finding, sites, extended: true }, finding];
    return [{ ...finding, sites: [...sites, ...finding.sites], extended: true }];
  });
}

/** Gives each inferred sweep that has new sites or proposals the header that would settle those for every later bump. */
export function withHeaders(
  { sweeps: findings, hunks }: Pick<PatchResult, "sweeps" | "hunks">,
  sweeps: ScopedSweep[],
): Promise<SweepFinding[]> {
  const hasDeclared = findings.some(({ declared }) => declared);
  const isAsked = ({ method, status }: HunkResult): boolean =>
    method === "sweep" && !(hasDeclared && status === "merged");
  const asked = new Set(hunks.filter(isAsked).map(({ placement }) => placement.path));
  return Promise.all(
    findings.map(async (finding) => {
      const sweep = finding.declared ? undefined : sweeps.find((other) => sameSweep(other, finding));
      if (!sweep || (finding.sites.length === 0 && !sweep.paths.some((path) => asked.has(path)))) return finding;
      const extent = await sweep.extent();
      const moved = finding.sites
        .map(({ path }) => path)
        .filter((path) => !extent.some((name) => isWithin(path, name)));
      const globs = globsFor([...extent, ...new Set(moved)]);
      return { ...finding, header: globs && writeSweep({ ...sweep, globs }) };
    }),
  );
}
