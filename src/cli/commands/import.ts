import { type Bytes, fromBuffer } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { formatSize, LIMITS } from "../../base/limits.js";
import { lendingTerminal } from "../../system/terminal.js";
import type { Call } from "../call.js";
import { command } from "../command.js";
import { after, CHANGE_FLAGS, flag } from "../flags.js";
import { runPausable } from "../pausing.js";

export const importCommand = command({
  name: "import",
  operands: "[NAME] SOURCE",
  about: "Add patches from a file, folder, mbox, URL, saved web page or - (standard input)",
  flags: {
    after,
    partial: flag.boolean("--partial", "add the hunks that can be placed, and save the rest beside the patch"),
    ...CHANGE_FLAGS,
  },
  examples: ["import zlib ~/Downloads/fix.patch"],
  async run(call) {
    const { importPatches } = await import("../../commands/import/import.js");
    return runPausable(call, [1], async (options, [source = ""]) =>
      importPatches({
        ...options,
        source: source === "-" ? { bytes: await lendingTerminal(() => readStdin(call)) } : source,
      }),
    );
  },
});

async function readStdin({ terminal }: Call): Promise<Bytes> {
  let bytes = "";
  for await (const chunk of terminal.stdin) {
    bytes += fromBuffer(chunk);
    if (bytes.length > LIMITS.patchBytes)
      throw new PatchqError("too-large", `standard input is over ${formatSize(LIMITS.patchBytes)}`);
  }
  return bytes;
}
