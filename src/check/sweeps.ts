import { fromText, toText } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { globBase, pathMatcher } from "../base/globs.js";
import { count, shellWord } from "../base/text.js";
import { declaredSweeps, includedBy } from "../merge/sweep-header.js";
import type { Tree } from "../objects/tree.js";
import { leftSites } from "../replay/declared-sweeps.js";
import { pathsOf } from "../replay/files.js";
import type { AppliedPatch, PatchResult } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { Finding } from "./finding.js";

/** One problem for each file in which the queue leaves a site of a declared sweep. */
export async function sitesLeft(session: Session, results: readonly PatchResult[], tree: Tree): Promise<Finding[]> {
  const { word } = session;
  const listed = await session.listed();
  for (const { applied } of results)
    for (const glob of await unmatchedGlobs(applied, results, tree))
      session.warnOnce({
        code: "sweep-unread",
        message: `"${glob}" in the scope of a Sweep header matches no file`,
        file: listed.get(applied.file)?.location,
        hint: "give paths from the top of the tree, with commas between them; **/*.c means every folder's",
      });
  const sites = await leftSites(results, tree);
  const alike = groupBy(sites, ({ patch, sweep, path, writtenBy }) => [patch, sweep.from, path, writtenBy].join("\0"));
  return [...alike.values()].map((all) => {
    const { patch, sweep, path, line, writtenBy } = required(all[0]);
    const more = all.length > 1 ? `, and in ${count(all.length - 1, "more line")} there` : "";
    const where = `${writtenBy ? `${writtenBy} writes it` : "it is left"} at ${toText(path)}:${line}${more}`;
    const mend = writtenBy
      ? `use the new text there, after: patchq edit ${word} ${shellWord(writtenBy)}`
      : `write the sweep into the patch with: patchq refresh ${word} --extend-sweeps`;
    return {
      code: "sweep-site-left",
      faults: [{ patch: writtenBy ?? patch, what: `${sweep.from} ${path}` }],
      message: `${patch} declares a sweep of ${toText(sweep.from)}, and ${where}`,
      file: listed.get(writtenBy ?? patch)?.location,
      hint: `${mend}\nor take the file out of the scope: add !${toText(path)} to the globs of the Sweep header`,
    };
  });
}

async function unmatchedGlobs(
  { description }: AppliedPatch,
  results: readonly PatchResult[],
  tree: Tree,
): Promise<string[]> {
  const unmatched: string[] = [];
  for (const glob of declaredSweeps(description).flatMap(({ globs }) => includedBy(globs).filter(Boolean))) {
    const listed = await tree.files(fromText(globBase(glob)));
    const paths = [...results.flatMap(({ changes }) => pathsOf(changes)), ...listed.keys()];
    if (!paths.some(pathMatcher([glob]))) unmatched.push(glob);
  }
  return unmatched;
}
