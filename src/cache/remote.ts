import { addressOf } from "../base/address.js";
import { fromText, toText } from "../base/bytes.js";
import { hasCode, PatchqError } from "../base/error.js";
import type { Progress } from "../base/progress.js";
import { redact, shellWord } from "../base/text.js";
import { revParse } from "../git/repository.js";
import { type GitOptions, withoutNames } from "../git/run.js";
import { withEmptyRepository } from "../git/scratch.js";
import { hasCommit } from "../git/transfer.js";
import { lendTerminal } from "../system/terminal.js";
import { type Access, LOCAL } from "./access.js";
import { FetchFailure, isRefusal } from "./fetch-failure.js";
import { FROM_UPSTREAM, listPacks, markNewPacks } from "./link.js";

export interface Network {
  offline?: boolean;
  progress?: Progress;
}

export interface FetchOptions {
  depth?: number;
  /** Fetches file contents too, even for commits that are cached. */
  blobs?: boolean;
  /** The wanted objects are blobs, so there is no history to negotiate. */
  loose?: boolean;
}

const REMOTE = "patchq-upstream";
const NO_FILTERS = "filtering not recognized by server";
/** Progress is always asked for, since it shows that the server is alive. */
const ONLY_OBJECTS = [
  "--progress",
  "--no-tags",
  "--no-write-fetch-head",
  "--no-auto-gc",
  "--no-recurse-submodules",
  "--no-prune",
];

/** An upstream URL, as reached from one cache. The URL may hold credentials, so it is never written to disk. */
export class Remote {
  readonly shown: string;
  /** Whether a request of this run has reached the server. */
  hasAnswered = false;
  /** Git's dumb HTTP protocol has no shallow or partial fetches. */
  private isDumb = false;
  /** The URL after the user's `insteadOf`. */
  private address?: Promise<string>;

  constructor(
    private readonly gitDir: string,
    readonly url: string,
    private readonly network: Network,
    private readonly access: Access,
    /** This is the upstream that the cache is named for, and not a fork or a submodule. */
    private readonly isOwn = false,
  ) {
    this.shown = redact(addressOf(url));
    const fault = urlFault(url);
    if (fault) throw new PatchqError("usage", `${this.shown}: ${fault}`);
  }

  /**
   * The commit of each branch and tag. Only these flags make a server leave out the other refs, of which a forge has
   * one for each pull request: git applies patterns after the download. On this machine, `HEAD` comes at no extra cost.
   */
  async refs(): Promise<Map<string, string>> {
    const which = LOCAL.test(this.url)
      ? [REMOTE, "HEAD", "refs/heads/*", "refs/tags/*"]
      : ["--heads", "--tags", REMOTE];
    return parseRefs(await this.run(["ls-remote", ...which]));
  }

