import { FORMATS } from "../render/names.js";

export interface Flag<Value = unknown> {
  /** As commander reads it: `--to <ref>`. */
  spec: string;
  about: string;
  choices?: readonly string[];
  repeats?: boolean;
  /** What a shell should offer for its value. */
  completes?: "patch";
  /** Never set. It only records the type of the parsed value. */
  value?: Value;
}

/** Each key is its flag's name in camel case, as commander gives it. The library's options have the same names. */
export type Flags = Record<string, Flag>;
export type Values<Given extends Flags> = { [Key in keyof Given]?: Given[Key]["value"] };

export function namesOf({ spec }: Flag): string[] {
  return spec.split(/[, ]+/).filter((part) => part.startsWith("-"));
}

/** One constructor for each type of value. */
export const flag = {
  boolean: (spec: string, about: string): Flag<boolean> => ({ spec, about }),
  string: (spec: string, about: string): Flag<string> => ({ spec, about }),
  /** `true` when the value is left out. */
  optional: (spec: string, about: string): Flag<string | true> => ({ spec, about }),
  list: (spec: string, about: string): Flag<string[]> => ({ spec, about, repeats: true }),
  patch: (spec: string, about: string): Flag<string> => ({ spec, about, completes: "patch" }),
  choice: <const Choice extends string>(
    spec: string,
    about: string,
    choices: readonly Choice[],
  ): Flag<NoInfer<Choice>> => ({
    spec,
    about,
    choices,
  }),
};

export const GLOBAL_FLAGS = {
  C: flag.string("-C <dir>", "run as if started in this folder"),
  json: flag.boolean("--json", "print one JSON document, errors included"),
  offline: flag.boolean("--offline", "use only the cache, never the network"),
  color: flag.choice("--color <when>", "colour the output; NO_COLOR is honoured", ["auto", "always", "never"]),
  // Commander parses this as `color: false`.
  noColor: flag.boolean("--no-color", "the same as --color never"),
  verbose: flag.boolean("-v, --verbose", "print all, also what does not fit a screen, and the clean hunks"),
};

export const force = flag.boolean(
  "--force",
  "overwrite edits, commits and untracked files in the tree, after saving a copy",
);
export const message = flag.string("-m, --message <text>", "the patch's message");
export const after = flag.patch("--after <patch>", "put what is added after this patch");
const add = flag.list("--add <path>", "add an untracked file or folder");
export const jobs = flag.string(
  "-j, --jobs <n>",
  "how many trees to work on at once (default 8; at most 4 for one server)",
);
export const recipes = flag.boolean("--recipes", "beside manifests, also cover every recipe that has patches");

/** For the commands that judge many trees. */
export const MATRIX_FLAGS = {
  jobs,
  recipes,
  shard: flag.string("--shard <i/n>", "work on only the i-th of n parts of the trees, for a CI matrix"),
  merge: flag.boolean("--merge", "take the operands as the shards' JSON reports, and print them as one"),
};
export const to = flag.string(
  "--to <ref>",
  "a tag, branch, commit or archive (default: the newest that the manifest's track names)",
);
export const accept = flag.list(
  "--accept <methods>",
  "accept without asking the proposals that are safe, or by these methods, or none (default: the manifest's accept)",
);
export const acceptProposals = flag.boolean("--accept-proposals", "accept every proposal without asking");
export const extendSweeps = flag.boolean("--extend-sweeps", "repeat a patch's repeated edit at upstream's new sites");
const tui = flag.boolean("--no-tui", "never open the conflict screen");
const acceptLosses = flag.boolean(
  "--accept-losses",
  "write the queue even if the audit finds lost or undone lines that no resolution explains",
);
const changedBy = flag.choice("--changed-by <who>", "who changed the files in the tree, when patchq cannot tell", [
  "me",
  "git",
]);

export const variant = flag.list("--variant <name>", "include the patches whose `when` names this variant");

export const RESOLVER_FLAGS = {
  resolver: flag.string(
    "--resolver <command>",
    "ask a program about each conflicted file: %O base, %A upstream and the result, %B patch, %P path",
  ),
  resolverTimeout: flag.string("--resolver-timeout <seconds>", "how long it may take for one file (default 120)"),
};

export const REPORT_FLAGS = {
  format: flag.choice("--format <format>", "the format of the report", FORMATS),
  output: flag.list("--output <format=file>", "also write a report to a file"),
};

/** For every command that can pause: the ways to go on, and what may be asked of the rest of the operation. */
export const PAUSE_FLAGS = {
  continue: flag.boolean("--continue", "continue, with the files in the tree as the resolution"),
  skip: flag.boolean("--skip", "drop the paused patch and continue"),
  abort: flag.boolean("--abort", "cancel the paused operation and restore the tree"),
  verify: flag.boolean("--verify", "run the manifest's verify command before writing, and pause if it fails"),
  commit: flag.boolean("--commit", "commit the result in the host repository, with the summary as the message"),
  accept,
  acceptProposals,
  extendSweeps,
  acceptLosses,
  add,
  changedBy,
  ...RESOLVER_FLAGS,
  variant,
  tui,
  force,
  ...REPORT_FLAGS,
};

/** For every command that changes the queue. */
export const CHANGE_FLAGS = {
  dryRun: flag.boolean("--dry-run", "show what would happen, and change nothing"),
  ...PAUSE_FLAGS,
};
