import { toBuffer, toText } from "../../base/bytes.js";
import { printable } from "../../base/text.js";
import type { PatchSummary } from "../../commands/list.js";
import type { HunkSummary } from "../../commands/show.js";
import { command } from "../command.js";
import { flag } from "../flags.js";
import { changeSize, patchLines, table } from "../views.js";

export const showCommand = command({
  name: "show",
  operands: "[NAME] PATCH",
  about: "Print one patch",
  flags: {
    stat: flag.boolean("--stat", "list its files instead"),
    hunks: flag.boolean("--hunks", "list its hunks instead, with the numbers that split takes"),
  },
  examples: ["show zlib 0002"],
  async run(call) {
    const { name, rest } = call.operands(1);
    const { show } = await import("../../commands/show.js");
    const { source, ...summary } = await show({ ...call.options, name, patch: rest[0] ?? "" });
    const { stdout } = call.terminal;
    if (call.isJson || call.flags.stat || call.flags.hunks)
      return call.print({ version: 1, ...summary, text: toText(source) }, () =>
        call.flags.hunks ? hunkLines(summary.hunks) : statLines(summary),
      );
    // A pipe gets the exact bytes, so that they can be applied. A terminal gets text with control characters escaped.
    if (stdout.isTTY || call.color) return call.print(undefined, () => patchLines(source, call.paint));
    stdout.write(toBuffer(source));
    return 0;
  },
});

function statLines({ file, subject, files }: PatchSummary): string[] {
  const rows = files.map((one) => [one.oldPath ? `${one.oldPath} => ${one.path}` : one.path, changeSize([one])]);
  return [printable(subject ? `${file}: ${subject}` : file), ...table(rows)];
}

function hunkLines(hunks: HunkSummary[]): string[] {
  return table(
    hunks.map((hunk) => [
      String(hunk.number),
      hunk.line === undefined ? hunk.path : `${hunk.path}:${hunk.line}`,
      changeSize([hunk]),
      hunk.firstChange?.slice(0, 60) ?? "",
    ]),
  );
}
