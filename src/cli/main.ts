import fs from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { PatchqError } from "../base/error.js";
import { apply } from "../commands/apply.js";
import { Call, problemOf } from "./call.js";
import { COMMANDS, type CommandSpec, type Flag, GLOBAL_FLAGS } from "./commands.js";
import type { Terminal } from "./terminal.js";
import { VERSION } from "./version.js";

const NO_COMMAND: CommandSpec = { name: "patchq", operands: "", about: "", flags: [], examples: [] };

/** Runs the command line and returns the exit code. */
export async function main(argv: readonly string[], terminal: Terminal): Promise<number> {
  let call = new Call(NO_COMMAND, [], { json: argv.includes("--json") }, terminal);
  try {
    if (argv[0] === "__complete") return await (await import("./completions.js")).complete(argv.slice(1), terminal);
    const parsed = parse(argv, terminal);
    if (!parsed) return 0;
    const outputs = parsed.outputs();
    call = parsed;
    if (!fs.existsSync(call.options.cwd)) throw new PatchqError("usage", `there is no folder ${call.options.cwd}`);
    // Builds run `apply` every time, so it alone does not wait for the other commands to load.
    if (call.command.name === "apply" && outputs.length === 0)
      return await call.report(await apply({ ...call.flags, ...call.options, names: call.words }));
    return await (await import("./handlers.js")).handle(call);
  } catch (thrown) {
    return call.report({ version: 1, command: call.command.name, trees: [], error: problemOf(thrown) });
  }
}

/** Nothing, when help or the version was printed. */
function parse(argv: readonly string[], terminal: Terminal): Call | undefined {
  let call: Call | undefined;
  const program = new Command("patchq")
    .description("Keep a queue of patches on top of someone else's tree, and carry it across upstream releases.")
    .version(VERSION)
    .exitOverride()
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace(" [options]", "")}`,
    })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
      outputError: () => undefined,
    })
    .addHelpText("after", "\nExit codes: 0 done, 1 a finding, 2 could not run, 3 paused, 70 a bug, 130 interrupted.");
  for (const flag of GLOBAL_FLAGS) program.addOption(optionOf(flag));
  for (const spec of COMMANDS) {
    const command = program
      .command(spec.name)
      .description(spec.about)
      .usage(`${spec.operands} [options]`)
      .argument("[words...]");
    for (const flag of spec.flags) command.addOption(optionOf(flag));
    command.addHelpText("after", `\nExamples:\n${spec.examples.map((example) => `  patchq ${example}`).join("\n")}`);
    command.action((words: string[]) => {
      call = new Call(spec, words, command.optsWithGlobals(), terminal);
    });
  }
  try {
    // A bare --color is how most tools ask for it, and must not swallow the next word.
    const isWhen = (word?: string): boolean => word === "auto" || word === "always" || word === "never";
    program.parse(
      argv.length === 0
        ? ["--help"]
        : argv.map((word, n) => (word === "--color" && !isWhen(argv[n + 1]) ? "--color=always" : word)),
      { from: "user" },
    );
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) throw thrown;
    if (thrown.exitCode === 0) return undefined;
    const name = COMMANDS.find((spec) => argv.includes(spec.name))?.name;
    const message = thrown.code === "commander.help" ? "name a command" : thrown.message.replace(/^error: /, "");
    throw new PatchqError("usage", message, { hint: `see: patchq ${name ? `${name} ` : ""}--help` });
  }
  return call;
}

function optionOf({ spec, about, choices, repeats }: Flag): Option {
  const option = new Option(spec, repeats ? `${about}; repeatable` : about);
  if (choices) option.choices(choices);
  return repeats ? option.argParser((value: string, earlier: string[] = []) => [...earlier, value]) : option;
}
