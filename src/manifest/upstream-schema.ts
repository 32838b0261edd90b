import * as z from "zod/mini";
import { about, commit, globs, innerPath, refName, repo, text } from "./values.js";
import type { YamlFile } from "./yaml-file.js";

export const pinShape = {
  repo: z.optional(about("Any git URL, or a path relative to the project's root", repo)),
  commit: z.optional(about("The pin", commit)),
  ref: z.optional(about("The tag that the pin stands for", refName)),
  archive: z.optional(about("A tar or zip file, by URL or by path relative to the root; instead of `repo`", text)),
  sha256: z.optional(
    about(
      "The archive's checksum",
      z.string("must be text").check(z.regex(/^[0-9a-fA-F]{64}$/, "must be 64 hex digits")),
    ),
  ),
  subdir: z.optional(about("Vendor only this folder; patch paths and filters are relative to it", innerPath)),
};

export const upstreamSchema = z.strictObject(
  {
    ...pinShape,
    track: z.optional(about("A branch, or a tag glob such as v*; by default upstream's HEAD", refName)),
    include: z.optional(about("Vendor only the files that match", globs)),
    exclude: z.optional(about("Leave out the files that match", globs)),
    submodules: z.optional(about("Fill in upstream's own submodules", z.boolean("must be true or false"))),
  },
  "must hold `repo` and `commit`, or `archive` and `sha256`",
);

export type PinFields = Pick<z.infer<typeof upstreamSchema>, keyof typeof pinShape>;

/** The keys under `upstream` other than the pin, with their defaults filled in. */
export type UpstreamSettings = ReturnType<typeof upstreamSettings>;

export function upstreamSettings({
  track,
  include = [],
  exclude = [],
  submodules = false,
}: z.infer<typeof upstreamSchema>): { track?: string; include: string[]; exclude: string[]; submodules: boolean } {
  return { track, include, exclude, submodules };
}

/** Refuses keys that do not go with the kind of upstream, or with the tree's mode. */
export function checkUpstream(
  pin: PinFields,
  { track, include, exclude, submodules }: UpstreamSettings,
  mode: string,
  yaml: YamlFile,
): void {
  if (pin.archive && (track || submodules))
    throw yaml.error(["upstream", track ? "track" : "submodules"], "this needs a git upstream, not an archive");
  const isPartial = pin.subdir || include.length + exclude.length > 0 || submodules;
  if (mode === "submodule" && (isPartial || pin.archive))
    throw yaml.error(
      ["mode"],
      "a submodule is one whole git repository: it takes no archive, subdir, filters or submodules",
    );
}
