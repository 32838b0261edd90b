import { type Bytes, splitLines, toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { Lines } from "../base/lines.js";
import { type FileChange, isText } from "../base/version.js";
import { readChanges } from "../objects/tree.js";
import { diffLines } from "../patch/diff.js";
import type { Edit } from "../patch/model.js";
import type { ConflictedFile, FileConflict, LineConflict } from "../replay/model.js";
import type { Session } from "../session/session.js";
import type { ConflictPause } from "../state/pause.js";
import { pathsInDispute } from "./file-conflict.js";
import type { RegionFile } from "./model.js";

/** The parts of the paused patch that merged without a conflict. */
export interface MergedParts {
  /** Each text file that the patch edits, with a region for every conflict and every merged hunk. */
  files: RegionFile[];
  /** Changes that can only be kept or left out whole: a new, deleted, renamed or binary file, or a new mode. */
  wholeFiles: FileConflict[];
  /** What the pause did to each file. `before` is upstream's version, with the earlier patches. */
  changes: FileChange[];
}

/** As in a unified diff, edits with no more lines than this between them are one hunk. */
const SHARED_CONTEXT = 6;

/** Reads the merged parts from the pause's two commits. `written` is the patch on its base, which knows its renames. */
export async function readMergedParts(
  { workingCopy: { worktree } }: Session,
  pause: Pick<ConflictPause, "position" | "conflictedFiles" | "fileConflicts">,
  written: readonly FileChange[],
): Promise<MergedParts> {
  const disputed = new Set(pause.fileConflicts.flatMap(pathsInDispute));
  const diff = (await worktree.diff(pause.position.head, pause.position.content)).filter(
    ({ path, before, after }) => !disputed.has(path) && before?.mode !== "160000" && after?.mode !== "160000",
  );
  const byPath = new Map((await readChanges(worktree.reader, diff)).map((change) => [change.path, change]));
  for (const { path, oldPath } of written) {
    const [from, to] = [oldPath === undefined ? undefined : byPath.get(oldPath), byPath.get(path)];
    if (!from || from.after || !to || to.before) continue;
    byPath.delete(from.path);
    byPath.set(path, { ...to, oldPath, before: from.before });
  }
  const conflicted = new Map(pause.conflictedFiles.map((file) => [file.path, file]));
  const parts: MergedParts = { files: [], wholeFiles: [], changes: [...byPath.values()] };
  for (const change of parts.changes) {
    const { path, oldPath, before, after } = change;
    const isEdit = isText(before) && isText(after) && before.mode === after.mode && oldPath === undefined;
    const file = conflicted.get(path) ?? (isEdit ? { path, mode: after.mode, pieces: [after.data] } : undefined);
    if (!file) parts.wholeFiles.push(wholeFile(change));
    else if (isText(before)) parts.files.push(withMergedHunks(file, before.data));
  }
  return parts;
}

/** Cuts the merged text of a file further, so that each difference from upstream's file is a region of its own. */
export function withMergedHunks(file: ConflictedFile, upstreamText: Bytes): RegionFile {
  const upstream = new Lines(upstreamText);
  const pieces: RegionFile["pieces"] = [];
  let [start, run]: [number, ConflictedFile["pieces"]] = [0, []];
  const cutRun = (end: number): void => {
    for (const piece of cutAtEdits(file.path, run, upstream.slice(start, end), start)) pieces.push(piece);
    run = [];
  };
  for (const piece of file.pieces) {
    // A conflict's place in upstream is known, so no edit is allowed to slide into it.
    if (typeof piece === "string" || !isAnchored(piece, upstream, start)) {
      run.push(piece);
      continue;
    }
    cutRun(piece.line - 1);
    pieces.push(piece);
    start = piece.line - 1 + piece.upstream.length;
  }
  cutRun(upstream.length);
  return { ...file, pieces };
}

function isAnchored({ kind, line, upstream }: LineConflict, file: Lines, start: number): boolean {
  return kind === "lines" && line > start && file.text(line - 1, line - 1 + upstream.length) === upstream.join("");
}

/** An edit that overlaps a sweep site or a rejected hunk gets no region, since those lines are in one already. */
function cutAtEdits(
  path: Bytes,
  run: ConflictedFile["pieces"],
  upstream: Bytes[],
  offset: number,
): RegionFile["pieces"] {
  const linesByPiece = run.map((piece) => (typeof piece === "string" ? splitLines(piece) : piece.upstream));
  const merged = linesByPiece.flat();
  const edits = diffLines(upstream, merged, { readable: true });
  let [end, next] = [0, 0];
  return run.flatMap((piece, index): RegionFile["pieces"] => {
    let at = end;
    end += required(linesByPiece[index]).length;
    if (typeof piece !== "string") return [piece];
    const hunks: Edit[] = [];
    for (let edit = edits[next]; edit && edit.b.end <= end; edit = edits[++next]) {
      const [{ a, b }, last] = [edit, hunks.at(-1)];
      if (last && b.start - last.b.end <= SHARED_CONTEXT)
        hunks[hunks.length - 1] = { a: { ...last.a, end: a.end }, b: { ...last.b, end: b.end } };
      else if (b.start >= at) hunks.push(edit);
    }
    const cut = hunks.flatMap(({ a, b }): RegionFile["pieces"] => {
      const [text, base] = [merged.slice(at, b.start).join(""), upstream.slice(a.start, a.end)];
      at = b.end;
      const patch = merged.slice(b.start, b.end);
      return [text, { kind: "merged", path, line: offset + a.start + 1, base, upstream: base, patch }];
    });
    return [...cut, merged.slice(at, end).join("")].filter((part) => part !== "");
  });
}

function wholeFile({ path, oldPath, before, after }: FileChange): FileConflict {
  const [old, isRename] = [oldPath ?? path, oldPath !== undefined];
  const verb = isRename ? `renames ${toText(old)} to` : !before ? "adds" : after ? "changes" : "deletes";
  return {
    kind: "file",
    path,
    note: `the patch ${verb} this file`,
    upstream: { label: "left out", writes: [...(isRename ? [{ path }] : []), { path: old, version: before }] },
    patch: { label: "kept", writes: [...(isRename ? [{ path: old }] : []), { path, version: after }] },
    versions: { base: before, upstream: before, patch: after },
  };
}
