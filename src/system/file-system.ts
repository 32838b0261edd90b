// What a folder's file system can hold. It is asked, because any system can mount any kind, and Windows decides on case
// for each folder.
import fs from "node:fs";
import { join } from "node:path";
import { type Bytes, fromBuffer, toBuffer, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { isAscii, twinsAmong, windowsRefusal } from "../base/names.js";
import { count } from "../base/text.js";
import type { KeptModes } from "../base/version.js";
import { errnoOf, ifExists, ifPossible, listFolder, remove } from "./files.js";

const MOST_LISTED = 10;

/** Whether names that differ in case are one file here. Only an empty folder is written to, for a moment. */
export function foldsCase(folder: string): boolean {
  const names = listFolder(folder);
  const name = names.find((one) => /^[\w.-]+$/.test(one) && /[a-z]/i.test(one));
  if (name === undefined) return areOneName(folder, "a", "A");
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  return !names.includes(other) && isThere(join(folder, other));
}

/** Which modes a folder's files can have. One that cannot be written to is taken to keep all. */
export function modesKeptIn(folder: string): KeptModes {
  const find = (probe: string): KeptModes => {
    const file = join(probe, "file");
    fs.writeFileSync(file, "");
    const isExecutableAs = (mode: number): boolean => {
      ifPossible(() => fs.chmodSync(file, mode));
      return (fs.statSync(file).mode & 0o100) !== 0;
    };
    ifPossible(() => fs.symlinkSync("file", join(probe, "link")));
    return { executable: isExecutableAs(0o755) && !isExecutableAs(0o644), symlinks: isThere(join(probe, "link")) };
  };
  return inProbe(folder, find) ?? { executable: true, symlinks: true };
}

/** Where a folder must hold some files, and what a person can do if it cannot. */
export interface Destination {
  folder: string;
  /** The folder's name in messages. */
  shown: string;
  hint: string;
}

/**
 * Refuses files that a folder cannot hold: two that would be one, or one with a name that it forbids. `added` are those
 * that it does not have yet. `all` is called only where two names could be one.
 */
export async function requireHeld(
  place: Destination,
  added: readonly Bytes[],
  all: () => Promise<readonly Bytes[]> | readonly Bytes[],
): Promise<void> {
  const { folder, shown, hint } = place;
  const refused = added.flatMap((path) => {
    const reason = windowsRefusal(path);
    return reason && !canName(folder, path) ? [`${toText(path)} ${reason}`] : [];
  });
  if (refused.length > 0)
    throw new PatchqError("name-unusable", `${shown} cannot have these names here:${listed(refused)}`, { hint });
  if (foldsCase(folder)) requireDistinct(place, twinsAmong(await all()));
  // A case-sensitive APFS still takes two normal forms for one name.
  else if (!added.every(isAscii) && areOneName(folder, "\xc3\xa9", "e\xcc\x81"))
    requireDistinct(place, twinsAmong(await all()));
}

/** Refuses those pairs of paths that are one file in a folder. */
export function requireDistinct({ folder, shown, hint }: Destination, twins: readonly [Bytes, Bytes][]): void {
  const pairs = twins.filter(([a, b]) => areOneName(folder, a, b)).map((pair) => pair.map(toText).join(" and "));
  if (pairs.length === 0) return;
  const message = `in ${shown}, names that differ only in case or Unicode normalisation are one file:${listed(pairs)}`;
  throw new PatchqError("name-unusable", message, { hint });
}

function listed(lines: readonly string[]): string {
  const more = lines.length > MOST_LISTED ? [`and ${count(lines.length - MOST_LISTED, "more name")}`] : [];
  return [...lines.slice(0, MOST_LISTED), ...more].map((line) => `\n  ${line}`).join("");
}

function areOneName(folder: string, a: Bytes, b: Bytes): boolean {
  const ask = (probe: string): boolean => {
    fs.mkdirSync(below(probe, a), { recursive: true });
    return isThere(below(probe, b));
  };
  return inProbe(folder, ask) ?? false;
}

/** On Windows, Node can make names that git and other programs then cannot open, so there the rule decides. */
function canName(folder: string, path: Bytes): boolean {
  if (process.platform === "win32") return false;
  const isKept = (probe: string, name: Bytes): boolean => {
    try {
      fs.writeFileSync(below(probe, name), "");
    } catch (thrown) {
      if (["EINVAL", "EILSEQ", "ENOENT"].includes(errnoOf(thrown) ?? "")) return false;
      throw thrown;
    }
    return fs.readdirSync(probe, "buffer").map(fromBuffer).map(composed).includes(composed(name));
  };
  const odd = path.split("/").filter(windowsRefusal);
  return inProbe(folder, (probe) => odd.every((name) => isKept(probe, name))) ?? true;
}

/** HFS+ lists every name decomposed. */
function composed(name: Bytes): string {
  return toText(name).normalize("NFC");
}

/** Nothing, if the folder cannot be written to. One that does not exist yet will be like the folder above it. */
function inProbe<T>(folder: string, ask: (probe: string) => T): T | undefined {
  const above = join(folder, "..");
  if (!fs.existsSync(folder)) return above === folder ? undefined : inProbe(above, ask);
  const probe = ifPossible(() => fs.mkdtempSync(join(folder, ".patchq-probe-")));
  try {
    return probe === undefined ? undefined : ifPossible(() => ask(probe));
  } finally {
    if (probe !== undefined) remove(probe);
  }
}

function isThere(path: fs.PathLike): boolean {
  return ifExists(() => fs.lstatSync(path)) !== undefined;
}

function below(folder: string, path: Bytes): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), toBuffer(path)]);
}
