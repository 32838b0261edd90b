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

/** Parsing, help, completions and the reference page all come from this table, in this order. */
export const COMMANDS: Command[] = [
  initCommand,
  applyCommand,
  statusCommand,
  listCommand,
  showCommand,
  diffCommand,
  whichCommand,
  checkCommand,
  refreshCommand,
  rebaseCommand,
  resolveCommand,
  driftCommand,
  bisectCommand,
  neededCommand,
  reviewCommand,
  mergeCommand,
  newCommand,
  editCommand,
  dropCommand,
  moveCommand,
  renameCommand,
  squashCommand,
  splitCommand,
  pickCommand,
  importCommand,
  exportCommand,
  sbomCommand,
  undoCommand,
  logCommand,
  cacheCommand,
  completionsCommand,
];
