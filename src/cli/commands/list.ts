import { command } from "../command.js";
import { listLines } from "../views.js";

export const listCommand = command({
  name: "list",
  operands: "[NAME…]",
  about: "List the patches in the queue",
  flags: {},
  examples: ["list zlib"],
  async run(call) {
    const { list } = await import("../../commands/list.js");
    const result = await list({ ...call.options, names: call.words });
    return call.print(result, () => listLines(result, call.paint));
  },
});
