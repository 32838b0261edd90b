import type { Bytes } from "../base/bytes.js";
import { blobId, type Mode } from "../base/version.js";
import { readBinary } from "./binary.js";
import { nameForGit } from "./choose-file.js";
import { hasSign } from "./hunk-body.js";
import { trimSpaceEnd } from "./mail.js";
import type { Hunk, Section } from "./model.js";
import { type Name, readGitName, readName, stripPath, treePath } from "./names.js";
import { unquotePath } from "./path.js";
import { isContextHeader } from "./read-context.js";
import { isFileHeader, readHunks } from "./read-hunks.js";
import type { Reader } from "./reader.js";

const GIT_FIELD =
  /^(old mode|new mode|deleted file mode|new file mode|(?:copy|rename) (?:from|to)|rename (?:old|new)|(?:dis)?similarity index|index) /;
/** The epoch in any zone, which `diff -N` gives to a missing file, and Subversion's word for one. */
const ABSENT = /^(?:1970-01-01|1969-12-31|Thu Jan +0?1 [\d:]+ 1970|Wed Dec 31 [\d:]+ 1969|\(nonexistent\))/;
const NO_INDEX = 'This line is not of the form "index 1234abc..5678def 100644".';
const ABSENT_TO_GIT = /^1970-01-01 00:00:00(?:\.0+)? \+0000$/;
/** What tools print above `---`. */
export const PREAMBLE =
  /^(?:Index: |={20,}\r?$|diff -|diff [^ /]+\/[^ ]+ [^ ]+$|RCS file: |retrieving revision |=== \w+ file )/;
export const BINARY_STUB =
  /^(?:Binary files .* differ$|Binary file .* has changed$|Cannot display: file marked as a binary)/;

interface GitHeader {
  created?: boolean;
  deleted?: boolean;
  from?: Name;
  to?: Name;
  /** The header says that the content changes. */
  edited?: boolean;
  /** The line of an `index` that holds no ids. */
  madeUpIndex?: number;
}

/**
 * Reads the section that starts at `diff --git`, `---` or `***`. A preamble is included from as far back as line `floor`.
 * Gives nothing for Subversion's header above a change of properties alone.
 */
export function readSection(reader: Reader, floor: number): Section | undefined {
  const isGit = reader.line().startsWith("diff --git ");
  let first = reader.at;
  while (first > floor && PREAMBLE.test(reader.line(first - 1))) first--;
  // A rule of "=" belongs to the message unless an Index line stands above it.
  while (/^=+$/.test(reader.line(first))) first++;
  const section: Section = {
    kind: isGit ? "git" : "plain",
    hunks: [],
    line: first + 1,
    span: { start: reader.offset(first), end: 0 },
    mail: 0,
    repaired: reader.raw().endsWith("\r\n"),
    crlf: false,
  };
  if (isGit) readGitSection(reader, section);
  else {
    const names = readText(reader, section);
    if (section.hunks.length === 0) return undefined;
    setPaths(reader, section, names, {});
  }
  section.span.end = reader.offset();
  const last = reader.raw(reader.at - 1);
  section.repaired ||= !last.endsWith("\n") || (section.binary !== undefined && last !== "\n");
  return section;
}

