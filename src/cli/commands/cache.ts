import { PatchqError } from "../../base/error.js";
import { formatSize } from "../../base/limits.js";
import { count, printable } from "../../base/text.js";
import type { CacheListing } from "../../commands/cache.js";
import { wholeNumber } from "../call.js";
import { command } from "../command.js";
import { flag } from "../flags.js";
import { table } from "../views.js";

export const cacheCommand = command({
  name: "cache",
  operands: "[show|prune]",
  about: "Show the upstream cache, or prune it",
  flags: {
    days: flag.string("--days <n>", "prune what was not used for this many days (default 30)"),
    all: flag.boolean("--all", "prune everything"),
  },
  examples: ["cache", "cache prune --days 7"],
  async run(call) {
    const [verb = "show"] = call.operands(0, 1).rest;
    if (verb !== "show" && verb !== "prune")
      throw new PatchqError("usage", `cache has no subcommand ${verb}`, { hint: "use show or prune" });
    const { cache } = await import("../../commands/cache.js");
    const result = await cache({
      days: verb === "show" ? undefined : call.flags.all ? 0 : (wholeNumber("--days", call.flags.days, 0) ?? 30),
    });
    return call.print(result, () => cacheLines(result));
  },
});

function cacheLines({ path, upstreams }: CacheListing): string[] {
  const kept = upstreams.filter(({ pruned }) => !pruned);
  const size = formatSize(kept.reduce((sum, { bytes }) => sum + bytes, 0));
  const rows = upstreams.map(({ upstream, bytes, lastUsed, pruned }) => [
    formatSize(bytes),
    pruned ? "pruned" : `used ${lastUsed.slice(0, 10)}`,
    upstream,
  ]);
  return [printable(`${path}: ${count(kept.length, "upstream")}, ${size}`), ...table(rows)];
}
