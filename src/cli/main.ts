import fs from "node:fs";
import { CommanderError, Option, Command as Parser } from "commander";
import { PatchqError } from "../base/error.js";
import { Call, problemOf } from "./call.js";
import type { Command } from "./command.js";
import { type Flag, type Flags, GLOBAL_FLAGS, type Values } from "./flags.js";
import { COMMANDS } from "./table.js";
import { type Terminal, type WatchedTerminal, watched } from "./terminal.js";
import { VERSION } from "./version.js";

interface Parsed {
  command: Command;
  call: Call<Values<Flags>>;
}

/** Runs the command line and returns the exit code. */
export async function main(argv: readonly string[], given: Terminal): Promise<number> {
  const terminal = watched(given);
  let call: Call = new Call({ name: "patchq", operands: "" }, [], { json: argv.includes("--json") }, terminal);
  try {
    if (argv[0] === "__complete") return await (await import("./completions.js")).complete(argv.slice(1), terminal);
    const parsed = parse(argv, terminal);
    if (!parsed) return 0;
    const outputs = parsed.call.outputs();
    call = parsed.call;
    if (!fs.existsSync(call.options.cwd)) throw new PatchqError("usage", `there is no folder ${call.options.cwd}`);
    if (outputs.length > 0) await (await import("./output-guard.js")).guardOutputs(call.options.cwd, outputs);
    const [first] = call.words;
    if (first !== undefined && call.command.operands.startsWith("[NAME] "))
      call.startsWithTree = (await import("../session/trees.js")).isTreeName(first, call.options);
    return await terminal.line.during(() => parsed.command.run(parsed.call));
  } catch (thrown) {
    return call.report({ version: 1, command: call.command.name, trees: [], error: problemOf(thrown) });
  }
}

/** Returns nothing when help or the version was printed. */
function parse(argv: readonly string[], terminal: WatchedTerminal): Parsed | undefined {
  let parsed: Parsed | undefined;
  const program = new Parser("patchq")
    .description("Keep a queue of patches on top of someone else's tree, and rebase it onto new upstream releases.")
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
  for (const flag of Object.values(GLOBAL_FLAGS)) program.addOption(optionOf(flag));
  for (const spec of COMMANDS) {
    const command = program
      .command(spec.name)
      .description(spec.about)
      .usage(`${spec.operands} [options]`)
      .argument("[words...]");
    for (const flag of Object.values(spec.flags)) command.addOption(optionOf(flag));
    command.addHelpText("after", `\nExamples:\n${spec.examples.map((example) => `  patchq ${example}`).join("\n")}`);
    command.action((words: string[]) => {
      parsed = { command: spec, call: new Call(spec, words, command.optsWithGlobals(), terminal) };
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
  return parsed;
}

function optionOf({ spec, about, choices, repeats }: Flag): Option {
  const option = new Option(spec, repeats ? `${about}; repeatable` : about);
  if (choices) option.choices(choices);
  return repeats ? option.argParser((value: string, earlier: string[] = []) => [...earlier, value]) : option;
}
