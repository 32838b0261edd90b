import { posix } from "node:path";
import type { Bytes } from "../base/bytes.js";
import { addTo, required } from "../base/collections.js";
import type { RecipeFiles } from "./model.js";
import type { Place } from "./value.js";

/** A project's files with changes that are not written yet. A place from before the changes still finds its text. */
export class Draft implements RecipeFiles {
  private readonly texts = new Map<string, Bytes | undefined>();
  private readonly splices = new Map<string, { start: number; end: number; length: number }[]>();
  private readonly moves = new Map<string, string>();

  constructor(private readonly files: RecipeFiles) {}

  read(path: string): Bytes | undefined {
    return this.texts.has(path) ? this.texts.get(path) : this.files.read(path);
  }

  list(folder: string): string[] {
    const names = new Set(this.files.list(folder));
    for (const [path, text] of this.texts)
      if (posix.dirname(path) === folder) names[text === undefined ? "delete" : "add"](posix.basename(path));
    return [...names].sort();
  }

  /** Each file that differs. No bytes means that it is deleted. */
  changes(): Map<string, Bytes | undefined> {
    return new Map([...this.texts].filter(([path, text]) => text !== this.files.read(path)));
  }

  write(path: string, text: Bytes | undefined): void {
    this.texts.set(path, text);
  }

  move(from: string, to: string): void {
    this.write(to, this.read(from));
    this.write(from, undefined);
    this.moves.set(from, to);
  }

  pathOf(path: string): string {
    return this.moves.get(path) ?? path;
  }

  /** The whole text of a place's file as it is now, and where the place is in it. */
  find({ source, start, end }: Place): { text: Bytes; start: number; end: number } {
    for (const splice of this.splices.get(source.path) ?? []) {
      const growth = splice.length - (splice.end - splice.start);
      start = start >= splice.end ? start + growth : Math.min(start, splice.start);
      end = end <= splice.start ? end : Math.max(end, splice.end) + growth;
    }
    return { text: required(this.read(this.pathOf(source.path))), start, end: Math.max(start, end) };
  }

  replace(place: Place, text: Bytes): void {
    const { start, end } = this.find(place);
    this.splice(place, start, end, text);
  }

  /** `start` and `end` count in the file of `near` as it is now. */
  splice(near: Place, start: number, end: number, inserted: Bytes): void {
    const path = this.pathOf(near.source.path);
    const text = required(this.read(path));
    this.write(path, text.slice(0, start) + inserted + text.slice(end));
    addTo(this.splices, near.source.path, { start, end, length: inserted.length });
  }
}
