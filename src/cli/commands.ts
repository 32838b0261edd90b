import { FORMATS } from "../report/names.js";

export interface Flag {
  /** As commander reads it: `--to <ref>`. */
  spec: string;
  about: string;
  choices?: readonly string[];
  repeats?: boolean;
  /** What a shell should offer for its value. */
  completes?: "patch";
}

export interface CommandSpec {
  name: string;
  /** `[NAME]` is a tree, which may be left out; `PATCH` is a patch; `…` repeats. */
  operands: string;
  about: string;
  flags: Flag[];
  examples: string[];
}

const flag = (spec: string, about: string, more: Partial<Flag> = {}): Flag => ({ spec, about, ...more });
const patchFlag = (name: string, about: string): Flag => flag(`--${name} <patch>`, about, { completes: "patch" });

export const GLOBAL_FLAGS: Flag[] = [
  flag("-C <dir>", "run as if started in this folder"),
  flag("--json", "print one JSON document, errors included"),
  flag("--offline", "use only what the cache has"),
  flag("--color <when>", "colour the output; NO_COLOR is honoured", { choices: ["auto", "always", "never"] }),
  flag("--no-color", "the same as --color never"),
  flag("-v, --verbose", "list clean hunks and untouched patches too"),
];

const FORCE = flag("--force", "go over edits, commits and stray files in the tree, saving them first");
const MESSAGE = flag("-m, --message <text>", "the patch's message");
const ADD = flag("--add <path>", "take in an untracked file or folder", { repeats: true });
const JOBS = flag("-j, --jobs <n>", "how many trees to judge at once (default 4)");
const REPORTS = [
  flag("--format <format>", "what to print", { choices: FORMATS }),
  flag("--output <format=file>", "also write a report to a file", { repeats: true }),
];
const ACCEPT = flag("--accept-proposals", "take every proposal without asking");
const EXTEND = flag("--extend-sweeps", "extend repeated edits to upstream's new sites");
const NO_TUI = flag("--no-tui", "never open the conflict screen");
const LOSSES = flag(
  "--accept-losses",
  "write the queue even if the audit finds lost or undone lines that nobody decided",
);
const CHANGED_BY = flag("--changed-by <who>", "where patchq cannot tell: who changed the files in the tree", {
  choices: ["me", "git"],
});
const SHAPING = [ACCEPT, LOSSES, flag("--dry-run", "say what would happen, and change nothing"), NO_TUI, FORCE];
const RESUMING = [
  flag("--continue", "go on, taking the tree as the answer"),
  flag("--skip", "drop the paused patch and go on"),
  flag("--abort", "give up, and put everything back"),
];
const CARRYING = [
  EXTEND,
  CHANGED_BY,
  flag("--verify", "run the manifest's verify command before writing, and pause if it fails"),
  flag("--commit", "commit the result in the host repository, with the summary"),
  ...SHAPING,
  ...RESUMING,
  ...REPORTS,
];
const INTO = patchFlag("into", "give all the edits to this patch");

