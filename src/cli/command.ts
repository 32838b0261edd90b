import type { Call } from "./call.js";
import type { Flags, Values } from "./flags.js";

export interface Command<Own extends Flags = Flags> {
  name: string;
  /** `[NAME]` is a tree, which may be left out; `PATCH` is a patch; `…` repeats. */
  operands: string;
  about: string;
  flags: Own;
  /** The flags that `--help` shows, with those of its examples. By default, all but the ones for a pause. */
  common?: string[];
  /** The first are the plainest, and `--help` shows those. */
  examples: string[];
  /**
   * Returns the exit code. Every run loads all of cli/commands/, so a handler loads the code that does its work with
   * `import()`.
   */
  run(call: Call<Values<Own>>): Promise<number>;
}

/** Gives `run` the types of the command's own flags. */
export function command<Own extends Flags>(definition: Command<Own> & { common?: NoInfer<keyof Own>[] }): Command {
  return definition;
}
