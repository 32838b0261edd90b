// Reads what `git cat-file --batch` prints, as it comes.

export interface BatchHeader {
  /** Missing where git says why it cannot follow a symlink. */
  id?: string;
  type: string;
  size: number;
}

/** Takes one object's content. */
export interface ContentSink {
  write(part: Buffer): void;
  end(): void;
}

/**
 * Returns the function that takes the output. For each answer in turn, it calls `onObject` or `onMissing`.
 * `onObject` gives nothing if no content follows.
 */
export function batchParser(
  onObject: (header: BatchHeader) => ContentSink | undefined,
  onMissing: () => void = () => undefined,
): (chunk: Buffer) => void {
  let line = "";
  let content: { sink: ContentSink; left: number } | undefined;
  return (chunk) => {
    for (let at = 0; at < chunk.length; ) {
      if (content && content.left > 0) {
        const part = chunk.subarray(at, at + content.left);
        content.sink.write(part);
        content.left -= part.length;
        at += part.length;
        continue;
      }
      const end = chunk.indexOf("\n", at);
      line += chunk.toString("latin1", at, end < 0 ? undefined : end);
      if (end < 0) return;
      const [, id, type, size] = /^(?:([0-9a-f]+) )?([a-z]+) (\d+)$/.exec(line) ?? [];
      // Each content is followed by a newline of its own.
      if (content) content.sink.end();
      else if (!type) onMissing();
      const sink = type ? onObject({ id, type, size: Number(size) }) : undefined;
      content = sink && { sink, left: Number(size) };
      [line, at] = ["", end + 1];
    }
  };
}

/** Gathers a content in one buffer. */
export function wholeContent(size: number, take: (data: Buffer) => void): ContentSink {
  const data = Buffer.allocUnsafe(size);
  let filled = 0;
  return {
    write(part: Buffer): void {
      filled += part.copy(data, filled);
    },
    end: (): void => take(data),
  };
}
