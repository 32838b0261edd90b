import { toText } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import { printable } from "../base/text.js";
import type { Patch, Placement } from "../patch/model.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** Of each code, for one patch. A generated patch may repeat a blemish for thousands of files. */
const MOST_WARNINGS = 5;

/** Warns of what was ignored in reading a patch, and of what was guessed in applying it. */
export function warnOfPatch(
  session: Session,
  file: string,
  { blemishes }: Patch,
  hunks: readonly Placement[],
  hasBase: boolean,
): void {
  const rewrite = `patchq export ${session.word} --in-place`;
  const hints: Record<string, string> = {
    "patch-blemish": `regenerate the patches with: ${rewrite}`,
    "diff-skipped": "make it a plain diff if it is meant to be applied, or else delete it",
    "place-guessed": `if that is right, record it with: ${rewrite}; if not, correct the patch's @@ line`,
    "file-guessed": `if that is right, record it with: ${rewrite}; if not, correct the patch's names`,
    "whitespace-ignored": `give the patches the files' white space with: ${rewrite}`,
  };
  const guesses = hunks.flatMap(({ guess, patchLine, rejection }) =>
    guess && !rejection && !(guess.needsBase && hasBase)
      ? { code: guess.code, message: guess.message, line: patchLine }
      : [],
  );
  const loose = hunks
    .filter(({ ignoresSpace }) => ignoresSpace)
    .map(({ path, patchLine }) => ({
      code: "whitespace-ignored",
      message: `this hunk matches ${printable(toText(path))} only with white space ignored`,
      line: patchLine,
    }));
  for (const [code, found] of groupBy([...blemishes, ...guesses, ...loose], (each) => each.code)) {
    const shown: Problem[] = found.slice(0, MOST_WARNINGS);
    const rest = found.slice(MOST_WARNINGS).map(({ line }) => line);
    if (rest.length > 0)
      shown.push({ code, message: `and ${rest.length} more like these, from here on`, line: rest[0] });
    for (const problem of shown) session.warnOnce({ ...problem, file, hint: hints[code] });
  }
}
