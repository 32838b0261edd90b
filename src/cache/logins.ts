// One command runs git several times, and each would ask for the password. So git may not ask: patchq asks once, through
// `git credential`, and hands the answer to each git as a credential helper of last resort. It is never on disk.
import { fromText, toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { type GitOptions, git, type Setting } from "../git/run.js";

export const NO_PROMPTS = { GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "" };

/** What git would have asked the password for: a server, a proxy or a client certificate. */
export function wantedLogin(stderr: string): string | undefined {
  return /^fatal: could not read (?:Username|Password) for '(.*)': /m.exec(stderr)?.[1];
}

export class Logins {
  private readonly asked = new Map<string, Promise<void>>();
  private readonly answers = new Map<string, string>();
  /** There is one terminal, so prompts take turns. */
  private prompting: Promise<unknown> = Promise.resolve();

  /** The helpers that give the answers so far. Git offers one that works to the user's own helpers, to store. */
  helpers(): { known: ReadonlySet<string>; secrets: Setting[]; env: Record<string, string> } {
    const answers = [...this.answers];
    return {
      known: new Set(this.answers.keys()),
      secrets: answers.map(([url], n) => ({
        key: `credential.${url}.helper`,
        value: `!f() { test "$1" != get || printf '%s' "$PATCHQ_LOGIN_${n}"; }; f`,
      })),
      env: Object.fromEntries(answers.map(([, answer], n) => [`PATCHQ_LOGIN_${n}`, answer])),
    };
  }

  ask(url: string, options: GitOptions): Promise<void> {
    return getOrCreate(this.asked, url, () => {
      const fill = async (): Promise<void> => {
        const answer = await git(["credential", "fill"], { ...options, input: fromText(`url=${url}\n\n`) });
        this.answers.set(url, toText(answer));
      };
      const asking = this.prompting.then(fill);
      this.prompting = asking.catch(() => undefined);
      return asking;
    });
  }
}
