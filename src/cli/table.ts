import type { Command } from "./command.js";
import { applyCommand } from "./commands/apply.js";
import { bisectCommand, neededCommand } from "./commands/bisect.js";
import { cacheCommand } from "./commands/cache.js";
import { checkCommand } from "./commands/check.js";
import { completionsCommand } from "./commands/completions.js";
import { diffCommand } from "./commands/diff.js";
import { driftCommand } from "./commands/drift.js";
import { dropCommand } from "./commands/drop.js";
import { editCommand } from "./commands/edit.js";
import { exportCommand } from "./commands/export.js";
import { importCommand } from "./commands/import.js";
import { initCommand } from "./commands/init.js";
import { listCommand } from "./commands/list.js";
import { mergeCommand } from "./commands/merge.js";
import { moveCommand } from "./commands/move.js";
import { newCommand } from "./commands/new.js";
import { pickCommand } from "./commands/pick.js";
import { rebaseCommand } from "./commands/rebase.js";
import { refreshCommand } from "./commands/refresh.js";
import { renameCommand } from "./commands/rename.js";
import { resolveCommand } from "./commands/resolve.js";
import { reviewCommand } from "./commands/review.js";
import { sbomCommand } from "./commands/sbom.js";
import { showCommand } from "./commands/show.js";
import { splitCommand } from "./commands/split.js";
import { squashCommand } from "./commands/squash.js";
import { statusCommand } from "./commands/status.js";
import { logCommand, undoCommand } from "./commands/undo.js";
import { whichCommand } from "./commands/which.js";

interface Group {
  title: string;
  /** `patchq --help` explains its commands, and only names those of other groups. */
  isEveryday?: boolean;
  commands: [command: Command, summary: string][];
}

/** Parsing, help, completions and the reference page all come from this table, in this order. */
export const GROUPS: Group[] = [
  {
    title: "Start",
    isEveryday: true,
    commands: [
      [initCommand, "Pin an upstream, and adopt the patches that you have"],
      [applyCommand, "Make the tree: upstream with the patches applied"],
    ],
  },
  {
    title: "Change the patches",
    isEveryday: true,
    commands: [
      [statusCommand, "Show the state of each tree, and what to do next"],
      [listCommand, "List the patches"],
      [diffCommand, "Show the edits that no patch has yet"],
      [newCommand, "Make a new patch of the edits"],
      [refreshCommand, "Put the edits into the patches that they belong to"],
      [undoCommand, "Take back the last change"],
    ],
  },
  {
    title: "Follow upstream",
    isEveryday: true,
    commands: [
      [driftCommand, "Show what a newer version would do to each patch"],
      [rebaseCommand, "Move to a newer version"],
      [resolveCommand, "Resolve the conflicts, and go on"],
      [checkCommand, "For CI: check that the patches, the pin and the build agree"],
    ],
  },
  {
    title: "Look closer",
    commands: [
      [showCommand, "Print one patch"],
      [whichCommand, "List the patches that change a file or a line"],
      [reviewCommand, "Show how the patches changed since a commit of yours"],
      [logCommand, "List the changes that can be undone"],
      [bisectCommand, "Find the upstream commit or the patch that breaks the build"],
      [neededCommand, "Find the patches that the build does not need"],
    ],
  },
  {
    title: "Arrange the queue",
    commands: [
      [editCommand, "Check out the tree at one patch"],
      [dropCommand, "Remove patches"],
      [moveCommand, "Move a patch to another place"],
      [renameCommand, "Change a patch's name or message"],
      [squashCommand, "Combine patches"],
      [splitCommand, "Divide a patch"],
    ],
  },
  {
    title: "Exchange patches",
    commands: [
      [pickCommand, "Backport upstream commits"],
      [importCommand, "Add patches from a file, a mail or a web page"],
      [exportCommand, "Write the queue for other tools"],
      [mergeCommand, "Merge two branches' queues, during git's merge"],
    ],
  },
  {
    title: "Other",
    commands: [
      [sbomCommand, "Print a software bill of materials"],
      [cacheCommand, "Show or prune the cache of upstreams"],
      [completionsCommand, "Print a completion script for a shell"],
    ],
  },
];

export const COMMANDS: Command[] = GROUPS.flatMap(({ commands }) => commands.map(([command]) => command));
