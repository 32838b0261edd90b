import { count, printable } from "../../base/text.js";
import type { LoggedOperation } from "../../commands/log.js";
import type { UndoResult } from "../../commands/undo.js";
import { command } from "../command.js";
import { flag } from "../flags.js";
import { MOST_PATHS, table } from "../views.js";

export const undoCommand = command({
  name: "undo",
  operands: "",
  about: "Undo the last change to the manifests, patches and tree. If it was committed, that commit stays",
  flags: { force: flag.boolean("--force", "overwrite later changes, after saving a copy") },
  examples: ["undo"],
  async run(call) {
    call.operands(0);
    const { undo } = await import("../../commands/undo.js");
    const result = await undo({ ...call.options, force: call.flags.force });
    call.print(result, () => undoLines(result));
    call.warn(result.warnings);
    return 0;
  },
});

export const logCommand = command({
  name: "log",
  operands: "",
  about: "List the changes that can be undone",
  flags: {},
  examples: ["log"],
  async run(call) {
    call.operands(0);
    const { log } = await import("../../commands/log.js");
    const result = await log(call.options);
    return call.print(result, () => logLines(result.operations, call.flags.verbose));
  },
});

function undoLines({ undone: { tree, summary, files }, saved, warnings }: UndoResult): string[] {
  const verbs = { added: "removed", changed: "restored", deleted: "restored" };
  const rows = files.slice(0, MOST_PATHS).map(({ change, path }) => [verbs[change], path]);
  return [
    printable(`${tree}: undid ${summary}`),
    ...table(rows),
    ...(files.length > MOST_PATHS ? [`  and ${files.length - MOST_PATHS} more`] : []),
    ...(saved && !warnings.some(({ message }) => message.includes(saved))
      ? [printable(`  The undone files are kept in ${saved}`)]
      : []),
  ];
}

function logLines(operations: LoggedOperation[], verbose = false): string[] {
  if (operations.length === 0) return ["nothing to undo"];
  return operations.flatMap(({ time, tree, summary, files }) => [
    printable(`${time.slice(0, 16).replace("T", " ")} UTC  ${tree}: ${summary} (${count(files.length, "file")})`),
    ...(verbose ? table(files.map(({ change, path }) => [change, path])) : []),
  ]);
}
