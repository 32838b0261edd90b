import { printable } from "../../base/text.js";
import type { Authors } from "../../commands/which.js";
import type { Paint } from "../../render/terminal.js";
import { command } from "../command.js";
import { listLines } from "../views.js";

export const whichCommand = command({
  name: "which",
  operands: "PATH[:LINE]",
  about: "List the patches that change a file or folder, or that wrote a line",
  flags: {},
  examples: ["which vendor/zlib/inflate.c", "which vendor/zlib/inflate.c:120"],
  async run(call) {
    const [path = ""] = call.operands(1).rest;
    const { which } = await import("../../commands/which.js");
    const result = await which({ ...call.options, path });
    return call.print(result, () => whichLines(result, path, call.paint));
  },
});

function whichLines({ trees, line, edited }: Authors, path: string, paint: Paint): string[] {
  const touching = trees.filter(({ patches }) => patches.length > 0);
  const listed = listLines({ version: 1, trees: touching }, paint);
  const earlier = listed.length > 0 ? "; the line that it replaces is from:" : "";
  if (edited) return [printable(`${path} is in the file on disk, but not in the queue's result${earlier}`), ...listed];
  if (listed.length > 0) return listed;
  return [printable(line === undefined ? `no patch touches ${path}` : `no patch wrote ${path}: it is upstream's line`)];
}
