// `git commit -- PATHS` reads modes and spellings from the last commit where the disk cannot tell them, even if others
// are staged. So they are staged here, and committed from a copy of the index that has no other change.
import fs from "node:fs";
import { resolve } from "node:path";
import { fromText } from "../base/bytes.js";
import { folded } from "../base/names.js";
import type { Mode } from "../base/version.js";
import { unfinishedOperation } from "../git/repository.js";
import type { Problem } from "../report/schema.js";
import { remove } from "../system/files.js";
import { type Host, userGit } from "./host.js";

/** Few enough for Windows' limit on a command line. */
const FILES_A_CALL = 50;

/** The name and mode that each file below a folder must have in the host. Paths are relative to the project. */
export interface ExactFiles {
  folder: string;
  modes: ReadonlyMap<string, Mode>;
  /** Whether names that differ in case are one file. Otherwise the host may have a file of its own by such a name. */
  foldsCase: boolean;
}

/** Corrects the index, after `git add`, and withdraws the warnings that asked a person to. */
export async function stageExactly(host: Host, files: ExactFiles, warnings: Problem[]): Promise<void> {
  await correctIndex(host, files);
  warnings.splice(0, warnings.length, ...warnings.filter(({ code }) => code !== "host-misses"));
}

/** Gives the files that are in the index their names and modes. Their staged contents stay. */
export async function correctIndex(host: Host, { folder, modes, foldsCase }: ExactFiles): Promise<void> {
  const rows = await host.run(["ls-files", "-z", "--stage", "--", `:(literal)${folder}`]);
  const keyOf = (path: string): string => (foldsCase ? folded(fromText(path)) : path.normalize());
  const spellings = new Map([...modes.keys()].map((path) => [keyOf(path), path]));
  const wrong = [...rows.matchAll(/(\d+) (\w+) 0\t([^\0]*)\0/g)].flatMap(([, mode, id, old = ""]) => {
    const twin = modes.has(old) ? old : spellings.get(keyOf(old));
    // Git on macOS composes every name that it is given.
    const path = twin?.normalize() === old.normalize() ? old : twin;
    const wanted = twin === undefined ? undefined : modes.get(twin);
    return wanted && (path !== old || wanted !== mode) ? [{ old, entry: `${wanted},${id},${host.prefix}${path}` }] : [];
  });
  const batches = Array.from({ length: Math.ceil(wrong.length / FILES_A_CALL) }, (_, n) =>
    wrong.slice(n * FILES_A_CALL, (n + 1) * FILES_A_CALL),
  );
  for (const batch of batches)
    await host.run(["update-index", "--verbose", "--force-remove", "--", ...batch.map(({ old }) => old)]);
  for (const batch of batches)
    await host.run(["update-index", "--verbose", "--add", ...batch.flatMap(({ entry }) => ["--cacheinfo", entry])]);
}

/** Commits what is staged at these paths, and nothing else. `scratch` starts the names of temporary files. */
export async function commitStaged(
  host: Host,
  root: string,
  paths: readonly string[],
  messageFile: string,
  scratch: string,
): Promise<void> {
  const [gitDir = "", index = ""] = (await host.run(["rev-parse", "--absolute-git-dir", "--git-path", "index"])).split(
    "\n",
  );
  const operation = unfinishedOperation(gitDir);
  // The commit would conclude it, without its other files.
  if (operation === "merge" || operation === "cherry-pick")
    throw new Error(`a git ${operation} is unfinished in the host`);
  const [copy, list] = [`${scratch}-index`, `${scratch}-others`];
  try {
    fs.copyFileSync(resolve(root, index), copy);
    fs.writeFileSync(list, [":/", ...paths.map((path) => `:(literal,exclude)${path}`), ""].join("\0"));
    const git = await userGit(root, { GIT_INDEX_FILE: copy });
    await git.raw(["reset", "--quiet", `--pathspec-from-file=${list}`, "--pathspec-file-nul"]);
    await git.raw(["commit", "--cleanup=whitespace", `--file=${messageFile}`]);
  } finally {
    for (const file of [copy, list]) remove(file);
  }
}
