// What people type from habit with git, quilt, StGit and npm, and what does that job here.

import fs from "node:fs";
import { resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import { shellWord } from "../base/text.js";
import type { Problem } from "../report/schema.js";
import { isTreeName, projectOf } from "../session/trees.js";
import { ifPossible } from "../system/files.js";
import { type Flags, namesOf } from "./flags.js";

/** A command line that failed. */
interface Attempt {
  command: { name: string; operands: string };
  words: readonly string[];
  typed: readonly string[];
  options: { cwd: string };
}

/** The other tools' commands, and the hint for them. */
const COMMAND_HABITS: [names: string, hint: string][] = [
  ["pop goto checkout switch", "to change an earlier patch, check out the tree at it: patchq edit PATCH"],
  ["push", "apply the whole queue with: patchq apply\nor, after an edit, go back to its top with: patchq refresh"],
  [
    "top applied unapplied next previous prev",
    "the whole queue is applied at once; see it with: patchq list\nsee where the tree is with: patchq status",
  ],
  ["series ls", "see the queue with: patchq list"],
  [
    "add",
    "edit any file without announcing it; put a new file into a patch with: patchq new -m MESSAGE --add FILE\nadd an upstream with: patchq init NAME SOURCE",
  ],
  ["commit record create patch-commit", "make a patch of the edits with: patchq new -m MESSAGE"],
  ["amend absorb fixup save", "put the edits into the patches that they belong to with: patchq refresh"],
  ["delete remove rm uninstall", "remove a patch with: patchq drop PATCH"],
  ["fold", "combine patches with: patchq squash PATCH"],
  ["files", "list a patch's files with: patchq show PATCH --stat"],
  ["patches annotate blame", "see which patches change a file with: patchq which FILE"],
  ["header reword describe", "change a patch's message with: patchq rename PATCH -m MESSAGE"],
  ["mv", "give a patch another name with: patchq rename PATCH FILE"],
  ["float sink reorder", "reorder the queue with: patchq move PATCH --before PATCH"],
  ["cherry-pick backport", "take an upstream commit with: patchq pick COMMIT"],
  ["am", "add a patch file or a mail with: patchq import FILE"],
  ["format-patch mail send-email", "write the queue as mail with: patchq export --format mbox"],
  ["pull update upgrade bump", "move to upstream's newest version with: patchq rebase"],
  ["fetch outdated", "see what upstream has, and what a bump would cost, with: patchq drift"],
  ["clone setup", "start with: patchq init NAME SOURCE"],
  ["install i ci sync patch", "make the tree, in which you can then edit, with: patchq apply"],
  [
    "reset restore revert stash clean",
    "save and discard the tree's edits with: patchq apply --force\ntake back the last command with: patchq undo",
  ],
  ["reflog history", "see what can be undone with: patchq log"],
  ...["continue", "skip", "abort", "mergetool"].map((name): [string, string] => [
    name,
    `it is an option: patchq resolve --${name}`,
  ]),
  ["version", "it is an option: patchq --version"],
];

/** Flags that patchq spells otherwise. The first that the command has is meant. */
const FLAG_HABITS: Record<string, string[]> = {
  "--onto": ["--to"],
  "--ref": ["--to"],
  "--tag": ["--ref", "--to"],
  "--rev": ["--ref", "--to"],
  "-b": ["--ref"],
  "-n": ["--dry-run"],
  "-f": ["--force"],
  "--quit": ["--abort"],
};

/** The flag that takes what git takes as an operand. */
const OPERAND_FLAGS: Record<string, string> = {
  rebase: "--to",
  drift: "--to",
  bisect: "--to",
  needed: "--to",
  review: "--since",
  merge: "--incoming",
  refresh: "--into",
};

export function commandHabit(word: string): string | undefined {
  return COMMAND_HABITS.find(([names]) => names.split(" ").includes(word))?.[1];
}

export function flagHabit(command: { name: string; flags: Flags }, typed: readonly string[]): string | undefined {
  if (command.name === "rebase" && typed.some((word) => word === "-i" || word === "--interactive"))
    return "each change to the queue is a command: move, squash, split, edit, rename or drop; see: patchq help";
  const own = Object.values(command.flags).flatMap(namesOf);
  const respelled = typed.map((word) => {
    const [flag = word] = word.split("=");
    const meant =
      !own.includes(flag) && Object.hasOwn(FLAG_HABITS, flag) && FLAG_HABITS[flag]?.find((one) => own.includes(one));
    return meant ? meant + word.slice(flag.length) : word;
  });
  return respelled.some((word, n) => word !== typed[n]) ? `did you mean: ${commandLine(respelled)}` : undefined;
}

/** An error with a better cause and hint, if the operands are as another tool would take them. */
export function withOperandHabit(problem: Problem, call: Attempt): Problem {
  const habit = call.command.name === "init" ? sourceHabit : problem.code === "unknown-patch" ? fileHabit : treeHabit;
  return { ...problem, ...habit(problem, call) };
}

type Better = Partial<Pick<Problem, "message" | "hint">> | undefined;

/** quilt's `edit FILE`, and its like. */
function fileHabit(_: Problem, { words }: Attempt): Better {
  const file = words.at(-1) ?? "";
  if (!hasEnding(file) || isPatchName(file)) return undefined;
  return { hint: `edit files with any editor; see which patches change one with: ${commandLine(["which", file])}` };
}

function treeHabit({ code }: Problem, { command, words, typed, options }: Attempt): Better {
  const [word, { name, operands }] = [words.at(-1), command];
  const takesOnlyTrees = ["", "[NAME]", "[NAME…]"].includes(operands);
  const trees = ifPossible(() => projectOf(options).names());
  if (word === undefined || !takesOnlyTrees || !trees || !["usage", "unknown-tree"].includes(code)) return undefined;
  const named = words.slice(0, -1);
  if (operands === "" && isTreeName(word, options))
    return { hint: `${name} covers the whole project: ${commandLine([name])}` };
  if (isTreeName(word, options) || !named.every((one) => isTreeName(one, options))) return undefined;
  // A slip of the fingers has its hint already.
  const isSlip = (tree: string): boolean =>
    hasEnding(tree) === hasEnding(word) && distance(tree, word) <= Math.min(2, Math.ceil(tree.length / 2));
  if (trees.some(isSlip)) return undefined;
  const isFile = /[/.]/.test(word) && !word.includes("..");
  // A distribution's packages are not listed here, so a plain word is more likely one of those, misspelt.
  if (trees.length === 0 && named.length === 0 && /^[a-z][\w+-]*$/.test(word)) return undefined;
  const message = `${word} is not the name of a tree`;
  const flag = OPERAND_FLAGS[name];
  if (flag && !typed.includes(flag)) {
    const value = name === "review" ? word.replace(/(?<!\.)\.\.(HEAD)?$|(?<=\.\.\.)HEAD$/, "") : word;
    const needsName = named.length === 0 && trees.length !== 1 && operands === "[NAME]";
    const meant = typed.toSpliced(typed.lastIndexOf(word), 1, ...(needsName ? ["NAME"] : []), flag, value);
    const orEdits = name === "refresh" && fs.existsSync(resolve(options.cwd, word)) && !isPatchName(word);
    return {
      message,
      hint: orEdits
        ? `it takes all edits: ${commandLine(["refresh", ...named])}`
        : `did you mean: ${commandLine(meant)}`,
    };
  }
  if (isPatchName(word) && name === "apply")
    return { message, hint: `add a patch to the queue with: ${commandLine(["import", ...named, word])}` };
  if (!["diff", "status", "list", "log"].includes(name)) return undefined;
  if (isPatchName(word) || /^\d+$/.test(word))
    return { message, hint: `print a patch with: ${commandLine(["show", ...named, word])}` };
  const all = `${name} covers the whole tree: ${commandLine(operands ? [name, ...named] : [name])}`;
  return {
    message,
    hint: isFile ? `${all}\nsee which patches change a file with: ${commandLine(["which", word])}` : all,
  };
}

/** `init` with a source as npm, pip or a forge's own tool names it, with no name, or with a version after it. */
function sourceHabit({ code }: Problem, { words, typed, options }: Attempt): Better {
  const [first, second, third, ...more] = words;
  if (first === undefined || more.length > 0) return undefined;
  const given = second ?? first;
  const exists = fs.existsSync(resolve(options.cwd, given));
  const source = (exists ? undefined : spelledOut(given)) ?? given;
  const isMisplaced =
    code === "usage" && (second === undefined || (third !== undefined && !typed.includes("--patches")));
  const isSourceAlone = second === undefined && (exists || /[/@=]/.test(given));
  if (second === undefined ? !isSourceAlone : source === given && !isMisplaced) return undefined;
  const name = second === undefined ? [nameOf(source)] : [];
  let meant = typed.toSpliced(typed.lastIndexOf(given), 1, ...name, source);
  if (third !== undefined && isMisplaced) {
    const flag = fs.existsSync(resolve(options.cwd, third)) ? "--patches" : "--ref";
    meant = meant.toSpliced(meant.lastIndexOf(third), 0, flag);
  }
  const hint = `did you mean: ${commandLine(meant)}`;
  return isMisplaced ? { hint } : { message: `there is no file or folder ${given}`, hint };
}

function spelledOut(source: string): string | undefined {
  const [, scope = "", npm] =
    /^(?:npm:)?(?:@([\w.-]+\/))?([\w.-]+@\d[\w.+-]*|(?<=^(?:npm:|@).*)[\w.-]+)$/.exec(source) ?? [];
  if (npm) return `pkg:npm/${scope && `%40${scope}`}${npm}`;
  if (/^[\w.-]+==\d[\w.!+-]*$/.test(source)) return `pkg:pypi/${source.replace("==", "@")}`;
  return /^(github|gitlab)\.com\/[\w.-]+\/[\w./-]+$/.test(source) ? `https://${source}` : undefined;
}

function nameOf(source: string): string {
  return /^[a-z]\w*(?:-[a-z]\w*)*/i.exec(source.split("/").findLast(Boolean) ?? "")?.[0] ?? "NAME";
}

function hasEnding(word: string): boolean {
  return /\.[a-z]\w*$/i.test(word);
}

function isPatchName(word: string): boolean {
  return /\.(patch|diff|mbox)$/.test(word);
}

function commandLine(words: readonly string[]): string {
  return ["patchq", ...words.map(shellWord)].join(" ");
}
