import { splitLines, toText } from "../../base/bytes.js";
import { digestOf } from "../../recipe/digest.js";
import { textOf, whereIs } from "../../recipe/value.js";
import { Files, pathsOf } from "../../replay/files.js";
import type { Problem } from "../../report/schema.js";
import type { Session } from "../../session/session.js";
import type { QueueResult } from "../replay-queue.js";

/** A licence whose text is not the one that the recipe has a checksum of. Only a person may write the new one. */
export async function changedLicences(
  { manifest }: Session,
  { target, results }: Pick<QueueResult, "target" | "results">,
): Promise<Problem[]> {
  const licences = manifest.recipe?.licences?.() ?? [];
  if (licences.length === 0) return [];
  const files = new Files(target.tree);
  await files.load([...licences.map(({ path }) => path), ...results.flatMap(({ changes }) => pathsOf(changes))]);
  for (const { changes } of results) files.apply(changes);
  return licences.flatMap(({ path, algorithm, value, lines }): Problem | Problem[] => {
    const [first = 1, last] = lines ?? [];
    const version = files.read(path);
    // A build may add the file or link to it, so only one that is there can be judged.
    if (!version?.mode.startsWith("100")) return [];
    const digest = digestOf(
      algorithm,
      splitLines(version.data)
        .slice(first - 1, last)
        .join(""),
    );
    if (digest === textOf(value).toLowerCase()) return [];
    const message = `the licence in ${toText(path)} is not the one that this checksum is of`;
    return {
      code: "licence-changed",
      message,
      ...whereIs(value),
      hint: `read it, correct the recipe's licence if need be, and then write: ${digest}`,
    };
  });
}
