import { execa } from "execa";
import { type Bytes, fromBuffer, toBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { errnoOf } from "../system/files.js";
import { shareLocks } from "../system/lock.js";

const OLDEST_GIT = { major: 2, minor: 39 };

/** Variables that point git at a repository. A hook that runs patchq has them set for the host. */
const LOCATING =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|DIFF_OPTS|EXTERNAL_DIFF)$/;

export interface GitOptions {
  gitDir?: string;
  workTree?: string;
  input?: Bytes | Iterable<Buffer> | AsyncIterable<Buffer>;
  config?: string[];
  /** Keeps the user's configuration: credentials, proxy, `insteadOf`. */
  network?: boolean;
  /** The process changes files that a lock guards, so it holds the lock too. */
  writes?: boolean;
  /** Exit codes besides 0 that are answers rather than failures. */
  allow?: number[];
  /** Takes the output as it comes, instead of its being returned. */
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (text: string) => void;
}

let checked: Promise<void> | undefined;

/** Runs git and returns its output as bytes. */
export async function git(args: string[], options: GitOptions = {}): Promise<Bytes> {
  checked ??= checkVersion();
  await checked;
  return fromBuffer(await spawnGit(args, options));
}

/** The user's environment, less whatever would point git at the wrong repository. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));
}

async function spawnGit(args: string[], options: GitOptions): Promise<Buffer> {
  const { gitDir, workTree, input } = options;
  const config = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.attributesFile=/dev/null", "gc.auto=0"];
  const line = [
    ...(gitDir ? [`--git-dir=${gitDir}`] : []),
    ...(workTree ? [`--work-tree=${workTree}`] : []),
    ...[...config, ...(options.config ?? [])].flatMap((setting) => ["-c", setting]),
    ...args,
  ];
  const child = execa("git", line, {
    cwd: workTree,
    env: { ...(options.network ? userEnvironment() : sealedEnvironment()), LC_ALL: "C", GIT_NO_REPLACE_OBJECTS: "1" },
    extendEnv: false,
    stdin: input === undefined ? "ignore" : typeof input === "string" ? toBuffer(input) : (input as Iterable<Buffer>),
    encoding: "buffer",
    stripFinalNewline: false,
    // Collected below: execa's own buffering copies a large output several times over.
    buffer: { stdout: false },
    reject: false,
  });
  const output: Buffer[] = [];
  child.stdout.on("data", options.onStdout ?? ((chunk: Buffer) => output.push(chunk)));
  if (options.onStderr) child.stderr.on("data", (chunk: Buffer) => options.onStderr?.(chunk.toString()));
  const release = options.writes && child.pid ? shareLocks(child.pid) : undefined;
  const result = await child;
  release?.();
  if (result.cause instanceof PatchqError) throw result.cause;
  if (result.exitCode === 0 || options.allow?.includes(result.exitCode ?? -1)) return Buffer.concat(output);
  if (errnoOf(result) === "ENOENT") throw new PatchqError("git-missing", "git was not found on the PATH");
  if (result.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
  const said = toText(fromBuffer(result.stderr ?? new Uint8Array()))
    .split(/[\r\n]+/)
    .filter((text) => text && !/\d+% \(|Enumerating|^remote: Total/.test(text));
  const cause = said.slice(-6).join("\n") || result.signal || result.code || `exit ${result.exitCode}`;
  throw new PatchqError("git-failed", redact(`git ${args[0]}: ${cause}`));
}

/** Local commands give the same bytes on every machine, so nothing of the user's setup reaches them. */
function sealedEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!EXEC_PATH$)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_DEFAULT_HASH: "sha1",
    GIT_DEFAULT_REF_FORMAT: "files",
    GIT_COMMITTER_NAME: "patchq",
    GIT_COMMITTER_EMAIL: "patchq@localhost",
  };
}

async function checkVersion(): Promise<void> {
  const said = (await spawnGit(["--version"], {})).toString().trim();
  const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(said) ?? []).slice(1).map(Number);
  if (major < OLDEST_GIT.major || (major === OLDEST_GIT.major && minor < OLDEST_GIT.minor)) {
    const needed = `${OLDEST_GIT.major}.${OLDEST_GIT.minor}`;
    throw new PatchqError("git-missing", `patchq needs git ${needed} or newer, and found ${said}`);
  }
}
