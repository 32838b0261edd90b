import * as z from "zod/mini";
import { ERROR_CODES } from "../base/error.js";
import { FINDING_CODES, WARNING_CODES } from "../base/warnings.js";
import type { Command } from "../cli/command.js";
import { type Flag, GLOBAL_FLAGS, namesOf, PAUSE_FLAGS } from "../cli/flags.js";
import { flagsOf } from "../cli/help.js";
import { COMMANDS, GROUPS } from "../cli/table.js";
import { typedManifestSchema } from "../manifest/schema.js";
import { reportSchema } from "../report/schema.js";

/** The files under docs/ that are made from the code, by path. A test fails when one is out of date. */
export function generatedFiles(): Record<string, string> {
  // As input, an object may have further fields, which lets a later release add some to a report.
  const schema = (title: string, type: z.ZodMiniType): string =>
    `${JSON.stringify({ title, ...z.toJSONSchema(type, { io: "input" }) }, null, 2)}\n`;
  return {
    "docs/commands.md": commandReference(),
    "docs/schemas/manifest.json": schema("patchq manifest", typedManifestSchema()),
    "docs/schemas/report.json": schema("patchq report", reportSchema),
  };
}

function commandReference(): string {
  const cell = (text: string): string => text.replace(/[|*]/g, "\\$&");
  const table = (heads: string[], rows: string[][]): string =>
    [heads, heads.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
  const flagRow = ({ spec, about, choices, repeats }: Flag): string[] => [
    `\`${spec}\``,
    cell(
      `${about}${choices ? `: ${choices.map((choice) => `\`${choice}\``).join(", ")}` : ""}${repeats ? "; repeatable" : ""}`,
    ),
  ];
  const options = (flags: Flag[]): string[] =>
    flags.length > 0 ? [table(["Option", "Effect"], flags.map(flagRow))] : [];
  const forPause = Object.values<Flag>(PAUSE_FLAGS);
  const shared = [...new Set(COMMANDS.flatMap((command) => flagsOf(command).shared))];
  const alsoTakes = (command: Command): string[] => {
    const flags = flagsOf(command);
    const link = (flag: Flag): string =>
      `[\`${namesOf(flag).at(-1)}\`](#${forPause.includes(flag) ? "options-of-every-command-that-can-pause" : "other-shared-options"})`;
    const pausing =
      flags.pausing.length > 0 ? ["[the options for a pause](#options-of-every-command-that-can-pause)"] : [];
    const links = [...flags.shared.map(link), ...pausing];
    return links.length > 0 ? [`Shared options: ${links.join(", ")}.`] : [];
  };
  const codes = (meanings: Record<string, string>): string =>
    table(
      ["Code", "Meaning"],
      Object.entries(meanings).map(([code, meaning]) => [`\`${code}\``, meaning]),
    );
  const parts = [
    "# Commands",
    "<!-- Made from src/cli/commands/ by `npm run docs`. -->",
    `The project's root is the nearest folder at or above the current one that holds \`manifests/\`. With no \`NAME\`, a
command takes the tree that the current folder is in, or else all trees (or the only one). A \`PATCH\` is a file name, a
part of a name that only one patch has, or a number: a place in the queue from 1, or the number that a name begins with.
A number that could mean two patches is an error. Results go to standard output; progress, warnings
and hints go to standard error.`,
    table(
      ["Group", "Commands"],
      GROUPS.map(({ title, commands }) => [title, commands.map(([{ name }]) => `[${name}](#${name})`).join(", ")]),
    ),
    "## Options of every command",
    ...options(Object.values(GLOBAL_FLAGS)),
    "## Options of every command that can pause",
    ...options(forPause),
    "## Other shared options",
    ...options(shared.filter((flag) => !forPause.includes(flag))),
    ...COMMANDS.flatMap((command) => [
      `## ${command.name}`,
      `\`${`patchq ${command.name} ${command.operands}`.trim()}\``,
      `${command.about}.`,
      ...options(flagsOf(command).own),
      ...alsoTakes(command),
      ["```sh", ...command.examples.map((example) => `patchq ${example}`), "```"].join("\n"),
    ]),
    "## Exit codes",
    table(
      ["Code", "Meaning"],
      [
        ["0", "Done, or nothing found"],
        ["1", "A finding: a hunk does not apply, drift needs a person, or a check failed"],
        ["2", "Could not run"],
        ["3", "Paused for a person"],
        ["70", "A bug in patchq"],
        ["130", "Interrupted"],
      ],
    ),
    "## Error codes",
    "An error names its code in brackets, and in JSON as `error.code`.",
    codes(ERROR_CODES),
    "## Finding codes",
    "In JSON, each of `problems` has one of these as its `code`, or the code of a warning or an error.",
    codes(FINDING_CODES),
    "## Warning codes",
    "In JSON, each of `warnings` has a `code`. An error that does not stop the command is a warning with the error's code.",
    codes(WARNING_CODES),
  ];
  return `${parts.join("\n\n")}\n`;
}
