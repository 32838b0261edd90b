import { type Bytes, toText } from "../base/bytes.js";
import { countWhile, groupBy } from "../base/collections.js";
import { printable } from "../base/text.js";
import { type FileChange, type FileVersion, sameVersion } from "../base/version.js";
import { applySection, type Effect, reasonOf, rejectSection, wantedVersion } from "./apply-section.js";
import { chooseFile } from "./choose-file.js";
import { hasSign } from "./hunk-body.js";
import type { ApplyOptions, ApplyResult, Edit, Patch, Placement, Range, ReadFile, Section } from "./model.js";

export type { ApplyOptions };

/** Applies a patch in memory. A hunk that does not apply is reported in its placement, and the rest take effect. */
export function applyPatch(patch: Patch, read: ReadFile, options: ApplyOptions = {}): ApplyResult {
  const { changes, applied } = applySections(patch, read, options);
  return { changes, hunks: applied.flatMap((resultOf) => resultOf.placements) };
}

/** Every path that applying the patch may read or write. */
export function patchPaths(patch: Patch): Bytes[] {
  return [...new Set(patch.sections.flatMap(sectionPaths))];
}

export function sectionPaths(section: Section): Bytes[] {
  return section.names ?? [section.oldPath, section.newPath].filter((path) => path !== undefined);
}

export interface AppliedSection extends Effect {
  section: Section;
  /** The paths that the section writes or removes. */
  paths: Bytes[];
}

export function applySections(
  patch: Patch,
  read: ReadFile,
  options: ApplyOptions,
): { changes: FileChange[]; applied: AppliedSection[] } {
  const tree = new Overlay(read);
  const mails = groupBy(patch.sections, (section) => section.mail).values();
  const applied = [...mails].flatMap((sections) => applyMail(sections, tree, options));
  return { changes: tree.changes(), applied };
}

/** A file on its way through the patch. */
interface WorkingFile {
  version: FileVersion;
  /** Where it was before the patch. Missing for a new file or a copy. */
  origin?: Bytes;
  /** The edits made to it so far, latest first. */
  history?: History;
}

interface History {
  edits: Edit[];
  earlier?: History;
}

/** Within one git diff, order does not matter: a copy reads its source as it was, and two files may swap names. */
function applyMail(sections: readonly Section[], tree: Overlay, options: ApplyOptions): AppliedSection[] {
  const moves = sections.filter((section) => section.kind === "rename" || section.kind === "copy");
  const atStart = new Map(moves.flatMap(sectionPaths).map((path) => [path, tree.get(path)]));
  const leaving = new Set(moves.flatMap(({ kind, oldPath }) => (kind === "rename" ? [oldPath] : [])));
  /** Files that were written over before their own rename came. */
  const displaced = new Map<Bytes, WorkingFile>();
  let context: boolean | undefined;
  const hasContext = (): boolean =>
    (context ??= sections.some(({ hunks }) => hunks.some((hunk) => hasSign(hunk, " "))));

  return sections.map((section) => {
    const { kind } = section;
    const { from, to, portable, guess } = chooseFile(section, (name) => tree.get(name)?.version, hasContext);
    const path = to ?? from ?? "";
    const paths = kind === "rename" && from !== undefined ? [from, path] : [path];
    const resultOf = (effect: Effect): AppliedSection => ({
      ...effect,
      placements: effect.placements.map((each, at) => (guess && at === 0 ? { ...each, guess } : each)),
      section,
      paths,
      portable: portable && effect.portable,
    });

    let source: WorkingFile | undefined;
    if (from !== undefined) {
      source =
        (kind === "copy" ? atStart.get(from) : kind === "rename" ? displaced.get(from) : undefined) ?? tree.get(from);
      if (!source)
        return resultOf(rejectSection(section, path, "missing-file", whyMissing(section, from, tree), undefined));
    }
    const occupant = to !== undefined && to !== from ? tree.get(to) : undefined;
    const givesWay = leaving.has(path) && atStart.get(path) === occupant;
    // A plain diff cannot tell an empty file from none.
    const isFilled = kind === "plain" && occupant?.version.data === "";
    if (occupant && !givesWay && !isFilled) {
      const isSame = !source && wantedVersion(section, undefined)?.data === occupant.version.data;
      const reason = `The patch creates this file, but it is already there${isSame ? ", with the same content" : ""}.`;
      return resultOf(rejectSection(section, path, "file-exists", reason, occupant.version));
    }

    const effect = applySection(section, path, source?.version, options);
    if (effect.after === undefined) return resultOf(effect);
    if (guess && !guess.isUsual && options.refuses?.(guess, path)) {
      const wanted = effect.placements.some(({ rejection }) => rejection) ? undefined : effect.after;
      return resultOf(rejectSection(section, path, "whole-file", reasonOf(guess), source?.version, wanted));
    }
    if (occupant && givesWay) displaced.set(path, occupant);
    if (kind === "rename" && from !== undefined) {
      leaving.delete(from);
      if (!displaced.delete(from)) tree.set(from, undefined);
    }
    const version =
      effect.after && isFilled && occupant ? { ...effect.after, mode: occupant.version.mode } : effect.after;
    const history = effect.edits ? { edits: effect.edits, earlier: source?.history } : source?.history;
    tree.set(path, version ? { version, origin: kind === "copy" ? undefined : source?.origin, history } : undefined);
    return resultOf({ ...effect, placements: effect.placements.map((each) => traceBack(each, source?.history)) });
  });
}

