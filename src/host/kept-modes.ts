import type { KeptModes } from "../base/version.js";

/** What a repository's settings say that its files can tell. `run` runs git there, and takes exit code 1 for no output. */
export async function modesKeptBy(run: (args: string[]) => Promise<string>): Promise<KeptModes> {
  const output = await run(["config", "--type=bool", "--get-regexp", "^core\\.(filemode|symlinks)$"]);
  // The last value of a key counts.
  const values = new Map(output.split("\n").map((line) => line.split(" ") as [string, string]));
  return { executable: values.get("core.filemode") !== "false", symlinks: values.get("core.symlinks") !== "false" };
}

export function keptByBoth(a: KeptModes, b: KeptModes | undefined): KeptModes {
  return b ? { executable: a.executable && b.executable, symlinks: a.symlinks && b.symlinks } : a;
}
