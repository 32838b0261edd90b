import fs from "node:fs";
import { CommanderError, Option, Command as Parser } from "commander";
import { PatchqError } from "../base/error.js";
import { Call, problemOf } from "./call.js";
import type { Command } from "./command.js";
import { type Flag, type Flags, GLOBAL_FLAGS, type Values } from "./flags.js";
import { commandHelp, programHelp } from "./help.js";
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
    const parsed = await parse(argv, terminal);
    if (!parsed) return 0;
    parsed.call.typed = argv;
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
async function parse(argv: readonly string[], terminal: WatchedTerminal): Promise<Parsed | undefined> {
  let parsed: Parsed | undefined;
  const program = new Parser("patchq")
    .version(VERSION)
    .exitOverride()
    .helpCommand(false)
    .configureHelp({ formatHelp: (parser) => helpOn(parser.name(), false) })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
      outputError: () => undefined,
    });
  for (const flag of Object.values(GLOBAL_FLAGS)) program.addOption(optionOf(flag));
  for (const spec of COMMANDS) {
    const command = program.command(spec.name).argument("[words...]");
    for (const flag of Object.values(spec.flags)) command.addOption(optionOf(flag));
    command.action((words: string[]) => {
      parsed = { command: spec, call: new Call(spec, words, command.optsWithGlobals(), terminal) };
    });
  }
  program
    .command("help")
    .argument("[command]")
    .action((name?: string) => {
      // An unknown name fails as it would without `help`.
      if (name !== undefined && name !== "help" && !COMMANDS.some((spec) => spec.name === name))
        program.parse(["--", name], { from: "user" });
      terminal.stdout.write(helpOn(name, true));
    });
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
    throw await usageError(thrown, argv, program.args[0]);
  }
  return parsed;
}

function helpOn(name: string | undefined, isFull: boolean): string {
  const command = COMMANDS.find((spec) => spec.name === name);
  return command ? commandHelp(command, isFull) : programHelp(isFull);
}

async function usageError({ code, message }: CommanderError, argv: readonly string[], word = ""): Promise<PatchqError> {
  const command = COMMANDS.find(({ name }) => name === word);
  const { commandHabit, flagHabit } = await import("./habits.js");
  const habit = command ? code === "commander.unknownOption" && flagHabit(command, argv) : commandHabit(word);
  const said = code === "commander.help" ? "name a command" : message.replace(/^error: /, "");
  // The parser's guess goes by spelling alone, and takes pop for drop.
  if (habit) return new PatchqError("usage", said.replace(/\n.*/s, ""), { hint: habit });
  return new PatchqError("usage", said, { hint: `see: patchq ${command ? `help ${command.name}` : "--help"}` });
}

function optionOf({ spec, about, choices, repeats }: Flag): Option {
  const option = new Option(spec, repeats ? `${about}; repeatable` : about);
  if (choices) option.choices(choices);
  return repeats ? option.argParser((value: string, earlier: string[] = []) => [...earlier, value]) : option;
}
