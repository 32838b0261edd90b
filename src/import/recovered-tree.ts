import { type Bytes, isBinary, toText } from "../base/bytes.js";
import { groupBy, required } from "../base/collections.js";
import { PatchqError } from "../base/error.js";
import { type FileChange, type FileVersion, type Mode, sameVersion, versionId } from "../base/version.js";
import { applyPatch } from "../patch/apply.js";
import { parsePatch } from "../patch/parse.js";
import { unsafeReason } from "../patch/path.js";
import { anchorLoose } from "./anchor-loose.js";
import { anchorStated } from "./anchor-stated.js";
import { type Fragment, isWholeFile, keyOf, type Page, type Rows, type Section } from "./fragment.js";
import type { TreeNames } from "./names.js";
import { FileLines, type PlaceResult } from "./place.js";
import { splice } from "./splice.js";

interface Leftover {
  pageLine: number;
  path?: string;
  reason: string;
  /** The rows of the page, with their context. */
  text: Bytes;
}

export interface Tally {
  /** Counts of fragments. A change with no lines, such as a rename, counts as one. */
  placed: number;
  alreadyThere: number;
  leftovers: Leftover[];
  /** Paths whose result has the blob id that an `index` line gives. */
  proved: Bytes[];
  /** In files that are not proved. */
  inferredIndentation: Bytes[];
  /** Insertions that could as well go on the other side of a blank line. */
  besideBlank: { path: Bytes; pageLine: number }[];
}

const DISPROVED =
  "the result lacks the blob id of the `index` line, so an added line is damaged; correct it or, if it was changed on purpose, delete the `index` line";
const GITLINK = "Subproject commit ";

/** The tree with a page's sections applied one after another, so that a page may hold several commits. */
export class RecoveredTree {
  private readonly current: Map<Bytes, FileVersion | undefined>;
  private readonly renamedFrom = new Map<Bytes, Bytes>();
  private readonly proved = new Set<Bytes>();
  private readonly inferred = new Set<Bytes>();
  private readonly leftovers: Leftover[] = [];
  private readonly besideBlank: Tally["besideBlank"] = [];
  private placed = 0;
  private alreadyThere = 0;

  constructor(
    private readonly page: Page,
    private readonly rows: Bytes[],
    private readonly original: Map<Bytes, FileVersion | undefined>,
    private readonly names: TreeNames,
  ) {
    this.current = new Map(original);
  }

  addUnnamed(placements: PlaceResult[]): void {
    for (const [path, inFile] of groupBy(placements, ({ place }) => place?.path)) {
      if (path === undefined) {
        this.record(inFile);
        continue;
      }
      const { mode, data } = required(this.current.get(path));
      const result = splice(new FileLines(path, data), inFile, this.page.collapsed);
      this.current.set(path, result.data === "" ? undefined : { mode, data: result.data });
      this.record(result.placements, path);
      if (result.inferred) this.inferred.add(path);
    }
  }

  addSection(section: Section): void {
    const source = section.names.find((name) => this.current.get(name)) ?? section.names[0];
    const target = section.newName ?? source;
    const problem = section.damage ?? this.change(section, source, target);
    if (!problem) return;
    for (const rows of section.fragments.length > 0 ? section.fragments : [section]) this.leave(rows, problem, target);
  }

  tally(): Tally {
    return {
      placed: this.placed,
      alreadyThere: this.alreadyThere,
      leftovers: this.leftovers.toSorted((a, b) => a.pageLine - b.pageLine),
      proved: [...this.proved],
      inferredIndentation: [...this.inferred].filter((path) => !this.proved.has(path)),
      besideBlank: this.besideBlank.filter(({ path }) => !this.proved.has(path)),
    };
  }

