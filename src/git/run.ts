import fs from "node:fs";
import { Readable, type Writable } from "node:stream";
import { execa, execaSync } from "execa";
import { type Bytes, fromBuffer, toBuffer } from "../base/bytes.js";
import { hasCode, PatchqError } from "../base/error.js";
import { redact } from "../base/text.js";
import { allInOrder } from "../base/turn.js";
import { callContext } from "../system/call-context.js";
import { errnoOf, ifPossible } from "../system/files.js";
import { shareLocks } from "../system/lock.js";
import { gitProgram } from "../system/programs.js";

const OLDEST_GIT = { major: 2, minor: 39 };
const NEEDED = `${OLDEST_GIT.major}.${OLDEST_GIT.minor} or newer`;
const DISK_FULL = /No space left|Out of diskspace|quota exceeded|File too large/i;
const NO_ROOM_BYTES = 1 << 16;
const LAST_OUTPUT_MS = 500;
/** Git's own last lines say what went wrong, but a hook's report may be long. */
const LINES_SHOWN = { usual: 6, hooks: 200 };

/** Left to fetch what it finds missing, git asks a server of plain files for the same object again and again, without end. */
const ENVIRONMENT = { LC_ALL: "C", GIT_NO_REPLACE_OBJECTS: "1", GIT_NO_LAZY_FETCH: "1" };

/** Git for Windows reads /dev/null as its own null device. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.attributesFile=/dev/null",
  "core.longpaths=true",
  "gc.auto=0",
];

/** Variables that point git at a repository. A hook that runs patchq has them set for the host. */
const LOCATING =
  /^GIT_(CONFIG|DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|DIFF_OPTS|EXTERNAL_DIFF|\w+_PATHSPECS)$/;

export interface Setting {
  key: string;
  value: string;
}

export interface GitOptions {
  gitDir?: string;
  /** Git finds `gitDir` by starting in it. Told by a flag, it would pass it on to its children as GIT_DIR. */
  startsInGitDir?: boolean;
  workTree?: string;
  /** The folder to run in, if it is not the work tree. */
  cwd?: string;
  /** A stream may stay open, waiting for answers; the command still ends when git does. */
  input?: Bytes | Readable;
  config?: string[];
  /** Settings that may hold credentials. They travel in the environment, which other users cannot list. */
  secrets?: readonly Setting[];
  env?: Record<string, string>;
  /** Git is stopped, with this error, once it has printed nothing for so long. */
  silence?: { seconds: number; error: PatchqError } | false;
  /** Keeps the user's configuration: credentials, proxy, `insteadOf`. */
  asUser?: boolean;
  /** Adds no setting of patchq's either, so that the user's hooks, attributes and language apply. */
  inHost?: boolean;
  /** A hook may leave a process behind that keeps the output open, which is then not waited for. */
  runsHooks?: boolean;
  /** The process changes files that a lock guards, so it holds the lock too. */
  writes?: boolean;
  /** Exit codes besides 0 that are answers rather than failures. */
  allow?: number[];
  /** Takes the output as it comes, in place of the caller. Git is stopped if this throws. */
  onStdout?: (chunk: Buffer) => void;
  /** Takes the output as fast as it can, in place of the caller. It is not ended. */
  output?: Writable;
  /** Git is stopped if this throws. */
  onStderr?: (text: string) => void;
}

const running = new Set<{ kill(): unknown }>();
let checked: Promise<void> | undefined;

/** Runs git and returns its output as bytes. */
export async function git(args: string[], options: GitOptions = {}): Promise<Bytes> {
  checked ??= checkVersion().catch((thrown) => {
    checked = undefined;
    throw thrown;
  });
  // A command that only reads need not wait for the answer, so long as its own is held back.
  if (options.writes || options.onStdout) await checked;
  return (await allInOrder([checked, spawnGit(args, options, callContext().signal)]))[1];
}

/** Whether git runs without an error of its own. A full disk or an interrupt is still thrown. */
export async function succeeds(args: string[], options: GitOptions): Promise<boolean> {
  try {
    await git(args, options);
    return true;
  } catch (thrown) {
    if (hasCode(thrown, "git-failed")) return false;
    throw thrown;
  }
}

/** A short question for a caller that cannot wait. Exit code 1 is an empty answer. */
export function gitSync(args: string[], gitDir: string): string {
  const options = { env: { ...sealedEnvironment(), ...ENVIRONMENT }, extendEnv: false, reject: false };
  const { exitCode, stdout, stderr } = execaSync(gitProgram(), [`--git-dir=${gitDir}`, ...args], options);
  if (exitCode === 0 || exitCode === 1) return stdout;
  throw failure(args[0], stderr ?? "", `exit ${exitCode}`);
}

/** Git's message without the addresses and quoted names in it, which may hold any word. */
export function withoutNames(message: string): string {
  return message.replace(/'[^'\n]*'|\S*\/\S*/g, "");
}

