import { command } from "../command.js";
import { recipes } from "../flags.js";
import { listLines } from "../views.js";

export const listCommand = command({
  name: "list",
  operands: "[NAME…]",
  about: "List the patches, with their status upstream, CVEs, author and age",
  flags: { recipes },
  examples: ["list zlib"],
  async run(call) {
    const { list } = await import("../../commands/list.js");
    const result = await list({ ...call.options, names: call.words });
    return call.print(result, () => listLines(result, call.paint));
  },
});
