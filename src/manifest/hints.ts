import { shellWord } from "../base/text.js";

/** The command that puts a tree's edits into its queue. `refresh` needs a patch to put them in. */
export function recordCommand(
  { name, patches }: { name: string; patches: readonly unknown[] },
  hasCommits = false,
): string {
  const word = shellWord(name);
  return patches.length > 0 || hasCommits ? `patchq refresh ${word}` : `patchq new ${word} -m 'My change'`;
}
