import { PassThrough } from "node:stream";
import { type Bytes, toBuffer } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { type BatchHeader, batchParser, type ContentSink, wholeContent } from "./batch.js";
import type { GitOptions } from "./run.js";

/** Starting a process costs as much as a hundred questions, so one that is idle is kept this long. */
const IDLE_MS = 2000;

const started = new Set<CatFile>();

/** For the end of a library call: an idle process would keep the caller from exiting and, on Windows, from deleting a folder. */
export async function closeIdle(): Promise<void> {
  await Promise.all([...started].map((catFile) => catFile.isIdle() && catFile.close()));
}

/** What to do with contents. Either may throw, which fails that round alone. */
export interface Reading<T> {
  /** Sees each header before its content is read. */
  admit(header: BatchHeader): void;
  take(header: BatchHeader, data: Buffer): T;
}

interface Round {
  request: Bytes;
  count: number;
  /** Missing if only headers are wanted. */
  reading?: Reading<unknown>;
  answers: unknown[];
  resolve(answers: unknown[]): void;
  reject(error: unknown): void;
}

/**
 * One `git cat-file`, which answers rounds of questions for as long as they keep coming. A name is an id, a ref, or
 * anything else of gitrevisions(7) that fits on a line. Git reads refs anew for each, and finds objects that were added.
 */
export class CatFile {
  private readonly rounds: Round[] = [];
  private running?: { input: PassThrough; ended: Promise<void> };
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly run: (args: string[], options: GitOptions) => Promise<unknown>,
    private readonly onIdle?: () => void,
  ) {}

  /** Nothing for a name that stands for no object. */
  headers(names: readonly Bytes[]): Promise<(BatchHeader | undefined)[]> {
    return this.ask("info", names);
  }

  contents<T>(names: readonly Bytes[], reading: Reading<T>): Promise<(T | undefined)[]> {
    return this.ask("contents", names, reading);
  }

  isIdle(): boolean {
    return this.rounds.length === 0;
  }

  /** Ends the process, and with it git's hold on any file. A round that is under way goes to a new one. */
  async close(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    started.delete(this);
    clearTimeout(this.idle);
    running?.input.end();
    for (const round of this.rounds) this.send(round);
    if (this.isIdle()) this.onIdle?.();
    await running?.ended;
  }

  private ask<T>(command: string, names: readonly Bytes[], reading?: Reading<T>): Promise<(T | undefined)[]> {
    if (names.length === 0) return Promise.resolve([]);
    const request = `${command} ${names.join(`\n${command} `)}\nflush\n`;
    return new Promise((resolve, reject) => {
      const round: Round = {
        request,
        count: names.length,
        reading,
        answers: [],
        resolve: resolve as Round["resolve"],
        reject,
      };
      this.rounds.push(round);
      this.send(round);
    });
  }

  private send(round: Round): void {
    round.answers = [];
    this.running ??= this.start();
    this.running.input.write(toBuffer(round.request));
  }

  private start(): { input: PassThrough; ended: Promise<void> } {
    const input = new PassThrough();
    started.add(this);
    const isCurrent = (): boolean => this.running?.input === input;
    const parse = batchParser(
      (header) => this.open(header),
      () => this.answer(undefined),
    );
    const onStdout = (chunk: Buffer): void => (isCurrent() ? parse(chunk) : undefined);
    const fail = (error: unknown): void => {
      if (!isCurrent()) return;
      this.rounds.shift()?.reject(error);
      void this.close();
    };
    const ended = this.run(["cat-file", "--batch-command", "--buffer", "--follow-symlinks"], { input, onStdout }).then(
      () => fail(new PatchqError("git-failed", "git cat-file stopped early")),
      fail,
    );
    return { input, ended };
  }

  private open(header: BatchHeader): ContentSink | undefined {
    const { reading } = required(this.rounds[0]);
    // Git says why it cannot follow a symlink even when only the header was wanted.
    if (!header.id) return wholeContent(header.size, () => this.answer(undefined));
    if (!reading) return void this.answer(header);
    reading.admit(header);
    return wholeContent(header.size, (data) => this.answer(reading.take(header, data)));
  }

  private answer(value: unknown): void {
    const round = required(this.rounds[0]);
    if (round.answers.push(value) < round.count) return;
    this.rounds.shift();
    round.resolve(round.answers);
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.isIdle() && this.close(), IDLE_MS);
  }
}
