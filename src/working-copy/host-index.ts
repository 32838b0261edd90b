// Where a file system hides a change from git, `git add` does not record it: a mode, a symlink, or a new spelling.
// The files are then right on this machine and wrong in every clone.
import { type Bytes, toText } from "../base/bytes.js";
import { folded } from "../base/names.js";
import { listPaths } from "../base/paths.js";
import { shellWord } from "../base/text.js";
import type { KeptModes, Mode } from "../base/version.js";
import type { TreeEntry } from "../objects/model.js";
import type { Problem } from "../report/schema.js";

/** What the host's index lacks of these files and `git add` will not give it, each with the command that does. */
export function hiddenFromHost(
  tree: string,
  files: ReadonlyMap<Bytes, TreeEntry>,
  staged: ReadonlyMap<Bytes, Mode>,
  kept: KeptModes,
  respelled: ReadonlyMap<Bytes, Bytes>,
): Problem[] {
  const word = (path: Bytes): string => shellWord(`${tree}/${toText(path)}`);
  const words = (paths: Iterable<Bytes>): string => [...paths].map(word).join(" ");
  const problem = (paths: Bytes[], what: string, command: string): Problem[] => {
    const message = `in ${tree}, the host's git does not see that ${listPaths(paths)} must ${what}`;
    return paths.length > 0 ? [{ code: "host-misses", message, hint: `tell it with: ${command}` }] : [];
  };
  const becoming = (mode: Mode, from: Mode[]): Bytes[] =>
    [...files].flatMap(([path, entry]) =>
      entry.mode === mode && from.includes(staged.get(path) ?? "100644") ? [path] : [],
    );
  const [on, off] = kept.executable ? [[], []] : [becoming("100755", ["100644"]), becoming("100644", ["100755"])];
  const links = kept.symlinks ? [] : becoming("120000", ["100644", "100755"]);
  const unlinked = kept.symlinks ? [] : [...becoming("100644", ["120000"]), ...becoming("100755", ["120000"])];
  const again = (old: Iterable<Bytes>, paths: Iterable<Bytes>): string =>
    `git rm --cached --force -- ${words(old)} && git add -- ${words(paths)}`;
  const link = (path: Bytes): string =>
    `git add -- ${word(path)} && git ls-files --stage --full-name -- ${word(path)} | sed 's/^[0-9]*/120000/' | git update-index --index-info`;
  return [
    ...problem([...respelled.values()], "be spelled that way", again(respelled.keys(), respelled.values())),
    ...problem(unlinked, "not be a symlink", again(unlinked, unlinked)),
    ...problem(on, "be executable", `git add --chmod=+x -- ${words(on)}`),
    ...problem(off, "not be executable", `git add --chmod=-x -- ${words(off)}`),
    ...problem(links, "be a symlink", links.map(link).join(" && ")),
  ];
}

/** For each of the `old` names that is not among `wanted`, the one there that differs only in spelling. */
export function respellings(old: Iterable<Bytes>, wanted: ReadonlyMap<Bytes, unknown>): Map<Bytes, Bytes> {
  const gone = [...old].filter((path) => !wanted.has(path));
  const byFold = new Map(gone.length > 0 ? [...wanted.keys()].map((path) => [folded(path), path]) : []);
  return new Map(
    gone.flatMap((path): [Bytes, Bytes][] => {
      const twin = byFold.get(folded(path));
      // Git on macOS composes every name that it adds, and no command changes that.
      return twin === undefined || toText(twin).normalize() === toText(path).normalize() ? [] : [[path, twin]];
    }),
  );
}