  changes(): FileChange[] {
    const renames = new Map(
      [...this.renamedFrom].filter(
        ([to, from]) =>
          this.original.get(from) && !this.current.get(from) && !this.original.get(to) && this.current.get(to),
      ),
    );
    const moved = new Set(renames.values());
    return [...this.current.keys()].sort().flatMap((path): FileChange[] => {
      const oldPath = renames.get(path);
      const [before, after] = [this.original.get(oldPath ?? path), this.current.get(path)];
      if (oldPath) return [{ path, oldPath, before, after }];
      return moved.has(path) || sameVersion(before, after) ? [] : [{ path, before, after }];
    });
  }

  /** Applies one section, or says why none of it can be applied. */
  private change(section: Section, source: Bytes | undefined, target: Bytes | undefined): string | undefined {
    const { action, fragments, ids } = section;
    if (source === undefined || target === undefined) {
      return section.binary ? "the page does not hold the binary data" : "the file's name cannot be read";
    }
    const unsafe = unsafeReason(source) ?? unsafeReason(target);
    if (unsafe) return `the path ${unsafe}`;
    const existing = this.current.get(target);
    const creates = action === "create" || (!action && isWholeFile(fragments) && !existing?.data);
    // As in git, a copy starts from the file as it was before the patch.
    const from = (action === "copy" && this.original.get(source)) || this.current.get(source);
    if (source !== target && existing && from && action === "rename") return "the new name is already taken";
    const before = source !== target && existing ? existing : from;
    if (action === "delete" && !before) return this.allThere(section);
    if (!before && !creates) return "the tree has no such file";
    const modeThere = (section.mode ?? existing?.mode) === existing?.mode;
    if (existing && modeThere && hasId(existing, ids?.after)) return this.allThere(section);
    if (existing && (action === "create" || action === "copy")) {
      const wanted = action === "copy" ? from?.data : fragments[0]?.lines.map(({ text }) => text).join("");
      const same = !section.binary && modeThere && keyOf(wanted ?? "") === keyOf(existing.data);
      return same && !fragments[0]?.damage ? this.allThere(section) : "the file exists already, with other lines";
    }

    const sameFile = before ? hasId(before, ids?.before) : ids !== undefined;
    const result = section.binary ? this.binary(section, before) : this.text(section, target, before, sameFile);
    if (typeof result === "string") return result;
    const { after, placements } = result;
    const whole = placements.every((placement) => placement.place);
    if ((!before || action === "delete") && !whole) return placements.find((placement) => placement.reason)?.reason;
    if (action === "delete" && after) return "the file holds more than the lines that the page removes";
    if (sameFile && whole && after && !hasId(after, ids?.after)) return DISPROVED;
    if (after && !existing && !this.names.claim(target, (path) => this.current.has(path) && !this.current.get(path))) {
      return "a file or folder of the tree is in the way";
    }

    if (action === "rename" && !existing) {
      this.current.set(source, undefined);
      this.renamedFrom.set(target, this.renamedFrom.get(source) ?? source);
    }
    this.current.set(target, after);
    this.record(placements, target);
    if (placements.length === 0 && sameVersion(existing, after)) this.alreadyThere++;
    else if (placements.length === 0) this.placed++;
    if (result.inferred) this.inferred.add(target);
    if (sameFile && whole) this.proved.add(target);
    else this.proved.delete(target);
    return undefined;
  }

  private text(section: Section, path: Bytes, before: FileVersion | undefined, sameFile: boolean): Result | string {
    const { action, fragments, ids } = section;
    const mode = section.mode ?? before?.mode ?? "100644";
    if (fragments.length === 0) {
      if (action === "delete") return { after: sameFile || before?.data === "" ? undefined : before, placements: [] };
      const after = { mode, data: before?.data ?? "" };
      const linesLost = ids ? !hasId(after, ids.after) : !action && !section.mode;
      return linesLost ? "the page does not show the changed lines" : { after, placements: [] };
    }
    if (before && isBinary(before.data)) return "the file is binary";
    if (before && before.mode.slice(0, 3) !== mode.slice(0, 3)) return "the file is of another type";
    const file = new FileLines(path, before?.mode === "160000" ? `${GITLINK}${before.data}\n` : (before?.data ?? ""));
    const { collapsed } = this.page;
    const { data, placements, inferred } = splice(file, anchor(fragments, file, sameFile, collapsed), collapsed);
    // A diff says when it deletes a file. The other layouts only show all its lines removed, if it had any.
    const deleted = data === "" && (action === "delete" || (!this.page.marksDeletions && before?.data !== ""));
    const after = deleted ? undefined : toVersion(mode, before ? data : withProvedEndings(data, ids?.after));
    return deleted || after ? { after, placements, inferred } : "the result is not a valid link";
  }

