import { toBuffer, toText } from "../../base/bytes.js";
import { command } from "../command.js";
import { flag } from "../flags.js";
import { patchLines } from "../views.js";

export const diffCommand = command({
  name: "diff",
  operands: "[NAME]",
  about: "Print the edits in the tree that no patch has yet",
  flags: { add: flag.list("--add <path>", "include an untracked file or folder") },
  examples: ["diff zlib"],
  async run(call) {
    const { diff } = await import("../../commands/diff.js");
    const edits = await diff({ ...call.options, name: call.operands(0).name, add: call.flags.add });
    const { stdout } = call.terminal;
    // A pipe gets the exact bytes, so that they can be applied.
    if (!call.isJson && !stdout.isTTY && !call.color) stdout.write(toBuffer(edits.diff));
    else
      call.print({ version: 1, trees: [{ ...edits, diff: toText(edits.diff) }] }, () =>
        patchLines(edits.diff, call.paint),
      );
    call.warn(edits.warnings);
    return 0;
  },
});
