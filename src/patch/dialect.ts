/** How a diff is spelled. A project's build reads its patches with its own tool, so patchq writes them as it found them. */

import { type Bytes, isBinary } from "../base/bytes.js";
import { groupBy } from "../base/collections.js";
import type { FileChange, FileVersion } from "../base/version.js";
import { signsOf } from "./hunk-body.js";
import type { Hunk, Patch, Section } from "./model.js";

export interface Dialect {
  /** A plain diff has only `---` and `+++` lines. */
  kind: "plain" | "git";
  /** The folders before the old and the new name, with the last slash. */
  prefixes: [Bytes, Bytes];
  /** Of the ids on an `index` line; 0 for no such line. */
  idWidth: number;
  context: number;
  /** A function's name follows the second `@@`. */
  hasHeadings: boolean;
  /** Bazel, dpkg-source and patch-package cannot read a quoted name. */
  quotesNonAscii: boolean;
  /** What stands above `---` in a plain diff: the start of an `Index:` line, a rule, and a `diff` command without names. */
  preamble: { index?: Bytes; rule?: Bytes; command?: Bytes };
  /** One file's `---` may directly follow another's hunks. Bazel would take the two for one file. */
  allowsAdjacent: boolean;
}

export function gitDialect(strip = 1): Dialect {
  return {
    kind: "git",
    prefixes: ["a/".repeat(strip), "b/".repeat(strip)],
    idWidth: 7,
    context: 3,
    hasHeadings: true,
    quotesNonAscii: true,
    preamble: {},
    allowsAdjacent: false,
  };
}

/** The dialect of a patch. What the patch does not show comes from `fallback`. */
export function dialectOf(patch: Patch, fallback: Dialect): Dialect {
  const { sections, text } = patch;
  const git = sections.filter((section) => isGit(patch, section));
  const sample = git.find(({ hunks }) => hunks.length > 0) ?? git[0] ?? sections[0];
  if (!sample) return fallback;
  const hunks = sections.flatMap((section) => section.hunks);
  return {
    ...sectionDialect(patch, sample, fallback),
    context: contextOf(hunks, fallback.context),
    // Its hunks may happen to have no function above them.
    hasHeadings:
      git.length > 0 || hunks.some(({ heading }) => heading) || (fallback.kind === "plain" && fallback.hasHeadings),
    quotesNonAscii: sections.some((section) => /^(?:diff|\+\+\+) .*".*\\[23]\d\d/m.test(headOf(patch, section))),
    allowsAdjacent: sections.some(
      ({ span }, at) => span.start === sections[at - 1]?.span.end && text.startsWith("--- ", span.start),
    ),
  };
}

/** `dialect`, with what may differ from one file of a patch to the next. */
export function sectionDialect(patch: Patch, section: Section, dialect: Dialect): Dialect {
  const prefixes = prefixesOf(section) ?? dialect.prefixes;
  if (!isGit(patch, section)) return { ...dialect, kind: "plain", prefixes, preamble: preambleOf(patch, section) };
  // Git writes no ids for a change of name or mode alone, and full ones for binary data.
  const idWidth = section.hunks.length === 0 ? dialect.idWidth : (section.newId?.length ?? 0);
  return { ...dialect, kind: "git", prefixes, idWidth };
}

/** A plain diff cannot say that a file is binary, executable or a link, nor create or delete an empty one. */
export function needsGit({ path, oldPath = path, before, after }: FileChange): boolean {
  const isText = (version: FileVersion | undefined): boolean =>
    !version || (version.mode.startsWith("100") && !isBinary(version.data));
  if (!isText(before) || !isText(after)) return true;
  if (before && after && oldPath === path) return before.mode !== after.mode;
  return before?.data === "" || after?.data === "" || after?.mode === "100755";
}

/**
 * Git's headers for the whole patch, if one change needs them. Next to a plain diff, GNU patch would take a header that
 * has no hunks for the next file's.
 */
export function dialectFor(changes: readonly FileChange[], dialect: Dialect): Dialect {
  return changes.some(needsGit) ? { ...dialect, kind: "git" } : dialect;
}

/** A plain diff has no renames, and patch-package fails on one that also changes the file. */
export function canRename({ before, after }: FileChange, { kind, prefixes }: Dialect): boolean {
  return kind === "git" && (before?.data === after?.data || !isForPatchPackage(prefixes[1]));
}

export function isForPatchPackage(prefix = ""): boolean {
  return prefix.startsWith("b/node_modules/") || prefix.startsWith("a/node_modules/");
}

/** A section's lines above its first hunk. */
export function headOf({ text }: Patch, { span }: Section): Bytes {
  const whole = text.slice(span.start, span.end);
  const end = whole.search(/\n(?:@@ -|\*{15}|GIT binary patch)/);
  return end < 0 ? whole : whole.slice(0, end + 1);
}

/** `Section.kind` says how a section is applied, which for a damaged git header is as a plain diff. */
export function isGit(patch: Patch, section: Section): boolean {
  return section.kind !== "plain" || /^diff --git /m.test(headOf(patch, section));
}

/** A file that is created or deleted has only one name. */
function prefixesOf({ oldPrefix, prefix }: Section): [Bytes, Bytes] | undefined {
  if (prefix === undefined) return undefined;
  const tidy = (folders: Bytes): Bytes => folders.replace(/\/+/g, "/");
  if (oldPrefix !== undefined) return [tidy(oldPrefix), tidy(prefix)];
  return [tidy(prefix.replace(/^b\//, "a/")), tidy(prefix.replace(/^a\//, "b/"))];
}

function preambleOf(patch: Patch, section: Section): Dialect["preamble"] {
  const head = headOf(patch, section);
  const path = section.newPath ?? section.oldPath ?? "";
  const index = /^Index: [^\r\n]*/m.exec(head)?.[0];
  const command = /^diff(?: -[a-zA-Z]+| --[a-z-]+)+(?= )/m.exec(head)?.[0];
  return {
    index: index && (index.endsWith(path) ? index.slice(0, -path.length) : "Index: "),
    rule: index && /^={20,}/m.exec(head)?.[0],
    // A context diff is rewritten as a unified one.
    command: command && (/ -[a-zA-Z]*u| --unified/.test(command) ? command : "diff -u"),
  };
}

/** The commonest size. A hunk at the top of a file may have been cut short at both ends, so it gives only a minimum. */
function contextOf(hunks: readonly Hunk[], fallback: number): number {
  const sizeOf = (hunk: Hunk): number => {
    const signs = signsOf(hunk);
    const first = signs.search(/[-+]/);
    return first < 0 ? fallback : Math.max(first, signs.length - signs.trimEnd().length);
  };
  const inner = hunks.filter(({ oldStart }) => oldStart > 0);
  const [commonest] = [...groupBy(inner, sizeOf)].sort(([a, few], [b, many]) => many.length - few.length || b - a);
  return commonest?.[0] ?? hunks.reduce((most, hunk) => Math.max(most, sizeOf(hunk)), fallback);
}
