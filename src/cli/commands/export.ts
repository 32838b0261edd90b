import { toBuffer } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { Call } from "../call.js";
import { command } from "../command.js";
import { flag, variant } from "../flags.js";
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
    patch: { ...flag.list("--patch <patch>", "only this patch, with upstream's paths"), completes: "patch" },
    onto: flag.string("--onto <ref>", "rebase the export onto this version of upstream, with upstream's paths"),
    variant,
    inPlace: flag.boolean("--in-place", "regenerate every patch file, so that it applies with no offset or fuzz"),
    force: flag.boolean("--force", "overwrite existing files or an existing branch"),
  },
  common: ["format", "output", "patch"],
  examples: [
    "export zlib --format quilt -o debian/patches",
    "export zlib --patch 0003 --onto master",
    "export zlib --in-place",
  ],
  async run(call) {
    const { name } = call.operands(0);
    const { inPlace, format, branch, force, patch: patches, onto } = call.flags;
    const output = call.flags.output === "-" ? undefined : call.flags.output;
    if (inPlace && (format || output || branch || patches?.length || onto !== undefined))
      throw new PatchqError(
        "usage",
        "--in-place rewrites the queue's own files, so it takes no --format, --output, --patch or --onto",
      );
    const { exportQueue, regenerate } = await import("../../commands/export/export.js");
    if (inPlace) return call.report(await regenerate({ ...call.options, name, force }));
    const isPiped = !output && (format ? format !== "branch" : !branch);
    if (call.isJson && isPiped) throw new PatchqError("usage", "with --json, name a file for the export with --output");
    const { report, bytes } = await exportQueue({
      ...call.options,
      name,
      format,
      output,
      branch,
      force,
      patches,
      onto,
    });
    if (bytes === undefined) {
      // A report of findings must not reach `git am`, or be saved as the patch.
      const isMail = isPiped && (patches?.length || onto !== undefined);
      const terminal = { ...call.terminal, stdout: call.terminal.stderr };
      return (isMail ? new Call(call.command, call.words, call.flags, terminal) : call).report(report);
    }
    call.warn(report.trees.flatMap((tree) => tree.warnings));
    if (call.terminal.stdout.isTTY) return call.print(undefined, () => patchLines(bytes, call.paint));
    call.terminal.stdout.write(toBuffer(bytes));
    return 0;
  },
});
