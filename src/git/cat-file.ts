import { PassThrough } from "node:stream";
import type { Bytes } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { formatSize, LIMITS } from "../base/limits.js";
import { objectHash } from "../base/version.js";
import { type BatchHeader, batchParser, type ContentSink, wholeContent } from "./batch.js";
import { git } from "./run.js";

/** Starting a process costs a large Node process about 10 ms, so one that is idle is kept this long. */
const IDLE_MS = 300;

interface Round {
  left: number;
  found: Map<string, Bytes>;
  resolve(found: Map<string, Bytes>): void;
  reject(error: unknown): void;
}

/**
 * Reads objects by id; those that the repository lacks are left out. Walking down a tree takes a round
 * for each level, so one `git cat-file` serves rounds for as long as they keep coming.
 */
export function catFiles(gitDir: string): (ids: readonly string[]) => Promise<Map<string, Bytes>> {
  let running: CatFile | undefined;
  return (ids) => {
    if (!running?.isOpen) running = new CatFile(gitDir);
    return running.ask(ids);
  };
}

class CatFile {
  isOpen = true;
  private readonly input = new PassThrough();
  private readonly rounds: Round[] = [];
  private idle?: NodeJS.Timeout;

  constructor(private readonly gitDir: string) {
    const onStdout = batchParser(
      (header) => this.open(header),
      () => this.answer(),
    );
    git(["cat-file", "--batch-command", "--buffer"], { gitDir, input: this.input, onStdout }).then(
      () => this.close(new PatchqError("git-failed", "git cat-file stopped early")),
      (error) => this.close(error),
    );
  }

  ask(ids: readonly string[]): Promise<Map<string, Bytes>> {
    return new Promise((resolve, reject) => {
      this.rounds.push({ left: ids.length, found: new Map(), resolve, reject });
      this.input.write(`contents ${ids.join("\ncontents ")}\nflush\n`);
    });
  }

  private open({ id = "", type, size }: BatchHeader): ContentSink {
    if (size <= LIMITS.fileBytes) return wholeContent(size, (data) => this.answer([id, this.verified(id, type, data)]));
    throw new PatchqError("too-large", `upstream's file ${id} is over the limit of ${formatSize(LIMITS.fileBytes)}`);
  }

  /** Git trusts a pack's index, and a garbled one makes it return the wrong object with no error. */
  private verified(id: string, type: string, data: Buffer): Bytes {
    const found = objectHash(type, data.length).update(data).digest("hex");
    if (found !== id) throw new PatchqError("git-failed", `object ${id} is corrupt in ${this.gitDir}`);
    return data.toString("latin1");
  }

  private answer(object?: [id: string, data: Bytes]): void {
    const [round] = this.rounds;
    if (object) round?.found.set(...object);
    if (!round || --round.left > 0) return;
    this.rounds.shift();
    round.resolve(round.found);
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.rounds.length === 0 && this.close(), IDLE_MS);
  }

  private close(error?: unknown): void {
    this.isOpen = false;
    this.input.end();
    for (const round of this.rounds.splice(0)) round.reject(error);
  }
}
