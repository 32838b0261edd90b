import { resolve } from "node:path";
import { Project } from "../manifest/project.js";
import { recipeNames } from "../manifest/recipes/catalog.js";
import { loadManifest } from "../session/trees.js";
import type { Command } from "./command.js";
import { type Flag, GLOBAL_FLAGS, namesOf } from "./flags.js";
import { COMMANDS } from "./table.js";
import type { Terminal } from "./terminal.js";

/** Prints the completions of the last word. */
export function complete(words: readonly string[], terminal: Terminal): number {
  const current = words.at(-1) ?? "";
  const offers = candidates(words.slice(0, -1), current, terminal.cwd).filter((word) => word.startsWith(current));
  terminal.stdout.write(offers.map((word) => `${word}\n`).join(""));
  return 0;
}

function candidates(before: readonly string[], current: string, start: string): string[] {
  const operands: string[] = [];
  let [cwd, command, waiting]: [string, Command | undefined, Flag | undefined] = [start, undefined, undefined];
  const flags = (): Flag[] => Object.values({ ...command?.flags, ...GLOBAL_FLAGS });
  // Bash passes `--flag=value` as three words.
  for (const word of before.filter((typed) => typed !== "=")) {
    if (waiting?.spec.startsWith("-C")) cwd = resolve(cwd, word);
    if (waiting) waiting = undefined;
    else if (word.startsWith("-"))
      waiting = flags().find((flag) => flag.spec.includes("<") && namesOf(flag).includes(word));
    else if (command) operands.push(word);
    else command = COMMANDS.find(({ name }) => name === word);
  }
  const project = Project.find(cwd) ?? Project.host(cwd);
  const manifests = project?.names() ?? [];
  const trees = project && manifests.length === 0 ? recipeNames(project) : manifests;
  const named = trees.filter((name) => name === operands[0]);
  const patches = (): string[] =>
    (named.length > 0 || (trees !== manifests && trees.length > 1) ? named : trees).flatMap((name) =>
      project ? loadManifest(project, name).patches.map(({ file }) => file) : [],
    );
  if (waiting) return waiting.completes === "patch" ? patches() : [...(waiting.choices ?? [])];
  if (current.startsWith("-"))
    return [
      ...flags()
        .flatMap(namesOf)
        .filter((name) => name.startsWith("--")),
      "--help",
    ];
  if (!command) return COMMANDS.map(({ name }) => name);

  const expected = command.operands.split(" ");
  const [first = ""] = expected;
  if (first.includes("|")) return operands.length === 0 ? first.replace(/[[\]]/g, "").split("|") : [];
  if (first === "[NAME…]") return trees.filter((name) => !operands.includes(name));
  if (first !== "[NAME]") return [];
  const next = expected[operands.length - named.length + 1] ?? (expected.at(-1)?.endsWith("…") ? expected.at(-1) : "");
  const offersPatches = next?.startsWith("PATCH") && (operands.length > 0 || trees.length === 1);
  return [...(operands.length === 0 ? trees : []), ...(offersPatches ? patches() : [])];
}
