import { groupBy } from "../base/collections.js";
import type { Patch, Placement } from "../patch/model.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "./session.js";

/** Of each code, for one patch. A generated patch may repeat a blemish for thousands of files. */
const MOST_WARNINGS = 5;

/** Warns of what was passed over in reading a patch, and of what was guessed in applying it. */
export function warnOfPatch(
  session: Session,
  file: string,
  { blemishes }: Patch,
  hunks: readonly Placement[],
  hasBase: boolean,
): void {
  const rewrite = `patchq export ${session.word} --in-place`;
  const hints: Record<string, string> = {
    "patch-blemish": `write the patches afresh with: ${rewrite}`,
    "diff-skipped": "make it a plain diff if it is meant to be applied, or else delete it",
    "place-guessed": `if that is right, record it with: ${rewrite}; if not, correct the patch's @@ line`,
    "file-guessed": `if that is right, record it with: ${rewrite}; if not, correct the patch's names`,
  };
  const guesses = hunks.flatMap(({ guess, patchLine, rejection }) =>
    guess && !rejection && !(guess.needsBase && hasBase)
      ? { code: guess.code, message: guess.message, line: patchLine }
      : [],
  );
  for (const [code, found] of groupBy([...blemishes, ...guesses], (each) => each.code)) {
    const shown: Problem[] = found.slice(0, MOST_WARNINGS);
    const rest = found.slice(MOST_WARNINGS).map(({ line }) => line);
    if (rest.length > 0)
      shown.push({ code, message: `and ${rest.length} more like these, from here on`, line: rest[0] });
    for (const problem of shown) session.warnOnce({ ...problem, file, hint: hints[code] });
  }
}
