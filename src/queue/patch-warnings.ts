import { toText } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { printable } from "../base/text.js";
import { readSweep, sweepHeaders } from "../merge/sweep-header.js";
import type { ApplyOptions, Description, Patch, Placement } from "../patch/model.js";
import { tagValues } from "../patch/tags.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";
import { varyingPaths } from "./look-alikes.js";

/** Of each code, for one patch. A generated patch may repeat a blemish for thousands of files. */
const MOST_WARNINGS = 5;

/** How a tree's patches are applied. A hunk that leaves a choice open fails, so that a person makes the choice. */
export async function applyOptionsOf(session: Session): Promise<ApplyOptions> {
  const { manifest, hasBase } = session;
  const { fuzz, whitespace } = manifest;
  // A recipe's build makes the choice by itself, and patchq must give the files that it gives.
  if (manifest.recipe) return { fuzz, whitespace };
  // In a file that variants change, no one line number is right for them all. `applyAlike` judges the guesses there.
  const varying = hasBase ? varyingPaths(await session.wholeQueue()) : new Set();
  return {
    fuzz,
    whitespace,
    deletesAnyLineEnds: true,
    refuses: ({ code, needsBase }, path) => !(needsBase && hasBase) && !(code === "place-guessed" && varying.has(path)),
  };
}

/** Warns of what was ignored in reading a patch, and of the guesses that `applyOptionsOf` lets through. */
export function warnOfPatch(session: Session, file: string, { blemishes }: Patch, hunks: readonly Placement[]): void {
  const rewrite = `patchq export ${session.word} --in-place`;
  const hints: Record<string, string> = {
    "patch-blemish": `regenerate the patches with: ${rewrite}`,
    "diff-skipped": "make it a plain diff if it is meant to be applied, or else delete it",
    "place-guessed":
      "if that is the wrong place, correct the hunk; give it lines of context that fit in one place only",
    "file-guessed": `if that is right, record it with: ${rewrite}; if not, correct the patch's names`,
    "whitespace-ignored": `correct the added lines in the tree, and run: patchq refresh ${session.word}`,
  };
  const guesses = hunks.flatMap(({ guess, patchLine, rejection }) =>
    guess && !rejection && !guess.needsBase ? { code: guess.code, message: guess.message, line: patchLine } : [],
  );
  const deletions = hunks
    .filter(({ hasOtherLineEnds }) => hasOtherLineEnds)
    .map(({ path, patchLine: line }) => {
      const message = `this hunk deletes ${printable(toText(path))} with other line ends than it has, which git and GNU patch refuse`;
      return { code: "patch-blemish" as const, message, line };
    });
  for (const [code, found] of groupBy([...blemishes, ...deletions, ...guesses], (each) => each.code)) {
    const shown: Problem[] = found.slice(0, MOST_WARNINGS);
    const rest = found.slice(MOST_WARNINGS).map(({ line }) => line);
    if (rest.length > 0)
      shown.push({ code, message: `and ${rest.length} more like these, from here on`, line: rest[0] });
    for (const problem of shown) session.warnOnce({ ...problem, file, hint: hints[code] });
  }
}

/** Warns of a `Sweep:` line that declares nothing. It is no error, since a message may start a sentence in that way. */
export function warnOfSweepHeaders(session: Session, file: string, patch: Patch, description: Description): void {
  if (!/sweep:/i.test(patch.header) && !patch.sections.some(({ mail }) => mail !== patch.sections[0]?.mail)) return;
  const headers = sweepHeaders(description);
  const warn = (message: string, hint: string): void => session.warnOnce({ code: "sweep-unread", message, file, hint });
  for (const header of headers.filter((one) => !readSweep(one)))
    warn(
      `this line declares no sweep: ${header.slice(0, 200)}`,
      'write "Sweep: OLD -> NEW in GLOB, GLOB", with `backquotes` around a side that is empty or holds " in " or " -> "',
    );
  if (tagValues(patch, "Sweep").filter(readSweep).length > headers.filter(readSweep).length)
    warn("a Sweep header outside the patch's message declares nothing", "move it up, above the first --- line");
}
