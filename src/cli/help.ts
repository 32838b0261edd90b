import type { Command } from "./command.js";
import { type Flag, GLOBAL_FLAGS, namesOf, PAUSE_FLAGS } from "./flags.js";
import { COMMANDS, GROUPS } from "./table.js";

const WIDTH = 80;
const SHORT_EXAMPLES = 2;
/** The parser itself handles the last two. */
const EVERY_COMMAND: Flag[] = [
  ...Object.values(GLOBAL_FLAGS),
  { spec: "-h, --help", about: "print the short help" },
  { spec: "-V, --version", about: "print patchq's version" },
];

/** `patchq --help` explains the everyday commands and names the others. `patchq help` explains all. */
export function programHelp(isFull: boolean): string {
  const indent = 4 + Math.max(...COMMANDS.map(({ name }) => name.length));
  const explained = GROUPS.filter(({ isEveryday }) => isEveryday || isFull);
  const named = GROUPS.filter((group) => !explained.includes(group));
  return paragraphs([
    ["Keep patches on top of someone else's code, and carry them to each new release."],
    ["Usage: patchq COMMAND [options]"],
    ...explained.map(({ title, commands }) => [
      `${title}:`,
      ...rows(
        commands.map(([{ name }, summary]) => [name, summary]),
        indent,
      ),
    ]),
    named.flatMap(({ title, commands }) => wrapped(`${title}: `, commands.map(([{ name }]) => name).join(", "))),
    ...(isFull
      ? [
          ["Options of every command:", ...flagRows(EVERY_COMMAND)],
          wrapped("Exit codes: ", "0 done, 1 a finding, 2 could not run, 3 paused, 70 a bug, 130 interrupted"),
        ]
      : []),
    [
      "For one command: patchq COMMAND --help",
      ...(isFull ? [] : ["For all commands and their shared options: patchq help"]),
    ],
  ]);
}

/** `patchq VERB --help` has the common flags, and `patchq help VERB` has all. */
export function commandHelp(command: Command, isFull: boolean): string {
  const { name, operands, about } = command;
  const examples = isFull ? command.examples : command.examples.slice(0, SHORT_EXAMPLES);
  const { own, shared, pausing } = flagsOf(command);
  const sections: [string, Flag[]][] = isFull
    ? [
        ["Options", [...own, ...shared]],
        ["Options of every command that can pause", pausing],
        ["Options of every command", EVERY_COMMAND],
      ]
    : [["Common options", commonFlags(command, examples)]];
  return paragraphs([
    [["Usage: patchq", name, operands, "[options]"].filter(Boolean).join(" ")],
    wrapped("", `${about}.`),
    operands.startsWith("[NAME") ? wrapped("", nameNote(operands)) : [],
    ...sections.map(([title, flags]) => (flags.length > 0 ? [`${title}:`, ...flagRows(flags)] : [])),
    ["Examples:", ...examples.map((example) => `  patchq ${example}`)],
    isFull ? [] : [`For all options: patchq help ${name}`],
  ]);
}

/** A command's flags: those that only it has, those that others have too, and the set for a pause. */
export function flagsOf({ flags }: Command): Record<"own" | "shared" | "pausing", Flag[]> {
  const [all, forPause] = [Object.values(flags), Object.values<Flag>(PAUSE_FLAGS)];
  const pausing = forPause.every((flag) => all.includes(flag)) ? forPause : [];
  const rest = all.filter((flag) => !pausing.includes(flag));
  const isShared = (flag: Flag): boolean =>
    COMMANDS.filter((one) => Object.values(one.flags).includes(flag)).length > 1;
  return { own: rest.filter((flag) => !isShared(flag)), shared: rest.filter(isShared), pausing };
}

function commonFlags(command: Command, examples: readonly string[]): Flag[] {
  const { own, shared } = flagsOf(command);
  const common = command.common?.map((key) => command.flags[key]) ?? [...own, ...shared];
  const words = examples.join(" ").split(" ");
  return Object.values({ ...command.flags, ...GLOBAL_FLAGS }).filter(
    (flag) => common.includes(flag) || namesOf(flag).some((name) => words.includes(name)),
  );
}

function nameNote(operands: string): string {
  const tree = `NAME is a tree; by default the one that you are in, or else ${operands.startsWith("[NAME…]") ? "all" : "the only one"}.`;
  return operands.includes("PATCH") ? `${tree} PATCH is a patch's number, or a part of its name.` : tree;
}

function flagRows(flags: readonly Flag[]): string[] {
  const described = ({ about, choices, repeats }: Flag): string =>
    `${about}${choices ? `: ${choices.join(", ")}` : ""}${repeats ? "; repeatable" : ""}`;
  return rows(
    flags.map((flag) => [flag.spec, described(flag)]),
    4 + Math.max(...flags.map(({ spec }) => spec.length)),
  );
}

function rows(pairs: readonly [term: string, text: string][], indent: number): string[] {
  return pairs.flatMap(([term, text]) => wrapped(`  ${term}`.padEnd(indent), text));
}

function wrapped(lead: string, text: string): string[] {
  const lines = text.match(new RegExp(`\\S(?:.{0,${WIDTH - lead.length - 1}}(?= |$)|\\S*)`, "g")) ?? [];
  return lines.map((line, index) => (index === 0 ? lead : " ".repeat(lead.length)) + line);
}

function paragraphs(parts: readonly string[][]): string {
  return `${parts.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n")}\n`;
}