  /** Binary data has its own checks and no context to anchor, so it is either a clean patch or lost. */
  private binary({ firstRow, lastRow }: Section, before: FileVersion | undefined): Result | string {
    const rows = this.rows.slice(firstRow - 1, lastRow).map((row) => row.replace(/\r$/, ""));
    try {
      const patch = parsePatch(`${rows.join("\n")}\n\n`, { file: "" });
      const oldPath = patch.sections[0]?.oldPath;
      const { changes, hunks } = applyPatch(patch, (path) => (path === oldPath ? before : undefined));
      if (changes[0] && !hunks[0]?.rejection) return { after: changes[0].after, placements: [] };
    } catch (error) {
      if (!(error instanceof PatchqError)) throw error;
    }
    return "the binary data is missing, damaged or for another version of the file";
  }

  private allThere(section: Section): undefined {
    this.alreadyThere += Math.max(section.fragments.length, 1);
  }

  private record(placements: PlaceResult[], path?: Bytes): void {
    for (const { fragment, place, reason } of placements) {
      if (!place) this.leave(fragment, reason, path);
      else if (place.there) this.alreadyThere++;
      else this.placed++;
      if (place?.isBlankGuessed) this.besideBlank.push({ path: place.path, pageLine: fragment.firstRow });
    }
  }

  private leave(rows: Rows & Partial<Fragment>, reason: string, path?: Bytes): void {
    const margin = rows.frame?.kind === "loose" ? 3 : 0;
    const text = this.rows.slice(Math.max(rows.firstRow - 1 - margin, 0), rows.lastRow + margin).join("\n");
    this.leftovers.push({ pageLine: rows.firstRow, ...(path && { path: toText(path) }), reason, text: `${text}\n` });
  }
}

interface Result {
  after: FileVersion | undefined;
  placements: PlaceResult[];
  inferred?: boolean;
}

function anchor(fragments: Fragment[], file: FileLines, sameFile: boolean, collapsed: boolean): PlaceResult[] {
  const [first] = fragments;
  if (first && !first.damage && file.lines.length === 0 && isWholeFile(fragments)) {
    return [{ fragment: first, place: { path: file.path, there: false, at: [], start: 0, end: 0 } }];
  }
  return first?.frame.kind === "loose"
    ? anchorLoose(fragments, file)
    : anchorStated(fragments, file, { sameFile, collapsed });
}

function hasId(version: FileVersion, id: string | undefined): boolean {
  return id !== undefined && versionId(version).startsWith(id);
}

/** A new file has no lines in the tree to take its endings from, but its blob id may tell. */
function withProvedEndings(data: Bytes, id: string | undefined): Bytes {
  const spellings = ["\n", "\r\n"].map((ending) => data.replace(/\r?\n/g, ending));
  return spellings.find((spelling) => hasId({ mode: "100644", data: spelling }, id)) ?? data;
}

function toVersion(mode: Mode, data: Bytes): FileVersion | undefined {
  if (mode !== "160000") return mode === "120000" && data === "" ? undefined : { mode, data };
  const commit = data.slice(GITLINK.length, -1);
  return data.startsWith(GITLINK) && /^[0-9a-f]{40}$/.test(commit) ? { mode, data: commit } : undefined;
}
