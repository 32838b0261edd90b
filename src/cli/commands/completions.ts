import { PatchqError } from "../../base/error.js";
import { command } from "../command.js";

export const completionsCommand = command({
  name: "completions",
  operands: "bash|zsh|fish",
  about: "Print a completion script for a shell",
  flags: {},
  examples: ["completions bash > ~/.local/share/bash-completion/completions/patchq"],
  async run(call) {
    const [shell = ""] = call.operands(1).rest;
    if (!Object.hasOwn(SCRIPTS, shell))
      throw new PatchqError("usage", `there are no completions for ${shell}`, { hint: "use bash, zsh or fish" });
    call.terminal.stdout.write(SCRIPTS[shell] ?? "");
    return 0;
  },
});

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