/** Help, completions and the reference page all come from this table. */
export const COMMANDS: CommandSpec[] = [
  {
    name: "init",
    operands: "NAME SOURCE",
    about: "Write a manifest for a repository, archive or submodule, and adopt the patches that you have",
    flags: [
      flag("--ref <ref>", "the tag, branch, tag glob or commit to pin (default: upstream's HEAD)"),
      flag("--track <ref>", "the branch or tag glob that rebase and drift follow"),
      flag("--patches <dir>", "adopt a folder of patches, a quilt series or a .patches list"),
      flag("--fork <repo>", "adopt a fork, one patch for each commit"),
      flag("--branch <ref>", "the fork's branch (default: its HEAD)"),
      flag("--from-dir <dir>", "adopt an edited copy of upstream as the first patch"),
      flag("--sha256 <hex>", "the checksum that the archive must have"),
      flag("--tree <dir>", "where the tree goes (default: vendor/NAME)"),
      flag("--mode <mode>", "what kind of tree", { choices: ["checkout", "files", "submodule"] }),
      flag("--subdir <dir>", "vendor only this folder of upstream"),
      flag("--include <glob>", "vendor only the files that match", { repeats: true }),
      flag("--exclude <glob>", "leave out the files that match", { repeats: true }),
      flag("--keep <glob>", "in files mode, the host's own files in the tree", { repeats: true }),
      flag("--submodules", "fill in upstream's own submodules"),
    ],
    examples: [
      "init zlib https://github.com/madler/zlib.git --ref v1.3.1 --track 'v*'",
      "init zlib zlib-1.3.1.tar.xz --patches debian/patches",
    ],
  },
  {
    name: "apply",
    operands: "[NAME…]",
    about: "Make the tree equal the pin plus the queue, or change nothing",
    flags: [FORCE, flag("--keep-edits", "succeed if the queue is applied and the tree has edits on top"), ...REPORTS],
    examples: ["apply zlib"],
  },
  {
    name: "status",
    operands: "[NAME…]",
    about: "Say what is applied, edited, stale or paused",
    flags: [],
    examples: ["status --json"],
  },
  { name: "list", operands: "[NAME…]", about: "List the queue", flags: [], examples: ["list zlib"] },
  {
    name: "show",
    operands: "[NAME] PATCH",
    about: "Print one patch",
    flags: [flag("--stat", "list its files instead")],
    examples: ["show zlib 0002"],
  },
  {
    name: "which",
    operands: "PATH[:LINE]",
    about: "List the patches that touch a file or folder, or that wrote a line",
    flags: [],
    examples: ["which vendor/zlib/inflate.c", "which vendor/zlib/inflate.c:120"],
  },
  {
    name: "check",
    operands: "[NAME…]",
    about: "For CI: the queue applies and is not stale, no patch is unlisted, committed files match",
    flags: [JOBS, ...REPORTS],
    examples: ["check --format github"],
  },
  {
    name: "refresh",
    operands: "[NAME]",
    about: "Take the tree's edits and commits into the patches, and follow an edited pin",
    flags: [
      INTO,
      ADD,
      flag("--from <rev>", "what the patches were written on, where .base is missing or wrong"),
      flag("--prune", "remove patches whose commits are gone or that change nothing"),
      ...CARRYING,
    ],
    examples: ["refresh", "refresh zlib --into 0002 --add vendor/zlib/port.c"],
  },
  {
    name: "rebase",
    operands: "[NAME]",
    about: "Move the pin and carry the queue over",
    flags: [flag("--to <ref>", "a tag, branch, commit or archive (default: where track is)"), ...CARRYING],
    examples: ["rebase zlib --to v1.3.2", "rebase --accept-proposals --extend-sweeps --verify --commit"],
  },
  {
    name: "resolve",
    operands: "[NAME]",
    about: "Settle the conflicts of a paused operation, or of a queue that fails at its own pin",
    flags: [
      flag("--list", "list the paused patch's conflicts"),
      flag("--take <choice>", "answer conflicts", {
        choices: ["upstream", "patch", "both", "both-patch-first", "proposal", "open"],
      }),
      flag("--at <place>", "which: a number, PATH or PATH:LINE (default: all that are open)", { repeats: true }),
      ACCEPT,
      EXTEND,
      flag("--edit", "open a conflict in $VISUAL or $EDITOR"),
      flag("--mergetool", "open a conflict's file in git's merge tool"),
      ...RESUMING,
      CHANGED_BY,
      LOSSES,
      patchFlag("into", "with --continue, give all the edits to this patch"),
      flag("--forget [patch-or-path]", "forget remembered resolutions"),
      NO_TUI,
      FORCE,
      ...REPORTS,
    ],
    examples: ["resolve", "resolve zlib --at inflate.c --take patch --continue"],
  },
  {
    name: "drift",
    operands: "[NAME…]",
    about: "Report what a rebase would meet, without writing anything",
    flags: [
      flag("--to <ref>", "a tag, branch, commit or archive (default: where track is)"),
      flag("--releases", "also judge every release between the pin and the target"),
      flag(
        "--fail-on <kinds>",
        "which of conflict,blocked,proposed,sweep,behind fail, or none (default: all but behind)",
        { repeats: true },
      ),
      flag("--baseline <file>", "fail only on what this earlier JSON report did not have"),
      JOBS,
      ...REPORTS,
    ],
    examples: ["drift --releases", "drift --format github --output html=drift.html"],
  },
  {
    name: "new",
    operands: "[NAME] FILE",
    about: "Start a patch with the tree's edits; if there are none, the next refresh fills it",
    flags: [MESSAGE, patchFlag("after", "put it after this patch"), ADD, CHANGED_BY, ...SHAPING],
    examples: ["new zlib 0003-quiet-warnings -m 'Quiet the warnings'"],
  },
  {
    name: "edit",
    operands: "[NAME] PATCH",
    about: "Put the tree at one patch; refresh returns to the top",
    flags: [FORCE],
    examples: ["edit zlib 0001"],
  },
  {
    name: "drop",
    operands: "[NAME] PATCH…",
    about: "Remove patches from the queue",
    flags: SHAPING,
    examples: ["drop zlib 0002"],
  },
  {
    name: "move",
    operands: "[NAME] PATCH",
    about: "Move a patch to another place in the queue",
    flags: [
      patchFlag("before", "just before this patch"),
      patchFlag("after", "just after this patch"),
      flag("--first", "to the start"),
      flag("--last", "to the end"),
      ...SHAPING,
    ],
    examples: ["move zlib 0003 --before 0001"],
  },
  {
    name: "rename",
    operands: "[NAME] PATCH [FILE]",
    about: "Give a patch another file name or message",
    flags: [MESSAGE, ...SHAPING],
    examples: ["rename zlib 0003 0003-silence-warnings"],
  },
  {
    name: "squash",
    operands: "[NAME] PATCH…",
    about: "Fold patches into the first one named, or one patch into the patch before it",
    flags: [MESSAGE, ...SHAPING],
    examples: ["squash zlib 0001 0003"],
  },
  {
    name: "split",
    operands: "[NAME] PATCH PATH…",
    about: "Move a patch's changes to some paths into a new patch after it",
    flags: [flag("--as <file>", "the new patch's name"), MESSAGE, ...SHAPING],
    examples: ["split zlib 0001 test/ --as 0002-tests"],
  },
  {
    name: "pick",
    operands: "[NAME] COMMIT…",
    about: "Backport upstream commits as patches that say where they came from",
    flags: [patchFlag("after", "put them after this patch"), ...SHAPING],
    examples: ["pick zlib 1eb7682f845a"],
  },
  {
    name: "import",
    operands: "[NAME] SOURCE",
    about: "Add patches from a file, folder, mbox, URL, saved web page or - (standard input)",
    flags: [
      patchFlag("after", "put them after this patch"),
      flag("--partial", "add what has a place, and save the rest beside the patch"),
      ...SHAPING,
    ],
    examples: ["import zlib ~/Downloads/fix.patch"],
  },
  {
    name: "export",
    operands: "[NAME]",
    about: "Write the queue for other tools, or regenerate the patch files",
    flags: [
      flag("--format <form>", "the form (default: patches with --output, otherwise mbox)", {
        choices: ["patches", "mbox", "quilt", "diff", "branch"],
      }),
      flag(
        "-o, --output <path>",
        "the folder, file or repository to write to (default: standard output, or the checkout)",
      ),
      flag("--branch <name>", "the branch's name (default: NAME-patches)"),
      flag("--in-place", "regenerate every patch file exactly"),
      flag("--force", "overwrite files or a branch that exist"),
    ],
    examples: ["export zlib --format quilt -o debian/patches", "export zlib --in-place"],
  },
  {
    name: "undo",
    operands: "",
    about: "Take back the last change to manifests, patches and tree",
    flags: [flag("--force", "go over later changes, saving them first")],
    examples: ["undo"],
  },
  { name: "log", operands: "", about: "List the changes that undo can take back", flags: [], examples: ["log"] },
  {
    name: "cache",
    operands: "[show|prune]",
    about: "Show the upstream cache, or prune it",
    flags: [
      flag("--days <n>", "prune what was not used for this many days (default 30)"),
      flag("--all", "prune everything"),
    ],
    examples: ["cache", "cache prune --days 7"],
  },
  {
    name: "completions",
    operands: "bash|zsh|fish",
    about: "Print a completion script for a shell",
    flags: [],
    examples: ["completions bash > ~/.local/share/bash-completion/completions/patchq"],
  },
];
