import { posix } from "node:path";
import { toText } from "../../base/bytes.js";
import { digestOf } from "../digest.js";
import type { Format, Item, Listing, Origin, RecipePatch, Sum } from "../model.js";
import {
  ARCHIVE_NAME,
  archiveAt,
  gitAt,
  itemOf,
  mustOpen,
  namedByFolder,
  nameFrom,
  outdatedFile,
  PATCH_NAME,
  quotedLike,
  startOf,
} from "../reading.js";
import { Script, type Word } from "../syntax/shell.js";
import { fixed, group, known, type Place, spanOf, textOf, unread, type Value, written } from "../value.js";
import { addressOf, fileNameOf } from "./apkbuild.js";

/** Arch's `PKGBUILD`. makepkg applies nothing itself: `prepare()` has a command for each patch, or a loop over `source`. */
export const pkgbuild: Format = {
  name: "PKGBUILD",
  namesIn: (path, files) =>
    namedByFolder(path, "PKGBUILD", () => /^pkg(?:base|name)=\(?["']?([\w.+-]+)/m.exec(files.read(path) ?? "")?.[1]),
  versions: /^[^-]+$/,
  read({ file }, files) {
    const folder = posix.dirname(file);
    const script = new Script(mustOpen(files, file), { srcdir: "/src" });
    if (script.functions.has("pkgver"))
      throw unread(script.functions.get("pkgver"), "a function works out the version");
    const sources = script.variables.get("source") ?? [];
    for (const { value } of sources) known(value);
    const isPatch = ({ value }: Word): boolean => PATCH_NAME.test(fileNameOf(value));
    const isSignature = ({ value }: Word): boolean => /\.(sig|asc|sign)$/.test(fileNameOf(value));
    const downloads = sources.filter((word) => textOf(word.value).includes("://") && !isPatch(word));
    const main = downloads.find((word) => !isSignature(word));
    if (!main) throw unread(startOf(script.source), "`source` names nothing to download");
    const origin = originOf(main.value);
    const listed = sources
      .filter(isPatch)
      .map((word) => ({ ...itemOf(folder, addressOf(word.value), word.place), index: sources.indexOf(word) }));
    const last = sources.at(-1)?.place;
    const listings: Listing[] = [
      {
        items: listed,
        separator: " ",
        anchor: last,
        spell: ({ path }) => quotedLike(listed.at(-1)?.place ?? last, nameFrom(folder, path)),
      },
    ];
    const sums: Sum[] = [];
    for (const [key, algorithm] of Object.entries(ALGORITHMS)) {
      const list = script.variables.get(key);
      if (!list) continue;
      if (list.length !== sources.length || !algorithm)
        throw unread(list[0]?.place, `patchq cannot match ${key} with \`source\``);
      for (const { index, path } of [{ index: sources.indexOf(main), path: undefined }, ...listed]) {
        const value = list[index]?.value ?? [];
        if (textOf(value) !== "SKIP")
          sums.push({ algorithm, value, patch: path, madeBy: path || origin.address ? undefined : "updpkgsums" });
      }
      const items = listed.map(({ path, index }) => ({ path, place: list[index]?.place as Place }));
      listings.push({
        items,
        separator: " ",
        anchor: list.at(-1)?.place,
        spell: ({ data }) => quotedLike(list.at(-1)?.place, digestOf(algorithm, data)),
      });
    }
    // A signature may follow the version, since it needs no checksum. Anything else would keep its old one.
    const isSummed = (word: Word): boolean =>
      Object.keys(ALGORITHMS).some(
        (key) => textOf(script.variables.get(key)?.[sources.indexOf(word)]?.value ?? fixed("SKIP")) !== "SKIP",
      );
    const others = [
      ...downloads.filter((word) => word !== main && (!isSignature(word) || isSummed(word))),
      ...[...script.variables].flatMap(([key, list]) => (key.startsWith("source_") ? list : [])),
    ];
    const { patches, calls, subdir, fuzz } = readPrepare(script, listed, folder);
    const [version, release] = [script.get("pkgver"), group(script.get("pkgrel"), /^([\d.]+)$/d)];
    const info = posix.join(folder, ".SRCINFO");
    const facts = [
      `pkgver = ${textOf(version ?? [])}`,
      ...sources.map(({ value }) => `source = ${textOf(value)}`),
      ...sums.map(({ value }) => `= ${textOf(value)}`),
    ];
    const isCurrent = (lines: string[]): boolean =>
      facts.every((fact) => lines.some((line) => line.endsWith(fact))) &&
      lines.filter((line) => /^\s*source = /.test(line)).length === sources.length;
    return {
      ...{ origin, version, folder, patches, sums, subdir, fuzz },
      counter: release && { value: release, reset: "1" },
      mentions: [main.value],
      others: others.map(({ value }) => value),
      listings: calls ? [...listings, calls] : listings,
      outdated: (now) =>
        outdatedFile(now, info, "makepkg --printsrcinfo > .SRCINFO", (text) => isCurrent(text.split(/\r?\n/))),
    };
  },
};

const ALGORITHMS = {
  cksums: "",
  md5sums: "md5",
  sha1sums: "sha1",
  sha224sums: "sha224",
  sha256sums: "sha256",
  sha384sums: "sha384",
  sha512sums: "sha512",
  b2sums: "blake2b512",
};

function originOf(word: Value): Origin {
  const address = addressOf(word);
  const repo = /^git\+([^#?]+)/.exec(textOf(address))?.[1];
  const revision = group(address, /#(?:tag|commit)=([^?]+)/d);
  if (repo && revision) return gitAt(repo, revision);
  if (repo || !ARCHIVE_NAME.test(fileNameOf(word))) throw unread(word, "the source is no archive, tag or commit");
  return archiveAt(address, fileNameOf(word));
}

function readPrepare(
  script: Script,
  listed: Item[],
  folder: string,
): { patches: RecipePatch[]; calls?: Listing; subdir?: string; fuzz: number } {
  const body = script.functions.get("prepare");
  const items: (Item & { strip: number })[] = [];
  let [here, depth, looped, fuzz] = ["/src", 0, "", 2];
  const pushed: string[] = [];
  let loop: { patches: RecipePatch[]; subdir?: string } | undefined;
  let [anchor, top]: [Place?, string?] = [];
  const lines = body ? script.linesOf(body) : [];
  for (const line of lines) {
    const texts = line.map(({ value }) => textOf(value));
    const text = texts.join(" ");
    const place = { ...(line[0]?.place as Place), end: line.at(-1)?.place.end ?? 0 };
    depth += /^(if|case|for|while)$/.test(texts[0] ?? "") ? 1 : /^(fi|esac|done)$/.test(texts[0] ?? "") ? -1 : 0;
    if (depth === 1 && texts[0] === "for") looped = /^for \w+ in \$\{(\w+)\[@\]\}( ;| do|$)/.exec(text)?.[1] ?? "";
    if (depth === 0) looped = "";
    if (texts[0] === "pushd") pushed.push(here);
    if (texts[0] === "popd") here = pushed.pop() ?? here;
    if (texts[0] === "cd" || texts[0] === "pushd")
      [here, anchor] = [posix.resolve(here, texts[1] ?? ""), anchor ?? place];
    if (!/(^| )(patch|git( -C \S+)? (apply|am|cherry-pick|revert)) /.test(text) || /^(echo|msg2?) /.test(text))
      continue;
    const level =
      / -[a-zA-Z]*p ?(\d+)| --strip=(\d+)/.exec(text)?.slice(1).find(Boolean) ?? (texts[0] === "git" ? "1" : undefined);
    const within = posix.resolve(here, / (?:-d|-C|--directory)[ =]?(\S+)/.exec(text)?.[1] ?? ".");
    top ??= within;
    const subdir = toText(within.split("/").slice(3).join("/")) || undefined;
    const isPlain =
      /^(patch|git( -C \S+)? apply) /.test(text) &&
      !/ -[a-zA-Z]*R| --reverse|[|;&]/.test(text) &&
      level &&
      within === top &&
      /^\/src\/[^$]+$/.test(within);
    const strip = Number(level);
    // Git knows no fuzz.
    fuzz = Math.min(fuzz, texts[0] === "git" ? 0 : Number(/ (?:-[a-zA-Z]*F ?|--fuzz[= ])(\d+)/.exec(text)?.[1] ?? 2));
    const list = isPlain && depth === 1 && items.length === 0 && !loop ? script.variables.get(looped) : undefined;
    if (list) {
      // A loop over `source` picks the patches out by their endings.
      const isPicked = ({ path }: Item): boolean =>
        looped !== "source" || textOf(written(body ?? place)).includes(`*${posix.extname(path)}`);
      requireApplied(listed, (item) => isPicked(item) && list.some((word) => word.place === item.place));
      loop = { patches: listed.map((item) => ({ ...item, strip })), subdir };
      continue;
    }
    const name = group(line.find(({ value }) => PATCH_NAME.test(textOf(value)))?.value, /([^/=]+)$/d);
    const item = name && itemOf(folder, name, place);
    if (!isPlain || loop || depth > 0 || !item || !listed.some(({ path }) => path === item.path))
      throw unread(place, "this line does not plainly apply one listed patch");
    items.push({ ...item, strip });
  }
  if (loop) return { ...loop, fuzz };
  requireApplied(listed, ({ path }) => items.some((item) => item.path === path));
  const model = items.at(-1);
  const [line, name] = [model?.place, spanOf(model?.name ?? [])];
  const [before, after] =
    line && name
      ? [
          { ...line, end: name.start },
          { ...line, start: name.end },
        ].map((part) => textOf(written(part)))
      : ["patch -Np1 -i ../", ""];
  // Bash refuses a function with no command in it. The last line is the closing bracket.
  const heading = lines.length === items.length + 1 ? body?.whole : undefined;
  const calls: Listing = {
    items: items.map((item) => ({ ...item, heading })),
    anchor,
    spell: ({ path }) => `${before}${nameFrom(folder, path)}${after}`,
  };
  return {
    patches: items,
    calls,
    fuzz,
    subdir: toText(top?.split("/").slice(3).join("/") ?? "") || undefined,
  };
}

function requireApplied(listed: Item[], isApplied: (item: Item) => boolean): void {
  const idle = listed.find((item) => !isApplied(item));
  if (idle) throw unread(idle.place, "no line of prepare() applies this patch");
}
