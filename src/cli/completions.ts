import { resolve } from "node:path";
import { PatchqError } from "../base/error.js";
import { Project } from "../manifest/project.js";
import { loadManifest } from "../session/trees.js";
import { COMMANDS, type CommandSpec, type Flag, GLOBAL_FLAGS } from "./commands.js";
import type { Terminal } from "./terminal.js";

/** Each script only relays the words to `patchq __complete`, and offers files when that offers nothing. */
const SCRIPTS: Record<string, string> = {
  bash: `_patchq() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(patchq __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _patchq patchq
`,
  zsh: `#compdef patchq
_patchq() {
  local -a found
  found=(\${(f)"$(patchq __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _patchq ]]; then _patchq "$@"; else compdef _patchq patchq; fi
`,
  fish: `function __patchq_complete
    set -l current (commandline -ct)
    set -l found (patchq __complete (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c patchq -f -a '(__patchq_complete)'
`,
};

export function completionScript(shell: string): string {
  if (Object.hasOwn(SCRIPTS, shell)) return SCRIPTS[shell] ?? "";
  throw new PatchqError("usage", `there are no completions for ${shell}`, { hint: "say bash, zsh or fish" });
}

/** Prints what may stand for the last of the words. */
export function complete(words: readonly string[], terminal: Terminal): number {
  const current = words.at(-1) ?? "";
  const offers = candidates(words.slice(0, -1), current, terminal.cwd).filter((word) => word.startsWith(current));
  terminal.stdout.write(offers.map((word) => `${word}\n`).join(""));
  return 0;
}

function candidates(before: readonly string[], current: string, start: string): string[] {
  const operands: string[] = [];
  let [cwd, command, waiting]: [string, CommandSpec | undefined, Flag | undefined] = [start, undefined, undefined];
  const flags = (): Flag[] => [...(command?.flags ?? []), ...GLOBAL_FLAGS];
  const namesOf = ({ spec }: Flag): string[] => spec.split(/[, ]+/).filter((part) => part.startsWith("-"));
  // Bash hands `--flag=value` over as three words.
  for (const word of before.filter((typed) => typed !== "=")) {
    if (waiting?.spec.startsWith("-C")) cwd = resolve(cwd, word);
    if (waiting) waiting = undefined;
    else if (word.startsWith("-"))
      waiting = flags().find((flag) => flag.spec.includes("<") && namesOf(flag).includes(word));
    else if (command) operands.push(word);
    else command = COMMANDS.find(({ name }) => name === word);
  }
  const project = Project.find(cwd);
  const trees = project?.names() ?? [];
  const named = trees.filter((name) => name === operands[0]);
  const patches = (): string[] =>
    (named.length > 0 ? named : trees).flatMap((name) =>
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

  const regions = command.operands.split(" ");
  const [first = ""] = regions;
  if (first.includes("|")) return operands.length === 0 ? first.replace(/[[\]]/g, "").split("|") : [];
  if (first === "[NAME…]") return trees.filter((name) => !operands.includes(name));
  if (first !== "[NAME]") return [];
  const slot = regions[operands.length - named.length + 1] ?? (regions.at(-1)?.endsWith("…") ? regions.at(-1) : "");
  const offersPatches = slot?.startsWith("PATCH") && (operands.length > 0 || trees.length === 1);
  return [...(operands.length === 0 ? trees : []), ...(offersPatches ? patches() : [])];
}
