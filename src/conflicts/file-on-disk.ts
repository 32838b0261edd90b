import { type Bytes, splitLines } from "../base/bytes.js";
import type { Pause } from "../state/pause.js";
import { leftoverMarker, openText, withMarkers } from "./markers.js";
import type { Entry, LineRegion, RegionFile } from "./model.js";
import { type Choice, cutIntoRegions, textOf } from "./regions.js";

/** Some lines on one side of a conflict, and the open conflict at which they stop short, if any. */
export interface Margin {
  lines: Bytes[];
  stop?: Entry;
}

/** Several choices can give the same text. With no record of which was made, the plainest is meant. */
const PLAINEST_FIRST: Choice[] = ["open", "upstream", "patch", "proposal", "both", "both-patch-first"];

/** One file with conflicts over lines, as it now stands on disk. */
export class FileOnDisk {
  /** One text for each region of the conflicted file. Joined, they are the file. */
  texts: Bytes[] = [];
  /** By the index of their region. */
  readonly entries = new Map<number, Entry>();
  private data?: Bytes;
  /** The first line of each region, as far as it was asked for. */
  private starts = [1];

  constructor(
    readonly conflicted: RegionFile,
    private readonly labels: Pause["labels"],
    private readonly chosen: (entry: Entry) => Choice | undefined,
  ) {}

  /** Reads the file's content, and says whether it is new. */
  read(data: Bytes): boolean {
    if (data === this.data) return false;
    const expected = this.conflicted.pieces.map((piece, index) => {
      if (typeof piece === "string") return piece;
      const entry = this.entries.get(index);
      const choice = (entry && this.chosen(entry)) ?? "open";
      return textOf(piece, choice, this.labels, this.conflicted) ?? openText(piece, this.labels);
    });
    this.adopt(cutIntoRegions(data, this.conflicted, this.labels, expected), data);
    return true;
  }

  /** Accepts texts that were just written, so that the file need not be cut again. */
  adopt(texts: Bytes[], data: Bytes): void {
    this.texts = texts;
    this.data = data;
    this.starts = [1];
    for (const [index, entry] of this.entries) if (entry.text !== texts[index]) this.update(index);
  }

  /** Sets an entry's text and state from the file and the recorded choice. */
  update(index: number): void {
    const [entry, text = ""] = [this.entries.get(index), this.texts[index]];
    if (!entry) return;
    const conflict = entry.conflict as LineRegion;
    const fits = (choice: Choice): boolean => textOf(conflict, choice, this.labels, this.conflicted) === text;
    // A proposal that also edits elsewhere cannot be told from this text alone.
    const likely = PLAINEST_FIRST.filter((choice) => choice !== "proposal" || !conflict.proposal?.relocations);
    const chosen = this.chosen(entry);
    const isMarked = (): boolean =>
      conflict.kind !== "merged" &&
      leftoverMarker(text, [conflict.upstream.join(""), conflict.patch.join("")]) !== undefined;
    entry.text = text;
    entry.state = (chosen ? [chosen, ...likely] : likely).find(fits) ?? (isMarked() ? "open" : "edited");
  }

  /** Where a region starts in the file now, from 1. */
  lineOf(index: number): number {
    for (const text of this.texts.slice(this.starts.length - 1, index)) {
      let line = this.starts.at(-1) ?? 1;
      for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) line++;
      this.starts.push(line);
    }
    return this.starts[index] ?? 1;
  }

  /** Where a region started before any answer. */
  firstLineOf(index: number): number {
    const pieces = this.conflicted.pieces.slice(0, index);
    return splitLines(withMarkers({ pieces }, this.labels)).length + 1;
  }

  /** Up to `most` lines before (-1) or after (1) a region, in the file's order. */
  margin(index: number, direction: -1 | 1, most: number): Margin {
    let lines: Bytes[] = [];
    for (let at = index + direction; at >= 0 && at < this.texts.length && lines.length < most; at += direction) {
      const entry = this.entries.get(at);
      if (entry?.state === "open" && entry.conflict.kind !== "site") return { lines, stop: entry };
      const more = splitLines(this.texts[at] ?? "");
      lines = direction < 0 ? more.concat(lines).slice(-most) : lines.concat(more).slice(0, most);
    }
    return { lines };
  }

  /** The file with one side in the place of every open conflict. */
  side(side: "base" | "upstream" | "patch"): Bytes {
    const textAt = (text: Bytes, index: number): Bytes => {
      const { conflict, state } = this.entries.get(index) ?? {};
      const isMarked = state === "open" && (conflict?.kind === "lines" || conflict?.kind === "misfit");
      return isMarked ? conflict[side].join("") : text;
    };
    return this.texts.map(textAt).join("");
  }

  isIntact(): boolean {
    return this.conflicted.pieces.every((piece, index) =>
      typeof piece === "string"
        ? piece === this.texts[index]
        : piece.kind !== "merged" || this.entries.get(index)?.state === "patch",
    );
  }
}
