import { toBuffer } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { command } from "../command.js";
import { flag } from "../flags.js";
import { patchLines } from "../views.js";

export const exportCommand = command({
  name: "export",
  operands: "[NAME]",
  about: "Write the queue for other tools, or regenerate the patch files",
  flags: {
    format: flag.choice("--format <form>", "the format (default: patches with --output, otherwise mbox)", [
      "patches",
      "mbox",
      "quilt",
      "diff",
      "branch",
    ]),
    output: flag.string(
      "-o, --output <path>",
      "the folder, file or repository to write to (default: standard output, or the checkout)",
    ),
    branch: flag.string("--branch <name>", "the branch's name (default: NAME-patches)"),
    inPlace: flag.boolean("--in-place", "regenerate every patch file, so that it applies with no offset or fuzz"),
    force: flag.boolean("--force", "overwrite existing files or an existing branch"),
  },
  examples: ["export zlib --format quilt -o debian/patches", "export zlib --in-place"],
  async run(call) {
    const { name } = call.operands(0);
    const { inPlace, format, branch, force } = call.flags;
    const output = call.flags.output === "-" ? undefined : call.flags.output;
    if (inPlace && (format || output || branch))
      throw new PatchqError("usage", "--in-place rewrites the queue's own files, so it takes no --format or --output");
    const { exportQueue, regenerate } = await import("../../commands/export/export.js");
    if (inPlace) return call.report(await regenerate({ ...call.options, name, force }));
    if (call.isJson && !output && (format ? format !== "branch" : !branch))
      throw new PatchqError("usage", "with --json, name a file for the export with --output");
    const { report, bytes } = await exportQueue({ ...call.options, name, format, output, branch, force });
    if (bytes === undefined) return call.report(report);
    call.warn(report.trees.flatMap((tree) => tree.warnings));
    if (call.terminal.stdout.isTTY) return call.print(undefined, () => patchLines(bytes, call.paint));
    call.terminal.stdout.write(toBuffer(bytes));
    return 0;
  },
});
