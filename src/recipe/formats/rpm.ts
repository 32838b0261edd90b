import { posix } from "node:path";
import { type Bytes, fromText, toText } from "../../base/bytes.js";
import { shellWord } from "../../base/text.js";
import type { Format, Item, Listing, RecipePatch } from "../model.js";
import {
  ARCHIVE_NAME,
  archiveAt,
  exists,
  itemOf,
  KEEPS_TOP_FOLDER,
  mustOpen,
  nameFrom,
  open,
  startOf,
} from "../reading.js";
import { type Line, Spec } from "../syntax/spec.js";
import { allOf, fixed, group, join, known, matchesIn, textOf, under, unread, written } from "../value.js";

/** A spec file, with its patches beside it or in ../SOURCES. `%prep` says which are applied, and how. */
export const rpm: Format = {
  name: "RPM",
  namesIn: (path) => (path.endsWith(".spec") ? [posix.basename(path, ".spec")] : []),
  isOwn: (path, files) => /^Name[ \t]*:/im.test(files.read(path) ?? ""),
  versions: /^[^-]+$/,
  read({ file }, files) {
    const spec = new Spec(mustOpen(files, file));
    const here = posix.dirname(file);
    const folder = posix.basename(here) === "SPECS" ? posix.join(here, "../SOURCES") : here;
    const [first, version] = [spec.tags.find(({ tag }) => /^source0*$/.test(tag)), spec.macro("version")];
    if (!first || !version) throw unread(startOf(spec.source), `the spec has no ${first ? "Version" : "Source0"}`);
    const source = under(first.when, first.value);
    const fileName = fileNameIn(known(source));
    if (!ARCHIVE_NAME.test(fileName)) throw unread(source, "Source0 is no archive that patchq reads");
    const address = group(source, /^(\w+:\/\/[^#]*)/d) ?? join(`${folder}/`, source);

    let highest = -1;
    const declared = spec.tags
      .filter(({ tag }) => /^patch\d*$/.test(tag))
      .map((line) => {
        const number = line.tag === "patch" ? highest + 1 : Number(line.tag.slice(5));
        highest = Math.max(highest, number);
        // rpm takes a patch with an address from the same folder, by its last part.
        return { ...itemOf(folder, under(line.when, group(line.value, /([^/]*)$/d) ?? []), line.place), number };
      });
    const last = textOf(declared.at(-1) ? written(declared.at(-1)?.place ?? first.place) : fixed("Patch0: "));
    const [, word = "", digits = "", gap = ""] = /^(patch)(\d*)([ \t]*:[ \t]*)/i.exec(last) ?? [];
    const tags: Listing = {
      items: declared,
      anchor: spec.tags.findLast(({ tag, when }) => tag.startsWith("source") && !when)?.place,
      spell({ path }, nth) {
        const number = digits && String(highest + 1 + nth).padStart(digits.length, "0");
        return (
          word +
          number +
          (/: {2,}$/.test(gap) ? gap.slice(0, gap.length - number.length + digits.length) : gap) +
          nameFrom(folder, path)
        );
      },
    };
    const { patches, calls, subdir } = readPrep(spec, declared, highest);
    // Fedora keeps checksums in `sources`, which is written when the archive is uploaded.
    const lookaside = open(files, posix.join(here, "sources"));
    const [, hex] =
      (lookaside &&
        matchesIn(lookaside, /^SHA512 \(.*\) = (\w+)/dgm).find(
          ([line]) => line && textOf(written(line)).includes(`(${fileName})`),
        )) ??
      [];
    const release = group(spec.macro("release"), /^(\d+)(?![.\d])/d);
    return {
      origin: { ...archiveAt(address, fileName), checksum: hex && textOf(written(hex)) },
      ...{ version, folder, patches, subdir },
      counter: release && { value: release, reset: "1" },
      mentions: [
        source,
        ...spec.prep.filter(({ value }) => /^%(auto)?setup/.test(textOf(value))).map(({ value }) => value),
      ],
      listings: calls ? [tags, calls] : [tags],
      sums: [],
      outdated(now) {
        // The command replaces the whole list, so it must name every download that is not kept in git.
        const downloads = spec.tags
          .filter(({ tag, value }) => /^source\d*$/.test(tag) && value.every(({ doubt }) => !doubt))
          .map(({ value }) => toText(fileNameIn(textOf(value))));
        const isListed = (one: string): boolean => lookaside?.text.includes(fromText(one)) === true;
        const uploads = downloads.filter(
          (one) => one === fileName || isListed(one) || !exists(now, posix.join(folder, one)),
        );
        return lookaside && !uploads.every(isListed)
          ? [{ file: lookaside.path, command: `fedpkg new-sources ${uploads.map(shellWord).join(" ")}` }]
          : [];
      },
      // Git knows no fuzz.
      fuzz:
        spec.prep.some(({ value }) => /^%autosetup.* -S *git/.test(textOf(value))) && !calls
          ? 0
          : Math.min(Number(known(spec.macro("_default_patch_fuzz") ?? fixed("0"))) || 0, 2),
    };
  },
};

function fileNameIn(address: Bytes): Bytes {
  return posix.basename(address).replace(/.*=/, "");
}

interface Prep {
  patches: RecipePatch[];
  subdir?: string;
  /** The `%patch` lines, where the spec has one for each patch. */
  calls?: Listing;
}

function readPrep(spec: Spec, declared: (Item & { number: number })[], highest: number): Prep {
  const commands = (pattern: RegExp): Line[] => spec.prep.filter(({ value }) => pattern.test(textOf(value)));
  const [setup, second] = commands(/^%(auto)?setup\b/);
  if (!setup) throw unread(spec.prep[0]?.place ?? startOf(spec.source), "%prep has no %setup or %autosetup");
  if (second) throw unread(second.place, "%prep unpacks a second source");
  const options = textOf(setup.value);
  if (/ -[a-zA-Z]*[cT]\b/.test(options)) throw unread(setup.place, KEEPS_TOP_FOLDER);
  const subdir = toText(/ -n *[^\s/]+\/(\S+)/.exec(options)?.[1] ?? "") || undefined;
  const automatic = [
    ...(/^%autosetup/.test(options) && !/ -N\b/.test(options) ? [setup] : []),
    ...commands(/^%autopatch\b/),
  ];
  const explicit = commands(/^%patch(?![a-z_])/);
  const last = Math.max(...[...automatic, ...explicit].map(({ place }) => place.start));
  const [odd] = [
    ...commands(/^(cd|pushd)\b/).filter(({ place }) => place.start < last),
    ...commands(/%\{?PATCH\d|%\{?patches\b|.%(auto)?patch(?![a-z_])|^%\{(auto)?patch(?![a-z_])/),
    ...commands(/(^|[|;&] *)(%\{?__)?(patch\}?|git\}? (apply|am)) /),
    ...automatic.slice(explicit.length > 0 ? 0 : 1),
  ];
  if (odd) throw unread(odd.place, "%prep applies patches in a way of its own");

  const [all] = automatic;
  if (all) {
    const text = textOf(all.value);
    const level = / -p *(\d+)/.exec(text)?.[1] ?? (/ -S *git/.test(options) ? "1" : undefined);
    const isPartial = all !== setup && !/^%autopatch(\s+-[vq]|\s+-p *\d+)*$/.test(text);
    if (all.when || isPartial || (level === undefined && declared.length > 0))
      throw unread(all.place, "this line does not apply every patch with one -p");
    const strip = Number(level ?? 1);
    return { patches: declared.map((item) => ({ ...item, strip })), subdir };
  }
  const items = explicit.map(({ value, place, when }) => {
    const text = textOf(value);
    const rest = text.replace(/ -[bz] *\S+| -p *\d+| -[Es]\b/g, "");
    const number = /^%patch(?: *-P)? *(\d+)\s*$/.exec(rest)?.[1];
    const item = declared.find((one) => number !== undefined && one.number === Number(number));
    const condition =
      String(when) === String(item?.when) ? when : allOf([when, item?.when].filter((one) => one !== undefined));
    if (!item || condition?.length === 0) throw unread(place, "this line does not plainly apply one listed patch");
    return { path: item.path, place, when: condition, strip: Number(/ -p *(\d+)/.exec(text)?.[1] ?? 0) };
  });
  const style = /^%patch(?: *-P)? */.exec(textOf(explicit.at(-1)?.value ?? []))?.[0] ?? "%patch -P ";
  const calls: Listing = {
    items,
    anchor: setup.place,
    spell: ({ strip = 1 }, nth) => `${style}${highest + 1 + nth} -p${strip}`,
  };
  return { patches: items, calls, subdir };
}
