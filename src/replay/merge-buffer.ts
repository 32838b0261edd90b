import { type Bytes, splitLines } from "../base/bytes.js";
import { hashOf } from "../base/hash.js";
import { type FileVersion, isText, type Mode } from "../base/version.js";
import type { Relocation, Sweep } from "../merge/model.js";
import { applySweep, sweepSites } from "../merge/sweeps.js";
import type { Files } from "./files.js";
import type { ConflictedFile, LineConflict, SweepFinding, Write } from "./model.js";

/** The files that one patch's merge writes: whole if they are resolved, and in regions if they have conflicts. */
export class MergeBuffer {
  private readonly whole = new Map<Bytes, FileVersion | undefined>();
  private readonly pieced = new Map<Bytes, ConflictedFile>();

  constructor(private readonly files: Files) {}

  /** Removals go first, so that a file can take a name that another gives up. */
  write(writes: readonly Write[]): void {
    for (const { path, version } of [...writes.filter((w) => !w.version), ...writes.filter((w) => w.version)]) {
      this.whole.set(path, version);
      this.pieced.delete(path);
    }
  }

  writePieces(path: Bytes, mode: Mode, pieces: ConflictedFile["pieces"]): void {
    const joined: ConflictedFile["pieces"] = [];
    for (const piece of pieces) {
      const last = joined.at(-1);
      if (typeof piece === "string" && typeof last === "string") joined[joined.length - 1] = last + piece;
      else joined.push(piece);
    }
    this.pieced.set(path, { path, mode, pieces: joined });
  }

  resolve(path: Bytes, resolutions: ReadonlyMap<LineConflict, Bytes>): void {
    const conflicted = this.inRegions(path);
    const pieces = conflicted?.pieces.map((piece) =>
      typeof piece === "string" ? piece : (resolutions.get(piece) ?? piece),
    );
    if (conflicted && pieces) this.writePieces(path, conflicted.mode, pieces);
  }

  /** Whether every relocated edit has exactly one place. If so, and `make` is set, the edits are made. */
  relocate(relocations: readonly Relocation[], make: boolean): boolean {
    const edited = new Map<Bytes, ConflictedFile>();
    for (const relocation of relocations) {
      const conflicted = edited.get(relocation.path) ?? this.inRegions(relocation.path);
      const places = conflicted?.pieces.flatMap((piece) =>
        typeof piece === "string" ? findLines(piece, relocation.find) : [],
      );
      if (!conflicted || places?.length !== 1) return false;
      const pieces = conflicted.pieces.map((piece) =>
        typeof piece === "string" ? (relocated(piece, relocation) ?? piece) : piece,
      );
      edited.set(conflicted.path, { ...conflicted, pieces });
    }
    if (make) for (const [path, conflicted] of edited) this.pieced.set(path, conflicted);
    return true;
  }

  /** Finds a sweep's sites outside open conflicts, and either extends the sweep to them or offers each for review. */
  sweep(sweep: Sweep, path: Bytes, extend: boolean): SweepFinding["sites"] {
    const sites: SweepFinding["sites"] = [];
    this.mapText(path, (text, firstLine) => {
      const found = [...new Set(sweepSites(sweep, text))];
      if (found.length === 0) return [text];
      const lines = splitLines(text);
      const pieces: ConflictedFile["pieces"] = [...lines];
      for (const index of found) {
        const [old, line] = [lines[index] ?? "", firstLine + index];
        const patch = [applySweep(sweep, old)];
        sites.push({ path, line, text: old });
        // An occurrence that spans lines is reported, but cannot be offered as one line's change.
        if (patch[0] === old) continue;
        pieces[index] = {
          kind: "site",
          path,
          line,
          base: [old],
          upstream: [old],
          patch,
          proposal: { method: "sweep", lines: patch },
        };
      }
      return extend ? [applySweep(sweep, text)] : pieces;
    });
    return sites;
  }

  /** The files that still have conflicts or sweep sites. */
  conflictedFiles(): ConflictedFile[] {
    return [...this.pieced.values()].filter((conflicted) =>
      conflicted.pieces.some((piece) => typeof piece !== "string"),
    );
  }

  writes(): Write[] {
    const merged = [...this.pieced.values()].map(({ path, mode, pieces }) => {
      const data = pieces.map((piece) => (typeof piece === "string" ? piece : piece.upstream.join(""))).join("");
      return { path, version: { mode, data } };
    });
    return [...[...this.whole].map(([path, version]) => ({ path, version })), ...merged];
  }

  private inRegions(path: Bytes): ConflictedFile | undefined {
    const version = this.whole.has(path) ? this.whole.get(path) : this.files.read(path);
    return (
      this.pieced.get(path) ?? (isText(version) ? { path, mode: version.mode, pieces: [version.data] } : undefined)
    );
  }

  /** Replaces each stretch of a file that lies outside open conflicts. */
  mapText(path: Bytes, map: (text: Bytes, firstLine: number) => ConflictedFile["pieces"]): void {
    const conflicted = this.inRegions(path);
    let line = 1;
    const pieces = conflicted?.pieces.flatMap((piece) => {
      const firstLine = line;
      line += typeof piece === "string" ? piece.split("\n").length - 1 : piece.upstream.length;
      return typeof piece === "string" ? map(piece, firstLine) : [piece];
    });
    if (conflicted && pieces) this.writePieces(path, conflicted.mode, pieces);
  }
}

/** The text with a relocated edit made, if the lines to edit occur in it exactly once. */
export function relocated(text: Bytes, { find, replace }: Relocation): Bytes | undefined {
  const [at, ...more] = findLines(text, find);
  return at === undefined || more.length > 0 ? undefined : text.slice(0, at) + replace + text.slice(at + find.length);
}

function findLines(text: Bytes, lines: Bytes): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(lines); at >= 0 && found.length < 2 && lines; at = text.indexOf(lines, at + 1)) {
    if (at === 0 || text[at - 1] === "\n") found.push(at);
  }
  return found;
}

/** Names a conflict by what it is made of, so that it is recognised wherever in the file it turns up again. */
export function conflictKey({
  path,
  base,
  upstream,
  patch,
}: Pick<LineConflict, "path" | "base" | "upstream" | "patch">): string {
  return hashOf(path, base.join(""), upstream.join(""), patch.join(""));
}
