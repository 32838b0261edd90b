// A fetch runs in the cache, where git reads neither the host's own configuration nor what `includeIf` adds for the host.
import { toText } from "../base/bytes.js";
import { getOrCreate } from "../base/collections.js";
import { type GitOptions, git, type Setting } from "../git/run.js";

interface Entry {
  scope: string;
  origin: string;
  key: string;
  value: string;
}

/** The settings count too, because `includeIf` can depend on a remote's address. */
type Place = Pick<GitOptions, "gitDir" | "secrets">;

/** The settings that say how to reach a server. The others describe the host, and would harm the cache. */
const FOR_SERVERS =
  /^(?:(?:http|credential|protocol|ssh)\.|url\..*\.insteadof$|core\.(?:sshcommand|askpass|gitproxy)$)/s;
/** Every value of these counts, and an empty one clears those before it. */
const LISTS = /\.(?:extraheader|helper|insteadof|curloptresolve|gitproxy)$/;

export class HostConfig {
  private entries?: Promise<Entry[]>;
  private top?: Promise<string>;
  private readonly lacking = new Map<string, Promise<Setting[]>>();

  constructor(private readonly root: string) {}

  /** What a git that runs in `place` needs in order to reach servers as a git in the host would. */
  async optionsFor(place: Place): Promise<Pick<GitOptions, "cwd"> & { secrets: Setting[] }> {
    const secrets = await getOrCreate(this.lacking, JSON.stringify(place), () => this.settingsLackingIn(place));
    if (secrets.length === 0) return { secrets };
    // A relative path in a setting starts at the top of the host.
    this.top ??= git(["rev-parse", "--show-toplevel"], { cwd: this.root, asUser: true }).then(
      (line) => toText(line).replace(/\n$/, ""),
      () => this.root,
    );
    return { secrets, cwd: await this.top };
  }

  /** Whether git may replace an address, by `insteadOf`. A conditional file may hold one that is not read in the host. */
  async mayRewrite(): Promise<boolean> {
    return (await this.all()).some(({ key }) => /^(?:url|includeif)\./.test(key));
  }

  private all(): Promise<Entry[]> {
    this.entries ??= listConfig({ cwd: this.root });
    return this.entries;
  }

  private async settingsLackingIn(place: Place): Promise<Setting[]> {
    const all = await this.all();
    const isLocal = ({ scope }: Entry): boolean => scope === "local" || scope === "worktree";
    const isConditional = all.some((entry) => !isLocal(entry) && entry.key.startsWith("includeif."));
    const entries = all.filter(({ key }) => FOR_SERVERS.test(key));
    if (!isConditional && !entries.some(isLocal)) return [];
    const there = await listConfig(place);
    const shared = new Set(there.map((entry) => JSON.stringify(entry)));
    const isShared = (entry: Entry): boolean => shared.has(JSON.stringify(entry));
    // These settings are read last, so one that a later setting overrides in the host must be left out.
    const isOverridden = ({ key }: Entry, index: number): boolean =>
      entries
        .slice(index + 1)
        .some((later) => later.key === key && isShared(later) && !(LISTS.test(key) && later.value));
    const lacking = entries.filter((entry, index) => !isShared(entry) && !isOverridden(entry, index));
    // actions/checkout writes its header into each submodule too, and a server refuses one that comes twice.
    const isSent = ({ key, value }: Entry): boolean =>
      key.endsWith(".extraheader") &&
      there.some((other) => other.key === key && other.value === value) &&
      !lacking.some((other) => other.key.endsWith(".extraheader") && other.value === "");
    return lacking
      .filter((entry) => !isSent(entry))
      .flatMap(({ key, value }) => (key === "http.extraheader" ? headerForHost(value, all) : [{ key, value }]));
  }
}

/** A header that names no server is often a token for the host's own, and upstream may be a stranger's. */
function headerForHost(value: string, entries: readonly Entry[]): Setting[] {
  const remotes = entries.filter(({ key }) => /^remote\..*\.url$/s.test(key)).map((entry) => entry.value);
  if (remotes.length === 0 || value === "") return [{ key: "http.extraheader", value }];
  const origins = remotes.filter((url) => /^https?:/.test(url) && URL.canParse(url)).map((url) => new URL(url).origin);
  return [...new Set(origins)].map((origin) => ({ key: `http.${origin}/.extraheader`, value }));
}

async function listConfig(where: Pick<GitOptions, "cwd"> | Place): Promise<Entry[]> {
  const output = await git(["config", "--list", "-z", "--show-scope", "--show-origin"], { ...where, asUser: true });
  return [...toText(output).matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", origin = "", key = "", value = "true"]) => ({ scope, origin, key, value }),
  );
}