function readGitSection(reader: Reader, section: Section): void {
  const index = reader.at++;
  const header = readGitHeader(reader, section);
  let names: [Name, Name] | undefined;
  const next = reader.skipBlank();
  const isBare = reader.at === index + 1;
  const needsHunks = isBare || (header.edited && !header.created && !header.deleted);
  if (next > reader.at && needsHunks && isFileHeader(reader, next)) {
    if (isBare) reader.note('the blank line after "diff --git" is ignored');
    reader.at = next;
    section.repaired = true;
  }
  if (isFileHeader(reader, reader.at) || isContextHeader(reader, reader.at)) {
    names = readText(reader, section, header.created || header.deleted);
  } else if (reader.line().startsWith("@@ -")) {
    reader.note('this hunk has no --- and +++ lines, so "diff --git" names its file');
    Object.assign(section, readHunks(reader), { repaired: true });
  } else if (reader.line() === "GIT binary patch") {
    // Nothing else shows that the data is meant for this file.
    if (header.madeUpIndex !== undefined) throw reader.fault(NO_INDEX, { index: header.madeUpIndex });
    reader.at++;
    section.binary = readBinary(reader);
  } else if (BINARY_STUB.test(reader.line())) throw binaryStub(reader);

  if (section.hunks.length === 0 && !section.binary) {
    const acts = header.created || header.deleted || header.to || section.newMode;
    // `git diff -D` leaves a deleted file's lines out, and the index line identifies them.
    const lacksContent =
      header.madeUpIndex !== undefined ||
      (header.edited && !header.deleted && !(header.created && isEmptyId(section.newId)));
    if (!acts || lacksContent || /^(?:--- |\+\+\+ )/.test(reader.line())) {
      throw reader.fault("The diff of this file is cut short: no hunk follows its header.", { index });
    }
    // GNU patch cannot find the file when only this line names it, and a name holds a bare space.
    section.repaired ||= /^diff --git [^ "]+ [^ ]* /.test(reader.line(index)) || /" [^ "]+ /.test(reader.line(index));
    section.repaired ||= names !== undefined || (header.deleted === true && !isEmptyId(section.oldId));
  }
  if (header.from || header.to) {
    setMovedPaths(reader, section, header, names);
    return;
  }
  const name = names ? undefined : readGitName(reader, index);
  names ??= name && [name, name];
  if (!names) throw reader.fault("This line does not name one file.", { index });
  setPaths(reader, section, names, header);
}

function readGitHeader(reader: Reader, section: Section): GitHeader {
  const header: GitHeader = {};
  for (; ; reader.at++) {
    const field = GIT_FIELD.exec(reader.line())?.[1];
    if (!field) return header;
    const value = reader.line().slice(field.length + 1);
    if (field === "index") {
      const match = /^(?:([0-9a-f]+)\.\.([0-9a-f]+)|[^ ]+)(?: (\d+))?$/.exec(trimSpaceEnd(value));
      if (!match) throw reader.fault(NO_INDEX);
      [, section.oldId, section.newId] = match;
      if (match[3]) section.oldMode ??= readMode(reader, match[3]);
      header.edited ||= section.oldId === undefined || section.oldId !== section.newId;
      if (section.oldId !== undefined) continue;
      reader.note("this index line holds no blob ids, and is ignored");
      header.madeUpIndex = reader.at;
      section.repaired = true;
    } else if (field.endsWith("mode")) {
      section[field.startsWith("new") ? "newMode" : "oldMode"] = readMode(reader, trimSpaceEnd(value));
      header.created ||= field === "new file mode";
      header.deleted ||= field === "deleted file mode";
    } else if (field.endsWith("index")) {
      header.edited ||= field === "dissimilarity index" || !value.startsWith("100%");
    } else {
      section.kind = field.startsWith("copy") ? "copy" : "rename";
      header[/from|old/.test(field) ? "from" : "to"] = { written: unquotePath(value), stamp: "", index: reader.at };
    }
  }
}

function readMode(reader: Reader, value: string): Mode {
  if (value === "120000" || value === "160000") return value;
  if (!/^(?:100|0)?[0-7]{3}$/.test(value)) throw reader.fault("This line's file mode is not one that git knows.");
  return Number.parseInt(value, 8) & 0o100 ? "100755" : "100644";
}

function readText(reader: Reader, section: Section, mayBeEmpty = false): [Name, Name] {
  const names: [Name, Name] = [readName(reader, reader.at), readName(reader, reader.at + 1)];
  reader.at += 2;
  if (reader.line().startsWith("index ") && reader.line(reader.at + 1).startsWith("@@ -")) {
    reader.note("this index line belongs above the --- line, and is ignored", reader.at++);
    section.repaired = true;
  }
  const { hunks, repaired, crlf } = readHunks(reader);
  if (hunks.length === 0 && !mayBeEmpty && !reader.line(reader.skipBlank()).startsWith("Property changes on: ")) {
    throw reader.fault("The diff of this file is cut short: no hunk follows its header.", { index: names[1].index });
  }
  Object.assign(section, { hunks, crlf, repaired: section.repaired || repaired });
  return names;
}

function setPaths(reader: Reader, section: Section, [from, to]: [Name, Name], header: GitHeader): void {
  const { hunks } = section;
  const fromNothing = hunks.length === 1 && hunks.every((hunk) => hunk.oldStart === 0 && holdsOnly(hunk, "+"));
  const toNothing = hunks.length === 1 && hunks.every((hunk) => hunk.newStart === 0 && holdsOnly(hunk, "-"));
  const [noOld, noNew] = [from.written === "/dev/null", to.written === "/dev/null"];
  const hadFile = /[^0]/.test(section.oldId ?? "") || (section.oldMode !== undefined && section.newMode !== undefined);
  const created = header.created || noOld || (fromNothing && !hadFile);
  const deleted = header.deleted || noNew || (toNothing && ABSENT.test(to.stamp));
  const contradicts = (sign: "+" | "-"): boolean => hunks.length > 1 || !hunks.every((hunk) => holdsOnly(hunk, sign));
  if ((created && deleted) || (deleted && contradicts("-"))) {
    throw reader.fault("The header says that the file is deleted, but the diff leaves lines in it.", to);
  }
  if (created && contradicts("+")) {
    throw reader.fault("The header says that the file is new, but the diff expects lines in it.", from);
  }
  // The two names of a plain diff are guesses at one file, so it is enough that one survives stripping.
  const usable = [from, to].filter((name) => name.written !== "/dev/null");
  const long = usable.filter((name) => stripPath(name.written, reader.strip) !== undefined);
  const paths = (long.length > 0 ? long : usable).map((name) => treePath(reader, name));
  const [oldPath, newPath] = [paths[0], paths.at(-1)];
  if (oldPath && newPath && oldPath !== newPath) section.names = [oldPath, newPath];
  if (!created) section.oldPath = oldPath;
  if (!deleted) section.newPath = created && section.names ? nameForGit(section.names) : newPath;
  if (created && !header.created && !noOld && !section.oldId && !ABSENT.test(from.stamp)) section.mayExist = true;
  section.prefix = prefixOf(long.at(-1), reader.strip);
  if (long.length === 2 && from !== to) section.oldPrefix = prefixOf(from, reader.strip);
  if (section.kind === "git") {
    const unsaid = (created && !header.created) || (deleted && !header.deleted);
    if (section.names && !created && !deleted && !oldPath?.startsWith(newPath ?? "")) {
      reader.note("these two names are taken for one file, as by GNU patch; git would rename it", from.index);
    }
    section.repaired ||= unsaid || oldPath !== newPath;
    if (unsaid || oldPath !== newPath) section.kind = "plain";
  }
  section.repaired ||= long.length < usable.length || usable.some((name) => /\/\.?\//.test(name.written));
  section.repaired ||= deleted && !noNew && !header.deleted && !ABSENT_TO_GIT.test(to.stamp);
}

function setMovedPaths(reader: Reader, section: Section, header: GitHeader, names: [Name, Name] | undefined): void {
  const { from, to } = header;
  if (!from || !to || header.created || header.deleted) {
    throw reader.fault(`The ${section.kind} does not name one old file and one new file.`, { index: section.line - 1 });
  }
  // These lines have no a/ or b/, so they lose one folder less.
  const strip = Math.max(reader.strip - 1, 0);
  section.oldPath = treePath(reader, from, strip);
  section.newPath = treePath(reader, to, strip);
  if (names) [section.oldPrefix, section.prefix] = names.map((name) => prefixOf(name, reader.strip));
  else section.prefix = (reader.strip > 0 ? "b/" : "") + prefixOf(to, strip);
  if (names && (treePath(reader, names[0]) !== section.oldPath || treePath(reader, names[1]) !== section.newPath)) {
    throw reader.fault(`The --- and +++ lines name other files than the ${section.kind} does.`, names[0]);
  }
}

function prefixOf(name: Name | undefined, strip: number): Bytes {
  const written = name?.written ?? "";
  return written.slice(0, written.length - (stripPath(written, strip)?.length ?? 0));
}

export function binaryStub(reader: Reader): Error {
  return reader.fault("The patch says that a binary file differs, but holds no data for it.", {
    hint: "Make the patch again with `git diff --binary`, or delete this entry if the file does not matter.",
  });
}

function holdsOnly(hunk: Hunk, sign: "+" | "-"): boolean {
  return !hasSign(hunk, " ") && !hasSign(hunk, sign === "+" ? "-" : "+");
}

function isEmptyId(id: string | undefined): boolean {
  return (
    blobId("").startsWith(id ?? "") ||
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813".startsWith(id ?? "")
  );
}
