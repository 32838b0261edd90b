import * as z from "zod/mini";
import { fromSri } from "../base/checksum.js";
import { isWithin, tidyPath } from "../base/paths.js";
import { packageFault } from "./package-url.js";
import { about, commit, globs, innerPath, refName, repo, text, without } from "./values.js";
import type { YamlFile } from "./yaml-file.js";

const hex = (digits: number): z.ZodMiniString<string> =>
  z.string("must be text").check(z.regex(new RegExp(`^[0-9a-fA-F]{${digits}}$`), `must be ${digits} hex digits`));

const integrity = without((value) =>
  fromSri(value) ? undefined : "write sha256-, sha384- or sha512-, and then the checksum in base64",
);

/** A version becomes part of a URL or a path, so it holds nothing that has a meaning there. */
export function versionFault(version: string): string | undefined {
  const isSound = /^\w[\w.+~!-]*$/.test(version) && /\d/.test(version) && !version.includes("..");
  return isSound ? undefined : `${version} is no version: it needs a digit, and may also hold letters and . _ + ~ ! -`;
}

export const pinShape = {
  repo: z.optional(
    about("Any git URL, or a path relative to the project's root; beside an archive or package, its history", repo),
  ),
  commit: z.optional(about("The pin", commit)),
  ref: z.optional(about("The tag that the pin stands for", refName)),
  archive: z.optional(about("A tar or zip file, by URL or by path relative to the root; may hold {version}", text)),
  package: z.optional(about("A package URL without its version: pkg:npm/NAME or pkg:pypi/NAME", without(packageFault))),
  version: z.optional(about("The version of the package, or the archive's {version}", without(versionFault))),
  sha256: z.optional(about("The archive's checksum", hex(64))),
  sha512: z.optional(about("The archive's checksum; instead of `sha256`", hex(128))),
  integrity: z.optional(about("The archive's checksum in SRI form; instead of `sha256`", integrity)),
  top: z.optional(
    about(
      "The archive's top folder, where stray files lie beside it; a dot for the whole archive. patchq writes it",
      without((name) => (/^[^/]+$/.test(name) && name !== ".." ? undefined : "must be the name of one folder")),
    ),
  ),
  subdir: z.optional(about("Vendor only this folder; patch paths and filters are relative to it", innerPath)),
};

const ALSO = "must be a path, or hold `from` and `to`";
const alsoEntry = z.union([innerPath, z.strictObject({ from: innerPath, to: innerPath }, ALSO)], ALSO);

export const upstreamSchema = z.strictObject(
  {
    ...pinShape,
    track: z.optional(about("A branch, or a glob for tags or versions such as v*", refName)),
    skip: z.optional(about("Globs for tags or versions that are no releases", globs)),
    also: z.optional(about("Files and folders outside `subdir` to vendor too", z.array(alsoEntry, "must be a list"))),
    include: z.optional(about("Vendor only the files that match", globs)),
    exclude: z.optional(about("Leave out the files that match", globs)),
    submodules: z.optional(about("Fill in upstream's own submodules", z.boolean("must be true or false"))),
  },
  "must hold `repo` and `commit`, or `archive` or `package` and a checksum",
);

type UpstreamFields = z.infer<typeof upstreamSchema>;

export type PinFields = Pick<UpstreamFields, keyof typeof pinShape>;

/** The keys under `upstream` other than the pin, with their defaults filled in. */
export interface UpstreamSettings {
  /** Upstream's git repository, whether or not the pin is one of its commits. */
  repo?: string;
  track?: string;
  skip: string[];
  also: { from: string; to: string }[];
  include: string[];
  exclude: string[];
  submodules: boolean;
}

export function upstreamSettings(fields: UpstreamFields): UpstreamSettings {
  const { repo, track, skip = [], include = [], exclude = [], submodules = false } = fields;
  const also = (fields.also ?? []).map((entry) => {
    const { from, to } = typeof entry === "string" ? { from: entry, to: entry } : entry;
    return { from: tidyPath(from), to: tidyPath(to) };
  });
  return { repo, track, skip, also, include, exclude, submodules };
}

/** Refuses keys that do not go with the kind of upstream, or with the tree's mode. */
export function checkUpstream(pin: PinFields, settings: UpstreamSettings, mode: string, yaml: YamlFile): void {
  const { repo, track, skip, also, include, exclude, submodules } = settings;
  const refuse = (key: string, message: string): never => {
    throw yaml.error(["upstream", key], message);
  };
  if (!pin.commit && submodules) refuse("submodules", "this needs a git upstream, not an archive");
  if (pin.archive && !pin.version) {
    const key = repo ? "repo" : track ? "track" : skip.length > 0 && "skip";
    if (key) refuse(key, `\`${key}\` needs {version} in \`archive\`, and a \`version\``);
  }
  if (pin.archive && track && !isGlob(track)) refuse("track", "for an archive, `track` must be a glob such as v*");
  if (also.length > 0 && !pin.subdir) refuse("also", "`also` names paths outside `subdir`, and there is no `subdir`");
  for (const [index, { to }] of also.entries()) {
    const other = also.slice(0, index).find((earlier) => isWithin(to, earlier.to) || isWithin(earlier.to, to));
    if (other) throw yaml.error(["upstream", "also", index], `${to} and ${other.to} would overlap in the tree`);
  }
  const isPartial = pin.subdir || include.length + exclude.length > 0 || submodules;
  if (mode === "submodule" && (isPartial || !pin.commit))
    throw yaml.error(
      ["mode"],
      "a submodule is one whole git repository: it takes no archive, package, subdir, filters or submodules",
    );
}

export function isGlob(track: string): boolean {
  return /[*?[{]/.test(track);
}
