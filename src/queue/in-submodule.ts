import { toText } from "../base/bytes.js";
import { foldersAbove } from "../base/paths.js";
import type { Manifest } from "../manifest/manifest.js";
import type { PatchResult } from "../replay/model.js";
import type { Revision } from "../upstream/source.js";

/** The way on for a queue that fails because it patches files of upstream's submodules, which the tree lacks. */
export async function submoduleAdvice(
  { file, mode, submodules }: Manifest,
  base: Revision,
  results: readonly PatchResult[],
): Promise<string | undefined> {
  const rejected = results.flatMap(({ applied }) => applied.hunks.filter(({ rejection }) => rejection));
  const folders = [...new Set(rejected.flatMap(({ path }) => foldersAbove(path)))];
  const entries = await base.tree.entries(folders);
  const folder = folders.find((_, index) => entries[index]?.mode === "160000");
  if (folder === undefined) return undefined;
  const cause = `a patch changes a file in ${toText(folder)}, which is a submodule of upstream`;
  if (submodules) return `${cause} that is left out, by \`exclude\` or by upstream's \`update = none\``;
  const modeToo = mode === "submodule" ? ", and choose another `mode`" : "";
  return `${cause}; to fill it in, write \`submodules: true\` under \`upstream\` in ${file}${modeToo}`;
}
