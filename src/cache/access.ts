import { addressOf, LOGIN } from "../base/address.js";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { redact, shellWord } from "../base/text.js";
import { type GitOptions, git } from "../git/run.js";
import { retrying, SILENCE_HINT, silenceSeconds } from "../system/patience.js";
import { FetchFailure, kindOfFailure, lacksObject } from "./fetch-failure.js";
import { HostConfig } from "./host-config.js";
import { Logins, NO_PROMPTS, wantedLogin } from "./logins.js";

export const LOCAL = /^(?:file:\/\/|\/|[A-Za-z]:[\\/])/;

/** Curl gets this much time to notice silence first: it then ends by itself, and leaves no process behind. */
const GRACE_SECONDS = 5;
const KEPT_STDERR = 1 << 14;
const NO_CONTACT = /fatal: (?:unable to access|Authentication failed)/;

type Request = GitOptions & { gitDir: string };

const accesses = new WeakMap<object, Access>();

/** How one command reaches git servers: with the host's settings, one prompt for each password, retries and a time limit. */
export class Access {
  readonly config: HostConfig;
  private readonly logins = new Logins();
  /** Servers that could not be reached. Asking again would make the user wait again. */
  private readonly down = new Map<string, FetchFailure>();

  private constructor(root: string) {
    this.config = new HostConfig(root);
  }

  /** Each command finds its project anew, so nothing here outlives a command. */
  static of(project: { readonly root: string }): Access {
    const access = accesses.get(project) ?? new Access(project.root);
    accesses.set(project, access);
    return access;
  }

  /** Runs a git command that talks to `url`. */
  async run(url: string, args: string[], request: Request): Promise<Bytes> {
    const known = this.down.get(url);
    if (known) throw known;
    try {
      return await retrying(
        () => this.loggedIn(url, args, request).catch((thrown) => Promise.reject(asFetchFailure(url, args, thrown))),
        (thrown) => (thrown instanceof FetchFailure && thrown.kind === "passing" && !LOCAL.test(url) ? 0 : undefined),
      );
    } catch (thrown) {
      // A server that failed in the middle of one request may still serve another.
      if (thrown instanceof FetchFailure && (thrown.kind === "silent" || NO_CONTACT.test(thrown.message)))
        this.down.set(url, thrown);
      throw thrown;
    }
  }

  private async loggedIn(url: string, args: string[], request: Request): Promise<Bytes> {
    const { cwd, secrets } = await this.config.optionsFor({ gitDir: request.gitDir, secrets: request.secrets });
    const user = { gitDir: request.gitDir, cwd, secrets: [...secrets, ...(request.secrets ?? [])], asUser: true };
    for (let mayPrompt = false; ; ) {
      const helpers = this.logins.helpers();
      let stderr = "";
      const options: GitOptions = {
        ...request,
        ...user,
        secrets: [...user.secrets, ...helpers.secrets],
        env: { ...helpers.env, ...(mayPrompt ? {} : NO_PROMPTS) },
        onStderr: (text) => {
          stderr = (stderr + text).slice(-KEPT_STDERR);
          request.onStderr?.(text);
        },
      };
      try {
        return await git(args, LOCAL.test(url) ? options : withTimeLimit(url, options));
      } catch (thrown) {
        const wanted = wantedLogin(stderr);
        if (!wanted || mayPrompt) throw thrown;
        // Where no helper can answer for patchq, git asks for itself.
        if (helpers.known.has(wanted) || !/^https?:/.test(wanted)) mayPrompt = true;
        else await this.logins.ask(wanted, user);
      }
    }
  }
}

/** Curl's limit covers only HTTP, and only once it has connected. So a git that prints nothing is stopped too. */
function withTimeLimit(url: string, options: GitOptions): GitOptions {
  const seconds = silenceSeconds();
  const message = `could not fetch from ${shown(url)}\nnothing came for ${seconds} s`;
  const silence = {
    seconds: seconds + GRACE_SECONDS,
    error: new FetchFailure("silent", message, { hint: SILENCE_HINT }),
  };
  return {
    ...options,
    config: ["http.lowSpeedLimit=1", `http.lowSpeedTime=${seconds}`, ...(options.config ?? [])],
    silence: options.silence === false ? false : silence,
  };
}

function asFetchFailure(url: string, args: readonly string[], thrown: unknown): unknown {
  if (!(thrown instanceof PatchqError) || thrown.code !== "git-failed") return thrown;
  const [kind, said] = [kindOfFailure(thrown.message, args), withoutPassword(thrown.message, url)];
  if (lacksObject(thrown.message))
    return new FetchFailure(kind, `${shown(url)} answers, but cannot send all of its files\n${said}`, {
      hint: "that repository is incomplete or damaged, as a partial mirror is; use another copy of it",
    });
  const hint =
    kind === "silent" ? SILENCE_HINT : `check the address and your access with: git ls-remote ${shellWord(shown(url))}`;
  return new FetchFailure(kind, `could not fetch from ${shown(url)}\n${said}`, { hint });
}

function shown(url: string): string {
  return redact(addressOf(url));
}

/** Git and curl quote parts of a login that they cannot parse. */
function withoutPassword(message: string, url: string): string {
  const login = LOGIN.exec(url.split("://")[1] ?? "")?.[0] ?? "";
  const password = login.slice(login.indexOf(":") + 1, -1);
  const parts = /[^\w%.~-]/.test(password) ? password.split(/[@/?#:\s"']/).filter((part) => part.length > 3) : [];
  return parts.reduce((text, part) => text.replaceAll(part, "***"), message);
}
