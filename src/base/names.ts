// File names that mean different things on different systems.
import { type Bytes, fromText, toText } from "./bytes.js";
import { foldersAbove } from "./paths.js";

const BEYOND_ASCII = /[\x80-\xff]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Windows forbids them in names.
const FORBIDDEN = /[\x00-\x1f<>:"|?*\\]/;
const TRIMMED = /[. ](?:\/|$)/;
const DEVICE = /(?:^|\/)(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9]) *(?:[./]|$)/i;

export function isAscii(path: Bytes): boolean {
  return !BEYOND_ASCII.test(path);
}

/** The same for all names that some file system takes for one: those that differ in case or in Unicode normalisation. */
export function folded(path: Bytes): string {
  return isAscii(path) ? path.toLowerCase() : toText(path).normalize("NFD").toLowerCase().toUpperCase().toLowerCase();
}

/** The pairs of paths that fold to one name. A folder counts against a file, but two folders merge without harm. */
export function twinsAmong(files: Iterable<Bytes>): [Bytes, Bytes][] {
  const firsts = new Map<string, Bytes>();
  const folders = new Set<Bytes>();
  const twins: [Bytes, Bytes][] = [];
  for (const path of new Set(files)) {
    const key = folded(path);
    const first = firsts.get(key);
    if (first === undefined) firsts.set(key, path);
    else twins.push([first, path]);
    for (const folder of foldersAbove(path)) folders.add(folder);
  }
  for (const folder of folders) {
    const file = firsts.get(folded(folder));
    if (file !== undefined && file !== folder) twins.push([file, folder]);
  }
  return twins;
}

/** Why Windows cannot have a path, as words that follow the path. */
export function windowsRefusal(path: Bytes): string | undefined {
  const [character] = FORBIDDEN.exec(path) ?? [];
  if (character) return `has the character ${JSON.stringify(character)}`;
  if (TRIMMED.test(path)) return "has a name that ends in a dot or a space";
  const device = DEVICE.exec(path)?.[1];
  if (device) return `names the device ${device.toUpperCase()}`;
  return isAscii(path) || fromText(toText(path)) === path ? undefined : "is not UTF-8";
}
