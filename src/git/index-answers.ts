import fs from "node:fs";
import type { Bytes } from "../base/bytes.js";
import { fileId, ifPossible } from "../system/files.js";

/**
 * Remembers the answers that depend only on what is in an index file. They are kept for its content, not its time, so it
 * does not matter who writes it, or how soon.
 */
export class IndexAnswers {
  private content?: string;
  private readonly answers = new Map<string, Promise<Bytes>>();

  constructor(private readonly file: string) {}

  async ask(args: string[], git: (args: string[]) => Promise<Bytes>): Promise<Bytes> {
    const [content, question] = [this.contentNow(), args.join("\0")];
    if (content !== this.content) this.answers.clear();
    this.content = content;
    const answer = this.answers.get(question) ?? git(args);
    if (content) this.answers.set(question, answer);
    const [{ status }] = await Promise.allSettled([answer]);
    if (status === "rejected" || this.contentNow() !== content) this.answers.delete(question);
    return answer;
  }

  /** Nothing for an index so large that hashing it at each question would cost more than a repeated one does. */
  private contentNow(): string | undefined {
    return ifPossible(() => (fs.statSync(this.file).size <= 1 << 19 ? fileId(this.file) : undefined));
  }
}
