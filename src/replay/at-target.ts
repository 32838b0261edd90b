// What a person would search the target for, to decide about a patch.

import type { Bytes } from "../base/bytes.js";
import type { FileChange } from "../base/version.js";
import { isProse, namesIn } from "../merge/code-names.js";
import { substance } from "../merge/tokens.js";
import { trimSpace } from "../patch/mail.js";
import { addedLines, lineEdits, removedLines } from "./changes.js";

/** A line with fewer letters and digits, such as `endif()`, is found all over a tree. */
const LEAST_SUBSTANCE = 10;
const LONGEST_LINE = 300;
const MOST = { line: 30, name: 20 };

/** What a patch is asked about: lines in conflict, and files that are in conflict as a whole. */
export interface Disputed {
  lines: readonly { base: readonly Bytes[]; patch: readonly Bytes[] }[];
  paths: Bytes[];
}

export interface Sought {
  text: Bytes;
  kind: "line" | "name";
  /** `kept` stands in the patch's lines both before and after it. */
  change: "added" | "removed" | "kept";
  inConflict: boolean;
}

/** The patch's lines and then its names, those of its conflicts first. */
export function soughtFor(changes: readonly FileChange[], disputed: Disputed): Sought[] {
  const files = changes.flatMap((change) => {
    const edits = lineEdits(change);
    return edits ? [{ path: change.path, base: removedLines(edits), patch: addedLines(edits) }] : [];
  });
  const open = [...disputed.lines, ...files.filter(({ path }) => disputed.paths.includes(path))];
  const isCode = files.length === 0 || files.some(({ path }) => !isProse(path));
  const lineOf = (line: Bytes): Bytes[] =>
    line.length <= LONGEST_LINE && substance(line, LEAST_SUBSTANCE) >= LEAST_SUBSTANCE ? [trimSpace(line)] : [];
  const kinds = { line: lineOf, name: (line: Bytes): Bytes[] => (isCode ? namesIn(trimSpace(line)) : []) };
  const taken = new Set<Bytes>();
  return (["line", "name"] as const).flatMap((kind) => {
    const found: Sought[] = [];
    for (const parts of [open, files.filter(({ path }) => kind === "line" || !isProse(path))]) {
      const textsOf = (side: "base" | "patch"): Set<Bytes> =>
        new Set([...new Set(parts.flatMap((part) => part[side]))].flatMap(kinds[kind]));
      const [before, after] = [textsOf("base"), textsOf("patch")];
      const changeOf = (text: Bytes): Sought["change"] =>
        !before.has(text) ? "added" : after.has(text) ? "kept" : "removed";
      const byChange = (["added", "removed", "kept"] as const).map((change) =>
        [...new Set([...after, ...before])].filter((text) => changeOf(text) === change && !taken.has(text)),
      );
      const [added = [], removed = [], kept = []] = byChange;
      // A long run of added lines must leave room for the removed ones.
      const room = MOST[kind] - found.length;
      const chosen = [...added.slice(0, Math.max(room >> 1, room - removed.length)), ...removed, ...kept];
      for (const text of chosen.slice(0, room)) {
        taken.add(text);
        found.push({ text, kind, change: changeOf(text), inConflict: parts === open });
      }
    }
    return found;
  });
}
