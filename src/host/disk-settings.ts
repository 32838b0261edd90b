import type { Bytes } from "../base/bytes.js";
import type { KeptModes } from "../base/version.js";
import type { GitOptions } from "../git/run.js";

/** What a repository's settings say that its files can tell, and whether git converts their line ends. */
export interface DiskSettings extends KeptModes {
  /** "true", "false" or "input". */
  autocrlf: string;
}

export async function diskSettings(repository: {
  git(args: string[], options: GitOptions): Promise<Bytes>;
}): Promise<DiskSettings> {
  const args = ["config", "--type=bool-or-str", "--get-regexp", "^core\\.(filemode|symlinks|autocrlf)$"];
  const output = await repository.git(args, { allow: [1] });
  // The last value of a key counts.
  const values = new Map(output.split("\n").map((line) => line.toLowerCase().split(" ") as [string, string]));
  return {
    executable: values.get("core.filemode") !== "false",
    symlinks: values.get("core.symlinks") !== "false",
    autocrlf: values.get("core.autocrlf") ?? "false",
  };
}

export function keptByBoth(a: KeptModes, b: KeptModes | undefined): KeptModes {
  return b ? { executable: a.executable && b.executable, symlinks: a.symlinks && b.symlinks } : a;
}