  /** `HEAD`, or another ref outside the branches and tags, such as a pull request's. */
  async ref(name: string): Promise<string | undefined> {
    if (/[*:?[\\^~]/.test(name)) return undefined;
    try {
      if (!LOCAL.test(this.url)) return await this.fetchTip(name);
    } catch (thrown) {
      if (!isRefusal(thrown)) throw thrown;
      if (thrown.message.includes("couldn't find remote ref")) return undefined;
    }
    return parseRefs(await this.run(["ls-remote", "--", REMOTE, name])).get(name);
  }

  /** A fetch can ask for one ref by name, which `ls-remote` cannot. */
  private fetchTip(name: string): Promise<string | undefined> {
    return this.withCommits([name], "--depth=1", (gitDir) => revParse(gitDir, "refs/tips/0"));
  }

  /**
   * Fetches commits without their folders into a temporary repository, which has each of `names` as `refs/tips/N`.
   * `limit` is git's option that says how far back to go.
   */
  withCommits<T>(names: readonly string[], limit: string, read: (gitDir: string) => Promise<T>): Promise<T> {
    return withEmptyRepository(async (gitDir) => {
      const args = ["fetch", ...ONLY_OBJECTS, "--filter=tree:0", limit, "--stdin", REMOTE];
      const onStderr = (text: string): void => {
        if (text.includes(NO_FILTERS)) throw new FetchFailure("refused", `${this.shown} would send every file`);
      };
      const input = fromText(names.map((name, index) => `${name}:refs/tips/${index}\n`).join(""));
      const config = [`remote.${REMOTE}.promisor=true`, ...(await this.localServer("uploadpack.allowFilter=true"))];
      await this.run(args, { gitDir, input, onStderr, config });
      return read(gitDir);
    });
  }

  async fetch(refspecs: readonly string[], options: FetchOptions): Promise<void> {
    const narrowing = [
      ...(options.blobs ? ["--no-filter", "--refetch"] : ["--filter=blob:none"]),
      ...(options.depth ? [`--depth=${options.depth}`] : []),
    ];
    const args = ["fetch", ...ONLY_OBJECTS, ...(this.isDumb ? [] : narrowing), "--stdin", REMOTE];
    const config = [...(options.loose ? ["fetch.negotiationAlgorithm=noop"] : []), ...(await this.localServer())];
    const packs = listPacks(this.gitDir);
    try {
      await this.run(args, { input: `${refspecs.join("\n")}\n`, config, writes: true });
      if (this.isOwn) markNewPacks(this.gitDir, packs, FROM_UPSTREAM);
    } catch (thrown) {
      if (this.isDumb || !withoutNames((thrown as Error).message).includes("dumb http transport")) throw thrown;
      this.isDumb = true;
      await this.fetch(refspecs, options);
    }
  }

  /** Fetches a commit with all its history and files into a repository of the user's. No ref or setting changes there. */
  async fetchInto(gitDir: string, commit: string, options: { unshallow?: boolean } = {}): Promise<void> {
    const fetch = (names: string[]): Promise<string> =>
      this.run(["fetch", ...ONLY_OBJECTS, ...(options.unshallow ? ["--unshallow"] : []), "--stdin", REMOTE], {
        gitDir,
        input: fromText(`${names.join("\n")}\n`),
        writes: true,
      });
    try {
      await fetch([commit]);
    } catch (thrown) {
      if (!isRefusal(thrown)) throw thrown;
      // Many servers serve only the commits that a branch or tag points at.
      await fetch([...(await this.refs()).keys()]);
    }
    if (await hasCommit(gitDir, commit)) return;
    throw new PatchqError("fetch-failed", `${this.shown} did not give the history of ${commit}`, {
      hint: `fetch it from a full clone with: git --git-dir=${shellWord(gitDir)} fetch CLONE ${commit}`,
    });
  }

  /**
   * For a repository on this machine, turns off the search for deltas and most compression.
   * They take most of the time of a fetch, and only help on a network.
   */
  private async localServer(...settings: string[]): Promise<string[]> {
    this.address ??= this.access.config
      .mayRewrite()
      .then((may) => (may ? this.run(["ls-remote", "--get-url", REMOTE]) : this.url));
    const isLocal = LOCAL.test(await this.address);
    const flags = ["pack.window=0", "pack.compression=1", ...settings].map((setting) => `-c ${setting}`);
    return isLocal ? [`remote.${REMOTE}.uploadpack=git ${flags.join(" ")} upload-pack`] : [];
  }

  private async run(
    args: string[],
    options: Pick<GitOptions, "gitDir" | "input" | "config" | "writes" | "onStderr"> = {},
  ): Promise<string> {
    const { offline, progress } = this.network;
    const { gitDir = this.gitDir } = options;
    const isPartial = !this.isDumb && gitDir === this.gitDir;
    if (offline) {
      const hint = "run the same command once without --offline";
      throw new PatchqError("offline", `the cache lacks part of ${this.shown}`, { hint });
    }
    // The remote promises the missing blobs only for the length of this command. Were that on
    // record, every local command that met a missing blob would fetch it, one at a time.
    const config = [
      ...(isPartial ? ["promisor=true", "partialclonefilter=blob:none"] : []).map((key) => `remote.${REMOTE}.${key}`),
      ...["protocol.ext.allow=never", "fetch.unpackLimit=1", "fetch.writeCommitGraph=false", "maintenance.auto=false"],
      ...["core.logAllRefUpdates=false", ...(options.config ?? [])],
    ];
    const activity = `Fetching ${this.shown}`;
    // Until the server answers, git or ssh may ask for a password.
    const giveBack = lendTerminal();
    const onStderr = (text: string): void => {
      options.onStderr?.(text);
      const [, phase, percent] = [...text.matchAll(/(\w+ \w+): +(\d+)%/g)].at(-1) ?? [];
      if (!phase && !text.startsWith("remote: Enumerating")) return;
      giveBack();
      if (phase) progress?.(`${activity}: ${phase.toLowerCase()}`, Number(percent) / 100);
      else progress?.(activity);
    };
    try {
      const secrets = [{ key: `remote.${REMOTE}.url`, value: this.url }];
      // A fetch of plain files shows no progress.
      const silence = this.isDumb ? false : undefined;
      const output = await this.access.run(this.url, args, { ...options, gitDir, config, secrets, silence, onStderr });
      this.hasAnswered = true;
      return toText(output);
    } catch (thrown) {
      throw isRefusal(thrown) && thrown.message.includes("mismatched algorithms") ? otherHash() : thrown;
    } finally {
      giveBack();
      progress?.();
    }
  }
}

export function isUnreachable(thrown: unknown): thrown is PatchqError {
  return hasCode(thrown, "fetch-failed", "offline");
}

/** Why a URL may not be given to git, if it may not. */
export function urlFault(url: string): string | undefined {
  if (url.startsWith("-")) return "a repository may not begin with a dash";
  if (/\p{Cc}/u.test(url)) return "a repository may not hold control characters";
  if (/^(ext|fd)::/i.test(url)) return "the ext:: and fd:: transports run commands, so they are refused";
  return undefined;
}

function otherHash(): FetchFailure {
  return new FetchFailure("closed", "upstream uses SHA-256 object ids; patchq reads only SHA-1", {
    hint: "vendor an archive of it, such as one from `git archive`, with the key `archive`",
  });
}

function parseRefs(output: string): Map<string, string> {
  const refs = new Map<string, string>();
  for (const [, id = "", name = ""] of output.matchAll(/^(\w+)\t(.+)$/gm)) {
    if (id.length !== 40) throw otherHash();
    refs.set(name.replace(/\^\{\}$/, ""), id);
  }
  return refs;
}
