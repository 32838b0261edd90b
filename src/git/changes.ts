import type { Bytes } from "../base/bytes.js";
import type { Mode } from "../base/version.js";
import type { EntryChange, TreeEntry } from "../objects/model.js";
import { git } from "./run.js";

export async function diffTrees(gitDir: string, from: string, to: string): Promise<EntryChange[]> {
  const output = await git(["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to], { gitDir });
  return [...parseRawDiff(output)];
}

/** Reads `--raw -z` output. From `diff-tree --stdin`, each change comes with its commit. */
export function* parseRawDiff(output: Bytes): Generator<EntryChange & { commit?: string }> {
  const entry = (mode = "", id = ""): TreeEntry | undefined =>
    mode === "000000" ? undefined : { mode: mode as Mode, id };
  let commit: string | undefined;
  for (let at = 0; at < output.length; ) {
    const end = output.indexOf("\0", at);
    if (output[at] !== ":") {
      commit = output.slice(at, end);
      at = end + 1;
      continue;
    }
    const [oldMode, newMode, oldId, newId] = output.slice(at + 1, end).split(" ");
    at = output.indexOf("\0", end + 1) + 1;
    yield { commit, path: output.slice(end + 1, at - 1), before: entry(oldMode, oldId), after: entry(newMode, newId) };
  }
}