function whyMissing(section: Section, from: Bytes, tree: Overlay): string {
  const { kind, newPath } = section;
  if (newPath === undefined) return "The patch deletes this file, but it is already gone.";
  if (kind !== "rename" && kind !== "copy") return "The file does not exist.";
  const missing = `The source of the ${kind}, ${printable(toText(from))}, does not exist`;
  return tree.get(newPath) ? `${missing}, and its target is already there.` : `${missing}.`;
}

/** Restates a placement in the lines that the file had before earlier sections changed it. */
function traceBack(placement: Placement, history: History | undefined): Placement {
  let { range, core } = placement;
  if (!range || !core) return placement;
  for (let step = history; step; step = step.earlier) [range, core] = [undo(range, step.edits), undo(core, step.edits)];
  return { ...placement, range, core };
}

function undo(range: Range, edits: readonly Edit[]): Range {
  const map = (line: number, side: "start" | "end"): number => {
    const edit = edits[countWhile(edits, ({ b }) => b.start < line + (side === "start" ? 1 : 0)) - 1];
    if (!edit) return line;
    return line < edit.b.end ? edit.a[side] : line - edit.b.end + edit.a.end;
  };
  const start = map(range.start, "start");
  return { start, end: Math.max(map(range.end, "end"), start) };
}

/** The files as the patch has changed them so far. */
class Overlay {
  private readonly original = new Map<Bytes, WorkingFile | undefined>();
  private readonly written = new Map<Bytes, WorkingFile | undefined>();

  constructor(private readonly read: ReadFile) {}

  get(path: Bytes): WorkingFile | undefined {
    return this.written.has(path) ? this.written.get(path) : this.before(path);
  }

  set(path: Bytes, entry: WorkingFile | undefined): void {
    this.written.set(path, entry);
  }

  /** A move is a rename only from a path left empty to one that was empty, so the changes hold in any order. */
  changes(): FileChange[] {
    const renames = new Map<Bytes, Bytes>();
    for (const [path, entry] of this.written) {
      if (entry?.origin !== undefined && !this.get(entry.origin) && !this.before(path)) renames.set(path, entry.origin);
    }
    const moved = new Set(renames.values());
    return [...this.written].flatMap(([path, entry]) => {
      const oldPath = renames.get(path);
      const [before, after] = [this.before(oldPath ?? path)?.version, entry?.version];
      if (oldPath !== undefined) return [{ path, oldPath, before, after }];
      if (moved.has(path) || sameVersion(before, after)) return [];
      return [{ path, ...(before && { before }), ...(after && { after }) }];
    });
  }

  private before(path: Bytes): WorkingFile | undefined {
    if (!this.original.has(path)) {
      const version = this.read(path);
      this.original.set(path, version && { version, origin: path });
    }
    return this.original.get(path);
  }
}