/** The user's environment, less whatever would point git at the wrong repository. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));
}

async function spawnGit(args: string[], options: GitOptions, signal?: AbortSignal): Promise<Bytes> {
  signal?.throwIfAborted();
  const { gitDir, workTree, input, silence, inHost } = options;
  const line = [
    ...(gitDir ? (options.startsInGitDir ? ["-C", gitDir] : [`--git-dir=${gitDir}`]) : []),
    ...(workTree ? [`--work-tree=${workTree}`] : []),
    ...[...(inHost ? [] : SETTINGS), ...(options.config ?? [])].flatMap((setting) => ["-c", setting]),
    ...args,
  ];
  const inherited = options.asUser || inHost ? userEnvironment() : sealedEnvironment();
  const child = execa(gitProgram(), line, {
    cwd: options.cwd ?? workTree,
    env: {
      ...inherited,
      ...(inHost ? {} : ENVIRONMENT),
      ...options.env,
      ...asVariables(options.secrets ?? [], inherited),
    },
    extendEnv: false,
    // Given the input, execa would wait for a stream's end even after git has died, and take a millisecond for a string.
    stdin: input === undefined ? "ignore" : "pipe",
    encoding: "buffer",
    stripFinalNewline: false,
    // Collected below: execa's own buffering copies a large output several times over.
    buffer: false,
    reject: false,
    // Its own clean-up listens for SIGINT, which the command line would take for an editor's claim to the key.
    cleanup: false,
  });
  if (input instanceof Readable && child.stdin) input.pipe(child.stdin);
  if (typeof input === "string") child.stdin?.end(toBuffer(input));
  const [output, errors]: [Buffer[], Buffer[]] = [[], []];
  const { onStdout = (chunk) => output.push(chunk), onStderr } = options;
  let refusal: unknown;
  if (options.output) child.stdout.pipe(options.output, { end: false });
  const abort = (): void => {
    child.kill();
    // Git's own children, such as ssh, may outlive it and keep these pipes open.
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  };
  const stop = (reason: unknown): void => {
    refusal ??= reason;
    abort();
  };
  if (options.runsHooks) child.once("exit", () => setTimeout(abort, LAST_OUTPUT_MS).unref());
  const watch = silence ? setTimeout(() => stop(silence.error), silence.seconds * 1000) : undefined;
  const listen = (stream: Readable, take: (chunk: Buffer) => void): void => {
    stream.on("data", (chunk: Buffer) => {
      watch?.refresh();
      try {
        if (!refusal) take(chunk);
      } catch (thrown) {
        stop(thrown);
      }
    });
  };
  if (!options.output) listen(child.stdout, onStdout);
  listen(child.stderr, (chunk) => {
    errors.push(chunk);
    onStderr?.(chunk.toString());
  });
  const release = options.writes && child.pid ? shareLocks(child.pid, gitDir) : undefined;
  if (running.add(child).size === 1) process.on("exit", stopRunning);
  signal?.addEventListener("abort", abort);
  const result = await child;
  clearTimeout(watch);
  signal?.removeEventListener("abort", abort);
  running.delete(child);
  if (running.size === 0) process.off("exit", stopRunning);
  release?.();
  signal?.throwIfAborted();
  if (refusal || result.cause instanceof PatchqError) throw refusal ?? result.cause;
  if (result.exitCode === 0 || options.allow?.includes(result.exitCode ?? -1)) return fromBuffer(Buffer.concat(output));
  if (result.signal === "SIGINT") throw new PatchqError("interrupted", "interrupted");
  if (errnoOf(result) === "ENOENT") {
    if (workTree && !fs.existsSync(workTree)) throw new PatchqError("io", `there is no folder ${workTree}`);
    throw new PatchqError("git-missing", "git was not found on the PATH", { hint: `install git ${NEEDED}` });
  }
  const said = Buffer.concat(errors).toString();
  const ending = result.signal ?? result.code ?? `exit ${result.exitCode}`;
  throw failure(args[0], said, ending, options);
}

/** Settings as git reads them from the environment, after those that the user has put there. */
function asVariables(settings: readonly Setting[], inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (settings.length === 0) return {};
  const first = Number(inherited.GIT_CONFIG_COUNT) || 0;
  const variables = settings.flatMap(({ key, value }, n) => [
    [`GIT_CONFIG_KEY_${first + n}`, key],
    [`GIT_CONFIG_VALUE_${first + n}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}

function stopRunning(): void {
  for (const child of running) child.kill();
}

/** A full disk gets a code of its own, so that nobody retries the command or takes it for damage. */
function failure(command: string | undefined, said: string, ending: string, options: GitOptions = {}): PatchqError {
  const lines = said.split(/[\r\n]+/).filter((line) => line && !/\d+% \(|Enumerating|^remote: Total/.test(line));
  const writingTo = options.writes ? options.gitDir : undefined;
  // Git does not always say why it could not write.
  const disk = writingTo === undefined ? undefined : ifPossible(() => fs.statfsSync(writingTo));
  const isFull =
    (disk !== undefined && disk.blocks > 0 && disk.bavail * disk.bsize < NO_ROOM_BYTES) ||
    lines.some((line) => !line.startsWith("remote:") && DISK_FULL.test(withoutNames(line)));
  const shown = lines.slice(-LINES_SHOWN[options.runsHooks ? "hooks" : "usual"]);
  const message = redact(`git ${command}: ${shown.join("\n") || ending}`);
  if (isFull) return new PatchqError("io", message, { hint: "make room on the disk, and run the command again" });
  return new PatchqError("git-failed", message);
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
  const said = (await spawnGit(["--version"], {})).trim();
  const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(said) ?? []).slice(1).map(Number);
  if (major < OLDEST_GIT.major || (major === OLDEST_GIT.major && minor < OLDEST_GIT.minor)) {
    throw new PatchqError("git-missing", `patchq needs git ${NEEDED}, and found ${said}`);
  }
}
